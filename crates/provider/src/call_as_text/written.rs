//! Reads the calls of a reply that holds nothing else. Beside any words, a call might be an example.

use serde_json::{Map, Value};

/// What chat templates put around calls, and between them.
const WRAPPERS: [&str; 8] = [
    "<tool_call>",
    "</tool_call>",
    "<function_calls>",
    "</function_calls>",
    "[TOOL_CALLS]",
    "<|python_tag|>",
    "<|eom_id|>",
    ";",
];
const ARGUMENT_KEYS: [&str; 4] = ["arguments", "parameters", "input", "args"];

/// A tool's name and its arguments.
type Written = (String, Value);

/// `None` unless all of `text` is whole calls of tools that there are.
pub fn calls_in_text(text: &str, is_tool: &dyn Fn(&str) -> bool) -> Option<Vec<Written>> {
    let (mut rest, mut calls) = (text, Vec::new());
    loop {
        rest = rest.trim_start();
        if let Some(after) = WRAPPERS.iter().find_map(|wrapper| rest.strip_prefix(wrapper)) {
            rest = after;
        } else if rest.starts_with(['{', '[']) {
            match take_json(&mut rest)? {
                Value::Array(list) => calls.extend(list.into_iter().map(from_json).collect::<Option<Vec<_>>>()?),
                one => calls.push(from_json(one)?),
            }
        } else if rest.is_empty() {
            return Some(calls).filter(|calls| !calls.is_empty() && calls.iter().all(|(name, _)| is_tool(name)));
        } else {
            let (name, body) = take_element(&mut rest)?;
            calls.push((name.to_owned(), arguments_in(body)?));
        }
    }
}

fn take_json(rest: &mut &str) -> Option<Value> {
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let value = values.next()?.ok()?;
    *rest = &rest[values.byte_offset()..];
    Some(value)
}

fn from_json(call: Value) -> Option<Written> {
    let Value::Object(mut fields) = call else { return None };
    fields.retain(|key, _| !matches!(key.as_str(), "id" | "type"));
    if fields.len() == 1 {
        return from_json(fields.shift_remove("function")?);
    }
    let name = fields.shift_remove("name")?.as_str()?.to_owned();
    let arguments = ARGUMENT_KEYS.iter().find_map(|key| fields.shift_remove(*key))?;
    fields.is_empty().then_some((name, arguments))
}

/// The name and the body of `<function=NAME>`, `<invoke name="NAME">` or `<NAME>`, and of parameters that are written so.
fn take_element<'a>(rest: &mut &'a str) -> Option<(&'a str, &'a str)> {
    let (opening, after) = rest.trim_start().strip_prefix('<')?.split_once('>')?;
    let (tag, name) = opening.split_once(" name=").or_else(|| opening.split_once('=')).unwrap_or((opening, opening));
    let (body, after) = after.split_once(&format!("</{tag}>"))?;
    *rest = after;
    Some((name.trim_matches(['"', '\'']), body))
}

/// Every value is a string. The tool's schema says what else it stands for.
fn arguments_in(mut body: &str) -> Option<Value> {
    if body.trim_start().starts_with('{') {
        return serde_json::from_str(body).ok();
    }
    let mut arguments = Map::new();
    while !body.trim().is_empty() {
        let (name, value) = take_element(&mut body)?;
        // Templates give each tag a line of its own.
        let value = value.strip_prefix('\n').map_or(value, |value| value.strip_suffix('\n').unwrap_or(value));
        // One whose end was left out has swallowed the next.
        if value.contains("<parameter") || arguments.insert(name.to_owned(), value.into()).is_some() {
            return None;
        }
    }
    Some(arguments.into())
}
