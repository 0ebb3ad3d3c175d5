//! Turns frames into bytes. Finished lines are written once and scroll away; only the rows below them are redrawn.
//!
//! All movement is relative to the cursor, so the terminal is never asked where that is.

use crate::text::Line;

/// Erases from the cursor's row down. It steps right first: some terminals take an erase from their top left corner
/// for `clear`, and copy the screen into the scrollback.
const ERASE_DOWN: &str = "\r\x1b[C\x1b[J\r\x1b[2K";
/// Around a frame: the terminal holds its paint, if it can, and the cursor is hidden while it travels.
const BEGIN: &str = "\x1b[?2026h\x1b[?25l";
const END: &str = "\x1b[?25h\x1b[?2026l";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Size {
    pub columns: usize,
    pub rows: usize,
}

impl Size {
    /// The last column stays empty: terminals disagree on what follows a write there.
    pub fn text_width(self) -> usize {
        self.columns.saturating_sub(1).max(1)
    }
}

/// The live part of the screen. Each row fits the terminal's width.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Frame {
    pub rows: Vec<Line>,
    /// Row and column.
    pub caret: (usize, usize),
}

impl Frame {
    pub fn add(&mut self, lines: impl IntoIterator<Item = Line>, width: usize) {
        self.rows.extend(lines.into_iter().flat_map(|line| line.rows(width)));
    }

    pub fn add_with_caret(&mut self, other: Self) {
        self.caret = (self.rows.len() + other.caret.0, other.caret.1);
        self.rows.extend(other.rows);
    }

    /// Drops rows from the top, but never the caret's, until at most `height` are left.
    pub fn keep_last(&mut self, height: usize) {
        let excess = self.rows.len().saturating_sub(height).min(self.caret.0);
        self.rows.drain(..excess);
        self.rows.truncate(height);
        self.caret.0 -= excess;
    }
}

pub struct Screen {
    drawn: Frame,
    columns: usize,
    colour: bool,
    /// Whether the terminal wraps its rows again when it is narrowed.
    reflows: bool,
}

impl Screen {
    pub fn new(colour: bool, reflows: bool) -> Self {
        Self { drawn: Frame::default(), columns: 0, colour, reflows }
    }

    /// The bytes that print `finished` and put `frame` below it. Empty if nothing changed.
    pub fn draw(&mut self, finished: &[Line], frame: Frame, size: Size) -> String {
        let only_frame = finished.is_empty() && size.columns == self.columns;
        if only_frame && frame == self.drawn {
            return String::new();
        }
        let same = self.drawn.rows.iter().zip(&frame.rows).take_while(|(old, new)| only_frame && old == new).count();
        let kept = same.min(self.drawn.caret.0).min(frame.rows.len().saturating_sub(1));

        let mut out = String::from(BEGIN);
        travel(&mut out, self.rows_above_caret(size.columns) - kept, 'A');
        out.push_str(ERASE_DOWN);
        for line in finished.iter().flat_map(|line| line.wrapped(size.text_width())) {
            line.write(&mut out, self.colour);
            out.push_str("\r\n");
        }
        for (index, row) in frame.rows[kept..].iter().enumerate() {
            out.push_str(if index == 0 { "" } else { "\r\n" });
            row.write(&mut out, self.colour);
        }
        out.push('\r');
        travel(&mut out, frame.rows.len().saturating_sub(frame.caret.0 + 1), 'A');
        travel(&mut out, frame.caret.1, 'C');
        out.push_str(END);
        (self.drawn, self.columns) = (frame, size.columns);
        out
    }

    fn rows_above_caret(&self, columns: usize) -> usize {
        let (row, column) = self.drawn.caret;
        if !self.reflows || columns >= self.columns {
            return row;
        }
        let above: usize = self.drawn.rows.iter().take(row).map(|row| row.rows(columns).len()).sum();
        // A caret just past the text stays on the text's last row.
        let own = self.drawn.rows.get(row).map_or(0, |row| row.rows(columns).len() - 1);
        above + (column / columns).min(own)
    }
}

fn travel(out: &mut String, steps: usize, direction: char) {
    if steps > 0 {
        out.push_str(&format!("\x1b[{steps}{direction}"));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::style::PLAIN;

    const SIZE: Size = Size { columns: 20, rows: 6 };

    fn frame(rows: &[&str], caret: (usize, usize)) -> Frame {
        Frame { rows: rows.iter().map(|row| Line::new(row, PLAIN)).collect(), caret }
    }

    #[test]
    fn an_unchanged_frame_costs_nothing() {
        let mut screen = Screen::new(true, true);
        screen.draw(&[], frame(&["a", "b"], (1, 1)), SIZE);
        assert_eq!(screen.draw(&[], frame(&["a", "b"], (1, 1)), SIZE), "");
        assert!(!screen.draw(&[], frame(&["a", "c"], (1, 1)), SIZE).contains('a'));
    }

    #[test]
    fn a_narrowed_terminal_has_more_rows_to_erase_only_if_it_reflows() {
        for (reflows, up) in [(true, "\x1b[3A"), (false, "\x1b[1A")] {
            let mut screen = Screen::new(true, reflows);
            screen.draw(&[], frame(&["123456789012345", "> 4567890123"], (1, 12)), SIZE);
            let bytes = screen.draw(&[], Frame::default(), Size { columns: 10, ..SIZE });
            assert!(bytes.starts_with(&format!("{BEGIN}{up}")), "{bytes:?}");
        }
    }
}
