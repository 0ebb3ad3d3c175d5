//! A recorded request, read the same way whatever its dialect.

use std::sync::OnceLock;

use serde_json::{Value, json};

use super::dialect::Dialect;
use super::images::{self, SentImage};
use super::json::list;
use crate::Request;

pub(crate) const BYTES_PER_TOKEN: usize = 4;

const TOKENS_PER_IMAGE: usize = 1_500;

#[derive(Debug)]
pub struct ModelRequest {
    pub dialect: Dialect,
    pub http: Request,
    body: OnceLock<Value>,
}

/// One block of the history.
#[derive(Debug, Clone, PartialEq)]
pub enum Message {
    User(String),
    Assistant(String),
    Reasoning(String),
    Call { id: String, tool: String, arguments: Value },
    Result(ToolResult),
    Image,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ToolResult {
    pub call_id: String,
    pub output: String,
}

impl ModelRequest {
    pub(super) fn new(dialect: Dialect, http: Request) -> Self {
        Self { dialect, http, body: OnceLock::new() }
    }

    pub fn body(&self) -> &Value {
        self.body.get_or_init(|| self.http.json())
    }

    pub fn model(&self) -> &str {
        self.body()["model"].as_str().unwrap_or_default()
    }

    pub fn system(&self) -> String {
        let leading = self.history().iter().take_while(|item| is_system(item)).map(|item| &item["content"]);
        [&self.body()["system"], &self.body()["instructions"]].into_iter().chain(leading).map(text_of).collect()
    }

    pub fn tools(&self) -> Vec<String> {
        list(&self.body()["tools"]).iter().map(|tool| text_of(&tool.get("function").unwrap_or(tool)["name"])).collect()
    }

    pub fn may_call_tools(&self) -> bool {
        let choice = &self.body()["tool_choice"];
        !self.tools().is_empty() && choice != "none" && choice["type"] != "none"
    }

    pub fn output_limit(&self) -> Option<u64> {
        self.first_of(&["/max_tokens", "/max_completion_tokens", "/max_output_tokens", "/options/num_predict"])?
            .as_u64()
    }

    /// The JSON Schema that the reply must follow.
    pub fn schema(&self) -> Option<&Value> {
        self.first_of(&[
            "/output_config/format/schema",
            "/text/format/schema",
            "/response_format/json_schema/schema",
            "/format",
        ])
    }

    pub fn messages(&self) -> Vec<Message> {
        self.history().iter().skip_while(|item| is_system(item)).flat_map(messages_of).collect()
    }

    pub fn results(&self) -> Vec<ToolResult> {
        let result = |message| if let Message::Result(result) = message { Some(result) } else { None };
        self.messages().into_iter().filter_map(result).collect()
    }

    #[track_caller]
    pub fn last_result(&self) -> ToolResult {
        self.results().pop().expect("the request holds no tool result")
    }

    /// All that the model is told after its last reply.
    pub fn news(&self) -> String {
        let messages = self.messages();
        let mut runs = messages.rsplit(|message| matches!(message, Message::Assistant(_) | Message::Call { .. }));
        joined(runs.next().unwrap_or_default())
    }

    /// All that the model sees, but for the tools.
    pub fn text(&self) -> String {
        format!("{}\n{}", self.system(), joined(&self.messages()))
    }

    /// Whether this request only adds to `earlier`, cache markers aside.
    pub fn extends(&self, earlier: &Self) -> bool {
        let blocks = |request: &Self| request.history().iter().flat_map(comparable_blocks).collect::<Vec<_>>();
        self.preamble() == earlier.preamble() && blocks(self).starts_with(&blocks(earlier))
    }

    pub fn images(&self) -> Vec<SentImage<'_>> {
        self.history().iter().flat_map(images::within).collect()
    }

    /// An image costs by its pixels, not by its bytes. A request that is not being observed stays unparsed.
    pub(super) fn tokens(&self) -> u64 {
        let images = if self.body.get().is_some() { self.images() } else { Vec::new() };
        let text_bytes = self.http.body.len() - images.iter().map(|image| image.base64.len()).sum::<usize>();
        (text_bytes.div_ceil(BYTES_PER_TOKEN) + images.len() * TOKENS_PER_IMAGE) as u64
    }

    pub(super) fn history(&self) -> &[Value] {
        list(&self.body()[if self.dialect == Dialect::Responses { "input" } else { "messages" }])
    }

    pub(super) fn preamble(&self) -> Value {
        json!([self.system(), list(&self.body()["tools"]).iter().map(unmarked).collect::<Vec<_>>()])
    }

    fn first_of(&self, pointers: &[&str]) -> Option<&Value> {
        pointers.iter().find_map(|pointer| self.body().pointer(pointer))
    }
}

/// A message's content as blocks; a bare string is one text block.
pub(super) fn blocks_of(item: &Value) -> Vec<Value> {
    match &item["content"] {
        Value::String(text) => vec![json!({"type": "text", "text": text})],
        content => list(content).iter().map(unmarked).collect(),
    }
}

/// Each block paired with its message's other fields, so that a message may gain blocks and still be an extension.
fn comparable_blocks(item: &Value) -> Vec<(Value, Value)> {
    let mut envelope = unmarked(item);
    envelope["content"] = Value::Null;
    let blocks = Some(blocks_of(item)).filter(|blocks| !blocks.is_empty()).unwrap_or(vec![Value::Null]);
    blocks.into_iter().map(|block| (envelope.clone(), block)).collect()
}

fn unmarked(value: &Value) -> Value {
    let mut value = value.clone();
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|key, _| key != "cache_control" && key != "prompt_cache_breakpoint");
    }
    value
}

fn is_system(item: &Value) -> bool {
    item["role"] == "system" || item["role"] == "developer"
}

fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        _ => list(content).iter().filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"),
    }
}

fn call_of(id: &Value, tool: &Value, arguments: &Value) -> Message {
    let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
    Message::Call { id: text_of(id), tool: text_of(tool), arguments: parsed.unwrap_or_else(|| arguments.clone()) }
}

fn result_of(id: &Value, content: &Value) -> Vec<Message> {
    let images = list(content).iter().filter(|block| text_of(&block["type"]).contains("image")).map(|_| Message::Image);
    [Message::Result(ToolResult { call_id: text_of(id), output: text_of(content) })].into_iter().chain(images).collect()
}

/// The dialects' shapes do not clash, so one reader serves them all.
fn messages_of(item: &Value) -> Vec<Message> {
    match item["type"].as_str() {
        Some("function_call") => return vec![call_of(&item["call_id"], &item["name"], &item["arguments"])],
        Some("function_call_output") => return result_of(&item["call_id"], &item["output"]),
        Some("reasoning") => return vec![Message::Reasoning(text_of(&item["summary"]))],
        _ if item["role"] == "tool" => return result_of(&item["tool_call_id"], &item["content"]),
        _ => {}
    }
    let reasoning = ["reasoning_content", "reasoning", "thinking"].into_iter().map(|field| text_of(&item[field]));
    let mut messages: Vec<_> = reasoning.filter(|text| !text.is_empty()).map(Message::Reasoning).collect();
    for block in blocks_of(item) {
        match block["type"].as_str().unwrap_or_default() {
            "tool_use" => messages.push(call_of(&block["id"], &block["name"], &block["input"])),
            "tool_result" => messages.extend(result_of(&block["tool_use_id"], &block["content"])),
            "thinking" | "redacted_thinking" => messages.push(Message::Reasoning(text_of(&block["thinking"]))),
            "image" | "image_url" | "input_image" => messages.push(Message::Image),
            _ if block["text"] == "" => {}
            _ if item["role"] == "assistant" => messages.push(Message::Assistant(text_of(&block["text"]))),
            _ => messages.push(Message::User(text_of(&block["text"]))),
        }
    }
    messages.extend(list(&item["images"]).iter().map(|_| Message::Image));
    let call = |call: &Value| call_of(&call["id"], &call["function"]["name"], &call["function"]["arguments"]);
    messages.extend(list(&item["tool_calls"]).iter().map(call));
    messages
}

fn joined(messages: &[Message]) -> String {
    let text = |message: &Message| match message {
        Message::User(text) | Message::Assistant(text) | Message::Reasoning(text) => text.clone(),
        Message::Call { tool, arguments, .. } => format!("{tool}({arguments})"),
        Message::Result(result) => result.output.clone(),
        Message::Image => "[image]".to_owned(),
    };
    messages.iter().map(text).collect::<Vec<_>>().join("\n")
}
