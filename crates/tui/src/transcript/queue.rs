//! The messages that have been sent and that the model has not had. One that never gets there is handed back.

use std::collections::VecDeque;

use signoff_protocol::{Event, Image, Outcome};

pub struct Message {
    pub text: String,
    pub images: Vec<Image>,
}

#[derive(Default)]
pub struct Queue {
    /// Those that wait in the session, oldest first.
    pub waiting: VecDeque<Message>,
    /// What this terminal sent last, until the log has it. A turn can end before that, as when it is too long.
    pub unlogged: Option<Message>,
    /// The running turn was started for `unlogged`.
    has_own_turn: bool,
    /// Those that will not be sent, oldest first.
    pub returned: Vec<Message>,
}

impl Queue {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::MessageQueued { text, images } => {
                self.unlogged = None;
                self.waiting.push_back(Message { text: text.clone(), images: images.clone() });
            }
            Event::UserMessage { was_queued: true, .. } => drop(self.waiting.pop_front()),
            Event::UserMessage { .. } => self.unlogged = None,
            Event::QueuedMessageDropped => self.returned.extend(self.waiting.pop_front()),
            Event::TurnStarted { .. } => self.has_own_turn = self.unlogged.is_some(),
            Event::TurnFinished { outcome, .. } if std::mem::take(&mut self.has_own_turn) => {
                self.returned.extend(self.unlogged.take().filter(|_| *outcome != Outcome::Done));
            }
            _ => {}
        }
    }
}
