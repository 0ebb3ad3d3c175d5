//! A correct call of a tool, made from its schema.

use serde_json::{Map, Value};

use super::conform::{forms, items, types};

/// Deeper than this, an example teaches nothing, and a schema may be referring to itself.
const MAX_DEPTH: usize = 4;

/// A sentence that shows the arguments which the tool needs, and names the others.
pub fn correct_call(tool: &str, schema: &Value) -> String {
    let example = example("", schema, schema, 0);
    let all = schema["properties"].as_object().into_iter().flat_map(Map::keys);
    let optional: Vec<&str> = all.filter(|name| example.get(name.as_str()).is_none()).map(String::as_str).collect();
    let more = if optional.is_empty() { String::new() } else { format!(" It also takes {}.", optional.join(", ")) };
    format!("A correct call of {tool} has arguments like {example}.{more}")
}

fn example(name: &str, schema: &Value, root: &Value, depth: usize) -> Value {
    let Some(form) = forms(schema, root).into_iter().next().filter(|_| depth <= MAX_DEPTH) else { return Value::Null };
    let choices = items(&form["enum"]);
    // Most targets of a plan exist.
    if let Some(choice) = choices.iter().find(|choice| *choice == "modify").or(choices.first()) {
        return choice.clone();
    }
    match types(form).first().copied() {
        Some("object") => {
            let required = items(&form["required"]).iter().filter_map(Value::as_str);
            // `write_file` needs one of two arguments, which its schema cannot say.
            let usual = form["properties"].get("content_brief").map(|_| "content");
            let field = |name: &str| (name.to_owned(), example(name, &form["properties"][name], root, depth + 1));
            Value::Object(required.chain(usual).map(field).collect())
        }
        Some("array") => vec![example(name, &form["items"], root, depth + 1)].into(),
        Some("integer" | "number") => 1.into(),
        Some("boolean") => true.into(),
        _ => format!("<{name}>").into(),
    }
}
