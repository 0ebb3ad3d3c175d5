//! Replies in the Chat Completions dialect.

use serde_json::{Value, json};

use super::encoder::{Encoder, Stop, Usage, pieces};
use crate::http::Connection;

#[derive(Default)]
pub(super) struct Chat {
    calls: usize,
}

fn data(out: &mut Connection, data: Value) {
    out.chunk(&format!("data: {data}\n\n"));
}

fn delta(out: &mut Connection, delta: Value) {
    data(out, json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}));
}

impl Encoder for Chat {
    fn begin(&mut self, out: &mut Connection, _: Usage) {
        delta(out, json!({"role": "assistant", "content": null}));
    }

    fn text(&mut self, out: &mut Connection, text: &str) {
        pieces(text).for_each(|piece| delta(out, json!({"content": piece})));
    }

    fn reasoning(&mut self, out: &mut Connection, text: &str) {
        pieces(text).for_each(|piece| delta(out, json!({"reasoning_content": piece})));
    }

    fn call(&mut self, out: &mut Connection, id: &str, tool: &str, arguments: &str) {
        let function = json!({"name": tool, "arguments": ""});
        delta(out, json!({"tool_calls": [{"index": self.calls, "id": id, "type": "function", "function": function}]}));
        for piece in pieces(arguments) {
            delta(out, json!({"tool_calls": [{"index": self.calls, "function": {"arguments": piece}}]}));
        }
        self.calls += 1;
    }

    fn error(&mut self, out: &mut Connection, kind: &str, message: &str) {
        data(out, json!({"error": {"type": kind, "code": kind, "message": message}}));
    }

    fn end(&mut self, out: &mut Connection, stop: Stop, usage: Usage) {
        let reason = match stop {
            Stop::Finished => "stop",
            Stop::Calls => "tool_calls",
            Stop::Length => "length",
            Stop::Other(reason) => reason,
        };
        let usage = json!({
            "prompt_tokens": usage.input,
            "prompt_tokens_details": {"cached_tokens": usage.cached},
            "completion_tokens": usage.output,
        });
        data(out, json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]}));
        data(out, json!({"choices": [], "usage": usage}));
        out.chunk("data: [DONE]\n\n");
    }
}
