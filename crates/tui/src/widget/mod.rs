//! The things that take keys. None of them knows about sessions.

mod editor;
mod history;
mod key;
mod menu;

pub use editor::Editor;
pub use history::History;
pub use key::Key;
pub use menu::{Item, Menu};
