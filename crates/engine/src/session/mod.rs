//! One open session: putting it together, and what a front end's commands and queries do to it.

mod answers;
mod commands;
mod control;
mod drafts;
mod handle;
pub(crate) mod moved;
mod open;
mod parts;
mod queries;
mod rewind;
mod standing;
mod status_line;

pub(crate) use self::control::Session;
pub(crate) use self::handle::Handle;
pub(crate) use self::open::{Opening, open};
