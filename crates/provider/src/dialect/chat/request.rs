//! Writes a Chat Completions request.

use serde::Serialize;
use serde_json::{Value, json};
use signoff_protocol::{Image, Message, Part, calls_of};

use crate::dialect::{
    DataUrl, FunctionTool, Joined, Outgoing, arguments, function_tools, or_nothing, schema, tool_name,
};
use crate::known::Family;
use crate::profile::Service;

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
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(&'a str),
    WithImages(Vec<Piece<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Piece<'a> {
    Text { text: &'a str },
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
    id: &'a str,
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
        messages: turns(out),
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
                Turn::Tool { tool_call_id: call_id, content: or_nothing(output) }
            }
        });
        // Results hold only text, and nothing may come between them.
        if !from_tools.is_empty() && !matches!(messages.peek(), Some(Message::Tool { .. })) {
            turns.push(user("The images from the results above:", from_tools.drain(..)));
        }
    }
    turns
}

fn user<'a>(text: &'a str, images: impl IntoIterator<Item = &'a Image>) -> Turn<'a> {
    let piece = |image| Piece::ImageUrl { image_url: Link { url: DataUrl(image) } };
    let mut pieces: Vec<_> = images.into_iter().map(piece).collect();
    if pieces.is_empty() {
        return Turn::User { content: Content::Text(text) };
    }
    pieces.insert(0, Piece::Text { text });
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
        id: &call.id,
        function: Function { name: tool_name(&call.name), arguments: arguments(call).get() },
        extra_content: call.opaque.as_ref().filter(|_| is_own),
    });
    Turn::Assistant { content: Joined::text(parts), reasoning, tool_calls: calls.collect() }
}
