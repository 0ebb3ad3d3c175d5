//! What the session's own log and front ends get to see of an attempt, which has a log to itself.

use std::sync::Arc;

use futures_util::StreamExt;
use signoff_protocol::Event;

use crate::halt::Flow;
use crate::journal::{self, Journal};

/// Starts listening at once, and ends when the attempt's journal is closed.
pub(super) fn relay<'a>(
    attempt: &Arc<Journal>,
    session: &'a Journal,
    number: u32,
) -> impl Future<Output = Flow> + use<'a> {
    let mut events = journal::events(attempt.clone(), attempt.read(|state| state.seq));
    async move {
        while let Some(record) = events.next().await {
            as_the_session_sees(record.event.clone(), number).map_or(Ok(()), |event| session.record(event))?;
        }
        Ok(())
    }
}

fn as_the_session_sees(mut event: Event, number: u32) -> Option<Event> {
    let (name, own) = (format!("attempt {number}"), |text: &str| format!("Attempt {number}: {text}"));
    match &mut event {
        Event::ToolProposed { call_id, .. }
        | Event::ToolDecided { call_id, .. }
        | Event::ToolStarted { call_id }
        | Event::ToolFinished { call_id, .. } => call_id.insert_str(0, &format!("attempt-{number}/")),
        Event::Activity { text } | Event::Notice { text, .. } | Event::Error { message: text, .. } => *text = own(text),
        Event::ProofProgress { text, .. } => return Some(Event::Activity { text: own(text) }),
        Event::CheckStarted { command, .. } => {
            return Some(Event::Activity { text: own(&format!("checking {command}")) });
        }
        Event::ModelUsed { .. }
        | Event::Retrying { .. }
        | Event::HostsReached { .. }
        | Event::RanUnconfined { .. }
        | Event::ScopeAmended { .. }
        | Event::SandboxOpened { .. }
        | Event::DirectoryGranted { .. } => {}
        _ => return None,
    }
    match &mut event {
        Event::ToolProposed { agent, .. } | Event::ModelUsed { agent, .. } => *agent = name,
        // The main agent has not read these files.
        Event::ToolFinished { seen, .. } => seen.clear(),
        _ => {}
    }
    Some(event)
}
