//! Working out how to take edits back, without touching the disk.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;

use signoff_protocol::{Change, FileDiff};

use super::changed::ignored_note;
use super::edit::{Chain, Chains, Class, bundle_of, change, leaf};
use super::fault::Result;
use super::kept::Kept;
use super::ledger::Ledger;
use super::name::{self, Name};
use super::scan::Extent;
use super::setting::Setting;
use super::store::Store;
use super::version::{Identity, Kind, Version, is_folder, same};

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
    /// Folders whose entries are not all known, and that go back whole: from the first name to the second.
    pub moves: Vec<(Name, Name)>,
    /// What stays as it is, with the reason unless that is a later change.
    pub conflicts: BTreeMap<Name, Option<String>>,
}

/// Where content that is not in the database can be had.
pub(super) struct Sources<'a> {
    store: &'a Store,
    pub kept: Kept,
    /// A file that was only moved is its own copy.
    in_tree: OnceCell<HashMap<Identity, Name>>,
}

impl<'a> Sources<'a> {
    pub fn new(store: &'a Store, setting: &Setting) -> Self {
        Self { store, kept: Kept::of(setting), in_tree: OnceCell::new() }
    }

    pub fn has(&self, version: &Version) -> bool {
        version.content.is_some() || self.kept.find(version).is_some() || self.twin_of(version).is_some()
    }

    pub fn twin_of(&self, version: &Version) -> Option<&Name> {
        let entries = || self.store.entries().unwrap_or_default().into_iter();
        self.in_tree
            .get_or_init(|| entries().map(|(path, it)| (it.identity(), path)).collect())
            .get(&version.identity())
    }
}

/// One line of what a person is shown.
pub(super) struct Shown<'a> {
    pub label: String,
    pub path: &'a [u8],
    pub step: &'a Step,
    note: Option<String>,
}

impl Reversal {
    /// The steps that a person would notice. A folder is named only where no step within it stands for it.
    pub fn shown(&self) -> Vec<Shown<'_>> {
        let chains: Chains = self.steps.iter().map(|(path, step)| (path.clone(), step.chain.clone())).collect();
        let (mut shown, mut bundles) = (Vec::new(), HashSet::new());
        for (path, step) in self.steps.iter().filter(|(_, step)| !same(step.from, step.to)) {
            let is_data = step.chain.class() == Class::Data;
            let is_folder = leaf(step.from).or(leaf(step.to)).is_none();
            match bundle_of(path, &chains).filter(|_| is_data) {
                Some(bundle) if bundles.insert(bundle) => {
                    let note = Some(ignored_note(bundle, &chains));
                    shown.push(Shown { label: name::text(bundle) + "/", path: bundle, step, note });
                }
                Some(_) => {}
                None if is_folder && name::below(&self.steps, path).any(|(_, it)| !same(it.from, it.to)) => {}
                None => {
                    let note = is_data.then(|| ignored_note(path, &chains));
                    shown.push(Shown { label: name::text(path) + if is_folder { "/" } else { "" }, path, step, note });
                }
            }
        }
        shown
    }

    pub fn conflict_lines(&self) -> Vec<String> {
        let line = |(path, reason): (&Name, &Option<String>)| match reason {
            Some(reason) => format!("{} ({reason})", name::text(name::git_folder(path).unwrap_or(path))),
            None => name::text(path),
        };
        let mut lines: Vec<String> = self.conflicts.iter().map(line).collect();
        lines.dedup();
        lines
    }

    pub fn refuse(&mut self, path: &[u8], reason: impl ToString) {
        self.steps.remove(path);
        self.conflicts.insert(path.into(), Some(reason.to_string()));
    }

    /// A file that was moved must not lose its new name unless it gets its old one back.
    pub fn keep_what_cannot_move_back(&mut self, chains: &Chains) {
        let stranded = chains.iter().filter(|(path, chain)| !self.steps.contains_key(*path) && chain.after().is_none());
        let origins: HashMap<u64, (&Name, Version)> =
            stranded.filter_map(|(path, chain)| chain.before().map(|it| (it.inode, (path, it)))).collect();
        let mut kept = Vec::new();
        for (path, step) in self.steps.iter().filter(|(_, step)| !same(step.from, step.to)) {
            let Some((from, (origin, was))) = step.from.and_then(|from| Some((from, origins.get(&from.inode)?))) else {
                continue;
            };
            // Without a copy of what was there, even a file that was changed after its move is all that is left.
            if from.kind == was.kind && (from.identity() == was.identity() || was.content.is_none()) {
                let within = name::below(&self.steps, path).map(|(path, _)| path);
                let reason = format!("it cannot go back to {}", name::text(origin));
                kept.push((within.cloned().collect::<Vec<_>>(), path.clone(), reason));
            }
        }
        for (within, path, reason) in kept {
            within.iter().for_each(|path| _ = self.steps.remove(path));
            self.refuse(&path, reason);
        }
        self.moves.retain(|(from, to)| self.steps.contains_key(from) && self.steps.contains_key(to));
    }

    /// A folder in which something stays cannot go, and must not be shown as going.
    fn keep_folders_in_use(&mut self, setting: &Setting) {
        let is_moved = |path: &[u8]| self.moves.iter().any(|(from, _)| name::is_within(path, from));
        let going = self.steps.iter().filter(|(path, it)| is_folder(it.from) && it.to.is_none() && !is_moved(path));
        let innermost_first: Vec<Name> = going.rev().map(|(path, _)| path.clone()).collect();
        for folder in innermost_first {
            let entries = fs::read_dir(setting.place(&folder)).into_iter().flatten().flatten();
            let mut paths = entries.map(|entry| name::join(&folder, entry.file_name().as_encoded_bytes()));
            if paths.any(|path| self.steps.get(&path).is_none_or(|step| step.to.is_some())) {
                self.steps.remove(&folder);
            }
        }
    }

    fn find_moved_folders(&mut self) {
        let folder = |side: Option<Version>| side.filter(|side| side.kind == Kind::Folder);
        let going = self.steps.iter().filter(|(_, step)| step.to.is_none());
        let going: HashMap<Identity, (&Name, Version)> =
            going.filter_map(|(path, step)| folder(step.from).map(|it| (it.identity(), (path, it)))).collect();
        for (path, step) in self.steps.iter().filter(|(_, step)| step.from.is_none()) {
            let Some((to, (now_at, from))) = folder(step.to).and_then(|to| Some((to, going.get(&to.identity())?)))
            else {
                continue;
            };
            let is_carried = self.moves.iter().any(|(_, outer)| name::is_within(path, outer));
            if (to.is_unlisted() || from.is_unlisted()) && !is_carried {
                self.moves.push(((*now_at).clone(), path.clone()));
            }
        }
    }

    pub fn comes_with_a_folder(&self, path: &[u8]) -> bool {
        self.moves.iter().any(|(_, to)| name::is_within(path, to))
    }
}

impl Ledger {
    pub fn plan(&mut self, chains: &Chains) -> Result<Reversal> {
        self.look(Extent::Paths(&chains.keys().cloned().collect::<Vec<_>>()))?;
        let mut reversal = Reversal::default();
        for (path, chain) in chains {
            let from = self.store.entry(path)?;
            let (to, first) = self.unwind(chain, from)?;
            // Edits that cancel out leave nothing behind, unless only the later ones are taken back.
            let leaves_something = chain.change() != Change::Untouched || (first < chain.0.len() && !is_folder(to));
            if first > 0 && leaves_something && chain.class() != Class::Output {
                reversal.conflicts.insert(path.clone(), None);
            }
            if first < chain.0.len() {
                reversal.steps.insert(path.clone(), Step { from, to, chain: Chain(chain.0[first..].to_vec()) });
            }
        }
        reversal.find_moved_folders();

        let sources = Sources::new(&self.store, &self.setting);
        let is_lost = |(path, Step { from, to, .. }): &(&Name, &Step)| {
            let is_at_hand = |to: Version| match to.kind {
                Kind::Folder => !to.is_unlisted() || is_folder(*from),
                _ => sources.has(&to),
            };
            !same(*from, *to) && !to.is_none_or(is_at_hand) && !reversal.comes_with_a_folder(path)
        };
        let lost: Vec<_> = reversal.steps.iter().filter(is_lost).map(|(path, _)| path.clone()).collect();
        for path in lost {
            match chains.get(&path).map(Chain::class) {
                // The next build makes it again.
                Some(Class::Output) => _ = reversal.steps.entry(path).and_modify(|step| step.to = None),
                _ => reversal.refuse(&path, "the snapshot holds no copy"),
            }
        }
        reversal.keep_what_cannot_move_back(chains);
        reversal.keep_folders_in_use(&self.setting);
        Ok(reversal)
    }

    /// Where `now` goes if every edit is taken back that nobody has built on, and the index of the first of those.
    fn unwind(&self, chain: &Chain, now: Option<Version>) -> Result<(Option<Version>, usize)> {
        let mut state = now;
        for (index, edit) in chain.0.iter().enumerate().rev() {
            // A file cannot become a folder, or a folder a file, without a moment in which there is neither.
            let is_midway = state.is_none() && edit.after.is_some() && is_folder(edit.before) != is_folder(edit.after);
            let is_at_start = same(state, chain.before()) && chain.is_unbroken();
            if is_at_start && (index + 1 == chain.0.len() || !same(state, edit.after)) {
                return Ok((state, 0));
            } else if same(state, edit.after) || (is_folder(state) && is_folder(edit.after)) || is_midway {
                state = edit.before;
            } else if !same(state, edit.before) {
                match self.store.merged([edit.after, state, edit.before])? {
                    None => return Ok((state, index + 1)),
                    merged => state = merged,
                }
            }
        }
        Ok((state, 0))
    }

    pub fn preview(&self, reversal: &Reversal) -> Vec<FileDiff> {
        let show = |Shown { label, path, step, note }: Shown<'_>| {
            let file = match note {
                Some(note) => FileDiff { hunks: format!("\\ {note}\n"), ..crate::diff(&label, None, None) },
                None => self.store.diff(path, step.from, step.to),
            };
            let change = match (change(step.from, step.to), step.from, step.to) {
                (Change::Untouched, None, _) => Change::Created,
                (Change::Untouched, _, None) => Change::Deleted,
                (Change::Untouched, ..) => Change::Modified,
                (change, ..) => change,
            };
            FileDiff { path: label, change, ..file }
        };
        reversal.shown().into_iter().map(show).collect()
    }
}
