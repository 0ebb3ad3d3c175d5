//! The session's own conversation. It only grows, but for the resets that are logged here.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use signoff_protocol::{Call, Event, MAIN_AGENT, Message, Outcome, Part, ResetCause, ToolSpec};
use signoff_provider::{Failure, Model, Request};

use super::conversation::{Conversation, NextRequest};
use crate::context::{Compactor, Prefixes, Trigger, needs_compacting};
use crate::dispatch::Done;
use crate::halt::{Fault, Flow};
use crate::input::Inbox;
use crate::journal::Journal;
use crate::models::Models;
use crate::prompt;
use crate::state::History;

#[derive(Clone)]
pub(crate) struct Logged {
    pub journal: Arc<Journal>,
    pub models: Arc<Models>,
    pub inbox: Arc<Inbox>,
    pub prefixes: Arc<Prefixes>,
    pub compactor: Arc<Compactor>,
}

#[async_trait]
impl Conversation for Logged {
    fn history<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        self.journal.read(|state| look(&state.history))
    }

    fn model(&self) -> Model {
        self.models.current()
    }

    async fn catch_up(&mut self) -> Flow {
        self.inbox.receive_steering().await
    }

    async fn next_request(&mut self) -> Flow<NextRequest> {
        let model = self.model();
        let prefix = self.prefixes.for_model(&model).await?;
        if self.journal.read(|state| state.wants_fresh_context) {
            let messages = vec![Message::user(self.compactor.carried_over())];
            self.journal.record(Event::ContextReset { cause: ResetCause::FreshContext, messages })?;
        }
        if self.journal.read(|state| needs_compacting(state, &model)) {
            self.compactor.compact(Trigger::Automatic, None).await?;
        }
        let mut journal = self.journal.lock();
        if let Some(news) = journal.state.untold.news() {
            journal.record(Event::Reminder { text: prompt::reminder(&news) })?;
        }
        if !journal.state.knows_mode {
            let text = prompt::mode_reminder(journal.state.mode);
            journal.record(Event::Reminder { text })?;
        }
        if let Some(cue) = self.prefixes.cue(&model, &journal.state) {
            journal.record(Event::Reminder { text: prompt::reminder(&cue) })?;
        }
        Ok(NextRequest { model, prefix, is_closing: false })
    }

    fn schema(&self) -> Option<&Value> {
        None
    }

    fn add_reply(&mut self, model: &Model, parts: Vec<Part>) -> Flow {
        self.models.take_streamed();
        self.journal.record(Event::AssistantMessage { model: model.name().to_owned(), parts })
    }

    /// The dispatcher has logged them.
    fn add_results(&mut self, _: &[Call], _: &[Done]) -> Flow {
        if self.journal.read_turn(|turn| turn.plan_saved) { Err(Outcome::AwaitingApproval.into()) } else { Ok(()) }
    }

    fn remind(&mut self, text: &str) -> Flow {
        self.journal.remind(text)
    }

    fn discard_text(&self) {
        self.models.discard_streamed();
    }

    async fn try_history(&self, messages: &[Message], how: &str) -> Flow<Option<Result<Vec<Part>, Failure>>> {
        let Some(prefix) = self.journal.read(|state| state.prefix.clone()) else { return Ok(None) };
        self.journal.warn(format!("Refused again. Sending the conversation {how}; it stays so if that helps."))?;
        let request = Request { system: &prefix.system, tools: &prefix.tools, messages, ..Request::default() };
        self.models.ask(MAIN_AGENT, &self.model(), request).await.map(Some)
    }

    fn tools(&self) -> Vec<ToolSpec> {
        self.journal.read(|state| state.prefix.as_ref().map(|prefix| prefix.tools.clone())).unwrap_or_default()
    }

    fn replace_history(&mut self, cause: ResetCause, messages: Vec<Message>) -> Flow {
        self.journal.record(Event::ContextReset { cause, messages })
    }

    fn carried_over(&self) -> String {
        self.compactor.carried_over()
    }

    async fn compact(&mut self, failure: &Failure) -> Flow<bool> {
        if !self.compactor.can_compact(Trigger::Overflow) {
            return Ok(false);
        }
        self.discard_text();
        self.journal.record(Fault::from(failure).into_event(true))?;
        self.compactor.compact(Trigger::Overflow, None).await?;
        Ok(true)
    }
}
