//! Styled lines: the only thing that reaches the screen.
//!
//! Text can enter a [`Line`] only through [`Line::push`], which disarms it. So no view can forget to.

pub mod ansi;
pub mod style;
mod wrap;

use anstyle::Style;
use signoff_protocol::{code_spans, printable};
use unicode_width::UnicodeWidthStr;

/// Columns that a tab takes wherever Signoff lays text out itself.
pub const TAB: &str = "    ";

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    spans: Vec<Span>,
    flow: Flow,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Span {
    text: String,
    style: Style,
    /// Never broken at its spaces, so that it copies as it was written.
    whole: bool,
    /// The URL that a click opens, in terminals that have links.
    link: Option<String>,
}

/// What happens to a line that is wider than the terminal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flow {
    /// Broken between words; later rows are indented by `hang`.
    Words { hang: usize },
    /// Left for the terminal to wrap, so that it copies as one line.
    Verbatim,
    /// Cut, with an ellipsis.
    Clipped,
}

impl Default for Flow {
    fn default() -> Self {
        Self::Words { hang: 0 }
    }
}

impl Line {
    pub fn new(text: impl AsRef<str>, style: Style) -> Self {
        Self::default().and(text, style)
    }

    pub fn push(&mut self, text: impl AsRef<str>, style: Style) {
        if !text.as_ref().is_empty() {
            self.spans.push(Span {
                text: printable(text.as_ref()).replace('\n', "↵"),
                style,
                whole: false,
                link: None,
            });
        }
    }

    /// Adds text, such as inline code, that is not to be broken at its spaces.
    pub fn push_whole(&mut self, text: &str, style: Style) {
        self.spans.extend(Self::new(text, style).spans.into_iter().map(|span| Span { whole: true, ..span }));
    }

    pub fn link(text: &str, url: &str, style: Style) -> Self {
        let mut line = Self::default();
        line.push_whole(text, style);
        line.spans.iter_mut().for_each(|span| span.link = Some(printable(url).into_owned()));
        line
    }

    pub fn and(mut self, text: impl AsRef<str>, style: Style) -> Self {
        self.push(text, style);
        self
    }

    /// Adds a sentence of Signoff's own, in which backticks mark code.
    pub fn and_prose(self, text: &str, style: Style) -> Self {
        let code = style.fg_color(style::ACCENT.get_fg_color());
        code_spans(text)
            .into_iter()
            .fold(self, |line, (text, is_code)| line.and(text, if is_code { code } else { style }))
    }

    pub fn then(mut self, other: Self) -> Self {
        self.spans.extend(other.spans);
        self
    }

    /// Makes what is in the line so far its margin: what follows wraps beside it.
    pub fn margin(self) -> Self {
        Self { flow: Flow::Words { hang: self.width() }, ..self }
    }

    pub fn verbatim(self) -> Self {
        Self { flow: Flow::Verbatim, ..self }
    }

    pub fn clipped(self) -> Self {
        Self { flow: Flow::Clipped, ..self }
    }

    pub fn padded(self, width: usize) -> Self {
        let missing = width.saturating_sub(self.width());
        self.and(" ".repeat(missing), style::PLAIN)
    }

    pub fn width(&self) -> usize {
        self.spans.iter().map(|span| columns(&span.text)).sum()
    }

    pub fn is_blank(&self) -> bool {
        self.spans.is_empty()
    }

    /// Appends the line with its escape sequences. Without `colour`, bold and the like remain.
    pub fn write(&self, out: &mut String, colour: bool) {
        for span in &self.spans {
            let style = if colour { span.style } else { span.style.fg_color(None).bg_color(None) };
            let text = format!("{style}{}{style:#}", span.text);
            match &span.link {
                Some(url) => out.push_str(&format!("\x1b]8;;{url}\x1b\\{text}\x1b]8;;\x1b\\")),
                None => out.push_str(&text),
            }
        }
    }
}

impl std::fmt::Display for Line {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.spans.iter().try_for_each(|span| f.write_str(&span.text))
    }
}

pub fn columns(text: &str) -> usize {
    text.split('\t').map(|part| part.width() + TAB.len()).sum::<usize>() - TAB.len()
}

/// Each line of `text` as it is.
pub fn verbatim(text: &str, style: Style) -> impl Iterator<Item = Line> {
    text.lines().map(move |line| Line::new(line, style).verbatim())
}

/// `text` beside `marker`, its later lines indented to match.
pub fn marked(marker: Line, text: &str, style: Style) -> Vec<Line> {
    margins(marker).zip(text.lines()).map(|(margin, line)| margin.and(line, style)).collect()
}

/// The same for Signoff's own sentences, in which backticks mark code.
pub fn marked_prose(marker: Line, text: &str, style: Style) -> Vec<Line> {
    margins(marker).zip(text.lines()).map(|(margin, line)| margin.and_prose(line, style)).collect()
}

fn margins(marker: Line) -> impl Iterator<Item = Line> {
    let indent = Line::default().padded(marker.width());
    std::iter::once(marker).chain(std::iter::repeat(indent)).map(Line::margin)
}

/// `lines` as a terminal of this width would show them, without styles.
#[cfg(test)]
pub fn shown(lines: &[Line], width: usize) -> String {
    lines.iter().flat_map(|line| line.rows(width)).map(|row| format!("{}\n", row.to_string().trim_end())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_command_the_terminal() {
        let mut out = String::new();
        Line::new("a\x1b[2J\x07\nb\r", style::PLAIN).write(&mut out, true);
        assert_eq!(out, "a␛[2J␇↵b␍");
    }

    #[test]
    fn a_link_outlasts_wrapping() {
        let line = Line::new("see ", style::PLAIN).then(Line::link("a.py:4", "file:///a.py#L4", style::PLAIN));
        let mut out = String::new();
        line.and(" now", style::PLAIN).wrapped(10)[0].write(&mut out, true);
        assert_eq!(out, "see \x1b]8;;file:///a.py#L4\x1b\\a.py:4\x1b]8;;\x1b\\");
    }

    #[test]
    fn without_colour_emphasis_remains() {
        let mut out = String::new();
        Line::new("a", style::BAD).and("b", style::GOOD.bold()).write(&mut out, false);
        assert_eq!(out, "a\x1b[1mb\x1b[0m");
    }
}
