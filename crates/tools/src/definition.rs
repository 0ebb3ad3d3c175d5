//! A tool's name, description and arguments. The schema and the parser both come from the arguments' type.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::Value;
use signoff_protocol::ToolSpec;

use crate::ToolError;

pub struct Definition<T: ?Sized> {
    pub name: &'static str,
    /// Markdown whose first paragraph can stand alone.
    pub description: &'static str,
    pub parameters: fn() -> Value,
    pub parse: fn(&Value) -> Result<Box<T>, ToolError>,
}

/// Defines the tool `$name`, described in `descriptions/$name.md` beside the caller.
#[macro_export]
macro_rules! definition {
    ($name:literal, $arguments:ty) => {
        $crate::Definition {
            name: $name,
            description: include_str!(concat!("descriptions/", $name, ".md")),
            parameters: $crate::parameters::<$arguments>,
            parse: |arguments| Ok(Box::new($crate::parse::<$arguments>(arguments)?)),
        }
    };
}

impl<T: ?Sized> Definition<T> {
    /// A `lean` one, for small windows, has only the description's first paragraph.
    pub fn spec(&self, lean: bool) -> ToolSpec {
        let paragraphs = self.description.trim().split("\n\n").take(if lean { 1 } else { usize::MAX });
        let description = paragraphs.collect::<Vec<_>>().join(" ").replace('\n', " ");
        ToolSpec { name: self.name.to_owned(), description, parameters: self.listed_parameters() }
    }

    /// Without those marked `unlisted`, which models know from other agents and need not be told of.
    pub fn listed_parameters(&self) -> Value {
        let mut schema = (self.parameters)();
        if let Some(properties) = schema["properties"].as_object_mut() {
            properties.retain(|_, property| property.get("unlisted").is_none());
        }
        schema
    }
}

pub fn parse<T: DeserializeOwned>(arguments: &Value) -> Result<T, ToolError> {
    serde_path_to_error::deserialize(arguments).map_err(|error| ToolError::Arguments(error.to_string()))
}

/// The schema of `T`, without the parts that only cost tokens or that some servers reject.
pub fn parameters<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true);
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("description");
    let mut plain = schemars::transform::RecursiveTransform(|schema: &mut schemars::Schema| {
        for noise in ["$schema", "title", "format", "minimum", "maximum", "default", "additionalProperties"] {
            schema.remove(noise);
        }
        // `required` already says which arguments may be left out.
        if let Some(first) = schema.get("type").and_then(|types| types.get(0)).cloned() {
            schema.insert("type".into(), first);
        }
    });
    schemars::transform::Transform::transform(&mut plain, &mut schema);
    schema.to_value()
}
