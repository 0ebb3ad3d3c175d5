//! Sessions, the turn loop, dispatch, and the agents built on the loop. Internal to Signoff.
//!
//! The log is the session: every step is an event that is written before it is acted on, and [`state::State`] is a fold
//! over those events. A turn is therefore cancelled by dropping its future, and an interrupt leaves behind exactly what
//! a crash does.
//!
//! Each part holds the parts that it uses, and no file imports one that leads back to it. ARCHITECTURE.md has the map.

// To show that a session is `Sync`, the compiler looks through every part, down to a cloud's credentials.
#![recursion_limit = "256"]

mod agent;
mod applying;
mod approver;
mod architect;
mod background;
mod budget;
mod challenge;
mod checks;
mod context;
mod crew;
mod dispatch;
mod drafts;
mod export;
mod follow_up;
mod halt;
mod hooks;
mod host;
mod images;
mod input;
mod inspect;
mod journal;
mod masking;
mod models;
mod named_files;
mod openings;
mod planning;
mod policy;
mod project;
mod prompt;
mod proof;
mod queries;
mod receipt;
mod scope_guard;
mod session;
mod shelf;
mod state;
mod stores;
#[cfg(test)]
mod tests;
mod tools;
mod turn;
mod upkeep;
mod user_command;
mod worksite;
mod writer;

pub use drafts::KeptDrafts;
pub use export::markdown as export;
pub use host::Engine;
pub use input::MAX_MESSAGE_BYTES;
pub use inspect::Inspector;
pub use models::builds_directly;
pub use policy::Policy;
pub use queries::store_refusal;
pub use upkeep::{forget_worktree, tidy_state};
pub use worksite::lone_sandbox;
