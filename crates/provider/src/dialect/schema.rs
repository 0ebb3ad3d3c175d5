//! JSON Schemas, as far as each service takes them.

use std::borrow::Cow;

use serde_json::Value;

use crate::json::items;

const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const BOUNDS: [&str; 7] = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"];

/// Anthropic refuses a union at the top of a tool's schema, and one such MCP tool would fail every request.
pub(super) fn without_top_union(schema: &Value) -> Cow<'_, Value> {
    let mut schema = Cow::Borrowed(schema);
    if UNIONS.iter().any(|union| schema.get(union).is_some())
        && let Some(fields) = schema.to_mut().as_object_mut()
    {
        fields.retain(|key, _| !UNIONS.contains(&key.as_str()));
    }
    schema
}

/// Anthropic enforces a schema only if its objects are closed and it has no bounds.
pub(super) fn closed(mut schema: Value) -> Value {
    let Some(fields) = schema.as_object_mut() else { return schema };
    fields.retain(|key, _| !BOUNDS.contains(&key.as_str()));
    if fields.contains_key("properties") {
        fields.insert("additionalProperties".into(), false.into());
    }
    for (key, value) in fields {
        let children: Vec<&mut Value> = match (key.as_str(), value) {
            ("properties" | "$defs", Value::Object(named)) => named.values_mut().collect(),
            ("anyOf" | "oneOf" | "allOf", Value::Array(choices)) => choices.iter_mut().collect(),
            ("items", item) => vec![item],
            _ => continue,
        };
        children.into_iter().for_each(|child| *child = closed(child.take()));
    }
    schema
}

/// OpenAI enforces a schema only if its objects are closed and have no optional field. Any other is a hint.
pub(super) fn is_strict(schema: &Value) -> bool {
    match schema {
        Value::Array(list) => list.iter().all(is_strict),
        Value::Object(fields) => {
            let is_closed = schema["properties"].as_object().is_none_or(|properties| {
                schema["additionalProperties"] == false && items(&schema["required"]).len() == properties.len()
            });
            is_closed && fields.values().all(is_strict)
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn closing_a_schema_drops_bounds_but_not_fields_of_that_name() {
        let item = json!({"properties": {"minimum": {"type": "integer", "minimum": 1}}, "required": ["minimum"]});
        let open = json!({"type": "array", "maxItems": 3, "items": item});
        let item = json!({
            "properties": {"minimum": {"type": "integer"}}, "required": ["minimum"], "additionalProperties": false,
        });
        assert!(!is_strict(&open));
        assert_eq!(closed(open), json!({"type": "array", "items": item}));
        assert!(is_strict(&item));
    }
}
