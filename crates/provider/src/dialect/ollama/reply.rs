//! Reads the JSON lines of `/api/chat`.

use serde_json::Value;

use crate::dialect::{Decoder, Flow, arguments_text};
use crate::draft::{Draft, Kind, Stop};
use crate::json::{count, items, text};

pub(crate) struct Lines;

impl Decoder for Lines {
    fn take(&mut self, line: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        let message = &line["message"];
        draft.add(Kind::Reasoning, text(&message["thinking"]));
        draft.add(Kind::Text, text(&message["content"]));
        for call in items(&message["tool_calls"]) {
            let slot = draft.open_call(text(&call["id"]), text(&call["function"]["name"]));
            draft.append(slot, &arguments_text(&call["function"]["arguments"]));
        }
        if line["done"] != true {
            return Flow::More;
        }
        draft.usage.input_tokens = count(&line["prompt_eval_count"]);
        draft.usage.cached_tokens = count(&line["prompt_eval_cached_count"]);
        draft.usage.output_tokens = count(&line["eval_count"]);
        // Without a reason, the server lost the process that runs the model.
        draft.stop = line["done_reason"].as_str().map(Stop::named);
        Flow::Done
    }
}
