//! Internal to Signoff: files, search, git and snapshots.
//!
//! Everything here blocks, and nothing here decides whether a call is allowed.

mod atomic;
mod diff;
mod draft;
mod error;
pub mod git;
mod lens;
mod links;
mod mismatch;
mod nearest;
mod reach;
mod read;
mod renames;
mod replace;
mod search;
mod small_file;
mod snapshot;
#[cfg(test)]
mod tests;
mod text;
mod walk;
mod workspace;
mod write;

pub use diff::diff;
pub use draft::{Applied, DraftFiles};
pub use error::{Error, Result};
pub use lens::{Lens, Opening};
pub use read::{Content, Fingerprint, Reading, Window};
pub use renames::with_renames;
pub use search::{Answer, MayRead, Search};
pub use small_file::{file_up_to, small_file};
pub use snapshot::{
    Attendance, Author, Changed, Class, Fault, Planned, PutBack, Reach, Report, Revision, Rewritten, Shelved, Touch,
    Tracker, Undo, Undone, Whereabouts, Witness, folder as snapshot_folder, is_gits_doing,
};
pub use text::is_pdf;
pub use walk::{GENERATED, GitRules, USUALLY_BUILT};
pub use workspace::Workspace;
pub use write::{Backup, Edit, Hunk, Line, PreparedWrite};
