//! What a session's commands have written in build folders, which no look enters.

use std::collections::HashSet;

use super::limits::LIMITS;
use super::name::{self, Name};

#[derive(Default)]
pub(super) struct Built {
    /// From when on it is complete, if it is.
    since: Option<i64>,
    files: HashSet<Name>,
    /// Those that were moved into place with all that they hold.
    folders: HashSet<Name>,
}

impl Built {
    pub fn since(time: i64) -> Self {
        Self { since: Some(time), ..Self::default() }
    }

    pub fn note(&mut self, path: Name, is_whole_folder: bool) {
        if self.files.len() + self.folders.len() >= LIMITS.entries {
            *self = Self::default();
        } else if self.since.is_some() {
            if is_whole_folder { &mut self.folders } else { &mut self.files }.insert(path);
        }
    }

    /// False only if it is known that no command of this session has written `path` since `time`.
    pub fn may_hold(&self, path: &[u8], time: i64) -> bool {
        self.since.is_none_or(|since| since > time)
            || self.files.contains(path)
            || name::steps(path).any(|step| self.folders.contains(step))
    }
}
