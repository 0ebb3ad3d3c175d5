//! The model's words, as they stream in.

use signoff_protocol::{Part, text_of};

use super::tail::keep_tail;
use super::{Detail, Last, Transcript};
use crate::markdown::Markdown;
use crate::view;

#[derive(Default)]
pub struct Reply {
    pub markdown: Markdown,
    /// The end of the reasoning so far.
    pub thought: String,
    streamed: String,
}

impl Reply {
    pub fn think(&mut self, text: &str) {
        keep_tail(&mut self.thought, text);
    }
}

impl Transcript {
    pub(super) fn stream(&mut self, text: &str) {
        self.reply.thought.clear();
        self.reply.streamed.push_str(text);
        let lines = self.reply.markdown.push(text, self.width);
        self.print_as(Last::Reply, lines);
    }

    pub(super) fn complete_reply(&mut self, parts: &[Part]) {
        let whole = text_of(parts);
        let streamed = self.reply.streamed.trim_start();
        match whole.trim_start().strip_prefix(streamed) {
            Some(rest) => self.stream(rest),
            None if whole.trim() == streamed.trim() => {}
            // A slow terminal may have missed deltas.
            None => {
                self.end_reply();
                self.print(view::note("The reply in full:"));
                self.stream(&whole);
            }
        }
        self.end_reply();
        for part in parts {
            if let Part::Reasoning { text, .. } = part
                && !text.trim().is_empty()
            {
                self.keep(Detail::text("Reasoning", text));
            }
        }
    }

    pub(super) fn discard_reply(&mut self) {
        self.reply = Reply::default();
        if self.last == Last::Reply {
            self.print(view::note("That reply broke off, and does not count."));
        }
    }

    pub(super) fn end_reply(&mut self) {
        let lines = std::mem::take(&mut self.reply).markdown.finish(self.width);
        self.print_as(Last::Reply, lines);
        if self.last == Last::Reply {
            self.last = Last::Block;
        }
    }
}
