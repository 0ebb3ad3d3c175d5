//! One session's view of the snapshots.

use std::collections::HashSet;
use std::fs::{self, File, TryLockError};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::UTF_8;
use parking_lot::{Mutex, MutexGuard};
use signoff_protocol::{Change, FileDiff};

use super::built::Built;
use super::changed::{Changed, changed_files};
use super::claim::Pulse;
use super::edit::{Author, Chain, Chains, Class, Edit, only};
use super::fault;
use super::git_steps::story;
use super::ignored::can_hide_files;
use super::index::Gap;
use super::ledger::Ledger;
use super::name::{self, Name};
use super::put_back::PutBack;
use super::report::{Report, Start, own_sources};
use super::scan::Extent;
use super::setting::{Planned, Setting};
use super::store::{Revision, Store};
use super::trail::Trail;
use super::undo::Undo;
use super::version::{Identity, Kind, now, same};
use super::whereabouts::{Whereabouts, work_in};
use super::witness::{Watch, Witness};
use crate::git::{Difference, Story};
use crate::text::is_binary;
use crate::{Error, Result, Workspace};

/// Tells the agent's changes from the user's, durably. A `turn` is any number that grows with the session's turns.
#[derive(Clone)]
pub struct Tracker {
    witness: Witness,
    pulse: Arc<Mutex<Option<Pulse>>>,
    planned: Arc<Mutex<Planned>>,
}

/// What a step can change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach {
    /// Absolute and real. Those outside the workspace are not tracked.
    Paths(Vec<PathBuf>),
    /// What the commands that it starts tell the [`Witness`].
    Commands,
    /// The same for a check, whose result belongs to the revision of the whole tree.
    Check,
    /// Anything, unwitnessed.
    Everything,
}

impl Tracker {
    pub fn new(workspace: Workspace, workspace_state: &Path, session_id: &str) -> Self {
        Self::of(Setting::new(workspace, workspace_state, session_id))
    }

    pub(super) fn of(setting: Setting) -> Self {
        let witness = Witness { setting: Arc::new(setting), ledger: Arc::default(), watch: Arc::default() };
        Self { witness, pulse: Arc::default(), planned: Arc::default() }
    }

    pub fn witness(&self) -> Witness {
        self.witness.clone()
    }

    /// Does ahead of time what a step of this `reach` would otherwise wait for.
    pub fn prepare_for(&self, reach: &Reach) -> Result<()> {
        self.write(|ledger| {
            let claims = ledger.live_claims()?;
            match reach {
                Reach::Everything => ledger.copy_ahead(&claims)?,
                Reach::Commands | Reach::Paths(_) if ledger.is_large() => ledger.watch_from_now(),
                _ => ledger.observe(Extent::Everything, &claims)?,
            }
            ledger.prune_if_due()
        })
    }

    /// What the last scan could not reach, if the workspace has too many files.
    pub fn beyond_reach(&self) -> Result<Option<String>> {
        self.read(|store| store.gap(Gap::TooMany, &self.setting().limits))
    }

    pub fn set_planned(&self, planned: Planned) {
        *self.planned.lock() = planned;
    }

    /// From now on, what is ignored is what is ignored at this moment, whatever ignore files come to say.
    pub fn pin_ignored(&self) -> Result<()> {
        self.write(Ledger::pin)
    }

    /// Unwitnessed steps of two sessions cannot be told apart, so they take turns. `None` while it is another's.
    pub fn try_take_turn(&self) -> Result<Option<File>> {
        self.write(|ledger| {
            let turn = File::create(ledger.setting.folder().join("turn"))?;
            match turn.try_lock() {
                Ok(()) => Ok(Some(turn)),
                Err(TryLockError::WouldBlock) => Ok(None),
                Err(TryLockError::Error(error)) => Err(error.into()),
            }
        })
    }

    /// Call just before Signoff acts: what changed since the last look is the user's.
    pub fn begin(&self, turn: u64, reach: Reach) -> Result<Revision> {
        let setting = self.setting();
        let mut named: Vec<Name> = match &reach {
            Reach::Paths(paths) => {
                paths.iter().filter_map(|path| path.strip_prefix(setting.workspace.root()).ok()).map(name::of).collect()
            }
            Reach::Commands | Reach::Check | Reach::Everything => Vec::new(),
        };
        named.sort();
        let mut watch = self.witness.watch.lock();
        self.write(|ledger| {
            // An earlier step may never have been ended, and background tasks may have written since.
            self.close_step(ledger, &mut watch, turn)?;
            let (claims, now) = (ledger.live_claims()?, now());
            if named.iter().any(|path| can_hide_files(path)) {
                ledger.observe(Extent::Everything, &claims)?;
            }
            match reach {
                Reach::Paths(_) => ledger.observe_copying(Extent::Paths(&named), &claims, &named)?,
                // The witness looks at any other path just before it is written.
                Reach::Commands if ledger.is_large() => ledger.copy_planned_files(&claims)?,
                Reach::Commands | Reach::Check => ledger.observe(Extent::Everything, &claims)?,
                Reach::Everything => ledger.copy_ahead(&claims)?,
            }
            if reach == Reach::Everything {
                ledger.built = Built::default();
            } else if !ledger.store.has_open_edits(&setting.session)? {
                ledger.built = Built::since(now);
            }
            if matches!(reach, Reach::Commands | Reach::Check) {
                let is_large = ledger.is_large();
                if is_large {
                    ledger.watch_from_now();
                }
                let started = watch.take().map_or_else(|| Watch::start(setting, now, is_large), Ok)?;
                watch.insert(started).admits_commands = true;
            }
            self.claim(ledger, turn, (reach != Reach::Everything).then_some(&named), true)?;
            ledger.store.revision()
        })
    }

    /// Books what the step and background tasks have changed, also after a kill. Gives all of the session's changes
    /// that are still open: neither accepted, disowned nor put back.
    pub fn end(&self, turn: u64) -> Result<Vec<Changed>> {
        let Setting { session, .. } = self.setting();
        let has_claim = Pulse::file(&self.setting().folder(), session).exists();
        if !has_claim && !self.read(|store| store.has_open_edits(session))? {
            return Ok(Vec::new());
        }
        let mut watch = self.witness.watch.lock();
        self.write(|ledger| {
            let last_before = self.close_step(ledger, &mut watch, turn)?;
            ledger.prune_if_due()?;
            ledger.open_changes(last_before)
        })
    }

    /// Whether a background task may have written since the last [`Self::end`].
    pub fn is_watching_tasks(&self) -> bool {
        self.witness.watch.lock().is_some()
    }

    /// The tree as it is now, whoever changed it.
    pub fn revision(&self) -> Result<Revision> {
        self.write(|ledger| ledger.look(Extent::Everything).and_then(|()| ledger.store.revision()))
    }

    pub fn diffs(&self, changed: &[Changed]) -> Vec<FileDiff> {
        let shown = self.read(|store| Ok(changed.iter().map(|file| store.diff_of(file)).collect()));
        // A question about these files is still worth asking without their lines.
        shown.unwrap_or_else(|error| changed.iter().map(|file| file.with_note(&error.to_string())).collect())
    }

    /// Lets `changed` stand, as far as it is known to be the agent's.
    pub fn accept(&self, changed: &[Changed]) -> Result<()> {
        self.for_each_chain(changed, |store, chain| store.update(&chain.0, "is_open = 0"))
    }

    /// Lets `changed` stand as the agent's, on a person's word.
    pub fn adopt(&self, changed: &[Changed]) -> Result<()> {
        self.for_each_chain(changed, |store, chain| {
            let mut in_doubt = chain.0.iter().filter(|edit| edit.author.is_in_doubt());
            in_doubt.try_for_each(|edit| store.set_author(edit, Author::Agent))?;
            store.update(&chain.0, "is_open = 0")
        })
    }

    /// Makes `changed` the user's own.
    pub fn disown(&self, changed: &[Changed]) -> Result<()> {
        self.for_each_chain(changed, Store::forget)
    }

    /// Opens what `turn` changed at `paths` again, for a question that the log shows to be unanswered.
    pub fn reopen(&self, turn: u64, paths: &[String]) -> Result<()> {
        self.write(|ledger| {
            let chains = ledger.store.chains_of_turns(&self.setting().session, turn..=turn)?;
            let asked = chains.iter().filter(|(path, _)| paths.contains(&name::text(path)));
            let mut closed = asked.filter(|(_, chain)| chain.0.iter().all(|edit| edit.began.is_none()));
            closed.try_for_each(|(_, chain)| ledger.store.update(&chain.0, "is_open = 1"))
        })
    }

    pub fn put_back(&self, changed: &[Changed]) -> Result<PutBack> {
        self.write(|ledger| {
            // What was built from these files is set aside too, and only a scan finds the build folders.
            if ledger.is_large() {
                ledger.look(Extent::Everything)?;
            }
            ledger.put_back(changed)
        })
    }

    pub fn undo_of(&self, turns: RangeInclusive<u64>) -> Undo {
        Undo::turns(self.setting().clone(), turns)
    }

    /// The agent's net changes in `turns`, without what is ignored and what was undone.
    pub fn changes(&self, turns: RangeInclusive<u64>) -> Result<Vec<FileDiff>> {
        self.read(|store| store.own_diffs(&self.chains_in(store, turns)?))
    }

    /// The same for a reader, to whom a rename is one change.
    pub fn changes_with_renames(&self, turns: RangeInclusive<u64>) -> Result<Vec<FileDiff>> {
        self.read(|store| store.own_diffs_with_renames(&self.chains_in(store, turns)?))
    }

    /// Those of [`Self::changes`] that were not there before. Some plans ask at every write, so no content is read.
    pub fn created_files(&self, turns: RangeInclusive<u64>) -> Result<Vec<String>> {
        let own = self.read(|store| Ok(own_sources(&self.chains_in(store, turns)?)))?;
        Ok(own
            .iter()
            .filter(|(_, chain)| chain.change() == Change::Created)
            .map(|(path, _)| name::text(path))
            .collect())
    }

    pub fn undone_paths(&self, turns: RangeInclusive<u64>) -> Result<Vec<String>> {
        let paths = self.read(|store| store.undone_in_turns(&self.setting().session, turns))?;
        Ok(paths.iter().map(|path| name::text(path)).collect())
    }

    pub fn report(&self, turns: RangeInclusive<u64>) -> Result<Report> {
        self.read(|store| store.report(self.setting(), &self.chains_in(store, turns)?))
    }

    /// What the commands of `turns` did in git.
    pub fn git_story(&self, turns: RangeInclusive<u64>) -> Result<Story> {
        let deeds = self.read(|store| store.deeds_of_turns(&self.setting().session, turns))?;
        Ok(story(self.setting(), deeds))
    }

    /// The files in which a merge of any kind has left conflicts, until their resolution is committed.
    pub fn conflicted_files(&self) -> Vec<String> {
        self.setting().git_position().iter().flat_map(|it| &it.conflicts).map(|path| name::text(path)).collect()
    }

    /// Whether git has taken some of the agent's work in `turns` out of the tree again.
    pub fn has_git_taken_work(&self, turns: RangeInclusive<u64>) -> Result<bool> {
        self.read(|store| store.has_git_taken_work(&self.chains_in(store, turns)?))
    }

    /// Whether a command of `turns` changed a `wanted` file, and at once left that change in a commit or a stash.
    pub fn has_hidden_work(&self, turns: RangeInclusive<u64>, wanted: impl Fn(&str) -> bool) -> Result<bool> {
        let Some(git) = self.setting().workspace.git() else { return Ok(false) };
        self.read(|store| {
            let deeds = store.deeds_of_turns(&self.setting().session, turns.clone())?;
            store.has_hidden_work(&git, &deeds, &work_in(&self.chains_in(store, turns)?), wanted)
        })
    }

    /// Looks at the files that the agent changed in `turns`, to see whether they still hold its work.
    pub fn whereabouts(&self, turns: RangeInclusive<u64>) -> Result<Whereabouts> {
        let work = self.read(|store| Ok(work_in(&self.chains_in(store, turns)?)))?;
        if work.is_empty() {
            return Ok(Whereabouts::NoWork);
        }
        self.write(|ledger| {
            ledger.look(Extent::Paths(&work.keys().cloned().collect::<Vec<_>>()))?;
            ledger.store.whereabouts(self.setting(), &work)
        })
    }

    /// The files of [`Self::changes`], each without the agent's work and as it is now.
    pub fn difference(&self, turns: RangeInclusive<u64>) -> Result<Difference> {
        self.read(|store| store.own_difference(&self.setting().workspace, &self.chains_in(store, turns)?))
    }

    /// Those of `paths` whose uncommitted changes are all Signoff's.
    pub fn changed_by_signoff_alone(&self, paths: &[String]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        self.read(|store| store.own_work_among(&self.setting().workspace, paths))
    }

    /// All that Signoff changed in one turn, or may have. What git brought is left out.
    pub fn changed_in(&self, turn: u64) -> Result<Vec<Changed>> {
        let is_ours = |edit: &Edit| !matches!(edit.author, Author::Another | Author::Git);
        self.read(|store| Ok(changed_files(&only(&self.chains_in(store, turn..=turn)?, is_ours))))
    }

    /// A file without what the agent did to it in `turns`, and now. `None` where there is no file.
    pub fn contents(&self, path: &str, turns: RangeInclusive<u64>) -> Result<[Option<Vec<u8>>; 2]> {
        let workspace = &self.setting().workspace;
        let place = workspace.resolve(path);
        let relative = place.real.strip_prefix(workspace.root()).map_err(|_| Error::Outside(path.to_owned()))?;
        let now = workspace.read_if_there(&place)?;
        let before = self.read(|store| {
            let Some(chain) = own_sources(&self.chains_in(store, turns)?).remove(&name::of(relative)) else {
                return Ok(None);
            };
            let first = match store.own_start(&chain)? {
                Start::Text(before, _) => return Ok(Some(Some(before))),
                Start::Version(_) | Start::Unknown => chain.before().filter(|before| before.kind == Kind::File),
            };
            Ok(Some(first.map(|file| store.content(&file)).transpose()?.flatten()))
        })?;
        Ok([before.unwrap_or_else(|| now.clone()), now])
    }

    /// A file's text before the session changed it, and now. `None` where there is no file, or it is not text.
    pub fn versions(&self, path: &str) -> Result<(Option<String>, Option<String>)> {
        let text =
            |bytes: Option<Vec<u8>>| bytes.filter(|it| !is_binary(it)).map(|it| UTF_8.decode(&it).0.into_owned());
        Ok(self.contents(path, 0..=u64::MAX)?.map(text).into())
    }

    /// What snapshots do not cover here besides what is ignored, a sentence each.
    pub fn gaps(&self) -> Vec<String> {
        self.read(|store| store.gaps(&self.setting().limits))
            .unwrap_or_else(|error| vec![format!("Undo is off: {error}.")])
    }

    /// Ends the session's claim, if it has one. Gives the last edit before it.
    fn close_step(&self, ledger: &mut Ledger, watch: &mut Option<Watch>, turn: u64) -> fault::Result<i64> {
        let setting = self.setting();
        let (mut claims, now) = (ledger.live_claims()?, now());
        if let Some(own) = claims.iter().position(|claim| claim.session == setting.session) {
            if !claims[own].in_step {
                claims[own].turn = turn;
            }
            let named = claims[own].paths.clone().unwrap_or_default();
            let claim = &claims[own];
            if claim.in_step && named.is_empty() && claim.unscanned_trail().is_some() {
                ledger.observe_with_saves(claim, &claims)?;
            } else {
                ledger.observe_copying(claim.extent(), &claims, &named)?;
            }
        }
        let trail = Trail::read(&setting.folder(), &setting.session);
        let Some(ended) = ledger.store.end_claim(&setting.session)? else {
            _ = fs::remove_file(Pulse::file(&setting.folder(), &setting.session));
            return ledger.store.last_edit();
        };
        if let Some(trail) = &trail {
            ledger.store.share_copies_of_moved_files(&ledger.store.chains_since(&setting.session, ended.since)?)?;
            ledger.consult_git(&ended, trail)?;
        }
        ledger.store.secure()?;

        if let Some(watch) = watch {
            watch.admits_commands = false;
            watch.release_all_but(&lost_versions(&ledger.store.chains_since(&setting.session, ended.since)?));
            let statement = "UPDATE upkeep SET bytes_since_pruning = bytes_since_pruning + ?";
            ledger.store.run(statement, [watch.copied_bytes() as i64])?;
        }
        match watch.as_mut().filter(|watch| watch.has_commands()) {
            Some(watch) => {
                watch.start_again(setting, now, ledger.is_large())?;
                self.claim(ledger, turn, Some(&[]), false)?;
            }
            None => {
                (*watch, *self.pulse.lock()) = (None, None);
                _ = fs::remove_file(Trail::file(&setting.folder(), &setting.session));
                _ = fs::remove_file(Pulse::file(&setting.folder(), &setting.session));
            }
        }
        Ok(ended.since)
    }

    fn claim(&self, ledger: &Ledger, turn: u64, paths: Option<&[Name]>, in_step: bool) -> fault::Result<()> {
        let setting = self.setting();
        let mut pulse = self.pulse.lock();
        if pulse.is_none() {
            *pulse = Some(Pulse::start(&setting.folder(), &setting.session, paths.is_none_or(<[Name]>::is_empty))?);
        }
        if Trail::file(&setting.folder(), &setting.session).exists() {
            ledger.note_where_git_stands()?;
        }
        ledger.store.open_claim(&setting.session, turn, paths, in_step)
    }

    fn for_each_chain(&self, changed: &[Changed], work: impl Fn(&Store, &Chain) -> fault::Result<()>) -> Result<()> {
        if changed.is_empty() {
            return Ok(());
        }
        let mut chains = changed.iter().flat_map(|file| file.chains.values());
        self.write(|ledger| chains.try_for_each(|chain| work(&ledger.store, chain)))
    }

    fn chains_in(&self, store: &Store, turns: RangeInclusive<u64>) -> fault::Result<Chains> {
        store.chains_of_turns(&self.setting().session, turns)
    }

    fn setting(&self) -> &Setting {
        &self.witness.setting
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&mut Ledger) -> fault::Result<T>) -> Result<T> {
        Ledger::with(&mut self.witness.ledger.lock(), self.setting(), |ledger| {
            ledger.planned = self.planned.lock().clone();
            work(ledger)
        })
    }

    /// Never waits for a snapshot that is being taken.
    fn read<T: Default>(&self, query: impl FnOnce(&Store) -> fault::Result<T>) -> Result<T> {
        let setting = self.setting();
        let idle = self.witness.ledger.try_lock().and_then(|slot| MutexGuard::try_map(slot, Option::as_mut).ok());
        let answer = match idle {
            Some(ledger) => query(&ledger.store).map(Some),
            None => Store::open(&setting.folder()).and_then(|store| store.as_ref().map(query).transpose()),
        };
        answer.map(Option::unwrap_or_default).map_err(|fault| setting.error(fault))
    }
}

impl Ledger {
    /// Closes the open edits that leave nothing to rule on, and gives the rest. Those up to `earlier` were open before.
    fn open_changes(&mut self, earlier: i64) -> fault::Result<Vec<Changed>> {
        let mut open = self.store.open_chains(&self.setting.session)?;
        let old = open.iter().filter(|(_, chain)| chain.0.iter().all(|edit| edit.id <= earlier));
        let old: Vec<Name> = old.map(|(path, _)| path.clone()).collect();
        if !old.is_empty() {
            self.look(Extent::Paths(&old))?;
        }
        for path in old {
            // The user may have put it back by hand.
            let (chain, now) = (&open[&path], self.store.entry(&path)?);
            if same(now, chain.before()) || (chain.change() == Change::Deleted && now.is_some()) {
                self.store.forget(chain)?;
                open.remove(&path);
            }
        }
        let mut changed = changed_files(&open);
        changed.retain(|file| file.class != Class::Output);
        let is_to_rule_on: HashSet<&Name> = changed.iter().flat_map(|file| file.chains.keys()).collect();
        for (_, chain) in open.iter().filter(|(path, _)| !is_to_rule_on.contains(path)) {
            self.store.update(&chain.0, "is_open = 0")?;
        }
        Ok(changed)
    }
}

/// The versions that a step replaced or removed, and did not merely move.
fn lost_versions(step: &Chains) -> HashSet<Identity> {
    let before = step.values().flat_map(|chain| &chain.0);
    // Output is known by guesses, so it is kept too unless a newer file has taken its place.
    let before = before.filter(|edit| edit.class != Class::Output || edit.after.is_none());
    let before = before.filter_map(|edit| edit.before).filter(|version| version.is_uncopied());
    let mut lost: HashSet<_> = before.map(|version| version.identity()).collect();
    step.values().filter_map(Chain::after).for_each(|version| _ = lost.remove(&version.identity()));
    lost
}
