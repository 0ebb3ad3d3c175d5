//! Undo and redo, which belong to the workspace and need no session.

use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;

use rusqlite::params;
use signoff_protocol::{Change, UndoPreview, some_of};

use super::changed::changed_files;
use super::edit::{Author, Chains, Class, Edit, only};
use super::fault::Result;
use super::git_steps::story;
use super::history::UNDO;
use super::ledger::Ledger;
use super::name;
use super::reversal::{Reversal, Step};
use super::revert::Undone;
use super::setting::Setting;
use super::store::Store;
use super::version::{encode, same};
use crate::git::Story;
use crate::{Error, Fingerprint, Workspace};

/// Something that can be taken back.
pub struct Undo {
    setting: Setting,
    target: Target,
}

enum Target {
    /// The latest turn, in any session, that undo has not reached yet.
    LastTurn,
    LastUndo,
    Turns(String, RangeInclusive<u64>),
}

/// A target as it stands.
#[derive(Default)]
struct Found {
    /// With the edits that undo leaves.
    all: Chains,
    revertible: Chains,
    reversal: Reversal,
    /// The undo that this takes back.
    redoes: Option<u64>,
}

impl Undo {
    pub fn last_turn(workspace: &Workspace, workspace_state: &Path) -> Self {
        Self { setting: Setting::new(workspace.clone(), workspace_state, UNDO), target: Target::LastTurn }
    }

    pub fn last_undo(workspace: &Workspace, workspace_state: &Path) -> Self {
        Self { target: Target::LastUndo, ..Self::last_turn(workspace, workspace_state) }
    }

    pub(super) fn turns(setting: Setting, turns: RangeInclusive<u64>) -> Self {
        Self { target: Target::Turns(setting.session.clone(), turns), setting }
    }

    pub fn preview(&self) -> crate::Result<UndoPreview> {
        self.with_target(None, |ledger, found| {
            let (files, notes) = (ledger.preview(&found.reversal), found.notes());
            let conflicts = found.reversal.conflict_lines();
            let is_unsure = |step: &Step| step.chain.0.iter().any(|edit| edit.author == Author::Unseen);
            let unsure =
                found.reversal.shown().into_iter().filter(|it| is_unsure(it.step)).map(|it| it.label).collect();
            let is_in_the_way = matches!(self.target, Target::LastTurn) && !(conflicts.is_empty() && notes.is_empty());
            let blocked = files.is_empty() && is_in_the_way;
            let notes = [self.git_story(&ledger.store, &found)?.ways_back(), notes].concat();
            Ok(Ok(UndoPreview { token: found.token()?, files, conflicts, unsure, notes, blocked }))
        })
    }

    /// With the `token` of a preview, this does what that showed, or nothing. The paths in `except` stay as they are.
    pub fn carry_out(&self, token: Option<&str>, except: &[String]) -> crate::Result<Undone> {
        self.with_target(token, |ledger, mut found| {
            for path in except {
                let left_out = path.trim_start_matches("./").trim_end_matches('/');
                let is_left_out = |step: &[u8]| name::steps(step).any(|step| name::text(step) == left_out);
                let steps = found.reversal.steps.len();
                found.reversal.steps.retain(|step, _| !is_left_out(step));
                if found.reversal.steps.len() == steps && !found.all.keys().any(|path| is_left_out(path)) {
                    return Ok(Err(Error::NotInPreview(path.clone())));
                }
            }
            found.reversal.keep_what_cannot_move_back(&found.revertible);
            ledger.revert(found).map(Ok)
        })
    }

    /// Leaves the turn as it is, so that the next undo reaches the one before.
    pub fn skip(&self, token: Option<&str>) -> crate::Result<()> {
        self.with_target(token, |ledger, found| {
            found.all.values().try_for_each(|chain| ledger.store.update(&chain.0, "is_skipped = 1")).map(Ok)
        })
    }

    /// A turn that only made a commit is not undone, so what git did since is told with the turn before it.
    fn git_story(&self, store: &Store, found: &Found) -> Result<Story> {
        let deeds = match &self.target {
            Target::LastTurn => store.deeds_from(found.all.values().map(|chain| chain.0[0].id).min())?,
            Target::LastUndo => Vec::new(),
            Target::Turns(session, turns) => store.deeds_of_turns(session, turns.clone())?,
        };
        Ok(story(&self.setting, deeds))
    }

    fn with_target<T: Default>(
        &self,
        token: Option<&str>,
        work: impl FnOnce(&mut Ledger, Found) -> Result<crate::Result<T>>,
    ) -> crate::Result<T> {
        if Store::open(&self.setting.folder()).map_err(|fault| self.setting.error(fault))?.is_none() {
            return Ok(T::default());
        }
        Ledger::with(&mut None, &self.setting, |ledger| {
            ledger.live_claims()?;
            let found = match &self.target {
                Target::LastTurn => ledger.last_turn()?,
                Target::LastUndo => ledger.last_undo()?,
                Target::Turns(session, turns) if ledger.store.was_pruned(session, *turns.start())? => {
                    return Ok(Err(Error::Pruned));
                }
                Target::Turns(session, turns) => ledger.find(ledger.store.chains_of_turns(session, turns.clone())?)?,
            };
            let now = found.token()?;
            if token.is_some_and(|shown| shown != now) { Ok(Err(Error::StalePreview)) } else { work(ledger, found) }
        })?
    }
}

impl Found {
    /// Changes with the edits that are meant, and with anything that would be done to a file.
    fn token(&self) -> Result<String> {
        let edits: Vec<i64> = self.revertible.values().flat_map(|chain| &chain.0).map(|edit| edit.id).collect();
        let content = |step: &Step| {
            [step.from, step.to].map(|side| side.map(|it| (it.content, it.size, it.permissions, it.kind)))
        };
        let steps: Vec<_> = self.reversal.steps.iter().map(|(path, step)| (path, content(step))).collect();
        Ok(match self.all.is_empty() {
            true => String::new(),
            false => format!("{:.32}", Fingerprint::of(&encode(&(edits, steps))?).to_string()),
        })
    }

    /// What stays because it is not Signoff's to take back.
    fn notes(&self) -> Vec<String> {
        let note = |wanted: &dyn Fn(&Edit) -> bool, what: &str| {
            let paths: Vec<String> = changed_files(&only(&self.all, wanted)).into_iter().map(|it| it.path).collect();
            (!paths.is_empty()).then(|| format!("{what}: {}", some_of(&paths)))
        };
        let by_git = note(&|edit| edit.author == Author::Git, "What git changed stays");
        let is_in_doubt = |edit: &Edit| edit.author.is_in_doubt() && !edit.is_revertible();
        by_git.into_iter().chain(note(&is_in_doubt, "What may be your own change stays")).collect()
    }
}

impl Ledger {
    fn last_turn(&mut self) -> Result<Found> {
        for (session, turn) in self.store.turns()?.into_iter().filter(|(session, _)| session != UNDO) {
            let found =
                self.find(only(&self.store.chains_of_turns(&session, turn..=turn)?, |edit| !edit.is_skipped))?;
            // A turn that only built, or that the user has taken back by hand, is passed over.
            if !(found.reversal.shown().is_empty() && found.reversal.conflicts.is_empty() && found.notes().is_empty()) {
                return Ok(found);
            }
        }
        Ok(Found::default())
    }

    /// An undo of which nothing can be taken back stands in the way of no other.
    fn last_undo(&mut self) -> Result<Found> {
        let mut latest = None;
        for (_, undo) in self.store.turns()?.into_iter().filter(|(session, _)| session == UNDO) {
            let found = Found { redoes: Some(undo), ..self.find(self.store.chains_of_turns(UNDO, undo..=undo)?)? };
            if !found.reversal.shown().is_empty() {
                return Ok(found);
            }
            latest.get_or_insert(found);
        }
        Ok(latest.unwrap_or_default())
    }

    fn find(&mut self, all: Chains) -> Result<Found> {
        let mut revertible = only(&all, Edit::is_revertible);
        let moved: HashSet<_> = revertible.values().filter_map(|chain| Some(chain.before()?.identity())).collect();
        // Build output is left to the next build, unless it is a file that was only moved there, or is gone.
        revertible.retain(|_, chain| {
            let is_moved = chain.after().is_some_and(|after| moved.contains(&after.identity()));
            chain.class() != Class::Output
                || chain.change() == Change::Deleted
                || (chain.before().is_none() && is_moved)
        });
        Ok(Found { reversal: self.plan(&revertible)?, all, revertible, redoes: None })
    }

    /// Carries the reversal out, and books it as an undo or as the end of the undo that it takes back.
    fn revert(&mut self, Found { all, mut reversal, redoes, .. }: Found) -> Result<Undone> {
        let planned: HashSet<_> = reversal.steps.keys().cloned().collect();
        let has_work = !reversal.shown().is_empty();
        self.carry_out(&mut reversal)?;
        let undo = self.store.last_edit()? + 1;
        for (path, Step { from, to, chain }) in &reversal.steps {
            if let Some(earlier) = redoes {
                self.store.forget(chain)?;
                let statement = "UPDATE edit SET undone_by = NULL, is_skipped = 0 WHERE undone_by = ? AND path = ?";
                self.store.run(statement, params![earlier as i64, path])?;
                continue;
            }
            for edit in &chain.0 {
                self.store.run("UPDATE edit SET undone_by = ? WHERE id = ?", [undo, edit.id])?;
            }
            // An undo that was killed halfway had already done this step.
            let from = if same(*from, *to) || from.is_none() { chain.after() } else { *from };
            // A folder that could be removed held nothing unknown, so redo can make it again.
            let was_moved = reversal.moves.iter().any(|(folder, _)| name::is_within(path, folder));
            let from = from.map(|from| if from.is_unlisted() && !was_moved { from.as_listed() } else { from });
            let class = if chain.class() == Class::Source { Class::Source } else { Class::Data };
            self.store.record(UNDO, undo as u64, path, Edit::new(from, *to, class))?;
        }
        // The next undo goes further back, unless a step failed that may work when it is tried again.
        let has_failed = |path| planned.contains(path) && !reversal.steps.contains_key(path);
        for (_, chain) in all.iter().filter(|(path, _)| has_work && redoes.is_none() && !has_failed(*path)) {
            self.store.update(&chain.0, "is_skipped = 1")?;
        }
        let restored = reversal.shown().into_iter().map(|shown| shown.label).collect();
        Ok(Undone { restored, conflicts: reversal.conflict_lines() })
    }
}
