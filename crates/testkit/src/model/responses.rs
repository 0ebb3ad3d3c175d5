//! Replies in OpenAI's Responses dialect.

use serde_json::{Value, json};

use super::encoder::{Encoder, Stop, Usage, event, pieces};
use super::rules;
use crate::http::Connection;

#[derive(Default)]
pub(super) struct Responses {
    output: Vec<Value>,
}

impl Responses {
    /// Streams `item`, whose `field` starts as `empty` and is filled by `delta` events.
    fn item(&mut self, out: &mut Connection, mut item: Value, (field, empty): (&str, Value), delta: &str, text: &str) {
        let index = self.output.len();
        item["id"] = format!("item_{index}").into();
        let mut added = item.clone();
        added[field] = empty;
        added["status"] = "in_progress".into();
        event(out, json!({"type": "response.output_item.added", "output_index": index, "item": added}));
        for piece in pieces(text) {
            event(out, json!({"type": delta, "output_index": index, "item_id": item["id"], "delta": piece}));
        }
        event(out, json!({"type": "response.output_item.done", "output_index": index, "item": item}));
        self.output.push(item);
    }
}

impl Encoder for Responses {
    fn begin(&mut self, out: &mut Connection, _: Usage) {
        event(out, json!({"type": "response.created", "response": {"id": "resp_1", "status": "in_progress"}}));
    }

    fn text(&mut self, out: &mut Connection, text: &str) {
        let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
        let item = json!({"type": "message", "role": "assistant", "status": "completed", "content": content});
        self.item(out, item, ("content", json!([])), "response.output_text.delta", text);
    }

    fn reasoning(&mut self, out: &mut Connection, text: &str) {
        let summary = json!([{"type": "summary_text", "text": text}]);
        let item = json!({"type": "reasoning", "summary": summary, "encrypted_content": rules::SEALED_REASONING});
        self.item(out, item, ("summary", json!([])), "response.reasoning_summary_text.delta", text);
    }

    fn call(&mut self, out: &mut Connection, id: &str, tool: &str, arguments: &str) {
        let item = json!({
            "type": "function_call", "call_id": id, "name": tool, "arguments": arguments, "status": "completed",
        });
        self.item(out, item, ("arguments", json!("")), "response.function_call_arguments.delta", arguments);
    }

    fn error(&mut self, out: &mut Connection, kind: &str, message: &str) {
        let response = json!({"id": "resp_1", "status": "failed", "error": {"code": kind, "message": message}});
        event(out, json!({"type": "response.failed", "response": response}));
    }

    fn end(&mut self, out: &mut Connection, stop: Stop, usage: Usage) {
        let (status, details) = match stop {
            Stop::Finished | Stop::Calls => ("completed", Value::Null),
            Stop::Length => ("incomplete", json!({"reason": "max_output_tokens"})),
            Stop::Other(reason) => ("incomplete", json!({"reason": reason})),
        };
        let response = json!({
            "id": "resp_1",
            "status": status,
            "incomplete_details": details,
            "output": self.output,
            "usage": {
                "input_tokens": usage.input,
                "input_tokens_details": {"cached_tokens": usage.cached},
                "output_tokens": usage.output,
            },
        });
        event(out, json!({"type": format!("response.{status}"), "response": response}));
    }
}
