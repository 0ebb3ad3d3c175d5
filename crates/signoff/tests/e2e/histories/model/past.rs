//! The agent's work turn by turn, and what undo, redo and rewind must make of it.

use std::collections::BTreeSet;

use signoff_testkit::Run;

use crate::histories::tree::{Node, Tree, is_history, is_spacer, set};

#[derive(Clone)]
pub struct Edit {
    pub path: String,
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// The user had a hand in it, so it is never taken back.
    pub is_shared: bool,
}

#[derive(Clone)]
struct Entry {
    turn: usize,
    edit: Edit,
    /// The index of the reversal that took it back.
    undone_by: Option<usize>,
    /// Undo has been here and had to leave it. Only a rewind tries it again.
    is_passed: bool,
}

#[derive(Clone, Default)]
pub struct Past {
    /// Oldest first.
    turns: Vec<usize>,
    /// Turns that ran at once, so that either may count as the later one.
    pairs: Vec<[usize; 2]>,
    entries: Vec<Entry>,
    /// What each undo and rewind did to the files, less what has been redone.
    reversals: Vec<Vec<Edit>>,
    /// The latest turn at the time of the last undo or rewind.
    undone_at: usize,
}

#[derive(Default)]
pub struct ExpectedReversal {
    /// Paths that must be left as they are, and named.
    pub conflicts: BTreeSet<String>,
    /// The turn stands in the way, and nothing of it can be restored.
    pub is_blocked: bool,
    /// Another right outcome, where two turns ran at once.
    pub otherwise: Option<Box<Alternative>>,
}

pub struct Alternative {
    pub past: Past,
    pub tree: Tree,
    pub expected: ExpectedReversal,
}

/// What taking some edits back would come to.
struct Outcome {
    tree: Tree,
    /// The indices of the edits that were taken back.
    taken: Vec<usize>,
    conflicts: BTreeSet<String>,
}

impl ExpectedReversal {
    pub fn exit_code(&self) -> i32 {
        i32::from(self.is_blocked || !self.conflicts.is_empty())
    }
}

impl Alternative {
    pub fn fits(&self, actual: &Tree, run: &Run) -> bool {
        let has_its_conflicts = self.expected.conflicts.iter().all(|path| run.stdout.contains(path));
        self.tree == *actual && has_its_conflicts && run.code == self.expected.exit_code()
    }
}

impl Past {
    pub fn begin_turn(&mut self, turn: usize, is_alongside: bool) {
        self.turns.push(turn);
        self.pairs.extend(is_alongside.then(|| [turn - 1, turn]));
    }

    pub fn record(&mut self, turn: usize, edit: Edit) {
        self.entries.push(Entry { turn, edit, undone_by: None, is_passed: false });
    }

    /// Those that still stand.
    pub fn edits_of(&self, turns: &[usize]) -> Vec<Edit> {
        self.standing(|entry| turns.contains(&entry.turn))
            .iter()
            .map(|index| self.entries[*index].edit.clone())
            .collect()
    }

    pub fn has_changed_files(&self, turn: usize) -> bool {
        let edits = self.edits_of(&[turn]);
        edits.iter().any(|edit| !edit.is_shared && is_changed_by(&edits, &edit.path))
    }

    /// Whether some of the work of `turns` was undone, or taken back by hand.
    pub fn has_lost_work(&self, turns: &[usize], tree: &Tree) -> bool {
        let is_lost =
            |entry: &Entry| entry.undone_by.is_some() || tree.get(&entry.edit.path) == entry.edit.before.as_ref();
        self.entries.iter().filter(|entry| turns.contains(&entry.turn)).any(is_lost)
    }

    pub fn has_work(&self, tree: &Tree) -> bool {
        self.latest(tree).is_some()
    }

    pub fn has_work_since_last_undo(&self, tree: &Tree) -> bool {
        self.latest(tree).is_some_and(|turn| turn > self.undone_at)
    }

    /// A repository that has moved on since the undo is named as a conflict, and not copied. The model leaves that out.
    pub fn can_redo(&self, tree: &Tree) -> bool {
        let has_moved_on = |edit: &Edit| is_history(&edit.path) && tree.get(&edit.path) != edit.after.as_ref();
        self.reversals.iter().any(|edits| !edits.is_empty()) && !self.reversals.iter().flatten().any(has_moved_on)
    }

    /// Whether there is one turn for undo to reach, of which nothing can be restored.
    pub fn is_blocked(&self, tree: &Tree) -> bool {
        let expected = self.clone().undo(&mut tree.clone());
        expected.is_blocked && expected.otherwise.is_none()
    }

    pub fn undo(&mut self, tree: &mut Tree) -> ExpectedReversal {
        let Some(turn) = self.latest(tree) else { return ExpectedReversal::default() };
        let partner = self.pairs.iter().find(|pair| pair.contains(&turn)).map(|[one, other]| one + other - turn);
        let otherwise = partner.filter(|partner| self.is_within_reach(*partner, tree)).map(|partner| {
            let (mut past, mut tree) = (self.clone(), tree.clone());
            let expected = past.undo_turn(partner, &mut tree);
            Box::new(Alternative { past, tree, expected })
        });
        ExpectedReversal { otherwise, ..self.undo_turn(turn, tree) }
    }

    pub fn skip_and_undo(&mut self, tree: &mut Tree) -> ExpectedReversal {
        let turn = self.latest(tree);
        self.entries.iter_mut().filter(|entry| Some(entry.turn) == turn).for_each(|entry| entry.is_passed = true);
        self.undo(tree)
    }

    pub fn rewind(&mut self, tree: &mut Tree, turns: &[usize]) -> ExpectedReversal {
        let conflicts = self.revert(tree, &self.standing(|entry| turns.contains(&entry.turn)));
        ExpectedReversal { conflicts, ..ExpectedReversal::default() }
    }

    /// Takes back the latest reversal that it can do anything about.
    pub fn redo(&mut self, tree: &mut Tree) -> ExpectedReversal {
        let open = self.reversals.iter().enumerate().rev().filter(|(_, edits)| !edits.is_empty());
        let mut outcomes: Vec<_> = open.map(|(index, edits)| (index, take_back(tree, edits))).collect();
        let chosen = outcomes.iter().position(|(_, outcome)| outcome.tree != *tree);
        let (index, outcome) = outcomes.swap_remove(chosen.unwrap_or(0));
        if chosen.is_some() {
            let is_redone = |path: &String| !outcome.conflicts.contains(path);
            self.reversals[index].retain(|edit| !is_redone(&edit.path));
            for entry in self.entries.iter_mut().filter(|it| it.undone_by == Some(index) && is_redone(&it.edit.path)) {
                (entry.undone_by, entry.is_passed) = (None, false);
            }
            *tree = outcome.tree;
        }
        ExpectedReversal { conflicts: outcome.conflicts, ..ExpectedReversal::default() }
    }

    fn standing(&self, is_wanted: impl Fn(&Entry) -> bool) -> Vec<usize> {
        let entries = self.entries.iter().enumerate();
        entries.filter(|(_, entry)| entry.undone_by.is_none() && is_wanted(entry)).map(|(index, _)| index).collect()
    }

    fn edits_at(&self, indices: &[usize]) -> Vec<Edit> {
        indices.iter().map(|index| self.entries[*index].edit.clone()).collect()
    }

    fn not_passed(&self, turn: usize) -> Vec<usize> {
        self.standing(|entry| entry.turn == turn && !entry.is_passed)
    }

    /// Whether undo would have anything to do in this turn, or anything to say of it.
    fn is_within_reach(&self, turn: usize, tree: &Tree) -> bool {
        let edits = self.edits_at(&self.not_passed(turn));
        let outcome = take_back(tree, &edits);
        outcome.tree != *tree || !outcome.conflicts.is_empty() || edits.iter().any(|edit| edit.is_shared)
    }

    fn latest(&self, tree: &Tree) -> Option<usize> {
        self.turns.iter().copied().rfind(|turn| self.is_within_reach(*turn, tree))
    }

    fn undo_turn(&mut self, turn: usize, tree: &mut Tree) -> ExpectedReversal {
        let (indices, before) = (self.not_passed(turn), tree.clone());
        let Outcome { tree: after, conflicts, .. } = take_back(tree, &self.edits_at(&indices));
        if after != before {
            self.revert(tree, &indices);
        }
        ExpectedReversal { conflicts, is_blocked: after == before, otherwise: None }
    }

    /// Gives the conflicts.
    fn revert(&mut self, tree: &mut Tree, indices: &[usize]) -> BTreeSet<String> {
        let edits = self.edits_at(indices);
        let outcome = take_back(tree, &edits);
        let mut done: Vec<Edit> = Vec::new();
        for Edit { path, after: agents, .. } in outcome.taken.iter().map(|position| &edits[*position]) {
            // Redo brings the whole turn back, also what was already taken back by hand.
            let (now, after) = (tree.get(path), outcome.tree.get(path));
            let before = if now == after { agents.as_ref() } else { now };
            if done.iter().all(|edit| edit.path != *path) {
                done.push(Edit {
                    path: path.clone(),
                    before: before.cloned(),
                    after: after.cloned(),
                    is_shared: false,
                });
            }
        }
        done.retain(|edit| edit.before != edit.after);
        for (position, index) in indices.iter().enumerate() {
            let entry = &mut self.entries[*index];
            entry.undone_by = outcome.taken.contains(&position).then_some(self.reversals.len());
            entry.is_passed |= outcome.tree != *tree;
        }
        self.reversals.push(done);
        self.undone_at = self.turns.len();
        *tree = outcome.tree;
        outcome.conflicts
    }
}

/// Whether the edits, taken together, change what is at the path.
pub fn is_changed_by(edits: &[Edit], path: &str) -> bool {
    let own: Vec<_> = edits.iter().filter(|edit| edit.path == path).collect();
    own.first().map(|edit| &edit.before) != own.last().map(|edit| &edit.after)
}

/// Goes from the latest edit to the first. At each path it stops where someone has built on one.
fn take_back(tree: &Tree, edits: &[Edit]) -> Outcome {
    let mut outcome = Outcome { tree: tree.clone(), taken: Vec::new(), conflicts: BTreeSet::new() };
    for (index, edit) in edits.iter().enumerate().rev() {
        if edit.is_shared || outcome.conflicts.contains(&edit.path) {
            continue;
        }
        let own: Vec<_> = edits.iter().filter(|other| other.path == edit.path && !other.is_shared).collect();
        let is_unbroken = own.windows(2).all(|pair| pair[0].after == pair[1].before);
        if is_unbroken && tree.get(&edit.path) == own[0].before.as_ref() {
            outcome.taken.push(index);
            continue;
        }
        match without(edit, outcome.tree.get(&edit.path).cloned()) {
            Some(node) => {
                set(&mut outcome.tree, &edit.path, node);
                outcome.taken.push(index);
            }
            None => drop(outcome.conflicts.insert(edit.path.clone())),
        }
    }
    outcome
}

/// What `now` is without the edit. `None` if someone has since changed what the edit changed.
fn without(edit: &Edit, now: Option<Node>) -> Option<Option<Node>> {
    if now == edit.after || now == edit.before {
        return Some(edit.before.clone());
    }
    let (before, after, now) = (edit.before.as_ref()?, edit.after.as_ref()?, now?);
    let (old, new, current) = (before.lines()?, after.lines()?, now.lines()?);
    let is_executable = merged(before.is_executable(), after.is_executable(), now.is_executable())?;
    let lines = match merged(&old, &new, &current) {
        Some(lines) => lines.clone(),
        None if old.len() == new.len() && new.len() == current.len() && old.iter().any(|line| is_spacer(line)) => {
            (0..old.len()).map(|index| merged(old[index], new[index], current[index])).collect::<Option<_>>()?
        }
        None => return None,
    };
    Some(Some(now.with_lines(&lines).with_mode(is_executable)))
}

fn merged<T: PartialEq>(before: T, after: T, now: T) -> Option<T> {
    match () {
        () if before == after || now == before => Some(now),
        () => (now == after).then_some(before),
    }
}
