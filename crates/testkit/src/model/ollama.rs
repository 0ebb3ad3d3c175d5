//! Replies in Ollama's own dialect.

use serde_json::{Value, json};

use super::MODEL;
use super::encoder::{Encoder, Stop, Usage, pieces};
use crate::http::Connection;

pub(super) struct Ollama;

fn message(out: &mut Connection, field: &str, value: Value) {
    let mut message = json!({"role": "assistant", "content": ""});
    message[field] = value;
    out.chunk(&format!("{}\n", json!({"model": MODEL, "message": message, "done": false})));
}

impl Encoder for Ollama {
    fn keep_alive(&mut self, out: &mut Connection) {
        message(out, "content", json!(""));
    }

    fn text(&mut self, out: &mut Connection, text: &str) {
        pieces(text).for_each(|piece| message(out, "content", piece.into()));
    }

    fn reasoning(&mut self, out: &mut Connection, text: &str) {
        pieces(text).for_each(|piece| message(out, "thinking", piece.into()));
    }

    fn call(&mut self, out: &mut Connection, id: &str, tool: &str, arguments: &str) {
        // The real server parses calls itself, and swallows those that it cannot.
        if let Ok(arguments) = serde_json::from_str::<Value>(arguments) {
            message(out, "tool_calls", json!([{"id": id, "function": {"name": tool, "arguments": arguments}}]));
        }
    }

    fn error(&mut self, out: &mut Connection, _: &str, message: &str) {
        out.chunk(&format!("{}\n", json!({"error": message})));
    }

    fn end(&mut self, out: &mut Connection, stop: Stop, usage: Usage) {
        let reason = match stop {
            Stop::Finished | Stop::Calls => "stop",
            Stop::Length => "length",
            Stop::Other(reason) => reason,
        };
        let last = json!({
            "model": MODEL,
            "message": {"role": "assistant", "content": ""},
            "done": true,
            "done_reason": reason,
            "prompt_eval_count": usage.input,
            "prompt_eval_cached_count": usage.cached,
            "eval_count": usage.output,
        });
        out.chunk(&format!("{last}\n"));
    }
}
