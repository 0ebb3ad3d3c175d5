//! Where a repository stands: `HEAD`, its branches and stashes, and any operation that is under way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::run::Git;
use super::{Repository, fields, small_file};
use crate::Result;

/// What git writes, besides a branch, whenever a position changes.
const OWN_FILES: [&str; 12] = [
    "HEAD",
    "logs/HEAD",
    "index",
    "ORIG_HEAD",
    "AUTO_MERGE",
    "MERGE_HEAD",
    "MERGE_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
    "reftable/tables.list",
];
const SHARED_FILES: [&str; 4] = ["packed-refs", "logs/refs/stash", "reftable/tables.list", "refs/heads"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// During a rebase, the one that is being rebased.
    pub branch: Option<String>,
    pub head: Option<String>,
    pub branches: BTreeMap<String, String>,
    /// The latest first.
    pub stashes: Vec<Stash>,
    /// What `--autostash` holds until the operation ends.
    pub autostash: Option<String>,
    pub operation: Option<Operation>,
    /// The tree that the latest merge of any kind wrote to the files, with its conflict markers.
    pub merged_tree: Option<String>,
    /// That merge waits for its commit.
    pub is_merge_pending: bool,
    pub conflicts: BTreeSet<Box<[u8]>>,
    pub(super) reflog_length: u64,
    /// Every `git merge` writes `ORIG_HEAD`, even one that leaves no other trace.
    pub(super) orig_head: Option<FileStamp>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stash {
    pub commit: String,
    pub subject: String,
}

/// Stored, so new ones go last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Operation {
    Rebase,
    Merge,
    CherryPick,
    Revert,
    Am,
}

impl Operation {
    pub fn command(self) -> &'static str {
        match self {
            Self::Rebase => "git rebase",
            Self::Merge => "git merge",
            Self::CherryPick => "git cherry-pick",
            Self::Revert => "git revert",
            Self::Am => "git am",
        }
    }
}

/// The inode, size and time of a file.
type FileStamp = (u64, u64, i64, i64);

/// Stays the same for as long as the position does, and is taken without starting git.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Stamp(Vec<(PathBuf, FileStamp)>);

fn stamp_of(metadata: &fs::Metadata) -> FileStamp {
    (metadata.ino(), metadata.len(), metadata.mtime(), metadata.mtime_nsec())
}

impl Repository {
    pub(crate) fn stamp(&self) -> Stamp {
        let mut paths: Vec<PathBuf> = OWN_FILES.iter().map(|name| self.git_dir.join(name)).collect();
        paths.extend(SHARED_FILES.iter().map(|name| self.common_dir.join(name)));
        let mut stamps = Vec::new();
        while let Some(path) = paths.pop() {
            let Ok(metadata) = path.symlink_metadata() else { continue };
            if metadata.is_dir() {
                paths.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
            }
            stamps.push((path, stamp_of(&metadata)));
        }
        Stamp(stamps)
    }

    pub fn position(&self) -> Result<Position> {
        let branches =
            Git::new(self).start(&["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)", "refs/heads"])?;
        let names =
            ["HEAD", "refs/stash", "AUTO_MERGE", "MERGE_AUTOSTASH", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        let [head, stash, merged_tree, merge_autostash, merged, picked, reverted] =
            self.objects(&names.map(String::from))?.try_into().unwrap_or_default();
        let of_rebase = |file: &str| {
            let mut places = ["rebase-merge", "rebase-apply"].into_iter().map(|it| self.git_dir.join(it).join(file));
            places.find_map(|place| small_file(&place)).map(|text| text.trim().to_owned())
        };
        let rebased = of_rebase("head-name");
        let operation = match () {
            () if rebased.is_some() => Some(Operation::Rebase),
            () if of_rebase("applying").is_some() => Some(Operation::Am),
            () if merged.is_some() => Some(Operation::Merge),
            () if picked.is_some() => Some(Operation::CherryPick),
            () => reverted.map(|_| Operation::Revert),
        };
        let has_message = ["MERGE_MSG", "SQUASH_MSG"].iter().any(|name| self.git_dir.join(name).exists());
        let may_conflict = operation.is_some() || merged_tree.is_some() || stash.is_some() || has_message;
        Ok(Position {
            branch: self.branch().or_else(|| Some(rebased?.strip_prefix("refs/heads/")?.to_owned())),
            head,
            branches: pairs(&branches.finish()?).map(|(commit, name)| (name, commit)).collect(),
            stashes: stash.map(|_| self.stashes()).transpose()?.unwrap_or_default(),
            autostash: merge_autostash.or_else(|| of_rebase("autostash").filter(|text| is_hash(text))),
            operation,
            merged_tree,
            // What a revert changes is the agent's own work.
            is_merge_pending: operation.map_or(has_message, |operation| operation != Operation::Revert),
            conflicts: if may_conflict { self.conflicts(operation.is_some())? } else { BTreeSet::new() },
            reflog_length: self.reflog_length(),
            orig_head: self.git_dir.join("ORIG_HEAD").metadata().ok().as_ref().map(stamp_of),
        })
    }

    fn stashes(&self) -> Result<Vec<Stash>> {
        let listed =
            Git::new(self).output(&["log", "-g", "--no-show-signature", "--format=%H %gs", "refs/stash", "--"])?;
        Ok(pairs(&listed).map(|(commit, subject)| Stash { commit, subject }).collect())
    }

    /// During an operation, a file counts until its resolution is committed.
    fn conflicts(&self, with_resolved: bool) -> Result<BTreeSet<Box<[u8]>>> {
        let lists = ["--unmerged"].into_iter().chain(with_resolved.then_some("--resolve-undo"));
        let mut paths = BTreeSet::new();
        for list in lists {
            let listed = Git::new(self).output(&["ls-files", "-z", list])?;
            paths.extend(fields(&listed).filter_map(|entry| Some(entry.split_once_str("\t")?.1.into())));
        }
        Ok(paths)
    }
}

/// The first word and the rest of each line.
fn pairs(output: &[u8]) -> impl Iterator<Item = (String, String)> {
    let text = |bytes: &[u8]| bytes.to_str_lossy().into_owned();
    output.lines().filter_map(move |line| line.split_once_str(" ").map(|(word, rest)| (text(word), text(rest))))
}

pub(super) fn is_hash(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}
