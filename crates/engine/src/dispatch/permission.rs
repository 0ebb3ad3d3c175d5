//! From a call to its final verdict: the gate, then the classifier, hooks and the approver.

use signoff_gate::{Grounds, Verdict};
use signoff_hooks::{Occasion, Outcome};
use signoff_protocol::{Answer, Decision, Effect, FileDiff, Mode, Question, Resolver, Source};

use super::{Dispatcher, Step};
use crate::halt::Flow;

/// A verdict that is never `ask`, or what is wrong with the call itself.
type Admission = Result<Verdict, String>;

impl Dispatcher<'_> {
    pub(super) fn judge(&self, step: &Step) -> Verdict {
        if let Some(offered) = self.offered.filter(|offered| offered.iter().all(|tool| tool.name != step.tool)) {
            let names: Vec<_> = offered.iter().map(|tool| tool.name.as_str()).collect();
            let reason = format!("You are read-only, and have only these tools: {}.", names.join(", "));
            return Verdict::settled(Decision::PlanBlocked, Source::Mode, reason);
        }
        self.session.judge(self.mode(), &step.proposal())
    }

    /// Starts again whenever something that the verdict rests on changes: the call, the mode or the plan's scope.
    pub(super) async fn admit(&self, step: &mut Step) -> Flow<Admission> {
        let session = self.session;
        let mut heard: Option<Outcome> = None;
        loop {
            let (mode, verdict) = (self.mode(), self.judge(step));
            if verdict.is_refusal() {
                return Ok(Ok(verdict));
            }
            if step.brief().is_some() && self.may_come_to_run(&verdict, mode, step) {
                match self.expand_brief(step).await? {
                    Ok(()) => continue,
                    Err(problem) => return Ok(Err(problem)),
                }
            }
            let verdict = self.classify(verdict, step).await?;
            if heard.is_none() && !verdict.is_refusal() {
                let outcome = heard.insert(self.hook(Occasion::PreToolUse(step.for_hooks())).await?);
                if let Some(arguments) = outcome.updated_arguments.take() {
                    match step.rewrite(session, arguments).await {
                        Ok(()) => continue,
                        Err(problem) => return Ok(Err(format!("A hook rewrote the call wrongly. {problem}"))),
                    }
                }
            }
            let (decision, reason) = heard.as_ref().map_or((None, ""), |heard| (heard.decision, &heard.reason));
            let mut verdict = verdict.after_hooks(decision, reason).settle(mode);

            if verdict.decision == Decision::Ask {
                let diff = match step.action.preview(session) {
                    Ok(diff) => diff,
                    Err(_) if step.brief().is_some() => None,
                    // Nobody should be asked about an edit that cannot be made.
                    Err(error) => return Ok(Err(error.to_string())),
                };
                let outcome = self.hook(Occasion::PermissionRequest(step.for_hooks())).await?;
                if let Some(arguments) = outcome.updated_arguments.filter(|new| *new != step.arguments) {
                    let rewritten = step.rewrite(session, arguments).await;
                    verdict = match rewritten {
                        Ok(()) => self.judge(step).after_hooks(decision, reason),
                        Err(problem) => return Ok(Err(format!("A hook rewrote the call wrongly. {problem}"))),
                    };
                }
                verdict = verdict.after_hooks(outcome.decision, &outcome.reason);
                if verdict.decision == Decision::Ask {
                    let Some(answered) = self.put_to_approver(verdict, step, diff).await? else { continue };
                    verdict = answered;
                }
            }
            if verdict.is_refusal() || self.mode() == mode {
                return Ok(Ok(verdict));
            }
        }
    }

    /// Writing a file's body costs a request, which is wasted if nobody could say yes.
    fn may_come_to_run(&self, verdict: &Verdict, mode: Mode, step: &Step) -> bool {
        let session = self.session;
        verdict.decision == Decision::Allow
            || (session.policy.attended && mode != Mode::DontAsk)
            || (verdict.grounds == Grounds::Amendment && session.is_in_given_scope(&self.path_of(step)))
            || matches!(verdict.grounds, Grounds::Classify)
            || (self.runs_hooks && session.has_approving_hooks())
    }

    fn path_of(&self, step: &Step) -> String {
        match &step.effect {
            Effect::Write { place, .. } | Effect::Directory { place, .. } => {
                self.session.workspace().display(&place.real)
            }
            _ => String::new(),
        }
    }

    /// `None` if the call is to be judged again.
    async fn put_to_approver(&self, verdict: Verdict, step: &Step, diff: Option<FileDiff>) -> Flow<Option<Verdict>> {
        let (session, path) = (self.session, self.path_of(step));
        let is_amendment = verdict.grounds == Grounds::Amendment;
        if is_amendment && session.is_in_given_scope(&path) {
            return session.amend(vec![path]).map(|()| None);
        }
        let folders = signoff_gate::Scope::folders_for(&[&path]);
        let question = match is_amendment {
            true => {
                let bare = || signoff_workspace::diff(&path, None, Some(&[]));
                let files = vec![diff.unwrap_or_else(bare)];
                Question::Amendment { call_id: Some(step.id.clone()), files, made_by: None, folders: folders.clone() }
            }
            false => self.question_about(step, &verdict, diff),
        };

        let (by, response) = session.ask(question).await?;
        let settled = |decision, source, reason: String| Some(verdict.clone().overruled(decision, source, reason));
        Ok(match (by, response.answer) {
            (Resolver::Withdrawn, _) => None,
            (Resolver::Nobody, _) => settled(Decision::Deny, verdict.source, unanswered(&verdict, &path)),
            (_, Answer::No) => {
                let why = response.text.filter(|text| !text.trim().is_empty());
                let why = why.map_or("Do not try another way; ask what they would like.".into(), |why| {
                    format!("They said: {why}")
                });
                let reason = format!("{} The user declined this call. {why}", verdict.reason);
                settled(Decision::Deny, Source::User, reason)
            }
            (_, Answer::AcceptFolder) => session.amend(folders).map(|()| None)?,
            _ if is_amendment => session.amend(vec![path]).map(|()| None)?,
            _ => settled(Decision::Allow, Source::User, "The user allowed this call.".into()),
        })
    }

    fn question_about(&self, step: &Step, verdict: &Verdict, diff: Option<FileDiff>) -> Question {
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
            summary: step.action.summary(self.session),
            description: said("description").filter(|_| access.is_some()),
            reason: verdict.reason.clone(),
            command,
            access,
            diff,
            rules: verdict.rules.clone(),
        }
    }

    pub(super) async fn hook(&self, occasion: Occasion<'_>) -> Flow<Outcome> {
        if !self.runs_hooks {
            return Ok(Outcome::default());
        }
        let mut outcome = self.session.hook_in(self.mode(), occasion).await?;
        if self.offered.is_none() && matches!(occasion, Occasion::PreToolUse(_)) && !outcome.context.is_empty() {
            self.session.remind(&std::mem::take(&mut outcome.context))?;
        }
        Ok(outcome)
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
