//! Files that would run code outside the sandbox, or loosen it: compared after each command, and put back.
//!
//! A mount cannot guard a path that does not exist, nor one whose folder is swapped, and Landlock cannot guard anything
//! inside a writable folder. The change may have been the user's, so what was found is moved aside and never deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use signoff_workspace::git::{Position, Repository, is_shared_setting};
use signoff_workspace::{Rewritten, Workspace, is_gits_doing};

use crate::Policy;
use crate::paths::{is_under, outermost};

/// Each protected path is held in memory while a command runs. Settings and skills are far smaller.
const MAX_BYTES: u64 = 4 << 20;
/// Charged for each entry, which bounds their number too.
const ENTRY_BYTES: u64 = 1 << 10;

/// The protected paths that lie in `writable`: their real names, and each link on the way to them.
pub(crate) fn paths(policy: &Policy, writable: &[PathBuf]) -> Vec<PathBuf> {
    let in_git = |folder: &PathBuf| ["hooks", "config", "config.worktree", "commondir"].map(|name| folder.join(name));
    // In a linked worktree or a submodule this file says where the git folder is.
    let pointer = Some(policy.workspace.join(".git")).filter(|path| path.is_file());
    let named = policy.git_folders.iter().flat_map(in_git).chain(pointer).chain(policy.protected_paths.iter().cloned());

    // They share most of their way, so each step of it is looked at once.
    let (mut paths, mut plain_steps) = (Vec::new(), BTreeSet::new());
    for path in named {
        let mut real = PathBuf::new();
        for part in &path {
            real.push(part);
            if plain_steps.contains(real.as_os_str()) {
                continue;
            }
            if real.is_symlink() {
                paths.push(real.clone());
                real = real.canonicalize().unwrap_or(real);
            } else {
                plain_steps.insert(real.as_os_str().to_owned());
            }
        }
        paths.push(real);
    }
    paths.retain(|path| is_under(path, writable) && !policy.workspace.starts_with(path));
    paths.sort();
    paths.dedup();
    paths
}

/// Whether `command` names git. A script that runs it finds every protected path closed.
pub(crate) fn runs_git(command: &str) -> bool {
    command.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).any(|word| word == "git")
}

/// Whether git may bring another version of this protected path. It could not switch branches otherwise.
pub(crate) fn is_open_to_git(path: &Path, policy: &Policy) -> bool {
    is_shared_setting(path, &policy.workspace, &policy.home)
        && !policy.git_folders.is_empty()
        && Node::of(path).is_some()
}

/// The protected paths as they should be.
pub(crate) struct Baseline {
    paths: Vec<PathBuf>,
    /// The outermost of them.
    guarded: Vec<Guarded>,
    /// Whether those that exist are mounted read-only.
    are_mounted: bool,
    workspace: Option<Workspace>,
    /// Those that were left writable for git, and where the repository stood before it ran.
    open_to_git: Option<(Vec<PathBuf>, Position)>,
}

struct Guarded {
    path: PathBuf,
    content: Node,
    /// The inode of its folder.
    folder: Option<u64>,
}

#[derive(PartialEq)]
enum Node {
    Missing,
    File { mode: u32, bytes: Vec<u8> },
    Link(PathBuf),
    Folder(Vec<(PathBuf, Node)>),
}

impl Baseline {
    pub fn take(workspace: Option<Workspace>, paths: Vec<PathBuf>, are_mounted: bool) -> Self {
        let guard = |path: PathBuf| Some(Guarded { content: Node::of(&path)?, folder: folder_of(&path), path });
        let guarded = outermost(paths.clone()).into_iter().filter_map(guard).collect();
        Self { guarded, paths, are_mounted, workspace, open_to_git: None }
    }

    /// From now on a change to `paths` stays if git brought it.
    pub fn open_to_git(&mut self, paths: Vec<PathBuf>) {
        let git = self.workspace.as_ref().and_then(Workspace::git);
        let position = git.and_then(|git| git.position().ok()).unwrap_or_default();
        self.open_to_git = Some((paths, position));
    }

    pub fn accept(&mut self) {
        let open = self.open_to_git.take();
        *self = Self::take(self.workspace.take(), std::mem::take(&mut self.paths), self.are_mounted);
        open.into_iter().for_each(|(paths, _)| self.open_to_git(paths));
    }

    /// Returns each path that had changed, with where its new content now is, if it had any.
    pub fn restore(&mut self, keep_in: &Path) -> Vec<(PathBuf, io::Result<Option<PathBuf>>)> {
        // The files went with their folder, and putting them back would start a second project at the old path.
        if self.workspace.as_ref().is_none_or(|workspace| workspace.require_in_place().is_err()) {
            return Vec::new();
        }
        let has_changed = |guarded: &&Guarded| {
            let can_be_mounted = matches!(guarded.content, Node::File { .. } | Node::Folder(_));
            // Under a mount, only the user can have changed it.
            let was_mounted = self.are_mounted && can_be_mounted && !self.is_open(&guarded.path);
            let was_safe = was_mounted && folder_of(&guarded.path) == guarded.folder;
            !was_safe && Node::of(&guarded.path).as_ref() != Some(&guarded.content)
        };
        let changed: Vec<_> = self.guarded.iter().filter(has_changed).collect();
        let unexplained = changed.iter().filter(|guarded| !self.came_from_git(guarded));
        let restored = unexplained.map(|guarded| (guarded.path.clone(), guarded.put_back(keep_in))).collect();
        if !changed.is_empty() {
            self.accept();
        }
        restored
    }

    fn is_open(&self, path: &Path) -> bool {
        self.open_to_git.as_ref().is_some_and(|(open, _)| open.iter().any(|open| open == path))
    }

    fn came_from_git(&self, guarded: &Guarded) -> bool {
        let (Some(workspace), Some((_, before))) = (&self.workspace, &self.open_to_git) else { return false };
        let top = workspace.git().and_then(|git| Repository::discover(&git.top));
        let (Some(git), Some(now), true) = (top, Node::of(&guarded.path), self.is_open(&guarded.path)) else {
            return false;
        };
        let [mut old, mut new] = [&guarded.content, &now].map(|node| node.files(&guarded.path));
        let paths: BTreeSet<PathBuf> = old.keys().chain(new.keys()).cloned().collect();
        let mut files = Vec::new();
        for path in paths {
            let (before, after) = (old.remove(&path), new.remove(&path));
            if before == after {
                continue;
            }
            // A hook's script may lie in such a folder, and runs without being trusted again.
            let is_closed = self.paths.iter().any(|inner| path.starts_with(inner) && !self.is_open(inner));
            let Some(relative) = path.strip_prefix(&git.top).ok().filter(|_| !is_closed) else { return false };
            files.push(Rewritten { path: relative.as_os_str().as_encoded_bytes().into(), before, after });
        }
        is_gits_doing(&git, before, &files)
    }
}

impl Guarded {
    fn put_back(&self, keep_in: &Path) -> io::Result<Option<PathBuf>> {
        // If a folder on the way has become a link, the link goes: what it leads to is not ours to touch.
        let in_the_way = |above: &&Path| above.symlink_metadata().is_ok_and(|metadata| !metadata.is_dir());
        let intruder = self.path.ancestors().filter(in_the_way).last().unwrap_or(&self.path);
        let kept = intruder.symlink_metadata().is_ok().then(|| move_aside(intruder, keep_in)).transpose()?;
        if let Some(folder) = self.path.parent().filter(|_| self.content != Node::Missing) {
            fs::create_dir_all(folder)?;
        }
        self.content.write(&self.path)?;
        Ok(kept)
    }
}

fn move_aside(path: &Path, keep_in: &Path) -> io::Result<PathBuf> {
    let move_into = |parent: &Path| {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix("put-back-").tempdir_in(parent)?;
        let name = path.file_name().unwrap_or_default();
        fs::rename(path, folder.path().join(name))?;
        Ok(folder.keep().join(name))
    };
    // The scratch folder may be on another file system.
    move_into(keep_in).or_else(|error: io::Error| move_into(path.parent().ok_or(error)?))
}

fn folder_of(path: &Path) -> Option<u64> {
    Some(path.parent()?.metadata().ok()?.ino())
}

impl Node {
    /// `None` if it is too large, unreadable, or holds something that is not a file.
    fn of(path: &Path) -> Option<Self> {
        Self::read(path, &mut { MAX_BYTES })
    }

    fn read(path: &Path, budget: &mut u64) -> Option<Self> {
        let Ok(metadata) = path.symlink_metadata() else { return Some(Self::Missing) };
        *budget = budget.checked_sub(ENTRY_BYTES + if metadata.is_file() { metadata.len() } else { 0 })?;
        if metadata.is_symlink() {
            return fs::read_link(path).ok().map(Self::Link);
        }
        if metadata.is_file() {
            return Some(Self::File { mode: metadata.mode(), bytes: fs::read(path).ok()? });
        }
        let child = |entry: fs::DirEntry| Some((entry.file_name().into(), Self::read(&entry.path(), budget)?));
        let mut children: Vec<(PathBuf, _)> = fs::read_dir(path).ok()?.flatten().map(child).collect::<Option<_>>()?;
        children.sort_by(|a, b| a.0.cmp(&b.0));
        Some(Self::Folder(children))
    }

    /// The content of each file and the target of each link, if this is at `path`.
    fn files(&self, path: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
        match self {
            Self::Missing => BTreeMap::new(),
            Self::File { bytes, .. } => BTreeMap::from([(path.into(), bytes.clone())]),
            Self::Link(target) => BTreeMap::from([(path.into(), target.as_os_str().as_encoded_bytes().into())]),
            Self::Folder(children) => children.iter().flat_map(|(name, child)| child.files(&path.join(name))).collect(),
        }
    }

    fn write(&self, path: &Path) -> io::Result<()> {
        match self {
            Self::Missing => Ok(()),
            Self::Link(target) => symlink(target, path),
            Self::File { mode, bytes } => {
                let mut file = fs::File::create_new(path)?;
                io::Write::write_all(&mut file, bytes)?;
                file.set_permissions(Permissions::from_mode(*mode))
            }
            Self::Folder(children) => {
                fs::create_dir(path)?;
                children.iter().try_for_each(|(name, child)| child.write(&path.join(name)))
            }
        }
    }
}
