//! The log of a session, the state that is folded from it, and those who listen.

mod core;
mod debug_log;
mod feed;
mod inquiries;
mod listener;
mod shorthand;
mod underway;

pub(crate) use self::core::{Damage, Journal, LockedJournal};
pub(crate) use self::feed::events;
pub(crate) use self::shorthand::fresh_id;
