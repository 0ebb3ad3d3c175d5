//! What the real services reject, so that a test fails where a user's request would.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::dialect::Dialect;
use super::json::list;
use super::request::blocks_of;
use super::{Message, ModelRequest};

pub(super) const SEALED_REASONING: &str = "sealed-by-the-scripted-model";
pub(super) const FOREIGN_REASONING: &str = "The encrypted content could not be verified.";
/// Ends the signature of thinking that text set apart from earlier thinking.
pub(super) const APART: &str = "+apart";
const THINKING_MODIFIED: &str = "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be \
    modified. These blocks must remain as they were in the original response.";

pub(super) fn check(request: &ModelRequest) -> Result<(), String> {
    require(!request.history().is_empty(), "the request holds no messages")?;
    if let Some(name) = request.tools().iter().find(|name| !is_identifier(name)) {
        return Err(format!("tool name `{name}` does not match ^[a-zA-Z0-9_-]{{1,64}}$"));
    }
    calls_are_paired(request)?;
    match request.dialect {
        Dialect::Anthropic => anthropic(request),
        Dialect::Responses => {
            let mut reasoning = request.history().iter().filter(|item| item["type"] == "reasoning");
            require(reasoning.all(|item| item["encrypted_content"] == SEALED_REASONING), FOREIGN_REASONING)
        }
        Dialect::Chat => chat(request),
        Dialect::Ollama => Ok(()),
    }
}

fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}

fn is_identifier(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn calls_are_paired(request: &ModelRequest) -> Result<(), String> {
    let (mut open, mut seen, mut answering) = (Vec::new(), HashSet::new(), false);
    for message in request.messages() {
        match message {
            Message::Result(result) => {
                let Some(index) = open.iter().position(|id| *id == result.call_id) else {
                    return Err(format!("the result for `{}` follows no such call", result.call_id));
                };
                open.remove(index);
                answering = !open.is_empty();
            }
            Message::Image => {}
            Message::User(_) if !open.is_empty() => break,
            _ if answering => break,
            Message::Call { id, arguments, .. } => {
                if request.dialect == Dialect::Anthropic {
                    require(is_identifier(&id) && seen.insert(id.clone()), "tool_use ids must be valid and unique")?;
                }
                let takes_any_text = matches!(request.dialect, Dialect::Responses | Dialect::Chat);
                require(takes_any_text || arguments.is_object(), "a call's arguments must be an object")?;
                open.push(id);
            }
            _ => {}
        }
    }
    require(open.is_empty(), &format!("calls without a result directly after them: {}", open.join(", ")))
}

fn has_plain_keys(schema: &Value) -> bool {
    let mut names = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    names.all(|name| is_identifier(&name.replace('.', "_")))
        && schema.as_object().into_iter().flat_map(|fields| fields.values()).chain(list(schema)).all(has_plain_keys)
}

fn chat(request: &ModelRequest) -> Result<(), String> {
    let is_mistral = request.model().contains("stral");
    for message in request.history() {
        let ids: Vec<&str> = list(&message["tool_calls"]).iter().filter_map(|call| call["id"].as_str()).collect();
        for id in &ids {
            require(id.len() <= 40, "tool_calls.id: string too long. Expected a string with maximum length 40")?;
            let is_short = id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
            require(is_short || !is_mistral, "Tool call id must be a-z, A-Z, 0-9, with a length of 9.")?;
        }
        // OpenRouter hands Gemini a signature only with the call whose id it bears.
        let mut signed = list(&message["reasoning_details"]).iter().filter(|it| it["format"] == "google-gemini-v1");
        let is_matched = signed.all(|detail| detail["id"].as_str().is_none_or(|id| ids.contains(&id)));
        require(is_matched, "Function call is missing a thought_signature in functionCall parts.")?;
    }
    let speaks_after_result = request.history().windows(2).any(|it| it[0]["role"] == "tool" && it[1]["role"] == "user");
    require(!(is_mistral && speaks_after_result), "Unexpected role 'user' after role 'tool'")
}

fn anthropic(request: &ModelRequest) -> Result<(), String> {
    require(request.output_limit().is_some(), "max_tokens: field required")?;
    require(request.history().last().is_some_and(|last| last["role"] != "assistant"), "prefill is not supported")?;
    for tool in list(&request.body()["tools"]) {
        let is_union = ["oneOf", "anyOf", "allOf"].iter().any(|key| tool["input_schema"].get(key).is_some());
        require(!is_union, "input_schema does not support oneOf, allOf, or anyOf at the top level")?;
        require(has_plain_keys(&tool["input_schema"]), "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'")?;
    }
    let mut prefix = Prefix::of(request);
    for message in request.history() {
        let blocks = blocks_of(message);
        require(!blocks.is_empty(), "all messages must have non-empty content")?;
        let is_thinking = |index: usize| blocks.get(index).is_some_and(|block| block["type"] == "thinking");
        for (index, block) in blocks.iter().enumerate() {
            let follows_thinking = index.checked_sub(1).is_some_and(is_thinking);
            if let Some(text) = block["text"].as_str() {
                require(!text.is_empty(), "text content blocks must be non-empty")?;
                let may_be_blank = follows_thinking && is_thinking(index + 1);
                require(
                    may_be_blank || !text.trim().is_empty(),
                    "text content blocks must contain non-whitespace text",
                )?;
            }
            if let Some(thinking) = block["thinking"].as_str() {
                let signature = block["signature"].as_str().unwrap_or_default();
                require(!(follows_thinking && signature.ends_with(APART)), THINKING_MODIFIED)?;
                require(
                    signature.trim_end_matches(APART) == prefix.sign(thinking),
                    "Invalid `signature` in `thinking` block. The block is bound to a different conversation.",
                )?;
            }
        }
        prefix.add(message);
    }
    Ok(())
}

/// The signature of `thinking` in the reply to `request`.
pub(super) fn signature(request: &ModelRequest, thinking: &str) -> String {
    let mut prefix = Prefix::of(request);
    request.history().iter().for_each(|message| prefix.add(message));
    prefix.sign(thinking)
}

/// What a signature covers: the system prompt, the tools and every earlier block but thinking, which may be dropped.
struct Prefix(DefaultHasher);

impl Prefix {
    fn of(request: &ModelRequest) -> Self {
        let mut hasher = DefaultHasher::new();
        request.preamble().hash(&mut hasher);
        Self(hasher)
    }

    fn add(&mut self, message: &Value) {
        for block in blocks_of(message).iter().filter(|block| block["type"] != "thinking") {
            (&message["role"], block).hash(&mut self.0);
        }
    }

    fn sign(&self, thinking: &str) -> String {
        let mut hasher = self.0.clone();
        thinking.hash(&mut hasher);
        format!("signed-{:016x}", hasher.finish())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Request, assert_contains};

    fn request(dialect: Dialect, system: &str, messages: Value) -> ModelRequest {
        let body = json!({"system": system, "max_tokens": 9, "messages": messages, "input": messages}).to_string();
        let (method, path, query) = Default::default();
        ModelRequest::new(dialect, Request { method, path, query, headers: Vec::new(), body: body.into() })
    }

    #[test]
    fn broken_histories_are_rejected() {
        let user = json!({"role": "user", "content": "hi"});
        let call = json!({"role": "assistant", "tool_calls": [{"id": "a", "function": {"arguments": "{}"}}]});
        let result = json!({"role": "tool", "tool_call_id": "a", "content": "ok"});
        assert_eq!(check(&request(Dialect::Chat, "", json!([user, call, result, user]))), Ok(()));
        for (dialect, messages, reason) in [
            (Dialect::Chat, json!([user, call]), "without a result"),
            (Dialect::Chat, json!([user, call, user, result]), "without a result"),
            (Dialect::Chat, json!([user, result]), "follows no such call"),
            (Dialect::Responses, json!([user, {"type": "function_call", "call_id": "a"}]), "without a result"),
            (Dialect::Responses, json!([{"type": "reasoning", "encrypted_content": "x"}, user]), "encrypted"),
            (Dialect::Anthropic, json!([{"role": "user", "content": " "}]), "non-whitespace"),
            (Dialect::Anthropic, json!([{"role": "user", "content": []}]), "non-empty"),
        ] {
            assert_contains!(check(&request(dialect, "", messages)).unwrap_err(), reason);
        }
    }

    #[test]
    fn a_signature_binds_its_prefix_but_not_cache_markers() {
        let marked = json!([{"role": "user", "content": [{"type": "text", "text": "hi", "cache_control": {}}]}]);
        let first = request(Dialect::Anthropic, "rules", marked);
        let thinking = json!({"type": "thinking", "thinking": "hm", "signature": signature(&first, "hm")});
        let next = |system, text| {
            let user = json!({"role": "user", "content": text});
            request(Dialect::Anthropic, system, json!([user, {"role": "assistant", "content": [thinking]}, user]))
        };
        assert!(check(&next("rules", "hi")).is_ok() && next("rules", "hi").extends(&first));
        for edited in [next("other rules", "hi"), next("rules", "hello")] {
            assert_contains!(check(&edited).unwrap_err(), "bound to a different conversation");
            assert!(!edited.extends(&first));
        }
    }
}
