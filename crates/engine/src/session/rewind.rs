//! Going back: undoing changes to files, redoing them, and rewinding the conversation.

use signoff_protocol::{Event, Refusal, RefusalCode, ResetCause, some_of};
use signoff_workspace::{Undo, Undone};

use super::control::Session;
use super::parts::Parts;
use crate::background::blocking;
use crate::context::history_before;
use crate::halt::Flow;
use crate::queries::{store_refusal, undo_refusal};
use crate::stores::state_of;
use crate::turn::close_abandoned_turn;

/// The work of the receipt at this event, or else the workspace's last turn.
pub(super) async fn undo_target(parts: &Parts, receipt: Option<u64>) -> Result<Undo, Refusal> {
    if receipt.is_none() {
        return Ok(Undo::last_turn(parts.worksite.workspace(), &state_of(&parts.settings)));
    }
    let turns = parts.journal.read(|state| state.turns_of_receipt(receipt));
    let turns = turns.ok_or_else(|| Refusal::invalid("that event is not a receipt"))?;
    Ok(parts.worksite.ask_tracker(move |tracker| Ok(tracker.undo_of(turns))).await?)
}

pub(super) async fn undo(
    session: &Session,
    receipt: Option<u64>,
    token: Option<String>,
    except: Vec<String>,
) -> Result<(), Refusal> {
    let _idle = session.hold_idle()?;
    let undo = undo_target(&session.parts, receipt).await?;
    let undone = blocking(move || undo.carry_out(token.as_deref(), &except)).await.map_err(undo_refusal)?;
    Ok(report(&session.parts, undone, false)?)
}

pub(super) async fn redo(session: &Session, token: Option<String>) -> Result<(), Refusal> {
    let (_idle, parts) = (session.hold_idle()?, &session.parts);
    let redo = Undo::last_undo(parts.worksite.workspace(), &state_of(&parts.settings));
    let undone = blocking(move || redo.carry_out(token.as_deref(), &[])).await.map_err(undo_refusal)?;
    Ok(report(parts, undone, true)?)
}

pub(super) async fn skip_undo(parts: &Parts, token: Option<String>) -> Result<(), Refusal> {
    let undo = undo_target(parts, None).await?;
    blocking(move || undo.skip(token.as_deref())).await.map_err(undo_refusal)
}

pub(super) async fn rewind(session: &Session, turn: u64, conversation: bool, files: bool) -> Result<(), Refusal> {
    let _idle = session.hold_idle()?;
    let parts @ Parts { journal, worksite, .. } = &session.parts;
    if !journal.read(|state| state.marks.iter().any(|mark| mark.turn == turn)) {
        return Err(Refusal::new(RefusalCode::NotFound, format!("no turn of this session starts at event {turn}")));
    }
    let undone = match files {
        true => Some(worksite.with_tracker(move |it| it.undo_of(turn..=u64::MAX).carry_out(None, &[])).await?),
        false => None,
    };
    if conversation {
        let messages = history_before(journal, turn).await.map_err(store_refusal)?;
        close_abandoned_turn(journal)?;
        let mode = journal.mode();
        journal.record(Event::Rewound { to: turn })?;
        journal.record(Event::ContextReset { cause: ResetCause::Rewind, messages })?;
        if journal.mode() != mode {
            journal.record(Event::ModeChanged { mode: journal.mode() })?;
        }
    }
    Ok(undone.map_or(Ok(()), |undone| report(parts, undone, false))?)
}

fn report(Parts { journal, worksite, .. }: &Parts, Undone { restored, conflicts }: Undone, redo: bool) -> Flow {
    if !restored.is_empty() {
        worksite.note_own_write();
        let verb = if redo { "brought back" } else { "undid" };
        journal.remind(&format!("The user {verb} the changes to: {}.", some_of(&restored)))?;
    }
    journal.record(Event::Undone { restored, conflicts, redo })
}
