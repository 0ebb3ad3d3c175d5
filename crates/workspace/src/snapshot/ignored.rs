//! Which paths are ignored: by git's rules, or because only tools write them.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use serde::{Deserialize, Serialize};

use super::name::{self, Name};
use crate::Workspace;
use crate::git::{Repository, users_excludes};
use crate::small_file::small_file;
use crate::walk::{GENERATED, USUALLY_BUILT, is_one_of, matcher};

/// Endings of files that editors and tools rewrite all day. They are not watched unless git tracks them.
const SCRATCH: [&str; 8] =
    [".pyc", ".swp", ".swo", ".DS_Store", ".eslintcache", ".tsbuildinfo", ".coverage", ".kate-swp"];

pub(crate) fn is_scratch(name: &[u8]) -> bool {
    SCRATCH.iter().any(|ending| name.ends_with(ending.as_bytes()))
}

/// Names that only build tools give to folders. Unlike [`USUALLY_BUILT`], they count only where a rule ignores them.
const ALSO_BUILT: [&str; 12] = [
    "_build",
    ".build",
    "obj",
    "htmlcov",
    ".nyc_output",
    ".svelte-kit",
    ".angular",
    ".terraform",
    ".zig-cache",
    ".stack-work",
    "Pods",
    ".nox",
];
/// Files by which tools mark a folder as theirs.
const TOOLS_MARKS: [&str; 3] = ["CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt"];

/// Whether `folder` has a name that build output often has, and source sometimes.
pub(super) fn has_build_name(folder: &[u8]) -> bool {
    is_one_of(name::path(name::split(folder).1).as_os_str(), &USUALLY_BUILT)
}

/// Whether the ignored folder at `place` holds what a tool can make again.
pub(crate) fn is_tools_folder(name: &OsStr, place: &Path) -> bool {
    is_named_as_output(name) || TOOLS_MARKS.iter().any(|mark| place.join(mark).exists())
}

fn is_named_as_output(name: &OsStr) -> bool {
    [&USUALLY_BUILT[..], &GENERATED, &ALSO_BUILT].iter().any(|names| is_one_of(name, names))
        || name.as_encoded_bytes().ends_with(b".egg-info")
}

pub(super) fn holds_rules(name: &[u8]) -> bool {
    matches!(name::split(name).1, b".gitignore" | b".ignore")
}

/// Whether a write to `name` can make files that were source look ignored, or look like build output.
pub(super) fn can_hide_files(name: &[u8]) -> bool {
    let is_mark = is_one_of(name::path(name::split(name).1).as_os_str(), &TOOLS_MARKS);
    holds_rules(name) || is_mark || name.ends_with(b".git/info/exclude")
}

/// The rules that one folder adds.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
struct Source {
    patterns: String,
    /// The rules of the folders above end here.
    is_repository: bool,
}

/// The rules as they once stood, by [`Ignored::key`]. Release 0.1 stored them by absolute folder.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Pinned {
    sources: BTreeMap<Name, Source>,
    tracked: BTreeSet<Name>,
}

struct Compiled {
    source: Source,
    matcher: Gitignore,
    is_fresh: bool,
}

pub(super) struct Ignored {
    root: PathBuf,
    /// The outermost folder whose rules count.
    top: PathBuf,
    in_git: bool,
    git: Option<Repository>,
    tracked: OnceCell<BTreeSet<Name>>,
    /// Folders with a build name that a command made, outside any repository.
    built: BTreeSet<Name>,
    pinned: Option<BTreeMap<Name, Source>>,
    compiled: HashMap<PathBuf, Compiled>,
    /// For each folder, the nearest one at or above it that has a say, so that depth alone costs nothing.
    with_say: HashMap<PathBuf, PathBuf>,
    folders: HashMap<Name, bool>,
    /// The length of the name of each folder's [`Self::output_folder`].
    outputs: HashMap<Name, Option<usize>>,
    marked: HashMap<Name, bool>,
    small: HashMap<Name, bool>,
}

impl Ignored {
    pub fn new(workspace: &Workspace, pinned: Option<Pinned>, built: BTreeSet<Name>) -> Self {
        let (root, git) = (workspace.root().to_owned(), workspace.git());
        let (tracked, pinned) = match pinned {
            Some(Pinned { sources, tracked }) => (tracked.into(), Some(sources)),
            None => (OnceCell::new(), None),
        };
        let top = git.as_ref().map_or_else(|| root.clone(), |git| git.top.clone());
        let (compiled, with_say, folders, outputs, marked, small) = Default::default();
        let mut rules = Self {
            root: root.clone(),
            top: top.clone(),
            in_git: git.is_some(),
            git,
            small,
            tracked,
            built,
            pinned,
            compiled,
            with_say,
            folders,
            outputs,
            marked,
        };
        // A repository that ignores the whole workspace, as one for a home folder does, has nothing to say about it.
        if root.ancestors().take_while(|folder| *folder != top).any(|folder| rules.verdict(folder, true).0) {
            (rules.top, rules.in_git) = (root, false);
        }
        rules
    }

    /// The rules on disk in and above the given `folders`.
    pub fn pin<'a>(&self, folders: impl Iterator<Item = &'a Name>) -> Pinned {
        let above = self.root.ancestors().take_while(|folder| folder.starts_with(&self.top)).map(Path::to_owned);
        let folders = folders.filter(|folder| !folder.is_empty()).map(|folder| self.root.join(name::path(folder)));
        let sources = above.chain(folders).map(|folder| (self.key(&folder), self.read(&folder)));
        Pinned {
            sources: sources.filter(|(_, source)| *source != Source::default()).collect(),
            tracked: self.tracked().clone(),
        }
    }

    /// The way from the workspace to a folder in or above it, which stays the same when the workspace is moved.
    fn key(&self, folder: &Path) -> Name {
        let steps_up = || self.root.ancestors().take_while(|above| *above != folder).count();
        folder.strip_prefix(&self.root).map_or_else(|_| "../".repeat(steps_up()).into_bytes().into(), name::of)
    }

    /// Files that git tracks although a rule covers them. Git reads its whole index for this, so ask it last.
    pub fn tracked(&self) -> &BTreeSet<Name> {
        self.tracked.get_or_init(|| self.git.as_ref().map(tracked_though_ignored).unwrap_or_default())
    }

    pub fn is_in_git(&self) -> bool {
        self.in_git
    }

    /// Ignore files may have changed since the last question.
    pub fn refresh(&mut self) {
        self.folders.clear();
        self.outputs.clear();
        self.with_say.clear();
        self.marked.retain(|_, is_marked| *is_marked);
        self.compiled.values_mut().for_each(|compiled| compiled.is_fresh = false);
    }

    pub fn covers_file(&mut self, file: &[u8]) -> bool {
        let is_covered = name::git_folder(file).is_some()
            || self.covers_folder(name::split(file).0)
            || self.verdict(&self.root.join(name::path(file)), false).0;
        is_covered && !self.tracked().contains(file)
    }

    pub fn covers_folder(&mut self, folder: &[u8]) -> bool {
        if folder.is_empty() {
            return false;
        } else if let Some(known) = self.folders.get(folder) {
            return *known;
        }
        let (parent, last) = name::split(folder);
        let is_tools_own = last == b".git" || is_one_of(name::path(last).as_os_str(), &GENERATED);
        let covered = is_tools_own || self.covers_folder(parent) || {
            let (ignored, in_repository) = self.verdict(&self.root.join(name::path(folder)), true);
            ignored
                || (!in_repository && has_build_name(folder) && (self.built.contains(folder) || self.is_marked(folder)))
        };
        self.folders.insert(folder.into(), covered);
        covered
    }

    /// The ignored folder that tools can make again, and that `folder` is or lies in.
    pub fn output_folder<'a>(&mut self, folder: &'a [u8]) -> Option<&'a [u8]> {
        let outside_git = name::git_folder(folder).map_or(folder, |git| name::split(git).0);
        self.output_length(outside_git).map(|length| &folder[..length])
    }

    /// Each folder's answer follows from its parent's, so a deep tree is gone through once.
    fn output_length(&mut self, folder: &[u8]) -> Option<usize> {
        if folder.is_empty() {
            return None;
        } else if let Some(known) = self.outputs.get(folder) {
            return *known;
        }
        let (parent, last) = name::split(folder);
        let length = self.output_length(parent).or_else(|| {
            let last = name::path(last).as_os_str();
            (self.covers_folder(folder) && (is_named_as_output(last) || self.is_marked(folder))).then_some(folder.len())
        });
        self.outputs.insert(folder.into(), length);
        length
    }

    /// Whether only its name says that `folder` may hold build output.
    pub fn is_built_by_name_alone(&mut self, folder: &[u8]) -> bool {
        has_build_name(folder) && !self.verdict(&self.root.join(name::path(folder)), true).1
    }

    /// Whether `folder` held at most `limit` entries when that was first asked after [`Self::forget_sizes`].
    pub fn is_small(&mut self, folder: &[u8], mut limit: usize) -> bool {
        let place = self.root.join(name::path(folder));
        *self.small.entry(folder.into()).or_insert_with(|| fits(&place, &mut limit))
    }

    pub fn forget_sizes(&mut self) {
        self.small.clear();
    }

    pub fn set_built(&mut self, folder: &[u8], is_built: bool) {
        _ = if is_built { self.built.insert(folder.into()) } else { self.built.remove(folder) };
        self.folders.clear();
        self.outputs.clear();
    }

    /// A folder keeps its mark once that was seen, so that it is still a tool's while it is being removed.
    fn is_marked(&mut self, folder: &[u8]) -> bool {
        let place = self.root.join(name::path(folder));
        *self.marked.entry(folder.into()).or_insert_with(|| TOOLS_MARKS.iter().any(|mark| place.join(mark).exists()))
    }

    /// Whether the nearest rule about `path` itself ignores it, and whether it lies in a repository.
    fn verdict(&mut self, path: &Path, is_folder: bool) -> (bool, bool) {
        let (mut ignored, mut below) = (None, path.to_owned());
        while let Some(parent) = below.parent() {
            below = self.nearest_with_say(parent);
            let folder = &*below;
            let Compiled { source, matcher, .. } = self.compile(folder);
            let found = matcher.matched(path.strip_prefix(folder).unwrap_or(path), is_folder);
            ignored = ignored.or((!found.is_none()).then(|| found.is_ignore()));
            let is_repository = source.is_repository;
            if is_repository || folder == self.top {
                return (ignored == Some(true), is_repository);
            }
        }
        (ignored == Some(true), false)
    }

    /// A folder has a say if it has rules, or if those above end there.
    fn nearest_with_say(&mut self, start: &Path) -> PathBuf {
        let (mut passed, mut nearest) = (Vec::new(), start.to_owned());
        for folder in start.ancestors() {
            if let Some(known) = self.with_say.get(folder) {
                nearest.clone_from(known);
                break;
            }
            passed.push(folder);
            if folder == self.top || folder.parent().is_none() || self.compile(folder).source != Source::default() {
                nearest = folder.to_owned();
                break;
            }
        }
        self.with_say.extend(passed.into_iter().map(|folder| (folder.to_owned(), nearest.clone())));
        nearest
    }

    fn compile(&mut self, folder: &Path) -> &Compiled {
        let compiled = match self.compiled.remove_entry(folder) {
            Some(fresh) if fresh.1.is_fresh => fresh,
            stale => {
                let source = match &self.pinned {
                    Some(sources) => sources
                        .get(&self.key(folder))
                        .or_else(|| sources.get(&name::of(folder)))
                        .cloned()
                        .unwrap_or_default(),
                    None => self.read(folder),
                };
                let unchanged = stale.map(|(_, stale)| stale).filter(|stale| stale.source == source);
                let matcher = unchanged.map_or_else(|| matcher(&source.patterns), |stale| stale.matcher);
                (folder.to_owned(), Compiled { source, matcher, is_fresh: true })
            }
        };
        self.compiled.entry(compiled.0).or_insert(compiled.1)
    }

    fn read(&self, folder: &Path) -> Source {
        let repository = folder.join(".git").exists().then(|| Repository::discover(folder)).flatten();
        let repository = repository.filter(|repository| repository.top == folder);
        // Later patterns win.
        let files = [
            repository.as_ref().and_then(|_| users_excludes()),
            repository.as_ref().map(|repository| repository.common_dir.join("info/exclude")),
            Some(folder.join(".gitignore")),
            (!self.in_git).then(|| folder.join(".ignore")),
        ];
        let texts: Vec<String> = files.iter().flatten().filter_map(|file| small_file(file)).collect();
        Source { patterns: texts.join("\n"), is_repository: repository.is_some() }
    }
}

/// Whether `folder` holds at most `room` entries, at any depth.
fn fits(folder: &Path, room: &mut usize) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().all(|entry| {
        let Some(left) = room.checked_sub(1) else { return false };
        *room = left;
        !entry.file_type().is_ok_and(|kind| kind.is_dir()) || fits(&entry.path(), room)
    })
}

pub(crate) fn tracked_though_ignored_in(workspace: &Workspace) -> Vec<PathBuf> {
    workspace.git().iter().flat_map(tracked_though_ignored).map(|path| name::path(&path).to_owned()).collect()
}

/// Without a working git these are taken for by-products, which small files survive.
fn tracked_though_ignored(git: &Repository) -> BTreeSet<Name> {
    let patterns =
        GENERATED.iter().map(|folder| format!("{folder}/")).chain(SCRATCH.iter().map(|end| format!("*{end}")));
    git.tracked_though_ignored(patterns).unwrap_or_default().iter().map(|path| name::of(path)).collect()
}
