//! Snapshots: who changed which file, and how to go back.
//!
//! All sessions of a workspace share one index of its files as they were last seen. Before Signoff acts, its session
//! opens a *claim*. The sandbox tells a *witness* of each write that a command is about to make, and the witness leaves
//! a *trail*. Every *look* compares the disk with the index, and books each difference as an *edit* of the claim that
//! answers for it. What no claim answers for is the user's, and only moves the index.
//!
//! In a large workspace no look at the whole tree comes before or after a witnessed step: the witness looks at each path
//! before it is written, and the trail says where to look afterwards. A *watcher* tells what others saved meanwhile.
//!
//! Small files are copied into a database. All others are *kept* by a link or a rename just before they would be lost.

mod book;
mod brought;
mod built;
mod capture;
mod changed;
mod claim;
mod damage;
mod difference;
mod discarded;
mod edit;
mod fault;
mod git_steps;
mod history;
mod ignored;
mod index;
mod interest;
mod kept;
mod ledger;
mod limits;
mod merge;
mod name;
mod own_work;
mod prune;
mod put_back;
mod replay;
mod report;
mod reversal;
mod revert;
mod saves;
mod scan;
mod setting;
mod store;
#[cfg(test)]
mod tests;
mod tracker;
mod trail;
mod undo;
mod version;
mod watcher;
mod whereabouts;
mod witness;

use std::path::{Path, PathBuf};

pub use changed::Changed;
pub use edit::{Author, Class};
pub use fault::Fault;
pub(crate) use ignored::{is_scratch, is_tools_folder, tracked_though_ignored_in};
pub(crate) use merge::merge;
pub use prune::Shelved;
pub use put_back::PutBack;
pub use replay::{Rewritten, is_gits_doing};
pub use report::Report;
pub use revert::Undone;
pub use setting::Planned;
pub use store::Revision;
pub use tracker::{Reach, Tracker};
pub use undo::Undo;
pub use whereabouts::Whereabouts;
pub use witness::{Attendance, Touch, Witness};

use crate::Fingerprint;

/// Where a workspace's snapshots are. They hold copies of files such as `.env`, so no tool or command may read them.
pub fn folder(workspace_state: &Path) -> PathBuf {
    workspace_state.join("snapshots")
}

/// The file of this `kind` that belongs to a session.
fn session_file(folder: &Path, kind: &str, session: &str) -> PathBuf {
    folder.join(format!("{kind}-{:.32}", Fingerprint::of(session.as_bytes()).to_string()))
}
