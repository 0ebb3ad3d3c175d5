//! Taking turns back out of the conversation.

use signoff_protocol::{Event, ResetCause};

use crate::context::{drop_reasoning, history_before};
use crate::halt::Flow;
use crate::journal::Journal;
use crate::planning::carried_plan;

const WORK_WITHDRAWN: &str =
    "A turn was taken out of this conversation. What it did to files stays, so read a file again before you change it.";

/// A service that declined a turn on its policy declines every request that still holds it.
pub(super) async fn withdraw_refused_turn(journal: &Journal) -> Flow {
    let mut messages = history_before(journal, journal.turn_seq()).await?;
    // The model or the system prompt may have changed in that turn.
    drop_reasoning(&mut messages);
    journal.record(Event::ContextReset { cause: ResetCause::Refusal, messages })?;
    if journal.read_turn(|turn| turn.has_reply) {
        journal.remind(&format!("{WORK_WITHDRAWN}\n\n{}", journal.read(carried_plan)))?;
    }
    journal.warn("The declined turn was taken out of what the model is sent. Ask again in other words.")
}
