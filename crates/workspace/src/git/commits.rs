//! Where `HEAD` has been, and what files held in a commit.

use std::collections::HashSet;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};

use bstr::ByteSlice;

use super::run::{Git, failure};
use super::{Repository, fields};
use crate::Result;

/// A rebase of thousands of commits fits.
const MAX_REFLOG_BYTES: u64 = 4_000_000;

/// `HEAD` went from one commit to another, and not by making a commit of the working tree.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Move {
    pub from: String,
    pub to: String,
    /// A reset may leave the files alone.
    pub is_reset: bool,
}

impl Repository {
    /// Marks the present place in the log of `HEAD`.
    pub(crate) fn reflog_length(&self) -> u64 {
        self.git_dir.join("logs/HEAD").metadata().map_or(0, |metadata| metadata.len())
    }

    /// The steps of a rebase, and any others that follow each other, count as one.
    pub(crate) fn moves_since(&self, reflog_length: u64) -> Vec<Move> {
        let mut added = Vec::new();
        _ = File::open(self.git_dir.join("logs/HEAD")).and_then(|mut log| {
            log.seek(SeekFrom::Start(reflog_length))?;
            log.take(MAX_REFLOG_BYTES).read_to_end(&mut added)
        });
        let mut moves: Vec<Move> = Vec::new();
        for line in String::from_utf8_lossy(&added).lines() {
            let Some((entry, message)) = line.split_once('\t') else { continue };
            let [from, to] = entry.split(' ').take(2).collect::<Vec<_>>()[..] else { continue };
            let is_hash = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            if !is_hash(from) || !is_hash(to) || message.starts_with("commit") || message.starts_with("revert") {
                continue;
            }
            let is_reset = message.starts_with("reset");
            match moves.last_mut().filter(|last| last.to == from) {
                Some(last) => (last.to, last.is_reset) = (to.to_owned(), last.is_reset && is_reset),
                None => moves.push(Move { from: from.to_owned(), to: to.to_owned(), is_reset }),
            }
        }
        moves.retain(|moved| moved.from != moved.to);
        moves
    }

    /// Whether all that `HEAD` and the branches lead to is there.
    pub(crate) fn has_whole_history(&self) -> bool {
        Git::new(self)
            .output(&["rev-list", "--objects", "--quiet", "--exclude-promisor-objects", "HEAD", "--all"])
            .is_ok()
    }

    pub(crate) fn files_changed_by(&self, Move { from, to, .. }: &Move) -> Result<HashSet<Box<[u8]>>> {
        let command = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", from, to];
        Ok(fields(&Git::new(self).output(&command)?).map(Into::into).collect())
    }

    /// What each of `paths` holds in `commit`, if it is there.
    pub(crate) fn files_in(&self, commit: &str, paths: &[&[u8]]) -> Result<Vec<Option<Vec<u8>>>> {
        // A request is a line, so a name with a line end in it is taken as missing.
        let askable = |path: &[u8]| if path.contains(&b'\n') { b".git".to_vec() } else { path.to_vec() };
        let requests = paths.iter().flat_map(|path| [commit.as_bytes(), b":./", &askable(path), b"\n"].concat());
        let input = tempfile::tempfile().and_then(|mut input| {
            input.write_all(&requests.collect::<Vec<u8>>())?;
            input.rewind().map(|()| input)
        });
        let input = input.map_err(|error| failure("cat-file", error))?;
        let output = Git::new(self).start_reading(input.into(), &["cat-file", "--batch"])?.finish()?;

        let mut rest = &output[..];
        let mut next = || {
            let (header, after) = rest.split_once_str("\n")?;
            rest = after;
            let size: usize = header.rsplit_once_str(" ")?.1.to_str().ok()?.parse().ok()?;
            rest = after.get(size + 1..)?;
            header.contains_str(" blob ").then(|| after[..size].to_vec())
        };
        Ok(paths.iter().map(|_| next()).collect())
    }
}
