//! The messages that a model is sent. Whatever order events come in, each call is followed by its result.

use std::sync::Arc;

use signoff_protocol::{Call, Image, Message, Part, calls_of, text_of};

/// About right for code and English.
const BYTES_PER_TOKEN: usize = 4;
/// What the services charge for an image of the usual size, in bytes of text.
const IMAGE_BYTES: usize = 1_500 * BYTES_PER_TOKEN;
/// Roles, ids and punctuation around each message.
const FRAME_BYTES: usize = 40;

#[derive(Default)]
pub(crate) struct History {
    messages: Arc<Vec<Message>>,
    /// The last reply's calls. Their results join the messages together, in this order.
    awaited: Vec<(Call, Option<Message>)>,
    /// What was said while calls were open.
    deferred: Vec<Message>,
    bytes: usize,
    /// The server's count of the last request's tokens, and `bytes` at that time.
    measured: Option<(u64, usize)>,
    was_reset: bool,
    /// `bytes` as the last reset left it, if that was to one message.
    compacted_bytes: usize,
    has_earlier_turn: bool,
}

impl History {
    /// A reset can come while calls are open. Those that the new messages still hold go on waiting for their results.
    pub fn replace(&mut self, messages: Vec<Message>) {
        let earlier = std::mem::replace(self, Self { was_reset: true, ..Self::default() });
        let is_summary = messages.len() == 1;
        for message in messages {
            match message {
                Message::Assistant { model, parts } => self.reply(&model, &parts),
                Message::Tool { call_id, output, is_error, images, .. } => {
                    self.answer(&call_id, &output, is_error, &images);
                }
                message => {
                    self.close_calls();
                    self.push(message);
                }
            }
        }
        self.compacted_bytes = if is_summary { self.bytes } else { 0 };
        let calls = |history: &Self| history.awaited.iter().map(|(call, _)| call.id.clone()).collect::<Vec<_>>();
        match calls(self) == calls(&earlier) {
            true => (self.awaited, self.deferred) = (earlier.awaited, earlier.deferred),
            false => self.close_calls(),
        }
    }

    pub fn messages(&self) -> &Arc<Vec<Message>> {
        &self.messages
    }

    pub fn open_calls(&self) -> Vec<Call> {
        self.awaited.iter().filter(|(_, result)| result.is_none()).map(|(call, _)| call.clone()).collect()
    }

    /// Whether a model has anything to answer.
    pub fn awaits_reply(&self) -> bool {
        !self.awaited.is_empty() || !matches!(self.messages.last(), None | Some(Message::Assistant { .. }))
    }

    /// The text of the last message, if that is a reply.
    pub fn last_words(&self) -> String {
        match self.messages.last() {
            Some(Message::Assistant { parts, .. }) => text_of(parts),
            _ => String::new(),
        }
    }

    /// The messages for a request on the side, with `stand_in` as the result of each call that has none yet.
    pub fn with_calls_closed(&self, stand_in: &str) -> Vec<Message> {
        let result = |(call, result): &(Call, Option<Message>)| {
            result.clone().unwrap_or_else(|| result_of(call, stand_in, false, &[]))
        };
        self.messages.iter().cloned().chain(self.awaited.iter().map(result)).collect()
    }

    pub fn has_reply(&self) -> bool {
        self.messages.iter().any(|message| matches!(message, Message::Assistant { .. }))
    }

    pub fn has_earlier_turn(&self) -> bool {
        self.has_earlier_turn
    }

    /// The tokens that have been added to the last summary. `None` without one.
    pub fn growth(&self) -> Option<u64> {
        (self.compacted_bytes > 0).then(|| tokens_in(self.bytes - self.compacted_bytes))
    }

    pub fn has_been_reset(&self) -> bool {
        self.was_reset
    }

    pub fn mark_reset(&mut self) {
        self.was_reset = true;
    }

    /// The size of the next request: the server's last count where there is one, and an estimate for the rest.
    pub fn tokens(&self, prefix_bytes: usize) -> u64 {
        let estimate = tokens_in(prefix_bytes + self.bytes);
        let counted = |(tokens, bytes): (u64, usize)| tokens.saturating_add(tokens_in(self.bytes - bytes));
        // Some servers count only what their cache did not hold.
        self.measured.map_or(estimate, counted).max(estimate * 2 / 3)
    }

    pub fn measured(&mut self, input_tokens: u64) {
        if input_tokens > 0 {
            self.measured = Some((input_tokens, self.bytes));
        }
    }

    pub fn say(&mut self, message: Message) {
        if self.awaited.is_empty() { self.push(message) } else { self.deferred.push(message) }
    }

    pub fn reply(&mut self, model: &str, parts: &[Part]) {
        self.close_calls();
        self.awaited = calls_of(parts).map(|call| (call.clone(), None)).collect();
        self.push(Message::Assistant { model: model.to_owned(), parts: parts.to_vec() });
    }

    /// Does nothing for a call that is not awaited, such as another agent's.
    pub fn answer(&mut self, call_id: &str, output: &str, is_error: bool, images: &[Image]) {
        if let Some((call, result)) =
            self.awaited.iter_mut().find(|(call, result)| call.id == call_id && result.is_none())
        {
            *result = Some(result_of(call, output, is_error, images));
        }
        if self.awaited.iter().all(|(_, result)| result.is_some()) {
            self.close_calls();
        }
    }

    pub fn start_turn(&mut self) {
        self.close_calls();
        self.has_earlier_turn = !self.messages.is_empty();
    }

    /// Only a damaged log leaves a call without its result by the time that this is called.
    pub fn close_calls(&mut self) {
        for (call, result) in std::mem::take(&mut self.awaited) {
            self.push(result.unwrap_or_else(|| result_of(&call, "The result was lost.", true, &[])));
        }
        for message in std::mem::take(&mut self.deferred) {
            self.push(message);
        }
    }

    fn push(&mut self, message: Message) {
        self.bytes += weight(&message);
        Arc::make_mut(&mut self.messages).push(message);
    }
}

fn result_of(call: &Call, output: &str, is_error: bool, images: &[Image]) -> Message {
    let (call_id, tool) = (call.id.clone(), call.name.clone());
    Message::Tool { call_id, tool, output: output.to_owned(), is_error, images: images.to_vec() }
}

pub(crate) fn tokens_in(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// In bytes of text.
pub(crate) fn weight(message: &Message) -> usize {
    let of_part = |part: &Part| match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } => text.len(),
        Part::Call(call) => FRAME_BYTES + call.arguments.len(),
    };
    FRAME_BYTES
        + match message {
            Message::User { text, images } | Message::Tool { output: text, images, .. } => {
                text.len() + images.len() * IMAGE_BYTES
            }
            Message::Assistant { parts, .. } => parts.iter().map(of_part).sum(),
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn calling(ids: &[&str]) -> History {
        let call = |id: &&str| {
            Part::Call(Call { id: (*id).into(), name: "grep".into(), arguments: "{}".into(), opaque: None })
        };
        let mut history = History::default();
        history.reply("m", &ids.iter().map(call).collect::<Vec<_>>());
        history
    }

    fn after_the_reply(history: &History) -> Vec<&str> {
        let texts = history.messages.iter().filter_map(|message| match message {
            Message::User { text, .. } | Message::Tool { output: text, .. } => Some(text.as_str()),
            Message::Assistant { .. } => None,
        });
        texts.collect()
    }

    #[test]
    fn results_keep_call_order_and_nothing_comes_between() {
        let mut history = calling(&["a", "b"]);
        history.answer("b", "second", false, &[]);
        history.say(Message::user("reminder"));
        history.answer("a/child", "not ours", false, &[]);
        history.answer("a", "first", false, &[]);
        assert_eq!(after_the_reply(&history), ["first", "second", "reminder"]);
    }

    #[test]
    fn a_reset_leaves_no_call_without_its_result() {
        let mut history = calling(&["a", "b"]);
        history.answer("a", "first", false, &[]);
        let messages = history.messages().to_vec();
        history.replace(messages.clone());
        history.answer("b", "second", false, &[]);
        assert_eq!(after_the_reply(&history), ["first", "second"]);

        history.replace([messages, vec![Message::user("later")]].concat());
        assert_eq!(after_the_reply(&history), ["The result was lost.", "The result was lost.", "later"]);
    }

    #[test]
    fn a_lost_result_is_filled_in() {
        let mut history = calling(&["a"]);
        history.reply("m", &[Part::text("next")]);
        assert_eq!(after_the_reply(&history), ["The result was lost."]);
    }
}
