//! Coloured diffs.

use std::collections::HashMap;

use anstyle::Style;
use signoff_protocol::{Change, FileDiff, change_and_name};
use unicode_segmentation::UnicodeSegmentation;

use crate::text::Line;
use crate::text::style::{BAD, BOLD, DIM, GOOD, PLAIN};

/// Words are compared only in lines that a person reads word by word.
const MAX_COMPARED_BYTES: usize = 300;

pub fn counts(added: u64, removed: u64) -> Line {
    let count = |sign: char, count: u64| if count == 0 { String::new() } else { format!(" {sign}{count}") };
    Line::new(count('+', added), GOOD).and(count('-', removed), BAD)
}

/// Each file with its name and all its hunks, set apart by blank lines.
pub fn files(files: &[FileDiff]) -> Vec<Line> {
    files.iter().map(|one| file(one, usize::MAX)).collect::<Vec<_>>().join(&Line::default())
}

pub fn file(file: &FileDiff, max_lines: usize) -> Vec<Line> {
    let (what, name) = change_and_name(file.change, &file.path, file.renamed_from.as_deref());
    let name = Line::new(name, BOLD).and(format!(" {what}"), DIM).then(counts(file.lines_added, file.lines_removed));
    [vec![name], shortened(hunks(file), max_lines)].concat()
}

pub fn shortened(mut hunks: Vec<Line>, max_lines: usize) -> Vec<Line> {
    let hidden = hunks.split_off(hunks.len().min(max_lines)).len();
    hunks.extend((hidden > 0).then(|| Line::new(format!("      … {hidden} more; ctrl+o shows all"), DIM)));
    hunks
}

/// The lines of a file's hunks, numbered as in the file that each belongs to.
pub fn hunks(file: &FileDiff) -> Vec<Line> {
    let mut lines = Vec::new();
    let (mut old, mut new, mut is_first) = (1, 1, true);
    let texts: Vec<&str> = file.hunks.lines().collect();
    let counterparts = counterparts(&texts);
    for (index, text) in texts.iter().enumerate() {
        let (number, style) = match text.as_bytes().first() {
            Some(b'@') => {
                (old, new) = (start(text, '-'), start(text, '+'));
                lines.extend((!std::mem::take(&mut is_first)).then(|| Line::new("    ⋮", DIM)));
                continue;
            }
            Some(b'+') => (advance(&mut new), GOOD),
            Some(b'-') => (advance(&mut old), BAD),
            Some(b' ') => {
                old += 1;
                (advance(&mut new), PLAIN)
            }
            _ => (String::new(), DIM),
        };
        let words = counterparts.get(&index).and_then(|other| with_changed_words(text, texts[*other], style));
        lines.push(
            Line::new(format!("{number:>5} "), DIM).then(words.unwrap_or_else(|| Line::new(text, style))).verbatim(),
        );
    }
    if lines.is_empty() && file.change == Change::Modified && file.renamed_from.is_none() {
        lines.push(Line::new("      (no text to compare)", DIM));
    }
    lines
}

/// Each removed line with the added one that stands in its place, and the other way round.
fn counterparts(texts: &[&str]) -> HashMap<usize, usize> {
    let mut pairs = HashMap::new();
    let (mut start, mut removed) = (0, 0..0);
    for run in texts.chunk_by(|one, next| one.get(..1) == next.get(..1)) {
        let lines = start..start + run.len();
        if run[0].starts_with('+') {
            pairs.extend(removed.zip(lines.clone()).flat_map(|(old, new)| [(old, new), (new, old)]));
        }
        start = lines.end;
        removed = if run[0].starts_with('-') { lines } else { 0..0 };
    }
    pairs
}

/// `text` with the words that `other` lacks picked out. `None` if the two have too little in common for that to help.
fn with_changed_words(text: &str, other: &str, style: Style) -> Option<Line> {
    let (sign, text) = text.split_at_checked(1).filter(|_| text.len().max(other.len()) <= MAX_COMPARED_BYTES)?;
    let [words, others] = [text, other.get(1..)?].map(|line| line.split_word_bounds().collect::<Vec<_>>());
    let (mut line, mut shared) = (Line::new(sign, style), 0);
    for operation in similar::capture_diff_slices(similar::Algorithm::Myers, &words, &others) {
        let (piece, is_shared) = (words[operation.old_range()].concat(), operation.tag() == similar::DiffTag::Equal);
        shared += if is_shared { piece.trim().len() } else { 0 };
        line.push(piece, if is_shared { style } else { style.bold().underline() });
    }
    (shared * 2 >= text.trim().len().max(other[1..].trim().len())).then_some(line)
}

/// The lines that differ between two texts.
pub fn changed_lines(before: &str, after: &str) -> Vec<Line> {
    let (before, after): (Vec<_>, Vec<_>) = (before.lines().collect(), after.lines().collect());
    let diff = similar::TextDiff::from_slices(&before, &after);
    let line = |sign: &str, text: &str, style: Style| Line::new(format!("  {sign} "), style).margin().and(text, style);
    let changes = diff.iter_all_changes().filter(|change| !change.value().trim().is_empty());
    let lines = changes.filter_map(|change| match change.tag() {
        similar::ChangeTag::Insert => Some(line("+", change.value(), GOOD)),
        similar::ChangeTag::Delete => Some(line("-", change.value(), BAD)),
        similar::ChangeTag::Equal => None,
    });
    lines.collect()
}

fn start(header: &str, sign: char) -> u64 {
    let range = header.split(' ').find_map(|word| word.strip_prefix(sign));
    range.and_then(|range| range.split(',').next()?.parse().ok()).unwrap_or(1)
}

fn advance(number: &mut u64) -> String {
    std::mem::replace(number, *number + 1).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_numbered_across_hunks() {
        let hunks = "@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n@@ -9 +10 @@\n-e\n+f\n\\ No newline at end of file\n".into();
        let file = FileDiff {
            path: "x".into(),
            renamed_from: None,
            change: Change::Modified,
            hunks,
            lines_added: 3,
            lines_removed: 2,
        };
        insta::assert_snapshot!(crate::text::shown(&files(&[file]), 60), @r"
        x modified +3 -2
            1  a
            2 -b
            2 +c
            3 +d
            ⋮
            9 -e
           10 +f
              \ No newline at end of file
        ");
    }
}
