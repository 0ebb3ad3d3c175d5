//! Markdown with a YAML header, as skills, commands and agents are written.

use serde_json::{Map, Value};

pub(crate) struct Document<'a> {
    fields: Map<String, Value>,
    pub body: &'a str,
}

impl<'a> Document<'a> {
    pub fn parse(text: &'a str) -> Self {
        let text = text.trim();
        let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
            *end += line.len();
            Some((line.trim_end() == "---", *end - line.len(), *end))
        });
        let (Some((true, _, start)), Some((_, end, body))) = (lines.next(), lines.find(|(is_rule, ..)| *is_rule))
        else {
            return Self { fields: Map::new(), body: text };
        };
        let header = &text[start..end];
        // Other agents accept headers that are not quite YAML, such as `argument-hint: [a] [b]`, so many exist.
        let fields = serde_saphyr::from_str(header).unwrap_or_else(|_| header.lines().filter_map(field).collect());
        Self { fields, body: text[body..].trim() }
    }

    pub fn text(&self, key: &str) -> Option<String> {
        let text = match self.fields.get(key)? {
            Value::Null => return None,
            Value::Array(items) => format!("[{}]", items.iter().map(plain).collect::<Vec<_>>().join(", ")),
            other => plain(other),
        };
        Some(text).filter(|text| !text.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key)?.parse().ok()
    }

    /// A YAML list, or text with commas or spaces between its items: `Read, Bash(git add *)`.
    pub fn list(&self, key: &str) -> Option<Vec<String>> {
        let text = match self.fields.get(key)? {
            Value::Array(items) => return Some(items.iter().map(plain).collect()),
            other => other.as_str()?,
        };
        let mut depth = 0;
        let items = text.split(|c: char| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0 && (c == ',' || c.is_whitespace())
        });
        Some(items.filter(|item| !item.is_empty()).map(str::to_owned).collect())
    }

    /// `model`, if it names one as `PROVIDER/NAME`. Other agents' short names mean the session's model.
    pub fn model(&self) -> Option<String> {
        self.text("model").filter(|model| model.contains('/'))
    }
}

fn field(line: &str) -> Option<(String, Value)> {
    let (key, text) = line.split_once(':')?;
    let value = serde_saphyr::from_str(text).ok().filter(|value: &Value| !value.is_object());
    Some((key.to_owned(), value.unwrap_or_else(|| text.into())))
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}
