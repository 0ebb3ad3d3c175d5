//! The folders in a workspace's state that Signoff may delete unasked, and when.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use signoff_config::Dirs;
use signoff_sandbox::Draft;
use signoff_store::{Owner, Sessions};
use signoff_workspace::Shelved;

use super::usage::{age, last_written, modified};
use crate::shelf::Shelf;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
/// As long as earlier versions are kept in a workspace that is in use. A disk can be away for as long, and a folder
/// that was deleted by mistake is missed by then.
const MONTH: Duration = DAY.saturating_mul(30);
/// The latest turn can be undone after a long break too.
const IDLE_WORKSPACE_AGE: Duration = DAY.saturating_mul(90);
/// What was used this lately stays, however full the state folder is.
const MIN_AGE: Duration = DAY.saturating_mul(7);

/// In a workspace's state. A folder is renamed into it first, so that a kill never leaves half of one to be used.
const TRASH: &str = "trash";

pub(super) struct Spare {
    pub folder: PathBuf,
    state: PathBuf,
    kind: Kind,
    place: Place,
    idle: Duration,
}

/// The first is the least loss.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// One session's saved output of commands, and what a kill left of its temp files.
    Scratch,
    /// A draft whose process died before it held anything worth keeping.
    AbandonedDraft,
    Snapshots,
    /// The user was told where these files are, so they always get their month.
    PutBack,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Place {
    /// It lay in the state folder itself, so it cannot be on a disk that is away.
    RemovedWorktree,
    /// Deleted, moved, or on a disk that is not mounted.
    Missing,
    There,
}

impl Spare {
    pub fn all_in(state: &Path, dirs: &Dirs) -> Vec<Self> {
        let (Shelved { snapshots, put_back }, sessions) = (Shelved::in_state(state), Sessions::new(state));
        let (place, mut all) = (Place::of(state, dirs), Vec::new());
        let mut add = |kind, folder: PathBuf, used_elsewhere: Option<SystemTime>| {
            if let Some(written) = last_written(&folder) {
                let idle = age(used_elsewhere.map_or(written, |used| used.max(written)));
                all.push(Self { folder, state: state.to_owned(), kind, place, idle });
            }
        };
        for folder in entries(&state.join("scratch")) {
            let last_event = modified(&log_of(&folder, &sessions));
            add(Kind::Scratch, folder, last_event);
        }
        Shelf::in_state(state).unsaved().for_each(|folder| add(Kind::AbandonedDraft, folder, None));
        add(Kind::Snapshots, snapshots, last_written(sessions.folder()));
        entries(&put_back).for_each(|folder| add(Kind::PutBack, folder, None));
        all
    }

    pub fn of_removed_worktree(state: &Path) -> impl Iterator<Item = Self> {
        let scratch = entries(&state.join("scratch")).map(|folder| (Kind::Scratch, folder));
        scratch.chain([(Kind::Snapshots, Shelved::in_state(state).snapshots)]).map(|(kind, folder)| Self {
            folder,
            state: state.to_owned(),
            kind,
            place: Place::RemovedWorktree,
            idle: Duration::ZERO,
        })
    }

    pub fn has_expired(&self) -> bool {
        let life = match (self.kind, self.place) {
            (Kind::Snapshots | Kind::Scratch, Place::RemovedWorktree) => return true,
            (Kind::Snapshots, Place::There) => IDLE_WORKSPACE_AGE,
            (Kind::AbandonedDraft, _) => DAY,
            (Kind::Snapshots | Kind::Scratch | Kind::PutBack, _) => MONTH,
        };
        self.idle > life
    }

    pub fn may_make_room(&self) -> bool {
        self.kind != Kind::PutBack && self.idle > MIN_AGE
    }

    /// The least goes first.
    pub fn claim_to_stay(&self) -> (Kind, Place, std::cmp::Reverse<Duration>) {
        (self.kind, self.place, std::cmp::Reverse(self.idle))
    }

    /// Says whether it went. What is in use stays.
    pub fn delete(&self) -> bool {
        let lock = (self.kind == Kind::Snapshots).then(|| self.lock_snapshots());
        if lock.as_ref().is_some_and(Option::is_none) || self.is_in_use() {
            return false;
        }
        let trash = self.state.join(TRASH);
        let aside = trash.join(format!("{:08x}", fastrand::u32(..)));
        _ = fs::create_dir(trash);
        let is_moved = fs::rename(&self.folder, aside).is_ok();
        drop(lock);
        empty_trash(&self.state);
        is_moved
    }

    fn lock_snapshots(&self) -> Option<File> {
        let lock = Shelved::in_state(&self.state).lock_file().ok()?;
        lock.try_lock().ok().map(|()| lock)
    }

    /// A session can stand open for months without a word.
    fn is_in_use(&self) -> bool {
        let (sessions, shelf) = (Sessions::new(&self.state), Shelf::in_state(&self.state));
        match self.kind {
            _ if self.place == Place::RemovedWorktree && self.kind != Kind::AbandonedDraft => false,
            Kind::Snapshots => entries(sessions.folder()).any(|log| is_locked(&log)),
            // A shell in a draft has a scratch folder and no log.
            Kind::Scratch => is_locked(&log_of(&self.folder, &sessions)) || shelf.has_any_in_use(),
            Kind::AbandonedDraft => shelf.has_any_in_use(),
            Kind::PutBack => false,
        }
    }
}

impl Place {
    fn of(state: &Path, dirs: &Dirs) -> Self {
        let is_missing = |owner: &Owner| owner.path.metadata().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        let Some(Owner { path, .. }) = Owner::of(state).filter(is_missing) else { return Self::There };
        let is_worktree = dirs.worktrees().canonicalize().is_ok_and(|worktrees| path.starts_with(worktrees));
        if is_worktree { Self::RemovedWorktree } else { Self::Missing }
    }
}

pub(super) fn empty_trash(state: &Path) {
    Draft::remove_kept(&state.join(TRASH));
}

/// A session's scratch folder has its id for a name.
fn log_of(scratch: &Path, sessions: &Sessions) -> PathBuf {
    sessions.path_of(&scratch.file_name().unwrap_or_default().to_string_lossy())
}

/// Where the file system has no locks, nobody can tell that it is not.
fn is_locked(file: &Path) -> bool {
    File::open(file).is_ok_and(|file| file.try_lock().is_err())
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
