//! Following the repository through a step, and keeping what the step did there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::RangeInclusive;
use std::path::PathBuf;

use rusqlite::params;

use super::brought::own_edits;
use super::claim::Ended;
use super::edit::Chains;
use super::fault::Result;
use super::ledger::Ledger;
use super::name;
use super::replay::Recorded;
use super::session_file;
use super::setting::Setting;
use super::store::Store;
use super::trail::Trail;
use super::version::{NANOS_PER_SECOND, TICK, decode, encode};
use crate::git::{Activity, Deed, Position, Repository, Staged, Story};

/// Holds where the repository stood when the step began, also after a kill.
fn start_file(setting: &Setting) -> PathBuf {
    session_file(&setting.folder(), "git", &setting.session)
}

/// A copy of the index from before the step changed it.
fn index_file(setting: &Setting) -> PathBuf {
    session_file(&setting.folder(), "index", &setting.session)
}

/// Call before a command may change git's index. Without a copy, the index is left as the step leaves it.
pub(super) fn keep_gits_index(setting: &Setting) {
    let copy = index_file(setting);
    if !copy.exists() && setting.workspace.git().is_some_and(|git| git.copy_index(&copy).is_err()) {
        _ = fs::remove_file(copy);
    }
}

/// Holds what steps have staged of the open changes, each with the edit that was the file's latest then.
fn staged_file(setting: &Setting) -> PathBuf {
    session_file(&setting.folder(), "staged", &setting.session)
}

/// What is staged of `chains`.
fn staged_of(setting: &Setting, chains: &Chains) -> Vec<(i64, Staged)> {
    let noted = fs::read(staged_file(setting)).ok().and_then(|bytes| decode::<Vec<(i64, Staged)>>(&bytes).ok());
    let belongs = |(id, staged): &(i64, Staged)| {
        chains.get(&staged.path).is_some_and(|chain| chain.0.iter().any(|edit| edit.id == *id))
    };
    noted.into_iter().flatten().filter(belongs).collect()
}

impl Ledger {
    pub fn note_where_git_stands(&self) -> Result<()> {
        _ = fs::remove_file(index_file(&self.setting));
        match self.setting.git_position() {
            Some(position) => Ok(fs::write(start_file(&self.setting), encode(&position)?)?),
            None => Ok(()),
        }
    }

    /// Corrects the edits of a step that ran commands by what the repository knows.
    pub fn consult_git(&mut self, ended: &Ended, trail: &Trail) -> Result<()> {
        let start = fs::read(start_file(&self.setting)).ok().and_then(|bytes| decode::<Position>(&bytes).ok());
        _ = fs::remove_file(start_file(&self.setting));
        let git = self.setting.workspace.git();
        let end = self.setting.git_position();
        // The user may commit or switch in another terminal while a test or a server runs.
        let is_ours = trail.writes_to_git || trail.is_blind;
        if let (Some(git), Some(start), Some(end), true) = (&git, &start, &end, is_ours)
            && (start != end || end.merged_tree.is_some())
        {
            self.follow(git, &Activity::between(git, start, end), ended)?;
        }
        if let (Some(git), Some(start), Some(end)) = (&git, &start, &end) {
            self.note_staged(git, [start, end], ended)?;
        }
        _ = fs::remove_file(index_file(&self.setting));
        let step = || self.store.chains_since(&self.setting.session, ended.since);
        let began = ended.began.unwrap_or(i64::MAX).saturating_sub(TICK) / NANOS_PER_SECOND;
        self.store.credit_inner_repositories(&self.setting, &step()?, began)?;
        let mut step = step()?;
        self.store.credit_folders(&step)?;
        // Conflict markers are nobody's uncommitted lines.
        step.retain(|path, _| end.as_ref().is_none_or(|end| !end.conflicts.contains(path)));
        let left_head =
            start.and_then(|start| start.head).filter(|head| end.is_some_and(|end| end.head.as_ref() != Some(head)));
        self.store.mark_discards(git.as_ref(), left_head.as_deref(), &step)
    }

    /// Takes out of the index what steps staged of `chains`. Gives the files of which it could not, with the reason.
    pub fn unstage(&self, chains: &Chains) -> Vec<String> {
        let staged: Vec<Staged> = staged_of(&self.setting, chains).into_iter().map(|(_, staged)| staged).collect();
        let git = self.setting.workspace.git().filter(|_| !staged.is_empty());
        let Some(Err(error)) = git.map(|git| git.unstage(&staged)) else { return Vec::new() };
        staged.iter().map(|it| format!("{} (it is still staged: {error})", name::text(&it.path))).collect()
    }

    fn note_staged(&self, git: &Repository, positions: [&Position; 2], ended: &Ended) -> Result<()> {
        let open = self.store.open_chains(&self.setting.session)?;
        // The numbers of edits that were put back are given out again.
        let earlier = staged_of(&self.setting, &open).into_iter().filter(|(id, _)| *id <= ended.since);
        let mut noted: BTreeMap<_, _> = earlier.map(|(id, staged)| (staged.path.clone(), (id, staged))).collect();
        let paths: Vec<&[u8]> = open.keys().map(|path| &**path).collect();
        let new = (!paths.is_empty()).then(|| git.staged_since(&index_file(&self.setting), positions, &paths));
        for mut staged in new.and_then(|new| new.ok()).unwrap_or_default() {
            let earlier = noted.remove(&staged.path);
            if let Some((_, earlier)) = earlier.filter(|(_, earlier)| earlier.after == staged.before) {
                staged.before = earlier.before;
            }
            let latest = open.get(&staged.path).and_then(|chain| chain.0.last());
            noted.extend(latest.map(|edit| (staged.path.clone(), (edit.id, staged))));
        }
        if noted.is_empty() {
            _ = fs::remove_file(staged_file(&self.setting));
            return Ok(());
        }
        Ok(fs::write(staged_file(&self.setting), encode(&Vec::from_iter(noted.into_values()))?)?)
    }

    fn follow(&mut self, git: &Repository, activity: &Activity<'_>, ended: &Ended) -> Result<()> {
        let (store, memory, session) = (&self.store, &mut self.git, &self.setting.session);
        if std::mem::replace(&mut memory.turn, ended.turn) != ended.turn {
            memory.recorded.clear();
        }
        let step = || store.chains_since(session, ended.since);
        let mut deeds = Vec::from_iter(store.credit_conflicts(git, session, activity, &step()?)?);
        deeds.extend(activity.deeds());

        let (step, mut in_force, mut hidden) = (step()?, memory.recorded.clone(), Vec::new());
        for recording in activity.recordings() {
            let is_first = recording.from.is_none() || recording.from == activity.before.head;
            let mut paths = BTreeSet::new();
            for (recorded, is_in_tree) in store.recorded_by(git, &recording, is_first, &step)? {
                if !is_in_tree && !activity.before.conflicts.contains(&recorded.path) {
                    paths.insert(name::text(&recorded.path));
                    hidden.push(Recorded { is_new: false, ..recorded.clone() });
                }
                in_force.push(recorded);
            }
            let hid = |commit| Deed::Hid { commit, paths: paths.iter().cloned().collect() };
            deeds.extend(recording.to.filter(|_| !paths.is_empty()).map(hid));
        }
        let edits = own_edits(&step);
        if !edits.is_empty() {
            let paths: Vec<&[u8]> = edits.iter().map(|(path, _)| *path).collect();
            let moves = activity.moves().into_iter().chain(activity.squashed(&paths)).collect();
            store.credit_git(git, moves, &edits, &in_force)?;
        }
        memory.recorded.extend(hidden);

        let statement = "INSERT INTO deed (session, turn, last_edit, deed) VALUES (?, ?, ?, ?)";
        for deed in deeds {
            store.run(statement, params![session, ended.turn as i64, store.last_edit()?, encode(&deed)?])?;
        }
        Ok(())
    }
}

impl Store {
    pub fn deeds_of_turns(&self, session: &str, turns: RangeInclusive<u64>) -> Result<Vec<Deed>> {
        let [first, last] = [turns.start(), turns.end()].map(|turn| i64::try_from(*turn).unwrap_or(i64::MAX));
        self.deeds("session = ? AND turn BETWEEN ? AND ?", params![session, first, last])
    }

    /// Those of the turn that made `edit`, and all since. Without an edit, those of the latest turn that has any.
    pub fn deeds_from(&self, edit: Option<i64>) -> Result<Vec<Deed>> {
        match edit {
            Some(edit) => self
                .deeds("last_edit >= ?1 OR (session, turn) = (SELECT session, turn FROM edit WHERE id = ?1)", [edit]),
            None => self.deeds("(session, turn) = (SELECT session, turn FROM deed ORDER BY id DESC LIMIT 1)", []),
        }
    }

    /// A deed that a newer Signoff wrote is passed over.
    fn deeds(&self, condition: &str, parameters: impl rusqlite::Params) -> Result<Vec<Deed>> {
        let query = format!("SELECT deed FROM deed WHERE {condition} ORDER BY id");
        let stored: Vec<Vec<u8>> = self.rows(&query, parameters, |row| row.get(0))?;
        Ok(stored.iter().filter_map(|bytes| decode(bytes).ok()).collect())
    }
}

pub(super) fn story(setting: &Setting, deeds: Vec<Deed>) -> Story {
    let now = (!deeds.is_empty()).then(|| setting.git_position()).flatten();
    Story { now: now.unwrap_or_default(), deeds }
}
