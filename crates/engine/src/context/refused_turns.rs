//! The last resort against a refusal: the conversation without the earlier turns that drew it.
//!
//! A refusal alone does not show that a turn is its cause. The user's next message does, if it passes without that turn.

use signoff_protocol::{ErrorCode, Event, Message, ResetCause};
use signoff_store::{Reader, StoreError};

use super::rewrite::drop_reasoning;
use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::planning::carried_plan;
use crate::prompt;
use crate::state::State;

const TURN_LEFT_OUT: &str = "The service refused a turn, which was taken out of this conversation. What it did to \
    files stays, so read a file again before you change it.";

/// The session's `history` without the refused turns just before this one. `None` if there are none, or the user has
/// said nothing since.
pub(crate) async fn without_refused_turns(journal: &Journal, history: &[Message]) -> Flow<Option<Vec<Message>>> {
    let Some(first) = first_refused_turn(journal).await? else { return Ok(None) };
    let earlier = history_before(journal, journal.turn_seq()).await?;
    let this_turn = match history.strip_prefix(earlier.as_slice()) {
        Some(messages) => messages.to_vec(),
        // The history was rewritten in this turn.
        None => vec![Message::user(journal.read(|state| state.latest_request()))],
    };
    let mut messages = history_before(journal, first).await?;
    let note = format!("{TURN_LEFT_OUT}\n\n{}", journal.read(carried_plan));
    messages.push(Message::user(prompt::reminder(note.trim_end())));
    messages.extend(this_turn);
    messages.push(Message::user(prompt::mode_reminder(journal.mode())));
    drop_reasoning(&mut messages);
    Ok(Some(messages))
}

/// Where the first of the turns starts that the service has refused since its last reply, if a message followed them.
async fn first_refused_turn(journal: &Journal) -> Result<Option<u64>, StoreError> {
    let path = journal.path().to_owned();
    blocking(move || {
        let log = Reader::open(&path)?;
        let (mut turn, mut first, mut has_message) = (None, None, false);
        for record in log.records() {
            match record.event {
                Event::TurnStarted { .. } => (turn, has_message) = (record.seq, false),
                Event::UserMessage { .. } => has_message = true,
                Event::Error { code: ErrorCode::Provider, recovered: false, .. } => first = first.or(turn),
                Event::AssistantMessage { .. } | Event::ContextReset { cause: ResetCause::Rewind, .. } => first = None,
                _ => {}
            }
        }
        Ok(first.filter(|_| has_message))
    })
    .await
}

/// The state keeps only the present history, so this reads the log.
pub(crate) async fn history_before(journal: &Journal, seq: u64) -> Result<Vec<Message>, StoreError> {
    let path = journal.path().to_owned();
    blocking(move || {
        let (log, mut state) = (Reader::open(&path)?, State::default());
        log.records().take_while(|record| record.seq < Some(seq)).for_each(|record| state.apply(&record));
        state.history.close_calls();
        Ok(state.history.messages().to_vec())
    })
    .await
}
