//! The wire dialects, and what they share.
//!
//! Requests are typed views that borrow from the history, and each message is written the same way whatever follows
//! it, so that a request extends the last one. Replies are read loosely, since servers add fields and send null for any.

mod anthropic;
mod chat;
mod converse;
mod gemini;
mod ollama;
mod responses;
mod schema;

use std::fmt;

use bytes::Bytes;
use serde::{Serialize, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;
use signoff_config::Dialect;
use signoff_protocol::{Call, Image, Message, Part, ToolSpec};

use crate::Request;
use crate::draft::Draft;
use crate::json::text;
use crate::known::Family;
use crate::profile::Profile;

/// Stands in for text that services refuse to take blank.
const NOTHING: &str = "(empty)";
const MAX_TOOL_NAME: usize = 64;

pub(crate) fn route(dialect: Dialect, id: &str) -> String {
    match dialect {
        Dialect::Anthropic => "v1/messages".into(),
        Dialect::Responses => "responses".into(),
        Dialect::Chat => "chat/completions".into(),
        Dialect::Ollama => "api/chat".into(),
        Dialect::Gemini => {
            format!("models/{}:streamGenerateContent?alt=sse", path_segment(id.trim_start_matches("models/")))
        }
        Dialect::Converse => format!("model/{}/converse-stream", path_segment(id)),
    }
}

pub(crate) fn path_segment(name: &str) -> String {
    url::form_urlencoded::byte_serialize(name.as_bytes()).collect()
}

pub(crate) trait Decoder: Send {
    /// Adds an event that is not an error to the draft.
    fn take(&mut self, event: &Value, draft: &mut Draft<'_, '_>) -> Flow;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    More,
    Done,
}

pub(crate) fn decoder(dialect: Dialect) -> Box<dyn Decoder> {
    match dialect {
        Dialect::Anthropic => Box::<anthropic::Blocks>::default(),
        Dialect::Responses => Box::<responses::Items>::default(),
        Dialect::Chat => Box::<chat::Chunks>::default(),
        Dialect::Ollama => Box::new(ollama::Lines),
        Dialect::Gemini => Box::<gemini::Candidates>::default(),
        Dialect::Converse => Box::<converse::Events>::default(),
    }
}

/// A request, addressed to one model.
pub(crate) struct Outgoing<'a> {
    pub model: &'a Profile,
    pub request: Request<'a>,
    /// The output limit.
    pub limit: u64,
}

impl<'a> Outgoing<'a> {
    pub fn new(model: &'a Profile, request: Request<'a>) -> Self {
        Self { model, request, limit: request.max_output_tokens.unwrap_or(u64::MAX).min(model.max_output) }
    }

    pub fn body(&self) -> Bytes {
        let body = match self.model.dialect {
            Dialect::Anthropic => serde_json::to_vec(&anthropic::body(self)),
            Dialect::Responses => serde_json::to_vec(&responses::body(self)),
            Dialect::Chat => serde_json::to_vec(&chat::body(self)),
            Dialect::Ollama => serde_json::to_vec(&ollama::body(self)),
            Dialect::Gemini => serde_json::to_vec(&gemini::body(self)),
            Dialect::Converse => serde_json::to_vec(&converse::body(self)),
        };
        body.expect("a body has only string keys, and is written to memory").into()
    }

    /// The history without replies that neither said nor did anything, which services refuse.
    fn messages(&self) -> impl Iterator<Item = &'a Message> + use<'a> {
        let is_visible = |part: &Part| match part {
            Part::Text { text, .. } => !is_blank(text),
            Part::Reasoning { .. } => false,
            Part::Call(_) => true,
        };
        self.request.messages.iter().filter(move |message| match message {
            Message::Assistant { parts, .. } => parts.iter().any(is_visible),
            _ => true,
        })
    }

    /// Whether this model wrote a message, and so gets its reasoning and opaque data back.
    fn is_by(&self, maker: &str) -> bool {
        self.model.name == maker
    }

    /// None for a model that cannot see, which a session may have switched to.
    fn images(&self, images: &'a [Image]) -> &'a [Image] {
        if self.model.takes_images { images } else { &[] }
    }

    fn system(&self) -> Option<&'a str> {
        Some(self.request.system).filter(|system| !is_blank(system))
    }

    fn effort(&self) -> Option<&'a str> {
        self.model.effort.as_deref()
    }

    fn temperature(&self) -> Option<f32> {
        self.request.temperature.filter(|_| self.model.family == Family::Other)
    }

    fn cache_key(&self) -> Option<&'a str> {
        Some(self.request.cache_key).filter(|key| !key.is_empty())
    }

    fn forbids_calls(&self) -> bool {
        self.request.forbid_calls && !self.request.tools.is_empty()
    }
}

/// A tool as Chat and Ollama list it.
#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct FunctionTool<'a> {
    function: &'a ToolSpec,
}

fn function_tools(tools: &[ToolSpec]) -> Vec<FunctionTool<'_>> {
    tools.iter().map(|function| FunctionTool { function }).collect()
}

struct DataUrl<'a>(&'a Image);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("data:{};base64,{}", self.0.media_type, self.0.base64))
    }
}

/// The texts of a reply, or else its reasoning, as one string.
struct Joined<'a> {
    parts: &'a [Part],
    of_reasoning: bool,
}

impl<'a> Joined<'a> {
    fn text(parts: &'a [Part]) -> Self {
        Self { parts, of_reasoning: false }
    }

    fn reasoning(parts: &'a [Part]) -> Self {
        Self { parts, of_reasoning: true }
    }
}

impl fmt::Display for Joined<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.parts.iter().try_for_each(|part| match (part, self.of_reasoning) {
            (Part::Text { text, .. }, false) | (Part::Reasoning { text, .. }, true) => f.write_str(text),
            _ => Ok(()),
        })
    }
}

impl Serialize for Joined<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A call's arguments if they are a JSON object, else an empty one. Servers parse the history, and fail on a bad call.
fn arguments(call: &Call) -> &RawValue {
    let parsed = serde_json::from_str::<&RawValue>(&call.arguments).ok().filter(|raw| raw.get().starts_with('{'));
    parsed.unwrap_or_else(|| serde_json::from_str("{}").expect("this is JSON"))
}

/// Likewise for a name that the model made up.
fn tool_name(name: &str) -> &str {
    if is_identifier(name, MAX_TOOL_NAME) { name } else { "unknown_tool" }
}

pub(crate) fn is_identifier(text: &str, longest: usize) -> bool {
    (1..=longest).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn is_blank(text: &str) -> bool {
    text.trim_start().is_empty()
}

fn or_nothing(text: &str) -> &str {
    if is_blank(text) { NOTHING } else { text }
}

/// Arguments arrive as JSON text or, from some servers, as the object itself.
fn arguments_text(value: &Value) -> std::borrow::Cow<'_, str> {
    match value {
        Value::Null | Value::String(_) => text(value).into(),
        _ => value.to_string().into(),
    }
}
