//! Masking text that arrives in pieces, wherever those end.

use crate::Secrets;
use crate::masker::Span;

/// So little of a secret's start tells nothing.
const MAX_HARMLESS_BYTES: usize = 3;

pub struct Stream {
    secrets: Secrets,
    /// The end of the text so far, if it could be the start of a secret.
    tail: String,
    /// How much of the tail has been passed on or masked.
    done: usize,
    /// Whether the last thing that was passed on is a mask.
    is_in_mask: bool,
}

impl Stream {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, tail: String::new(), done: 0, is_in_mask: false }
    }

    /// What is now safe to pass on.
    pub fn push(&mut self, piece: &str, is_last: bool) -> String {
        let (masker, text) = (self.secrets.masker(), std::mem::take(&mut self.tail) + piece);
        let doubt = if is_last { text.len() } else { masker.start_of_doubt(&text) };
        let mut safe = String::new();
        for Span { range, mask } in masker.spans(&text) {
            if range.end <= self.done || range.start >= doubt.max(self.done) {
                continue;
            }
            if range.start >= self.done || !self.is_in_mask {
                safe.extend([&text[self.done.min(range.start)..range.start], mask]);
            }
            (self.done, self.is_in_mask) = (range.end, true);
        }
        if self.done < doubt {
            safe += &text[self.done..doubt];
            (self.done, self.is_in_mask) = (doubt, false);
        }
        self.done -= doubt;
        self.tail = text[doubt..].to_owned();
        safe
    }

    /// Gives up what is held back, if it is only a letter or two, for a reader who cannot wait for the next piece.
    pub fn release(&mut self) -> String {
        if self.tail.len() > MAX_HARMLESS_BYTES || self.done == self.tail.len() {
            return String::new();
        }
        let held = self.tail[self.done..].to_owned();
        (self.done, self.is_in_mask) = (self.tail.len(), false);
        held
    }
}
