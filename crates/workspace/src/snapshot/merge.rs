//! Carrying one change over to a file that somebody else has changed too.
//!
//! The usual three-way merge refuses changes to neighbouring lines, and a line added right below the agent's is common.

use std::ops::Range;

use bstr::ByteSlice;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::fault::Result;
use super::store::Store;
use super::version::{Kind, Version};
use crate::text::is_binary;

/// Merging has no deadline, and people do not edit larger files by hand.
const MAX_BYTES: usize = 2_000_000;

/// `ours` with the change from `base` to `theirs`. `None` if both changed the same lines, or it is not text.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
    if ours == base || ours == theirs {
        return Some(theirs.to_vec());
    } else if theirs == base {
        return Some(ours.to_vec());
    } else if [base, ours, theirs].iter().any(|side| side.len() > MAX_BYTES || is_binary(side)) {
        return None;
    }
    let [base, ours, theirs] = [base, ours, theirs].map(|side| side.lines_with_terminator().collect::<Vec<_>>());
    let mut hunks = [hunks(&base, &ours), hunks(&base, &theirs)].concat();
    hunks.sort_by_key(|(replaced, _)| (replaced.start, replaced.end));
    hunks.dedup();
    if hunks.windows(2).any(|pair| pair[0].0.end > pair[1].0.start || pair[0].0 == pair[1].0) {
        return None;
    }

    let (mut lines, mut copied): (Vec<&[u8]>, usize) = (Vec::new(), 0);
    for (replaced, new) in hunks {
        lines.extend(base[copied..replaced.start].iter().chain(new));
        copied = replaced.end;
    }
    lines.extend(&base[copied..]);
    // Only a file's last line may lack its end.
    lines.iter().rev().skip(1).all(|line| line.ends_with(b"\n")).then(|| lines.concat())
}

/// The lines of `base` that `side` replaces, each run with what takes its place.
fn hunks<'a>(base: &[&'a [u8]], side: &'a [&'a [u8]]) -> Vec<(Range<usize>, &'a [&'a [u8]])> {
    let changes = capture_diff_slices(Algorithm::Myers, base, side).into_iter().filter(|op| op.tag() != DiffTag::Equal);
    changes.map(|op| (op.old_range(), &side[op.new_range()])).collect()
}

impl Store {
    /// The same for stored versions of a file. The result is stored.
    pub fn merged(&self, sides: [Option<Version>; 3]) -> Result<Option<Version>> {
        let [Some(base), Some(ours), Some(theirs)] = sides.map(|side| side.filter(|side| side.kind == Kind::File))
        else {
            return Ok(None);
        };
        let [Some(old), Some(mine), Some(other)] = [self.content(&base)?, self.content(&ours)?, self.content(&theirs)?]
        else {
            return Ok(None);
        };
        let permissions = if ours.permissions == base.permissions { theirs.permissions } else { ours.permissions };
        merge(&old, &mine, &other).map(|bytes| self.with_content(Version { permissions, ..ours }, &bytes)).transpose()
    }

    pub fn with_content(&self, version: Version, bytes: &[u8]) -> Result<Version> {
        Ok(Version { content: Some(self.put(bytes)?), size: bytes.len() as u64, ..version })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn changes_to_different_lines_combine_even_side_by_side() {
        let cases = [
            ("a\nB\n", "a\nB\nmine\n", "a\nb\n", Some("a\nb\nmine\n")),
            ("a\nB\n", "A\nB\n", "a\nb\n", Some("A\nb\n")),
            ("a\r\nB\r\n", "mine\r\na\r\nB\r\n", "a\r\n", Some("mine\r\na\r\n")),
            ("a\nB\n", "a\nmine\n", "a\nb\n", None),
            ("a\nB\n", "a\nB\nmine\n", "a\nb", None),
            ("\0a\nB\n", "\0A\nB\n", "\0a\nb\n", None),
        ];
        for (base, ours, theirs, expected) in cases {
            let merged = super::merge(base.as_bytes(), ours.as_bytes(), theirs.as_bytes());
            assert_eq!(merged.as_deref(), expected.map(str::as_bytes), "{ours:?}");
        }
    }
}
