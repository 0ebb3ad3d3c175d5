//! Amazon Bedrock: Converse, Anthropic's body, and the binary event stream.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::upstream::{Part, Played, Upstream};
use super::{Rejection, as_messages, list, only_has, require, sigv4, text};
use crate::{API_KEY, Request, Response};

const EVENT_STREAM: &str = "application/vnd.amazon.eventstream";

pub(super) fn answer(request: &Request, upstream: &Upstream) -> Result<Response, Rejection> {
    if request.header("authorization") != Some(&format!("Bearer {API_KEY}")) {
        sigv4::verify(request)?;
    }
    let (model, action) = match request.path.split('/').collect::<Vec<_>>()[1..] {
        ["inference-profiles"] => {
            let profile = json!({"inferenceProfileId": "us.anthropic.claude-opus-5-5"});
            return Ok(Response::json(json!({"inferenceProfileSummaries": [profile]})));
        }
        ["foundation-models"] => {
            return Ok(Response::json(json!({"modelSummaries": [{"modelId": "amazon.nova-pro-v1:0"}]})));
        }
        ["model", model, action] => (model, action),
        _ => return Err((404, "UnknownOperationException".into())),
    };
    require(model.contains('.') || model.starts_with("arn%3A"), 400, "The provided model identifier is invalid.")?;
    let needs_profile = format!("Invocation of model ID {model} with on-demand throughput isn't supported.");
    require(!model.starts_with("anthropic."), 400, &needs_profile)?;
    let mut body = request.json();
    if action == "invoke-with-response-stream" {
        as_messages(&mut body, model, "bedrock-2023-05-31", &["model", "stream"])?;
        let chunk =
            |event: &Value| frame("event", "chunk", &json!({"bytes": BASE64_STANDARD.encode(event.to_string())}));
        return Ok(Response::new(
            200,
            EVENT_STREAM,
            upstream.events(&body)?.iter().flat_map(chunk).collect::<Vec<_>>(),
        ));
    }
    check(&body, model)?;
    let may_stream = !model.contains("mistral.") || body.get("toolConfig").is_none();
    match action {
        "converse-stream" if may_stream => Ok(Response::new(200, EVENT_STREAM, stream(&upstream.next_step()?))),
        "converse-stream" => Err((400, "This model doesn't support tool use in streaming mode.".into())),
        "converse" => Ok(Response::json(document(&upstream.next_step()?))),
        _ => Err((404, "UnknownOperationException".into())),
    }
}

fn check(body: &Value, model: &str) -> Result<(), Rejection> {
    let need = |holds: bool, otherwise: &str| require(holds, 400, otherwise);
    only_has(body, "messages system inferenceConfig toolConfig additionalModelRequestFields outputConfig")?;
    let is_strict = model.contains("meta.") || model.contains("mistral.");
    let is_marked = list(&body["system"]).iter().any(|block| block.get("cachePoint").is_some());
    need(!is_marked || !is_strict, "You invoked an unsupported model or your request did not allow prompt caching.")?;
    for spec in list(&body["toolConfig"]["tools"]).iter().map(|tool| &tool["toolSpec"]) {
        need(!text(&spec["description"]).is_empty(), "Member must have length greater than or equal to 1")?;
        need(spec["inputSchema"]["json"]["type"] == "object", "inputSchema.json.type must be one of: object")?;
    }
    let turns = list(&body["messages"]);
    need(turns.len() % 2 == 1, "A conversation must start and end with a user message.")?;
    let mut open = Vec::new();
    for (turn, role) in turns.iter().zip(["user", "assistant"].into_iter().cycle()) {
        need(turn["role"] == role, "A conversation must alternate between user and assistant roles.")?;
        let blocks = list(&turn["content"]);
        let ids = |kind: &str| blocks.iter().filter_map(|block| block[kind]["toolUseId"].as_str()).collect::<Vec<_>>();
        let (calls, mut results) = (ids("toolUse"), ids("toolResult"));
        results.sort_unstable();
        need(results == open, "Expected toolResult blocks for the toolUse blocks of the previous turn.")?;
        let of_tools = calls.len() + results.len();
        need(of_tools == 0 || body.get("toolConfig").is_some(), "The toolConfig field must be defined.")?;
        let is_mixed = of_tools > 0 && of_tools < blocks.len();
        need(
            !is_strict || !is_mixed,
            "Conversation blocks and tool result blocks cannot be provided in the same turn.",
        )?;
        let is_short = |id: &&str| id.len() == 9 && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
        need(
            !model.contains("mistral.") || calls.iter().all(is_short),
            "Tool call id must be a-z, A-Z, 0-9, with a length of 9.",
        )?;
        for block in blocks {
            only_has(block, "text image toolUse toolResult reasoningContent cachePoint")?;
            need(block["text"].as_str().is_none_or(|it| !it.trim().is_empty()), "The text field is blank.")?;
            let format = block["image"]["format"].as_str();
            need(format.is_none_or(|it| ["png", "jpeg", "gif", "webp"].contains(&it)), "Unknown image format.")?;
            let thought = block["reasoningContent"].get("reasoningText");
            need(thought.is_none_or(|it| it["signature"] == signature(text(&it["text"]))), "Invalid `signature`.")?;
        }
        open = calls;
        open.sort_unstable();
    }
    Ok(())
}

fn signature(thought: &str) -> String {
    BASE64_STANDARD.encode(thought)
}

fn usage(played: &Played) -> Value {
    json!({"inputTokens": played.input_tokens, "cacheReadInputTokens": played.cached_tokens, "outputTokens": played.output_tokens})
}

fn stream(played: &Played) -> Vec<u8> {
    let mut events = vec![("messageStart", json!({"role": "assistant"}))];
    for (index, part) in played.parts.iter().enumerate() {
        let deltas = match part {
            Part::Text(said) => said.split_inclusive(' ').map(|word| json!({"text": word})).collect(),
            Part::Thought(thought) => [json!({"text": thought}), json!({"signature": signature(thought)})]
                .map(|it| json!({"reasoningContent": it}))
                .to_vec(),
            Part::Call { id, tool, arguments } => {
                let start = json!({"toolUse": {"toolUseId": id, "name": tool}});
                events.push(("contentBlockStart", json!({"contentBlockIndex": index, "start": start})));
                arguments.split_inclusive(':').map(|piece| json!({"toolUse": {"input": piece}})).collect()
            }
        };
        events.extend(
            deltas.into_iter().map(|it| ("contentBlockDelta", json!({"contentBlockIndex": index, "delta": it}))),
        );
        events.push(("contentBlockStop", json!({"contentBlockIndex": index})));
    }
    if let Some(reason) = &played.stop {
        events.extend([("messageStop", json!({"stopReason": reason})), ("metadata", json!({"usage": usage(played)}))]);
    }
    let error = played.error.iter().map(|(kind, message)| frame("exception", kind, &json!({"message": message})));
    events.iter().map(|(kind, payload)| frame("event", kind, payload)).chain(error).flatten().collect()
}

fn document(played: &Played) -> Value {
    let block = |part: &Part| match part {
        Part::Text(said) => json!({"text": said}),
        Part::Thought(thought) => json!({"reasoningContent": {"reasoningText": {"text": thought}}}),
        Part::Call { id, tool, arguments } => {
            json!({"toolUse": {"toolUseId": id, "name": tool, "input": arguments.parse::<Value>().unwrap()}})
        }
    };
    let message = json!({"role": "assistant", "content": played.parts.iter().map(block).collect::<Vec<_>>()});
    json!({"output": {"message": message}, "stopReason": played.stop, "usage": usage(played)})
}

/// Two lengths and their checksum, the headers, the payload, and the checksum of all that.
fn frame(class: &str, kind: &str, payload: &Value) -> Vec<u8> {
    const STRING: u8 = 7;
    let mut headers = Vec::new();
    for (name, value) in [(":message-type", class), (format!(":{class}-type").as_str(), kind)] {
        let length = (value.len() as u16).to_be_bytes();
        headers.extend([&[name.len() as u8][..], name.as_bytes(), &[STRING], &length, value.as_bytes()].concat());
    }
    let payload = payload.to_string();
    let mut frame = [headers.len() + payload.len() + 16, headers.len()].map(|it| (it as u32).to_be_bytes()).concat();
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame.extend(headers.into_iter().chain(payload.bytes()));
    frame.extend(crc32fast::hash(&frame).to_be_bytes());
    frame
}
