//! The session's own folder. Commands can write to `temp` alone, so the rest is safe for Signoff to write to.

use std::fs::{self, DirBuilder, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::SandboxError;

pub(crate) struct Scratch {
    /// Canonical.
    pub root: PathBuf,
}

impl Scratch {
    pub const OUTPUT: &str = "output";
    /// In the temp folder: build output that could not go to a read-only workspace.
    pub const BUILT: &str = ".signoff-built";

    /// Clears what a session that was killed left here.
    pub fn open(root: &Path) -> Result<Self, SandboxError> {
        let made = DirBuilder::new().recursive(true).mode(0o700).create(root).and_then(|()| root.canonicalize());
        let scratch = Self { root: made.map_err(|source| SandboxError::Scratch { path: root.into(), source })? };
        scratch.clear();
        fs::create_dir_all(scratch.temp()).map_err(|source| SandboxError::Scratch { path: root.into(), source })?;
        Ok(scratch)
    }

    pub fn temp(&self) -> PathBuf {
        self.root.join("tmp")
    }

    pub fn layers(&self) -> PathBuf {
        self.root.join("layers")
    }

    pub fn output(&self) -> PathBuf {
        self.root.join(Self::OUTPUT)
    }

    /// Saved output stays, since the conversation refers to it.
    pub fn clear(&self) {
        remove_tree(&self.temp());
        remove_tree(&self.layers());
    }
}

/// Also removes folders without write permission, which Go and overlayfs leave. Links are not followed.
pub(crate) fn remove_tree(folder: &Path) {
    fn unlock(folder: &Path) {
        if folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            let _ = fs::set_permissions(folder, Permissions::from_mode(0o700));
            fs::read_dir(folder).into_iter().flatten().flatten().for_each(|entry| unlock(&entry.path()));
        }
    }
    if fs::remove_dir_all(folder).is_err() {
        unlock(folder);
        let _ = fs::remove_dir_all(folder);
    }
}
