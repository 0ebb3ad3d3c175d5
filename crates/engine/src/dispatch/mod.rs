//! The one dispatcher. Every call of every agent is proposed, gets one verdict, and ends with one result.

mod brief;
mod classifier;
mod execute;
mod permission;

use futures_util::future::try_join_all;
use serde_json::Value;
use signoff_gate::{Proposal, Verdict};
use signoff_hooks::ToolCall;
use signoff_protocol::{Call, Decision, Effect, ErrorCode, Event, Mode, Source, ToolSpec, first_line};
use signoff_provider::Model;
use signoff_tools::Output;
use tokio::sync::Semaphore;

pub(crate) use self::execute::{batch_budget, result_budget};
use crate::halt::{Fault, Flow};
use crate::session::Session;
use crate::state::{INVALID_CALL, Stage};
use crate::tools::{self, Action};

/// Enough to hide the waiting, and few enough for a provider's rate limit when the calls are explorers.
const MAX_CONCURRENT: usize = 8;
const MAX_SUMMARY_CHARS: usize = 200;
/// They change nothing outside the log, and may have been waiting for a person, so they are run again after a crash.
pub(crate) const RESUMABLE: [&str; 2] = ["propose_plan", "ask_user"];

pub(crate) const MAY_HAVE_TAKEN_EFFECT: &str =
    "The call was cut off while it ran. It may have taken effect, wholly or in part; check before you repeat it.";

pub(crate) struct Dispatcher<'a> {
    pub session: &'a Session,
    pub agent: &'a str,
    /// What this agent's call ids start with.
    pub parent: Option<&'a str>,
    /// A helper has these tools and no others, and is gated as in `plan`.
    pub offered: Option<&'a [ToolSpec]>,
    pub runs_hooks: bool,
    /// The reader of the results.
    pub model: Model,
    /// They share the room for results.
    pub calls_in_reply: usize,
}

/// A well-formed call on its way.
pub(crate) struct Step {
    pub id: String,
    tool: String,
    arguments: Value,
    action: Box<dyn Action>,
    effect: Effect,
}

pub(crate) struct Done {
    pub output: Output,
    pub was_valid: bool,
}

enum Proposed {
    Ready(Step),
    Finished(Done),
}

impl<'a> Dispatcher<'a> {
    pub fn new(session: &'a Session, agent: &'a str) -> Self {
        Self {
            session,
            agent,
            parent: None,
            offered: None,
            runs_hooks: true,
            model: session.model(),
            calls_in_reply: 1,
        }
    }

    /// A call that the program makes on a model's behalf.
    pub async fn run_one(&self, tool: &str, arguments: Value) -> Flow<Output> {
        let id = self.session.fresh_id(self.agent);
        let call = Call { id, name: tool.to_owned(), arguments: arguments.to_string(), opaque: None };
        let proposed = self.propose(&call).await?;
        Ok(self.complete(proposed).await?.output)
    }

    /// Low-risk calls that follow each other run at once. Any other waits for them, and the rest wait for it.
    pub async fn run_all(&self, calls: &[Call]) -> Flow<Vec<Done>> {
        let (mut results, mut together) = (Vec::new(), Vec::new());
        for call in calls {
            match self.propose(call).await? {
                Proposed::Ready(step) if !self.is_low_risk(&step) => {
                    results.extend(self.run_together(std::mem::take(&mut together)).await?);
                    results.push(self.complete(Proposed::Ready(step)).await?);
                    if self.session.read_turn(|turn| turn.plan_saved) {
                        break;
                    }
                }
                proposed => together.push(proposed),
            }
        }
        results.extend(self.run_together(together).await?);
        Ok(results)
    }

    async fn run_together(&self, calls: Vec<Proposed>) -> Flow<Vec<Done>> {
        let places = &Semaphore::new(MAX_CONCURRENT);
        let in_turn = |proposed| async move {
            let _place = places.acquire().await;
            self.complete(proposed).await
        };
        try_join_all(calls.into_iter().map(in_turn)).await
    }

    fn is_low_risk(&self, step: &Step) -> bool {
        let only_reads = matches!(
            step.effect,
            Effect::Read(_)
                | Effect::Fetch { .. }
                | Effect::Github { .. }
                | Effect::Agent { .. }
                | Effect::Mcp { read_only: true, .. }
        );
        only_reads && self.judge(step).decision == Decision::Allow
    }

    async fn propose(&self, call: &Call) -> Flow<Proposed> {
        let session = self.session;
        let id = self.parent.map_or_else(|| call.id.clone(), |parent| format!("{parent}/{}", call.id));
        let stage = session.read_turn(|turn| turn.stage_of(&id));
        if stage == Some(Stage::Started) && !RESUMABLE.contains(&call.name.as_str()) {
            return self.finish(&id, Output::error(MAY_HAVE_TAKEN_EFFECT), true).map(Proposed::Finished);
        }

        let parsed = serde_json::from_str::<Value>(&call.arguments);
        let arguments = parsed.as_ref().map_or_else(|_| call.arguments.as_str().into(), Value::clone);
        let (tool, arguments) = tools::unwrap_mcp_call(&call.name, arguments);
        let action = match &parsed {
            Ok(_) => tools::parse(session, &tool, &arguments).await,
            Err(error) => Err(format!("The arguments are not valid JSON: {error}. Send the call again.")),
        };
        if stage.is_none() {
            let summary = action.as_ref().map_or_else(|_| tool.clone(), |action| action.summary(session));
            session.record(Event::ToolProposed {
                call_id: id.clone(),
                agent: self.agent.to_owned(),
                tool: tool.clone(),
                arguments: arguments.clone(),
                summary: first_line(&summary, MAX_SUMMARY_CHARS),
            })?;
        }
        if let Err(error) = parsed {
            let fault = Fault::new(ErrorCode::InvalidJson, format!("a call's arguments are not valid JSON: {error}"));
            session.record(fault.quoting(&self.model, &call.arguments).into_event(true))?;
        }
        match Step::new(session, id.clone(), tool, arguments, action).await {
            Ok(step) => Ok(Proposed::Ready(step)),
            Err(problem) => self.reject(&id, problem).map(Proposed::Finished),
        }
    }

    async fn complete(&self, proposed: Proposed) -> Flow<Done> {
        let mut step = match proposed {
            Proposed::Ready(step) => step,
            Proposed::Finished(done) => return Ok(done),
        };
        let verdict = match self.stage(&step.id) {
            Stage::Started => Verdict::settled(Decision::Allow, Source::Mode, "It was allowed before."),
            _ => match self.admit(&mut step).await? {
                Ok(verdict) => verdict,
                Err(problem) => return self.reject(&step.id, problem),
            },
        };
        self.decide(&step.id, verdict.decision, verdict.source, &verdict.reason)?;
        if verdict.is_refusal() {
            return self.finish(&step.id, Output::error(verdict.reason), true);
        }
        self.execute(&step, verdict.confinement).await
    }

    /// Ends a call that could not be carried out as it was written.
    fn reject(&self, id: &str, problem: String) -> Flow<Done> {
        self.decide(id, Decision::Deny, Source::Rule, INVALID_CALL)?;
        self.finish(id, Output::error(problem), false)
    }

    fn decide(&self, id: &str, decision: Decision, source: Source, reason: &str) -> Flow {
        if self.stage(id) > Stage::Proposed {
            return Ok(());
        }
        self.session.record(Event::ToolDecided { call_id: id.to_owned(), decision, source, reason: reason.to_owned() })
    }

    fn finish(&self, id: &str, output: Output, was_valid: bool) -> Flow<Done> {
        let Output { text, is_error, images, diff, .. } = output.clone();
        let (call_id, seen) = (id.to_owned(), self.session.tools.seen.take_unlogged());
        self.session.record(Event::ToolFinished { call_id, is_error, output: text, images, diff, seen })?;
        Ok(Done { output, was_valid })
    }

    fn stage(&self, id: &str) -> Stage {
        self.session.read_turn(|turn| turn.stage_of(id)).unwrap_or(Stage::Proposed)
    }

    /// Read afresh for every decision.
    fn mode(&self) -> Mode {
        if self.offered.is_some() { Mode::Plan } else { self.session.mode() }
    }
}

impl Step {
    async fn new(
        session: &Session,
        id: String,
        tool: String,
        arguments: Value,
        action: Result<Box<dyn Action>, String>,
    ) -> Result<Self, String> {
        let action = action?;
        let effect = action.effect(session).await.map_err(|error| error.to_string())?;
        Ok(Self { id, tool, arguments, action, effect })
    }

    async fn rewrite(&mut self, session: &Session, arguments: Value) -> Result<(), String> {
        let action = tools::parse(session, &self.tool, &arguments).await;
        *self = Self::new(session, self.id.clone(), self.tool.clone(), arguments, action).await?;
        Ok(())
    }

    fn proposal(&self) -> Proposal<'_> {
        Proposal { tool: &self.tool, arguments: &self.arguments, effect: &self.effect }
    }

    fn for_hooks(&self) -> ToolCall<'_> {
        ToolCall { id: &self.id, tool: &self.tool, arguments: &self.arguments, effect: &self.effect }
    }
}
