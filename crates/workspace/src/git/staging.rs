//! What a step staged, and taking that out of the index again.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, io};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::run::{Git, failure};
use super::{Position, Repository, fields};
use crate::Result;

/// How a file's entry in the index changed. `None` is no entry.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Staged {
    pub path: Box<[u8]>,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Entry {
    mode: String,
    object: String,
}

type Entries = HashMap<Box<[u8]>, Entry>;

impl Repository {
    /// Where nothing was ever staged, the copy is empty.
    pub(crate) fn copy_index(&self, copy: &Path) -> io::Result<()> {
        fs::write(copy, self.index_bytes()?)
    }

    /// What was staged of `paths` since the index was copied at `start`. What git itself put there is left out.
    pub(crate) fn staged_since(
        &self,
        copy: &Path,
        [start, end]: [&Position; 2],
        paths: &[&[u8]],
    ) -> Result<Vec<Staged>> {
        let Ok(copied) = fs::read(copy) else { return Ok(Vec::new()) };
        if self.index_bytes().is_ok_and(|bytes| bytes == copied) {
            return Ok(Vec::new());
        }
        let earlier = if copied.is_empty() { Entries::new() } else { index_entries(&Git::new(self).with_index(copy))? };
        let now = index_entries(&Git::new(self))?;

        let merged = end.merged_tree.as_ref().filter(|_| end.is_merge_pending && end.merged_tree != start.merged_tree);
        let new_base = merged.or(end.head.as_ref());
        let has_stashed = end.stashes.iter().any(|stash| !start.stashes.contains(stash));
        let (mut old_tree, mut new_tree) = (Entries::new(), Entries::new());
        if has_stashed || new_base != start.head.as_ref() {
            (old_tree, new_tree) = (self.tree_entries(start.head.as_ref())?, self.tree_entries(new_base)?);
        }
        let staged = |path: &[u8]| {
            // After a commit, switch, merge or stash, the earlier entry is in git's keeping or out of date.
            let is_gits = has_stashed || old_tree.get(path) != new_tree.get(path);
            let before = if is_gits { new_tree.get(path) } else { earlier.get(path) };
            Staged { path: path.into(), before: before.cloned(), after: now.get(path).cloned() }
        };
        let is_in_conflict = |path: &[u8]| start.conflicts.contains(path) || end.conflicts.contains(path);
        let settled = paths.iter().copied().filter(|path| !is_in_conflict(path));
        Ok(settled.map(staged).filter(|staged| staged.before != staged.after).collect())
    }

    /// An entry that has changed again since is the user's, and stays.
    pub(crate) fn unstage(&self, staged: &[Staged]) -> Result<()> {
        self.index_bytes().map_err(|error| failure("update-index", error))?;
        let git = Git::new(self).without_filters()?;
        let now = index_entries(&git)?;
        let mut requests = Vec::new();
        for Staged { path, before, after } in staged.iter().filter(|it| now.get(&it.path) == it.after.as_ref()) {
            let fields = match (before, after) {
                (Some(Entry { mode, object }), _) => format!("{mode} {object}\t"),
                // Mode 0 removes the entry.
                (None, Some(Entry { object, .. })) => format!("0 {object}\t"),
                (None, None) => continue,
            };
            let from_top = self.below_top().join(super::path_of(path));
            requests.extend([fields.as_bytes(), from_top.as_os_str().as_bytes(), b"\0"].concat());
        }
        git.answer_to(&["update-index", "-z", "--index-info"], &requests).map(drop)
    }

    /// Git would write through a link, to wherever a command has pointed it.
    fn index_bytes(&self) -> io::Result<Vec<u8>> {
        let index = self.git_dir.join("index");
        match index.symlink_metadata() {
            Ok(metadata) if metadata.is_file() => fs::read(index),
            Ok(_) => Err(io::Error::other("the index is not a plain file")),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }

    fn tree_entries(&self, tree: Option<&String>) -> Result<Entries> {
        let Some(tree) = tree else { return Ok(Entries::new()) };
        Ok(entries(&Git::new(self).output(&["ls-tree", "-r", "-z", tree])?, 2))
    }
}

fn index_entries(git: &Git<'_>) -> Result<Entries> {
    Ok(entries(&git.output(&["ls-files", "-z", "--stage"])?, 1))
}

/// Each line has the mode and two more words, then a tab and the path.
fn entries(listed: &[u8], object_column: usize) -> Entries {
    let entry = |line: &[u8]| {
        let (words, path) = line.split_once_str("\t")?;
        let words: Vec<&str> = words.to_str().ok()?.split(' ').collect();
        let (mode, object) = (words.first()?.to_string(), words.get(object_column)?.to_string());
        Some((Box::from(path), Entry { mode, object }))
    };
    fields(listed).filter_map(entry).collect()
}
