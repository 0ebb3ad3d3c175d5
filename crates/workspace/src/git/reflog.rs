//! Where `HEAD` has been.

use std::io::{Read, Seek, SeekFrom};

use super::Repository;
use super::position::is_hash;
use super::run::Git;
use crate::read::open_plain;

/// A rebase of thousands of commits fits.
const MAX_BYTES: u64 = 4_000_000;

#[derive(Debug)]
pub(super) struct Entry {
    /// `None` before the first commit.
    pub from: Option<String>,
    pub to: String,
    /// Such as `commit (amend)` or `merge topic`.
    pub action: String,
    pub subject: String,
    /// In seconds. Zero where it is not known.
    pub time: i64,
}

impl Entry {
    fn new(from: Option<&str>, to: &str, message: &str, time: i64) -> Self {
        let (action, subject) = message.split_once(": ").unwrap_or((message, ""));
        let from = from.filter(|from| from.bytes().any(|digit| digit != b'0')).map(str::to_owned);
        Self { from, to: to.to_owned(), action: action.to_owned(), subject: subject.to_owned(), time }
    }

    pub fn verb(&self) -> &str {
        self.action.split(' ').next().unwrap_or_default()
    }

    /// It recorded what was in the files, and brought nothing into them.
    pub fn records_files(&self) -> bool {
        ["commit", "revert", "am"].contains(&self.verb()) || self.action.ends_with("(continue)")
    }

    /// Those of a rebase are not counted, since it is told of as a whole.
    pub fn makes_commit(&self) -> bool {
        ["commit", "revert", "am", "cherry-pick"].contains(&self.verb())
    }
}

impl Repository {
    /// Marks the present place in the log: in bytes of its file, or in entries of a table.
    pub(super) fn reflog_length(&self) -> u64 {
        if self.has_reftable() {
            let count = Git::new(self).text(&["rev-list", "-g", "--count", "HEAD", "--"]);
            return count.ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        }
        self.git_dir.join("logs/HEAD").metadata().map_or(0, |metadata| metadata.len())
    }

    /// The entries between two marks, oldest first.
    pub(super) fn reflog_between(&self, start: u64, end: u64) -> Vec<Entry> {
        if self.has_reftable() {
            return self.latest_in_reftable(end.saturating_sub(start) as usize);
        }
        let mut added = Vec::new();
        _ = open_plain(&self.git_dir.join("logs/HEAD")).and_then(|mut log| {
            log.seek(SeekFrom::Start(start))?;
            log.take(end.saturating_sub(start).min(MAX_BYTES)).read_to_end(&mut added)
        });
        let entry = |line: &str| {
            let (header, message) = line.split_once('\t')?;
            let [from, to, .., time, _zone] = header.split(' ').collect::<Vec<_>>()[..] else { return None };
            (is_hash(from) && is_hash(to)).then(|| Entry::new(Some(from), to, message, time.parse().unwrap_or(0)))
        };
        String::from_utf8_lossy(&added).lines().filter_map(entry).collect()
    }

    /// For a repository whose place was not marked.
    pub(super) fn reflog_from_time(&self, seconds: i64) -> Vec<Entry> {
        let end = if self.has_reftable() { 0 } else { self.reflog_length() };
        let mut entries = self.reflog_between(end.saturating_sub(MAX_BYTES), end);
        entries.retain(|entry| entry.time >= seconds);
        entries
    }

    fn latest_in_reftable(&self, count: usize) -> Vec<Entry> {
        // An entry starts where the one before it ended.
        let limit = format!("--max-count={}", count + 1);
        let listed =
            Git::new(self).text(&["log", "-g", "--no-show-signature", "--format=%H %gs", &limit, "HEAD", "--"]);
        let listed = listed.unwrap_or_default();
        let lines: Vec<_> = listed.lines().map(|line| line.split_once(' ').unwrap_or((line, ""))).collect();
        let entry = |(index, (to, message)): (usize, &(&str, &str))| {
            Entry::new(lines.get(index + 1).map(|(from, _)| *from), to, message, 0)
        };
        lines.iter().enumerate().take(count).map(entry).rev().collect()
    }

    fn has_reftable(&self) -> bool {
        self.common_dir.join("reftable").is_dir()
    }
}
