//! Noticing a model that goes round the same few calls.

use std::collections::VecDeque;

use signoff_protocol::Call;

/// Replies in the longest circle that is noticed.
const MAX_LENGTH: usize = 4;

type Reply = Vec<(String, String)>;

#[derive(Default)]
pub(super) struct Circles {
    /// Newest first.
    recent: VecDeque<Reply>,
    /// How many replies in a row have repeated the one that came 1, 2, 3 and 4 before.
    streaks: [usize; MAX_LENGTH],
}

impl Circles {
    /// How often the shortest circle has now been gone round, if these calls complete a second or later round.
    pub fn rounds_after(&mut self, calls: &[Call]) -> Option<usize> {
        let reply: Reply = calls.iter().map(|call| (call.name.clone(), call.arguments.clone())).collect();
        for (streak, earlier) in self.streaks.iter_mut().zip(&self.recent) {
            *streak = if *earlier == reply { *streak + 1 } else { 0 };
        }
        self.recent.push_front(reply);
        self.recent.truncate(MAX_LENGTH);
        let (length, streak) = (1..).zip(self.streaks).find(|(length, streak)| streak >= length)?;
        (streak % length == 0).then_some(streak / length + 1)
    }
}
