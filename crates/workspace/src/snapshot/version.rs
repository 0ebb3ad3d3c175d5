//! One state of a file, link or folder.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rustix::fs::Stat;
use serde::{Deserialize, Serialize};

use crate::Fingerprint;

pub(super) const NANOS_PER_SECOND: i64 = 1_000_000_000;
/// File times move in ticks of the kernel's clock, which last 10 ms at most.
pub(super) const TICK: i64 = 20_000_000;
/// The same on a file system that keeps whole seconds, or even ones.
const COARSE_TICK: i64 = 2 * NANOS_PER_SECOND;

/// Stored with `postcard`, so the order of the fields is part of the format. Pruning finds the hash at bytes 2 to 33.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Version {
    /// The stored bytes of a file or target of a link. `None` where there is no copy, or a folder is not watched.
    pub content: Option<Fingerprint>,
    pub kind: Kind,
    pub permissions: u32,
    pub size: u64,
    pub modified: i64,
    pub inode: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Kind {
    File,
    Link,
    Folder,
}

/// What a rename keeps and a write changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Identity {
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
}

impl Version {
    pub fn identity(&self) -> Identity {
        Identity { inode: self.inode, size: self.size, modified: self.modified }
    }

    /// A file or link whose content is not in the database.
    pub fn is_uncopied(&self) -> bool {
        self.kind != Kind::Folder && self.content.is_none()
    }

    /// A folder whose entries are not known.
    pub fn is_unlisted(&self) -> bool {
        self.kind == Kind::Folder && self.content.is_none()
    }

    /// The same folder, with all its entries known.
    pub fn as_listed(&self) -> Self {
        Self { content: Some(Fingerprint::of(b"")), ..*self }
    }

    /// What its copy takes in the store.
    pub fn stored_bytes(&self) -> u64 {
        if self.content.is_some() { self.size } else { 0 }
    }
}

pub(super) fn is_folder(version: Option<Version>) -> bool {
    version.is_some_and(|version| version.kind == Kind::Folder)
}

/// Whether a person would see no change. `None` is a path with nothing at it.
pub(super) fn same(a: Option<Version>, b: Option<Version>) -> bool {
    let (Some(a), Some(b)) = (a, b) else { return a == b };
    let same_content = match a.content.zip(b.content) {
        _ if a.kind == Kind::Folder => true,
        Some((a, b)) => a == b,
        None => (a.size, a.modified) == (b.size, b.modified),
    };
    (a.kind, a.permissions) == (b.kind, b.permissions) && same_content
}

/// What `lstat` tells.
#[derive(Debug, Clone, Copy)]
pub(super) struct Status {
    /// Without its content.
    pub version: Version,
    /// The time that no program can set.
    pub changed: i64,
    pub has_other_names: bool,
}

impl Status {
    /// `None` if nothing that can be restored is there.
    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&rustix::fs::lstat(path).ok()?)
    }

    /// `None` for pipes, sockets and devices, which hold nothing to restore.
    #[allow(clippy::unnecessary_cast, reason = "the types of the fields differ between systems")]
    pub fn of(stat: &Stat) -> Option<Self> {
        let kind = match rustix::fs::FileType::from_raw_mode(stat.st_mode) {
            rustix::fs::FileType::RegularFile => Kind::File,
            rustix::fs::FileType::Symlink => Kind::Link,
            rustix::fs::FileType::Directory => Kind::Folder,
            _ => return None,
        };
        let time = |seconds: i64, nanos: i64| seconds.saturating_mul(NANOS_PER_SECOND).saturating_add(nanos);
        let version = Version {
            content: None,
            kind,
            permissions: if kind == Kind::Link { 0 } else { stat.st_mode as u32 & 0o7777 },
            size: if kind == Kind::Folder { 0 } else { stat.st_size as u64 },
            modified: time(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            inode: stat.st_ino as u64,
        };
        let changed = time(stat.st_ctime as i64, stat.st_ctime_nsec as i64);
        Some(Self { version, changed, has_other_names: kind != Kind::Folder && stat.st_nlink > 1 })
    }

    /// Changes whenever the entry is written to. Never [`UNSETTLED`].
    pub fn stamp(&self) -> i64 {
        /// The 64-bit FNV prime. Stamps are stored, so the standard library's hasher, which may change, will not do.
        const PRIME: i64 = 0x100_0000_01b3;
        let Version { permissions, size, modified, inode, .. } = self.version;
        let fields = [self.changed, modified, size as i64, inode as i64, permissions.into()];
        fields.into_iter().fold(0, |hash: i64, field| (hash.rotate_left(23) ^ field).wrapping_mul(PRIME)) | 1
    }

    /// Whether a write after `now` would be sure to change the stamp.
    pub fn is_settled(&self, now: i64) -> bool {
        now.saturating_sub(self.changed) > if self.changed % NANOS_PER_SECOND == 0 { COARSE_TICK } else { TICK }
    }
}

/// The stamp of an entry that the next look has to read again.
pub(super) const UNSETTLED: i64 = 0;

pub(super) fn nanos(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_nanos() as i64)
}

pub(super) fn now() -> i64 {
    nanos(SystemTime::now())
}

pub(super) fn encode(value: &impl Serialize) -> rusqlite::Result<Vec<u8>> {
    postcard::to_extend(value, Vec::new()).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

pub(super) fn decode<T: serde::de::DeserializeOwned>(bytes: &[u8]) -> FromSqlResult<T> {
    postcard::from_bytes(bytes).map_err(FromSqlError::other)
}

impl ToSql for Version {
    fn to_sql(&self, assign: Assign<'_>) -> rusqlite::Result<()> {
        encode(self)?.to_sql(assign)
    }
}

impl FromSql for Version {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        decode(value.as_blob()?)
    }
}
