//! Ranking files by the task's words: rare words count most, and more in a name or a definition.

use std::collections::HashSet;
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use signoff_workspace::Workspace;

/// One bit each.
const MAX_TERMS: usize = Terms::BITS as usize;
const TERM_BYTES: std::ops::RangeInclusive<usize> = 3..=60;
/// Larger files are data or generated; their names still count.
const MAX_FILE_BYTES: u64 = 500_000;
/// A few seconds of reading. Past it, only names count.
const MAX_TOTAL_BYTES: u64 = 1_000_000_000;
/// A file of this size holds a word by chance twice as often as a tiny one.
const TYPICAL_BYTES: f64 = 30_000.0;
const NAME_WEIGHT: f64 = 3.0;
const DEFINITION_WEIGHT: f64 = 3.0;
/// A name that more files share, such as `index.js`, points at none of them.
const MAX_NAMESAKES: usize = 3;
const DEFINERS: [&str; 10] =
    ["def ", "fn ", "function ", "func ", "class ", "struct ", "enum ", "type ", "interface ", "const "];
const COMMON_WORDS: &str = "about add after all also and any are because been before bug but can change code could does \
    file fix for from has have how instead into issue its make must need new not now one only other our out please \
    should some such than that the their them then there these they this too use was were what when where which while \
    why will with would you";
const GENERATED_ENDINGS: [&str; 7] = [".lock", "-lock.json", "-lock.yaml", ".sum", ".min.js", ".map", ".svg"];

/// A set of the task's words.
type Terms = u64;

pub(super) struct Ranked {
    pub path: String,
    pub bytes: usize,
    pub score: f64,
    /// The task spells out its path.
    pub is_mentioned: bool,
}

#[derive(Default)]
struct Found {
    bytes: usize,
    in_name: Terms,
    in_folder: Terms,
    in_text: Terms,
    defined: Terms,
}

/// Every file that is not ignored or generated, best first.
pub(super) fn rank(workspace: &Workspace, task: &str) -> Vec<Ranked> {
    let terms = terms(task);
    let matcher =
        AhoCorasick::builder().ascii_case_insensitive(true).build(&terms).expect("the terms are few and short");
    let mut paths = workspace.files();
    paths.retain(|path| !GENERATED_ENDINGS.iter().any(|ending| path.ends_with(ending)));
    let bytes_read = AtomicU64::new(0);
    let found: Vec<Found> = paths.par_iter().map(|path| scan(workspace, path, &matcher, &bytes_read)).collect();

    let rarity = |holders: usize| (1.0 + found.len() as f64 / holders.max(1) as f64).ln();
    let holders =
        |term| found.iter().filter(move |file| (file.in_text | file.in_name | file.in_folder) >> term & 1 == 1);
    let weights: Vec<f64> = (0..terms.len()).map(|term| rarity(holders(term).count()).powi(2)).collect();
    let worth =
        |set: Terms| -> f64 { (0..terms.len()).filter(|term| set >> term & 1 == 1).map(|term| weights[term]).sum() };
    let names = |mention: &str, path: &str| is_tail(mention, path) || is_tail(path, mention);
    let mut mentions = mentions(task);
    mentions.retain(|mention| paths.iter().filter(|path| names(mention, path)).count() <= MAX_NAMESAKES);

    let score = |(path, file): (String, &Found)| {
        let is_mentioned = mentions.iter().any(|mention| names(mention, &path));
        let score = worth(file.in_text) / (1.0 + file.bytes as f64 / TYPICAL_BYTES).sqrt()
            + worth(file.in_folder)
            + worth(file.in_name) * NAME_WEIGHT
            + worth(file.defined) * DEFINITION_WEIGHT;
        Ranked { path, bytes: file.bytes, score, is_mentioned }
    };
    let mut ranked: Vec<Ranked> = paths.into_iter().zip(&found).map(score).collect();
    ranked.sort_by(|a, b| b.is_mentioned.cmp(&a.is_mentioned).then(b.score.total_cmp(&a.score)));
    ranked
}

fn scan(workspace: &Workspace, path: &str, matcher: &AhoCorasick, bytes_read: &AtomicU64) -> Found {
    let terms_in =
        |text: &str| matcher.find_overlapping_iter(text).fold(0, |set, hit| set | 1 << hit.pattern().as_u32());
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    let mut found = Found { in_name: terms_in(name), in_folder: terms_in(folder), ..Found::default() };
    let path = workspace.root().join(path);
    let Some(size) = path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len()) else {
        return found;
    };
    found.bytes = size as usize;
    let may_scan = size <= MAX_FILE_BYTES && bytes_read.fetch_add(size, Relaxed) < MAX_TOTAL_BYTES;
    let text = may_scan.then(|| fs::read(path).ok()).flatten().filter(|text| !text.contains(&0)).unwrap_or_default();
    for hit in matcher.find_overlapping_iter(&text) {
        let term = 1 << hit.pattern().as_u32();
        found.in_text |= term;
        if DEFINERS.iter().any(|definer| text[..hit.start()].ends_with(definer.as_bytes())) {
            found.defined |= term;
        }
    }
    found
}

/// The task's words, those that look like identifiers first.
fn terms(task: &str) -> Vec<String> {
    let mut words: Vec<&str> = task.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
    words.retain(|word| TERM_BYTES.contains(&word.len()));
    let is_identifier = |word: &str| {
        word.contains('_') || (word.contains(char::is_lowercase) && word.chars().skip(1).any(char::is_uppercase))
    };
    words.sort_by_key(|word| !is_identifier(word));
    let mut seen: HashSet<String> = COMMON_WORDS.split_whitespace().map(str::to_owned).collect();
    let terms = words.into_iter().map(str::to_ascii_lowercase).filter(|word| seen.insert(word.clone()));
    terms.map(without_ending).take(MAX_TERMS).collect()
}

/// Terms match inside words, so `invoice` finds `invoices` too, but not the reverse.
fn without_ending(word: String) -> String {
    let stem = ["ing", "ed", "s"].iter().find_map(|ending| word.strip_suffix(ending));
    stem.filter(|stem| stem.len() > *TERM_BYTES.start()).map(str::to_owned).unwrap_or(word)
}

/// Words that may be paths, as in prose or a stack trace.
fn mentions(task: &str) -> Vec<&str> {
    let words = task.split(|c: char| c.is_whitespace() || "`'\"(),;:@".contains(c));
    let paths = words.map(|word| word.trim_end_matches(['.', '?', '!'])).filter(|word| word.contains(['.', '/']));
    paths.take(MAX_TERMS).collect()
}

fn is_tail(tail: &str, path: &str) -> bool {
    path.strip_suffix(tail).is_some_and(|head| head.is_empty() || head.ends_with('/'))
}
