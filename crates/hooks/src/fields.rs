//! A tool's arguments and result under the names that scripts expect, and the way back.

use serde_json::{Map, Value, json};
use signoff_protocol::Effect;

/// A tool, one of its arguments, and that argument's common name.
const RENAMED: &[(&str, &str, &str)] = &[
    ("read_file", "path", "file_path"),
    ("read_file", "start_line", "offset"),
    ("read_file", "max_lines", "limit"),
    ("edit_file", "path", "file_path"),
    ("write_file", "path", "file_path"),
    ("grep", "context", "-C"),
    ("run_shell", "timeout_seconds", "timeout"),
    ("explore", "task", "prompt"),
    ("explore", "agent", "subagent_type"),
    ("skill", "name", "skill"),
];

/// The common `timeout` is in milliseconds.
const PER_SECOND: u64 = 1000;

pub(crate) fn to_common(call: ToolCall<'_>) -> Value {
    let Some(arguments) = call.arguments.as_object() else { return call.arguments.clone() };
    let field = |(name, value): (&String, &Value)| {
        let renamed = RENAMED.iter().find(|(tool, own, _)| *tool == call.tool && own == name);
        let value = match (name.as_str(), call.effect) {
            // Scripts take paths to be absolute, and a check on `a/../b` must see `b`.
            ("path", Effect::Read(place) | Effect::Write { place, .. }) => json!(place.named.to_string_lossy()),
            ("timeout_seconds", Effect::Shell { .. }) => {
                json!(value.as_u64().map(|seconds| seconds.saturating_mul(PER_SECOND)))
            }
            _ => value.clone(),
        };
        (renamed.map_or(name.as_str(), |(.., common)| common).to_owned(), value)
    };
    Value::Object(arguments.iter().map(field).collect())
}

pub(crate) fn from_common(call: ToolCall<'_>, input: Map<String, Value>) -> Value {
    let field = |(name, value): (String, Value)| match RENAMED
        .iter()
        .find(|(tool, _, common)| *tool == call.tool && *common == name)
    {
        Some((_, own @ "timeout_seconds", _)) => {
            ((*own).to_owned(), json!(value.as_u64().map(|ms| ms.div_ceil(PER_SECOND))))
        }
        Some((_, own, _)) => ((*own).to_owned(), value),
        None => (name, value),
    };
    Value::Object(input.into_iter().map(field).collect())
}

pub(crate) fn response(call: ToolCall<'_>, output: &str) -> Value {
    match call.effect {
        // A command's two streams are one here, in the order in which it wrote them.
        Effect::Shell { .. } => json!({"output": output, "stdout": output, "stderr": "", "interrupted": false}),
        Effect::Write { place, .. } => json!({"output": output, "filePath": place.named.to_string_lossy()}),
        _ => json!({"output": output}),
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ToolCall<'a> {
    pub id: &'a str,
    pub tool: &'a str,
    pub arguments: &'a Value,
    pub effect: &'a Effect,
}
