//! Reads a `streamGenerateContent` stream.

use serde_json::{Value, json};

use crate::dialect::{Decoder, Flow, arguments_text};
use crate::draft::{Draft, Kind, Slot, Stop};
use crate::json::{count, items, text};

#[derive(Default)]
pub(crate) struct Candidates {
    /// The part that more text of its kind belongs to. A signature ends it.
    open: Option<(Kind, Slot)>,
}

impl Decoder for Candidates {
    fn take(&mut self, chunk: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        let candidate = &chunk["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            self.add(part, draft);
        }
        if let Some(reason) = candidate["finishReason"].as_str() {
            draft.stop = Some(stop(reason));
        }
        if let Some(reason) = chunk["promptFeedback"]["blockReason"].as_str() {
            draft.stop = Some(Stop::Refused(format!("the prompt was blocked as {reason}")));
        }
        let usage = &chunk["usageMetadata"];
        if usage["promptTokenCount"].is_u64() {
            draft.usage.input_tokens = count(&usage["promptTokenCount"]);
            draft.usage.cached_tokens = count(&usage["cachedContentTokenCount"]);
            draft.usage.output_tokens =
                count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
        }
        Flow::More
    }
}

impl Candidates {
    /// A signature is kept as Gemini's Chat dialect gives it, so that a session can change between the two.
    fn add(&mut self, part: &Value, draft: &mut Draft<'_, '_>) {
        let mut opaque = part["thoughtSignature"].as_str().map(|it| json!({"google": {"thought_signature": it}}));
        let slot = if let call @ Value::Object(_) = &part["functionCall"] {
            self.open = None;
            let slot = draft.open_call(text(&call["id"]), text(&call["name"]));
            draft.append(slot, &arguments_text(&call["args"]));
            if call["id"].is_string() {
                opaque.get_or_insert_default()["id"] = call["id"].clone();
            }
            slot
        } else {
            let more = text(&part["text"]);
            let kind = if part["thought"] == true { Kind::Reasoning } else { Kind::Text };
            let slot = match self.open {
                // The signature of a text comes last, in a part that is empty.
                Some((open, slot)) if open == kind || more.is_empty() => slot,
                _ if more.is_empty() => return,
                _ => self.open.insert((kind, draft.open(kind))).1,
            };
            draft.append(slot, more);
            slot
        };
        if opaque.is_some() {
            *draft.opaque(slot) = opaque;
            self.open = None;
        }
    }
}

fn stop(reason: &str) -> Stop {
    match reason {
        "STOP" => Stop::Finished,
        "MAX_TOKENS" | "CONTINUATION" => Stop::OutputLimit,
        "SAFETY" | "RECITATION" | "LANGUAGE" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII" | "IMAGE_SAFETY"
        | "MODEL_ARMOR" => Stop::Refused(format!("the reply was blocked as {reason}")),
        // The service parses calls itself, and the next try is usually whole.
        "MALFORMED_FUNCTION_CALL" | "MALFORMED_RESPONSE" | "UNEXPECTED_TOOL_CALL" => Stop::Aborted(reason.to_owned()),
        _ => Stop::Other(reason.to_owned()),
    }
}
