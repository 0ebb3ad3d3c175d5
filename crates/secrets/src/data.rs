//! Masking every text in a structure, so that no field can be forgotten.

use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Masker;

/// Images, and what a provider has signed. They are not text.
const UNREADABLE_FIELDS: [&str; 2] = ["base64", "opaque"];

impl Masker {
    /// `None` if `data` holds no secret.
    pub fn mask_data<T: Serialize + DeserializeOwned>(&self, data: &T) -> Option<T> {
        let mut value = serde_json::to_value(data).ok()?;
        let mut changes = Vec::new();
        self.find_changes(&value, &mut Vec::new(), &mut changes);
        let mut masked = None;
        for (pointer, text) in changes {
            let original = std::mem::replace(value.pointer_mut(&pointer)?, text.into());
            match T::deserialize(&value) {
                Ok(data) => masked = Some(data),
                // It is one of the structure's own words, such as the name of a variant.
                Err(_) => *value.pointer_mut(&pointer)? = original,
            }
        }
        masked
    }

    /// Each is a JSON pointer, and the text to put there.
    fn find_changes<'a>(&self, value: &'a Value, path: &mut Vec<Cow<'a, str>>, changes: &mut Vec<(String, String)>) {
        let children: Vec<(Cow<str>, &Value)> = match value {
            Value::String(text) => {
                if let Cow::Owned(masked) = self.mask(text) {
                    let step = |name: &Cow<str>| format!("/{}", name.replace('~', "~0").replace('/', "~1"));
                    changes.push((path.iter().map(step).collect(), masked));
                }
                return;
            }
            Value::Array(items) => items.iter().enumerate().map(|(at, item)| (at.to_string().into(), item)).collect(),
            Value::Object(fields) => fields.iter().map(|(name, field)| (name.into(), field)).collect(),
            _ => return,
        };
        for (name, child) in children.into_iter().filter(|(name, _)| !UNREADABLE_FIELDS.contains(&&**name)) {
            path.push(name);
            self.find_changes(child, path, changes);
            path.pop();
        }
    }
}
