//! Files that are too large, or too many, to copy into the database. They are kept whole, under their identity.
//!
//! A link or a rename costs the same at any size, but cannot leave its file system. So where the state folder is on
//! another one, what Signoff itself moves aside stays near the workspace.

use std::collections::HashSet;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::{DirBuilderExt, symlink};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::name;
use super::setting::Setting;
use super::version::{Identity, Kind, Status, Version, nanos};
use crate::atomic;

/// The last resort, at the top of a workspace without git.
pub(super) const IN_WORKSPACE: &str = ".signoff-kept";
const IN_GIT_FOLDER: &str = "signoff-kept";

/// Whether this path of the workspace is in a folder of kept files.
pub(super) fn holds(path: &[u8]) -> bool {
    name::is_within(path, IN_WORKSPACE.as_bytes()) || name::up_to(path, IN_GIT_FOLDER.as_bytes()).is_some()
}

pub(super) struct Kept {
    /// The state folder's first.
    folders: Vec<PathBuf>,
}

impl Kept {
    pub fn of(setting: &Setting) -> Self {
        let in_git = setting.workspace.git().map(|git| git.git_dir.join(IN_GIT_FOLDER));
        let nearby = in_git.into_iter().chain([setting.workspace.root().join(IN_WORKSPACE)]);
        Self { folders: [setting.folder().join("kept")].into_iter().chain(nearby).collect() }
    }

    /// A kept link can have been written to under its other name, and then holds that version no more.
    pub fn find(&self, version: &Version) -> Option<PathBuf> {
        let is_whole = |found: Status| (found.version.size, found.version.modified) == (version.size, version.modified);
        self.places(version.identity()).find(|place| Status::at(place).is_some_and(is_whole))
    }

    /// Whether it is kept where no write to another name can reach it.
    pub fn has_copy(&self, version: &Version) -> bool {
        self.find(version).and_then(|place| Status::at(&place)).is_some_and(|found| !found.has_other_names)
    }

    /// For a file whose name is about to go.
    pub fn link(&self, file: &Path, version: &Version) -> io::Result<()> {
        if self.find(version).is_some() {
            return Ok(());
        }
        fs::hard_link(file, make_place(&self.folders[0], version)?)
    }

    /// For a file that is about to be written to.
    pub fn copy(&self, file: &Path, version: &Version) -> io::Result<()> {
        copy_whole(file, &make_place(&self.folders[0], version)?, version)
    }

    pub fn move_in(&self, file: &Path, version: &Version) -> io::Result<PathBuf> {
        let mut moved = Err(io::ErrorKind::CrossesDevices.into());
        for folder in &self.folders {
            let place = make_place(folder, version)?;
            // Between two names of one file, a rename does nothing.
            _ = fs::remove_file(&place);
            moved = fs::rename(file, &place).map(|()| place);
            if !moved.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::CrossesDevices) {
                break;
            }
        }
        moved
    }

    pub fn release(&self, version: &Version) {
        self.places(version.identity()).for_each(|place| _ = fs::remove_file(place));
    }

    /// Removes the folders near the workspace that hold nothing any more.
    pub fn tidy(&self) {
        for folder in &self.folders[1..] {
            if fs::read_dir(folder).is_ok_and(|entries| entries.count() == 1) {
                _ = fs::remove_file(folder.join(".gitignore")).and_then(|()| fs::remove_dir(folder));
            }
        }
    }

    /// Drops what only pruned edits referred to, and what no edit has referred to for `max_age`.
    pub fn prune(&self, earlier: &[Version], needed: &[Version], max_age: Duration) {
        let places = |versions: &[Version]| -> HashSet<PathBuf> {
            versions.iter().flat_map(|version| self.places(version.identity())).collect()
        };
        let (earlier, needed) = (places(earlier), places(needed));
        let oldest = SystemTime::now().checked_sub(max_age).map_or(0, nanos);
        for entry in self.folders.iter().flat_map(fs::read_dir).flatten().flatten() {
            let place = entry.path();
            let is_expired = earlier.contains(&place) || Status::at(&place).is_some_and(|it| it.changed < oldest);
            if is_expired && !needed.contains(&place) && entry.file_name() != ".gitignore" {
                _ = fs::remove_file(place);
            }
        }
        self.tidy();
    }

    fn places(&self, identity: Identity) -> impl Iterator<Item = PathBuf> {
        self.folders.iter().map(move |folder| folder.join(file_name(identity)))
    }
}

fn file_name(Identity { inode, size, modified }: Identity) -> String {
    format!("{inode}-{size}-{modified}")
}

fn make_place(folder: &Path, version: &Version) -> io::Result<PathBuf> {
    match DirBuilder::new().mode(0o700).create(folder) {
        Ok(()) => fs::write(folder.join(".gitignore"), "*\n")?,
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
        Err(_) => {}
    }
    Ok(folder.join(file_name(version.identity())))
}

/// The copy gets the time of `version`, by which it is known again.
pub(super) fn copy_whole(from: &Path, to: &Path, version: &Version) -> io::Result<()> {
    if version.kind == Kind::Link {
        return atomic::beside(to, |passing| symlink(fs::read_link(from)?, passing));
    }
    atomic::publish(to, |mut copy| {
        let mut original = crate::read::open_plain(from)?;
        copy.set_permissions(original.metadata()?.permissions())?;
        io::copy(&mut original, &mut copy)?;
        copy.set_modified(UNIX_EPOCH + Duration::from_nanos(version.modified.max(0) as u64))
    })
}
