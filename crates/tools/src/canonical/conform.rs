//! Giving arguments the names and types that a schema asks for, wherever that loses nothing.

use serde_json::{Map, Number, Value};

use super::Surroundings;
use super::words::{self, NOTHING, REMARKS, VERBATIM, is_among, is_same};

/// A schema may refer to itself, so references and unions are followed only this far.
const MAX_INDIRECTIONS: usize = 8;

/// Whose schema it is.
#[derive(Clone, Copy)]
pub(super) enum Owner<'a> {
    Signoff(Surroundings<'a>),
    /// Its strings may mean anything, and it may take arguments that it does not list.
    Server,
}

pub(super) struct Conformer<'a> {
    pub owner: Owner<'a>,
    /// What `$ref` points into.
    pub root: &'a Value,
    pub unused: &'a mut Vec<String>,
    pub problems: &'a mut Vec<String>,
}

impl<'a> Conformer<'a> {
    pub fn object(&mut self, fields: &mut Map<String, Value>, schema: &'a Value) {
        let Some(properties) = schema["properties"].as_object() else { return };
        let required = || items(&schema["required"]).iter().filter_map(Value::as_str);
        self.rename(fields, properties);
        fields.retain(|key, value| match properties.get(key) {
            Some(property) => !self.is_left_out(key, value, property, required().any(|name| name == key)),
            None => !(self.is_own() && says_nothing(value)),
        });
        for (key, value) in fields.iter_mut() {
            if let Some(property) = properties.get(key) {
                self.value(key, value, property);
            }
        }
        if self.is_own() {
            let is_remark = |key: &&String| !properties.contains_key(*key) && is_among(key, REMARKS);
            for key in fields.keys().filter(is_remark).cloned().collect::<Vec<_>>() {
                fields.shift_remove(&key);
                self.unused.push(key);
            }
        } else {
            let missing = required().filter(|name| !fields.contains_key(*name));
            self.problems.extend(missing.map(|name| format!("`{name}` is missing")));
        }
    }

    fn is_own(&self) -> bool {
        matches!(self.owner, Owner::Signoff(_))
    }

    /// An argument that is there under two names, with two values, keeps both.
    fn rename(&self, fields: &mut Map<String, Value>, properties: &Map<String, Value>) {
        for key in fields.keys().filter(|key| !properties.contains_key(*key)).cloned().collect::<Vec<_>>() {
            let by_meaning = || properties.keys().find(|own| self.is_own() && words::means_argument(&key, own));
            let Some(own) = properties.keys().find(|own| is_same(own, &key)).or_else(by_meaning) else { continue };
            let is_free = fields.get(own).is_none_or(|given| given.is_null() || *given == fields[&key]);
            if is_free && let Some(value) = fields.shift_remove(&key) {
                fields.insert(own.clone(), value);
            }
        }
    }

    fn is_left_out(&self, key: &str, value: &Value, schema: &'a Value, is_required: bool) -> bool {
        let forms = self.forms(schema);
        let fits = forms.iter().any(|form| fits(value, form));
        match (value, self.owner) {
            (Value::Null, Owner::Signoff(_)) => true,
            _ if is_required => false,
            (Value::String(word), Owner::Signoff(around)) if fits => {
                let is_a_name = || around.has_file(word) || around.agents.contains(&word.as_str());
                !is_among(key, VERBATIM) && says_nothing(value) && (word.is_empty() || !is_a_name())
            }
            (Value::Bool(false), Owner::Signoff(_)) => !fits,
            _ => !fits && says_nothing(value),
        }
    }

    fn value(&mut self, key: &str, value: &mut Value, schema: &'a Value) {
        let forms = self.forms(schema);
        let form = match forms.iter().find(|form| fits(value, form)) {
            Some(form) => *form,
            None => match forms.iter().find_map(|form| Some((*form, self.converted(key, value, form)?))) {
                Some((form, converted)) => {
                    *value = converted;
                    form
                }
                None => {
                    let wanted: Vec<_> = forms.iter().map(|form| in_words(form)).collect();
                    return self.problems.push(format!("`{key}` must be {}", wanted.join(" or ")));
                }
            },
        };
        // With two forms of object or list to choose from, either might be meant.
        if forms.iter().filter(|form| fits(value, form)).count() > 1 {
            return;
        }
        match value {
            Value::Object(fields) => self.object(fields, form),
            Value::Array(list) => {
                list.retain(|item| !(self.is_own() && item.is_null()));
                list.iter_mut().for_each(|item| self.value(key, item, &form["items"]));
            }
            _ => {}
        }
    }

    fn converted(&self, key: &str, value: &Value, form: &Value) -> Option<Value> {
        if let (Some(choices), Some(word)) = (form["enum"].as_array(), value.as_str()) {
            let is_meant = |own: &str| is_same(own, word) || (self.is_own() && words::means_value(word, own));
            let mut meant = choices.iter().filter(|choice| choice.as_str().is_some_and(is_meant));
            if let (Some(only), None) = (meant.next(), meant.next()) {
                return Some(only.clone());
            }
        }
        let converted = types(form).into_iter().find_map(|kind| match (kind, value) {
            ("integer", _) => as_integer(value).map(Value::from),
            ("number", Value::String(text)) => text.trim().parse::<Number>().ok().map(Value::from),
            ("boolean", _) => as_boolean(value).map(Value::from),
            ("string", Value::Number(number)) if !number.is_f64() => Some(number.to_string().into()),
            ("string", Value::Bool(truth)) if !is_among(key, VERBATIM) => Some(truth.to_string().into()),
            ("string", Value::Array(list)) if self.is_own() && !is_among(key, VERBATIM) => {
                let lines: Vec<&str> = list.iter().map(Value::as_str).collect::<Option<_>>()?;
                (lines.len() == 1 || key == "instructions").then(|| lines.join("\n").into())
            }
            ("array", _) => as_list(value).map(Value::from),
            ("object", _) => as_object(value).or_else(|| self.spelt_out(value, form)).map(Value::from),
            _ => None,
        });
        converted.filter(|converted| fits(converted, form))
    }

    /// A lone string in the place of an object is its first field: a target's path, or a todo's text.
    fn spelt_out(&self, value: &Value, form: &Value) -> Option<Map<String, Value>> {
        let text = value.as_str().filter(|text| self.is_own() && !looks_like_json(text))?;
        Some(Map::from_iter([(form["required"][0].as_str()?.to_owned(), text.into())]))
    }

    fn forms(&self, schema: &'a Value) -> Vec<&'a Value> {
        forms(schema, self.root)
    }
}

/// The plain schemas that `schema` allows, with references followed and unions spread out.
pub(super) fn forms<'a>(schema: &'a Value, root: &'a Value) -> Vec<&'a Value> {
    /// More than a real union has. It keeps one that refers to itself from growing without end.
    const MAX_FORMS: usize = 64;
    let spread = |schema: &'a Value| {
        let target = schema["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        let union = ["anyOf", "oneOf"].into_iter().map(|key| items(&schema[key])).find(|union| !union.is_empty());
        match (target, union, items(&schema["allOf"])) {
            (Some(only), ..) | (_, _, [only]) => vec![only],
            (_, Some(union), _) if schema.get("type").is_none() => union.iter().collect(),
            _ => vec![schema],
        }
    };
    (0..MAX_INDIRECTIONS).fold(vec![schema], |forms, _| forms.into_iter().flat_map(&spread).take(MAX_FORMS).collect())
}

pub(super) fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn types(form: &Value) -> Vec<&str> {
    items(&form["type"]).iter().chain([&form["type"]]).filter_map(Value::as_str).collect()
}

/// By its type and the choices alone. What is inside is not looked at.
fn fits(value: &Value, form: &Value) -> bool {
    let is_of = |kind: &&str| match value {
        Value::Null => *kind == "null" || form["nullable"] == true,
        Value::Bool(_) => *kind == "boolean",
        Value::Number(number) => *kind == "number" || (*kind == "integer" && !number.is_f64()),
        Value::String(_) => *kind == "string",
        Value::Array(_) => *kind == "array",
        Value::Object(_) => *kind == "object",
    };
    let types = types(form);
    (types.is_empty() || types.iter().any(is_of)) && form["enum"].as_array().is_none_or(|all| all.contains(value))
}

fn in_words(form: &Value) -> String {
    let words: Vec<_> = match form["enum"].as_array() {
        Some(choices) => choices.iter().map(Value::to_string).collect(),
        None => types(form).into_iter().map(|kind| format!("a JSON {kind}")).collect(),
    };
    words.join(" or ")
}

pub(super) fn says_nothing(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(word) => NOTHING.iter().any(|nothing| nothing.eq_ignore_ascii_case(word.trim())),
        Value::Array(list) => list.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

pub(super) fn as_integer(value: &Value) -> Option<i64> {
    /// Up to here, a float holds every whole number.
    const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
    let number = match value {
        Value::Number(number) => number.clone(),
        Value::String(text) => text.trim().parse().ok()?,
        _ => return None,
    };
    let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < EXACT);
    number.as_i64().or(whole.map(|float| float as i64))
}

pub(super) fn as_boolean(value: &Value) -> Option<bool> {
    let word = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    match word.as_str() {
        "true" | "yes" | "1" => Some(true),
        "false" | "no" | "0" => Some(false),
        _ => None,
    }
}

pub(super) fn as_text(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// A list, one written in a string, or a lone item.
pub(super) fn as_list(value: &Value) -> Option<Vec<Value>> {
    match value {
        Value::Null => None,
        Value::Array(list) => Some(list.clone()),
        Value::String(text) => match decoded(text) {
            Some(Value::Array(list)) => Some(list),
            Some(object @ Value::Object(_)) => Some(vec![object]),
            _ => (!looks_like_json(text)).then(|| vec![value.clone()]),
        },
        item => Some(vec![item.clone()]),
    }
}

pub(super) fn as_object(value: &Value) -> Option<Map<String, Value>> {
    match value {
        Value::Object(fields) => Some(fields.clone()),
        Value::String(text) => decoded(text)?.as_object().cloned(),
        _ => None,
    }
}

/// JSON, or Python's way to print the same where no quote or escape inside leaves a doubt.
fn decoded(text: &str) -> Option<Value> {
    let as_python = || serde_json::from_str(&text.replace('\'', "\"")).ok().filter(|_| !text.contains(['"', '\\']));
    serde_json::from_str(text).ok().or_else(as_python)
}

/// Tells a broken list from a command such as `[ -f a ]`.
fn looks_like_json(text: &str) -> bool {
    let rest = text.trim_start().strip_prefix(['[', '{']).filter(|rest| !rest.starts_with(' '));
    rest.is_some_and(|rest| rest.trim_start().starts_with(['"', '\'', '{']))
}
