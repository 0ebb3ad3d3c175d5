//! The plan's JSON Schema. It is in every request, so it is written by hand and kept small.

use serde_json::{Value, json};

/// The arguments of `propose_plan`.
pub fn parameters() -> Value {
    let list = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    let strings = json!({"type": "array", "items": {"type": "string"}});
    let text = json!({"type": "string"});
    json!({
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "instructions": {"type": "string", "description": "Markdown"},
            "target_files": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {
                        "path": {"type": "string", "description": "Relative; may hold * or **"},
                        "action": {"type": "string", "enum": ["create", "modify", "delete", "rename"]},
                        "to": {"type": "string"},
                    },
                    "required": ["path", "action"],
                },
            },
            "edits": {
                "type": "array",
                "description": "For a change of a few lines: all of it. It is shown, and made for you",
                "items": {
                    "type": "object",
                    "properties": {"path": text, "old_string": text, "new_string": text},
                    "required": ["path", "old_string", "new_string"],
                },
            },
            "checks": list("Shell commands that must exit 0"),
            "manual_checks": strings,
            "commands": list("Such as `git commit *`"),
            "network_commands": strings,
            "hosts": list("That those reach, besides package registries"),
            "host_commands": strings,
            "refactor": {"type": "boolean", "description": "Behaviour stays the same"},
        },
        "required": ["title", "instructions", "target_files"],
    })
}
