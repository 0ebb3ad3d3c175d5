//! Writes a Messages request.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use signoff_protocol::{Image, Message, Part};

use crate::dialect::{Outgoing, arguments, is_blank, or_nothing, schema, tool_name};
use crate::draft::separates_reasoning;
use crate::json::text;
use crate::known::Family;

/// The least that the API takes.
const MIN_THINKING_BUDGET: u64 = 1024;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_tokens: u64,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    thinking: Option<Value>,
    #[serde(skip_serializing_if = "Map::is_empty")]
    output_config: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system: Option<[Marked<'a>; 1]>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: Cow<'a, Value>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Marked<'a>>,
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    block: Block<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Ephemeral>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "ephemeral")]
struct Ephemeral {}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block<'a> {
    Text { text: &'a str },
    Image { source: Source<'a> },
    Thinking { thinking: &'a str, signature: &'a str },
    RedactedThinking { data: &'a str },
    ToolUse { id: &'a str, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: &'a str, content: Vec<Block<'a>>, is_error: bool },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let tools = out.request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: schema::without_top_union(&tool.parameters),
    });
    let (thinking, effort) = thinking(out);
    let format = |given: &Value| json!({"type": "json_schema", "schema": schema::closed(given.clone())});
    let output_config = [("effort", effort.map(Value::from)), ("format", out.request.schema.map(format))];
    Body {
        model: &out.model.id,
        max_tokens: out.limit,
        stream: true,
        temperature: out.temperature().filter(|_| thinking.is_none()),
        thinking,
        output_config: output_config.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect(),
        tool_choice: out.forbids_calls().then(|| json!({"type": "none"})),
        tools: tools.collect(),
        system: out.system().map(|text| [Marked { block: Block::Text { text }, cache_control: Some(Ephemeral {}) }]),
        messages: turns(out),
    }
}

/// The `thinking` parameter and the effort.
fn thinking<'a>(out: &Outgoing<'a>) -> (Option<Value>, Option<&'a str>) {
    // The newest models narrate their work in thinking blocks, which are empty unless a summary is asked for.
    let adaptive = || Some(json!({"type": "adaptive", "display": "summarized"}));
    match (out.model.family, out.effort()) {
        // Some of these refuse to have thinking switched off.
        (Family::Claude, Some("none")) => (None, Some("low")),
        (Family::Claude, None) => (adaptive(), None),
        (_, None | Some("none")) => (None, None),
        (Family::EarlyClaude, Some(effort)) => {
            let wanted = match effort {
                "minimal" | "low" => 2048,
                "medium" => 8192,
                _ => 32_768,
            };
            // Another budget empties the cache, so a lower limit changes it only where it must.
            let usual = wanted.min(out.model.max_output / 2);
            let budget = if usual + MIN_THINKING_BUDGET <= out.limit { usual } else { usual.min(out.limit / 2) };
            let budget = Some(budget).filter(|&budget| budget >= MIN_THINKING_BUDGET);
            (budget.map(|budget| json!({"type": "enabled", "budget_tokens": budget})), None)
        }
        (_, Some("minimal")) => (adaptive(), Some("low")),
        (_, effort) => (adaptive(), effort),
    }
}

fn turns<'a>(out: &Outgoing<'a>) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn<'a>> = Vec::with_capacity(out.request.messages.len());
    let unmarked = |block| Marked { block, cache_control: None };
    let holds_results = |turn: &Turn<'_>| matches!(turn.content[0].block, Block::ToolResult { .. });
    for message in out.messages() {
        match message {
            Message::User { text, images } => {
                turns.push(Turn { role: "user", content: content(text, out.images(images)).map(unmarked).collect() });
            }
            Message::Assistant { model, parts } => {
                let blocks = (0..parts.len()).filter_map(|index| block(parts, index, out.is_by(model)));
                turns.push(Turn { role: "assistant", content: blocks.map(unmarked).collect() });
            }
            Message::Tool { call_id, output, is_error, images, .. } => {
                let content = content(output, out.images(images)).collect();
                let result = unmarked(Block::ToolResult { tool_use_id: call_id, content, is_error: *is_error });
                // All results of a reply go in one message.
                match turns.last_mut().filter(|turn| holds_results(turn)) {
                    Some(turn) => turn.content.push(result),
                    None => turns.push(Turn { role: "user", content: vec![result] }),
                }
            }
        }
    }
    // A marker looks back only 20 blocks, so the end of the last request is marked as well as the end of this one.
    let last_reply = turns.iter().rposition(|turn| turn.role == "assistant");
    for end in [last_reply, Some(turns.len())].into_iter().flatten() {
        let turn = turns[..end].last_mut().filter(|turn| turn.role == "user");
        if let Some(last) = turn.and_then(|turn| turn.content.last_mut()) {
            last.cache_control = Some(Ephemeral {});
        }
    }
    turns
}

fn content<'a>(text: &'a str, images: &'a [Image]) -> impl Iterator<Item = Block<'a>> {
    let image =
        |image: &'a Image| Block::Image { source: Source { media_type: &image.media_type, data: &image.base64 } };
    images.iter().map(image).chain([Block::Text { text: or_nothing(text) }])
}

fn block(parts: &[Part], index: usize, is_own: bool) -> Option<Block<'_>> {
    match &parts[index] {
        // The API writes an empty block here, and takes none back.
        Part::Text { text, .. } if is_own && separates_reasoning(parts, index) => {
            Some(Block::Text { text: if text.is_empty() { " " } else { text } })
        }
        Part::Text { text, .. } => (!is_blank(text)).then_some(Block::Text { text }),
        Part::Reasoning { text: thinking, opaque: Some(opaque) } if is_own => Some(match opaque["data"].as_str() {
            Some(data) => Block::RedactedThinking { data },
            None => Block::Thinking { thinking, signature: text(&opaque["signature"]) },
        }),
        Part::Reasoning { .. } => None,
        Part::Call(call) => Some(Block::ToolUse { id: &call.id, name: tool_name(&call.name), input: arguments(call) }),
    }
}
