//! Having the tests written on the old code, and running them on the new.

use std::sync::Arc;

use serde_json::json;
use signoff_gate::Proposal;
use signoff_proof::Check;
use signoff_protocol::{
    Access, Challenge, ChallengeTest, Confinement, Decision, Effect, ErrorCode, Event, Message, Mode, ProofCode,
    ProofFinding, Task, head_and_tail,
};
use signoff_workspace::DraftFiles;
use signoff_workspace::git::Versions;

use super::commands::{from_checks, is_named_as_test, own_command};
use crate::agent::Agents;
use crate::background::blocking;
use crate::checks::Checks;
use crate::halt::{Flow, Halt};
use crate::journal::Journal;
use crate::models::builds_directly;
use crate::prompt;
use crate::shelf::Shelf;
use crate::state::State;
use crate::worksite::{OpenDraft, Worksite};

const NAME: &str = "challenger";
/// Enough to see which assertion failed.
const MAX_OUTPUT_BYTES: usize = 800;
/// They are one event in the log, and the builder may be shown them.
const MAX_TEST_BYTES: usize = 64 << 10;
const MAX_TESTS: usize = 10;

pub(crate) struct Challenger {
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub checks: Arc<Checks>,
    pub agents: Arc<Agents>,
}

impl Challenger {
    /// Once in a turn. It comes before the checks, whose results do not outlast a call.
    pub async fn write_if_due(&self) -> Flow {
        let has_request = self.journal.read_turn(|turn| turn.task != Task::KeepTests);
        let is_due = has_request && self.is_wanted() && self.worksite.turn_changed_files().await?;
        if is_due { self.write().await } else { Ok(()) }
    }

    pub fn is_wanted(&self) -> bool {
        self.checks.policy.challenge && !self.journal.read_turn(|turn| turn.drafting.has_written_challenge)
    }

    pub async fn write(&self) -> Flow {
        let dispatch = &self.agents.dispatch;
        if builds_directly(&dispatch.toolbox.settings, &dispatch.models.current()) {
            return self.do_without("it needs a model that can call tools");
        }
        self.journal.show_activity("Writing tests from the request, without seeing the change");
        let shelf = Shelf::of(&dispatch.toolbox.settings);
        let (site, draft) = self.worksite.draft_of_origin(blocking(move || shelf.add()).await?).await?;
        let written = self.write_in(site, &draft).await;
        draft.remove().await?;
        match written {
            Ok(challenge) if challenge.tests.is_empty() => self.do_without("the model wrote no test"),
            Ok(challenge) => self.journal.record(Event::ChallengeWritten(challenge)),
            Err(halt) if halt.is_the_models() => self.do_without(&halt.message()),
            Err(halt) => Err(halt),
        }
    }

    /// Gives the findings that are new. A test that fails may be the wrong one, so nothing here fails a turn.
    pub async fn run(&self) -> Flow<Vec<ProofFinding>> {
        let Some(challenge) = self.journal.read(State::challenge_in_force).filter(|it| !it.tests.is_empty()) else {
            return Ok(Vec::new());
        };
        let revision = self.worksite.revision().await?.number;
        if self.journal.read_turn(|turn| turn.drafting.challenged_at(revision).is_some()) {
            return Ok(Vec::new());
        }
        self.journal.show_activity("Running the challenge's tests");
        let findings = self.try_on_change(&challenge).await?;
        self.journal.record(Event::ChallengeFinished { findings: findings.clone(), revision })?;
        Ok(findings)
    }

    fn do_without(&self, why: &str) -> Flow {
        self.journal.warn(format!("There is no challenge: {why}."))?;
        self.journal.record(Event::ChallengeWritten(Challenge::default()))
    }

    async fn write_in(&self, site: Arc<Worksite>, draft: &Arc<OpenDraft>) -> Flow<Challenge> {
        let made = match self.worksite.draft {
            Some(_) => Vec::new(),
            None => self.worksite.difference(self.journal.read(State::turns_to_report)).await?.files,
        };
        for Versions { path, old, .. } in &made {
            draft.put(path, old.clone()).await?;
            if !draft.view.is_at_own_path() {
                draft.view.sandbox().hide(&self.worksite.workspace().root().join(path));
            }
        }
        let agents = self.agents.on(site);
        let mut challenger = agents.challenger(NAME, prompt::CHALLENGER, self.task());
        challenger.run().await?;

        let is_own = |file: &Versions| made.iter().all(|it| it.path != file.path || it.old != file.new);
        let is_test = |file: &Versions| {
            is_named_as_test(&file.path) || (file.old.is_none() && made.iter().all(|it| it.path != file.path))
        };
        let as_test = |Versions { path, new, .. }| {
            let content = String::from_utf8(new?).ok().filter(|content| content.len() <= MAX_TEST_BYTES)?;
            Some(ChallengeTest { path, content })
        };
        let files = draft.read(DraftFiles::difference).await?.files.into_iter();
        let tests: Vec<_> =
            files.filter(|file| is_own(file) && is_test(file)).filter_map(as_test).take(MAX_TESTS).collect();
        let conversation: Vec<Message> = challenger.conversation.messages();
        // Its own command may well run nothing, as `python3 FILE` does for a file of test classes.
        let mut commands = Vec::from_iter(own_command(&conversation, &tests).filter(|command| self.may_run(command)));
        commands.extend(from_checks(&self.checks.binding(), &tests));
        commands.dedup();
        Ok(Challenge { tests: if commands.is_empty() { Vec::new() } else { tests }, commands })
    }

    /// What the user asked for, and the plan's words, which were written before the change.
    fn task(&self) -> String {
        let (request, plan) = self
            .journal
            .read(|state| (state.latest_request(), state.contract_in_force().map(|contract| contract.plan.clone())));
        let sections = [
            Some(request).filter(|request| !request.is_empty()).map(|request| format!("# Request\n{request}")),
            plan.map(|plan| format!("# Approved plan: {}\n{}", plan.title, plan.instructions)),
            Some(self.checks.binding().join("\n"))
                .filter(|it| !it.is_empty())
                .map(|it| format!("# The project's checks\n{it}")),
        ];
        sections.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
    }

    /// Nobody has read it, so it gets no more than the model's own commands.
    fn may_run(&self, command: &str) -> bool {
        let effect = &Effect::Shell { command: command.to_owned(), access: Access::Sandbox, expose_ports: Vec::new() };
        let call = Proposal { tool: "run_shell", arguments: &json!({"command": command}), effect };
        self.worksite.judge(Mode::AcceptEdits, &call).decision == Decision::Allow
    }

    async fn try_on_change(&self, Challenge { tests, commands }: &Challenge) -> Flow<Vec<ProofFinding>> {
        let failed = |error| Halt::failed(ErrorCode::Workspace, error);
        let draft = self.worksite.sandbox().draft().await.map_err(failed)?;
        // A helper file of the challenger's must not take the place of the builder's own.
        let is_free =
            |test: &&ChallengeTest| is_named_as_test(&test.path) || !self.worksite.workspace().exists(&test.path);
        let wanted: Vec<_> = tests.iter().filter(is_free).cloned().collect();
        let put_all =
            move || wanted.iter().try_for_each(|it| draft.put(&it.path, Some(it.content.as_bytes()))).map(|()| draft);
        let draft = blocking(put_all).await.map_err(failed)?;
        let (mut findings, skippable) = (Vec::new(), self.checks.skippable(false));
        let mut has_run_a_test = false;
        for command in commands {
            let job = Check::job(command, Confinement::Workspace, self.checks.timeout);
            let ran =
                signoff_process::run(draft.sandbox(), job, &mut |_| {}, &skippable.token).await.map_err(failed)?;
            has_run_a_test |= !signoff_proof::ran_no_tests(&ran.output);
            let (code, text) = match Check::exit_code_of(&ran) {
                Some(0) => continue,
                Some(_) if signoff_proof::ran_no_tests(&ran.output) => continue,
                Some(_) => (ProofCode::ChallengeFailed, failure(command, &ran.render())),
                None => (ProofCode::NotTried, "The challenge's tests were skipped.".to_owned()),
            };
            let is_named = |test: &&ChallengeTest| command.contains(&test.path) || text.contains(&test.path);
            let path = tests.iter().find(is_named).or(tests.first()).map(|test| test.path.clone());
            findings.push(ProofFinding { code, text, path, line: None });
            break;
        }
        if findings.is_empty() && !has_run_a_test {
            let text = "The challenge's commands ran none of its tests.".to_owned();
            findings.push(ProofFinding { code: ProofCode::NotTried, text, path: None, line: None });
        }
        draft.discard().await;
        Ok(findings)
    }
}

fn failure(command: &str, output: &str) -> String {
    let lines: Vec<_> = output.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
    let output = head_and_tail(&lines.join(" | "), MAX_OUTPUT_BYTES).replace('\n', " ");
    format!(
        "A test that was written from the request alone fails on this change. The test may be the wrong one. `{command}` printed: {output}"
    )
}

/// The tests themselves, which are not in the builder's files.
pub(crate) fn for_builder(state: &State) -> String {
    let tests = state.challenge_in_force().into_iter().flat_map(|challenge| challenge.tests);
    let quoted = tests.map(|test| format!("{}:\n```\n{}\n```", test.path, test.content.trim_end()));
    [prompt::CHALLENGE_FAILED.to_owned()].into_iter().chain(quoted).collect::<Vec<_>>().join("\n\n")
}
