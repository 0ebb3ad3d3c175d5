//! Writes a `streamGenerateContent` request.

use std::borrow::Cow;
use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use signoff_protocol::{Call, Image, Message, Part, calls_of};

use super::schema;
use crate::dialect::{Outgoing, arguments, is_blank, or_nothing, tool_name};

/// Google's stand-in for the signature of a call that another model made.
const UNSIGNED: &str = "skip_thought_signature_validator";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    generation_config: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_config: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    system_instruction: Option<Value>,
    contents: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    parts: Vec<Piece<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Piece<'a> {
    #[serde(flatten)]
    data: Data<'a>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    thought: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    thought_signature: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Data<'a> {
    Text(&'a str),
    #[serde(rename = "inlineData")]
    Inline {
        mime_type: &'a str,
        data: Cow<'a, str>,
    },
    FunctionCall {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        args: &'a RawValue,
    },
    FunctionResponse {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        name: &'a str,
        response: Outcome<'a>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<'a> {
    Output(&'a str),
    Error(&'a str),
}

impl<'a> From<Data<'a>> for Piece<'a> {
    fn from(data: Data<'a>) -> Self {
        Self { data, thought: false, thought_signature: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Generation {
    /// Gemma, and Gemini before 2.5.
    Unthinking,
    /// Gemini 2.5, which thinks within a budget.
    Budgeted,
    /// From Gemini 3 on: levels of thinking, and a signature on every step.
    Current,
}

impl Generation {
    fn of(id: &str) -> Self {
        match id.split_once("gemini-") {
            Some((_, version)) if version.starts_with("2.5") => Self::Budgeted,
            Some((_, version)) if !version.starts_with("1.") && !version.starts_with("2.") => Self::Current,
            _ => Self::Unthinking,
        }
    }
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let generation = Generation::of(&out.model.id);
    let declarations = out.request.tools.iter().map(|tool| {
        let parameters = schema::of_parameters(&tool.parameters);
        json!({"name": tool.name, "description": or_nothing(&tool.description), "parametersJsonSchema": parameters})
    });
    let declarations: Vec<_> = declarations.collect();
    Body {
        generation_config: generation_config(out, generation),
        tool_config: out.forbids_calls().then(|| json!({"functionCallingConfig": {"mode": "NONE"}})),
        tools: (!declarations.is_empty()).then(|| json!([{"functionDeclarations": declarations}])),
        system_instruction: out.system().map(|text| json!({"parts": [{"text": text}]})),
        contents: turns(out, generation),
    }
}

fn generation_config(out: &Outgoing<'_>, generation: Generation) -> Value {
    let mut config = json!({"maxOutputTokens": out.limit});
    let is_current = generation == Generation::Current;
    // Below their own temperature the current models go in circles.
    if let Some(temperature) = out.temperature().filter(|_| !is_current) {
        config["temperature"] = temperature.into();
    }
    // The earlier ones take a schema or tools, and not both.
    if let Some(given) = out.request.schema.filter(|_| is_current || out.request.tools.is_empty()) {
        config["responseMimeType"] = "application/json".into();
        config["responseJsonSchema"] = schema::supported(given);
    }
    if generation != Generation::Unthinking {
        config["thinkingConfig"] = json!({"includeThoughts": true});
        // Every model takes these, while some refuse to think less.
        let (level, budget) = match out.effort() {
            None => return config,
            Some("none" | "minimal") => ("LOW", 512),
            Some("low") => ("LOW", 2048),
            Some("medium") => ("MEDIUM", 8192),
            Some(_) => ("HIGH", 24_576),
        };
        let (key, value) = if is_current { ("thinkingLevel", json!(level)) } else { ("thinkingBudget", json!(budget)) };
        config["thinkingConfig"][key] = value;
    }
    config
}

fn turns<'a>(out: &Outgoing<'a>, generation: Generation) -> Vec<Turn<'a>> {
    let mut turns: Vec<Turn<'a>> = Vec::new();
    let mut messages = out.messages().peekable();
    while let Some(message) = messages.next() {
        match message {
            Message::User { text, images } => turns.push(user(or_nothing(text), out.images(images))),
            Message::Assistant { model, parts } => {
                let is_own = out.is_by(model);
                let pieces = reply(parts, is_own, generation);
                match turns.last_mut().filter(|turn| turn.role == "model") {
                    Some(turn) => turn.parts.extend(pieces),
                    None => turns.push(Turn { role: "model", parts: pieces }),
                }
                let results = std::iter::from_fn(|| messages.next_if(|next| matches!(next, Message::Tool { .. })));
                turns.extend(answers(out, parts, &results.collect::<Vec<_>>(), is_own));
            }
            // Results are taken with their calls.
            Message::Tool { .. } => {}
        }
    }
    turns
}

fn reply(parts: &[Part], is_own: bool, generation: Generation) -> Vec<Piece<'_>> {
    let mut stand_in = (generation == Generation::Current).then_some(UNSIGNED);
    let mut pieces = Vec::new();
    for part in parts {
        let (Part::Text { opaque, .. } | Part::Reasoning { opaque, .. } | Part::Call(Call { opaque, .. })) = part;
        let thought_signature =
            opaque.as_ref().filter(|_| is_own).and_then(|it| it["google"]["thought_signature"].as_str());
        match part {
            Part::Text { text, .. } if !is_blank(text) => {
                pieces.push(Piece { data: Data::Text(text), thought: false, thought_signature });
            }
            // Thoughts are only summaries, which the model needs back for their signatures alone.
            Part::Reasoning { text, .. } if thought_signature.is_some() => {
                pieces.push(Piece { data: Data::Text(text), thought: true, thought_signature });
            }
            Part::Call(call) => {
                let data = Data::FunctionCall {
                    id: given_id(call, is_own),
                    name: tool_name(&call.name),
                    args: arguments(call),
                };
                // Only a reply's first call is signed.
                pieces.push(Piece { data, thought: false, thought_signature: thought_signature.or(stand_in.take()) });
            }
            Part::Text { .. } | Part::Reasoning { .. } => {}
        }
    }
    pieces
}

/// One turn with a response for each call and nothing else, in the calls' order, and then one with the images.
fn answers<'a>(out: &Outgoing<'a>, reply: &'a [Part], results: &[&'a Message], is_own: bool) -> Vec<Turn<'a>> {
    let (mut parts, mut shown) = (Vec::new(), Vec::new());
    for call in calls_of(reply) {
        for &result in results {
            if let Message::Tool { call_id, output, is_error, images, .. } = result
                && *call_id == call.id
            {
                let response = if *is_error { Outcome::Error(output) } else { Outcome::Output(output) };
                let (id, name) = (given_id(call, is_own), tool_name(&call.name));
                parts.push(Piece::from(Data::FunctionResponse { id, name, response }));
                shown.extend(out.images(images));
            }
        }
    }
    let responses = (!parts.is_empty()).then_some(Turn { role: "user", parts });
    responses
        .into_iter()
        .chain((!shown.is_empty()).then(|| user("The images from the results above:", shown)))
        .collect()
}

/// A service that gives no ids refuses them too.
fn given_id(call: &Call, is_own: bool) -> Option<&str> {
    call.opaque.as_ref().filter(|_| is_own)?["id"].as_str()
}

fn user<'a>(text: &'a str, images: impl IntoIterator<Item = &'a Image>) -> Turn<'a> {
    let data = [Data::Text(text)].into_iter().chain(images.into_iter().map(inline));
    Turn { role: "user", parts: data.map(Piece::from).collect() }
}

/// Gemini reads no GIFs, so it gets the first frame of one as a PNG.
fn inline(image: &Image) -> Data<'_> {
    if image.media_type != "image/gif" {
        return Data::Inline { mime_type: &image.media_type, data: Cow::Borrowed(&image.base64) };
    }
    let converted = || {
        let mut png = Cursor::new(Vec::new());
        let frame = image::load_from_memory(&BASE64_STANDARD.decode(&image.base64).ok()?).ok()?;
        frame.write_to(&mut png, image::ImageFormat::Png).ok()?;
        Some(Data::Inline { mime_type: "image/png", data: BASE64_STANDARD.encode(png.into_inner()).into() })
    };
    converted().unwrap_or(Data::Text("(a GIF that cannot be read)"))
}
