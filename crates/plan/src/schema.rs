//! The plan's JSON Schema. It is in every request, so it is written by hand and kept small.

use serde_json::{Value, json};

/// The arguments of `propose_plan`.
pub fn parameters() -> Value {
    let list = |description| json!({"type": "array", "items": {"type": "string"}, "description": description});
    json!({
        "type": "object",
        "properties": {
            "title": {"type": "string"},
            "instructions": {"type": "string", "description": "What to change and why, in Markdown"},
            "target_files": {
                "type": "array",
                "items": {
                    "type": "object",
                    "properties": {
                        "path": {"type": "string", "description": "Relative; may be a pattern with * or **"},
                        "action": {"type": "string", "enum": ["create", "modify", "delete", "rename"]},
                        "to": {"type": "string", "description": "For rename"},
                    },
                    "required": ["path", "action"],
                },
            },
            "checks": list("Shell commands that must exit 0 afterwards"),
            "manual_checks": list("What only a person can check"),
            "network_commands": list("Commands that need the network, such as `npm install *`"),
        },
        "required": ["title", "instructions", "target_files"],
    })
}
