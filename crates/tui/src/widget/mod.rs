//! The things that take keys. None of them knows about sessions.

mod completion;
mod composer;
mod dialog;
mod editor;
mod history;
mod key;
mod menu;

pub use completion::{Completion, Wanted};
pub use composer::Composer;
pub use dialog::{Choice, Dialog};
pub use editor::Editor;
pub use history::History;
pub use key::Key;
pub use menu::{Item, Menu};

/// Stands before text that the user types or typed.
pub const MARKER: &str = "› ";
pub const MARKER_WIDTH: usize = 2;
