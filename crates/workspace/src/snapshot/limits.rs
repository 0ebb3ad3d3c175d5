//! How much snapshots hold. The limits are values so that tests can reach them with small trees.

use std::time::Duration;

#[derive(Debug, Clone, Copy)]
pub(super) struct Limits {
    /// Files and folders that are watched.
    pub entries: usize,
    /// The most files of a workspace that is still scanned around each command, and copied ahead of time.
    pub small_entries: usize,
    /// The largest file that is copied without having been named.
    pub file_bytes: u64,
    /// The largest file that counts as small.
    pub small_bytes: u64,
    /// What one look copies of ignored files.
    pub ignored_bytes: u64,
    /// What is copied aside for one step's commands, where a link will not do.
    pub kept_bytes: u64,
    /// The most files and folders in an ignored folder that is still watched.
    pub ignored_entries: usize,
    /// The copy of the workspace as it stands. Files that are not small stop at half of this.
    pub current_bytes: u64,
    /// Earlier versions. The latest turn is kept whatever it takes.
    pub history_bytes: u64,
    pub history_turns: usize,
    pub history_age: Duration,
}

pub(super) const LIMITS: Limits = Limits {
    entries: crate::walk::MAX_FILES,
    // Scanning them takes a millisecond or two, and copying them is over before a model has answered.
    small_entries: 1_000,
    // Larger files are data, and copying one would hold up the step that touched it.
    file_bytes: 16_000_000,
    // Source and settings fit.
    small_bytes: 1_000_000,
    // Local settings, notes and a development database fit.
    ignored_bytes: 32_000_000,
    // A command waits for the copy, which takes a second or two.
    kept_bytes: 1_000_000_000,
    // A folder of local data fits, and a folder of dependencies does not.
    ignored_entries: 2_000,
    // Twice the source of a repository with 50,000 files.
    current_bytes: 512_000_000,
    history_bytes: 512_000_000,
    history_turns: 1_000,
    history_age: Duration::from_secs(30 * 24 * 60 * 60),
};
