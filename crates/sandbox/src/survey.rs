//! Which files the path rules deny. Rules are patterns and the kernel wants paths, so the tree has to be searched.
//!
//! A folder is listed again only when it has changed, which leaves one `stat` a folder for each command.

use std::collections::{HashMap, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use signoff_workspace::GENERATED;

use crate::Policy;

/// Searched from the top down. More than this is a home folder or a data set, and would slow every command.
pub(crate) const MAX_WORKSPACE_FOLDERS: usize = 10_000;
/// For each folder outside the workspace that is granted, or that a rule names.
pub(crate) const MAX_OTHER_FOLDERS: usize = 500;
/// A second change within one tick of the file system's clock would not move a folder's time.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// A rule that denies this name in a folder denies the whole folder.
const ANY_NAME: &str = "\u{1}";

#[derive(Default)]
pub(crate) struct Survey {
    listings: HashMap<PathBuf, Listing>,
}

#[derive(Default)]
struct Listing {
    /// `None` if it was too fresh to be trusted again.
    modified: Option<SystemTime>,
    folders: Vec<PathBuf>,
    denied: Vec<PathBuf>,
    bytecode: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub unreadable: Vec<PathBuf>,
    pub unwritable: Vec<PathBuf>,
    /// Python's `__pycache__` folders.
    pub bytecode: Vec<PathBuf>,
    /// When an entry was last added, removed or replaced.
    pub last_change: Option<SystemTime>,
    pub cut_short: bool,
}

impl Survey {
    pub fn search(&mut self, root: &Path, max_folders: usize, policy: &Policy, findings: &mut Findings) {
        if root != policy.workspace && is_denied(root, root.is_dir(), policy) {
            findings.sort(root, policy);
            if findings.unreadable.last().is_some_and(|last| last == root) {
                return;
            }
        }
        let mut queue = VecDeque::from([root.to_owned()]);
        for _ in 0..max_folders {
            let Some(folder) = queue.pop_front() else { return };
            let Ok(modified) = folder.symlink_metadata().and_then(|metadata| metadata.modified()) else { continue };
            findings.last_change = findings.last_change.max(Some(modified));
            let listing = self.listings.entry(folder.clone()).or_default();
            if listing.modified != Some(modified) {
                *listing = Listing::of(&folder, modified, policy);
            }
            // Asked again each time, since a rule may have allowed one since.
            listing.denied.iter().for_each(|path| findings.sort(path, policy));
            findings.bytecode.extend(listing.bytecode.clone());
            queue.extend(listing.folders.iter().cloned());
        }
        findings.cut_short |= !queue.is_empty();
    }
}

impl Listing {
    fn of(folder: &Path, modified: SystemTime, policy: &Policy) -> Self {
        let is_settled = modified.elapsed().is_ok_and(|age| age > CLOCK_TICK);
        let mut listing = Self { modified: is_settled.then_some(modified), ..Self::default() };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_denied(&path, is_folder, policy) {
                listing.denied.push(path.clone());
            }
            if name == "__pycache__" {
                listing.bytecode = Some(path);
            } else if is_folder && name != ".git" && !GENERATED.iter().any(|known| name == *known) {
                let is_tools_own = ["CACHEDIR.TAG", "pyvenv.cfg"].iter().any(|mark| path.join(mark).exists());
                listing.folders.extend((!is_tools_own && !path.starts_with(&policy.scratch)).then_some(path));
            }
        }
        listing
    }
}

impl Findings {
    fn sort(&mut self, path: &Path, policy: &Policy) {
        let probe = probe(path, path.is_dir());
        if !(policy.hiding.may_read)(&probe) {
            self.unreadable.push(path.into());
        } else if !(policy.hiding.may_write)(&probe) {
            self.unwritable.push(path.into());
        }
    }
}

fn is_denied(path: &Path, is_folder: bool, policy: &Policy) -> bool {
    let probe = probe(path, is_folder);
    !(policy.hiding.may_read)(&probe) || !(policy.hiding.may_write)(&probe)
}

fn probe(path: &Path, is_folder: bool) -> PathBuf {
    if is_folder { path.join(ANY_NAME) } else { path.into() }
}
