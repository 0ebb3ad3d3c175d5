//! Going back: undoing a turn's changes to files, and rewinding the conversation.

use signoff_protocol::{Event, Message, Refusal, RefusalCode, ResetCause};
use signoff_store::{Reader, StoreError};
use signoff_workspace::Undone;

use super::Session;
use crate::blocking;
use crate::halt::Flow;
use crate::queries::{state_of, store_refusal};
use crate::state::State;

impl Session {
    pub(super) async fn undo(&self) -> Result<(), Refusal> {
        let _idle = self.hold_idle()?;
        let (workspace, state) = (self.workspace().clone(), state_of(&self.settings));
        let undone = blocking(move || signoff_workspace::undo(&workspace, &state)).await.map_err(Refusal::failed)?;
        Ok(self.report_undone(undone)?)
    }

    pub(super) async fn rewind(&self, turn: u64, conversation: bool, files: bool) -> Result<(), Refusal> {
        let _idle = self.hold_idle()?;
        if !self.read(|state| state.marks.iter().any(|mark| mark.turn == turn)) {
            return Err(Refusal::new(RefusalCode::NotFound, format!("no turn of this session starts at event {turn}")));
        }
        let undone = match files {
            true => Some(self.changes.with(move |tracker| tracker.rewind(turn)).await?),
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
        Ok(undone.map_or(Ok(()), |undone| self.report_undone(undone))?)
    }

    fn report_undone(&self, Undone { restored, conflicts }: Undone) -> Flow {
        if !restored.is_empty() {
            self.sandbox().discard_kept_output();
            self.sandbox().accept_protected();
            self.remind(&format!("The user undid the changes to: {}.", crate::prompt::some_of(&restored)))?;
        }
        self.record(Event::Undone { restored, conflicts })
    }
}

fn history_before(log: Reader, seq: u64) -> Result<Vec<Message>, StoreError> {
    let mut state = State::default();
    log.records().take_while(|record| record.seq < Some(seq)).for_each(|record| state.apply(&record));
    state.history.close_calls();
    Ok(state.history.messages().to_vec())
}
