//! The conversation of an agent beside the main one. It has a few steps, and is not stored.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use signoff_protocol::{Call, Message, Part, ResetCause, ToolSpec};
use signoff_provider::{Failure, Model};

use super::conversation::{Conversation, NextRequest};
use crate::context::is_nearly_full;
use crate::dispatch::Done;
use crate::halt::Flow;
use crate::prompt;
use crate::state::{History, Prefix};

/// Enough to find and read what one question needs.
const DEFAULT_STEPS: u32 = 10;

pub(crate) struct Unlogged {
    /// Requests in which it may call tools. One closing request follows them.
    pub steps: u32,
    /// For the closing request.
    pub schema: Option<Value>,
    history: History,
    model: Model,
    prefix: Arc<Prefix>,
    is_closing: bool,
}

impl Unlogged {
    pub fn new(model: Model, prefix: Prefix, task: String) -> Self {
        let mut history = History::default();
        history.say(Message::user(task));
        Self { steps: DEFAULT_STEPS, schema: None, history, model, prefix: Arc::new(prefix), is_closing: false }
    }

    pub fn messages(&self) -> Vec<Message> {
        self.history.messages().to_vec()
    }
}

#[async_trait]
impl Conversation for Unlogged {
    fn history<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        look(&self.history)
    }

    fn model(&self) -> Model {
        self.model.clone()
    }

    async fn catch_up(&mut self) -> Flow {
        Ok(())
    }

    async fn next_request(&mut self) -> Flow<NextRequest> {
        let is_full = is_nearly_full(self.history.tokens(self.prefix.bytes()), &self.model);
        if !self.is_closing && (self.steps == 0 || is_full) {
            self.is_closing = true;
            self.remind(prompt::CLOSING)?;
        }
        self.steps = self.steps.saturating_sub(1);
        Ok(NextRequest { model: self.model(), prefix: self.prefix.clone(), is_closing: self.is_closing })
    }

    fn schema(&self) -> Option<&Value> {
        self.schema.as_ref()
    }

    fn add_reply(&mut self, model: &Model, parts: Vec<Part>) -> Flow {
        self.history.reply(model.name(), &parts);
        Ok(())
    }

    fn add_results(&mut self, calls: &[Call], results: &[Done]) -> Flow {
        for (call, Done { output, .. }) in calls.iter().zip(results) {
            self.history.answer(&call.id, &output.text, output.is_error, &output.images);
        }
        Ok(())
    }

    fn remind(&mut self, text: &str) -> Flow {
        self.history.say(Message::user(prompt::reminder(text)));
        Ok(())
    }

    fn discard_text(&self) {}

    /// This history ends with its agent, so it can jam nothing.
    async fn try_history(&self, _: &[Message], _: &str) -> Flow<Option<Result<Vec<Part>, Failure>>> {
        Ok(None)
    }

    fn tools(&self) -> Vec<ToolSpec> {
        self.prefix.tools.clone()
    }

    fn replace_history(&mut self, _: ResetCause, messages: Vec<Message>) -> Flow {
        self.history.replace(messages);
        Ok(())
    }

    fn carried_over(&self) -> String {
        String::new()
    }

    async fn compact(&mut self, _: &Failure) -> Flow<bool> {
        Ok(false)
    }
}
