//! What a turn does, from its message to its receipt. `phase.rs` has the order of things.

mod ending;
mod init;
mod phase;
mod runner;
mod users_edits;
mod withdrawal;

pub(crate) use self::ending::{Ending, close_abandoned_turn, close_calls_of_helpers, record_end};
pub(crate) use self::init::Init;
pub(crate) use self::runner::{Start, TurnRunner};
