//! Spots a tool call that the model wrote as prose, which happens when a server fails to parse it.

mod written;

use signoff_protocol::{ToolSpec, common_names};

pub use self::written::calls_in_text;

/// What chat templates put around a call.
const MARKERS: [&str; 7] =
    ["<tool_call>", "<function=", "<function_calls>", "<invoke name=", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call"];
const CLOSING_MARKERS: [&str; 4] = ["</tool_call>", "</function>", "</function_calls>", "</invoke>"];

/// Whether `text` is an attempt at a call. Prose that mentions a tool or a marker is not.
pub fn is_call_as_text(text: &str, tools: &[ToolSpec]) -> bool {
    let is_marked = |line: &str| MARKERS.iter().any(|marker| line.trim_start().starts_with(marker));
    let is_closed = CLOSING_MARKERS.iter().any(|marker| text.trim_end().ends_with(marker));
    // Between every second pair of fences is quoted code.
    let mut prose = text.split("```").step_by(2);
    !tools.is_empty() && (is_closed || prose.any(|prose| prose.lines().any(is_marked)) || ends_in_call(text, tools))
}

/// An example is followed by its explanation, whereas a call ends the reply.
fn ends_in_call(text: &str, tools: &[ToolSpec]) -> bool {
    let text = text.trim_end().trim_end_matches('`').trim_end().trim_end_matches("</tool_call>").trim_end();
    let last_block = text.rsplit("```").next().unwrap_or(text);
    let compact: String = last_block.split_whitespace().collect();
    let has_arguments = ["\"arguments\":", "\"parameters\":", "\"input\":"].iter().any(|key| compact.contains(key));
    let last_line = text.lines().next_back().unwrap_or(text).trim_start_matches([' ', '[']);
    let mut names = tools.iter().flat_map(|tool| common_names(&tool.name).iter().copied().chain([tool.name.as_str()]));
    names.any(|name| {
        let as_tags = text.ends_with(&format!("</{name}>")) && !text.contains("```");
        let as_json = text.ends_with(['}', ']']) && has_arguments && compact.contains(&format!("\"name\":\"{name}\""));
        let as_code = text.ends_with([')', ']']) && last_line.strip_prefix(name).is_some_and(|r| r.starts_with('('));
        let is_labelled = last_block.starts_with("tool_c") && compact.contains(&format!("{name}("));
        is_labelled || as_json || as_tags || (as_code && !text.contains("```"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn calls_are_told_from_talk_about_calls() {
        let tools = [ToolSpec { name: "read_file".into(), description: String::new(), parameters: ().into() }];
        for call in [
            r#"{"name": "read_file", "arguments": {"path": "a"}}"#,
            "I will look.\n```json\n{\n  \"name\": \"read_file\",\n  \"parameters\": {}\n}\n```\n",
            r#"Sure. <tool_call>[{"name": "read_file", "arguments": {}}]</tool_call>"#,
            "Looking.\n<function=read_file>\n<parameter=path>a</parameter>",
            "<tool_call>{\"name\": \"made_up\"",
            "Looking. <function=Read><parameter=file_path>a</parameter></function>",
            "Looking.\n<read_file>\n<path>a</path>\n</read_file>",
            "Looking.\n{\"name\": \"Read\", \"arguments\": {}}",
            "[read_file(path=\"a\")]",
            "Looking.\n```tool_code\nprint(default_api.read_file(path=\"a\"))\n```",
            "Looking.\n```xml\n<tool_call>\n{\"name\": \"read_file\", \"arguments\": {}}\n</tool_call>\n```",
        ] {
            assert!(is_call_as_text(call, &tools), "{call}");
            assert!(!is_call_as_text(call, &[]), "{call}");
        }
        for talk in [
            "I used read_file(path) to look.",
            "The parser strips `<tool_call>` tags.",
            "The template is:\n```\n<tool_call>\n```",
            "Send {\"name\": \"read_file\", \"arguments\": {}} to call it.",
            "Use it so:\n```python\nread_file(\"a\")\n```",
            r#"{"name": "my-package", "arguments": []}"#,
        ] {
            assert!(!is_call_as_text(talk, &tools), "{talk}");
        }
    }
}
