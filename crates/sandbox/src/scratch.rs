//! The session's own folders. Commands can write to `temp` alone, so the rest is safe for Signoff to write to.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};
use rustix::process::geteuid;

use crate::SandboxError;

/// In a folder, once the process that made it holds the folder's lock.
const CLAIMED: &str = "claimed";
/// The first is on disk wherever the second is in memory, and build output can be large.
const SYSTEM_TEMPS: [&str; 2] = ["/var/tmp", "/tmp"];

pub(crate) struct Scratch {
    /// Canonical.
    pub root: PathBuf,
    /// Holds the temp folder, unless the system has no place for one. With its claim.
    short: Option<(PathBuf, File)>,
}

impl Scratch {
    pub const OUTPUT: &str = "output";
    /// In the temp folder: build output that could not go to a read-only workspace.
    pub const BUILT: &str = ".signoff-built";

    /// Clears what a session that was killed left here.
    pub fn open(root: &Path, short: Option<&Path>) -> Result<Self, SandboxError> {
        let failed = |path: &Path, source| SandboxError::Scratch { path: path.into(), source };
        let made = DirBuilder::new().recursive(true).mode(0o700).create(root).and_then(|()| root.canonicalize());
        let mut scratch = Self { root: made.map_err(|source| failed(root, source))?, short: None };
        scratch.clear();
        if let Some(short) = short {
            remove_abandoned(beside(short));
            let claim = DirBuilder::new().mode(0o700).create(short).and_then(|()| claim(short));
            scratch.short = Some((short.into(), claim.map_err(|source| failed(short, source))?));
        }
        fs::create_dir_all(scratch.temp()).map_err(|source| failed(root, source))?;
        Ok(scratch)
    }

    /// A new name under the system's temp folder. A Unix socket's path has 104 bytes, which one under `root` exceeds.
    pub fn short_name(workspace: &Path) -> Option<PathBuf> {
        let users_folder = |temp: &&str| {
            let folder = fs::canonicalize(temp).ok()?.join(format!("signoff-{}", geteuid().as_raw()));
            if folder.starts_with(workspace) {
                return None;
            }
            _ = DirBuilder::new().mode(0o700).create(&folder);
            // Another user can have made it first.
            (is_own_folder(&folder) && access(&folder, Access::WRITE_OK).is_ok()).then_some(folder)
        };
        let random: String = std::iter::repeat_with(fastrand::alphanumeric).take(8).collect();
        Some(SYSTEM_TEMPS.iter().find_map(users_folder)?.join(random))
    }

    /// Those of other sessions and of drafts, which this one's commands have no business in.
    pub fn other_temp_folders(&self) -> Vec<PathBuf> {
        self.short.iter().flat_map(|(short, _)| beside(short)).collect()
    }

    pub fn temp_in(folder: &Path) -> PathBuf {
        folder.join("tmp")
    }

    pub fn temp(&self) -> PathBuf {
        Self::temp_in(self.short.as_ref().map_or(&self.root, |(short, _)| short))
    }

    pub fn layers(&self) -> PathBuf {
        self.root.join("layers")
    }

    pub fn output(&self) -> PathBuf {
        self.root.join(Self::OUTPUT)
    }

    /// Saved output stays, since the conversation refers to it.
    pub fn clear(&self) {
        remove_tree(&Self::temp_in(&self.root));
        remove_tree(&self.layers());
        self.short.iter().for_each(|(short, _)| remove_tree(short));
    }
}

/// A draft that is only dropped would otherwise leave its temp folder behind.
impl Drop for Scratch {
    fn drop(&mut self) {
        self.short.iter().for_each(|(short, _)| remove_tree(short));
    }
}

/// For as long as the result is held, [`remove_abandoned`] spares the folder.
pub(crate) fn claim(folder: &Path) -> io::Result<File> {
    let claim = File::open(folder)?;
    // Where there are no locks, nobody can tell that it was abandoned.
    if claim.try_lock().is_ok() {
        fs::write(folder.join(CLAIMED), "")?;
    }
    Ok(claim)
}

/// Deletes those of `folders` whose process has gone.
pub(crate) fn remove_abandoned(folders: impl Iterator<Item = PathBuf>) {
    for folder in folders {
        if folder.join(CLAIMED).exists() && File::open(&folder).is_ok_and(|claim| claim.try_lock().is_ok()) {
            remove_tree(&folder);
        }
    }
}

fn beside(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = folder.parent().and_then(|parent| fs::read_dir(parent).ok()).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(move |other| other != folder)
}

fn is_own_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir() && found.uid() == geteuid().as_raw())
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
