//! Running one check on a worksite.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use signoff_gate::Verdict;
use signoff_proof::Check;
use signoff_protocol::{CheckPhase, Confinement, Decision, ErrorCode, Event, Mode, Refusal, RefusalCode, Waiver};
use signoff_sandbox::{Finished, Hole, Sandbox};
use signoff_workspace::Class;
use tokio_util::sync::CancellationToken;

use super::permission::{CALL_ID, judge_as_approved, judge_as_call, judge_check};
use crate::halt::{Flow, Halt};
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::openings::Openings;
use crate::policy::Policy;
use crate::scope_guard::ScopeGuard;
use crate::state::{CheckRun, Turn};
use crate::worksite::{Origin, Worksite};

/// As a shell reports it.
const CANNOT_RUN: i32 = 126;

pub(crate) struct Checks {
    pub policy: Arc<Policy>,
    pub timeout: Duration,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub hooks: Arc<Hooks>,
    pub guard: Arc<ScopeGuard>,
    pub openings: Arc<Openings>,
    /// Ignored data that checks write, such as a test database. Proof takes it for no change of the builder's.
    pub own_data: Mutex<HashSet<String>>,
    /// All of a session's worksites share it.
    pub running: Arc<Mutex<Option<RunningCheck>>>,
}

pub(crate) struct RunningCheck {
    skip: CancellationToken,
    is_required: bool,
}

/// For as long as it lives, `skip_check` cancels its token.
pub(crate) struct Skippable<'a> {
    checks: &'a Checks,
    pub token: CancellationToken,
}

impl Drop for Skippable<'_> {
    fn drop(&mut self) {
        *self.checks.running.lock() = None;
    }
}

/// What the log does not keep of a run.
#[derive(Default)]
pub(crate) struct Ran {
    /// `None` if it was skipped.
    pub exit_code: Option<i32>,
    pub output: String,
    /// A rule refused it, or it could not be started.
    pub was_refused: bool,
    /// It changed files outside the plan, and they were put back.
    pub was_put_back: bool,
    hole: Option<Hole>,
}

impl Checks {
    /// Those of the plan in force, of the draft and of `--check`, with their waivers.
    pub fn all(&self) -> Vec<(String, Option<Waiver>)> {
        let contract = self.journal.read(|state| state.contract_in_force().cloned());
        let planned = contract.iter().flat_map(|contract| &contract.plan.checks);
        let own = planned.filter(|check| !self.policy.requires(check));
        let own = own.map(|check| (check.clone(), contract.as_ref().and_then(|it| it.waivers.get(check).copied())));
        let mut all: Vec<_> = own.chain(self.policy.checks.iter().map(|check| (check.clone(), None))).collect();
        for (check, waiver) in self.journal.read_turn(Turn::checks_of_draft) {
            if all.iter().all(|(known, _)| *known != check) {
                all.push((check, waiver));
            }
        }
        all
    }

    /// Refuses where `/check` would have nothing to run.
    pub fn require_some(&self) -> Result<(), Refusal> {
        let (mode, contract) = self.journal.read(|state| (state.mode, state.contract.clone()));
        let is_planned = contract.is_some_and(|it| it.live_plan().is_some_and(|plan| !plan.checks.is_empty()));
        match (self.policy.checks.is_empty(), is_planned) {
            (true, false) => Err(Refusal::invalid("there are no checks to run: no plan that has any is in force")),
            (true, true) if mode.is_read_only() => {
                Err(Refusal::invalid(format!("the plan's checks do not run in {mode} mode; switch to build")))
            }
            _ => Ok(()),
        }
    }

    /// Those that vouch for the change, so none that was waived.
    pub fn binding(&self) -> Vec<String> {
        self.all().into_iter().filter(|(_, waiver)| waiver.is_none()).map(|(check, _)| check).collect()
    }

    /// Whether there are binding checks, and each has passed on the tree at `revision`.
    pub fn have_passed_at(&self, revision: u64) -> bool {
        let (binding, passed) =
            (self.binding(), |run: &CheckRun| run.exit_code() == Some(0) && !run.is_outdated_at(revision));
        !binding.is_empty()
            && self.journal.read_turn(|turn| binding.iter().all(|it| turn.checked.get(it).is_some_and(passed)))
    }

    pub fn confinement(&self, command: &str) -> Confinement {
        judge_as_approved(&self.worksite, self.journal.mode(), command).confinement
    }

    /// Runs it on the real tree, and holds what it changes to the plan.
    pub async fn run(&self, command: &str, phase: CheckPhase) -> Flow<Ran> {
        loop {
            self.guard.review_background_tasks().await?;
            let cause = self.guard.cause(command, None);
            let is_unread = self.journal.read(|state| state.contract_in_force().is_some_and(|it| it.is_unread));
            let is_unread = is_unread && !self.policy.requires(command);
            let verdict = judge_check(&self.worksite, &self.hooks, cause.mode, command, is_unread).await?;

            let run = |revision| self.run_and_record(command, phase, &verdict, revision);
            let mut ran = match verdict.is_refusal() || verdict.confinement == Confinement::ReadOnly {
                true => run(self.worksite.revision().await?.number).await?,
                false => {
                    let ran = self.worksite.change(Origin::Check(verdict.confinement), run).await?;
                    let data = self.worksite.open_changes().into_iter().filter(|file| file.class == Class::Data);
                    self.own_data.lock().extend(data.map(|file| file.path));
                    Ran { was_put_back: self.guard.review(&cause).await?, ..ran }
                }
            };
            match ran.hole.take() {
                Some(hole) if self.openings.offer(CALL_ID, hole.clone()).await? => {}
                _ => return Ok(ran),
            }
        }
    }

    async fn run_and_record(&self, command: &str, phase: CheckPhase, verdict: &Verdict, revision: u64) -> Flow<Ran> {
        self.journal.record(Event::CheckStarted { command: command.to_owned(), phase, revision: Some(revision) })?;
        let ended = match verdict.is_refusal() {
            true => Err(verdict.reason.clone()),
            false => {
                self.worksite.note_confinement(command, verdict.confinement)?;
                let run = self.run_skippably(self.worksite.sandbox(), command, verdict.confinement, self.timeout);
                self.openings.attend(CALL_ID, verdict.confinement, run).await?
            }
        };
        let ran = match ended {
            Ok(ended) => Ran {
                exit_code: Check::exit_code_of(&ended),
                output: ended.render(),
                hole: ended.hole,
                ..Ran::default()
            },
            Err(why) => Ran { exit_code: Some(CANNOT_RUN), output: why, was_refused: true, ..Ran::default() },
        };
        self.record_end(command, phase, ran.exit_code, ran.output.clone(), ran.exit_code.is_none())?;
        Ok(ran)
    }

    fn record_end(
        &self,
        command: &str,
        phase: CheckPhase,
        exit_code: Option<i32>,
        output: String,
        skipped: bool,
    ) -> Flow {
        let failed_before = phase == CheckPhase::Before && exit_code.is_some_and(|code| code != 0);
        let unwritten = failed_before.then(|| self.unwritten_test(&output)).flatten();
        self.journal.record(Event::CheckFinished {
            command: command.to_owned(),
            phase,
            exit_code,
            output,
            skipped,
            unwritten,
        })
    }

    /// By the plan on the card, or else the one in force.
    fn unwritten_test(&self, output: &str) -> Option<String> {
        let plan = self
            .journal
            .read(|state| state.proposal.clone().or_else(|| Some(state.contract.as_ref()?.plan.clone())))?;
        signoff_plan::unwritten_test(&plan, self.worksite.workspace().root(), output)
    }

    /// Runs a command that nobody has approved, if the model itself could in `plan`. The inner error says why not.
    /// It sees the tree without a draft's changes.
    pub async fn try_harmlessly(&self, command: &str, timeout: Duration) -> Flow<Result<Finished, String>> {
        let verdict = judge_as_call(&self.worksite, &self.hooks, Mode::Plan, command).await?;
        Ok(match verdict.decision {
            Decision::Allow => {
                match self.run_skippably(self.worksite.origins_sandbox(), command, Confinement::ReadOnly, timeout).await
                {
                    Ok(Finished { denial: Some(denial), .. }) | Err(denial) => Err(denial),
                    ran => ran,
                }
            }
            Decision::PlanBlocked => Err("There is no sandbox here to try it in.".into()),
            _ => Err(verdict.reason),
        })
    }

    /// Tries a check before the change, without writing.
    pub async fn try_before(&self, command: &str) -> Flow {
        let (phase, command) = (CheckPhase::Before, command.to_owned());
        self.journal.record(Event::CheckStarted { command: command.clone(), phase, revision: None })?;
        let tried = self.try_harmlessly(&command, self.timeout).await?;
        let skipped = tried.as_ref().is_ok_and(|ran| Check::exit_code_of(ran).is_none());
        let (exit_code, output) = tried.map_or_else(|why| (None, why), |ran| (Check::exit_code_of(&ran), ran.render()));
        self.record_end(&command, phase, exit_code, output, skipped)
    }

    /// The same for a draft's check, on a copy of the real tree in which it can write as it does in the draft.
    pub async fn try_without_draft(&self, command: &str) -> Flow {
        let (phase, revision) = (CheckPhase::Before, Some(0));
        let copy =
            self.worksite.origins_sandbox().draft().await.map_err(|it| Halt::failed(ErrorCode::Workspace, it))?;
        self.journal.record(Event::CheckStarted { command: command.to_owned(), phase, revision })?;
        let tried = self.run_skippably(copy.sandbox(), command, self.confinement(command), self.timeout).await;
        copy.discard().await;
        let (exit_code, output) = tried.map_or_else(|why| (None, why), |ran| (Check::exit_code_of(&ran), ran.render()));
        self.record_end(command, phase, exit_code, output, false)
    }

    async fn run_skippably(
        &self,
        sandbox: &Sandbox,
        check: &str,
        confinement: Confinement,
        timeout: Duration,
    ) -> Result<Finished, String> {
        let skippable = self.skippable(self.policy.requires(check));
        let mut show =
            |text: &str| self.journal.announce(Event::ToolOutput { call_id: CALL_ID.into(), text: text.into() });
        let job = Check::job(check, confinement, timeout);
        signoff_process::run(sandbox, job, &mut show, &skippable.token).await.map_err(|error| error.to_string())
    }

    /// What `is_required` refuses to be skipped.
    pub fn skippable(&self, is_required: bool) -> Skippable<'_> {
        let token = CancellationToken::new();
        *self.running.lock() = Some(RunningCheck { skip: token.clone(), is_required });
        Skippable { checks: self, token }
    }

    pub fn skip_running(&self) -> Result<(), Refusal> {
        match &*self.running.lock() {
            None => Err(Refusal::new(RefusalCode::NotFound, "no check is running")),
            Some(check) if check.is_required => {
                Err(Refusal::invalid("it was given with --check, so it cannot be skipped"))
            }
            Some(check) => {
                check.skip.cancel();
                Ok(())
            }
        }
    }
}
