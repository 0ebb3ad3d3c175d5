//! Taking edits back. Each file goes back in one step, so running this again after a kill finishes the job.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use rusqlite::params;
use signoff_protocol::{Change, FileDiff};

use super::history::{Chain, Chains, UNDO, change};
use super::ledger::Ledger;
use super::name::{self, Name};
use super::store::Result;
use super::version::{Kind, Version, is_folder, same};
use crate::atomic;
use crate::workspace::real_path;

/// What the owner needs in order to work in a folder.
const OWNER_ALL: u32 = 0o700;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Undone {
    pub restored: Vec<String>,
    /// Paths that were left as they are. Unless that is because they changed since, the reason follows in brackets.
    pub conflicts: Vec<String>,
}

/// What is to happen at one path.
pub(super) struct Step {
    pub from: Option<Version>,
    pub to: Option<Version>,
    /// The edits that it takes back.
    pub chain: Chain,
}

#[derive(Default)]
pub(super) struct Reversal {
    pub steps: BTreeMap<Name, Step>,
    pub conflicts: Vec<String>,
}

impl Reversal {
    /// The steps that a person would notice. A folder is named only where no step within it stands for it.
    pub fn visible(&self) -> impl Iterator<Item = (&Name, &Step)> {
        self.steps.iter().filter(|(path, step)| {
            let is_implied =
                || change(step.from, step.to) == Change::Untouched && name::below(&self.steps, path).next().is_some();
            !same(step.from, step.to) && !is_implied()
        })
    }

    pub fn refuse(&mut self, path: &[u8], reason: impl std::fmt::Display) {
        self.conflicts.push(format!("{} ({reason})", name::text(path)));
    }
}

fn label(path: &[u8], step: &Step) -> String {
    name::text(path) + if change(step.from, step.to) == Change::Untouched { "/" } else { "" }
}

/// Where `now` goes if every edit is taken back that nobody has built on, and the index of the first of those.
fn unwind(chain: &Chain, now: Option<Version>) -> (Option<Version>, usize) {
    let mut state = now;
    for (index, edit) in chain.0.iter().enumerate().rev() {
        // A file cannot become a folder, or a folder a file, without a moment in which there is neither.
        let is_midway = state.is_none() && edit.after.is_some() && is_folder(edit.before) != is_folder(edit.after);
        if same(state, chain.before()) && (index + 1 == chain.0.len() || !same(state, edit.after)) {
            return (state, 0);
        } else if same(state, edit.after) || (is_folder(state) && is_folder(edit.after)) || is_midway {
            state = edit.before;
        } else if !same(state, edit.before) {
            return (state, index + 1);
        }
    }
    (state, 0)
}

/// Whether the store holds all that `version` stands for.
pub(super) fn is_held(version: Option<Version>) -> bool {
    version.is_none_or(|version| version.content.is_some())
}

impl Ledger {
    pub fn plan(&mut self, mut chains: Chains) -> Result<Reversal> {
        chains.retain(|_, chain| !(chain.is_by_product() && chain.before().is_none()));
        self.look(Some(&chains.keys().cloned().collect::<Vec<_>>()))?;
        let mut reversal = Reversal::default();
        for (path, mut chain) in chains {
            let from = self.store.entry(&path)?;
            let (to, first) = unwind(&chain, from);
            // A folder is only ever removed when it is empty.
            let can_go_back = is_held(to) || (is_folder(to) && (is_folder(from) || !chain.is_by_product()));
            if !same(from, to) && !(can_go_back && (is_held(from) || is_folder(from))) {
                reversal.refuse(&path, "the snapshot holds no copy");
                continue;
            }
            if first > 0 && chain.change() != Change::Untouched {
                reversal.conflicts.push(name::text(&path));
            }
            chain.0.drain(..first);
            if !chain.0.is_empty() {
                reversal.steps.insert(path, Step { from, to, chain });
            }
        }
        Ok(reversal)
    }

    pub fn preview(&self, reversal: &Reversal) -> Vec<FileDiff> {
        let show = |(path, step): (&Name, &Step)| {
            let file = self.store.diff(path, step.from, step.to);
            let change = match (file.change, step.from, step.to) {
                (Change::Untouched, None, _) => Change::Created,
                (Change::Untouched, _, None) => Change::Deleted,
                (Change::Untouched, ..) => Change::Modified,
                (change, ..) => change,
            };
            FileDiff { path: label(path, step), change, ..file }
        };
        reversal.visible().map(show).collect()
    }

    /// Carries `reversal` out and books it as an undo, or, where it takes back the undo `redoing`, as its end.
    pub fn revert(&mut self, mut reversal: Reversal, redoing: Option<u64>) -> Result<Undone> {
        self.carry_out(&mut reversal)?;
        let undo = self.store.last_edit()? + 1;
        for (path, Step { to, chain, .. }) in &reversal.steps {
            if let Some(earlier) = redoing {
                self.store.forget(chain)?;
                self.store.run(
                    "UPDATE edit SET undone_by = NULL WHERE undone_by = ? AND path = ?",
                    params![earlier as i64, path],
                )?;
                continue;
            }
            for edit in &chain.0 {
                self.store.run("UPDATE edit SET undone_by = ? WHERE id = ?", [undo, edit.id])?;
            }
            self.store.record(UNDO, undo as u64, path, [chain.after(), *to], false)?;
        }
        let restored = reversal.visible().map(|(path, step)| label(path, step)).collect();
        Ok(Undone { restored, conflicts: reversal.conflicts })
    }

    /// Changes the disk. A step that fails becomes a conflict.
    pub fn carry_out(&mut self, reversal: &mut Reversal) -> Result<()> {
        // What is about to be replaced must outlast a kill.
        self.store.secure()?;
        let root = self.setting.workspace.root();
        let mut failed: BTreeMap<Name, io::Error> = BTreeMap::new();
        let mut attempt = |path: &Name, action: &dyn Fn(&Path) -> io::Result<()>| {
            if !failed.contains_key(path)
                && let Err(error) = place(root, path).and_then(|place| action(&place))
            {
                failed.insert(path.clone(), error);
            }
        };
        let steps = &reversal.steps;
        let set_mode = |place: &Path, mode: u32| fs::set_permissions(place, Permissions::from_mode(mode));

        for (path, Step { from, .. }) in steps.iter().filter(|(_, step)| is_folder(step.from)) {
            if let Some(locked) = from.filter(|from| from.permissions & OWNER_ALL != OWNER_ALL) {
                attempt(path, &|place| set_mode(place, locked.permissions | OWNER_ALL));
            }
        }
        for (path, Step { from, to, .. }) in steps.iter().rev() {
            match from {
                Some(_) if is_folder(*from) && !is_folder(*to) => attempt(path, &|place| fs::remove_dir(place)),
                Some(_) if !is_folder(*from) && (to.is_none() || is_folder(*to)) => {
                    attempt(path, &|place| fs::remove_file(place))
                }
                _ => {}
            }
        }
        for (path, Step { from, to, .. }) in steps {
            let Some(version) = to else { continue };
            // Where case does not count, removing another name may have taken this file along.
            attempt(path, &|place| {
                if same(*from, *to) && place.symlink_metadata().is_ok() { Ok(()) } else { self.restore(place, version) }
            });
        }
        for (path, step) in steps.iter().rev() {
            if let Some(folder) = step.to.filter(|to| to.kind == Kind::Folder) {
                attempt(path, &|place| set_mode(place, folder.permissions));
            }
        }

        self.observe(Some(&steps.keys().cloned().collect::<Vec<_>>()), &[])?;
        for (path, error) in failed {
            // A folder that Signoff made and that now holds something else simply stays.
            let is_kept_folder =
                reversal.steps.remove(&path).is_some_and(|step| is_folder(step.from) && step.to.is_none());
            if !is_kept_folder {
                reversal.refuse(&path, error);
            }
        }
        Ok(())
    }

    fn restore(&self, place: &Path, version: &Version) -> io::Result<()> {
        if version.kind == Kind::Folder {
            return fs::create_dir_all(place);
        }
        let bytes = self.store.content(version).map_err(io::Error::other)?;
        let bytes = bytes.ok_or_else(|| io::Error::other("the snapshot's copy is damaged"))?;
        crate::write::make_parent(place)?;
        match version.kind {
            Kind::Link => atomic::beside(place, |new| symlink(name::path(&bytes), new)),
            // Other names of the file get the old content only if they had it then.
            _ if place.symlink_metadata().is_ok_and(|now| now.nlink() > 1 && now.ino() != version.inode) => {
                atomic::write_new(place, &bytes, version.permissions)
            }
            _ => atomic::write(place, &bytes, Some(version.permissions)),
        }
    }
}

/// Where `path` is, provided that no link on the way leads elsewhere.
fn place(root: &Path, path: &[u8]) -> io::Result<PathBuf> {
    let folder = root.join(name::path(name::split(path).0));
    if real_path(&folder) != folder {
        return Err(io::Error::other("its folder has become a link"));
    }
    Ok(root.join(name::path(path)))
}
