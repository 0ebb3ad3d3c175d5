//! A reply as it arrives, and the judgement of how it ended.

use serde_json::Value;
use signoff_config::Dialect;
use signoff_protocol::{Call, ErrorCode, Part, Usage};

use crate::Progress;
use crate::exchange::Listener;
use crate::fault::Fault;
use crate::fault::blame::Blame;
use crate::profile::Profile;

/// The dialects' stop reasons. Their words do not clash.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stop {
    Finished,
    /// The turn goes on when it is sent back.
    Paused,
    OutputLimit,
    WindowFull,
    /// With the explanation, if any.
    Refused(String),
    BrokeSchema,
    /// The server gave up for reasons of its own.
    Aborted(String),
    Other(String),
}

impl Stop {
    pub fn named(reason: &str) -> Self {
        match reason {
            "end_turn" | "stop_sequence" | "tool_use" | "completed" | "stop" | "tool_calls" | "function_call" => {
                Self::Finished
            }
            "pause_turn" | "compaction" => Self::Paused,
            "max_tokens" | "max_output_tokens" | "length" => Self::OutputLimit,
            "model_context_window_exceeded" | "model_length" => Self::WindowFull,
            "refusal" | "content_filter" => Self::Refused(String::new()),
            "schema_enforcement_failed" => Self::BrokeSchema,
            "error" | "failed" | "abort" | "insufficient_system_resource" | "load" | "unload" => {
                Self::Aborted(reason.to_owned())
            }
            _ => Self::Other(reason.to_owned()),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Text,
    Reasoning,
}

/// A part's place in the draft.
pub(crate) type Slot = usize;

pub(crate) struct Draft<'a, 'on> {
    parts: Vec<Part>,
    pub usage: Usage,
    pub stop: Option<Stop>,
    /// What the model said in place of an answer.
    pub refusal: String,
    on: &'a mut Listener<'on>,
}

impl<'a, 'on> Draft<'a, 'on> {
    pub fn new(on: &'a mut Listener<'on>) -> Self {
        Self { parts: Vec::new(), usage: Usage::default(), stop: None, refusal: String::new(), on }
    }

    pub fn open(&mut self, kind: Kind) -> Slot {
        let (text, opaque) = (String::new(), None);
        self.parts.push(if kind == Kind::Text {
            Part::Text { text, opaque }
        } else {
            Part::Reasoning { text, opaque }
        });
        self.parts.len() - 1
    }

    /// The last part if it is of this kind, or else a new one.
    pub fn last(&mut self, kind: Kind) -> Slot {
        match (self.parts.last(), kind) {
            (Some(Part::Text { .. }), Kind::Text) | (Some(Part::Reasoning { .. }), Kind::Reasoning) => {
                self.parts.len() - 1
            }
            _ => self.open(kind),
        }
    }

    pub fn open_call(&mut self, id: &str, name: &str) -> Slot {
        self.parts.push(Part::Call(Call {
            id: String::new(),
            name: String::new(),
            arguments: String::new(),
            opaque: None,
        }));
        self.identify(self.parts.len() - 1, id, name);
        self.parts.len() - 1
    }

    /// Gives a call the id and name that it still lacks.
    pub fn identify(&mut self, slot: Slot, id: &str, name: &str) {
        let Part::Call(call) = &mut self.parts[slot] else { return };
        if call.id.is_empty() {
            call.id.push_str(id);
        }
        if call.name.is_empty() && !name.is_empty() {
            call.name.push_str(name);
            (self.on)(Progress::Call { name });
        }
    }

    /// For dialects whose deltas name no part.
    pub fn add(&mut self, kind: Kind, more: &str) {
        if !more.is_empty() {
            let slot = self.last(kind);
            self.append(slot, more);
        }
    }

    pub fn append(&mut self, slot: Slot, more: &str) {
        match &self.parts[slot] {
            _ if more.is_empty() => return,
            Part::Text { .. } => (self.on)(Progress::Text(more)),
            Part::Reasoning { .. } => (self.on)(Progress::Reasoning(more)),
            Part::Call(_) => {}
        }
        self.fields(slot).0.push_str(more);
    }

    /// Takes the server's final word on a part, and shows only what was not streamed.
    pub fn complete(&mut self, slot: Slot, whole: &str) {
        let text = self.fields(slot).0;
        match whole.strip_prefix(text.as_str()) {
            Some(rest) => self.append(slot, rest),
            None if whole.is_empty() => {}
            None => whole.clone_into(text),
        }
    }

    pub fn opaque(&mut self, slot: Slot) -> &mut Option<Value> {
        self.fields(slot).1
    }

    fn fields(&mut self, slot: Slot) -> (&mut String, &mut Option<Value>) {
        match &mut self.parts[slot] {
            Part::Text { text, opaque } | Part::Reasoning { text, opaque } => (text, opaque),
            Part::Call(call) => (&mut call.arguments, &mut call.opaque),
        }
    }

    /// Passes only a reply that the model finished or paused.
    pub fn judge(&self, model: &Profile, limit: u64) -> Result<(), Fault> {
        let window = model.window;
        let output_limit = || {
            let problem = format!("was cut off at its output limit of {limit} tokens");
            let fix = match self.parts.last() {
                Some(Part::Reasoning { .. }) => "it was still thinking, so lower effort or raise max_output_tokens",
                _ => "max_output_tokens raises the limit",
            };
            Err(Fault::new(ErrorCode::Truncated, problem).fix(fix))
        };
        let window_full = || {
            let fault = Fault::new(ErrorCode::Truncated, format!("was cut off by its window of {window} tokens"));
            Err(Fault { blame: Some(Blame::Window), ..fault })
        };
        let refused = |why: &str| {
            let problem = format!("declined to answer{}{why}", if why.is_empty() { "" } else { ": " });
            Err(Fault::new(ErrorCode::Refusal, problem))
        };
        // Ollama and llama.cpp call every Responses reply complete, and vLLM does so for a cut call.
        let may_misreport = matches!(model.dialect, Dialect::Responses | Dialect::Chat);
        let at_limit = self.usage.output_tokens == limit;
        let at_window = self.usage.input_tokens.saturating_add(self.usage.output_tokens).abs_diff(window) <= 1;
        match self.stop.as_ref().ok_or_else(Fault::cut)? {
            _ if !self.refusal.is_empty() => refused(&self.refusal),
            Stop::Finished if may_misreport && at_limit => output_limit(),
            Stop::Finished if may_misreport && at_window => window_full(),
            Stop::Finished | Stop::Paused => Ok(()),
            Stop::OutputLimit if at_window && !at_limit => window_full(),
            Stop::OutputLimit => output_limit(),
            Stop::WindowFull => window_full(),
            Stop::Refused(why) => refused(why),
            Stop::BrokeSchema => Err(Fault::new(ErrorCode::UnusableReply, "could not keep to the reply's schema")),
            Stop::Aborted(reason) => Err(Fault::transient(ErrorCode::Provider, format!("gave up with `{reason}`"))),
            Stop::Other(reason) => Err(Fault::new(ErrorCode::Unfinished, format!("stopped early with `{reason}`"))),
        }
    }

    pub fn into_parts(mut self) -> Vec<Part> {
        let separators: Vec<bool> = (0..self.parts.len()).map(|slot| separates_reasoning(&self.parts, slot)).collect();
        let mut separators = separators.into_iter();
        self.parts.retain(|part| match (part, separators.next()) {
            (Part::Text { text, .. }, is_separator) => !text.is_empty() || is_separator == Some(true),
            (Part::Reasoning { text, opaque }, _) => !text.is_empty() || opaque.is_some(),
            (Part::Call(_), _) => true,
        });
        self.parts
    }
}

/// Whether a part stands between two of signed reasoning. Anthropic counts it as a change if those come to touch.
pub(crate) fn separates_reasoning(parts: &[Part], slot: Slot) -> bool {
    let is_signed = |slot: usize| matches!(parts.get(slot), Some(Part::Reasoning { opaque: Some(_), .. }));
    slot.checked_sub(1).is_some_and(is_signed) && is_signed(slot + 1)
}
