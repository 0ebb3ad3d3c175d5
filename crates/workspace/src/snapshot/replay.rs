//! Working out what files would hold if nothing but git had changed them.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::merge::merge;
use super::name::Name;
use crate::git::{Activity, Move, MoveKind, Position, Repository};
use crate::text::is_binary;

/// `None` is a file that does not exist.
pub(super) type Text = Option<Vec<u8>>;

/// Git may convert line ends as it checks files out, so texts are compared without them.
pub(super) fn plain(text: Text) -> Text {
    text.map(|bytes| if is_binary(&bytes) { bytes } else { bytes.replace("\r\n", "\n") })
}

/// One file's way from one text to another.
#[derive(Clone)]
pub(super) struct Delta {
    pub old: Text,
    pub new: Text,
}

impl Delta {
    /// `None` if `text` differs from the old one in the same lines.
    fn applied_to(&self, text: &Text) -> Option<Text> {
        if *text == self.old || *text == self.new {
            return Some(self.new.clone());
        }
        merge(self.old.as_ref()?, text.as_ref()?, self.new.as_ref()?).map(Some)
    }

    pub fn is_in(&self, text: &Text) -> bool {
        self.applied_to(text).as_ref() == Some(text)
    }

    fn taken_out_of(&self, text: &Text) -> Option<Text> {
        Self { old: self.new.clone(), new: self.old.clone() }.applied_to(text)
    }
}

/// A change of the agent's that went into a commit or a stash before any look saw it. Git cannot make it its own by
/// bringing it back.
#[derive(Clone)]
pub(super) struct Recorded {
    pub path: Name,
    pub delta: Delta,
    /// It was made in the step that is being replayed.
    pub is_new: bool,
}

/// What one session's steps hand on to each other.
#[derive(Default)]
pub(super) struct GitMemory {
    /// Of `turn`. By the next one, the user has seen the receipt.
    pub recorded: Vec<Recorded>,
    pub turn: u64,
}

pub(super) struct Replayed<'a> {
    pub path: &'a [u8],
    /// From before the step, to as git alone would have left it.
    pub text: Text,
    pub after: Text,
    /// Some move explains a change to it, if only of its mode.
    pub was_moved: bool,
}

impl<'a> Replayed<'a> {
    pub fn new(path: &'a [u8], before: Text, after: Text) -> Self {
        Self { path, text: plain(before), after: plain(after), was_moved: false }
    }

    fn follow(&mut self, delta: &Delta, kind: MoveKind, recorded: &[Recorded]) {
        if kind == MoveKind::Possible && !delta.is_in(&self.after) {
            return;
        }
        let own = recorded.iter().filter(|own| *own.path == *self.path && (kind == MoveKind::Head || !own.is_new));
        // The move may start from a commit that the agent made in this step, and replace the very lines of that.
        let after_own = || own.clone().find_map(|own| delta.applied_to(&own.delta.applied_to(&self.text)?));
        let Some(mut next) = delta.applied_to(&self.text).or_else(after_own) else { return };
        for Recorded { delta: own, .. } in own {
            if own.is_in(&next) && !own.is_in(&self.text) {
                next = own.taken_out_of(&next).unwrap_or_else(|| self.text.clone());
            }
        }
        (self.text, self.was_moved) = (next, true);
    }
}

/// Some moves, each with the files that it changes.
pub(super) struct Replay<'a> {
    git: &'a Repository,
    moves: Vec<(Move, HashSet<Name>)>,
}

impl<'a> Replay<'a> {
    pub fn of(git: &'a Repository, moves: Vec<Move>) -> Self {
        let with_files = |moved: Move| Some((git.files_changed_by(&moved).ok()?, moved)).map(|(files, it)| (it, files));
        Self { git, moves: moves.into_iter().filter_map(with_files).collect() }
    }

    pub fn concerns(&self, path: &[u8]) -> bool {
        self.moves.iter().any(|(_, files)| files.contains(path))
    }

    pub fn surely_changes(&self, path: &[u8]) -> bool {
        self.moves.iter().any(|(moved, files)| moved.kind != MoveKind::Possible && files.contains(path))
    }

    pub fn run(&self, files: &mut [Replayed<'_>], recorded: &[Recorded]) {
        for (moved, changed) in &self.moves {
            let files: Vec<_> = files.iter_mut().filter(|file| changed.contains(file.path)).collect();
            let paths: Vec<&[u8]> = files.iter().map(|file| file.path).collect();
            for (file, delta) in files.into_iter().zip(deltas(self.git, moved, &paths)) {
                file.follow(&delta, moved.kind, recorded);
            }
        }
    }
}

/// What `moved` does to each of `paths`. Empty if git cannot say.
pub(super) fn deltas(git: &Repository, moved: &Move, paths: &[&[u8]]) -> Vec<Delta> {
    let texts = |commit: &Option<String>| match commit {
        Some(commit) if !paths.is_empty() => git.files_in(commit, paths).unwrap_or_default(),
        _ => vec![None; paths.len()],
    };
    let sides = texts(&moved.from).into_iter().zip(texts(&moved.to));
    sides.map(|(old, new)| Delta { old: plain(old), new: plain(new) }).collect()
}

/// A file's content before a command and after it.
pub struct Rewritten {
    /// Relative to the repository's folder.
    pub path: Name,
    pub before: Text,
    pub after: Text,
}

/// Whether all that happened to `files` since the repository stood at `before` is what git brought.
pub fn is_gits_doing(git: &Repository, before: &Position, files: &[Rewritten]) -> bool {
    let Ok(after) = git.position() else { return false };
    let activity = Activity::between(git, before, &after);
    let mut replayed: Vec<_> =
        files.iter().map(|it| Replayed::new(&it.path, it.before.clone(), it.after.clone())).collect();
    let paths: Vec<&[u8]> = files.iter().map(|file| &*file.path).collect();
    let moves = activity.moves().into_iter().chain(activity.squashed(&paths)).collect();
    Replay::of(git, moves).run(&mut replayed, &[]);
    let is_in_conflict = |path: &[u8]| before.conflicts.contains(path) || after.conflicts.contains(path);
    replayed.iter().all(|file| (file.was_moved && file.text == file.after) || is_in_conflict(file.path))
}
