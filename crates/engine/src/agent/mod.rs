//! The one turn loop. The main agent, explorers and the architect are this loop with other tools, limits and prompts.

mod circles;
mod context;
mod helper;
mod recovery;

use std::sync::Arc;

use serde_json::Value;
use signoff_protocol::{Call, Event, MAIN_AGENT, Message, Outcome, Part, text_of};
use signoff_provider::{Model, Request};

pub(crate) use self::helper::Helper;
use self::recovery::Recovery;
use crate::dispatch::{Dispatcher, Done};
use crate::halt::Flow;
use crate::prompt;
use crate::session::Session;
use crate::state::{History, Prefix};

pub(crate) struct Agent<'a> {
    session: &'a Session,
    /// `None` for the main agent, whose conversation is the session's.
    helper: Option<Helper>,
}

impl<'a> Agent<'a> {
    pub fn main(session: &'a Session) -> Self {
        Self { session, helper: None }
    }

    pub fn helper(session: &'a Session, helper: Helper) -> Self {
        Self { session, helper: Some(helper) }
    }

    /// Goes on until the model has nothing left to answer, and returns its last words.
    pub async fn run(&mut self) -> Flow<String> {
        let mut recovery = Recovery::default();
        loop {
            let calls = self.history(History::open_calls);
            if !calls.is_empty() {
                let results = self.carry_out(&calls).await?;
                recovery.watch_calls(self, &calls, &results)?;
            }
            if self.helper.is_none() {
                self.session.take_steering().await?;
            }
            if !self.history(History::awaits_reply) {
                return Ok(recovery.whole_answer(self.history(History::last_words)));
            }

            let (model, prefix, is_closing) = self.prepare().await?;
            let messages = self.history(|history| history.messages().clone());
            let request = Request {
                system: &prefix.system,
                tools: &prefix.tools,
                messages: &messages,
                forbid_calls: is_closing,
                schema: self.schema().filter(|_| is_closing),
                ..Request::default()
            };
            let reply = self.session.ask_model(self.name(), &model, request).await?;
            // While this copy lives, adding a message would copy the whole history.
            drop(messages);

            match reply {
                Ok(mut parts) => {
                    parts.retain(|part| !(is_closing && matches!(part, Part::Call(_))));
                    match recovery.objection_to(&parts, &prefix.tools) {
                        None => self.add_reply(&model, parts)?,
                        Some(objection) => recovery.ask_again(self, &model, objection, &text_of(&parts))?,
                    }
                }
                Err(failure) => recovery.recover(self, &model, failure).await?,
            }
        }
    }

    async fn carry_out(&mut self, calls: &[Call]) -> Flow<Vec<Done>> {
        let dispatcher = match &self.helper {
            Some(helper) => helper.dispatcher(self.session),
            None => Dispatcher::new(self.session, MAIN_AGENT),
        };
        let results = Dispatcher { calls_in_reply: calls.len(), ..dispatcher }.run_all(calls).await?;
        match &mut self.helper {
            Some(helper) => helper.take_results(calls, &results),
            None if self.session.read_turn(|turn| turn.plan_saved) => return Err(Outcome::AwaitingApproval.into()),
            None => {}
        }
        Ok(results)
    }

    /// What the next request goes to and starts with, and whether it is the last, which may call no tools.
    async fn prepare(&mut self) -> Flow<(Model, Arc<Prefix>, bool)> {
        match &mut self.helper {
            Some(helper) => Ok(helper.next_step()),
            None => self.session.prepare_context().await.map(|(model, prefix)| (model, prefix, false)),
        }
    }

    fn name(&self) -> &str {
        self.helper.as_ref().map_or(MAIN_AGENT, |helper| &helper.name)
    }

    fn schema(&self) -> Option<&Value> {
        self.helper.as_ref()?.schema.as_ref()
    }

    fn history<T>(&self, look: impl FnOnce(&History) -> T) -> T {
        match &self.helper {
            Some(helper) => look(&helper.history),
            None => self.session.read(|state| look(&state.history)),
        }
    }

    fn add_reply(&mut self, model: &Model, parts: Vec<Part>) -> Flow {
        match &mut self.helper {
            Some(helper) => helper.history.reply(model.name(), &parts),
            None => {
                self.session.streamed.lock().clear();
                self.session.record(Event::AssistantMessage { model: model.name().to_owned(), parts })?;
            }
        }
        Ok(())
    }

    pub fn remind(&mut self, text: &str) -> Flow {
        match &mut self.helper {
            Some(helper) => helper.history.say(Message::user(prompt::reminder(text))),
            None => self.session.remind(text)?,
        }
        Ok(())
    }

    /// What was streamed will not become a message.
    fn discard_text(&self) {
        if self.helper.is_none() {
            self.session.discard_streamed();
        }
    }
}
