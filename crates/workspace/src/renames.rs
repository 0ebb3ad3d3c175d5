//! Telling that a deleted file and a new one are one file that has moved.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use bstr::ByteSlice;
use signoff_protocol::{Change, FileDiff};

use crate::diff::diff_of_rename;

/// As in git: half of the larger file is in both.
const MIN_PERCENT_SHARED: usize = 50;
/// Beyond this many pairs, only files that have kept their names are compared.
const MAX_PAIRS: usize = 40_000;

/// `files`, with each rename as one entry. `content` gives what a deleted file held, and what a new one holds.
pub fn with_renames(files: Vec<FileDiff>, content: impl Fn(&FileDiff) -> Option<Vec<u8>>) -> Vec<FileDiff> {
    let has = |change| files.iter().any(|file| file.change == change);
    if !(has(Change::Deleted) && has(Change::Created)) {
        return files;
    }
    let candidates = |change| -> Vec<Candidate<'_>> {
        let of_kind = files.iter().enumerate().filter(|(_, file)| file.change == change);
        of_kind.filter_map(|(index, file)| Candidate::new(index, &file.path, &content(file)?)).collect()
    };
    let pairs = likeliest_pairs(&candidates(Change::Deleted), &candidates(Change::Created));

    let mut files: Vec<Option<FileDiff>> = files.into_iter().map(Some).collect();
    let is_unpaired = |file: &&FileDiff| file.renamed_from.is_none();
    for (from, to) in pairs {
        let Some((old, new)) = files[from].as_ref().zip(files[to].as_ref().filter(is_unpaired)) else { continue };
        let Some((before, after)) = content(old).zip(content(new)) else { continue };
        files[to] = Some(diff_of_rename(&old.path, &new.path, &before, &after));
        files[from] = None;
    }
    files.into_iter().flatten().collect()
}

/// Indices of a deleted and a new file, the most alike first.
fn likeliest_pairs(deleted: &[Candidate<'_>], created: &[Candidate<'_>]) -> Vec<(usize, usize)> {
    let compares_all = deleted.len().saturating_mul(created.len()) <= MAX_PAIRS;
    let mut pairs = Vec::new();
    for old in deleted {
        for new in created.iter().filter(|new| compares_all || new.name == old.name) {
            let percent = old.percent_shared_with(new);
            if percent >= MIN_PERCENT_SHARED {
                pairs.push((Reverse((percent, old.name == new.name)), old.index, new.index));
            }
        }
    }
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, from, to)| (from, to)).collect()
}

struct Candidate<'a> {
    index: usize,
    name: &'a std::ffi::OsStr,
    /// How many bytes the lines with each hash come to.
    lines: HashMap<u64, usize>,
    size: usize,
}

impl<'a> Candidate<'a> {
    /// Empty files are all alike, so none is taken for another.
    fn new(index: usize, path: &'a str, content: &[u8]) -> Option<Self> {
        let mut lines = HashMap::new();
        for line in content.lines() {
            let mut hasher = DefaultHasher::new();
            line.hash(&mut hasher);
            *lines.entry(hasher.finish()).or_default() += line.len();
        }
        let size = lines.values().sum();
        (size > 0).then_some(Self { index, name: Path::new(path).file_name()?, lines, size })
    }

    fn percent_shared_with(&self, other: &Self) -> usize {
        let in_both = |(hash, bytes): (&u64, &usize)| other.lines.get(hash).map_or(0, |theirs| *theirs.min(bytes));
        self.lines.iter().map(in_both).sum::<usize>() * 100 / self.size.max(other.size)
    }
}
