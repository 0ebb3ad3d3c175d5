//! Writes a Converse request.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use signoff_protocol::{Image, Message, Part, calls_of};

use crate::dialect::{Outgoing, arguments, is_blank, or_nothing, schema, tool_name};
use crate::json::text;

/// Stands between results and the user's next words, for models that take them neither together nor in a row.
const ACKNOWLEDGEMENT: &str = "I have the results.";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    inference_config: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    additional_model_request_fields: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_config: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    system: Vec<Block<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Block<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Block<'a> {
    Text(Cow<'a, str>),
    Image { format: &'a str, source: Source<'a> },
    ReasoningContent(Thought<'a>),
    ToolUse { tool_use_id: Cow<'a, str>, name: &'a str, input: &'a RawValue },
    ToolResult { tool_use_id: Cow<'a, str>, content: Vec<Block<'a>> },
    CachePoint { r#type: &'static str },
}

#[derive(Serialize)]
struct Source<'a> {
    bytes: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Thought<'a> {
    ReasoningText { text: &'a str, signature: &'a str },
    RedactedContent(&'a str),
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let history = History::new(out);
    let mut inference_config = json!({"maxTokens": out.limit});
    if let Some(temperature) = out.temperature() {
        inference_config["temperature"] = temperature.into();
    }
    let tools = out.request.tools.iter().map(|tool| {
        let mut parameters = schema::without_top_union(&tool.parameters).into_owned();
        if let Some(fields) = parameters.as_object_mut() {
            fields.insert("type".into(), "object".into());
        }
        let description = or_nothing(&tool.description);
        json!({"toolSpec": {"name": tool.name, "description": description, "inputSchema": {"json": parameters}}})
    });
    let format = |given: &Value| {
        let schema = json!({"name": "reply", "schema": schema::closed(given.clone()).to_string()});
        json!({"textFormat": {"type": "json_schema", "structure": {"jsonSchema": schema}}})
    };
    let mut system = Vec::from_iter(out.system().map(|text| Block::Text(text.into())));
    // Other models refuse the marker.
    if !system.is_empty() && is_named(out, &["amazon.nova", "anthropic."]) {
        system.push(Block::CachePoint { r#type: "default" });
    }
    Body {
        inference_config,
        additional_model_request_fields: effort(out),
        output_config: out.request.schema.map(format),
        tool_config: history.has_tools.then(|| json!({"tools": tools.collect::<Vec<_>>()})),
        system,
        messages: history.written(),
    }
}

fn is_named(out: &Outgoing<'_>, makers: &[&str]) -> bool {
    makers.iter().any(|maker| out.model.id.contains(maker))
}

/// Each maker has its own field, and refuses the others'.
fn effort(out: &Outgoing<'_>) -> Option<Value> {
    let level = match out.effort()? {
        "none" => return None,
        "minimal" | "low" => "low",
        "medium" => "medium",
        _ => "high",
    };
    if is_named(out, &["openai.gpt-oss"]) {
        Some(json!({"reasoning_effort": level}))
    } else if is_named(out, &["openai."]) {
        Some(json!({"reasoning": {"effort": level}}))
    } else if is_named(out, &["amazon.nova-2"]) {
        // At `high` it takes no output limit.
        let level = if level == "high" { "medium" } else { level };
        Some(json!({"reasoningConfig": {"type": "enabled", "maxReasoningEffort": level}}))
    } else {
        None
    }
}

struct History<'o, 'a> {
    out: &'o Outgoing<'a>,
    /// Converse cannot forbid calls, and refuses past ones unless tools are listed. Without tools they go as text.
    has_tools: bool,
    /// The model takes no text in a turn that has calls or results.
    keeps_calls_apart: bool,
    turns: Vec<Turn<'a>>,
}

impl<'o, 'a> History<'o, 'a> {
    fn new(out: &'o Outgoing<'a>) -> Self {
        let has_tools = !out.request.tools.is_empty() && !out.forbids_calls();
        Self {
            out,
            has_tools,
            keeps_calls_apart: has_tools && is_named(out, &["meta.", "mistral."]),
            turns: Vec::new(),
        }
    }

    fn written(mut self) -> Vec<Turn<'a>> {
        let out = self.out;
        let mut messages = out.messages().peekable();
        let mut from_tools: Vec<&Image> = Vec::new();
        while let Some(message) = messages.next() {
            match message {
                Message::User { text, images } => self.say(or_nothing(text), out.images(images)),
                Message::Assistant { model, parts } => self.reply(parts, out.is_by(model)),
                Message::Tool { call_id, tool, output, images, .. } => {
                    from_tools.extend(out.images(images));
                    let content = vec![Block::Text(or_nothing(output).into())];
                    let result = match self.has_tools {
                        true => Block::ToolResult { tool_use_id: self.call_id(call_id), content },
                        false => Block::Text(format!("[Result of {tool}]\n{output}").into()),
                    };
                    self.push("user", result);
                }
            }
            // Few models take an image inside a result.
            if !from_tools.is_empty() && !matches!(messages.peek(), Some(Message::Tool { .. })) {
                self.say("The images from the results above:", from_tools.drain(..));
            }
        }
        self.turns
    }

    /// The roles must take turns, so a block joins the last turn if that is of its role.
    fn push(&mut self, role: &'static str, block: Block<'a>) {
        match self.turns.last_mut().filter(|turn| turn.role == role) {
            Some(turn) => turn.content.push(block),
            None => self.turns.push(Turn { role, content: vec![block] }),
        }
    }

    fn say(&mut self, text: &'a str, images: impl IntoIterator<Item = &'a Image>) {
        let last = self.turns.last().and_then(|turn| turn.content.last());
        if self.keeps_calls_apart && matches!(last, Some(Block::ToolResult { .. })) {
            self.push("assistant", Block::Text(ACKNOWLEDGEMENT.into()));
        }
        self.push("user", Block::Text(text.into()));
        for image in images {
            let format = image.media_type.trim_start_matches("image/");
            self.push("user", Block::Image { format, source: Source { bytes: &image.base64 } });
        }
    }

    fn reply(&mut self, parts: &'a [Part], is_own: bool) {
        let takes_text = !self.keeps_calls_apart || calls_of(parts).next().is_none();
        for part in parts {
            let block = match part {
                Part::Text { text, .. } if takes_text && !is_blank(text) => Block::Text(text.into()),
                // Models that do not sign their reasoning refuse to get it back. A signature covers the tools.
                Part::Reasoning { text: thought, opaque: Some(opaque) } if is_own && self.has_tools && takes_text => {
                    Block::ReasoningContent(match opaque["data"].as_str() {
                        Some(data) => Thought::RedactedContent(data),
                        None => Thought::ReasoningText { text: thought, signature: text(&opaque["signature"]) },
                    })
                }
                Part::Call(call) if self.has_tools => Block::ToolUse {
                    tool_use_id: self.call_id(&call.id),
                    name: tool_name(&call.name),
                    input: arguments(call),
                },
                Part::Call(call) => Block::Text(format!("[Called {} with {}]", call.name, call.arguments).into()),
                Part::Text { .. } | Part::Reasoning { .. } => continue,
            };
            self.push("assistant", block);
        }
    }

    /// Mistral's models take only ids of nine letters and digits.
    fn call_id(&self, id: &'a str) -> Cow<'a, str> {
        if !is_named(self.out, &["mistral."]) {
            return id.into();
        }
        let mut hasher = DefaultHasher::new();
        id.hash(&mut hasher);
        format!("{:09x}", hasher.finish() >> 28).into()
    }
}
