//! JSON Schemas, cut down to what Gemini takes. One tool that it refuses would fail every request.

use serde_json::{Map, Value, json};

use crate::json::{items, text};

/// The keywords that Google lists, but for those that need work.
const KEPT: [&str; 11] = [
    "$id",
    "$anchor",
    "type",
    "format",
    "title",
    "description",
    "minItems",
    "maxItems",
    "minimum",
    "maximum",
    "required",
];

/// A tool's parameters must be an object at the top.
pub(super) fn of_parameters(schema: &Value) -> Value {
    let mut fields = fields(schema);
    fields.retain(|key, _| key != "anyOf");
    if !fields.contains_key("$ref") {
        fields.insert("type".into(), "object".into());
    }
    fields.into()
}

pub(super) fn supported(schema: &Value) -> Value {
    fields(schema).into()
}

fn fields(schema: &Value) -> Map<String, Value> {
    let mut kept = Map::new();
    for (key, value) in merged(schema) {
        let (key, value): (&str, Value) = match (key.as_str(), &value) {
            ("properties", Value::Object(named)) => ("properties", each_named(named)),
            ("$defs" | "definitions", Value::Object(named)) => ("$defs", each_named(named)),
            ("$ref", target) => ("$ref", text(target).replace("#/definitions/", "#/$defs/").into()),
            ("anyOf" | "oneOf", Value::Array(list)) => ("anyOf", list.iter().map(supported).collect()),
            ("items" | "prefixItems", Value::Array(list)) => ("prefixItems", list.iter().map(supported).collect()),
            ("additionalProperties", Value::Bool(_)) => ("additionalProperties", value.clone()),
            (key @ ("items" | "additionalProperties"), _) => (key, supported(&value)),
            ("const", Value::String(_) | Value::Number(_)) => ("enum", json!([value])),
            ("enum", Value::Array(list)) if list.iter().any(|it| it.is_string() || it.is_number()) => {
                ("enum", list.iter().filter(|it| it.is_string() || it.is_number()).cloned().collect())
            }
            (key, _) if KEPT.contains(&key) => (key, value.clone()),
            _ => continue,
        };
        kept.insert(key.to_owned(), value);
    }
    if kept.contains_key("$ref") {
        kept.retain(|key, _| key.starts_with('$'));
    }
    if kept.get("type").is_some_and(|kind| kind == "array") {
        kept.entry("items").or_insert_with(|| json!({}));
    }
    if let Some(required) = kept.get("required") {
        let is_defined = |name: &&Value| kept.get("properties").is_some_and(|all| all.get(text(name)).is_some());
        let required = items(required).iter().filter(is_defined).cloned().collect();
        kept.insert("required".into(), required);
    }
    kept
}

fn each_named(named: &Map<String, Value>) -> Value {
    named.iter().map(|(name, schema)| (name.clone(), supported(schema))).collect()
}

/// The schema's keywords, with those of its `allOf` among them.
fn merged(schema: &Value) -> Map<String, Value> {
    let mut all = schema.as_object().cloned().unwrap_or_default();
    for (key, value) in items(&schema["allOf"]).iter().flat_map(merged) {
        match (key.as_str(), all.get_mut(&key), value) {
            ("properties", Some(Value::Object(known)), Value::Object(more)) => known.extend(more),
            ("required", Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
            (_, Some(_), _) => {}
            (_, None, value) => _ = all.insert(key.clone(), value),
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_keeps_its_shape_in_the_keywords_that_gemini_knows() {
        let given = json!({
            "$schema": "http://json-schema.org/draft-07/schema#",
            "definitions": {"Kind": {"const": "a"}},
            "properties": {
                "const": {"allOf": [{"$ref": "#/definitions/Kind"}], "description": "A kind"},
                "tags": {"type": "array", "uniqueItems": true},
                "size": {"oneOf": [{"enum": [1, null]}, {"type": "number", "exclusiveMinimum": 1}]},
            },
            "allOf": [{"properties": {"any": true}, "required": ["any"]}],
            "required": ["tags", "absent"],
        });
        let expected = json!({
            "type": "object",
            "$defs": {"Kind": {"enum": ["a"]}},
            "properties": {
                "const": {"$ref": "#/$defs/Kind"},
                "tags": {"type": "array", "items": {}},
                "size": {"anyOf": [{"enum": [1]}, {"type": "number"}]},
                "any": {},
            },
            "required": ["tags", "any"],
        });
        assert_eq!(of_parameters(&given), expected);
    }
}
