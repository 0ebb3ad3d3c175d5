//! Getting past a refusal that comes from something in the history, and would otherwise come for ever.
//!
//! What the service names is mended at once. Where it names nothing, changed copies of the history are sent in turn,
//! and only one that passes is kept, so a refusal with another cause costs the conversation nothing.

use std::sync::Arc;

use signoff_protocol::{ErrorCode, Message, Part, Rejected, ResetCause};
use signoff_provider::Failure;

use super::conversation::Conversation;
use crate::background::blocking;
use crate::context::{Guess, has_anything_to_rewrite, without_refused_turns, without_rejected};
use crate::halt::{Fault, Flow};
use crate::journal::Journal;

/// In a row. Each halves what is left to refuse, so this is enough for hundreds of images.
const MAX_MENDS: u32 = 12;
/// In one run of the loop. A model that keeps bringing back what is refused needs a person.
const MAX_KEPT_GUESSES: u32 = 5;

const WITHOUT_REFUSED_TURNS: &str = "without the earlier turn that was refused, your message in it included";
const WAY_OUT: &str = "If the service objects to something in this turn, send another message. Should it refuse that \
    too, this turn is taken out of the conversation.";

pub(super) struct Repairs<'a> {
    journal: &'a Journal,
    mends: u32,
    kept_guesses: u32,
    /// Some refusals do not repeat, so the same request is first sent once more.
    was_sent_again: bool,
}

pub(super) enum Repaired {
    No,
    /// The next request may pass.
    AskAgain,
    /// A trial passed, and this is its reply.
    Answered(Vec<Part>),
}

impl<'a> Repairs<'a> {
    pub fn new(journal: &'a Journal) -> Self {
        Self { journal, mends: 0, kept_guesses: 0, was_sent_again: false }
    }

    pub fn note_reply(&mut self) {
        (self.mends, self.was_sent_again) = (0, false);
    }

    pub async fn repair(&mut self, conversation: &mut impl Conversation, failure: &Failure) -> Flow<Repaired> {
        let Some(rejected) = failure.rejected.filter(|_| self.mends < MAX_MENDS) else { return Ok(Repaired::No) };
        let history = messages_of(conversation);
        let Some((messages, news)) = blocking(move || without_rejected(&history, rejected)).await else {
            return match failure.code {
                ErrorCode::Provider => self.guess(conversation, failure).await,
                _ => Ok(Repaired::No),
            };
        };
        self.mends += 1;
        self.journal.record(Fault::from(failure).into_event(true))?;
        let cause = match rejected {
            Rejected::Reasoning => ResetCause::ReasoningRejected,
            _ => ResetCause::ImagesRejected,
        };
        conversation.replace_history(cause, messages)?;
        self.journal.warn(format!("{news}."))?;
        Ok(Repaired::AskAgain)
    }

    async fn guess(&mut self, conversation: &mut impl Conversation, failure: &Failure) -> Flow<Repaired> {
        let history = messages_of(conversation);
        let is_the_sessions = self.journal.read(|state| Arc::ptr_eq(state.history.messages(), &history));
        let mut last_resort = if is_the_sessions { without_refused_turns(self.journal, &history).await? } else { None };
        if self.kept_guesses >= MAX_KEPT_GUESSES || !(has_anything_to_rewrite(&history) || last_resort.is_some()) {
            return self.give_up(is_the_sessions);
        }
        if !std::mem::replace(&mut self.was_sent_again, true) {
            self.journal.record(Fault::from(failure).into_event(true))?;
            return Ok(Repaired::AskAgain);
        }
        let mut guesses = Guess::ALL.into_iter();
        loop {
            let trial = guesses
                .find_map(|guess| Some((guess.apply(&history, || conversation.carried_over())?, guess.describe())))
                .or_else(|| Some((last_resort.take()?, WITHOUT_REFUSED_TURNS)));
            let Some((mut messages, how)) = trial else { break };
            let parts = match conversation.try_history(&messages, how).await? {
                None => break,
                Some(Ok(parts)) => parts,
                Some(Err(cut)) if matches!(cut.code, ErrorCode::Truncated | ErrorCode::UnusableReply) => Vec::new(),
                Some(Err(failure)) if failure.rejected.is_some() => continue,
                Some(Err(failure)) => return Err(failure.into()),
            };
            // More may have been said while the request was on its way.
            messages.extend(messages_of(conversation).iter().skip(history.len()).cloned());
            conversation.replace_history(ResetCause::HistoryRejected, messages)?;
            self.kept_guesses += 1;
            return Ok(Repaired::Answered(parts));
        }
        self.give_up(is_the_sessions)
    }

    fn give_up(&self, is_the_sessions: bool) -> Flow<Repaired> {
        if is_the_sessions {
            self.journal.inform(WAY_OUT)?;
        }
        Ok(Repaired::No)
    }
}

fn messages_of(conversation: &impl Conversation) -> Arc<Vec<Message>> {
    conversation.history(|history| history.messages().clone())
}
