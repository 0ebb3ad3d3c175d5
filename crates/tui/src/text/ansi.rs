//! Reads the colours in a status line command's output, and drops its other escape sequences.

use anstyle::{Ansi256Color, Color, Effects, RgbColor, Style};
use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

use super::Line;

pub fn parse(text: &str) -> Line {
    let (mut parser, mut runs) = (Parser::<DefaultCharAccumulator>::new(), Runs::default());
    text.bytes().for_each(|byte| parser.advance(&mut runs, byte));
    runs.end_run();
    runs.line.clipped()
}

/// The line so far, and the text that has come since the style last changed.
#[derive(Default)]
struct Runs {
    line: Line,
    text: String,
    style: Style,
}

impl Runs {
    fn end_run(&mut self) {
        self.line.push(std::mem::take(&mut self.text), self.style);
    }
}

impl Perform for Runs {
    fn print(&mut self, character: char) {
        self.text.push(character);
    }

    fn execute(&mut self, control: u8) {
        self.text.extend((control == b'\t').then_some('\t'));
    }

    fn csi_dispatch(&mut self, parameters: &Params, intermediates: &[u8], _is_cut_short: bool, action: u8) {
        if action == b'm' && intermediates.is_empty() {
            self.end_run();
            self.style = restyled(self.style, parameters);
        }
    }
}

fn restyled(mut style: Style, parameters: &Params) -> Style {
    let indexed = |index| Some(Color::Ansi256(Ansi256Color(index)));
    let mut codes = parameters.iter().flatten().map(|&code| u8::try_from(code).unwrap_or(0));
    while let Some(code) = codes.next() {
        let mut next = || codes.next().unwrap_or(0);
        let mut extended = || if next() == 5 { indexed(next()) } else { Some(RgbColor(next(), next(), next()).into()) };
        style = match code {
            0 => Style::new(),
            1 => style.bold(),
            2 => style.dimmed(),
            3 => style.italic(),
            4 => style.underline(),
            7 => style.invert(),
            22 => style - Effects::BOLD - Effects::DIMMED,
            23 => style - Effects::ITALIC,
            24 => style - Effects::UNDERLINE,
            27 => style - Effects::INVERT,
            30..=37 => style.fg_color(indexed(code - 30)),
            38 => style.fg_color(extended()),
            39 => style.fg_color(None),
            40..=47 => style.bg_color(indexed(code - 40)),
            48 => style.bg_color(extended()),
            49 => style.bg_color(None),
            90..=97 => style.fg_color(indexed(code - 82)),
            100..=107 => style.bg_color(indexed(code - 92)),
            _ => style,
        };
    }
    style
}

#[cfg(test)]
mod tests {
    #[track_caller]
    fn check(input: &str, expected: &str) {
        let mut out = String::new();
        super::parse(input).write(&mut out, true);
        assert_eq!(out.replace('\x1b', "^"), expected);
    }

    #[test]
    fn colours_are_kept_and_commands_dropped() {
        check("\x1b[1;32mmain\x1b[m ok", "^[1m^[38;5;2mmain^[0m ok");
        check("\x1b[38;2;1;2;3mx", "^[38;2;1;2;3mx^[0m");
        check("a\x1b[2Jb\x1b]0;title\x07c\x1b[", "abc");
        check("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\", "link");
    }
}
