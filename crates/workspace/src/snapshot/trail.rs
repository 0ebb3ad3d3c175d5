//! What a session's commands were seen to write.
//!
//! It is a file of notes, each written before the write that it announces. So other sessions can read it, and it
//! outlasts a kill.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::name::{self, Name};
use super::session_file;
use super::version::{Identity, Kind, Version, encode};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Note {
    Writes(Name),
    /// The command has closed the file, or removed it, and left it so.
    Left(Name, Option<Identity>),
    /// Somebody else wrote it as well.
    Contested(Name),
    /// Anything in this folder may change.
    WritesAllIn(Name),
    /// A file with several names is written under one of them.
    WritesInode(u64),
    /// What was at a path that is not watched, before the command changed it.
    Found(Name, Version),
    Unconfined,
    /// Some writes go unseen.
    Blind,
    /// Something other than the index is written in the repository's own folders.
    WritesToGit,
    /// No scan came before the step, so the index may be old or have gaps.
    Unscanned,
    /// In such a step, the index was brought up to date for this path before it was first written.
    Indexed(Name),
}

/// What the trail shows of one change. The first is the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sight {
    AsLeft,
    Written,
    AlsoByAnother,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Mark {
    Writing,
    Left(Option<Identity>),
    Contested,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Trail {
    pub marks: HashMap<Name, Mark>,
    pub folders: BTreeSet<Name>,
    pub inodes: HashSet<u64>,
    pub found: BTreeMap<Name, Version>,
    pub is_unconfined: bool,
    pub is_blind: bool,
    pub writes_to_git: bool,
    pub is_unscanned: bool,
    pub indexed: HashSet<Name>,
}

/// A folder's time moves with its entries, so only its presence counts.
pub(super) fn identity(version: Option<Version>) -> Option<Identity> {
    version.filter(|version| version.kind != Kind::Folder).map(|version| version.identity())
}

impl Trail {
    pub fn file(folder: &Path, session: &str) -> PathBuf {
        session_file(folder, "trail", session)
    }

    /// A last note that was cut short announced a write that never happened.
    pub fn read(folder: &Path, session: &str) -> Option<Self> {
        let (bytes, mut trail) = (fs::read(Self::file(folder, session)).ok()?, Self::default());
        let mut rest = &bytes[..];
        while let Ok((note, later)) = postcard::take_from_bytes(rest) {
            trail.apply(note);
            rest = later;
        }
        Some(trail)
    }

    /// `None` if no command wrote there.
    pub fn sight_of(&self, path: &[u8], now: Option<Version>) -> Option<Sight> {
        let is_by_other_name = now.is_some_and(|now| self.inodes.contains(&now.inode));
        match self.marks.get(path) {
            Some(Mark::Contested) => Some(Sight::AlsoByAnother),
            Some(Mark::Left(left)) if *left == identity(now) => Some(Sight::AsLeft),
            Some(Mark::Writing) => Some(Sight::Written),
            _ if is_by_other_name || self.covers_all_at(path) => Some(Sight::Written),
            Some(Mark::Left(_)) => Some(Sight::AlsoByAnother),
            None => None,
        }
    }

    /// Whether its paths are all that has to be looked at when the step ends.
    pub fn names_every_write(&self) -> bool {
        let has_unnamed_writes =
            self.is_blind || self.is_unconfined || !self.inodes.is_empty() || !self.folders.is_empty();
        self.is_unscanned && !has_unnamed_writes
    }

    /// `now` gives what is at `path`.
    pub fn may_have_written(&self, path: &[u8], now: impl Fn() -> Option<Version>) -> bool {
        self.is_blind || self.is_unconfined || self.marks.contains_key(path) || self.sight_of(path, now()).is_some()
    }

    pub fn covers_all_at(&self, path: &[u8]) -> bool {
        self.folders.iter().any(|folder| name::is_within(path, folder))
    }

    fn apply(&mut self, note: Note) {
        let mut mark = |path: Name, mark: Mark| {
            let earlier = self.marks.entry(path).or_insert(mark);
            if *earlier != Mark::Contested {
                *earlier = mark;
            }
        };
        match note {
            Note::Writes(path) => mark(path, Mark::Writing),
            Note::Left(path, left) => mark(path, Mark::Left(left)),
            Note::Contested(path) => mark(path, Mark::Contested),
            Note::WritesAllIn(folder) => _ = self.folders.insert(folder),
            Note::WritesInode(inode) => _ = self.inodes.insert(inode),
            Note::Found(path, version) => _ = self.found.entry(path).or_insert(version),
            Note::Unconfined => self.is_unconfined = true,
            Note::Blind => self.is_blind = true,
            Note::WritesToGit => self.writes_to_git = true,
            Note::Unscanned => self.is_unscanned = true,
            Note::Indexed(path) => _ = self.indexed.insert(path),
        }
    }
}

pub(super) struct TrailWriter {
    /// Shared with each look that the witness makes, which would otherwise read the whole file again.
    pub trail: Arc<Trail>,
    file: File,
}

impl TrailWriter {
    pub fn create(folder: &Path, session: &str, is_unscanned: bool) -> io::Result<Self> {
        let mut writer = Self { trail: Arc::default(), file: File::create(Trail::file(folder, session))? };
        if is_unscanned {
            writer.note(Note::Unscanned)?;
        }
        Ok(writer)
    }

    pub fn note(&mut self, note: Note) -> io::Result<()> {
        self.file.write_all(&encode(&note).map_err(io::Error::other)?)?;
        Arc::make_mut(&mut self.trail).apply(note);
        Ok(())
    }
}
