//! Snapshots: who changed which file, and how to go back.
//!
//! All sessions of a workspace share one index of its files as they were last seen. Before Signoff acts, its session
//! opens a *claim*. Every *look* compares the disk with the index, and books each difference as an *edit* of the
//! claim that covers it. What no claim covers is the user's, and only moves the index.

mod claim;
mod history;
mod ignored;
mod ledger;
mod limits;
mod name;
mod put_back;
mod revert;
mod scan;
mod store;
#[cfg(test)]
mod tests;
mod tracker;
mod undo;
mod version;

use std::path::{Path, PathBuf};

pub use revert::Undone;
pub use store::Fault;
pub use tracker::{Changed, Reach, Tracker};
pub use undo::{undo, undo_preview};

/// Where a workspace's snapshots are. They hold copies of files such as `.env`, so no tool or command may read them.
pub fn folder(workspace_state: &Path) -> PathBuf {
    workspace_state.join("snapshots")
}
