//! Which folder a workspace's state belongs to, in terms that outlast a rename.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use crate::StoreError;
use crate::error::at;
use crate::folder::create_private_folder;

/// A line with the identity, and then the path's bytes.
const FILE_NAME: &str = "folder";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Owner {
    /// The folder's inode and time of birth. The inode alone would not do: a new folder often gets a deleted one's.
    pub identity: String,
    pub path: PathBuf,
}

impl Owner {
    /// The folder that is now at the canonical `path`. `None` too where the file system keeps no times of birth.
    pub fn at(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok()?;
        let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
        Some(Self { identity: format!("{}-{}", metadata.ino(), born.as_nanos()), path: path.to_owned() })
    }

    pub fn of(workspace_state: &Path) -> Option<Self> {
        let bytes = fs::read(workspace_state.join(FILE_NAME)).ok()?;
        let (identity, path) = bytes.split_at(bytes.iter().position(|byte| *byte == b'\n')?);
        Some(Self { identity: str::from_utf8(identity).ok()?.to_owned(), path: OsStr::from_bytes(&path[1..]).into() })
    }

    /// A link that was left in its place does not count.
    pub fn is_in_place(&self) -> bool {
        self.path.canonicalize().is_ok_and(|real| Self::at(&real).as_ref() == Some(self))
    }

    pub fn record(&self, workspace_state: &Path) -> Result<(), StoreError> {
        if Self::of(workspace_state).as_ref() == Some(self) {
            return Ok(());
        }
        create_private_folder(workspace_state)?;
        let (file, new) = (workspace_state.join(FILE_NAME), format!("{FILE_NAME}.{:08x}", fastrand::u32(..)));
        let (new, bytes) = (file.with_file_name(new), [self.identity.as_bytes(), self.path.as_os_str().as_bytes()]);
        fs::write(&new, bytes.join(&b'\n')).and_then(|()| fs::rename(&new, &file)).map_err(at(&file))
    }
}
