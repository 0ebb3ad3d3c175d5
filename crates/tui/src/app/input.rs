//! Where each key goes: first to the keys that work everywhere, then to the open dialog or the composer.

use std::time::Instant;

use crossterm::event::Event;
use signoff_protocol::Command;

use super::{App, Errand, LastReceipt, REQUEST_GUARD};
use crate::flow;
use crate::view;
use crate::widget::{Choice, Key, Wanted};

/// More than any model's window holds; such text belongs in a file.
const MAX_PASTE_BYTES: usize = 4 << 20;
const LEAVE_TIP: &str = "Press ctrl+c again to leave";

impl App {
    pub fn input(&mut self, event: Event) {
        match event {
            Event::Key(key) => Key::from_event(key).into_iter().for_each(|key| self.press(key)),
            // That is how some terminals paste an image.
            Event::Paste(text) if text.is_empty() => drop(self.start(flow::paste_clipboard)),
            Event::Paste(text) => self.paste(&text),
            Event::FocusGained | Event::FocusLost => return self.focused = event == Event::FocusGained,
            Event::Resize(..) | Event::Mouse(_) => return,
        }
        for guard in self.dialogs.iter_mut().filter_map(|open| open.guard.as_mut()) {
            *guard = Instant::now() + REQUEST_GUARD;
        }
        match self.completion().and_then(|(completion, editor)| completion.wanted(editor)) {
            Some(Wanted::Commands) => drop(self.start(flow::complete_command)),
            Some(Wanted::Files(text)) => drop(self.start(|ui| flow::complete_file(ui, text))),
            None => {}
        }
    }

    pub fn paste(&mut self, text: &str) {
        if text.len() > MAX_PASTE_BYTES {
            let message = format!("The paste is over {} MiB. Save it in a file and name that.", MAX_PASTE_BYTES >> 20);
            return self.transcript.print(view::error(&message));
        }
        match self.dialogs.last_mut().filter(|open| open.guard.is_none()) {
            Some(open) => open.dialog.paste(text),
            None => self.composer.paste(text),
        }
    }

    fn press(&mut self, key: Key) {
        let tip = self.tip.take();
        match key {
            Key::Ctrl('z') => self.errands.push(Errand::Suspend),
            Key::Ctrl('l') => self.errands.push(Errand::ClearScreen),
            Key::Ctrl('o') if !self.is_choosing() => drop(self.start(flow::expand)),
            Key::Ctrl('v') => drop(self.start(flow::paste_clipboard)),
            Key::BackTab => drop(self.start(flow::cycle_mode)),
            _ if self.is_in_dialog() => self.press_in_dialog(key),
            _ => self.press_in_composer(key, tip.as_deref() == Some(LEAVE_TIP)),
        }
    }

    fn is_choosing(&self) -> bool {
        self.dialogs.last().is_some_and(|open| !open.dialog.is_request())
    }

    fn press_in_dialog(&mut self, key: Key) {
        let width = self.editor_width();
        let Some(mut open) = self.dialogs.pop() else { return };
        let (is_request, typed) = (open.dialog.is_request(), open.dialog.text().to_owned());
        if is_request && key == Key::Ctrl('d') && typed.is_empty() {
            self.errands.push(Errand::Leave(Ok(())));
        }
        match open.dialog.press(key, width) {
            None => self.dialogs.push(open),
            // Nobody means `/diff` as feedback.
            Some(Choice::Typed(text)) if is_request && flow::is_command(&typed) => {
                self.dialogs.push(open);
                self.start(|ui| flow::run_at_card(ui, text));
            }
            Some(Choice::Cancelled) if is_request && !typed.is_empty() => {
                self.composer.restore(&typed);
                drop(open.reply.send(Choice::Cancelled));
            }
            Some(choice) => drop(open.reply.send(choice)),
        }
    }

    fn press_in_composer(&mut self, key: Key, warned: bool) {
        if self.composer.completion.press(&mut self.composer.editor, key) {
            return;
        }
        let is_empty = self.composer.editor.is_empty();
        let running = self.transcript.turn_time().is_some();
        let receipt = self.receipt_in_reach();
        match key {
            Key::Enter => {
                if let Some(text) = self.composer.submit() {
                    self.start(|ui| flow::submit(ui, text));
                }
            }
            Key::Tab if !is_empty => self.dialogs.last_mut().into_iter().for_each(|open| open.guard = None),
            Key::Ctrl('c') if !is_empty => self.composer.editor.kill_all(),
            Key::Ctrl('c') if warned => self.errands.push(Errand::Leave(Ok(()))),
            Key::Ctrl('c') | Key::Esc => {
                if running {
                    self.start(async |ui| ui.send(Command::Interrupt).await);
                }
                self.tip = (key != Key::Esc).then(|| LEAVE_TIP.to_owned());
            }
            Key::Ctrl('d') if is_empty => self.errands.push(Errand::Leave(Ok(()))),
            Key::Ctrl('t') if running => drop(self.start(async |ui| ui.send(Command::SkipCheck).await)),
            Key::Ctrl('g') => drop(self.start(flow::edit_draft)),
            Key::Ctrl('r') => drop(self.start(flow::search_history)),
            Key::Ctrl('f') if receipt.can_undo => drop(self.start(|ui| flow::diff(ui, Some(receipt.seq)))),
            Key::Ctrl('x') if receipt.can_undo => drop(self.start(|ui| flow::undo(ui, Some(receipt.seq)))),
            Key::Ctrl('t') if receipt.can_keep_tests => {
                self.start(async |ui| ui.send(Command::KeepChallengeTests).await);
            }
            Key::Ctrl('s') if receipt.can_commit => drop(self.start(|ui| flow::submit(ui, "/commit".into()))),
            _ => self.composer.press(key, self.editor_width()),
        }
    }

    /// The receipt's keys work only between turns, and while nothing is typed.
    pub(super) fn receipt_in_reach(&self) -> LastReceipt {
        let is_at_rest = self.composer.editor.is_empty() && self.transcript.turn_time().is_none();
        self.receipt.filter(|_| is_at_rest).unwrap_or_default()
    }

    pub fn show_tip(&mut self, tip: &str) {
        self.tip = Some(tip.to_owned());
    }
}
