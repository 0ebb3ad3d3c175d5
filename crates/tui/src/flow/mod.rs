//! Flows: everything that waits for a person or the engine, written as straight-line async functions.
//!
//! The event loop polls them beside the keyboard, so none can hold up typing. A flow's error is printed. Dropping a
//! flow closes its dialog.

mod changes;
mod commands;
mod compose;
mod draft;
mod inspect;
mod opening;
mod plan;
mod question;
mod sessions;
mod settings;
mod setup;
mod undo;

pub use changes::{diff, offer_receipt_keys};
pub use commands::{complete_command, is_command, run_at_card, submit};
pub use compose::{complete_file, edit_draft, paste_clipboard, search_history};
pub use draft::review_draft;
pub use inspect::expand;
pub use plan::review_plan;
pub use question::answer_question;
pub use settings::cycle_mode;
pub use undo::undo;

pub use crate::app::{Done, Ui};
pub use opening::start;
