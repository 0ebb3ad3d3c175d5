//! Whose calls are dispatched, and with what.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use signoff_hooks::{Occasion, Outcome};
use signoff_protocol::{Decision, Event, Mode, Source, ToolSpec, first_line};
use signoff_provider::Model;
use signoff_tools::{Context, Output};

use crate::context::Prefixes;
use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::models::Models;
use crate::openings::Openings;
use crate::policy::Policy;
use crate::project::Project;
use crate::scope_guard::ScopeGuard;
use crate::state::{INVALID_CALL, Stage};
use crate::tools::{HelperRequest, Toolbox};

const MAX_SUMMARY_CHARS: usize = 200;

/// What every agent's calls on one worksite pass through.
pub(crate) struct Dispatch {
    pub policy: Arc<Policy>,
    pub toolbox: Toolbox,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub guard: Arc<ScopeGuard>,
    pub openings: Arc<Openings>,
    pub project: Arc<Project>,
    pub prefixes: Arc<Prefixes>,
}

/// What an agent may do.
pub(crate) struct AgentSpec {
    pub name: String,
    /// What its calls' ids start with.
    pub id_prefix: String,
    /// An agent with a list has these tools and no others.
    pub only_tools: Option<Vec<ToolSpec>>,
    /// What it is gated as. Without one, that is the session's mode.
    pub mode: Option<Mode>,
    /// An agent that works for a hook must not set hooks off.
    pub runs_hooks: bool,
    /// With the files that it has seen, where those are not the main agent's.
    pub context: Option<Context>,
}

impl AgentSpec {
    /// For calls that count as the main agent's.
    pub fn main(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            id_prefix: String::new(),
            only_tools: None,
            mode: None,
            runs_hooks: true,
            context: None,
        }
    }
}

/// Runs the agents that calls ask for. Agents make calls themselves, so the dispatcher knows them only so.
#[async_trait]
pub(crate) trait Helpers: Sync {
    async fn report(&self, call_id: &str, request: HelperRequest) -> Flow<Output>;
}

/// One agent, as it makes the calls of one reply.
pub(crate) struct Caller<'a> {
    pub dispatch: &'a Dispatch,
    pub helpers: &'a dyn Helpers,
    pub spec: &'a AgentSpec,
    /// The reader of the results.
    pub model: Model,
    /// They share the room for results.
    pub calls_in_reply: usize,
}

pub(crate) struct Done {
    pub output: Output,
    pub was_valid: bool,
}

impl<'a> Caller<'a> {
    pub(super) fn toolbox(&self) -> &'a Toolbox {
        &self.dispatch.toolbox
    }

    pub(super) fn journal(&self) -> &'a Journal {
        &self.toolbox().journal
    }

    pub(super) fn context(&self) -> &'a Context {
        self.spec.context.as_ref().unwrap_or(&self.toolbox().worksite.tools)
    }

    pub(super) fn is_main(&self) -> bool {
        self.spec.only_tools.is_none()
    }

    /// Read afresh for every decision.
    pub(super) fn mode(&self) -> Mode {
        self.spec.mode.unwrap_or_else(|| self.journal().mode())
    }

    pub(super) fn stage(&self, id: &str) -> Stage {
        self.journal().read_turn(|turn| turn.stage_of(id)).unwrap_or(Stage::Proposed)
    }

    pub(super) fn propose(&self, id: &str, tool: &str, arguments: &Value, summary: &str) -> Flow {
        self.journal().record(Event::ToolProposed {
            call_id: id.to_owned(),
            agent: self.spec.name.clone(),
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            summary: first_line(summary, MAX_SUMMARY_CHARS),
        })
    }

    pub(super) fn decide(&self, id: &str, decision: Decision, source: Source, reason: &str) -> Flow {
        if self.stage(id) > Stage::Proposed {
            return Ok(());
        }
        self.journal().record(Event::ToolDecided {
            call_id: id.to_owned(),
            decision,
            source,
            reason: reason.to_owned(),
        })
    }

    /// Ends a call that could not be carried out as it was written.
    pub(super) fn reject(&self, id: &str, problem: String) -> Flow<Done> {
        self.decide(id, Decision::Deny, Source::Rule, INVALID_CALL)?;
        self.finish(id, Output::error(problem), false)
    }

    pub(super) fn finish(&self, id: &str, output: Output, was_valid: bool) -> Flow<Done> {
        let Output { text, is_error, images, diff, .. } = output.clone();
        let (call_id, seen) = (id.to_owned(), self.context().seen.take_unlogged());
        self.journal().record(Event::ToolFinished { call_id, is_error, output: text, images, diff, seen })?;
        Ok(Done { output, was_valid })
    }

    pub(super) async fn hook(&self, occasion: Occasion<'_>) -> Flow<Outcome> {
        if !self.spec.runs_hooks {
            return Ok(Outcome::default());
        }
        let mut outcome = self.dispatch.hooks.run_in(self.mode(), occasion).await?;
        if self.is_main() && matches!(occasion, Occasion::PreToolUse(_)) && !outcome.context.is_empty() {
            self.journal().remind(&std::mem::take(&mut outcome.context))?;
        }
        Ok(outcome)
    }
}
