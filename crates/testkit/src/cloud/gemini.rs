//! Gemini's own dialect.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::upstream::{Part, Played, Upstream};
use super::{Rejection, list, only_has, require, text};
use crate::{Request, Response};

const SCHEMA_KEYWORDS: &str = "$id $defs $ref $anchor type format title description enum items prefixItems minItems \
                               maxItems minimum maximum anyOf oneOf properties additionalProperties required";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Host {
    Own,
    /// Its calls have no ids.
    Vertex,
}

pub(super) fn answer(request: &Request, route: &str, host: Host, upstream: &Upstream) -> Result<Response, Rejection> {
    if route == "models" {
        let model = json!({"name": "models/gemini-9-test", "inputTokenLimit": 777_000, "outputTokenLimit": 65_536});
        return Ok(Response::json(json!({"models": [model]})));
    }
    let model = route.strip_prefix("models/gemini-").and_then(|it| it.strip_suffix(":streamGenerateContent"));
    let version = model.ok_or((404, format!("{route} is not found for API version v1beta")))?;
    require(request.query == "alt=sse", 400, "Without alt=sse the answer is one JSON array.")?;
    check(&request.json(), host, version.starts_with("2."))?;
    let events: String = chunks(&upstream.next_step()?, host).iter().map(|it| format!("data: {it}\r\n\r\n")).collect();
    Ok(Response::new(200, "text/event-stream", events))
}

fn need(holds: bool, otherwise: &str) -> Result<(), Rejection> {
    require(holds, 400, otherwise)
}

fn check(body: &Value, host: Host, is_early: bool) -> Result<(), Rejection> {
    only_has(body, "contents systemInstruction tools toolConfig generationConfig")?;
    let config = &body["generationConfig"];
    only_has(config, "maxOutputTokens temperature responseMimeType responseJsonSchema thinkingConfig")?;
    only_has(
        &config["thinkingConfig"],
        if is_early { "includeThoughts thinkingBudget" } else { "includeThoughts thinkingLevel" },
    )?;
    check_schema(&config["responseJsonSchema"])?;
    for declaration in list(&body["tools"][0]["functionDeclarations"]) {
        only_has(declaration, "name description parametersJsonSchema")?;
        need(declaration["parametersJsonSchema"]["type"] == "object", "parameters schema should be of type OBJECT")?;
        check_schema(&declaration["parametersJsonSchema"])?;
    }
    need(!list(&body["contents"]).is_empty(), "contents is not specified")?;
    let mut open: Vec<(&Value, &Value)> = Vec::new();
    for turn in list(&body["contents"]) {
        let parts = list(&turn["parts"]);
        need(
            !parts.is_empty() && ["user", "model"].contains(&text(&turn["role"])),
            "contents.parts must not be empty.",
        )?;
        let named = |kind: &str| {
            parts.iter().filter_map(|it| it.get(kind)).map(|it| (&it["name"], &it["id"])).collect::<Vec<_>>()
        };
        let is_answered = named("functionResponse") == open && (open.is_empty() || open.len() == parts.len());
        need(is_answered, "The function response parts must equal the function call parts of the function call turn.")?;
        open = named("functionCall");
        need(host == Host::Own || open.iter().all(|(_, id)| id.is_null()), "Unknown name \"id\": Cannot find field.")?;
        let first_call = parts.iter().find(|part| part.get("functionCall").is_some());
        let is_signed = first_call.is_none_or(|part| part["thoughtSignature"].is_string());
        need(is_early || is_signed, "Function call is missing a thought_signature in functionCall parts.")?;
        parts.iter().try_for_each(check_part)?;
    }
    need(open.is_empty(), "A function call turn must be followed by a function response turn.")
}

fn check_part(part: &Value) -> Result<(), Rejection> {
    only_has(part, "text thought thoughtSignature inlineData functionCall functionResponse")?;
    need(part["text"] != "", "Unable to submit request because it must have a text parameter.")?;
    let (kind, given) = (part["inlineData"]["mimeType"].as_str(), part["thoughtSignature"].as_str());
    need(kind.is_none_or(|it| ["image/png", "image/jpeg", "image/webp"].contains(&it)), "Unsupported MIME type")?;
    need(part.get("functionResponse").is_none_or(|it| it["response"].is_object()), "response must be a Struct")?;
    need(
        given.is_none_or(|it| it == "skip_thought_signature_validator" || it == signature(part)),
        "Corrupted thought signature.",
    )
}

fn check_schema(schema: &Value) -> Result<(), Rejection> {
    only_has(schema, SCHEMA_KEYWORDS)?;
    let is_defined = |name: &Value| schema["properties"].get(text(name)).is_some();
    need(list(&schema["required"]).iter().all(is_defined), "schema requires unspecified property")?;
    need(schema["type"] != "array" || schema.get("items").is_some(), "schema: items: missing field.")?;
    let named =
        ["properties", "$defs"].into_iter().filter_map(|key| schema[key].as_object()).flat_map(|it| it.values());
    named.chain(list(&schema["anyOf"])).chain(schema.get("items")).try_for_each(check_schema)
}

fn signature(part: &Value) -> String {
    BASE64_STANDARD.encode(part["functionCall"]["name"].as_str().unwrap_or(text(&part["text"])))
}

/// The first call is signed. A reply without calls ends with an empty part that signs its text.
fn chunks(played: &Played, host: Host) -> Vec<Value> {
    let (mut parts, mut is_signed) = (Vec::new(), false);
    for part in &played.parts {
        match part {
            Part::Text(said) => parts.extend(said.split_inclusive(' ').map(|word| json!({"text": word}))),
            Part::Thought(thought) => parts.push(json!({"text": thought, "thought": true})),
            Part::Call { id, tool, arguments } => {
                let Ok(arguments) = arguments.parse::<Value>() else {
                    return vec![json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]})];
                };
                let mut part = json!({"functionCall": {"name": tool, "args": arguments}});
                if host == Host::Own {
                    part["functionCall"]["id"] = id.as_str().into();
                }
                if !std::mem::replace(&mut is_signed, true) {
                    part["thoughtSignature"] = signature(&part).into();
                }
                parts.push(part);
            }
        }
    }
    if let Some(Part::Text(said)) = played.parts.last().filter(|_| !is_signed) {
        parts.push(json!({"text": "", "thoughtSignature": signature(&json!({"text": said}))}));
    }
    let chunk = |part: &Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    let end = played.stop.as_deref().map(|reason| {
        let reason = match reason {
            "end_turn" | "tool_use" => "STOP",
            "max_tokens" => "MAX_TOKENS",
            other => other,
        };
        let thoughts = played.output_tokens / 2;
        let usage = json!({
            "promptTokenCount": played.input_tokens + played.cached_tokens,
            "cachedContentTokenCount": played.cached_tokens,
            "thoughtsTokenCount": thoughts,
            "candidatesTokenCount": played.output_tokens - thoughts,
        });
        json!({"candidates": [{"finishReason": reason}], "usageMetadata": usage})
    });
    let error = played
        .error
        .as_ref()
        .map(|(kind, message)| json!({"error": {"code": 503, "status": kind, "message": message}}));
    parts.iter().map(chunk).chain(end).chain(error).collect()
}
