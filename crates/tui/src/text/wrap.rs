//! Fitting lines to a width.

use anstyle::Style;
use unicode_segmentation::UnicodeSegmentation;

use super::{Flow, Line, Span, TAB, columns, style};

/// One grapheme.
#[derive(Clone, Copy)]
struct Cell<'a> {
    text: &'a str,
    style: Style,
    link: Option<&'a str>,
    width: usize,
    /// Whether a row may end here. Scripts with wide characters need no spaces between words.
    breaks: bool,
}

impl Line {
    /// The lines to print for good. What must copy cleanly stays too wide, for the terminal to wrap.
    pub fn wrapped(&self, width: usize) -> Vec<Self> {
        match self.flow {
            Flow::Verbatim => vec![self.clone()],
            _ if self.width() <= width => vec![self.clone()],
            Flow::Words { hang } => self.break_words(width, hang.min(width / 2)),
            Flow::Clipped => {
                let cells = self.cells();
                vec![join(&cells[..fitting(&cells, width.saturating_sub(1))]).and("…", style::DIM)]
            }
        }
    }

    /// The line as rows that each fit, for the part of the screen that is redrawn.
    pub fn rows(&self, width: usize) -> Vec<Self> {
        let mut rows = Vec::new();
        for line in self.wrapped(width) {
            let cells = line.cells();
            let mut rest = &cells[..];
            loop {
                let (row, after) = rest.split_at(fitting(rest, width).max(1).min(rest.len()));
                rows.push(join(row));
                rest = after;
                if rest.is_empty() {
                    break;
                }
            }
        }
        rows
    }

    fn break_words(&self, width: usize, hang: usize) -> Vec<Self> {
        let cells = self.cells();
        let mut lines = Vec::new();
        let mut row = Vec::new();
        let mut used = 0;
        let mut indent = 0;
        let mut end_row = |row: &[Cell], indent| lines.push(Self::default().padded(indent).then(join(trimmed(row))));
        for word in cells.split_inclusive(|cell| cell.breaks) {
            let ink = width_of(trimmed(word));
            if used > hang && ink > 0 && used + ink > width {
                end_row(&row, indent);
                row.clear();
                (used, indent) = (hang, hang);
            }
            row.extend_from_slice(word);
            used += width_of(word);
        }
        end_row(&row, indent);
        lines
    }

    fn cells(&self) -> Vec<Cell<'_>> {
        let cells = self.spans.iter().flat_map(|span| {
            span.text.graphemes(true).map(|grapheme| {
                let width = columns(grapheme);
                let text = if grapheme == "\t" { TAB } else { grapheme };
                let breaks = !span.whole && (text == " " || width > 1);
                Cell { text, style: span.style, link: span.link.as_deref(), width, breaks }
            })
        });
        cells.collect()
    }
}

fn width_of(cells: &[Cell]) -> usize {
    cells.iter().map(|cell| cell.width).sum()
}

fn trimmed<'a, 'b>(cells: &'a [Cell<'b>]) -> &'a [Cell<'b>] {
    &cells[..cells.iter().rposition(|cell| cell.text != " ").map_or(0, |last| last + 1)]
}

/// How many of `cells` fit in `width`.
fn fitting(cells: &[Cell], width: usize) -> usize {
    let mut used = 0;
    let fits = |cell: &&Cell| {
        used += cell.width;
        used <= width
    };
    cells.iter().take_while(fits).count()
}

fn join(cells: &[Cell]) -> Line {
    let span = |run: &[Cell]| Span {
        text: run.iter().map(|cell| cell.text).collect(),
        style: run[0].style,
        whole: false,
        link: run[0].link.map(str::to_owned),
    };
    Line {
        spans: cells.chunk_by(|a, b| a.style == b.style && a.link == b.link).map(span).collect(),
        flow: Flow::Verbatim,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::style::PLAIN;

    #[track_caller]
    fn check(line: Line, expected: &[&str]) {
        assert_eq!(line.wrapped(10).iter().map(Line::to_string).collect::<Vec<_>>(), expected);
        for width in 2..12 {
            assert!(line.rows(width).iter().all(|row| row.width() <= width), "{line} at {width}");
        }
    }

    #[test]
    fn prose_breaks_between_words() {
        check(Line::new("one two three four", PLAIN), &["one two", "three four"]);
        check(Line::new("- ", PLAIN).margin().and("one two three", PLAIN), &["- one two", "  three"]);
        check(Line::new("日本語には空白がない", PLAIN), &["日本語には", "空白がない"]);
    }

    #[test]
    fn what_people_copy_is_never_broken() {
        check(Line::new("cargo test --workspace", PLAIN).verbatim(), &["cargo test --workspace"]);
        check(Line::new("see https://example.com/a", PLAIN), &["see", "https://example.com/a"]);
        let mut line = Line::new("run ", PLAIN);
        line.push_whole("git log --oneline", PLAIN);
        check(line, &["run", "git log --oneline"]);
    }

    #[test]
    fn a_clipped_line_says_so() {
        check(Line::new("한국어 문장입니다", PLAIN).clipped(), &["한국어 문…"]);
    }
}
