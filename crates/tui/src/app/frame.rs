//! The live part of the screen: what is in progress, then the dialog or the composer, then the footer.

use std::sync::Weak;
use std::time::{Duration, Instant};

use super::App;
use crate::terminal::Frame;
use crate::text::Line;
use crate::text::style::{CAUTION, DIM};
use crate::view::{self, SPINNER_STEP};
use crate::widget::MARKER_WIDTH;

/// A wait shorter than this is over before a spinner could be read.
const UNNOTICED_WAIT: Duration = Duration::from_millis(200);

impl App {
    pub fn frame(&self) -> Frame {
        let width = self.size.text_width();
        // One row is left for the transcript, so that the frame never reaches the scrollback.
        let height = self.size.rows.saturating_sub(1).max(1);
        let mut frame = Frame::default();
        frame.add(self.transcript.live(), width);
        let wait = self.waits.iter().filter_map(Weak::upgrade).find(|wait| wait.since.elapsed() > UNNOTICED_WAIT);
        if let Some(wait) = wait {
            frame.add([Line::default(), wait.line()], width);
        }
        frame.add([Line::default()], width);

        let open = self.dialogs.last();
        let composing = open.is_none_or(|open| open.guard.is_some() && !self.composer.editor.is_empty());
        match open {
            Some(open) if composing => frame.add(open.dialog.heading(), width),
            Some(open) => frame.add_with_caret(open.dialog.view(open.guard.is_none(), width, height)),
            None => {}
        }
        if composing {
            frame.add_with_caret(self.composer.view(self.placeholder(), width, height));
            frame.add(self.hint(), width);
        }
        frame.add(self.footer.lines(width), width);
        frame.keep_last(height);
        frame
    }

    /// When the screen will change with no key or event to cause it.
    pub fn next_change(&self) -> Option<Instant> {
        let now = Instant::now();
        let spins = self.transcript.is_animated() || self.waits.iter().any(|wait| wait.strong_count() > 0);
        let guard = self.dialogs.last().filter(|_| self.composer.editor.is_empty()).and_then(|open| open.guard);
        guard.into_iter().chain(spins.then_some(now + SPINNER_STEP)).min()
    }

    pub(super) fn editor_width(&self) -> usize {
        self.size.text_width().saturating_sub(MARKER_WIDTH).max(1)
    }

    fn placeholder(&self) -> &'static str {
        match self.transcript.turn_time() {
            Some(_) => "Type to steer",
            None if self.transcript.has_turns() => "",
            None => "Ask a question, or describe a change",
        }
    }

    fn hint(&self) -> Option<Line> {
        let indented = |text: &str, style| Line::new("  ", DIM).margin().and(text, style);
        let draft = self.composer.editor.text();
        if let Some(tip) = &self.tip {
            Some(indented(tip, DIM))
        } else if !self.dialogs.is_empty() {
            Some(view::keys(&[("tab", "go to the question"), ("enter", "send this first")]))
        } else if draft.starts_with('!') {
            Some(indented("Runs as you, outside the sandbox", CAUTION))
        } else {
            let receipt = self.receipt_in_reach();
            let keys = [
                (receipt.can_undo, ("ctrl+f", "diff")),
                (receipt.can_undo, ("ctrl+x", "undo")),
                (receipt.can_commit, ("ctrl+s", "commit")),
                (receipt.can_keep_tests, ("ctrl+t", "keep the tests")),
            ];
            let keys: Vec<_> = keys.into_iter().filter_map(|(is_offered, key)| is_offered.then_some(key)).collect();
            (!keys.is_empty()).then(|| view::keys(&keys))
        }
    }
}
