//! What git did between two positions, and what that did to the files.

use std::collections::HashSet;

use super::Repository;
use super::deeds::Deed;
use super::position::{Position, Stash};
use super::reflog::Entry;

/// `git stash apply` does not say which stash it took, so this many of the latest are tried.
const MAX_STASHES_TRIED: usize = 10;
/// Nor does `git merge --squash`, so the branch is known by this many of the files that it brought.
const MAX_SQUASHED_SAMPLES: usize = 10;

/// Git changed the files as they differ between two commits or trees.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Move {
    /// `None` is the empty tree.
    pub from: Option<String>,
    pub to: Option<String>,
    pub kind: MoveKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum MoveKind {
    /// A switch, merge, rebase or the like, which always changes the files.
    Head,
    /// Changes were put into a stash, or a merge was called off.
    Removal,
    /// A reset may leave the files alone, and a stash may have been dropped. It counts where its result is seen.
    Possible,
}

pub(crate) struct Activity<'a> {
    git: &'a Repository,
    pub before: &'a Position,
    pub after: &'a Position,
    entries: Vec<Entry>,
}

fn possible(from: Option<String>, to: Option<String>) -> Move {
    Move { from, to, kind: MoveKind::Possible }
}

impl<'a> Activity<'a> {
    pub fn between(git: &'a Repository, before: &'a Position, after: &'a Position) -> Self {
        Self { git, before, after, entries: git.reflog_between(before.reflog_length, after.reflog_length) }
    }

    /// In the order in which they are likely to have happened.
    pub fn moves(&self) -> Vec<Move> {
        let (before, after) = (self.before, self.after);
        let mut moves = Vec::new();
        if before.is_merge_pending && self.has_ended_merge() && !self.has_recorded_files() {
            let removal = |tree| Move { from: Some(tree), to: before.head.clone(), kind: MoveKind::Removal };
            moves.extend(before.merged_tree.clone().map(removal));
        }
        let made = self.stashes_made().into_iter().map(|stash| self.parts_of(stash));
        let (first, last): (Vec<_>, Vec<_>) = made.partition(|parts| parts.base == before.head);
        moves.extend(first.iter().flat_map(StashParts::removal));
        moves.extend(moves_of_head(&self.entries));
        moves.extend(self.entries.iter().filter_map(|entry| self.merge_recorded_by(entry)));
        moves.extend(last.iter().flat_map(StashParts::removal));
        if after.merged_tree.is_some() && after.merged_tree != before.merged_tree && after.is_merge_pending {
            moves.push(possible(after.head.clone(), after.merged_tree.clone()));
        }
        let is_gone = |stash: &&String| !stashes_of(after).any(|kept| kept == *stash);
        let mut applied: Vec<_> = stashes_of(before).filter(is_gone).take(MAX_STASHES_TRIED).collect();
        if after.merged_tree.is_some() && !after.is_merge_pending {
            applied.extend(stashes_of(after).take(MAX_STASHES_TRIED));
        }
        moves.extend(applied.into_iter().flat_map(|stash| self.parts_of(stash).arrival()));
        moves
    }

    /// The commits and stashes that were made from the files, each as a move from its parent.
    pub fn recordings(&self) -> Vec<Move> {
        let commits = self.entries.iter().filter(|it| it.records_files() && self.merge_recorded_by(it).is_none());
        let commits = commits.map(|entry| possible(entry.from.clone(), Some(entry.to.clone())));
        commits.chain(self.stashes_made().into_iter().flat_map(|stash| self.parts_of(stash).arrival())).collect()
    }

    pub fn has_recorded_files(&self) -> bool {
        self.entries.iter().any(Entry::records_files)
    }

    /// Whether the merge that was pending has been committed or called off. A rebase may have gone on to its next.
    pub fn has_ended_merge(&self) -> bool {
        let state = |position: &'a Position| (position.operation, position.is_merge_pending, &position.merged_tree);
        state(self.before) != state(self.after) || self.before.head != self.after.head
    }

    /// `git merge --squash` and a commit leave no word of the branch. It is the one that has most of these files.
    pub fn squashed(&self, paths: &[&[u8]]) -> Option<Move> {
        let commit = self.entries.iter().find(|entry| entry.action == "commit")?;
        let from = commit.from.as_ref().filter(|_| self.before.orig_head != self.after.orig_head)?;
        let samples: Vec<_> =
            paths.iter().filter_map(|path| str::from_utf8(path).ok()).take(MAX_SQUASHED_SAMPLES).collect();
        let tips: Vec<_> = self.before.branches.values().filter(|tip| *tip != from).collect();
        let names = |tip: &String| samples.iter().map(|path| format!("{tip}:./{path}")).collect::<Vec<_>>();
        let asked: Vec<_> = [&commit.to].into_iter().chain(tips.iter().copied()).flat_map(names).collect();
        let found = self.git.objects(&asked).ok()?;
        let mut versions = found.chunks(samples.len().max(1));
        let committed = versions.next()?;
        let likeness = |of_tip: &[Option<String>]| of_tip.iter().zip(committed).filter(|(a, b)| a == b).count();
        let (_, tip) = versions.map(likeness).zip(tips).max().filter(|(likeness, _)| *likeness > 0)?;
        Some(possible(Some(self.git.merge_base_of(from, tip)?), Some(tip.clone())))
    }

    pub fn deeds(&self) -> Vec<Deed> {
        let (before, after) = (self.before, self.after);
        let mut deeds = Vec::new();
        let stashes_only_in = |one: &Position, other: &Position| -> Vec<Stash> {
            one.stashes
                .iter()
                .filter(|it| other.stashes.iter().all(|known| known.commit != it.commit))
                .cloned()
                .collect()
        };
        deeds.extend(stashes_only_in(after, before).into_iter().map(Deed::Stashed));
        let made = after.branches.keys().filter(|name| !before.branches.contains_key(*name) && before.head.is_some());
        deeds.extend(made.cloned().map(Deed::MadeBranch));

        let place = |position: &Position| position.branch.clone().or_else(|| position.head.clone());
        let is_rebasing = before.operation.or(after.operation).is_some() && before.branch == after.branch;
        if let (Some(from), Some(to)) = (place(before), place(after))
            && from != to
            && !is_rebasing
            && !(before.branch == after.branch && self.only_commits_lead(&from, &to))
        {
            deeds.push(Deed::Switched { from, to });
        }
        deeds.extend(self.entries.iter().filter(|entry| entry.makes_commit()).map(|entry| Deed::Committed {
            commit: entry.to.clone(),
            before: entry.from.clone(),
            subject: entry.subject.clone(),
            amends: entry.action.ends_with("(amend)"),
        }));
        for (branch, from) in &before.branches {
            let (branch, from) = (branch.clone(), from.clone());
            match after.branches.get(&branch).cloned() {
                None => deeds.push(Deed::DeletedBranch { branch, commit: from }),
                Some(to) if self.only_commits_lead(&from, &to) => {}
                Some(to) => {
                    let mut entries = self.entries.iter().rev().filter(|it| it.to == to && it.verb() != "checkout");
                    let by = entries.next().map(|entry| entry.verb().to_owned());
                    // Another worktree may have moved it.
                    if by.is_some() || !self.git.has_other_worktrees() {
                        deeds.push(Deed::MovedBranch { branch, from, to, by });
                    }
                }
            }
        }
        deeds.extend(stashes_only_in(before, after).into_iter().map(Deed::Unstashed));
        if after.operation.is_some() || !after.conflicts.is_subset(&before.conflicts) {
            deeds.push(Deed::Stopped);
        }
        deeds
    }

    fn only_commits_lead(&self, from: &str, to: &str) -> bool {
        let mut commits = self.entries.iter().filter(|entry| entry.makes_commit());
        let mut at = from;
        while at != to {
            let Some(next) = commits.find(|entry| entry.from.as_deref() == Some(at)) else { return false };
            at = &next.to;
        }
        true
    }

    /// A merge that was begun and committed within this activity.
    fn merge_recorded_by(&self, entry: &Entry) -> Option<Move> {
        let from = entry.from.as_ref().filter(|_| entry.action == "commit (merge)" && !self.before.is_merge_pending)?;
        let theirs = format!("{}^2", entry.to);
        Some(possible(Some(self.git.merge_base_of(from, &theirs)?), Some(theirs)))
    }

    fn stashes_made(&self) -> Vec<&'a String> {
        let is_new = |stash: &&String| !stashes_of(self.before).any(|known| known == *stash);
        stashes_of(self.after).filter(is_new).take(MAX_STASHES_TRIED).collect()
    }

    fn parts_of(&self, stash: &str) -> StashParts {
        let parents = self.git.objects(&[1, 2, 3].map(|parent| format!("{stash}^{parent}"))).unwrap_or_default();
        let [base, index, untracked] = parents.try_into().unwrap_or_default();
        StashParts { files: Some(stash.to_owned()), base, index, untracked }
    }
}

fn stashes_of(position: &Position) -> impl Iterator<Item = &String> {
    position.autostash.iter().chain(position.stashes.iter().map(|stash| &stash.commit))
}

/// A stash is a commit of the files, whose parents hold the rest.
struct StashParts {
    files: Option<String>,
    base: Option<String>,
    index: Option<String>,
    untracked: Option<String>,
}

impl StashParts {
    fn removal(&self) -> [Move; 3] {
        [
            Move { from: self.files.clone(), to: self.base.clone(), kind: MoveKind::Removal },
            Move { from: self.untracked.clone(), to: None, kind: MoveKind::Removal },
            // `--keep-index` leaves what was staged.
            possible(self.base.clone(), self.index.clone()),
        ]
    }

    fn arrival(self) -> [Move; 2] {
        [possible(self.base, self.files), possible(None, self.untracked)]
    }
}

/// The steps of a rebase, and any others that follow each other, count as one.
fn moves_of_head(entries: &[Entry]) -> Vec<Move> {
    let mut moves: Vec<Move> = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.records_files() && entry.from.as_ref() != Some(&entry.to)) {
        let (from, to) = (entry.from.clone(), Some(entry.to.clone()));
        // A branch that is renamed starts its log afresh.
        let is_certain = entry.verb() != "reset" && from.is_some();
        let kind = if is_certain { MoveKind::Head } else { MoveKind::Possible };
        match moves.last_mut().filter(|last| last.to == from && last.kind == kind) {
            Some(last) => last.to = to,
            None if entry.verb() == "Branch" => {}
            None => moves.push(Move { from, to, kind }),
        }
    }
    moves.retain(|moved| moved.from != moved.to);
    moves
}

impl Repository {
    /// For a submodule or another repository inside the workspace. The second may hold earlier moves too, so none is certain.
    pub(crate) fn moves_from_time(&self, seconds: i64) -> Vec<Move> {
        let is_submodule = self.git_dir.iter().any(|name| name == "modules");
        let entries = self.reflog_from_time(seconds);
        // A clone of some other project is the agent's own doing.
        if !is_submodule && entries.iter().any(|entry| entry.verb() == "clone") {
            return Vec::new();
        }
        let single = entries.chunks(1).flat_map(moves_of_head);
        let mut moves: Vec<_> = single.chain(moves_of_head(&entries)).map(|it| possible(it.from, it.to)).collect();
        let mut known = HashSet::new();
        moves.retain(|moved| known.insert((moved.from.clone(), moved.to.clone())));
        let own: HashSet<_> = entries.iter().filter(|it| it.records_files()).map(|it| &it.to).collect();
        moves.retain(|moved| moved.to.as_ref().is_none_or(|to| !own.contains(to)));
        moves
    }

    /// Each move of `HEAD` that was no commit, whoever made it. The second may hold earlier moves too.
    pub(crate) fn moves_of_head_from_time(&self, seconds: i64) -> Vec<Move> {
        self.reflog_from_time(seconds).chunks(1).flat_map(moves_of_head).collect()
    }

    fn has_other_worktrees(&self) -> bool {
        self.common_dir.join("worktrees").is_dir()
    }
}
