//! What each path that a draft has touched was before. It is a log of notes, so a kill loses at most the last one.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::role::Role;

/// A larger file is known by its size and time, and is neither shown nor merged.
pub(super) const MAX_HELD_BYTES: u64 = 8 << 20;
const PERMISSIONS: u32 = 0o777;

/// Of a file or a link.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stat {
    pub is_link: bool,
    pub mode: u32,
    pub size: u64,
    pub modified: (i64, i64),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Start {
    Absent,
    /// The user saved it during the very step in which the draft first changed it.
    Unknown,
    Was {
        stat: Stat,
        is_held: bool,
    },
}

/// Stored, so variants are only ever added at the end.
#[derive(Serialize, Deserialize)]
enum Note {
    /// The base is whole, and the draft may be changed from now on.
    Ready(SystemTime),
    Began(Start, Role),
    /// In a draft that is a copy: the inode that the file was given there.
    Copied(u64),
    Forgotten,
    /// The draft has removed this folder, and what was in it has been noted. What the user puts there later is theirs.
    Emptied,
    Wanted,
    SetAside,
    /// The hash of a merge that was about to be written to the real tree.
    Merged([u8; 32]),
}

pub(super) struct Base {
    folder: PathBuf,
    log: File,
    pub ready: Option<SystemTime>,
    starts: BTreeMap<PathBuf, (Start, Role)>,
    pub inodes: BTreeMap<PathBuf, u64>,
    pub emptied: BTreeSet<PathBuf>,
    pub wanted: BTreeSet<PathBuf>,
    pub set_aside: BTreeSet<PathBuf>,
    pub merged: BTreeMap<PathBuf, [u8; 32]>,
}

impl Stat {
    /// `None` for a folder, a pipe or a device.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        (metadata.is_file() || metadata.is_symlink()).then(|| Self {
            is_link: metadata.is_symlink(),
            mode: metadata.mode() & PERMISSIONS,
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
        })
    }

    pub fn at(place: &Path) -> Option<Self> {
        Self::of(&place.symlink_metadata().ok()?)
    }

    /// A link's content is its target. `None` if it is too large.
    pub fn content(self, place: &Path) -> io::Result<Option<Vec<u8>>> {
        match self.is_link {
            true => Ok(Some(fs::read_link(place)?.into_os_string().into_vec())),
            false => (self.size <= MAX_HELD_BYTES).then(|| fs::read(place)).transpose(),
        }
    }
}

impl Start {
    pub fn stat(self) -> Option<Stat> {
        if let Self::Was { stat, .. } = self { Some(stat) } else { None }
    }
}

/// When anything about it last changed. No program can set that time.
pub(super) fn changed_at(metadata: &Metadata) -> SystemTime {
    UNIX_EPOCH + Duration::new(metadata.ctime().try_into().unwrap_or(0), metadata.ctime_nsec().try_into().unwrap_or(0))
}

impl Base {
    pub fn open(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let mut log = File::options().read(true).append(true).create(true).open(folder.join("notes"))?;
        let mut bytes = Vec::new();
        log.read_to_end(&mut bytes)?;
        let (ready, starts, inodes, emptied, wanted, set_aside, merged) = Default::default();
        let mut base = Self { folder: folder.into(), log, ready, starts, inodes, emptied, wanted, set_aside, merged };
        let mut rest = bytes.as_slice();
        while let Ok(((path, note), after)) = postcard::take_from_bytes::<(&[u8], Note)>(rest) {
            base.take(OsStr::from_bytes(path).as_ref(), note);
            rest = after;
        }
        if !rest.is_empty() {
            let last_look = base.last_look()?;
            base.log.set_len((bytes.len() - rest.len()) as u64)?;
            base.note_look(last_look)?;
        }
        Ok(base)
    }

    pub fn is_new(&self) -> bool {
        self.ready.is_none()
    }

    /// Before anything was read from the real tree. `None` where the file system does not say.
    pub fn born(&self) -> Option<SystemTime> {
        self.folder.parent()?.metadata().ok()?.created().ok()
    }

    pub fn last_look(&self) -> io::Result<SystemTime> {
        self.log.metadata()?.modified()
    }

    pub fn note_look(&self, began: SystemTime) -> io::Result<()> {
        self.log.set_modified(began)
    }

    pub fn start(&self, path: &Path) -> Option<Start> {
        self.starts.get(path).map(|(start, _)| *start)
    }

    pub fn paths(&self) -> impl Iterator<Item = (&PathBuf, Role)> {
        self.starts.iter().map(|(path, (_, role))| (path, *role))
    }

    /// `None` if there was no file, or it is not held.
    pub fn content(&self, path: &Path) -> io::Result<Option<Vec<u8>>> {
        let is_held = matches!(self.start(path), Some(Start::Was { is_held: true, .. }));
        is_held.then(|| fs::read(self.holder(path))).transpose()
    }

    /// `path` began as what is at `place` now.
    pub fn note_start(&mut self, path: &Path, place: &Path, role: Role) -> io::Result<()> {
        let Some(stat) = Stat::at(place) else { return self.note_as(path, Start::Absent, role) };
        // Installed packages are many, and nobody merges them. What cannot be read is known by its time.
        let content = (role != Role::Dependency || stat.is_link).then(|| stat.content(place).ok()).flatten().flatten();
        content.iter().try_for_each(|content| fs::write(self.holder(path), content))?;
        self.note_as(path, Start::Was { stat, is_held: content.is_some() }, role)
    }

    pub fn note_as(&mut self, path: &Path, start: Start, role: Role) -> io::Result<()> {
        self.note(path, Note::Began(start, role))
    }

    pub fn note_ready(&mut self) -> io::Result<()> {
        // By the file system's clock, which lags the system's.
        let marker = self.folder.join("ready");
        fs::write(&marker, "")?;
        self.note("".as_ref(), Note::Ready(changed_at(&marker.metadata()?)))
    }

    pub fn note_copied(&mut self, path: &Path, inode: u64) -> io::Result<()> {
        self.note(path, Note::Copied(inode))
    }

    pub fn forget(&mut self, path: &Path) -> io::Result<()> {
        self.note(path, Note::Forgotten)
    }

    pub fn note_emptied(&mut self, folder: &Path) -> io::Result<()> {
        self.note(folder, Note::Emptied)
    }

    pub fn note_wanted(&mut self, path: &Path) -> io::Result<()> {
        self.note(path, Note::Wanted)
    }

    pub fn note_set_aside(&mut self, path: &Path) -> io::Result<()> {
        self.note(path, Note::SetAside)
    }

    pub fn note_merged(&mut self, path: &Path, content: &[u8]) -> io::Result<()> {
        self.note(path, Note::Merged(blake3::hash(content).into()))
    }

    fn note(&mut self, path: &Path, note: Note) -> io::Result<()> {
        let bytes = postcard::to_extend(&(path.as_os_str().as_bytes(), &note), Vec::new()).map_err(io::Error::other)?;
        self.log.write_all(&bytes)?;
        self.take(path, note);
        Ok(())
    }

    fn take(&mut self, path: &Path, note: Note) {
        let path = path.to_owned();
        match note {
            Note::Ready(time) => self.ready = Some(time),
            Note::Began(start, role) => {
                self.merged.remove(&path);
                self.starts.insert(path, (start, role));
            }
            Note::Copied(inode) => _ = self.inodes.insert(path, inode),
            Note::Forgotten => _ = self.starts.remove(&path),
            Note::Emptied => _ = self.emptied.insert(path),
            Note::Wanted => {
                self.set_aside.remove(&path);
                self.wanted.insert(path);
            }
            Note::SetAside => _ = self.set_aside.insert(path),
            Note::Merged(hash) => _ = self.merged.insert(path, hash),
        }
    }

    fn holder(&self, path: &Path) -> PathBuf {
        self.folder.join(blake3::hash(path.as_os_str().as_bytes()).to_hex().as_str())
    }
}
