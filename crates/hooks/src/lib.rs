//! The user's hooks: which of them an occasion concerns, running them, and what their answers add up to.
//!
//! Hooks are given the common format's names and fields, so a script written for another agent works unchanged.

mod answer;
mod env_file;
mod fields;
mod handler;
mod matcher;
mod occasion;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use signoff_config::{Handler, Hook, HookEvent, Settings};
use signoff_protocol::{Decision, Mode};
use signoff_sandbox::Sandbox;
use tokio::task::JoinSet;

use env_file::Environment;
use handler::Runner;
use matcher::Matcher;
pub use occasion::{Occasion, ToolCall};

/// Nobody should wait long for Signoff to quit.
const SESSION_END_TIMEOUT: Duration = Duration::from_millis(1500);

pub struct Hooks {
    hooks: Vec<(Hook, Matcher)>,
    runner: Runner,
    /// The fields of every hook's input.
    session: Value,
    /// The `async` hooks that may still be running.
    background: Mutex<JoinSet<()>>,
}

/// What the hooks of one occasion said, taken together.
#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    /// The strictest answer. Outside `PreToolUse` and `PermissionRequest`, `Deny` is the event's way of blocking.
    pub decision: Option<Decision>,
    /// From the hooks that gave that answer.
    pub reason: String,
    /// In Signoff's own names.
    pub updated_arguments: Option<Value>,
    pub updated_output: Option<String>,
    /// For the model.
    pub context: String,
    /// Why the turn is to end, if a hook said `continue: false`.
    pub stop: Option<String>,
    /// For the user.
    pub messages: Vec<String>,
}

/// What hooks need of the engine.
#[async_trait]
pub trait Judge: Sync {
    /// Whether the permission rule of a hook's `if` matches `call`.
    fn matches(&self, rule: &str, anchor: &Path, call: ToolCall<'_>) -> bool;
    /// A model's answer to `prompt`.
    async fn prompt(&self, prompt: &str, model: Option<&str>) -> Result<String, String>;
    /// The answer of an agent that may read the workspace.
    async fn agent(&self, prompt: &str, model: Option<&str>) -> Result<String, String>;
    async fn mcp_tool(&self, server: &str, tool: &str, input: Value) -> Result<String, String>;
}

#[derive(Debug, thiserror::Error)]
#[error("{origin}: the matcher {matcher:?} is neither a list of names nor a regular expression: {cause}")]
pub struct Error {
    origin: String,
    matcher: String,
    cause: String,
}

impl Hooks {
    pub fn new(settings: &Settings, session_id: &str, transcript: &Path) -> Result<Self, Error> {
        let hooks = settings.hooks.iter().map(|hook| Ok((hook.clone(), Matcher::of(hook)?)));
        Ok(Self {
            hooks: hooks.collect::<Result<_, _>>()?,
            runner: Runner {
                workspace: settings.workspace.clone(),
                state: settings.dirs.workspace_state(&settings.workspace),
                env: settings.env_with_variables(),
                environment: Arc::new(Environment::new(settings.exported_variables().collect(), settings.secrets())),
            },
            session: json!({
                "session_id": session_id,
                "transcript_path": transcript.to_string_lossy(),
                "cwd": settings.workspace.to_string_lossy(),
            }),
            background: Mutex::default(),
        })
    }

    /// Shares variables with the commands of `sandbox`, so that they get what a `SessionStart` hook sets.
    pub fn beside(mut self, sandbox: &Sandbox) -> Self {
        self.runner.environment = Arc::new(Environment::new(sandbox.exports().clone(), sandbox.secrets().clone()));
        self
    }

    pub fn has(&self, event: HookEvent) -> bool {
        self.hooks.iter().any(|(hook, _)| hook.event == event)
    }

    /// Runs the hooks that match, side by side. It costs nothing when there are none.
    pub async fn run(&self, occasion: Occasion<'_>, mode: Mode, judge: &dyn Judge) -> Outcome {
        let hooks = self.concerned(occasion, judge);
        if hooks.is_empty() {
            return Outcome::default();
        }
        let input = &occasion.input(self.session.clone(), mode);
        let answer = async |hook: &Hook| match &hook.handler {
            Handler::Command { command, args } if hook.is_async => {
                let program = self.runner.program(hook, command, args.as_deref());
                let (runner, hook, input) = (self.runner.clone(), hook.clone(), input.clone());
                let mut background = self.background.lock();
                while background.try_join_next().is_some() {}
                background.spawn(async move { drop(runner.execute(&hook, program, &input).await) });
                Outcome::default()
            }
            _ => {
                let mut reply = self.runner.run(hook, input, judge).await;
                let warning = reply.as_mut().ok().and_then(|reply| reply.warning.take());
                let mut outcome = answer::read(reply, hook, occasion);
                outcome.messages.extend(warning);
                outcome
            }
        };
        join_all(hooks.into_iter().map(answer)).await.into_iter().fold(Outcome::default(), Outcome::and)
    }

    /// Gives `async` hooks a moment to end before the session does.
    pub async fn finish(&self) {
        let background = std::mem::take(&mut *self.background.lock());
        // Those that take longer are ended.
        let _ = tokio::time::timeout(SESSION_END_TIMEOUT, background.join_all()).await;
    }

    /// The same handler runs once, however many files declare it.
    fn concerned(&self, occasion: Occasion<'_>, judge: &dyn Judge) -> Vec<&Hook> {
        let mut concerned: Vec<&Hook> = Vec::new();
        for (hook, matcher) in self.hooks.iter().filter(|(hook, _)| hook.event == occasion.event()) {
            let holds = |rule: &String| occasion.call().is_some_and(|call| judge.matches(rule, &hook.anchor, call));
            if !matcher.accepts(occasion) || !hook.condition.as_ref().is_none_or(holds) {
                continue;
            }
            let is_twin = |other: &Hook| {
                (&other.handler, other.is_async, &other.variables) == (&hook.handler, hook.is_async, &hook.variables)
            };
            match concerned.iter_mut().find(|other| is_twin(other)) {
                Some(twin) if hook.blocks_on_failure => *twin = hook,
                Some(_) => {}
                None => concerned.push(hook),
            }
        }
        concerned
    }
}

impl Outcome {
    fn and(mut self, later: Self) -> Self {
        if later.decision > self.decision {
            self.decision = later.decision;
            self.reason.clear();
        }
        if later.decision == self.decision {
            add_line(&mut self.reason, &later.reason);
        }
        add_line(&mut self.context, &later.context);
        self.messages.extend(later.messages);
        Self {
            updated_arguments: later.updated_arguments.or(self.updated_arguments),
            updated_output: later.updated_output.or(self.updated_output),
            stop: self.stop.or(later.stop),
            ..self
        }
    }
}

fn add_line(text: &mut String, line: &str) {
    if !text.is_empty() && !line.is_empty() {
        text.push('\n');
    }
    text.push_str(line);
}
