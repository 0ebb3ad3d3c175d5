//! The end of a text that is still growing.

/// Enough live output for the few rows that show it.
const TAIL_BYTES: usize = 4096;

pub fn keep_tail(tail: &mut String, text: &str) {
    tail.push_str(text);
    tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES)));
}
