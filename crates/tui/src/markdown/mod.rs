//! Markdown, rendered a line at a time as it streams in.
//!
//! A finished line is rendered once and never looked at again, so a reply costs time in proportion to its length.

mod highlight;
mod inline;
mod table;

use crate::text::Line;
use crate::text::style::{ACCENT, BOLD, DIM, PLAIN};
use highlight::Highlighter;
use inline::inline;

/// How much of an unfinished line is shown: a screenful, so that redrawing it stays cheap.
const PREVIEW_BYTES: usize = 2000;
/// A table waits for its last row, to align its columns, but for no more rows than this.
const MAX_TABLE_ROWS: usize = 200;

#[derive(Default)]
pub struct Markdown {
    unfinished: String,
    fence: Option<Fence>,
    table: Vec<String>,
    in_list: bool,
    started: bool,
    /// A blank line is printed only once something follows it.
    gap: bool,
}

struct Fence {
    marker: String,
    indent: usize,
    highlighter: Highlighter,
}

impl Fence {
    /// The fence's own indent is dropped, so that code inside a list copies cleanly.
    fn code<'a>(&self, line: &'a str) -> &'a str {
        &line[line.bytes().take(self.indent).take_while(|&byte| byte == b' ').count()..]
    }
}

pub fn render(text: &str, width: usize) -> Vec<Line> {
    let mut markdown = Markdown::default();
    let mut lines = markdown.push(text, width);
    lines.extend(markdown.finish(width));
    lines
}

impl Markdown {
    /// Takes more text, and returns the lines that it completes.
    pub fn push(&mut self, text: &str, width: usize) -> Vec<Line> {
        let mut out = Vec::new();
        for piece in text.split_inclusive('\n') {
            self.unfinished.push_str(piece);
            if piece.ends_with('\n') {
                let line = std::mem::take(&mut self.unfinished);
                self.line(line.trim_end_matches(['\r', '\n']), width, &mut out);
            }
        }
        out
    }

    pub fn finish(mut self, width: usize) -> Vec<Line> {
        let mut out = if self.unfinished.is_empty() { Vec::new() } else { self.push("\n", width) };
        self.end_table(width, &mut out);
        out
    }

    /// What has arrived but may still change.
    pub fn preview(&self, width: usize) -> Vec<Line> {
        let mut lines = table::render(&self.table, width);
        let start = self.unfinished.ceil_char_boundary(self.unfinished.len().saturating_sub(PREVIEW_BYTES));
        let text = self.unfinished[start..].trim_end();
        match &self.fence {
            _ if text.is_empty() => {}
            Some(fence) => lines.push(Line::new(fence.code(text), PLAIN).verbatim()),
            None => lines.push(prose(text, self.in_list)),
        }
        if self.gap && !lines.is_empty() {
            lines.insert(0, Line::default());
        }
        lines
    }

    fn line(&mut self, line: &str, width: usize, out: &mut Vec<Line>) {
        let content = line.trim();
        if let Some(fence) = &mut self.fence {
            if content.starts_with(&fence.marker) && content.chars().all(|c| fence.marker.contains(c)) {
                self.fence = None;
                self.gap = self.started;
            } else {
                let code = fence.code(line);
                let highlighted = fence.highlighter.line(code);
                self.emit([highlighted], out);
            }
            return;
        }
        if content.starts_with('|') && self.table.len() < MAX_TABLE_ROWS {
            return self.table.push(content.to_owned());
        }
        self.end_table(width, out);
        let indent = line.len() - line.trim_start().len();
        if content.is_empty() {
            self.gap = self.started;
        } else if let Some((marker, language)) = fence_opening(content) {
            self.fence = Some(Fence { marker: marker.to_owned(), indent, highlighter: Highlighter::new(language) });
            self.gap = self.started;
        } else {
            self.in_list = list_item(content).is_some() || (self.in_list && indent > 0);
            self.emit([prose(line, self.in_list)], out);
        }
    }

    fn end_table(&mut self, width: usize, out: &mut Vec<Line>) {
        if !self.table.is_empty() {
            let rows = std::mem::take(&mut self.table);
            self.emit(table::render(&rows, width), out);
        }
    }

    fn emit(&mut self, lines: impl IntoIterator<Item = Line>, out: &mut Vec<Line>) {
        if std::mem::take(&mut self.gap) {
            out.push(Line::default());
        }
        self.started = true;
        out.extend(lines);
    }
}

fn fence_opening(content: &str) -> Option<(&str, &str)> {
    let mark = content.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = content.trim_start_matches(mark);
    let marker = &content[..content.len() - info.len()];
    (marker.len() >= 3 && !info.contains('`'))
        .then(|| (marker, info.trim().split([' ', ',']).next().unwrap_or_default()))
}

/// The marker to show, and the item's text.
fn list_item(content: &str) -> Option<(&str, &str)> {
    let (marker, text) = content.split_once(' ')?;
    let numbered = marker.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u16>().is_ok());
    match marker {
        "-" | "*" | "+" => Some(("•", text)),
        _ => numbered.then_some((marker, text)),
    }
}

fn prose(line: &str, in_list: bool) -> Line {
    let content = line.trim();
    let indent = Line::new(&line[..line.len() - line.trim_start().len()], PLAIN);
    if ["---", "***", "___"].contains(&content) {
        Line::new("─".repeat(20), DIM)
    } else if let Some((marker, text)) = list_item(content) {
        indent.and(format!("{marker} "), DIM).margin().then(inline(text, PLAIN))
    } else if indent.width() >= 4 && !in_list {
        Line::new(line, PLAIN).verbatim()
    } else if let Some(quoted) = content.strip_prefix('>') {
        indent.and("│ ", DIM).margin().then(inline(quoted, PLAIN.italic()))
    } else {
        match content.split_once(' ') {
            Some(("#" | "##", title)) => inline(title, ACCENT.bold()),
            Some(("###" | "####" | "#####" | "######", title)) => inline(title, BOLD),
            _ => indent.margin().then(inline(content, PLAIN)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::shown;

    /// However the text is cut into deltas, the result is the same.
    #[track_caller]
    fn check(source: &str, expected: &str) {
        let whole = render(source, 30);
        assert_eq!(shown(&whole, 30), expected);
        let mut markdown = Markdown::default();
        let mut streamed: Vec<_> = source.chars().flat_map(|c| markdown.push(&c.to_string(), 30)).collect();
        streamed.extend(markdown.finish(30));
        assert_eq!(streamed, whole);
    }

    #[test]
    fn blocks() {
        check("\n\n# Title\r\n\r\n\r\nText\n\n", "Title\n\nText\n");
        check(
            "- one\n  - two words that have to wrap here\n1. x",
            "• one\n  • two words that have to\n    wrap here\n1. x\n",
        );
        check("> quoted\n\n    a *b* c", "│ quoted\n\n    a *b* c\n");
    }

    #[test]
    fn code_is_as_written() {
        check("1. Run:\n   ```\n   a *b*\n\n     # c\n   ```\nDone", "1. Run:\n\na *b*\n\n  # c\n\nDone\n");
        check("````\n```\n````", "```\n");
        check("```rust\nfn main() {}", "fn main() {}\n");
    }

    #[test]
    fn inline_marks() {
        check("**a** *b* `c * d` ~~e~~", "a b c * d e\n");
        check("[docs](http://a.b) <b>x</b>", "docs (http://a.b) <b>x</b>\n");
        check("pkg/__init__.py 2 * 3 * 4", "pkg/__init__.py 2 * 3 * 4\n");
        check("[1]: a note", "[1]: a note\n");
    }

    #[test]
    fn tables() {
        check("| a | 한글 |\n|---|:-:|\n| `x\\|y` | 2 |\nend", "a    한글\n───  ────\nx|y  2\nend\n");
        check(
            "| Name | Does |\n|-|-|\n| run | one turn with no interface at all |",
            "Name  Does\n────  ────────────────────────\nrun   one turn with no\n      interface at all\n",
        );
    }

    #[test]
    fn the_preview_of_an_endless_line_is_bounded() {
        let mut markdown = Markdown::default();
        markdown.push(&"é ".repeat(100_000), 80);
        assert!(markdown.preview(80)[0].width() <= PREVIEW_BYTES);
    }
}
