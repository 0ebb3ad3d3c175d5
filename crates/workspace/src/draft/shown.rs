//! A draft's changes as a card, a receipt and proof take them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use signoff_protocol::{Change, FileDiff};

use super::base::{Start, Stat};
use super::role::Role;
use super::{DraftFiles, Touched};
use crate::git::{Difference, Versions};
use crate::renames::with_renames;
use crate::{Report, Revision, diff};

/// Past this, a card lists files without their lines. It is one event in the log.
const MAX_CARD_BYTES: usize = 2 << 20;
/// Both versions of each file are held in memory for proof.
const MAX_COMPARED_BYTES: usize = 128 << 20;
/// A number that JavaScript holds exactly.
const REVISION_BYTES: usize = 6;

impl DraftFiles {
    /// All that applying it changes, but for installed packages.
    pub fn diffs(&self) -> Vec<FileDiff> {
        self.diffs_of(|role| role != Role::Dependency)
    }

    /// The same for a reader, to whom a rename is one change.
    pub fn diffs_with_renames(&self) -> Vec<FileDiff> {
        let content = |file: &FileDiff| self.contents(&file.path).into_iter().flatten().next();
        within_room(with_renames(self.diffs(), content))
    }

    /// The folders of installed packages that it changes.
    pub fn dependencies(&self) -> Vec<String> {
        let folders: BTreeSet<_> = self.with_role(Role::Dependency).map(|file| packages_folder(&file.path)).collect();
        folders.into_iter().map(|folder| folder.to_string_lossy().into_owned()).collect()
    }

    /// The real paths that applying it writes to, but for installed packages.
    pub fn targets(&self) -> Vec<PathBuf> {
        let files = self.changes.iter().filter(|file| file.role != Role::Dependency);
        files.map(|file| self.origin.root().join(&file.path)).collect()
    }

    pub fn written_by_tools(&self) -> Vec<String> {
        self.changes.iter().filter(|file| self.base.wanted.contains(&file.path)).map(Touched::name).collect()
    }

    pub fn report(&self) -> Report {
        let old_data = || self.with_role(Role::Data).filter(|file| file.start != Start::Absent);
        Report {
            files: self.diffs_of(|role| role == Role::Source),
            ignored_changed: old_data().filter(|file| file.now.is_some()).map(Touched::name).collect(),
            ignored_deleted: old_data().filter(|file| file.now.is_none()).map(Touched::name).collect(),
            ..Report::default()
        }
    }

    pub fn difference(&self) -> Difference {
        let (mut difference, mut room) = (Difference::default(), MAX_COMPARED_BYTES);
        for file in self.with_role(Role::Source) {
            let is_link = [file.start.stat(), file.now].iter().flatten().any(|stat| stat.is_link);
            let sides = self.sides(file).filter(|_| !is_link);
            let left = sides.as_ref().and_then(|sides| room.checked_sub(sides.iter().flatten().map(Vec::len).sum()));
            room = left.unwrap_or(room);
            match sides.filter(|_| left.is_some()) {
                Some([old, new]) if old == new => {}
                Some([old, new]) => difference.files.push(Versions { path: file.name(), old, new }),
                None => difference.passed_over.push(file.name()),
            }
        }
        difference
    }

    /// A changed file before and now. `None` where there is no file, or it cannot be had.
    pub fn contents(&self, path: &str) -> [Option<Vec<u8>>; 2] {
        let found = self.changes.binary_search_by(|file| file.path.as_path().cmp(path.as_ref()));
        found.ok().and_then(|index| self.sides(&self.changes[index])).unwrap_or_default()
    }

    /// It follows from the content alone, so a draft that is opened again has the same one.
    pub fn revision(&self) -> Revision {
        let mut hasher = blake3::Hasher::new();
        for file in &self.changes {
            let content = file.now.filter(|_| file.role != Role::Dependency).and_then(|now| self.written(file, now));
            let time = file.now.filter(|_| content.is_none()).map(|now| now.modified);
            let facts = (&file.path, file.now.map(|now| (now.is_link, now.mode, now.size)), time);
            hasher.update(format!("{facts:?}").as_bytes()).update(&content.unwrap_or_default());
        }
        let number =
            hasher.finalize().as_bytes()[..REVISION_BYTES].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte));
        Revision { number, changed_last: None }
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &Touched> {
        self.changes.iter().filter(move |file| file.role == role)
    }

    fn diffs_of(&self, wanted: impl Fn(Role) -> bool) -> Vec<FileDiff> {
        self.changes.iter().filter(|file| wanted(file.role)).map(|file| self.diff(file)).collect()
    }

    fn diff(&self, file: &Touched) -> FileDiff {
        let was = file.start.stat();
        let as_text = |content: Option<Vec<u8>>, stat: Option<Stat>| match stat {
            Some(stat) if stat.is_link => content.map(|target| [b"A link to ", &target[..], b"\n"].concat()),
            _ => content,
        };
        let [old, new] = self.sides(file).unwrap_or_default();
        let mut shown = diff(&file.name(), as_text(old, was).as_deref(), as_text(new, file.now).as_deref());
        shown.change = match (file.start, file.now) {
            (_, None) => Change::Deleted,
            (Start::Absent, _) => Change::Created,
            _ => Change::Modified,
        };
        if let Some((was, now)) =
            was.zip(file.now).filter(|(was, now)| was.mode != now.mode && was.is_link == now.is_link)
        {
            shown.hunks.insert_str(0, &format!("\\ Mode {:o} becomes {:o}\n", was.mode, now.mode));
        }
        shown
    }

    /// `None` if one of them cannot be had.
    fn sides(&self, file: &Touched) -> Option<[Option<Vec<u8>>; 2]> {
        let old = match file.start {
            Start::Absent => None,
            Start::Was { .. } => Some(self.base.content(&file.path).ok()??),
            // Applying it would put the draft's file in the place of this one.
            Start::Unknown => {
                let place = self.origin.reach(&self.origin.root().join(&file.path)).ok()?;
                Stat::at(&place).and_then(|stat| stat.content(&place).ok()?)
            }
        };
        let new = match file.now {
            Some(now) => Some(self.written(file, now)?),
            None => None,
        };
        Some([old, new])
    }

    fn written(&self, file: &Touched, now: Stat) -> Option<Vec<u8>> {
        now.content(&self.layer.top.join(&file.path)).ok()?
    }
}

fn within_room(mut files: Vec<FileDiff>) -> Vec<FileDiff> {
    let mut room = MAX_CARD_BYTES;
    for file in &mut files {
        match room.checked_sub(file.hunks.len()) {
            Some(left) => room = left,
            None => file.hunks = "\\ The draft is too large to show every file's lines\n".into(),
        }
    }
    files
}

/// Such as `web/node_modules`.
pub(super) fn packages_folder(path: &Path) -> &Path {
    let is_named_so = |folder: &&Path| folder.file_name().is_some_and(super::scan::holds_packages);
    let outermost = path.ancestors().skip(1).filter(is_named_so).last();
    outermost.or_else(|| path.iter().next().map(Path::new)).unwrap_or(path)
}
