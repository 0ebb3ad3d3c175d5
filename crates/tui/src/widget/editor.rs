//! Text with a caret, edited with the keys of a shell.

use std::ops::Range;

use signoff_protocol::printable;
use unicode_segmentation::UnicodeSegmentation;

use super::Key;
use crate::terminal::Frame;
use crate::text::style::{DIM, PLAIN};
use crate::text::{Line, TAB, columns};

/// Only this much on either side of the caret is laid out, so that a huge paste does not slow typing.
const LAYOUT_BYTES: usize = 8192;

#[derive(Debug, Clone, Default)]
pub struct Editor {
    text: String,
    /// A byte offset, on a character boundary.
    caret: usize,
    killed: String,
}

impl Editor {
    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn is_empty(&self) -> bool {
        self.text.is_empty()
    }

    pub fn set(&mut self, text: &str) {
        self.take();
        self.insert(text);
    }

    pub fn take(&mut self) -> String {
        self.caret = 0;
        std::mem::take(&mut self.text)
    }

    /// Empties the editor; Ctrl+Y brings the text back.
    pub fn kill_all(&mut self) {
        self.kill(0..self.text.len());
    }

    pub fn insert(&mut self, text: &str) {
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let text = printable(&text);
        self.text.insert_str(self.caret, &text);
        self.caret += text.len();
    }

    /// What has been typed since the last space.
    pub fn word(&self) -> &str {
        self.text[..self.caret].rsplit(char::is_whitespace).next().unwrap_or_default()
    }

    pub fn replace_word(&mut self, text: &str) {
        self.remove(self.caret - self.word().len()..self.caret);
        self.insert(text);
    }

    /// Returns false for a key that means nothing here, such as Up on the first row.
    pub fn press(&mut self, key: Key, width: usize) -> bool {
        let (before, after) = self.text.split_at(self.caret);
        let caret = self.caret;
        let left = caret - before.graphemes(true).next_back().map_or(0, str::len);
        let right = caret + after.graphemes(true).next().map_or(0, str::len);
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line_end = caret + after.find('\n').unwrap_or(after.len());
        let word_start = || before.unicode_word_indices().next_back().map_or(0, |(start, _)| start);
        let word_end = || caret + after.unicode_word_indices().next().map_or(after.len(), |(at, word)| at + word.len());
        match key {
            Key::Char(c) => self.insert(c.encode_utf8(&mut [0; 4])),
            Key::NewLine => self.insert("\n"),
            Key::Left | Key::Ctrl('b') => self.caret = left,
            Key::Right | Key::Ctrl('f') => self.caret = right,
            Key::Home => self.caret = line_start,
            Key::End => self.caret = line_end,
            Key::Alt('b') => self.caret = word_start(),
            Key::Alt('f') => self.caret = word_end(),
            Key::Up => return self.change_row(-1, width),
            Key::Down => return self.change_row(1, width),
            Key::Backspace => drop(self.remove(left..caret)),
            Key::Delete | Key::Ctrl('d') => drop(self.remove(caret..right)),
            Key::Ctrl('w') => self.kill(before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len()..caret),
            Key::Alt('d') => self.kill(caret..word_end()),
            Key::Ctrl('u') => self.kill(line_start.min(left)..caret),
            Key::Ctrl('k') => self.kill(caret..line_end.max(right)),
            Key::Ctrl('y') => self.insert(&self.killed.clone()),
            _ => return false,
        }
        true
    }

    /// At most `height` rows around the caret, beside `marker`. `width` is that of the text alone.
    pub fn view(&self, marker: Line, placeholder: &str, width: usize, height: usize) -> Frame {
        let margin = marker.width();
        if self.is_empty() {
            return Frame { rows: marker.and(placeholder, DIM).clipped().rows(margin + width), caret: (0, margin) };
        }
        let (rows, caret_row) = self.layout(width);
        let first = caret_row.saturating_sub(height / 2).min(rows.len().saturating_sub(height));
        let last = (first + height).min(rows.len()) - 1;
        let row = |index: usize| {
            let range = rows[index].clone();
            let side = match index {
                _ if range.start == 0 && index == 0 => marker.clone(),
                _ if index == first => Line::new("↑", DIM),
                _ if index == last && range.end < self.text.len() => Line::new("↓", DIM),
                _ => Line::default(),
            };
            side.padded(margin).and(self.text[range].replace('\t', TAB), PLAIN)
        };
        let column = margin + columns(&self.text[rows[caret_row].start..self.caret]);
        Frame { rows: (first..=last).map(row).collect(), caret: (caret_row - first, column) }
    }

    /// The rows near the caret, broken after spaces where possible, and which of them holds it.
    fn layout(&self, width: usize) -> (Vec<Range<usize>>, usize) {
        // In whole steps, so that the rows do not shift with each key.
        let from = self.text.floor_char_boundary((self.caret / LAYOUT_BYTES).saturating_sub(1) * LAYOUT_BYTES);
        let to = self.text.ceil_char_boundary((self.caret + LAYOUT_BYTES).min(self.text.len()));
        let mut rows = Vec::new();
        let (mut start, mut after_space, mut used) = (from, from, 0);
        for (offset, grapheme) in self.text[from..to].grapheme_indices(true) {
            let at = from + offset;
            if grapheme == "\n" {
                rows.push(start..at);
                (start, used) = (at + 1, 0);
                continue;
            }
            while used + columns(grapheme) > width && at > start {
                let end = if after_space > start { after_space } else { at };
                rows.push(start..end);
                (start, used) = (end, columns(&self.text[end..at]));
            }
            used += columns(grapheme);
            if grapheme == " " {
                after_space = at + 1;
            }
        }
        rows.push(start..to);
        let caret_row = rows.iter().rposition(|row| row.start <= self.caret).unwrap_or(0);
        (rows, caret_row)
    }

    fn change_row(&mut self, step: isize, width: usize) -> bool {
        let (rows, current) = self.layout(width);
        let Some(index) = current.checked_add_signed(step).filter(|&index| index < rows.len()) else { return false };
        let column = columns(&self.text[rows[current].start..self.caret]);
        let row = &self.text[rows[index].clone()];
        // The end of a wrapped row is the start of the next, so the caret cannot stop there.
        let end = rows.get(index + 1).is_none_or(|next| next.start > rows[index].end).then_some(row.len());
        let stops = row.grapheme_indices(true).map(|(at, _)| at).chain(end);
        self.caret = rows[index].start + stops.take_while(|&at| columns(&row[..at]) <= column).last().unwrap_or(0);
        true
    }

    fn remove(&mut self, range: Range<usize>) -> String {
        self.caret = range.start;
        self.text.drain(range).collect()
    }

    fn kill(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.killed = self.remove(range);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Key::*;
    use super::*;

    /// `|` is the caret.
    #[track_caller]
    fn check(text: &str, keys: &[Key], expected: &str) {
        let mut editor = Editor::default();
        editor.insert(text);
        keys.iter().for_each(|&key| _ = editor.press(key, 10));
        editor.insert("|");
        assert_eq!(editor.text(), expected);
    }

    #[test]
    fn keys_move_over_whole_graphemes() {
        check("한국어", &[Left, Char('x')], "한국x|어");
        check("a👩‍💻e\u{301}", &[Backspace, Left], "a|👩‍💻");
        check("", &[Left, Backspace, Delete, Up, Ctrl('w'), Ctrl('k')], "|");
    }

    #[test]
    fn shell_keys() {
        check("git log src/a.rs ", &[Ctrl('w')], "git log |");
        check("one two", &[Alt('b'), Ctrl('k'), Home, Ctrl('y')], "two|one ");
        check("one\ntwo", &[Ctrl('u'), Ctrl('u')], "one|");
    }

    #[test]
    fn up_and_down_follow_the_rows_on_screen() {
        check("한국어\nabcd", &[Up], "한국|어\nabcd");
        check("one two three", &[Up], "one t|wo three");
        check("ab\n\nabcd", &[Up, Up, Down, Down], "ab\n\n|abcd");
    }

    #[test]
    fn pasted_line_ends_and_escapes_are_tamed() {
        check("a\r\nb\rc\x1b[A", &[], "a\nb\nc␛[A|");
    }

    #[test]
    fn the_caret_is_always_in_view() {
        let mut editor = Editor::default();
        editor.insert(&"한글 and\ttext that wraps\n".repeat(700));
        for key in [[Up; 30], [Left; 30], [Down; 30]].concat() {
            editor.press(key, 11);
            let frame = editor.view(Line::new("> ", PLAIN), "", 11, 5);
            assert!(frame.rows.len() == 5 && frame.caret.0 < 5 && frame.caret.1 <= 13, "{frame:?}");
            assert!(frame.rows.iter().all(|row| row.width() <= 13), "{frame:?}");
        }
    }
}
