//! Replies in Anthropic's Messages dialect.

use serde_json::{Value, json};

use super::encoder::{Encoder, Stop, Usage, event, pieces};
use super::{MODEL, ModelRequest, rules};
use crate::http::Connection;

pub(super) struct Messages<'a> {
    request: &'a ModelRequest,
    /// The type of each block so far.
    kinds: Vec<Value>,
}

impl<'a> Messages<'a> {
    pub fn new(request: &'a ModelRequest) -> Self {
        Self { request, kinds: Vec::new() }
    }

    fn block(&mut self, out: &mut Connection, start: Value, deltas: impl Iterator<Item = Value>) {
        let index = self.kinds.len();
        event(out, json!({"type": "content_block_start", "index": index, "content_block": start}));
        for delta in deltas {
            event(out, json!({"type": "content_block_delta", "index": index, "delta": delta}));
        }
        event(out, json!({"type": "content_block_stop", "index": index}));
        self.kinds.push(start["type"].clone());
    }
}

impl Encoder for Messages<'_> {
    fn begin(&mut self, out: &mut Connection, usage: Usage) {
        let usage = json!({
            "input_tokens": usage.input.saturating_sub(usage.cached),
            "cache_read_input_tokens": usage.cached,
            "cache_creation_input_tokens": 0,
            "output_tokens": 0,
        });
        let message = json!({"id": "msg_1", "role": "assistant", "model": MODEL, "content": [], "usage": usage});
        event(out, json!({"type": "message_start", "message": message}));
    }

    fn keep_alive(&mut self, out: &mut Connection) {
        event(out, json!({"type": "ping"}));
    }

    fn text(&mut self, out: &mut Connection, text: &str) {
        let deltas = pieces(text).map(|piece| json!({"type": "text_delta", "text": piece}));
        self.block(out, json!({"type": "text", "text": ""}), deltas);
    }

    fn reasoning(&mut self, out: &mut Connection, text: &str) {
        let is_apart = matches!(&self.kinds[..], [.., first, second] if first == "thinking" && second == "text");
        let signature = rules::signature(self.request, text) + if is_apart { rules::APART } else { "" };
        let signature = json!({"type": "signature_delta", "signature": signature});
        let deltas = pieces(text).map(|piece| json!({"type": "thinking_delta", "thinking": piece}));
        self.block(out, json!({"type": "thinking", "thinking": "", "signature": ""}), deltas.chain([signature]));
    }

    fn call(&mut self, out: &mut Connection, id: &str, tool: &str, arguments: &str) {
        let deltas = pieces(arguments).map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        self.block(out, json!({"type": "tool_use", "id": id, "name": tool, "input": {}}), deltas);
    }

    fn error(&mut self, out: &mut Connection, kind: &str, message: &str) {
        event(out, json!({"type": "error", "error": {"type": kind, "message": message}}));
    }

    fn end(&mut self, out: &mut Connection, stop: Stop, usage: Usage) {
        let reason = match stop {
            Stop::Finished => "end_turn",
            Stop::Calls => "tool_use",
            Stop::Length => "max_tokens",
            Stop::Other(reason) => reason,
        };
        let usage = json!({"output_tokens": usage.output});
        event(out, json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}));
        event(out, json!({"type": "message_stop"}));
    }
}
