//! Writes a request for `/api/chat`.

use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use signoff_protocol::{Image, Message, calls_of};

use crate::dialect::{FunctionTool, Joined, Outgoing, arguments, function_tools, tool_name};

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    stream: bool,
    /// With either of these on, a prompt that is too long silently loses its start.
    truncate: bool,
    shift: bool,
    options: Options,
    #[serde(skip_serializing_if = "Option::is_none")]
    think: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format: Option<&'a Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FunctionTool<'a>>,
    messages: Vec<Turn<'a>>,
}

#[derive(Serialize)]
struct Options {
    num_ctx: u64,
    num_predict: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    temperature: Option<f32>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum Turn<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<&'a str>,
    },
    Assistant {
        content: Joined<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        thinking: Option<Joined<'a>>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall<'a>>,
    },
    Tool {
        tool_call_id: &'a str,
        tool_name: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        images: Vec<&'a str>,
    },
}

#[derive(Serialize)]
struct ToolCall<'a> {
    id: &'a str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    arguments: &'a RawValue,
}

pub(crate) fn body<'a>(out: &Outgoing<'a>) -> impl Serialize + 'a {
    let think = |effort: &str| match effort {
        "none" => Value::from(false),
        "minimal" | "low" => "low".into(),
        "medium" => "medium".into(),
        _ => "high".into(),
    };
    let system = out.system().map(|content| Turn::System { content });
    Body {
        model: &out.model.id,
        stream: true,
        truncate: false,
        shift: false,
        options: Options { num_ctx: out.model.window, num_predict: out.limit, temperature: out.temperature() },
        think: out.effort().map(think),
        format: out.request.schema,
        tools: function_tools(if out.forbids_calls() { &[] } else { out.request.tools }),
        messages: system.into_iter().chain(out.messages().map(|message| turn(out, message))).collect(),
    }
}

fn turn<'a>(out: &Outgoing<'a>, message: &'a Message) -> Turn<'a> {
    let encoded = |images: &'a [Image]| out.images(images).iter().map(|image| image.base64.as_str()).collect();
    match message {
        Message::User { text, images } => Turn::User { content: text, images: encoded(images) },
        Message::Assistant { model, parts } => {
            let calls = calls_of(parts).map(|call| ToolCall {
                id: &call.id,
                function: Function { name: tool_name(&call.name), arguments: arguments(call) },
            });
            let thinking = out.is_by(model).then(|| Joined::reasoning(parts));
            Turn::Assistant { content: Joined::text(parts), thinking, tool_calls: calls.collect() }
        }
        Message::Tool { call_id, tool, output, images, .. } => {
            Turn::Tool { tool_call_id: call_id, tool_name: tool_name(tool), content: output, images: encoded(images) }
        }
    }
}
