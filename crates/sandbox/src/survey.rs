//! Which files the path rules deny. Rules are patterns and the kernel wants paths, so the tree has to be searched.
//!
//! A folder is listed again only when it has changed, which leaves one `stat` a folder for each command.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use rayon::prelude::*;
use signoff_secrets::{is_env_file, is_login_file};
use signoff_workspace::GENERATED;

use crate::Policy;

/// Searched from the top down. More would slow every command, and on Linux the guard refuses the env files past these.
pub(crate) const MAX_WORKSPACE_FOLDERS: usize = if cfg!(target_os = "linux") { 10_000 } else { 200_000 };
/// Of the projects beside the workspace. Their env files are near the top.
const MAX_NEIGHBOURING_FOLDERS: usize = 2_000;
/// Beside a workspace, these hold no projects. macOS asks the user before it lets a program into some of them.
const NOT_PROJECTS: &str = "Desktop Documents Downloads Library Movies Music Pictures dev etc lib proc run sys usr var";
/// For each folder outside the workspace that is granted, or that a rule names.
pub(crate) const MAX_OTHER_FOLDERS: usize = 500;
/// A second change within one tick of the file system's clock would not move a folder's time.
pub(crate) const CLOCK_TICK: Duration = Duration::from_millis(20);
/// With fewer folders at one depth, waking other threads takes longer than the work.
const PARALLEL_FROM: usize = 200;
/// Files by which a tool marks a folder as its own.
const TOOLS_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// A rule that denies this name in a folder denies the whole folder.
const ANY_NAME: &str = "\u{1}";

#[derive(Default)]
pub(crate) struct Survey {
    /// By bytes, which are several times quicker to hash than a path.
    listings: HashMap<Arc<OsStr>, Listing>,
}

#[derive(Default)]
struct Listing {
    /// `None` if it was too fresh to be trusted again.
    modified: Option<SystemTime>,
    is_a_tools: bool,
    folders: Vec<Arc<OsStr>>,
    denied: Vec<PathBuf>,
    with_secrets: Vec<PathBuf>,
    bytecode: Option<PathBuf>,
}

#[derive(Default)]
pub(crate) struct Findings {
    pub unreadable: Vec<PathBuf>,
    pub unwritable: Vec<PathBuf>,
    /// Env files, logins and git's settings, whose values are to be masked.
    pub with_secrets: Vec<PathBuf>,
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
        self.walk(root, max_folders, &|_| true, policy, findings);
    }

    /// What is in the folders beside the workspace.
    pub fn neighbours(&mut self, policy: &Policy) -> Findings {
        let mut findings = Findings::default();
        let Some(parent) = policy.workspace.parent() else { return findings };
        let may_be_project = |folder: &Path| {
            let name = folder.file_name().unwrap_or_default().to_string_lossy();
            let is_other = name.starts_with('.') || NOT_PROJECTS.split(' ').any(|known| known == name);
            folder != policy.workspace && !(is_other && folder.parent() == Some(parent))
        };
        self.walk(parent, MAX_NEIGHBOURING_FOLDERS, &may_be_project, policy, &mut findings);
        findings
    }

    fn walk(
        &mut self,
        root: &Path,
        max_folders: usize,
        enters: &dyn Fn(&Path) -> bool,
        policy: &Policy,
        findings: &mut Findings,
    ) {
        let (mut level, mut room) = (vec![Arc::<OsStr>::from(root.as_os_str())], max_folders);
        while !level.is_empty() {
            findings.cut_short |= level.len() > room;
            level.truncate(room);
            room -= level.len();
            let look = |folder: &Arc<OsStr>| self.look(folder, policy);
            let looks: Vec<_> = match level.len() {
                ..PARALLEL_FROM => level.iter().map(look).collect(),
                _ => level.par_iter().map(look).collect(),
            };
            for (folder, look) in std::mem::take(&mut level).into_iter().zip(looks) {
                let Some((modified, fresh)) = look else { continue };
                let is_root = *folder == *root.as_os_str();
                let listing = self.listings.entry(folder).or_default();
                if let Some(fresh) = fresh {
                    *listing = *fresh;
                }
                if listing.is_a_tools && !is_root {
                    continue;
                }
                findings.last_change = findings.last_change.max(Some(modified));
                // Asked again each time, since a rule may have allowed one since.
                listing.denied.iter().for_each(|path| findings.sort(path, policy));
                findings.bytecode.extend(listing.bytecode.clone());
                findings.with_secrets.extend(listing.with_secrets.iter().cloned());
                level.extend(listing.folders.iter().filter(|folder| enters(Path::new(&***folder))).cloned());
            }
        }
    }

    /// When `folder` last changed, and a new listing unless the old one still holds.
    fn look(&self, folder: &OsStr, policy: &Policy) -> Option<(SystemTime, Option<Box<Listing>>)> {
        let modified = fs::symlink_metadata(folder).and_then(|metadata| metadata.modified()).ok()?;
        let is_known = self.listings.get(folder).is_some_and(|listing| listing.modified == Some(modified));
        Some((modified, (!is_known).then(|| Box::new(Listing::of(Path::new(folder), modified, policy)))))
    }
}

impl Listing {
    fn of(folder: &Path, modified: SystemTime, policy: &Policy) -> Self {
        let is_settled = modified.elapsed().is_ok_and(|age| age > CLOCK_TICK);
        let mut listing = Self { modified: is_settled.then_some(modified), ..Self::default() };
        let has_rules = (policy.hiding.has_rules_for)(folder);
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            // An env file can become private while its folder stays as it is.
            let is_env_file = !is_folder && is_env_file(name.as_ref());
            if is_env_file || (has_rules && is_denied(&entry.path(), is_folder, policy)) {
                listing.denied.push(entry.path());
            }
            if is_env_file || is_login_file(name.as_ref()) {
                listing.with_secrets.push(entry.path());
            } else if name == ".git" {
                listing.with_secrets.push(entry.path().join("config"));
            }
            listing.is_a_tools |= TOOLS_MARKS.iter().any(|mark| name == *mark);
            if name == "__pycache__" {
                listing.bytecode = Some(entry.path());
            } else if is_folder && name != ".git" && !GENERATED.iter().any(|known| name == *known) {
                let path = Some(entry.path()).filter(|path| !path.starts_with(&policy.scratch));
                listing.folders.extend(path.map(|path| path.into_os_string().into()));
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
