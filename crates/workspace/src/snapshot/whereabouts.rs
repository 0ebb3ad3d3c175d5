//! Whether the agent's work is still in the tree. The files' content decides, whoever changed them.

use std::collections::BTreeMap;

use super::edit::{Chain, Chains, leaf};
use super::fault::Result;
use super::name::Name;
use super::replay::{Delta, deltas, plain};
use super::report::{Start, own_sources};
use super::setting::Setting;
use super::store::Store;
use super::version::{NANOS_PER_SECOND, same};
use crate::git::{Deed, Move, MoveKind, Repository};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Whereabouts {
    /// None was done, or all of it was undone.
    #[default]
    NoWork,
    /// Somebody may have changed it further.
    InTree,
    /// Its files are as they were without it, as after a stash or a revert by hand.
    TakenOut,
    /// `HEAD` has moved to a version of one of its files that lacks it.
    LeftBehind,
}

/// What has become of the work on one file.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Kept,
    Rewritten,
    Reverted,
}

/// The chains in which the agent's edits come to something.
pub(super) fn work_in(chains: &Chains) -> Chains {
    let mut work = own_sources(chains);
    work.retain(|_, chain| !same(leaf(chain.before()), leaf(chain.after())));
    work
}

impl Store {
    /// As of the last look at the files of `work`.
    pub fn whereabouts(&self, setting: &Setting, work: &Chains) -> Result<Whereabouts> {
        let mut fates = BTreeMap::new();
        for (path, chain) in work {
            fates.insert(path, self.fate(path, chain)?);
        }
        let missing: Vec<_> = work.iter().filter(|(path, _)| fates[path] != Fate::Kept).collect();
        if self.has_git_replaced_any(setting, &missing)? {
            return Ok(Whereabouts::LeftBehind);
        }
        // A stash or a restore leaves new files where they are, so those count only if there are no others.
        let is_new = |path: &Name| leaf(work[path].before()).is_none();
        let are_all_new = work.keys().all(is_new);
        fates.retain(|path, _| are_all_new || !is_new(path));
        Ok(if fates.values().all(|fate| *fate == Fate::Reverted) { Whereabouts::TakenOut } else { Whereabouts::InTree })
    }

    /// Whether a command put work on a `wanted` file into a commit or a stash, and left the tree without it. No look
    /// saw such work, so it is not in `work`.
    pub fn has_hidden_work(
        &self,
        git: &Repository,
        deeds: &[Deed],
        work: &Chains,
        wanted: impl Fn(&str) -> bool,
    ) -> Result<bool> {
        let mut latest = BTreeMap::new();
        for deed in deeds {
            let Deed::Hid { commit, paths } = deed else { continue };
            latest.extend(paths.iter().filter(|path| wanted(path)).map(|path| (path.as_bytes(), commit)));
        }
        for (path, commit) in latest.into_iter().filter(|(path, _)| !work.contains_key(*path)) {
            let Some(now) = self.text(self.entry(path)?)?.map(plain) else { continue };
            let made = Move { from: Some(format!("{commit}^")), to: Some(commit.clone()), kind: MoveKind::Head };
            if deltas(git, &made, &[path]).iter().any(|delta| !delta.is_in(&now)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Another branch's version of the same lines looks like a fix by hand. Only git's log tells the two apart.
    fn has_git_replaced_any(&self, setting: &Setting, files: &[(&Name, &Chain)]) -> Result<bool> {
        let since = files.iter().filter_map(|(_, chain)| chain.0.last()?.began).min();
        let Some((since, git)) = since.zip(setting.workspace.git()) else { return Ok(false) };
        let conflicts = setting.git_position().map(|position| position.conflicts).unwrap_or_default();
        for moved in git.moves_of_head_from_time(since / NANOS_PER_SECOND).iter().rev() {
            let changed = git.files_changed_by(moved).unwrap_or_default();
            for (path, chain) in files.iter().filter(|(path, _)| changed.contains(*path) && !conflicts.contains(*path))
            {
                let Some((built, now)) = self.text(chain.after())?.zip(self.text(self.entry(path)?)?) else { continue };
                let (built, now) = (plain(built), plain(now));
                if deltas(&git, moved, &[path]).iter().any(|delta| delta.is_in(&now) && !delta.is_in(&built)) {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    fn fate(&self, path: &[u8], chain: &Chain) -> Result<Fate> {
        let now = self.entry(path)?;
        if same(now, chain.after()) {
            return Ok(Fate::Kept);
        } else if same(now, chain.before()) {
            return Ok(Fate::Reverted);
        }
        let old = match self.own_start(chain)? {
            Start::Text(before, _) => Some(Some(before)),
            Start::Version(_) | Start::Unknown => self.text(chain.before())?,
        };
        let sides = [old, self.text(chain.after())?, self.text(now)?].map(|side| side.map(plain));
        let [Some(old), Some(new), Some(now)] = sides else { return Ok(Fate::Rewritten) };
        let work = Delta { old, new };
        Ok(if work.is_in(&now) {
            Fate::Kept
        } else if (Delta { old: work.new, new: work.old }).is_in(&now) {
            Fate::Reverted
        } else {
            Fate::Rewritten
        })
    }
}
