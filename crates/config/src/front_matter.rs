//! Markdown with a YAML header, as skills, commands, agents and rules are written.

use serde_json::{Map, Value};

pub(crate) struct Document<'a> {
    fields: Map<String, Value>,
    pub body: &'a str,
    /// It starts a header and never ends it.
    pub is_unclosed: bool,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some((line.trim_end() == "---", *end - line.len(), *end))
        });
        let Some((true, _, start)) = lines.next() else {
            return Self { fields: Map::new(), body: text, is_unclosed: false };
        };
        let Some((_, end, body)) = lines.find(|(is_rule, ..)| *is_rule) else {
            return Self { fields: Map::new(), body: text[start..].trim(), is_unclosed: true };
        };
        let header = &text[start..end];
        // Other agents accept headers that are not quite YAML, such as `argument-hint: [a] [b]`, so many exist.
        let strict = serde_saphyr::from_str::<Map<String, Value>>(header).ok();
        let fields = strict.filter(|it| it.keys().all(|key| is_key(key))).unwrap_or_else(|| loose_fields(header));
        Self { fields, body: text[body..].trim(), is_unclosed: false }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.fields.keys().map(String::as_str)
    }

    pub fn text(&self, key: &str) -> Option<String> {
        Some(plain(self.fields.get(key)?)).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        match self.text(key)?.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Some(true),
            "false" | "no" | "off" | "0" => Some(false),
            _ => None,
        }
    }

    /// A YAML list, or text with commas or spaces between its items: `Read, Bash(git add *)`.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        self.items(key, |c| c == ',' || c.is_whitespace())
    }

    /// A YAML list, or text with commas between its items: `src/*.{ts,tsx}, my docs/**`.
    pub fn patterns(&self, key: &str) -> Option<Vec<String>> {
        self.items(key, |c| c == ',')
    }

    fn items(&self, key: &str, is_separator: fn(char) -> bool) -> Option<Vec<String>> {
        let text = match self.fields.get(key)? {
            Value::Array(items) => return Some(items.iter().map(plain).collect()),
            other => other.as_str()?.trim(),
        };
        let text = text.strip_prefix('[').and_then(|inside| inside.strip_suffix(']')).unwrap_or(text);
        let mut depth = 0;
        let items = text.split(|c: char| {
            depth += i32::from(matches!(c, '(' | '{')) - i32::from(matches!(c, ')' | '}'));
            depth == 0 && is_separator(c)
        });
        Some(items.map(unquoted).filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    /// `model`, if it names one as `PROVIDER/NAME`. Other agents' short names mean the session's model.
    pub fn model(&self) -> Option<String> {
        self.text("model").filter(|model| model.contains('/'))
    }
}

/// Reads each field by itself, from its key to the next, so that a faulty one spoils no other.
fn loose_fields(header: &str) -> Map<String, Value> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let lines = header.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#'));
    let margin = lines.clone().next().map_or(0, indent);
    let mut fields: Vec<(&str, Vec<&str>)> = Vec::new();
    for line in lines {
        match (line.split_once(':').filter(|(key, _)| indent(line) <= margin && is_key(key)), fields.last_mut()) {
            (Some((key, rest)), _) => fields.push((key.trim(), vec![rest.trim()])),
            (None, Some((_, lines))) => lines.push(line),
            (None, None) => {}
        }
    }
    fields.into_iter().map(|(key, lines)| (key.to_owned(), loose_value(&lines))).collect()
}

fn is_key(text: &str) -> bool {
    text.trim().chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}

/// `lines` starts with the rest of the key's own line.
fn loose_value(lines: &[&str]) -> Value {
    if let Ok(mut field) = serde_saphyr::from_str::<Map<String, Value>>(&format!("key: {}\n", lines.join("\n")))
        && field.len() == 1
    {
        return field.remove("key").unwrap_or_default();
    }
    let starts_block = |line: &&str| line.trim_matches(['|', '>', '-', '+']).is_empty();
    let lines: Vec<_> = lines.iter().map(|line| line.trim()).skip_while(starts_block).collect();
    match lines.iter().map(|line| line.strip_prefix("- ").map(unquoted)).collect::<Option<Vec<_>>>() {
        Some(items) => items.into(),
        None => unquoted(&lines.join(" ")).into(),
    }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    let inside = |quote: char| text.strip_prefix(quote)?.strip_suffix(quote);
    // In `"a", "b"` the outer quotes are no pair.
    let whole = |quote: char| inside(quote).filter(|inside| !inside.contains(&format!("{quote},")));
    whole('"').or_else(|| whole('\'')).unwrap_or(text)
}

/// A value as its author meant it, where YAML took `[file]` for a list or `Use when: late` for a table.
fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.trim().to_owned(),
        Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| format!("{key}: {}", plain(value))).collect::<Vec<_>>().join(" ")
        }
        other => other.to_string(),
    }
}
