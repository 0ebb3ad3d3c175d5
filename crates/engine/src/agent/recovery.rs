//! What to do when a reply is cut, empty or malformed, or goes in circles. Each remedy fits its cause, and is bounded.

use signoff_protocol::{Call, ErrorCode, Part, ToolSpec, calls_of, text_of};
use signoff_provider::{Failure, Model, is_call_as_text};
use signoff_tools::own_name;

use super::circles::Circles;
use super::conversation::Conversation;
use super::repairs::{Repaired, Repairs};
use crate::dispatch::Done;
use crate::halt::{Fault, Flow, Halt};
use crate::journal::Journal;
use crate::prompt;

/// A model that is told three times to be shorter, and is not, will not be.
const MAX_CUT_CALLS: u32 = 3;
/// With any usual output limit, more than a person reads.
const MAX_CONTINUATIONS: u32 = 8;
const MAX_COMPACTIONS: u32 = 2;
const MAX_UNUSABLE: u32 = 2;
/// Replies in a row in which no call was well-formed.
const MAX_MALFORMED: u32 = 5;
const REMIND_AT_REPEAT: usize = 3;
const STOP_AT_REPEAT: usize = 6;

/// The counts are of faults in a row.
pub(super) struct Recovery<'a> {
    journal: &'a Journal,
    streak: Streak,
    malformed: u32,
    circles: Circles,
    repairs: Repairs<'a>,
    /// The start of an answer that the output limit split.
    answer_so_far: String,
}

#[derive(Default)]
struct Streak {
    cut_calls: u32,
    continuations: u32,
    compactions: u32,
    unusable: u32,
}

#[derive(Clone, Copy)]
pub(super) enum Objection {
    Empty,
    CallAsText,
}

/// Counts one more, and says whether that is still within `limit`.
fn spend(count: &mut u32, limit: u32) -> bool {
    *count += 1;
    *count <= limit
}

impl<'a> Recovery<'a> {
    pub fn new(journal: &'a Journal) -> Self {
        let (streak, circles, answer_so_far) = Default::default();
        Self { journal, streak, malformed: 0, circles, repairs: Repairs::new(journal), answer_so_far }
    }

    pub fn whole_answer(self, last_words: String) -> String {
        self.answer_so_far + &last_words
    }

    pub fn objection_to(&mut self, parts: &[Part], tools: &[ToolSpec]) -> Option<Objection> {
        self.repairs.note_reply();
        let text = text_of(parts);
        match calls_of(parts).next() {
            None if text.trim().is_empty() => return Some(Objection::Empty),
            None if is_call_as_text(&text, tools) => return Some(Objection::CallAsText),
            None => {}
            Some(_) => self.answer_so_far.clear(),
        }
        self.streak = Streak::default();
        None
    }

    pub fn ask_again(
        &mut self,
        conversation: &mut impl Conversation,
        model: &Model,
        objection: Objection,
        text: &str,
    ) -> Flow {
        let (problem, correction) = match objection {
            Objection::Empty => ("gave an empty reply", prompt::EMPTY_REPLY),
            Objection::CallAsText => ("wrote a tool call as text", prompt::CALL_AS_TEXT),
        };
        let fault = Fault::new(ErrorCode::UnusableReply, format!("{} {problem}", model.name())).quoting(model, text);
        self.correct(conversation, fault, correction)
    }

    fn correct(&mut self, conversation: &mut impl Conversation, mut fault: Fault, correction: &str) -> Flow {
        conversation.discard_text();
        if !spend(&mut self.streak.unusable, MAX_UNUSABLE) {
            fault.message += "; asking again did not help, so try another model, or strategy = \"direct\"";
            return Err(fault.into());
        }
        self.journal.record(fault.into_event(true))?;
        conversation.remind(correction)
    }

    pub async fn recover(&mut self, conversation: &mut impl Conversation, model: &Model, failure: Failure) -> Flow {
        match self.repairs.repair(conversation, &failure).await? {
            Repaired::No => {}
            Repaired::AskAgain => return Ok(()),
            Repaired::Answered(parts) => return self.take_trials_reply(conversation, model, parts),
        }
        let is_too_long = failure.code == ErrorCode::ContextOverflow || failure.window_full;
        if is_too_long && spend(&mut self.streak.compactions, MAX_COMPACTIONS) && conversation.compact(&failure).await?
        {
            return Ok(());
        }
        match failure.code {
            ErrorCode::Truncated => self.recover_from_cut(conversation, model, failure),
            ErrorCode::UnusableReply => self.correct(conversation, Fault::from(&failure), prompt::CALL_AS_TEXT),
            _ => Err(failure.into()),
        }
    }

    /// One that is not plainly sound is dropped, and the loop asks again.
    fn take_trials_reply(&mut self, conversation: &mut impl Conversation, model: &Model, parts: Vec<Part>) -> Flow {
        if self.objection_to(&parts, &conversation.tools()).is_none() {
            return conversation.add_reply(model, parts);
        }
        conversation.discard_text();
        Ok(())
    }

    /// Prose is continued. A cut call is neither run nor sent back, and nor is any other call of that reply.
    fn recover_from_cut(&mut self, conversation: &mut impl Conversation, model: &Model, failure: Failure) -> Flow {
        let (text, cut_call) = (text_of(&failure.partial), calls_of(&failure.partial).last());
        let is_json = conversation.schema().is_some();
        let is_prose = cut_call.is_none() && !text.trim().is_empty() && !is_json;
        let (count, limit) = match is_prose {
            true => (&mut self.streak.continuations, MAX_CONTINUATIONS),
            false => (&mut self.streak.cut_calls, MAX_CUT_CALLS),
        };
        if !spend(count, limit) {
            return Err(failure.into());
        }
        if is_prose {
            self.answer_so_far += &text;
            conversation.add_reply(model, vec![Part::text(text)])?;
        } else {
            conversation.discard_text();
        }
        self.journal.record(Fault::from(&failure).into_event(true))?;
        conversation.remind(match cut_call.map(|call| call.name.as_str()) {
            _ if is_prose => prompt::CUT_PROSE,
            _ if is_json => prompt::CUT_PLAN,
            Some("propose_plan") => prompt::CUT_PLAN,
            None if matches!(failure.partial.last(), Some(Part::Reasoning { .. })) => prompt::CUT_REASONING,
            _ => prompt::CUT_CALL,
        })
    }

    pub fn watch_calls(&mut self, conversation: &mut impl Conversation, calls: &[Call], results: &[Done]) -> Flow {
        if results.iter().any(|result| result.was_valid) {
            self.malformed = 0;
        } else if !spend(&mut self.malformed, MAX_MALFORMED - 1) {
            let code = match calls.iter().any(|call| call.name == "propose_plan") {
                true => ErrorCode::PlanGenerationFailed,
                false => ErrorCode::UnusableReply,
            };
            let message = format!("the model made no valid call in {MAX_MALFORMED} replies; try another model");
            let arguments = calls.last().map_or("", |call| &call.arguments);
            return Err(Fault::new(code, message).quoting(&conversation.model(), arguments).into());
        }

        let is_poll =
            |(call, done): (&Call, &Done)| own_name(&call.name) == "shell_task_output" && !done.output.is_error;
        if calls.iter().zip(results).any(is_poll) {
            self.circles = Circles::default();
        }
        match self.circles.rounds_after(calls) {
            Some(REMIND_AT_REPEAT) => conversation.remind(prompt::REPEATED_CALL),
            Some(STOP_AT_REPEAT) => {
                let message = format!("the model made the same calls {STOP_AT_REPEAT} times in a row; give it a hint");
                Err(Halt::failed(ErrorCode::RepeatedCall, message))
            }
            _ => Ok(()),
        }
    }
}
