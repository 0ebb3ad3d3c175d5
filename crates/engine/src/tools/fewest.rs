//! The tools as the smallest windows are told of them.
//!
//! A small model fills in every argument that it is shown, whether or not it understands it. Those that are left out
//! here still work.

use serde_json::json;
use signoff_protocol::ToolSpec;

/// Each tool with its arguments and its description.
const TOOLS: [(&str, &[&str], &str); 7] = [
    ("read_file", &["path", "start_line"], "Read a file."),
    ("list_files", &["path"], "List the files in a folder."),
    ("grep", &["pattern"], "Search the files for a regular expression."),
    (
        "edit_file",
        &["path", "old_string", "new_string"],
        "Replace old_string, quoted exactly from the file, with new_string.",
    ),
    ("write_file", &["path", "content"], "Create a file, or replace all of it."),
    ("run_shell", &["command"], "Run a bash command."),
    (
        "propose_plan",
        &["title", "instructions", "target_files", "checks"],
        "Propose a plan. Once it is approved, you can change its files.",
    ),
];

/// `None` for a tool that is not offered at all.
pub(super) fn cut_down(mut tool: ToolSpec) -> Option<ToolSpec> {
    let (_, arguments, description) = TOOLS.iter().find(|(name, ..)| *name == tool.name)?;
    let properties = &mut tool.parameters["properties"];
    properties.as_object_mut()?.retain(|name, _| arguments.contains(&name.as_str()));
    if tool.name == "propose_plan" {
        let action = json!({"type": "string", "enum": ["create", "modify", "delete"]});
        properties["instructions"] = json!({"type": "string"});
        properties["target_files"]["items"]["properties"] = json!({"path": {"type": "string"}, "action": action});
    }
    Some(ToolSpec { description: (*description).to_owned(), ..tool })
}
