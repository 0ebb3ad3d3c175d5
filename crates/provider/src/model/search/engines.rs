//! Each service's own search tool: how to ask it, and how to read what it found.

use serde_json::{Value, json};
use signoff_protocol::Usage;

use crate::json::{items, text};

const INSTRUCTIONS: &str = "Search the web to answer the query. Report what the sources say, briefly and with exact \
    names, versions and dates. If they do not answer it, say so.";
/// Each search is paid for.
const MAX_SEARCHES: u64 = 5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Engine {
    Anthropic,
    OpenAi,
    OpenRouter,
    Gemini,
}

#[derive(Default)]
pub(super) struct Found {
    pub answer: String,
    /// Titles and addresses.
    pub cited: Vec<(String, String)>,
    /// Those that came up, cited or not.
    pub seen: Vec<(String, String)>,
    /// As many as are paid for.
    pub searches: u64,
    /// The service's word for why a search or the answer failed.
    pub problem: Option<String>,
    pub is_cut: bool,
    pub usage: Usage,
}

impl Engine {
    pub(super) fn body(self, model: &str, query: &str, limit: u64) -> Value {
        match self {
            Self::Anthropic => json!({
                "model": model, "max_tokens": limit, "system": INSTRUCTIONS,
                "messages": [{"role": "user", "content": query}],
                "tools": [{"type": "web_search_20250305", "name": "web_search", "max_uses": MAX_SEARCHES}],
            }),
            Self::OpenAi => json!({
                "model": model, "max_output_tokens": limit, "instructions": INSTRUCTIONS, "store": false,
                "input": [{"role": "user", "content": query}],
                "tools": [{"type": "web_search"}], "max_tool_calls": MAX_SEARCHES,
                "include": ["web_search_call.action.sources"],
            }),
            Self::OpenRouter => json!({
                "model": model, "max_tokens": limit,
                "messages": [{"role": "system", "content": INSTRUCTIONS}, {"role": "user", "content": query}],
                "tools": [{"type": "openrouter:web_search", "parameters": {"max_uses": MAX_SEARCHES}}],
            }),
            Self::Gemini => json!({
                "systemInstruction": {"parts": [{"text": INSTRUCTIONS}]},
                "contents": [{"role": "user", "parts": [{"text": query}]}],
                "tools": [{"googleSearch": {}}], "generationConfig": {"maxOutputTokens": limit},
            }),
        }
    }

    pub(super) fn read(self, model: &str, reply: &Value) -> Found {
        match self {
            Self::Anthropic => anthropic(reply),
            Self::OpenAi => openai(reply),
            Self::OpenRouter => openrouter(reply),
            Self::Gemini => gemini(model, reply),
        }
    }
}

fn anthropic(reply: &Value) -> Found {
    let (blocks, usage, stop) = (items(&reply["content"]), &reply["usage"], text(&reply["stop_reason"]));
    let results = || of_type(blocks, "web_search_tool_result").map(|block| &block["content"]);
    let (cached, written) = (count(&usage["cache_read_input_tokens"]), count(&usage["cache_creation_input_tokens"]));
    let input = count(&usage["input_tokens"]).saturating_add(cached).saturating_add(written);
    let problem = results().find_map(|result| result["error_code"].as_str()).or((stop == "refusal").then_some(stop));
    Found {
        answer: of_type(blocks, "text").map(|block| text(&block["text"])).collect(),
        cited: sources(of_type(blocks, "text").flat_map(|block| items(&block["citations"])), "url"),
        seen: sources(results().flat_map(items), "url"),
        searches: count(&usage["server_tool_use"]["web_search_requests"]),
        problem: problem.map(str::to_owned),
        is_cut: matches!(stop, "max_tokens" | "pause_turn" | "model_context_window_exceeded"),
        usage: Usage { cache_write_tokens: written, ..tokens(input, cached, count(&usage["output_tokens"])) },
    }
}

fn openai(reply: &Value) -> Found {
    let (output, usage) = (items(&reply["output"]), &reply["usage"]);
    let parts = || of_type(output, "message").flat_map(|message| items(&message["content"]));
    let actions = || of_type(output, "web_search_call").map(|call| &call["action"]);
    let details = &usage["input_tokens_details"];
    let used = tokens(count(&usage["input_tokens"]), count(&details["cached_tokens"]), count(&usage["output_tokens"]));
    Found {
        answer: parts().map(|part| text(&part["text"])).collect::<Vec<_>>().join("\n"),
        cited: sources(parts().flat_map(|part| items(&part["annotations"])), "url"),
        seen: sources(actions().flat_map(|action| items(&action["sources"])), "url"),
        // Opening a page, or looking in one, is free.
        searches: actions().filter(|action| action["type"] == "search").count() as u64,
        problem: reply["incomplete_details"]["reason"].as_str().map(str::to_owned),
        is_cut: reply["status"] == "incomplete",
        usage: Usage { cache_write_tokens: count(&details["cache_write_tokens"]), ..used },
    }
}

fn openrouter(reply: &Value) -> Found {
    let (choice, usage) = (&reply["choices"][0], &reply["usage"]);
    let cached = count(&usage["prompt_tokens_details"]["cached_tokens"]);
    let used = tokens(count(&usage["prompt_tokens"]), cached, count(&usage["completion_tokens"]));
    Found {
        answer: text(&choice["message"]["content"]).to_owned(),
        cited: sources(items(&choice["message"]["annotations"]).iter().map(|note| &note["url_citation"]), "url"),
        problem: choice["error"]["message"].as_str().map(str::to_owned),
        is_cut: choice["finish_reason"] == "length",
        // It includes the searches.
        usage: Usage { cost_usd: usage["cost"].as_f64(), ..used },
        ..Found::default()
    }
}

fn gemini(model: &str, reply: &Value) -> Found {
    let (candidate, usage) = (&reply["candidates"][0], &reply["usageMetadata"]);
    let (grounding, stop) = (&candidate["groundingMetadata"], candidate["finishReason"].as_str());
    let spoken = items(&candidate["content"]["parts"]).iter().filter(|part| part["thought"] != true);
    let queries = items(&grounding["webSearchQueries"]).len() as u64;
    let output = count(&usage["candidatesTokenCount"]).saturating_add(count(&usage["thoughtsTokenCount"]));
    Found {
        answer: spoken.map(|part| text(&part["text"])).collect(),
        cited: sources(items(&grounding["groundingChunks"]).iter().map(|chunk| &chunk["web"]), "uri"),
        seen: Vec::new(),
        // Before Gemini 3, a request's queries are paid for as one.
        searches: if model.starts_with("gemini-2") { queries.min(1) } else { queries },
        problem: stop
            .filter(|stop| *stop != "STOP")
            .or(reply["promptFeedback"]["blockReason"].as_str())
            .map(str::to_owned),
        is_cut: stop == Some("MAX_TOKENS"),
        usage: tokens(count(&usage["promptTokenCount"]), count(&usage["cachedContentTokenCount"]), output),
    }
}

fn of_type<'a>(blocks: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    blocks.iter().filter(move |block| block["type"] == kind)
}

/// `address` is the field that holds it.
fn sources<'a>(entries: impl Iterator<Item = &'a Value>, address: &str) -> Vec<(String, String)> {
    entries.filter_map(|entry| Some((text(&entry["title"]).to_owned(), entry[address].as_str()?.to_owned()))).collect()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn tokens(input_tokens: u64, cached_tokens: u64, output_tokens: u64) -> Usage {
    Usage { requests: 1, input_tokens, cached_tokens, output_tokens, ..Usage::default() }
}
