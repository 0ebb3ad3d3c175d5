//! Reads a Messages stream.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::dialect::{Decoder, Flow};
use crate::draft::{Draft, Kind, Slot, Stop};
use crate::json::{count, items, text};

#[derive(Default)]
pub(crate) struct Blocks {
    /// By index, since llama.cpp opens a block before it closes the last.
    slots: HashMap<u64, Slot>,
    uncached_tokens: u64,
}

impl Decoder for Blocks {
    fn take(&mut self, event: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        match text(&event["type"]) {
            "message_start" => self.count(&event["message"]["usage"], draft),
            "content_block_start" => {
                self.slots.extend(open(&event["content_block"], draft).map(|slot| (count(&event["index"]), slot)));
            }
            "content_block_delta" => {
                if let Some(&slot) = self.slots.get(&count(&event["index"])) {
                    extend(slot, &event["delta"], draft);
                }
            }
            "message_delta" => {
                self.count(&event["usage"], draft);
                stop(&event["delta"], draft);
            }
            "message_stop" => return Flow::Done,
            "message" => {
                items(&event["content"]).iter().for_each(|block| _ = open(block, draft));
                self.count(&event["usage"], draft);
                stop(event, draft);
            }
            _ => {}
        }
        Flow::More
    }
}

impl Blocks {
    /// Counts are running totals, and an event may leave any out.
    fn count(&mut self, counts: &Value, draft: &mut Draft<'_, '_>) {
        let usage = &mut draft.usage;
        for (field, total) in [
            ("input_tokens", &mut self.uncached_tokens),
            ("cache_read_input_tokens", &mut usage.cached_tokens),
            ("cache_creation_input_tokens", &mut usage.cache_write_tokens),
            ("output_tokens", &mut usage.output_tokens),
        ] {
            *total = counts[field].as_u64().filter(|&count| count > 0).unwrap_or(*total);
        }
        usage.input_tokens =
            self.uncached_tokens.saturating_add(usage.cached_tokens).saturating_add(usage.cache_write_tokens);
    }
}

fn open(block: &Value, draft: &mut Draft<'_, '_>) -> Option<Slot> {
    let slot = match text(&block["type"]) {
        "text" => draft.open(Kind::Text),
        "thinking" | "redacted_thinking" => draft.open(Kind::Reasoning),
        "tool_use" => draft.open_call(text(&block["id"]), text(&block["name"])),
        _ => return None,
    };
    if let Some(data) = block["data"].as_str() {
        *draft.opaque(slot) = Some(json!({"data": data}));
    }
    if block["input"].as_object().is_some_and(|input| !input.is_empty()) {
        draft.append(slot, &block["input"].to_string());
    }
    extend(slot, block, draft);
    Some(slot)
}

fn extend(slot: Slot, delta: &Value, draft: &mut Draft<'_, '_>) {
    for field in ["text", "thinking", "partial_json"] {
        draft.append(slot, text(&delta[field]));
    }
    if let Some(more) = delta["signature"].as_str().filter(|more| !more.is_empty()) {
        let opaque = draft.opaque(slot);
        let so_far = opaque.as_ref().map_or("", |opaque| text(&opaque["signature"]));
        *opaque = Some(json!({"signature": format!("{so_far}{more}")}));
    }
}

fn stop(fields: &Value, draft: &mut Draft<'_, '_>) {
    match fields["stop_reason"].as_str() {
        Some("refusal") => draft.stop = Some(Stop::Refused(text(&fields["stop_details"]["explanation"]).to_owned())),
        Some(reason) => draft.stop = Some(Stop::named(reason)),
        None => {}
    }
}
