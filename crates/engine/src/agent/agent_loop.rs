//! Asking the model and carrying out its calls, until it has nothing left to answer.

use signoff_protocol::{Call, Part, calls_of, text_of};
use signoff_provider::{Request, calls_in_text};

use super::conversation::{Conversation, NextRequest};
use super::recovery::Recovery;
use crate::dispatch::{self, AgentSpec, Caller, Dispatch, Helpers};
use crate::halt::Flow;
use crate::journal::fresh_id;
use crate::state::History;
use crate::tools;

pub(crate) struct Agent<'a, C> {
    pub spec: AgentSpec,
    pub conversation: C,
    pub dispatch: &'a Dispatch,
    pub helpers: &'a dyn Helpers,
}

impl<C: Conversation> Agent<'_, C> {
    /// Gives the model's last words.
    pub async fn run(&mut self) -> Flow<String> {
        let Self { spec, conversation, dispatch, helpers } = self;
        let mut recovery = Recovery::new(&dispatch.toolbox.journal);
        loop {
            let calls = conversation.history(History::open_calls);
            let caller =
                Caller { dispatch, helpers: *helpers, spec, model: conversation.model(), calls_in_reply: calls.len() };
            if !calls.is_empty() {
                let results = dispatch::run_all(&caller, &calls).await?;
                conversation.add_results(&calls, &results)?;
                recovery.watch_calls(conversation, &calls, &results)?;
            }
            if spec.only_tools.is_none() {
                dispatch.toolbox.planner.hand_over_to_attempts()?;
                dispatch::make_planned_edits(&caller).await?;
            }
            conversation.catch_up().await?;
            if !conversation.history(History::awaits_reply) {
                return Ok(recovery.whole_answer(conversation.history(History::last_words)));
            }

            let NextRequest { model, prefix, is_closing } = conversation.next_request().await?;
            let messages = conversation.history(|history| history.messages().clone());
            let request = Request {
                system: &prefix.system,
                tools: &prefix.tools,
                messages: &messages,
                forbid_calls: is_closing,
                schema: conversation.schema().filter(|_| is_closing),
                ..Request::default()
            };
            let reply = dispatch.models.ask(&spec.name, &model, request).await?;
            // While this copy lives, adding a message would copy the whole history.
            drop(messages);

            match reply {
                Ok(mut parts) => {
                    if !is_closing && !prefix.tools.is_empty() && take_calls_from_text(&mut parts) {
                        conversation.discard_text();
                    }
                    parts.retain(|part| !(is_closing && matches!(part, Part::Call(_))));
                    match recovery.objection_to(&parts, &prefix.tools) {
                        None => conversation.add_reply(&model, parts)?,
                        Some(objection) => recovery.ask_again(conversation, &model, objection, &text_of(&parts))?,
                    }
                }
                Err(failure) => recovery.recover(conversation, &model, failure).await?,
            }
        }
    }
}

/// Turns a reply that is nothing but calls, written as text, into those calls. Says whether it was one.
fn take_calls_from_text(parts: &mut Vec<Part>) -> bool {
    let has_calls = calls_of(parts).next().is_some();
    let Some(written) = calls_in_text(&text_of(parts), &tools::is_tool).filter(|_| !has_calls) else { return false };
    parts.retain(|part| !matches!(part, Part::Text { .. }));
    parts.extend(written.into_iter().map(|(name, arguments)| {
        Part::Call(Call { id: fresh_id("call"), name, arguments: arguments.to_string(), opaque: None })
    }));
    true
}
