//! Taking colours, links and cursor movements out of what programs print.

use anstream::adapter::StripBytes;

const ESCAPE: char = '\x1b';
const BELL: char = '\x07';

pub fn without_escapes(text: &str) -> String {
    Escapes::default().strip(text)
}

/// For text that comes in pieces, between which a sequence may be split. `StripStr` would forget it there.
#[derive(Default)]
pub struct Escapes(StripBytes);

impl Escapes {
    /// Other control characters stay, since they separate fields, as in `git ls-files -z`. Each also ends a sequence,
    /// so that one which is never closed cannot swallow the rest.
    pub fn strip(&mut self, text: &str) -> String {
        if self.0 == StripBytes::new() && !text.contains(ESCAPE) {
            return text.to_owned();
        }
        let is_kept = |c: char| c.is_ascii_control() && c != ESCAPE && c != BELL;
        let mut plain = String::with_capacity(text.len());
        for piece in text.split_inclusive(is_kept) {
            let body = piece.strip_suffix(is_kept).unwrap_or(piece);
            plain.extend(self.0.strip_next(body.as_bytes()).map(String::from_utf8_lossy));
            if body.len() < piece.len() {
                plain += &piece[body.len()..];
                self.0 = StripBytes::new();
            }
        }
        plain
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sequences_go_and_text_stays_wherever_a_read_ends() {
        for (printed, expected) in [
            ("\x1b[1;38;2;255;0;0m错误\x1b[0m: é\x1b[K\n", "错误: é\n"),
            ("\x1b[31mred\x1b(B\x1b[m \x1b[?25l\x1b[2Aup\x1b7", "red up"),
            ("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x1b\\ \x1b]0;title\x07end", "link end"),
            ("\x1b[32ma\0b\x1fc\td\r\n", "a\0b\x1fc\td\r\n"),
            ("\x1b]never closed\n1 failed", "\n1 failed"),
        ] {
            for (at, _) in printed.char_indices() {
                let mut escapes = Escapes::default();
                assert_eq!(
                    escapes.strip(&printed[..at]) + &escapes.strip(&printed[at..]),
                    expected,
                    "{printed:?} {at}"
                );
            }
        }
    }
}
