//! Syntax colours from the terminal's own palette. The grammars are loaded by the first block that names a language.

use std::sync::LazyLock;

use anstyle::{Ansi256Color, Style};
use syntect::easy::HighlightLines;
use syntect::highlighting::{Color, Theme};
use syntect::parsing::SyntaxSet;
use two_face::theme::EmbeddedThemeName;

use crate::text::Line;
use crate::text::style::PLAIN;

/// Grammars can take seconds over a minified line.
const MAX_LINE_BYTES: usize = 1000;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);
static THEME: LazyLock<Theme> = LazyLock::new(|| two_face::theme::extra().get(EmbeddedThemeName::Ansi).clone());

pub struct Highlighter(Option<HighlightLines<'static>>);

impl Highlighter {
    pub fn new(language: &str) -> Self {
        let syntax = match language {
            "" | "text" => None,
            "shell" | "console" => SYNTAXES.find_syntax_by_token("sh"),
            _ => SYNTAXES.find_syntax_by_token(language),
        };
        Self(syntax.map(|syntax| HighlightLines::new(syntax, &THEME)))
    }

    pub fn line(&mut self, code: &str) -> Line {
        let source = format!("{code}\n");
        let highlighter = self.0.as_mut().filter(|_| code.len() <= MAX_LINE_BYTES);
        let Some(Ok(pieces)) = highlighter.map(|lines| lines.highlight_line(&source, &SYNTAXES)) else {
            return Line::new(code, PLAIN).verbatim();
        };
        let add = |line: Line, (style, text): (syntect::highlighting::Style, &str)| {
            line.and(text.trim_end_matches('\n'), from_palette(style.foreground))
        };
        pieces.into_iter().fold(Line::default().verbatim(), add)
    }
}

/// The theme stores a palette index in the red channel, and marks that with an alpha of zero.
fn from_palette(colour: Color) -> Style {
    Ansi256Color(colour.r).into_ansi().filter(|_| colour.a == 0).map_or(PLAIN, |colour| colour.on_default())
}

#[cfg(test)]
mod tests {
    #[test]
    fn keywords_take_a_palette_colour() {
        let mut out = String::new();
        super::Highlighter::new("python").line("return x").write(&mut out, true);
        assert!(out.starts_with("\x1b[35mreturn\x1b[0m"), "{out:?}");
    }
}
