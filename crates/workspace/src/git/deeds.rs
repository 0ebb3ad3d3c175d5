//! What Signoff's commands did in git, in words: for the receipt, and for undo, which cannot take it back.

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};
use signoff_protocol::{first_line, some_of};

use super::position::{Position, Stash, is_hash};

const SHORT_DIGITS: usize = 7;
/// In a command, a hash must name one commit even in the largest repository.
const SAFE_DIGITS: usize = 12;
const MAX_SUBJECT_CHARS: usize = 100;

/// Stored with `postcard`, so new kinds go last.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Deed {
    /// `before` is where `HEAD` was.
    Committed {
        commit: String,
        before: Option<String>,
        subject: String,
        amends: bool,
    },
    /// Each is a branch, or a commit where `HEAD` was detached.
    Switched {
        from: String,
        to: String,
    },
    MadeBranch(String),
    MovedBranch {
        branch: String,
        from: String,
        to: String,
        by: Option<String>,
    },
    DeletedBranch {
        branch: String,
        commit: String,
    },
    Stashed(Stash),
    Unstashed(Stash),
    /// An operation or a conflict was left open.
    Stopped,
    Resolved(Vec<String>),
    /// A commit or stash holds changes to these files that were gone from the tree when the command ended.
    Hid {
        commit: String,
        paths: Vec<String>,
    },
}

/// Some deeds, oldest first, and where the repository stands now.
#[derive(Debug, Default)]
pub struct Story {
    pub deeds: Vec<Deed>,
    pub now: Position,
}

pub fn short(commit: &str) -> &str {
    abbreviated(commit, SHORT_DIGITS)
}

/// A branch's name stays whole.
fn abbreviated(name: &str, digits: usize) -> &str {
    const FULL_DIGITS: usize = 40;
    if name.len() >= FULL_DIGITS && is_hash(name) { &name[..digits] } else { name }
}

/// `name` as a word of a command.
fn word(name: &str) -> String {
    let name = abbreviated(name, SAFE_DIGITS);
    let is_plain = name.chars().all(|c| c.is_alphanumeric() || "/._-".contains(c));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

impl Story {
    /// A sentence for each deed that still matters.
    pub fn told(&self) -> Vec<String> {
        let sentences = self.deeds.iter().filter_map(|deed| self.tell(deed));
        let open = self.left_open().map(|(what, way_back)| format!("{what}{way_back}"));
        sentences.chain(self.stashes_left()).chain(open).collect()
    }

    /// Each stash that was made and is still there, with the command that brings it back.
    pub fn stashes_left(&self) -> Vec<String> {
        let is_ours = |stash: &Stash| self.deeds.contains(&Deed::Stashed(stash.clone()));
        let left = self.now.stashes.iter().enumerate().filter(|(_, stash)| is_ours(stash));
        let sentence = |(index, stash): (usize, &Stash)| {
            let which = if index == 0 { String::new() } else { format!(" stash@{{{index}}}") };
            let subject = first_line(&stash.subject, MAX_SUBJECT_CHARS);
            format!(
                "Uncommitted changes were left in `stash@{{{index}}}` ({subject}); `git stash pop{which}` brings them back"
            )
        };
        left.map(sentence).collect()
    }

    /// What undo leaves, each with the command that takes it back, in the order in which to run them.
    pub fn ways_back(&self) -> Vec<String> {
        let open = self.left_open().map(|(what, way_back)| format!("{what}{way_back}"));
        let latest_first = self.deeds.iter().rev().filter_map(|deed| self.way_back(deed));
        let mut ways: Vec<_> = open.into_iter().chain(latest_first).chain(self.stashes_left()).collect();
        ways.dedup();
        ways
    }

    /// Each commit that was made, with where `HEAD` was before it.
    pub fn commits(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.deeds.iter().filter_map(|deed| match deed {
            Deed::Committed { commit, before, .. } => Some((commit.as_str(), before.as_deref())),
            _ => None,
        })
    }

    /// Whether `HEAD` was taken to another branch, and is still there.
    pub fn has_switched(&self) -> bool {
        self.deeds.iter().any(|deed| matches!(deed, Deed::Switched { to, .. } if self.is_at(to)))
    }

    fn tell(&self, deed: &Deed) -> Option<String> {
        Some(match deed {
            Deed::Committed { commit, before, subject, amends } => {
                let (commit, subject) = (short(commit), first_line(subject, MAX_SUBJECT_CHARS));
                match before.as_deref().filter(|_| *amends) {
                    Some(amended) => format!("Amended `{}`, which is now `{commit}`: {subject}", short(amended)),
                    None => format!("Committed `{commit}`: {subject}"),
                }
            }
            Deed::Switched { from, to } => format!("HEAD moved from `{}` to `{}`", short(from), short(to)),
            Deed::MadeBranch(branch) => format!("Made the branch `{branch}`"),
            Deed::MovedBranch { branch, from, to, by: Some(by) } => {
                format!("HEAD of `{branch}` moved from `{}` to `{}`, by a {by}", short(from), short(to))
            }
            Deed::MovedBranch { branch, from, to, by: None } => {
                format!("The branch `{branch}` moved from `{}` to `{}`", short(from), short(to))
            }
            Deed::DeletedBranch { branch, commit } => {
                format!("Deleted the branch `{branch}`, which was at `{}`", short(commit))
            }
            Deed::Unstashed(stash) if self.was_somebody_elses(stash) => {
                let subject = first_line(&stash.subject, MAX_SUBJECT_CHARS);
                format!("Took the stash `{}` ({subject}) off the list", short(&stash.commit))
            }
            Deed::Resolved(paths) => format!("Resolved the conflicts in {}", some_of(paths)),
            Deed::Stashed(_) | Deed::Unstashed(_) | Deed::Stopped | Deed::Hid { .. } => return None,
        })
    }

    /// A command that moves a branch is given only while the branch is where Signoff left it.
    fn way_back(&self, deed: &Deed) -> Option<String> {
        let (what, command) = match deed {
            Deed::Committed { commit, .. } => return self.way_back_from(commit),
            Deed::Switched { from, to } => {
                let detach = if self.now.branches.contains_key(from) || short(from) == from { "" } else { "--detach " };
                let command = self.has_switched().then(|| format!("git switch {detach}{}", word(from)))?;
                (format!("the switch to `{}`", short(to)), command)
            }
            Deed::MadeBranch(branch) if self.now.branches.contains_key(branch) => {
                (format!("the new branch `{branch}`"), format!("git branch -d {}", word(branch)))
            }
            Deed::MovedBranch { branch, from, to, by } => {
                let what = format!("the {} of `{branch}`", by.as_deref().unwrap_or("move"));
                let tip = self.now.branches.get(branch).filter(|tip| *tip != from)?;
                match () {
                    () if !self.is_our_tip(tip) && tip != to => {
                        return Some(format!(
                            "Undo leaves {what}, which has moved again. Before, it was at `{}`",
                            short(from)
                        ));
                    }
                    () if !self.is_at(branch) => (what, format!("git branch -f {} {}", word(branch), word(from))),
                    () if by.as_deref() == Some("reset") => (what, format!("git reset {}", word(from))),
                    () => (what, format!("git reset --keep {}", word(from))),
                }
            }
            Deed::DeletedBranch { branch, commit } if !self.now.branches.contains_key(branch) => {
                (format!("the deletion of `{branch}`"), format!("git branch {} {}", word(branch), word(commit)))
            }
            Deed::Unstashed(stash) if self.was_somebody_elses(stash) => {
                ("the removal of a stash".to_owned(), format!("git stash store {}", word(&stash.commit)))
            }
            _ => return None,
        };
        Some(format!("Undo leaves {what}; `{command}` takes it back"))
    }

    /// Commits at `HEAD` go back together, by a reset. Others are reverted.
    fn way_back_from(&self, commit: &str) -> Option<String> {
        let (mut at_head, mut base) = (Vec::new(), self.now.head.as_deref());
        while let Some((commit, before)) = self.commits().find(|(it, _)| Some(*it) == base && !at_head.contains(it)) {
            at_head.push(commit);
            base = before;
        }
        if !at_head.contains(&commit) {
            let is_taken_back = self.commits().any(|(it, before)| it == commit && before == self.now.head.as_deref());
            let is_on_a_branch = self.now.branches.values().any(|tip| tip == commit);
            let was_rewritten =
                self.deeds.iter().any(|deed| matches!(deed, Deed::MovedBranch { by: Some(by), .. } if by == "rebase"));
            return (is_on_a_branch || !(is_taken_back || was_rewritten)).then(|| {
                format!(
                    "Undo leaves the commit `{}`; on its branch, `git revert {}` takes it back",
                    short(commit),
                    word(commit)
                )
            });
        }
        let command = base.map_or("git update-ref -d HEAD".to_owned(), |base| format!("git reset {}", word(base)));
        let listed: Vec<_> = at_head.iter().rev().map(|commit| format!("`{}`", short(commit))).collect();
        let (noun, pronoun) = if listed.len() == 1 { ("commit", "it") } else { ("commits", "them") };
        Some(format!(
            "Undo leaves the {noun} {}; `{command}` takes {pronoun} back, and changes no file",
            some_of(&listed)
        ))
    }

    /// What is unfinished, and the clause that says how to call it off.
    fn left_open(&self) -> Option<(String, String)> {
        self.deeds.contains(&Deed::Stopped).then_some(())?;
        let conflicts: Vec<_> = self.now.conflicts.iter().map(|path| path.to_str_lossy().into_owned()).collect();
        let listed = (!conflicts.is_empty()).then(|| some_of(&conflicts));
        let Some(command) = self.now.operation.map(|operation| operation.command()) else {
            return listed.map(|listed| (format!("Conflicts are left in {listed}"), String::new()));
        };
        let reason = listed.map(|listed| format!(", and stopped at conflicts in {listed}")).unwrap_or_default();
        Some((format!("A `{command}` is in progress{reason}"), format!("; `{command} --abort` calls it off")))
    }

    fn is_at(&self, place: &str) -> bool {
        self.now.branch.as_ref().or(self.now.head.as_ref()).is_some_and(|now| now == place)
    }

    fn is_our_tip(&self, tip: &str) -> bool {
        self.commits().any(|(commit, _)| commit == tip)
            || self.deeds.iter().any(|deed| matches!(deed, Deed::MovedBranch { to, .. } if to == tip))
    }

    fn was_somebody_elses(&self, stash: &Stash) -> bool {
        !self.deeds.contains(&Deed::Stashed(stash.clone())) && !self.now.stashes.contains(stash)
    }
}
