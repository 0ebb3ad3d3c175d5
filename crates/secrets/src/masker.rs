//! Putting masks in the place of a fixed set of secrets, and taking them off again.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use crate::judge::Secret;
use crate::{files, parse, spellings};

const MASK_START: &str = "[redacted ";

/// A text that was to be written or run holds a mask, where the secret itself is meant.
#[derive(Debug, thiserror::Error)]
#[error(
    "{0} is a mask for a secret that you cannot see, and it would be taken literally. Leave the text that holds the \
     secret as it is and edit around it, or refer to the secret by its variable."
)]
pub struct MaskWritten(String);

#[derive(Default)]
pub struct Masker {
    /// Sorted by their text.
    patterns: Vec<Pattern>,
    searcher: Option<AhoCorasick>,
    longest: usize,
    masks: BTreeSet<String>,
}

struct Pattern {
    text: String,
    /// The part of the text that is secret.
    secret: Range<usize>,
    mask: String,
}

/// A secret in a text.
pub(crate) struct Span<'a> {
    pub range: Range<usize>,
    pub mask: &'a str,
}

impl Masker {
    /// Masks the secrets that these versions of a file hold, if it is of a kind that holds any.
    pub fn of_versions(file: &Path, versions: &[&str]) -> Self {
        if !files::is_env_file(file) && !files::is_login_file(file) {
            return Self::default();
        }
        Self::new(&versions.iter().flat_map(|text| parse::secrets_in(file, text)).collect::<Vec<_>>())
    }

    /// Of two labels for one value, the first is used.
    pub(crate) fn new<'a>(secrets: impl IntoIterator<Item = &'a Secret>) -> Self {
        let (mut patterns, mut masks) = (Vec::new(), BTreeSet::new());
        for Secret { text, label, only_between } in secrets {
            let mask = format!("{MASK_START}{label}]");
            if only_between.is_empty() {
                let whole = |text: String| Pattern { secret: 0..text.len(), text, mask: mask.clone() };
                patterns.extend(spellings::of(text).into_iter().map(whole));
            }
            for (before, after) in only_between {
                let secret = before.len()..before.len() + text.len();
                patterns.push(Pattern { text: format!("{before}{text}{after}"), secret, mask: mask.clone() });
            }
            masks.insert(mask);
        }
        patterns.sort_by(|a, b| a.text.cmp(&b.text));
        patterns.dedup_by(|a, b| a.text == b.text);
        let texts = patterns.iter().map(|pattern| &pattern.text);
        let searcher = (!patterns.is_empty()).then(|| {
            let built = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(texts.clone());
            built.expect("the secrets' size is bounded far below the automaton's limit")
        });
        Self { longest: texts.map(String::len).max().unwrap_or(0), searcher, patterns, masks }
    }

    pub fn mask<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let spans = self.spans(text);
        if spans.is_empty() {
            return text.into();
        }
        let (mut masked, mut done) = (String::new(), 0);
        for Span { range, mask } in spans {
            masked.extend([&text[done..range.start], mask]);
            done = range.end;
        }
        (masked + &text[done..]).into()
    }

    /// `text` with each mask turned back into what it stood for in `original`. No other secret can be had this way.
    pub fn unmask<'a>(&self, text: &'a str, original: &str) -> Result<Cow<'a, str>, MaskWritten> {
        let written: Vec<_> = self.masks_in(text).collect();
        if written.is_empty() {
            return Ok(text.into());
        }
        let (spans, mut unmasked, mut done) = (self.spans(original), String::new(), 0);
        for (start, mask) in written {
            let hidden = spans.iter().filter(|span| span.mask == mask).map(|span| &original[span.range.clone()]);
            let meanings: BTreeSet<_> = hidden.chain(original.contains(mask).then_some(mask)).collect();
            let meaning = meanings.first().filter(|_| meanings.len() == 1).ok_or_else(|| MaskWritten(mask.into()))?;
            unmasked.extend([&text[done..start], meaning]);
            done = start + mask.len();
        }
        Ok((unmasked + &text[done..]).into())
    }

    /// For a text, such as a command, that has no original.
    pub fn refuse_masks(&self, text: &str) -> Result<(), MaskWritten> {
        self.unmask(text, "").map(drop)
    }

    fn masks_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
        text.match_indices(MASK_START).filter_map(|(start, _)| {
            let mask = self.masks.iter().find(|mask| text[start..].starts_with(mask.as_str()))?;
            Some((start, mask.as_str()))
        })
    }

    /// In order. Secrets that overlap are one span.
    pub(crate) fn spans(&self, text: &str) -> Vec<Span<'_>> {
        let found = self.searcher.iter().flat_map(|searcher| searcher.find_overlapping_iter(text)).map(|found| {
            let Pattern { secret, mask, .. } = &self.patterns[found.pattern()];
            Span { range: found.start() + secret.start..found.start() + secret.end, mask }
        });
        let mut spans: Vec<_> = found.collect();
        spans.sort_by_key(|span| (span.range.start, std::cmp::Reverse(span.range.end)));
        spans.dedup_by(|next, span| {
            let overlaps = next.range.start < span.range.end;
            if overlaps {
                span.range.end = span.range.end.max(next.range.end);
            }
            overlaps
        });
        spans
    }

    /// Where the longest end of `text` starts that more text could make a secret of.
    pub(crate) fn start_of_doubt(&self, text: &str) -> usize {
        let could_grow = |end: &str| {
            let next = self.patterns.partition_point(|pattern| *pattern.text <= *end);
            self.patterns.get(next).is_some_and(|pattern| pattern.text.starts_with(end))
        };
        let mut starts = text.len().saturating_sub(self.longest)..text.len();
        starts.find(|&start| text.get(start..).is_some_and(could_grow)).unwrap_or(text.len())
    }
}
