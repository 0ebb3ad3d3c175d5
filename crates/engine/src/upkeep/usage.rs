//! How much room a part of the state folder takes, and when it was last used.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// A draft can hold a whole tree of packages. Counting past this would hold up the exit.
const MAX_ENTRIES_COUNTED: usize = 20_000;
/// The unit of `st_blocks`.
const BLOCK_BYTES: u64 = 512;

/// What deleting `path` would free, as far as that is counted. A file that has another name frees nothing.
pub(super) fn size(path: &Path) -> u64 {
    let (mut bytes, mut queue, mut room) = (0, vec![path.to_owned()], MAX_ENTRIES_COUNTED);
    while let Some(path) = queue.pop() {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => {
                let known = queue.len();
                queue.extend(fs::read_dir(path).into_iter().flatten().flatten().take(room).map(|entry| entry.path()));
                room -= queue.len() - known;
            }
            Ok(found) if found.nlink() == 1 => bytes += found.blocks() * BLOCK_BYTES,
            _ => {}
        }
    }
    bytes
}

pub(super) fn modified(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|found| found.modified()).ok()
}

/// The latest change to `folder` or to what is directly in it.
pub(super) fn last_written(folder: &Path) -> Option<SystemTime> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| modified(&entry.path())).fold(modified(folder), Option::max)
}

/// After the clock was set back, nothing is old.
pub(super) fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}
