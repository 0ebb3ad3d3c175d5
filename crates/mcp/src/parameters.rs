//! Parameters under names that every provider takes. Anthropic refuses a whole request for one `$top` or `ids[]`.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

const MAX_NAME_BYTES: usize = 64;
/// Keywords that hold a schema or a list of them, and those that hold schemas by name.
const UNIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
const NESTED: [&str; 7] = ["items", "prefixItems", "additionalProperties", "not", "if", "then", "else"];
const NAMED: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];

/// What it takes to give a server its own names back.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Aliases {
    /// The server's name, and ours.
    pairs: Vec<(String, String)>,
    /// As the server wrote it.
    schema: Value,
}

impl Aliases {
    /// Renames each parameter of `schema` that needs it, at any depth.
    pub fn introduce(schema: &mut Value) -> Self {
        let mut taken = BTreeSet::new();
        visit(schema, &mut |fields| {
            taken.extend(fields.get("properties").and_then(Value::as_object).into_iter().flat_map(Map::keys).cloned());
        });
        let unfit: Vec<String> = taken.iter().filter(|name| !is_fit(name)).cloned().collect();
        if unfit.is_empty() {
            return Self::default();
        }
        let pairs = unfit.into_iter().map(|own| (own.clone(), new_alias(&own, &mut taken))).collect();
        let aliases = Self { pairs, schema: schema.clone() };
        visit(schema, &mut |fields| aliases.rename_in(fields));
        aliases
    }

    /// The arguments as the server names them. Keys that its schema does not declare are data, and stay.
    pub fn restore(&self, arguments: Map<String, Value>) -> Map<String, Value> {
        if self.pairs.is_empty() { arguments } else { self.restore_fields(arguments, &self.expand(vec![&self.schema])) }
    }

    fn alias_of(&self, name: &str) -> Option<&str> {
        self.pairs.iter().find(|(own, _)| own == name).map(|(_, alias)| alias.as_str())
    }

    fn rename_in(&self, fields: &mut Map<String, Value>) {
        if let Some(Value::Object(properties)) = fields.get_mut("properties") {
            let renamed = |(name, mut property): (String, Value)| {
                let Some(alias) = self.alias_of(&name) else { return (name, property) };
                // The tool's description speaks of it by its own name.
                if property.is_object() {
                    let about = property["description"].as_str().unwrap_or_default();
                    property["description"] = format!("`{name}`. {about}").trim_end().into();
                }
                (alias.to_owned(), property)
            };
            *properties = std::mem::take(properties).into_iter().map(renamed).collect();
        }
        for name in fields.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(alias) = name.as_str().and_then(|name| self.alias_of(name)) {
                *name = alias.into();
            }
        }
        if let Some(Value::String(pointer)) = fields.get_mut("$ref") {
            let mut steps: Vec<&str> = pointer.split('/').collect();
            for index in 1..steps.len() {
                if steps[index - 1] == "properties" {
                    steps[index] = self.alias_of(steps[index]).unwrap_or(steps[index]);
                }
            }
            *pointer = steps.join("/");
        }
    }

    fn restore_fields(&self, fields: Map<String, Value>, schemas: &[&Value]) -> Map<String, Value> {
        let declared = |name: &str| schemas.iter().filter_map(|it| it["properties"].get(name)).collect::<Vec<_>>();
        let restored = |(key, value): (String, Value)| {
            let pair = self.pairs.iter().find(|(own, alias)| *alias == key && !declared(own).is_empty());
            let key = pair.map_or(key, |(own, _)| own.clone());
            let mut inner = declared(&key);
            if inner.is_empty() {
                inner.extend(schemas.iter().filter_map(|it| it.get("additionalProperties")));
                inner.extend(schemas.iter().filter_map(|it| it["patternProperties"].as_object()).flat_map(Map::values));
            }
            (key, self.restore_value(value, inner))
        };
        fields.into_iter().map(restored).collect()
    }

    fn restore_value(&self, value: Value, schemas: Vec<&Value>) -> Value {
        let schemas = self.expand(schemas);
        match value {
            Value::Object(fields) => self.restore_fields(fields, &schemas).into(),
            Value::Array(items) => {
                let of_items = || schemas.iter().flat_map(|it| [&it["items"], &it["prefixItems"]]).flat_map(each);
                items.into_iter().map(|item| self.restore_value(item, of_items().collect())).collect()
            }
            other => other,
        }
    }

    /// With all that they refer to or choose among. Each comes once, since references may go in a circle.
    fn expand<'a>(&'a self, mut open: Vec<&'a Value>) -> Vec<&'a Value> {
        let mut all: Vec<&Value> = Vec::new();
        while let Some(schema) = open.pop() {
            if schema.is_object() && !all.iter().any(|known| std::ptr::eq(*known, schema)) {
                all.push(schema);
                open.extend(UNIONS.into_iter().chain(["then", "else"]).flat_map(|keyword| each(&schema[keyword])));
                open.extend(
                    schema["$ref"].as_str().and_then(|pointer| self.schema.pointer(pointer.strip_prefix('#')?)),
                );
            }
        }
        all
    }
}

fn each(schemas: &Value) -> &[Value] {
    schemas.as_array().map_or(std::slice::from_ref(schemas), Vec::as_slice)
}

/// Calls `act` on a schema and on each within it, but not on data such as defaults and examples.
fn visit(schema: &mut Value, act: &mut impl FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|schema| visit(schema, act)),
        Value::Object(fields) => {
            act(fields);
            for (keyword, inner) in fields {
                if UNIONS.contains(&keyword.as_str()) || NESTED.contains(&keyword.as_str()) {
                    visit(inner, act);
                } else if let (true, Value::Object(named)) = (NAMED.contains(&keyword.as_str()), inner) {
                    named.values_mut().for_each(|schema| visit(schema, act));
                }
            }
        }
        _ => {}
    }
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

fn is_fit(name: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_allowed)
}

fn new_alias(own: &str, taken: &mut BTreeSet<String>) -> String {
    let words: Vec<&str> = own.split(|c| !is_allowed(c)).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "parameter".to_owned() } else { words.join("_") };
    let with = |suffix: String| format!("{}{suffix}", &stem[..stem.len().min(MAX_NAME_BYTES - suffix.len())]);
    let (mut alias, mut number) = (with(String::new()), 1);
    while !taken.insert(alias.clone()) {
        number += 1;
        alias = with(format!("_{number}"));
    }
    alias
}
