//! From a call to its final verdict: the gate, then the classifier, hooks and the approver.

use signoff_config::Settings;
use signoff_gate::{Grounds, Scope, Verdict};
use signoff_hooks::{Occasion, Outcome};
use signoff_protocol::{Answer, Decision, Effect, FileDiff, Mode, Question, Resolver, RuleOrigin, Source};

use super::brief::expand_brief;
use super::caller::Caller;
use super::classifier::classify;
use super::step::Step;
use crate::background::blocking;
use crate::halt::Flow;
use crate::tools::Toolbox;

/// What one stage makes of a call.
enum Passage {
    Go(Verdict),
    /// Something that the verdict rests on has changed: the call, the mode or the plan's scope.
    Rejudge,
    Refuse(Verdict),
    /// What is wrong with the call itself.
    Invalid(String),
}

#[derive(Clone, Copy)]
enum Stage {
    Brief,
    Classifier,
    Hooks,
    Approver,
}

/// What follows the gate.
const STAGES: [Stage; 4] = [Stage::Brief, Stage::Classifier, Stage::Hooks, Stage::Approver];

impl From<Verdict> for Passage {
    fn from(verdict: Verdict) -> Self {
        if verdict.is_refusal() { Self::Refuse(verdict) } else { Self::Go(verdict) }
    }
}

pub(super) fn judge(caller: &Caller<'_>, step: &Step) -> Verdict {
    if let Some(tools) = caller.spec.only_tools.as_ref().filter(|tools| tools.iter().all(|it| it.name != step.tool)) {
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        let limit = if caller.mode().is_read_only() { "are read-only, and " } else { "" };
        let reason = format!("You {limit}have only these tools: {}.", names.join(", "));
        return Verdict::settled(Decision::PlanBlocked, Source::Mode, reason);
    }
    caller.toolbox().worksite.judge(caller.mode(), &step.proposal())
}

/// A verdict that is never `ask`, or what is wrong with the call itself.
pub(super) async fn admit(caller: &Caller<'_>, step: &mut Step) -> Flow<Result<Verdict, String>> {
    let mut admission = Admission { caller, step, mode: caller.mode(), heard: None };
    loop {
        admission.mode = caller.mode();
        let mut verdict = judge(caller, admission.step);
        if verdict.decision == Decision::Ask && !verdict.rules.is_empty() {
            take_up_saved_rules(caller.toolbox()).await;
            verdict = judge(caller, admission.step);
        }
        let mut passage = Passage::from(verdict);
        for stage in STAGES {
            let Passage::Go(verdict) = passage else { break };
            passage = match stage {
                Stage::Brief => admission.write_body(verdict).await?,
                Stage::Classifier => classify(caller, verdict, admission.step).await?.into(),
                Stage::Hooks => admission.ask_hooks(verdict).await?,
                Stage::Approver => admission.ask_approver(verdict).await?,
            };
        }
        match passage {
            Passage::Go(verdict) if caller.mode() == admission.mode => return Ok(Ok(verdict)),
            Passage::Refuse(verdict) => return Ok(Ok(verdict)),
            Passage::Invalid(problem) => return Ok(Err(problem)),
            Passage::Go(_) | Passage::Rejudge => {}
        }
    }
}

/// The user may have said "Always allow" in another session since this one was opened.
async fn take_up_saved_rules(toolbox: &Toolbox) {
    let settings = toolbox.settings.clone();
    for rule in blocking(move || settings.as_saved()).await.iter().flat_map(Settings::always_allowed) {
        // A faulty rule allows nothing, and the next session to open is told of it.
        _ = toolbox.worksite.gate.write().add_allow_rules(&[rule], &RuleOrigin::Answer);
    }
}

struct Admission<'a> {
    caller: &'a Caller<'a>,
    step: &'a mut Step,
    mode: Mode,
    /// `PreToolUse` hooks hear of a call once, however often it is judged.
    heard: Option<Outcome>,
}

impl Admission<'_> {
    async fn write_body(&mut self, verdict: Verdict) -> Flow<Passage> {
        if self.step.brief().is_none() || !self.may_come_to_run(&verdict) {
            return Ok(Passage::Go(verdict));
        }
        Ok(expand_brief(self.caller, self.step).await?.map_or_else(Passage::Invalid, |()| Passage::Rejudge))
    }

    /// Writing a file's body costs a request, which is wasted if nobody could say yes.
    fn may_come_to_run(&self, verdict: &Verdict) -> bool {
        let (policy, hooks) = (&self.caller.dispatch.policy, &self.caller.dispatch.hooks);
        verdict.decision == Decision::Allow
            || (policy.attended && self.mode != Mode::DontAsk)
            || (verdict.grounds == Grounds::Amendment && policy.accepts_amendment(&self.path()))
            || verdict.grounds == Grounds::Classify
            || (self.caller.spec.runs_hooks && hooks.can_approve())
    }

    async fn ask_hooks(&mut self, verdict: Verdict) -> Flow<Passage> {
        if self.heard.is_none() {
            let outcome = self.caller.hook(Occasion::PreToolUse(self.step.for_hooks())).await?;
            if let Some(arguments) = self.heard.insert(outcome).updated_arguments.take() {
                return Ok(self.rewrite(arguments).await.err().unwrap_or(Passage::Rejudge));
            }
        }
        Ok(self.after_hooks(verdict).settle(self.mode).into())
    }

    fn after_hooks(&self, verdict: Verdict) -> Verdict {
        let (decision, reason) = self.heard.as_ref().map_or((None, ""), |heard| (heard.decision, &heard.reason));
        verdict.after_hooks(decision, reason)
    }

    async fn rewrite(&mut self, arguments: serde_json::Value) -> Result<(), Passage> {
        let rewritten = self.step.rewrite(self.caller.toolbox(), arguments).await;
        rewritten.map_err(|problem| Passage::Invalid(format!("A hook rewrote the call wrongly. {problem}")))
    }

    /// `PermissionRequest` hooks may answer in the person's place.
    async fn ask_approver(&mut self, mut verdict: Verdict) -> Flow<Passage> {
        if verdict.decision != Decision::Ask {
            return Ok(Passage::Go(verdict));
        }
        let diff = match self.step.action.preview(self.caller.context()) {
            Ok(diff) => diff,
            Err(_) if self.step.brief().is_some() => None,
            // Nobody should be asked about an edit that cannot be made.
            Err(error) => return Ok(Passage::Invalid(error.to_string())),
        };
        let outcome = self.caller.hook(Occasion::PermissionRequest(self.step.for_hooks())).await?;
        if let Some(arguments) = outcome.updated_arguments.filter(|new| *new != self.step.arguments) {
            if let Err(invalid) = self.rewrite(arguments).await {
                return Ok(invalid);
            }
            verdict = self.after_hooks(judge(self.caller, self.step));
        }
        match verdict.after_hooks(outcome.decision, &outcome.reason) {
            verdict if verdict.decision == Decision::Ask => self.ask_person(verdict, diff).await,
            verdict => Ok(verdict.into()),
        }
    }

    async fn ask_person(&self, verdict: Verdict, diff: Option<FileDiff>) -> Flow<Passage> {
        let (dispatch, path) = (self.caller.dispatch, self.path());
        let amend = |patterns| dispatch.guard.amend(patterns).map(|()| Passage::Rejudge);
        let is_amendment = verdict.grounds == Grounds::Amendment;
        if is_amendment && dispatch.policy.accepts_amendment(&path) {
            return amend(vec![path]);
        }
        let folders = Scope::folders_for(&[&path]);
        let question = match is_amendment {
            true => {
                let files = vec![diff.unwrap_or_else(|| signoff_workspace::diff(&path, None, Some(&[])))];
                let call_id = Some(self.step.id.clone());
                Question::Amendment { call_id, files, made_by: None, folders: folders.clone(), abridged: None }
            }
            false => self.question_about(&verdict, diff),
        };

        let (by, response) = dispatch.toolbox.approver.ask(question).await?;
        let settled = |decision, source, reason: String| Ok(verdict.clone().overruled(decision, source, reason).into());
        match (by, response.answer) {
            (Resolver::Withdrawn, _) => Ok(Passage::Rejudge),
            (Resolver::Nobody, _) => settled(Decision::Deny, verdict.source, unanswered(&verdict, &path)),
            (_, Answer::No) => {
                let why = match response.text.filter(|text| !text.trim().is_empty()) {
                    Some(why) => format!("They said: {why}"),
                    None => "Do not try another way; ask what they would like.".into(),
                };
                settled(Decision::Deny, Source::User, format!("{} The user declined this call. {why}", verdict.reason))
            }
            (_, Answer::AcceptFolder) => amend(folders),
            _ if is_amendment => amend(vec![path]),
            _ => settled(Decision::Allow, Source::User, "The user allowed this call.".into()),
        }
    }

    fn path(&self) -> String {
        match &self.step.effect {
            Effect::Write { place, .. } | Effect::Directory { place, .. } => {
                self.caller.context().workspace.display(&place.real)
            }
            _ => String::new(),
        }
    }

    fn question_about(&self, verdict: &Verdict, diff: Option<FileDiff>) -> Question {
        let step = &*self.step;
        let (call_id, said) = (step.id.clone(), |name: &str| step.arguments[name].as_str().map(str::to_owned));
        let (command, access) = match &step.effect {
            Effect::Directory { place, writable } => {
                let (path, reason) = (place.real.display().to_string(), said("reason").unwrap_or_default());
                return Question::Directory { call_id, path, reason, writable: *writable };
            }
            Effect::Shell { command, access, .. } => (Some(command.clone()), Some(*access)),
            // A server's tool has no effect to show but its arguments.
            Effect::Mcp { .. } => (Some(format!("{:#}", step.arguments)), None),
            _ => (None, None),
        };
        Question::Tool {
            call_id,
            tool: step.tool.clone(),
            summary: step.action.summary(self.caller.context()),
            description: said("description").filter(|_| access.is_some()),
            reason: verdict.reason.clone(),
            command,
            access,
            diff,
            rules: verdict.rules.clone(),
        }
    }
}

fn unanswered(verdict: &Verdict, path: &str) -> String {
    let remedy = match verdict.rules.as_slice() {
        _ if verdict.grounds == Grounds::Amendment => format!(" The user can allow it with --scope '{path}'."),
        [] => String::new(),
        rules => format!(" The user can allow it with --allow '{}'.", rules.join("' --allow '")),
    };
    format!(
        "{} Nobody is there to approve it, so it was not done. Go on without it, or stop and say why.{remedy}",
        verdict.reason
    )
}
