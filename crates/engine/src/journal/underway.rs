//! What the transient events have said of the work in hand, so that a reader who joins late can be told too.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use signoff_protocol::Event;

/// More than a model writes in one reply, and well within what may wait for a reader.
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Of reasoning and of live output, front ends show only the end.
const MAX_TAIL_BYTES: usize = 16 << 10;
/// The `call_id` of a check's live output.
const CHECK: &str = "check";

#[derive(Default)]
pub(super) struct Underway {
    reasoning: String,
    reply: String,
    /// By call.
    outputs: BTreeMap<String, String>,
    /// The latest `activity` or `proof_progress`.
    activity: Option<Event>,
    /// The latest `retrying`, and when it was said.
    retry: Option<(Event, Instant)>,
}

impl Underway {
    pub fn apply(&mut self, event: &Event) {
        match event {
            Event::ToolOutput { call_id, text } => {
                return append(self.outputs.entry(call_id.clone()).or_default(), text, MAX_TAIL_BYTES);
            }
            Event::Retrying { .. } => return self.retry = Some((event.clone(), Instant::now())),
            Event::Activity { .. } | Event::ProofProgress { .. } => {
                return (self.activity, self.retry) = (Some(event.clone()), None);
            }
            Event::TextDiscarded => return (self.reasoning, self.reply) = Default::default(),
            Event::ModelUsed { .. } => return self.retry = None,

            // These also end what the session was waiting for.
            Event::ReasoningDelta { text } => append(&mut self.reasoning, text, MAX_TAIL_BYTES),
            Event::TextDelta { text } => append(&mut self.reply, text, MAX_REPLY_BYTES),
            Event::AssistantMessage { .. } => (self.reasoning, self.reply) = Default::default(),
            Event::ToolFinished { call_id, .. } => drop(self.outputs.remove(call_id)),
            Event::CheckFinished { .. } | Event::ProofFinished { .. } => drop(self.outputs.remove(CHECK)),
            Event::TurnFinished { .. } => *self = Self::default(),
            Event::ToolStarted { .. } | Event::CheckStarted { .. } | Event::ContextReset { .. } => {}
            _ if event.raises_request() => {}
            _ => return,
        }
        (self.activity, self.retry) = (None, None);
    }

    /// The fewest events that say the same.
    pub fn events(&self) -> Vec<Event> {
        let said = |text: &String| (!text.is_empty()).then(|| text.clone());
        let reasoning = said(&self.reasoning).map(|text| Event::ReasoningDelta { text });
        let reply = said(&self.reply).map(|text| Event::TextDelta { text });
        let output = |(id, text): (&String, &String)| Event::ToolOutput { call_id: id.clone(), text: text.clone() };
        let retry = self.retry.clone().map(|(mut event, said_at)| {
            if let Event::Retrying { delay_ms, .. } = &mut event {
                *delay_ms = Duration::from_millis(*delay_ms).saturating_sub(said_at.elapsed()).as_millis() as u64;
            }
            event
        });
        let before_output = [reasoning, reply, self.activity.clone(), retry].into_iter().flatten();
        before_output.chain(self.outputs.iter().map(output)).collect()
    }
}

fn append(tail: &mut String, text: &str, limit: usize) {
    tail.push_str(text);
    tail.drain(..tail.ceil_char_boundary(tail.len().saturating_sub(limit)));
}
