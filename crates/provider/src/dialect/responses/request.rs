//! Writes a Responses request. Nothing is stored at the service, so every item is sent again.

use serde::Serialize;
use serde_json::{Value, json};
use signoff_protocol::{Image, Message, Part};

use crate::dialect::{DataUrl, Outgoing, arguments, is_blank, or_nothing, schema, tool_name};
use crate::known::Family;
use crate::quirk::Quirk;

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    max_output_tokens: u64,
    stream: bool,
    store: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Reasoning<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    include: Option<[&'static str; 1]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_key: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_choice: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    instructions: Option<&'a str>,
    input: Vec<Item<'a>>,
}

#[derive(Serialize)]
struct Reasoning<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    summary: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a Value,
    strict: bool,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Vec<Content<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Output<'a>,
    },
    #[serde(untagged)]
    Verbatim(&'a Value),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Output<'a> {
    Text(&'a str),
    WithImages(Vec<Content<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
    OutputText { text: &'a str },
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let tools = out.request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.parameters,
        strict: false,
    });
    let summary = (!out.model.quirks.has(Quirk::NoSummaries)).then_some("auto");
    let reasons = out.effort().is_some() || out.model.family == Family::Gpt;
    let reasoning = Reasoning { effort: out.effort(), summary };
    let format = |given: &Value| json!({"format": {"type": "json_schema", "name": "reply", "schema": given, "strict": schema::is_strict(given)}});
    Body {
        model: &out.model.id,
        max_output_tokens: out.limit,
        stream: true,
        store: false,
        temperature: out.temperature(),
        include: reasons.then_some(["reasoning.encrypted_content"]),
        reasoning: Some(reasoning).filter(|it| reasons && it.effort.or(it.summary).is_some()),
        text: out.request.schema.map(format),
        prompt_cache_key: out.cache_key(),
        tool_choice: out.forbids_calls().then_some("none"),
        tools: tools.collect(),
        instructions: out.system(),
        input: input(out),
    }
}

fn input<'a>(out: &Outgoing<'a>) -> Vec<Item<'a>> {
    let mut input = Vec::with_capacity(out.request.messages.len());
    for message in out.messages() {
        match message {
            Message::User { text, images } => {
                input.push(Item::Message { role: "user", content: content(text, out.images(images)), phase: None });
            }
            Message::Assistant { model, parts } => {
                input.extend(parts.iter().filter_map(|part| item(part, out.is_by(model))));
                // Reasoning is refused without the item that it led to.
                while input.pop_if(|item| matches!(item, Item::Verbatim(_))).is_some() {}
            }
            Message::Tool { call_id, output, images, .. } => {
                let output = match out.images(images) {
                    [] => Output::Text(output),
                    images => Output::WithImages(content(output, images)),
                };
                input.push(Item::FunctionCallOutput { call_id, output });
            }
        }
    }
    input
}

fn content<'a>(text: &'a str, images: &'a [Image]) -> Vec<Content<'a>> {
    let images = images.iter().map(|image| Content::InputImage { image_url: DataUrl(image), detail: "auto" });
    images.chain([Content::InputText { text: or_nothing(text) }]).collect()
}

fn item(part: &Part, is_own: bool) -> Option<Item<'_>> {
    match part {
        Part::Text { text, .. } if is_blank(text) => None,
        Part::Text { text, opaque } => Some(Item::Message {
            role: "assistant",
            content: vec![Content::OutputText { text }],
            phase: opaque.as_ref().filter(|_| is_own).and_then(|opaque| opaque["phase"].as_str()),
        }),
        Part::Reasoning { opaque, .. } => opaque.as_ref().filter(|_| is_own).map(Item::Verbatim),
        Part::Call(call) => Some(Item::FunctionCall {
            call_id: &call.id,
            name: tool_name(&call.name),
            arguments: arguments(call).get(),
        }),
    }
}
