//! Reads a ConverseStream, or the one document of a model that cannot stream.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::dialect::{Decoder, Flow, arguments_text};
use crate::draft::{Draft, Kind, Slot, Stop};
use crate::json::{count, items, text};

#[derive(Default)]
pub(crate) struct Events {
    calls: HashMap<u64, Slot>,
    thoughts: HashMap<u64, Slot>,
}

impl Decoder for Events {
    fn take(&mut self, event: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        let (start, delta) = (&event["contentBlockStart"], &event["contentBlockDelta"]);
        self.add(count(&start["contentBlockIndex"]), &start["start"], draft);
        self.add(count(&delta["contentBlockIndex"]), &delta["delta"], draft);
        for (index, block) in (0..).zip(items(&event["output"]["message"]["content"])) {
            self.add(index, block, draft);
        }
        if let Some(reason) = event.get("messageStop").unwrap_or(event)["stopReason"].as_str() {
            draft.stop = Some(match reason {
                "guardrail_intervened" => Stop::Refused("a guardrail stepped in".into()),
                "content_filtered" => Stop::Refused(String::new()),
                "malformed_model_output" | "malformed_tool_use" => Stop::Aborted(reason.to_owned()),
                _ => Stop::named(reason),
            });
        }
        if let counts @ Value::Object(_) = &event.get("metadata").unwrap_or(event)["usage"] {
            let usage = &mut draft.usage;
            usage.cached_tokens = count(&counts["cacheReadInputTokens"]);
            usage.cache_write_tokens = count(&counts["cacheWriteInputTokens"]);
            usage.input_tokens = count(&counts["inputTokens"])
                .saturating_add(usage.cached_tokens)
                .saturating_add(usage.cache_write_tokens);
            usage.output_tokens = count(&counts["outputTokens"]);
        }
        Flow::More
    }
}

impl Events {
    /// A block's start, a delta and a whole block use the same names.
    fn add(&mut self, index: u64, block: &Value, draft: &mut Draft<'_, '_>) {
        draft.add(Kind::Text, text(&block["text"]));
        if let call @ Value::Object(_) = &block["toolUse"] {
            if let Some(name) = call["name"].as_str() {
                self.calls.insert(index, draft.open_call(text(&call["toolUseId"]), name));
            }
            if let Some(&slot) = self.calls.get(&index) {
                draft.append(slot, &arguments_text(&call["input"]));
            }
        }
        if let thought @ Value::Object(_) = &block["reasoningContent"] {
            let thought = thought.get("reasoningText").unwrap_or(thought);
            let slot = *self.thoughts.entry(index).or_insert_with(|| draft.open(Kind::Reasoning));
            draft.append(slot, text(&thought["text"]));
            for (theirs, ours) in [("signature", "signature"), ("redactedContent", "data")] {
                if let Some(value) = thought[theirs].as_str().filter(|value| !value.is_empty()) {
                    *draft.opaque(slot) = Some(json!({ours: value}));
                }
            }
        }
    }
}
