//! The user's hooks: which of them an occasion concerns, running them, and what their answers add up to.
//!
//! Hooks are given the common format's names and fields, so a script written for another agent works unchanged.

mod answer;
mod env_file;
mod fields;
mod handler;
mod judge;
mod matcher;
mod occasion;
mod outcome;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use futures_util::future::join_all;
use parking_lot::Mutex;
use serde_json::{Value, json};
use signoff_config::{Handler, Hook, HookEvent, Settings};
use signoff_process::Exports;
use signoff_protocol::Mode;
use signoff_secrets::Secrets;
use tokio::task::JoinSet;

use env_file::Environment;
pub use fields::ToolCall;
use handler::{Runner, SESSION_END_TIMEOUT};
pub use judge::Judge;
pub use matcher::Error;
use matcher::Matcher;
pub use occasion::Occasion;
pub use outcome::Outcome;

pub struct Hooks {
    hooks: Vec<(Hook, Matcher)>,
    runner: Runner,
    /// The fields of every hook's input.
    session: Value,
    /// The `async` hooks that may still be running.
    background: Mutex<JoinSet<()>>,
}

impl Hooks {
    /// `exports` and `secrets` are those of the commands, which so get what a `SessionStart` hook sets.
    pub fn new(
        settings: &Settings,
        session_id: &str,
        transcript: &Path,
        exports: Exports,
        secrets: Secrets,
    ) -> Result<Self, Error> {
        let hooks = settings.hooks.iter().map(|hook| Ok((hook.clone(), Matcher::of(hook)?)));
        Ok(Self {
            hooks: hooks.collect::<Result<_, _>>()?,
            runner: Runner {
                workspace: settings.workspace.clone(),
                state: settings.dirs.workspace_state(&settings.workspace),
                env: settings.env_with_variables(),
                environment: Arc::new(Environment::new(exports, secrets)),
            },
            session: json!({
                "session_id": session_id,
                "transcript_path": transcript.to_string_lossy(),
                "cwd": settings.workspace.to_string_lossy(),
            }),
            background: Mutex::default(),
        })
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
                tracing::debug!(event = %hook.event, origin = hook.origin, "hook started in the background");
                let mut background = self.background.lock();
                while background.try_join_next().is_some() {}
                background.spawn(async move { drop(runner.execute(&hook, program, &input).await) });
                Outcome::default()
            }
            _ => {
                let began = Instant::now();
                let mut reply = self.runner.run(hook, input, judge).await;
                let exit_code = reply.as_ref().ok().map(|reply| reply.exit_code);
                let warning = reply.as_mut().ok().and_then(|reply| reply.warning.take());
                let mut outcome = answer::read(reply, hook, occasion);
                tracing::debug!(
                    event = %hook.event,
                    origin = hook.origin,
                    answered = exit_code.is_some(),
                    exit_code,
                    decision = outcome.decision.map(tracing::field::display),
                    took = ?began.elapsed(),
                    "hook ran"
                );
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
