//! Flows: everything that waits for a person or the engine, written as straight-line async functions.
//!
//! The event loop polls them beside the keyboard, so none can hold up typing. A flow's error is printed. Dropping a
//! flow closes its dialog.

mod changes;
mod commands;
mod compose;
mod inspect;
mod plan;
mod question;
mod sessions;
mod settings;
mod setup;
mod ui;
mod undo;

pub use changes::diff;
pub use commands::{complete_command, is_command, run_command, submit};
pub use compose::{complete_file, edit_draft, search_history};
pub use inspect::expand;
pub use plan::review_plan;
pub use question::answer_question;
pub use sessions::start;
pub use settings::cycle_mode;
pub use ui::Ui;
pub use undo::undo;

pub type Done<T = ()> = Result<T, signoff_protocol::Refusal>;
