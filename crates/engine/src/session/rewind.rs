//! Going back: undoing a turn's changes to files, and rewinding the conversation.

use signoff_protocol::{Event, Message, Refusal, RefusalCode, ResetCause};
use signoff_store::{Reader, StoreError};
use signoff_workspace::{Undo, Undone};

use super::Session;
use crate::blocking;
use crate::halt::Flow;
use crate::queries::{state_of, store_refusal, undo_refusal};
use crate::state::State;

impl Session {
    /// The work of the receipt at this event, or else the workspace's last turn.
    pub(super) fn undo_target(&self, receipt: Option<u64>) -> Result<Undo, Refusal> {
        if receipt.is_none() {
            return Ok(Undo::last_turn(self.workspace(), &state_of(&self.settings)));
        }
        let turns = self.read(|state| state.turns_of_receipt(receipt));
        Ok(self.changes.tracker.undo_of(turns.ok_or_else(|| Refusal::invalid("that event is not a receipt"))?))
    }

    pub(super) async fn undo(
        &self,
        receipt: Option<u64>,
        token: Option<String>,
        except: Vec<String>,
    ) -> Result<(), Refusal> {
        let (_idle, undo) = (self.hold_idle()?, self.undo_target(receipt)?);
        let undone = blocking(move || undo.carry_out(token.as_deref(), &except)).await.map_err(undo_refusal)?;
        Ok(self.report_undone(undone, false)?)
    }

    pub(super) async fn redo(&self, token: Option<String>) -> Result<(), Refusal> {
        let (_idle, redo) = (self.hold_idle()?, Undo::last_undo(self.workspace(), &state_of(&self.settings)));
        let undone = blocking(move || redo.carry_out(token.as_deref(), &[])).await.map_err(undo_refusal)?;
        Ok(self.report_undone(undone, true)?)
    }

    pub(super) async fn skip_undo(&self, token: Option<String>) -> Result<(), Refusal> {
        let undo = self.undo_target(None)?;
        blocking(move || undo.skip(token.as_deref())).await.map_err(undo_refusal)
    }

    pub(super) async fn rewind(&self, turn: u64, conversation: bool, files: bool) -> Result<(), Refusal> {
        let _idle = self.hold_idle()?;
        if !self.read(|state| state.marks.iter().any(|mark| mark.turn == turn)) {
            return Err(Refusal::new(RefusalCode::NotFound, format!("no turn of this session starts at event {turn}")));
        }
        let undone = match files {
            true => {
                Some(self.changes.with(move |tracker| tracker.undo_of(turn..=u64::MAX).carry_out(None, &[])).await?)
            }
            false => None,
        };
        if conversation {
            let path = self.ledger.path().to_owned();
            let messages = blocking(move || history_before(Reader::open(&path)?, turn)).await.map_err(store_refusal)?;
            self.close_abandoned_turn()?;
            let mode = self.mode();
            self.record(Event::Rewound { to: turn })?;
            self.record(Event::ContextReset { cause: ResetCause::Rewind, messages })?;
            if self.mode() != mode {
                self.record(Event::ModeChanged { mode: self.mode() })?;
            }
        }
        Ok(undone.map_or(Ok(()), |undone| self.report_undone(undone, false))?)
    }

    fn report_undone(&self, Undone { restored, conflicts }: Undone, redo: bool) -> Flow {
        if !restored.is_empty() {
            self.sandbox().discard_kept_output();
            self.sandbox().accept_protected();
            let verb = if redo { "brought back" } else { "undid" };
            self.remind(&format!("The user {verb} the changes to: {}.", crate::prompt::some_of(&restored)))?;
        }
        self.record(Event::Undone { restored, conflicts, redo })
    }
}

fn history_before(log: Reader, seq: u64) -> Result<Vec<Message>, StoreError> {
    let mut state = State::default();
    log.records().take_while(|record| record.seq < Some(seq)).for_each(|record| state.apply(&record));
    state.history.close_calls();
    Ok(state.history.messages().to_vec())
}
