//! An agent beside the main one. It only reads, has a few steps, and keeps a history that is not stored.

use std::sync::Arc;

use serde_json::Value;
use signoff_protocol::{Call, Message};
use signoff_provider::Model;

use crate::compaction::is_nearly_full;
use crate::dispatch::{Dispatcher, Done};
use crate::session::Session;
use crate::state::{History, Prefix};
use crate::{prompt, tools};

/// Enough to find and read what one question needs.
const DEFAULT_STEPS: u32 = 10;

pub(crate) struct Helper {
    pub name: String,
    /// What its calls' ids start with.
    pub parent: String,
    /// Requests in which it may call tools. One closing request follows them.
    pub steps: u32,
    /// For the closing request.
    pub schema: Option<Value>,
    /// An agent that works for a hook must not set hooks off.
    pub runs_hooks: bool,
    pub(super) history: History,
    model: Model,
    prefix: Arc<Prefix>,
    is_closing: bool,
}

impl Helper {
    pub fn new(session: &Session, name: &str, model: Model, system: &str, task: String) -> Self {
        let system = format!("{}\n\n{}", system.trim_end(), session.project_brief());
        let prefix = Arc::new(Prefix::new(system, tools::for_helpers(), model.name().to_owned()));
        let mut history = History::default();
        history.say(Message::user(task));
        Self {
            name: name.to_owned(),
            parent: session.fresh_id(name),
            steps: DEFAULT_STEPS,
            schema: None,
            runs_hooks: true,
            history,
            model,
            prefix,
            is_closing: false,
        }
    }

    pub fn keep_tools(&mut self, wanted: impl Fn(&str) -> bool) {
        let Prefix { system, tools, model, .. } = &*self.prefix;
        let tools = tools.iter().filter(|tool| wanted(&tool.name)).cloned().collect();
        self.prefix = Arc::new(Prefix::new(system.clone(), tools, model.clone()));
    }

    pub(super) fn dispatcher<'a>(&'a self, session: &'a Session) -> Dispatcher<'a> {
        Dispatcher {
            parent: Some(&self.parent),
            offered: Some(&self.prefix.tools),
            runs_hooks: self.runs_hooks,
            model: self.model.clone(),
            ..Dispatcher::new(session, &self.name)
        }
    }

    pub(super) fn take_results(&mut self, calls: &[Call], results: &[Done]) {
        for (call, Done { output, .. }) in calls.iter().zip(results) {
            self.history.answer(&call.id, &output.text, output.is_error, &output.images);
        }
    }

    pub(super) fn next_step(&mut self) -> (Model, Arc<Prefix>, bool) {
        let is_full = is_nearly_full(self.history.tokens(self.prefix.bytes()), &self.model);
        if !self.is_closing && (self.steps == 0 || is_full) {
            self.is_closing = true;
            self.history.say(Message::user(prompt::reminder(prompt::CLOSING)));
        }
        self.steps = self.steps.saturating_sub(1);
        (self.model.clone(), self.prefix.clone(), self.is_closing)
    }
}
