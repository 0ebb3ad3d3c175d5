//! The workspace's entries as they were last seen.

use std::collections::BTreeMap;

use super::name::Name;
use super::version::Version;

/// Once in here, an entry is watched whatever ignore files come to say.
pub(super) type Index = BTreeMap<Name, Known>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Known {
    pub stamp: i64,
    pub role: Role,
    pub is_copied: bool,
    pub inode: u64,
}

impl Known {
    pub fn new(version: &Version, role: Role, stamp: i64) -> Self {
        Self { stamp, role, is_copied: version.content.is_some(), inode: version.inode }
    }

    pub fn lacks_a_copy(&self) -> bool {
        self.role == Role::Leaf && !self.is_copied
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// A file or a link.
    Leaf,
    /// A folder whose every entry is in the index.
    Listed,
    /// A folder in which new entries go unnoticed.
    Unlisted,
}

/// Why an entry that is not ignored is not covered. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Gap {
    TooLarge = 1,
    NoRoom = 2,
    Unreadable = 3,
    TooMany = 4,
}
