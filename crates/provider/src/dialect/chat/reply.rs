//! Reads a Chat Completions stream.

use serde_json::Value;

use crate::dialect::{Decoder, Flow, arguments_text};
use crate::draft::{Draft, Kind, Slot, Stop};
use crate::json::{count, items, text};

#[derive(Default)]
pub(crate) struct Chunks {
    calls: Vec<Open>,
    /// Its opaque data is OpenRouter's list of details, or else the name of the field that the reasoning came in.
    reasoning: Option<Slot>,
}

struct Open {
    index: Option<u64>,
    id: String,
    slot: Slot,
}

impl Decoder for Chunks {
    fn take(&mut self, chunk: &Value, draft: &mut Draft<'_, '_>) -> Flow {
        let choice = &chunk["choices"][0];
        let delta = choice.get("delta").unwrap_or(&choice["message"]);
        self.reason(delta, draft);
        add_content(Kind::Text, &delta["content"], draft);
        draft.refusal.push_str(text(&delta["refusal"]));
        for call in items(&delta["tool_calls"]) {
            self.extend_call(call["index"].as_u64(), call, &call["function"], draft);
        }
        if delta["function_call"].is_object() {
            self.extend_call(Some(0), &Value::Null, &delta["function_call"], draft);
        }
        // A later chunk must not turn `length` into `stop`.
        if let Some(reason) = choice["finish_reason"].as_str().filter(|reason| !reason.is_empty())
            && matches!(draft.stop, None | Some(Stop::Finished))
        {
            draft.stop = Some(Stop::named(reason));
        }
        if let usage @ Value::Object(_) = &chunk["usage"] {
            let details = &usage["prompt_tokens_details"];
            draft.usage.input_tokens = count(&usage["prompt_tokens"]);
            draft.usage.cached_tokens = count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
            draft.usage.cache_write_tokens = count(&details["cache_write_tokens"]);
            draft.usage.output_tokens = count(&usage["completion_tokens"]);
            draft.usage.cost_usd = usage["cost"].as_f64();
        }
        Flow::More
    }
}

impl Chunks {
    fn reason(&mut self, delta: &Value, draft: &mut Draft<'_, '_>) {
        let field = ["reasoning_content", "reasoning"].into_iter().find(|field| !text(&delta[field]).is_empty());
        let details = items(&delta["reasoning_details"]);
        if field.is_none() && details.is_empty() {
            return;
        }
        let slot = *self.reasoning.get_or_insert_with(|| draft.open(Kind::Reasoning));
        if let Some(field) = field {
            draft.append(slot, text(&delta[field]));
            draft.opaque(slot).get_or_insert(field.into());
        }
        for detail in details {
            match draft.opaque(slot) {
                Some(Value::Array(known)) => merge(known, detail),
                opaque => *opaque = Some(vec![detail.clone()].into()),
            }
        }
    }

    fn extend_call(&mut self, index: Option<u64>, call: &Value, function: &Value, draft: &mut Draft<'_, '_>) {
        let (id, name) = (text(&call["id"]), text(&function["name"]));
        // Servers leave out the index, or give every call the same one. Later chunks may have no id, or an empty one.
        let starts_another = |open: &Open| match (id, index) {
            _ if name.is_empty() => false,
            ("", index) => index.is_none(),
            (id, _) => !open.id.is_empty() && open.id != id,
        };
        let latest = self.calls.iter().rfind(|open| index.is_none() || open.index == index);
        let slot = latest.filter(|open| !starts_another(open)).map(|open| open.slot).unwrap_or_else(|| {
            let slot = draft.open_call(id, name);
            self.calls.push(Open { index, id: id.to_owned(), slot });
            slot
        });
        draft.identify(slot, id, name);
        draft.append(slot, &arguments_text(&function["arguments"]));
        if call["extra_content"].is_object() {
            *draft.opaque(slot) = Some(call["extra_content"].clone());
        }
    }
}

/// Text, or Mistral's list of chunks, in which one of thinking holds such a list again.
fn add_content(kind: Kind, content: &Value, draft: &mut Draft<'_, '_>) {
    draft.add(kind, text(content));
    for chunk in items(content) {
        draft.add(kind, text(&chunk["text"]));
        add_content(Kind::Reasoning, &chunk["thinking"], draft);
    }
}

/// Joins the fragments of a detail, since its signature covers the whole text.
fn merge(known: &mut Vec<Value>, fragment: &Value) {
    let continues = |last: &&mut Value| {
        last["type"] == fragment["type"] && last["index"] == fragment["index"] && fragment["data"].is_null()
    };
    let (Some(Value::Object(last)), Value::Object(fields)) = (known.last_mut().filter(continues), fragment) else {
        return known.push(fragment.clone());
    };
    for (key, value) in fields.iter().filter(|(_, value)| !value.is_null() && *value != "") {
        match (key.as_str(), last.get_mut(key)) {
            ("text" | "summary", Some(Value::String(so_far))) => so_far.push_str(text(value)),
            _ => _ = last.insert(key.clone(), value.clone()),
        }
    }
}
