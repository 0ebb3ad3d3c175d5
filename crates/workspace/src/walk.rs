//! The files of a tree that are worth looking at, and what was passed over.
//!
//! The `ignore` crate's own walker waits forever on an ignore file that is a pipe, and cannot say what it ignored.

use std::collections::{HashMap, VecDeque};
use std::ffi::OsStr;
use std::fs::{self, DirEntry};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, iter};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rayon::prelude::*;

use crate::git::{Repository, users_excludes};
use crate::small_file::small_file;

/// Past this a tree is a home folder or a data set, and walking on would only cost time.
pub(crate) const MAX_FILES: usize = 200_000;
/// Folders that are listed between two looks at that limit.
const BATCH: usize = 256;

/// Folders that only tools write to, whether or not an ignore file says so.
pub const GENERATED: [&str; 14] = [
    "node_modules",
    "__pycache__",
    ".venv",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".gradle",
    ".next",
    ".nuxt",
    ".turbo",
    ".parcel-cache",
    ".dart_tool",
];

/// Folders that usually hold build output. In a repository, only its ignore rules say whether they do.
pub const USUALLY_BUILT: [&str; 6] = ["target", "build", "dist", "venv", "coverage", ".cache"];

pub(crate) fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    File,
    /// Not followed.
    Link,
    /// A pipe, socket or device.
    Special,
    IgnoredFile,
    IgnoredFolder,
    UnreadableFolder,
}

pub(crate) struct Walked {
    /// Absolute and sorted.
    pub entries: Vec<(PathBuf, Kind)>,
    pub cut_short: bool,
}

/// At most `limit` entries under `folder`. Outside a repository, ignore files count from `workspace` down.
pub(crate) fn tree(folder: &Path, workspace: &Path, limit: usize) -> Walked {
    let repository_top = Repository::discover(folder).map(|repository| repository.top);
    let top = repository_top.as_deref().or(Some(workspace).filter(|it| folder.starts_with(it))).unwrap_or(folder);
    let walk = Walk { in_git: repository_top.is_some(), limit };

    let mut queue = VecDeque::from([Folder { path: folder.to_owned(), rules_above: Rules::above(folder, top) }]);
    let mut entries = Vec::new();
    // Breadth first, so that the limit cuts off the depths of a tree, and the same ones every time.
    while !queue.is_empty() && entries.len() <= limit {
        let batch: Vec<Folder> = queue.drain(..queue.len().min(BATCH)).collect();
        let listings: Vec<_> = batch.par_iter().map(|folder| walk.list(folder)).collect();
        for (folder, listing) in batch.into_iter().zip(listings) {
            match listing {
                Ok(listing) => {
                    entries.extend(listing.entries);
                    queue.extend(listing.folders);
                }
                Err(_) => entries.push((folder.path, Kind::UnreadableFolder)),
            }
        }
    }
    let cut_short = entries.len() > limit;
    entries.truncate(limit);
    entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Walked { entries, cut_short }
}

struct Walk {
    in_git: bool,
    limit: usize,
}

struct Folder {
    path: PathBuf,
    rules_above: Rules,
}

#[derive(Default)]
struct Listing {
    entries: Vec<(PathBuf, Kind)>,
    folders: Vec<Folder>,
}

impl Walk {
    fn list(&self, folder: &Folder) -> io::Result<Listing> {
        let found = fs::read_dir(&folder.path)?.take(self.limit + 1).collect::<io::Result<Vec<DirEntry>>>()?;
        let mut found: Vec<_> = found.into_iter().map(|entry| (entry.file_name(), entry)).collect();
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let rules = folder.rules_above.entering(&folder.path, |wanted| found.iter().any(|(name, _)| name == wanted));

        let mut listing = Listing::default();
        for (name, entry) in found.iter().filter(|(name, _)| name != ".git") {
            // It was removed meanwhile.
            let Ok(file_type) = entry.file_type() else { continue };
            let path = entry.path();
            let is_built = || is_one_of(name, &GENERATED) || (!self.in_git && is_one_of(name, &USUALLY_BUILT));
            let kind = match (file_type.is_dir(), rules.ignore(&path, file_type.is_dir())) {
                (true, false) if !is_built() => {
                    listing.folders.push(Folder { path, rules_above: rules.clone() });
                    continue;
                }
                (true, _) => Kind::IgnoredFolder,
                (false, true) => Kind::IgnoredFile,
                _ if file_type.is_file() => Kind::File,
                _ if file_type.is_symlink() => Kind::Link,
                _ => Kind::Special,
            };
            listing.entries.push((path, kind));
        }
        Ok(listing)
    }
}

/// The ignore rules of a folder and of those above it, nearest first.
#[derive(Clone, Default)]
pub(crate) struct Rules(Option<Arc<Layer>>);

struct Layer {
    folder: PathBuf,
    matcher: Gitignore,
    above: Rules,
}

impl Rules {
    /// Those from `top` down to the parent of `folder`. Whoever asks for an ignored folder wants what is in it, so
    /// the rules that ignore it are dropped.
    pub fn above(folder: &Path, top: &Path) -> Self {
        Self::above_from(folder, top, |_| true)
    }

    /// The same, from those ignore files whose name `counts`.
    fn above_from(folder: &Path, top: &Path, counts: fn(&str) -> bool) -> Self {
        let way_up: Vec<&Path> = folder.ancestors().take_while(|step| step.starts_with(top)).collect();
        way_up.windows(2).rev().fold(Self::default(), |rules, pair| {
            let (child, parent) = (pair[0], pair[1]);
            let rules = rules.entering(parent, |name| counts(name) && parent.join(name).exists());
            if rules.ignore(child, true) { Self::default() } else { rules }
        })
    }

    /// These and the rules of `folder`, of which `holds` says whether it has an entry of a name.
    fn entering(&self, folder: &Path, holds: impl Fn(&str) -> bool) -> Self {
        self.entering_as(folder, folder, holds)
    }

    /// The same for a draft, whose `folder` goes by the name `named`.
    pub fn entering_as(&self, folder: &Path, named: &Path, holds: impl Fn(&str) -> bool) -> Self {
        let repository = holds(".git").then(|| Repository::discover(named)).flatten().filter(|it| it.top == named);
        let above = if repository.is_some() { Self::default() } else { self.clone() };
        let excludes = repository
            .into_iter()
            .flat_map(|repository| users_excludes().into_iter().chain([repository.common_dir.join("info/exclude")]));
        let own = [".gitignore", ".ignore"].into_iter().filter(|name| holds(name)).map(|name| folder.join(name));
        // Later patterns win.
        let texts: Vec<String> = excludes.chain(own).filter_map(|file| small_file(&file)).collect();
        if texts.is_empty() {
            return above;
        }
        Self(Some(Arc::new(Layer { folder: named.to_owned(), matcher: matcher(&texts.join("\n")), above })))
    }

    pub fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        let layers = iter::successors(self.0.as_deref(), |layer| layer.above.0.as_deref());
        let mut verdicts =
            layers.map(|layer| layer.matcher.matched(path.strip_prefix(&layer.folder).unwrap_or(path), is_folder));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// What git ignores in one workspace, for a caller that makes its own way down from the top.
pub struct GitRules {
    workspace: PathBuf,
    repository_top: Option<PathBuf>,
    by_folder: HashMap<PathBuf, Rules>,
}

impl GitRules {
    pub fn of(workspace: &Path) -> Self {
        let repository_top = Repository::discover(workspace).map(|repository| repository.top);
        Self { workspace: workspace.to_owned(), repository_top, by_folder: HashMap::new() }
    }

    pub fn is_in_git(&self) -> bool {
        self.repository_top.is_some()
    }

    /// Whether a rule ignores the relative `path` itself. Its folder is taken not to be ignored.
    pub fn ignore(&mut self, path: &Path, is_folder: bool) -> bool {
        let (path, top) = (self.workspace.join(path), self.repository_top.as_ref().unwrap_or(&self.workspace));
        let Some(folder) = path.parent() else { return false };
        let is_gits = |name: &str| name != ".ignore";
        let rules = self.by_folder.entry(folder.to_owned()).or_insert_with(|| {
            Rules::above_from(folder, top, is_gits).entering(folder, |name| is_gits(name) && folder.join(name).exists())
        });
        rules.ignore(&path, is_folder)
    }
}

/// For paths that are relative to the folder whose `patterns` these are.
pub(crate) fn matcher(patterns: &str) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    // Git passes over a pattern that it cannot read, too.
    patterns.lines().for_each(|line| _ = builder.add_line(None, line));
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
