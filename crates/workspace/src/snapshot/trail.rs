//! What a session's commands were seen to write.
//!
//! It is a file of notes, each written before the write that it announces. So other sessions can read it, and it
//! outlasts a kill.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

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

#[derive(Debug, Default)]
pub(super) struct Trail {
    pub marks: HashMap<Name, Mark>,
    pub folders: BTreeSet<Name>,
    pub inodes: HashSet<u64>,
    pub found: BTreeMap<Name, Version>,
    pub is_unconfined: bool,
    pub is_blind: bool,
    pub writes_to_git: bool,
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

    pub fn covers_all_at(&self, path: &[u8]) -> bool {
        name::steps(path).any(|step| self.folders.contains(step))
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
        }
    }
}

pub(super) struct TrailWriter {
    pub trail: Trail,
    file: File,
}

impl TrailWriter {
    pub fn create(folder: &Path, session: &str) -> io::Result<Self> {
        Ok(Self { trail: Trail::default(), file: File::create(Trail::file(folder, session))? })
    }

    pub fn note(&mut self, note: Note) -> io::Result<()> {
        self.file.write_all(&encode(&note).map_err(io::Error::other)?)?;
        self.trail.apply(note);
        Ok(())
    }
}
