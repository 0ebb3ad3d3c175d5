//! What commits hold.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::activity::Move;
use super::position::is_hash;
use super::run::Git;
use super::{Repository, fields};
use crate::Result;

/// With any of these, git converts a file in a way that its commits do not show.
const CONVERSIONS: [&str; 3] = ["filter", "working-tree-encoding", "ident"];

impl Repository {
    /// Whether all that `HEAD` and the branches lead to is there.
    pub(crate) fn has_whole_history(&self) -> bool {
        Git::new(self)
            .output(&["rev-list", "--objects", "--quiet", "--exclude-promisor-objects", "HEAD", "--all"])
            .is_ok()
    }

    /// The latest of `commits`, each with its parent, that changed any of `paths`.
    pub fn latest_that_changed<'a>(
        &self,
        commits: impl Iterator<Item = (&'a str, Option<&'a str>)>,
        paths: &[String],
    ) -> Option<&'a str> {
        let changes_one = |(commit, parent): &(&str, Option<&str>)| {
            let changed = self.files_between(*parent, Some(commit)).unwrap_or_default();
            paths.iter().any(|path| changed.contains(path.as_bytes()))
        };
        commits.filter(changes_one).last().map(|(commit, _)| commit)
    }

    pub(crate) fn files_changed_by(&self, moved: &Move) -> Result<HashSet<Box<[u8]>>> {
        self.files_between(moved.from.as_deref(), moved.to.as_deref())
    }

    /// `None` is the empty tree.
    pub(super) fn files_between(&self, from: Option<&str>, to: Option<&str>) -> Result<HashSet<Box<[u8]>>> {
        let git = Git::new(self);
        let listed = match (from, to) {
            _ if from == to => Vec::new(),
            (Some(from), Some(to)) => {
                git.output(&["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", from, to, "--"])?
            }
            (one, other) => git.output(&["ls-tree", "-r", "-z", "--name-only", one.or(other).unwrap_or_default()])?,
        };
        Ok(fields(&listed).map(Into::into).collect())
    }

    /// What each of `paths` holds in `commit`, if it is there. A file in LFS is given as a checkout would write it.
    pub(crate) fn files_in(&self, commit: &str, paths: &[&[u8]]) -> Result<Vec<Option<Vec<u8>>>> {
        // A request is a line, so a name with a line end in it is taken as missing.
        let askable = |path: &[u8]| if path.contains(&b'\n') { b".git".to_vec() } else { path.to_vec() };
        let requests = paths.iter().flat_map(|path| [commit.as_bytes(), b":./", &askable(path), b"\n"].concat());
        let output = self.answer_to(&["cat-file", "--batch"], &requests.collect::<Vec<u8>>())?;

        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_once_str("\n")?;
            rest = after;
            let size: usize = header.rsplit_once_str(" ")?.1.to_str().ok()?.parse().ok()?;
            rest = after.get(size + 1..)?;
            header.contains_str(" blob ").then(|| after[..size].to_vec())
        };
        Ok(paths.iter().map(|path| next().map(|blob| self.as_checked_out(&super::path_of(path), blob))).collect())
    }

    /// Those of `paths` that git converts as it checks them out, other than by their line ends or by LFS.
    pub(crate) fn converted(&self, paths: &[&[u8]]) -> Result<HashSet<Box<[u8]>>> {
        let command = [&["check-attr", "-z", "--stdin"][..], &CONVERSIONS].concat();
        let output = self.answer_to(&command, &paths.join(&0))?;
        let words: Vec<&[u8]> = output.split(|byte| *byte == 0).collect();
        let is_set = |entry: &&[&[u8]]| ![&b"unspecified"[..], b"unset", b"lfs"].contains(&entry[2]);
        Ok(words.chunks_exact(3).filter(is_set).map(|entry| entry[0].into()).collect())
    }

    /// The object that each name stands for, if any.
    pub(super) fn objects(&self, names: &[String]) -> Result<Vec<Option<String>>> {
        let requests: String = names.iter().map(|name| name.replace('\n', " ") + "\n").collect();
        let output = self.answer_to(&["cat-file", "--batch-check=%(objectname)"], requests.as_bytes())?;
        Ok(output.to_str_lossy().lines().map(|line| is_hash(line).then(|| line.to_owned())).collect())
    }

    pub(super) fn merge_base_of(&self, one: &str, other: &str) -> Option<String> {
        Git::new(self).text(&["merge-base", one, other]).ok()
    }

    fn answer_to(&self, command: &[&str], requests: &[u8]) -> Result<Vec<u8>> {
        Git::new(self).answer_to(command, requests)
    }
}
