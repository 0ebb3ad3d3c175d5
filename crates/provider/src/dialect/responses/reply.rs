//! Reads a Responses stream.

use serde_json::{Value, json};

use crate::dialect::{Decoder, Flow, arguments_text};
use crate::draft::{Draft, Kind, Slot, Stop};
use crate::json::{count, items, text};

const BETWEEN_SUMMARIES: &str = "\n\n";

#[derive(Default)]
pub(crate) struct Items {
    open: Vec<Open>,
    has_items: bool,
    has_cut_item: bool,
}

/// An item that is not done. llama.cpp sends no index and gives a call only its `call_id`; Ollama reuses an index.
struct Open {
    index: Option<u64>,
    id: String,
    slot: Slot,
}

impl Decoder for Items {
    fn take(&mut self, event: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        let (index, delta) = (event["output_index"].as_u64(), text(&event["delta"]));
        let slot = self.find(index, text(&event["item_id"]));
        match (text(&event["type"]).trim_start_matches("response."), slot) {
            ("output_item.added", _) => _ = self.slot_of(index, &event["item"], draft),
            ("output_item.done", _) => self.finish(index, &event["item"], draft),
            ("output_text.delta", None) => draft.add(Kind::Text, delta),
            (
                "output_text.delta"
                | "function_call_arguments.delta"
                | "reasoning_summary_text.delta"
                | "reasoning_text.delta",
                Some(slot),
            ) => draft.append(slot, delta),
            ("reasoning_summary_part.added", Some(slot)) if count(&event["summary_index"]) > 0 => {
                draft.append(slot, BETWEEN_SUMMARIES);
            }
            ("refusal.delta", _) => draft.refusal.push_str(delta),
            (status @ ("completed" | "incomplete" | "cancelled"), _) => {
                return self.end(status, &event["response"], draft);
            }
            ("", _) if event["object"] == "response" => return self.end(text(&event["status"]), event, draft),
            _ => {}
        }
        Flow::More
    }
}

impl Items {
    fn find(&self, index: Option<u64>, id: &str) -> Option<Slot> {
        let is_it = |open: &&Open| index.zip(open.index).map_or(open.id == id, |(wanted, own)| wanted == own);
        self.open.iter().rfind(is_it).map(|open| open.slot)
    }

    fn slot_of(&mut self, index: Option<u64>, item: &Value, draft: &mut Draft<'_, '_>) -> Option<Slot> {
        let id = item["id"].as_str().unwrap_or(text(&item["call_id"]));
        self.find(index, id).or_else(|| {
            let slot = match text(&item["type"]) {
                // Text that came ahead of its item is in the last part.
                "message" if !self.has_items => draft.last(Kind::Text),
                "message" => draft.open(Kind::Text),
                "reasoning" => draft.open(Kind::Reasoning),
                "function_call" => draft.open_call(text(&item["call_id"]), text(&item["name"])),
                _ => return None,
            };
            self.has_items = true;
            self.open.push(Open { index, id: id.to_owned(), slot });
            Some(slot)
        })
    }

    fn finish(&mut self, index: Option<u64>, item: &Value, draft: &mut Draft<'_, '_>) {
        let Some(slot) = self.slot_of(index, item, draft) else { return };
        self.open.retain(|open| open.slot != slot);
        self.has_cut_item |= item["status"] == "incomplete";
        let all =
            |list: &str, field: &str| items(&item[list]).iter().map(|piece| text(&piece[field])).collect::<Vec<_>>();
        match text(&item["type"]) {
            "message" => {
                draft.complete(slot, &all("content", "text").concat());
                *draft.opaque(slot) = item["phase"].as_str().map(|phase| json!({"phase": phase}));
                if draft.refusal.is_empty() {
                    draft.refusal = all("content", "refusal").concat();
                }
            }
            "reasoning" => {
                let content = all("content", "text").concat();
                // An item with neither would point into the service's store, which is off.
                if !content.is_empty() || !text(&item["encrypted_content"]).is_empty() {
                    let mut item = item.clone();
                    item.as_object_mut().map(|fields| fields.shift_remove("status"));
                    *draft.opaque(slot) = Some(item);
                }
                let shown = if content.is_empty() { all("summary", "text").join(BETWEEN_SUMMARIES) } else { content };
                draft.complete(slot, &shown);
            }
            _ => draft.complete(slot, &arguments_text(&item["arguments"])),
        }
    }

    fn end(&mut self, status: &str, response: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        if !self.has_items {
            (0..).zip(items(&response["output"])).for_each(|(index, item)| self.finish(Some(index), item, draft));
        }
        let usage = &response["usage"];
        draft.usage.input_tokens = count(&usage["input_tokens"]);
        draft.usage.cached_tokens = count(&usage["input_tokens_details"]["cached_tokens"]);
        draft.usage.cache_write_tokens = count(&usage["input_tokens_details"]["cache_write_tokens"]);
        draft.usage.output_tokens = count(&usage["output_tokens"]);
        let status = response["status"].as_str().unwrap_or(status);
        draft.stop = Some(match Stop::named(response["incomplete_details"]["reason"].as_str().unwrap_or(status)) {
            Stop::Finished if self.has_cut_item => Stop::OutputLimit,
            stop => stop,
        });
        Flow::Done
    }
}
