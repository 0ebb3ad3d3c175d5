//! The common ways to read the state and to add an event.

use signoff_protocol::{Event, Level, Mode};

use super::core::Journal;
use crate::halt::{Flow, Halt};
use crate::prompt;
use crate::state::{State, Turn};

/// An id for a call or an agent that the program starts.
pub(crate) fn fresh_id(kind: &str) -> String {
    format!("{kind}-{:08x}", fastrand::u32(..))
}

impl Journal {
    pub fn record(&self, event: Event) -> Flow {
        self.lock().record(event)
    }

    /// For transient events, which cannot fail.
    pub fn announce(&self, event: Event) {
        self.lock().announce(event);
    }

    pub fn read<T>(&self, look: impl FnOnce(&State) -> T) -> T {
        look(&self.lock().state)
    }

    /// Between turns it sees an empty one.
    pub fn read_turn<T>(&self, look: impl FnOnce(&Turn) -> T) -> T {
        self.read(|state| match &state.turn {
            Some(turn) => look(turn),
            None => look(&Turn::default()),
        })
    }

    /// Logs a failure that the turn goes on after, and returns its message.
    pub fn record_recovered(&self, halt: Halt) -> Flow<String> {
        let message = halt.message();
        halt.fault.map_or(Ok(()), |fault| self.record(fault.into_event(true))).map(|()| message)
    }

    /// Tells the main agent something that the user does not see.
    pub fn remind(&self, text: &str) -> Flow {
        self.record(Event::Reminder { text: prompt::reminder(text) })
    }

    pub fn inform(&self, text: impl Into<String>) -> Flow {
        self.record(Event::Notice { level: Level::Info, text: text.into() })
    }

    pub fn warn(&self, text: impl Into<String>) -> Flow {
        self.record(Event::Notice { level: Level::Warning, text: text.into() })
    }

    pub fn show_activity(&self, text: impl Into<String>) {
        self.announce(Event::Activity { text: text.into() });
    }

    pub fn mode(&self) -> Mode {
        self.read(|state| state.mode)
    }

    /// The `seq` that started the running turn, or else the last one.
    pub fn turn_seq(&self) -> u64 {
        self.read(|state| state.marks.last().map_or(0, |mark| mark.turn))
    }
}
