//! Telling the loss of a repository's history from git's own housekeeping, which removes files too.

use std::collections::{BTreeSet, HashSet};

use super::claim::Claim;
use super::name::{self, Name};
use super::setting::Setting;
use super::version::Kind;
use crate::git::Repository;

/// The git folders in which the commands of `claims` have destroyed history.
pub(super) fn damaged_repositories(setting: &Setting, claims: &[Claim]) -> HashSet<Name> {
    let (mut damaged, mut in_question) = (HashSet::new(), BTreeSet::new());
    for (path, version) in claims.iter().flat_map(|claim| &claim.trail).flat_map(|trail| &trail.found) {
        let Some(git) = name::git_folder(path) else { continue };
        let inner = &path[git.len()..];
        if inner == b"/objects" {
            // Git never removes this folder. If it is there again, it is a new repository's.
            damaged.insert(git.into());
        } else if inner.starts_with(b"/objects/") && version.kind == Kind::File && !setting.place(path).exists() {
            in_question.insert(git);
        }
    }
    for git in in_question {
        let top = setting.place(name::split(git).0);
        let repository = Repository::discover(&top).filter(|repository| repository.top == top);
        if !damaged.contains(git) && !repository.is_some_and(|repository| repository.has_whole_history()) {
            damaged.insert(git.into());
        }
    }
    damaged
}
