//! The runs of code lines that differ between two versions, and how to put one back.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use crate::syntax::{Splice, Text};

/// After this the diff is still right, but no longer the shortest.
const DEADLINE: Duration = Duration::from_secs(1);

/// Comments and blank lines between its lines are no part of it.
#[derive(Debug, Clone)]
pub(crate) struct Hunk {
    pub old: Vec<usize>,
    pub new: Vec<usize>,
    /// Its first line in the new version, or the line before which the old ones stood.
    pub at: usize,
}

/// Compares the code lines for which `counts` holds.
pub(crate) fn hunks(old: &Text, new: &Text, counts: &dyn Fn(&Text, usize) -> bool) -> Vec<Hunk> {
    fn chosen<'a>(text: &'a Text, counts: &dyn Fn(&Text, usize) -> bool) -> (Vec<usize>, Vec<&'a str>) {
        let lines = text.lines.iter().enumerate();
        lines
            .filter(|(at, line)| !line.code.is_empty() && counts(text, *at))
            .map(|(at, line)| (at, &*line.code))
            .unzip()
    }
    let ((old_lines, old_code), (new_lines, new_code)) = (chosen(old, counts), chosen(new, counts));
    let steps =
        capture_diff_slices_deadline(Algorithm::Patience, &old_code, &new_code, Some(Instant::now() + DEADLINE));
    let mut hunks: Vec<Hunk> = Vec::new();
    // Positions are counted here, since a step's own position on the side that it does not touch is not reliable.
    let (mut in_old, mut in_new, mut is_open) = (0, 0, false);
    for step in steps {
        let (old_end, new_end) = (in_old + step.old_range().len(), in_new + step.new_range().len());
        let differs = step.tag() != DiffTag::Equal;
        if differs && !is_open {
            let after_previous = in_new.checked_sub(1).map(|previous| new_lines[previous] + 1);
            let at = after_previous.or(new_lines.first().copied()).unwrap_or(new.lines.len());
            hunks.push(Hunk { old: Vec::new(), new: Vec::new(), at });
        }
        if let Some(hunk) = hunks.last_mut().filter(|_| differs) {
            hunk.old.extend(&old_lines[in_old..old_end]);
            hunk.new.extend(&new_lines[in_new..new_end]);
            hunk.at = hunk.new.first().copied().unwrap_or(hunk.at);
        }
        (in_old, in_new, is_open) = (old_end, new_end, differs);
    }
    hunks
}

impl Hunk {
    /// What turns these lines of the new version into the old ones.
    pub fn reverted(&self, old: &Text, new: &Text) -> Vec<Splice> {
        let at = new.offset(self.at);
        let removed = self.new.iter().map(|line| Splice { bytes: new.lines[*line].bytes.clone(), with: Vec::new() });
        removed.chain([Splice { bytes: at..at, with: whole_lines(old, self.old.iter().copied()) }]).collect()
    }
}

/// Each with a line end, even the last of its file.
pub(super) fn whole_lines(text: &Text, lines: impl Iterator<Item = usize>) -> Vec<u8> {
    let mut bytes = Vec::new();
    for line in lines {
        bytes.extend(text.line_bytes(line));
        if !bytes.ends_with(b"\n") {
            bytes.push(b'\n');
        }
    }
    bytes
}
