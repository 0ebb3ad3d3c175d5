//! One change to one path, and the chain of those that a path went through.

use std::collections::BTreeMap;

use signoff_protocol::Change;

use super::name::{self, Name};
use super::version::{Kind, Version, is_folder, same};

/// Endings of files that tools make again.
const OUTPUT_ENDINGS: [&str; 15] = [
    ".o", ".a", ".lo", ".so", ".dylib", ".dll", ".exe", ".class", ".d", ".gcda", ".gcno", ".profraw", ".log", ".pid",
    ".lock",
];
/// A deleted folder of ignored files with more entries than this is shown as one.
const MAX_UNBUNDLED: usize = 20;

/// What a path is to its project. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Not ignored, or named by the plan or by a file tool.
    Source = 0,
    /// Ignored, and made by a command or a build tool.
    Output = 1,
    /// Ignored, and the user's: settings, a database, a repository's history.
    Data = 2,
}

/// Who made a change. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Agent = 0,
    /// Nothing witnessed the step, so this is the agent's unless somebody saved the file meanwhile.
    Unseen = 1,
    /// Somebody else had a hand in it, or is likely to have had.
    Contested = 2,
    /// It came with a switch, rebase, merge or stash.
    Git = 3,
    /// Somebody else made it while a command ran.
    Another = 4,
}

impl Author {
    pub(super) const ALL: [Self; 5] = [Self::Agent, Self::Unseen, Self::Contested, Self::Git, Self::Another];

    pub fn is_signoffs(self) -> bool {
        matches!(self, Self::Agent | Self::Unseen)
    }

    pub fn is_in_doubt(self) -> bool {
        matches!(self, Self::Unseen | Self::Contested)
    }
}

impl Class {
    pub(super) const ALL: [Self; 3] = [Self::Source, Self::Output, Self::Data];
}

pub(super) fn is_output_file(path: &[u8]) -> bool {
    OUTPUT_ENDINGS.iter().any(|ending| path.ends_with(ending.as_bytes()))
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Edit {
    pub id: i64,
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub class: Class,
    pub author: Author,
    /// It has not been held to the plan yet, or it strayed and nobody has ruled on it.
    pub is_open: bool,
    /// Undo has gone past it and left it standing.
    pub is_skipped: bool,
    /// It took away uncommitted lines that the user had written.
    pub discards: bool,
    /// When its step began.
    pub began: Option<i64>,
}

impl Edit {
    pub fn new(before: Option<Version>, after: Option<Version>, class: Class) -> Self {
        let author = Author::Agent;
        Self { id: 0, before, after, class, author, is_open: false, is_skipped: false, discards: false, began: None }
    }

    /// Whether undo may take it back.
    pub fn is_revertible(&self) -> bool {
        self.author == Author::Agent || (self.author == Author::Unseen && !self.is_open)
    }
}

/// The edits of one path, oldest first. Never empty.
#[derive(Debug, Clone)]
pub(super) struct Chain(pub Vec<Edit>);

pub(super) type Chains = BTreeMap<Name, Chain>;

impl Chain {
    pub fn before(&self) -> Option<Version> {
        self.0.first()?.before
    }

    pub fn after(&self) -> Option<Version> {
        self.0.last()?.after
    }

    /// The weightiest among its edits.
    pub fn class(&self) -> Class {
        let has = |class: &Class| self.0.iter().any(|edit| edit.class == *class);
        [Class::Source, Class::Data].into_iter().find(has).unwrap_or(Class::Output)
    }

    pub fn change(&self) -> Change {
        change(self.before(), self.after())
    }

    /// Whether nobody else changed the path between two of its edits.
    pub fn is_unbroken(&self) -> bool {
        self.0.windows(2).all(|pair| same(pair[0].after, pair[1].before))
    }
}

/// The chains of those edits that are `wanted`.
pub(super) fn only(chains: &Chains, wanted: impl Fn(&Edit) -> bool) -> Chains {
    let thinned = chains.iter().map(|(path, chain)| (path, Chain(chain.0.iter().copied().filter(&wanted).collect())));
    thinned.filter(|(_, chain)| !chain.0.is_empty()).map(|(path, chain)| (path.clone(), chain)).collect()
}

pub(super) fn leaf(version: Option<Version>) -> Option<Version> {
    version.filter(|version| version.kind != Kind::Folder)
}

/// What it comes to for someone who sees only files and links. A folder whose entries are unknown stands for them.
pub(super) fn change(before: Option<Version>, after: Option<Version>) -> Change {
    match (leaf(before), leaf(after)) {
        (None, None) if before.is_some_and(|folder| folder.is_unlisted()) && after.is_none() => Change::Deleted,
        (before, after) if same(before, after) => Change::Untouched,
        (None, _) => Change::Created,
        (_, None) => Change::Deleted,
        _ => Change::Modified,
    }
}

/// The folder that stands for `path` where it is shown: a repository's history, or ignored data with many entries.
pub(super) fn bundle_of<'a>(path: &'a [u8], chains: &Chains) -> Option<&'a [u8]> {
    name::steps(name::split(path).0).find(|folder| {
        let came_or_went = |chain: &Chain| is_folder(chain.before()) != is_folder(chain.after());
        let is_large = || name::below(chains, folder).nth(MAX_UNBUNDLED).is_some();
        name::split(folder).1 == b".git"
            || chains
                .get(*folder)
                .is_some_and(|chain| chain.class() == Class::Data && came_or_went(chain) && is_large())
    })
}
