//! Writes a Chat Completions request.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;
use serde_json::{Value, json};
use signoff_protocol::{Image, Message, Part, calls_of};

use crate::dialect::{
    DataUrl, FunctionTool, Joined, Outgoing, arguments, function_tools, or_nothing, schema, tool_name,
};
use crate::known::Family;
use crate::profile::Service;
use crate::quirk::Quirk;

/// Mistral's length for a call's id.
const SHORT_ID: usize = 9;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    #[serde(flatten)]
    limit: Limit,
    stream: bool,
    stream_options: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response_format: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FunctionTool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Limit {
    MaxTokens(u64),
    MaxCompletionTokens(u64),
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: Content<'a>,
    },
    Assistant {
        content: Joined<'a>,
        #[serde(flatten)]
        reasoning: Option<Thought<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall<'a>>,
    },
    /// A reply that the model never gave, for a server that demands one.
    #[serde(rename = "assistant")]
    Filler {
        content: &'static str,
    },
    Tool {
        tool_call_id: Cow<'a, str>,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    WithImages(Vec<Piece<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Piece<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Link<'a> },
}

#[derive(Serialize)]
struct Link<'a> {
    url: DataUrl<'a>,
}

/// Reasoning goes back under the name that it came with, since servers refuse each other's.
#[derive(Serialize)]
enum Thought<'a> {
    #[serde(rename = "reasoning")]
    Plain(Joined<'a>),
    #[serde(rename = "reasoning_content")]
    Content(Joined<'a>),
    #[serde(rename = "reasoning_details")]
    Details(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct ToolCall<'a> {
    id: Cow<'a, str>,
    function: Function<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a str,
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let (is_gpt, is_routed) = (out.model.family == Family::Gpt, out.model.service == Service::OpenRouter);
    let is_claude = matches!(out.model.family, Family::Claude | Family::EarlyClaude);
    let format = |given: &Value| {
        let schema = json!({"name": "reply", "schema": given, "strict": schema::is_strict(given)});
        json!({"type": "json_schema", "json_schema": schema})
    };
    Body {
        model: &out.model.id,
        limit: if is_gpt { Limit::MaxCompletionTokens(out.limit) } else { Limit::MaxTokens(out.limit) },
        stream: true,
        stream_options: json!({"include_usage": true}),
        temperature: out.temperature(),
        reasoning_effort: out.effort(),
        response_format: out.request.schema.map(format),
        // Other servers cache by prefix unasked, and some refuse fields that they do not know.
        prompt_cache_key: out.cache_key().filter(|_| is_gpt || is_routed),
        cache_control: (is_routed && is_claude).then(|| json!({"type": "ephemeral"})),
        tool_choice: out.forbids_calls().then_some("none"),
        tools: function_tools(out.request.tools),
        messages: in_demanded_order(out, turns(out)),
    }
}

fn turns<'a>(out: &Outgoing<'a>) -> Vec<Turn<'a>> {
    let mut turns = Vec::with_capacity(out.request.messages.len() + 1);
    turns.extend(out.system().map(|content| Turn::System { content }));
    let mut messages = out.messages().peekable();
    let mut from_tools: Vec<&Image> = Vec::new();
    while let Some(message) = messages.next() {
        turns.push(match message {
            Message::User { text, images } => user(or_nothing(text), out.images(images)),
            Message::Assistant { model, parts } => assistant(out, parts, out.is_by(model)),
            Message::Tool { call_id, output, images, .. } => {
                from_tools.extend(out.images(images));
                Turn::Tool { tool_call_id: wire_id(out, call_id), content: or_nothing(output) }
            }
        });
        // Results hold only text, and nothing may come between them.
        if !from_tools.is_empty() && !matches!(messages.peek(), Some(Message::Tool { .. })) {
            turns.push(user("The images from the results above:", from_tools.drain(..)));
        }
    }
    turns
}

/// Reminders and steering are the user's messages too, and come where some chat templates allow none.
fn in_demanded_order<'a>(out: &Outgoing<'a>, turns: Vec<Turn<'a>>) -> Vec<Turn<'a>> {
    let alternates = out.model.quirks.has(Quirk::AlternatingRoles);
    let needs_filler = alternates || out.model.quirks.has(Quirk::ReplyAfterResults);
    let mut ordered = Vec::with_capacity(turns.len());
    for turn in turns {
        match (ordered.last_mut(), turn) {
            (Some(Turn::User { content }), Turn::User { content: more }) if alternates => content.append(more),
            (Some(Turn::Tool { .. }), turn @ Turn::User { .. }) if needs_filler => {
                ordered.extend([Turn::Filler { content: "I have the results." }, turn]);
            }
            (_, turn) => ordered.push(turn),
        }
    }
    ordered
}

impl<'a> Content<'a> {
    fn append(&mut self, more: Self) {
        *self = match (std::mem::replace(self, Self::WithImages(Vec::new())), more) {
            (Self::Text(first), Self::Text(second)) => Self::Text(format!("{first}\n\n{second}").into()),
            (first, second) => Self::WithImages(first.into_pieces().into_iter().chain(second.into_pieces()).collect()),
        };
    }

    fn into_pieces(self) -> Vec<Piece<'a>> {
        match self {
            Self::Text(text) => vec![Piece::Text { text }],
            Self::WithImages(pieces) => pieces,
        }
    }
}

/// The history may hold any service's ids. Each is shortened the same way every time, which keeps the cache.
fn wire_id<'a>(out: &Outgoing<'a>, id: &'a str) -> Cow<'a, str> {
    let is_short = id.len() == SHORT_ID && id.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if is_short || !out.model.quirks.has(Quirk::ShortCallIds) {
        return id.into();
    }
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    let digits = std::iter::successors(Some(hasher.finish()), |rest| Some(rest / 36)).take(SHORT_ID);
    digits.filter_map(|rest| char::from_digit((rest % 36) as u32, 36)).collect::<String>().into()
}

fn user<'a>(text: &'a str, images: impl IntoIterator<Item = &'a Image>) -> Turn<'a> {
    let piece = |image| Piece::ImageUrl { image_url: Link { url: DataUrl(image) } };
    let mut pieces: Vec<_> = images.into_iter().map(piece).collect();
    if pieces.is_empty() {
        return Turn::User { content: Content::Text(text.into()) };
    }
    pieces.insert(0, Piece::Text { text: text.into() });
    Turn::User { content: Content::WithImages(pieces) }
}

fn assistant<'a>(out: &Outgoing<'a>, parts: &'a [Part], is_own: bool) -> Turn<'a> {
    let opaque = parts.iter().find_map(|part| match part {
        Part::Reasoning { opaque, .. } if is_own => opaque.as_ref(),
        _ => None,
    });
    let reasoning = match opaque {
        Some(details @ Value::Array(_)) => Some(Thought::Details(details)),
        Some(field) if field == "reasoning" => Some(Thought::Plain(Joined::reasoning(parts))),
        Some(_) => Some(Thought::Content(Joined::reasoning(parts))),
        // DeepSeek wants the field on every reply.
        None => (out.model.service == Service::DeepSeek).then(|| Thought::Content(Joined::reasoning(&[]))),
    };
    let calls = calls_of(parts).map(|call| ToolCall {
        id: wire_id(out, &call.id),
        function: Function { name: tool_name(&call.name), arguments: arguments(call).get() },
        extra_content: call.opaque.as_ref().filter(|_| is_own),
    });
    let is_mute = out.model.quirks.has(Quirk::CallsWithoutText) && calls_of(parts).next().is_some();
    Turn::Assistant { content: Joined::text(if is_mute { &[] } else { parts }), reasoning, tool_calls: calls.collect() }
}
