//! What Claude Code, Codex, opencode, Gemini CLI and Cline call their tools.

use signoff_protocol::tool_named;

use super::words::is_among;

/// Each tool with the names that models call it by, besides those that rules know. Case and `_` do not count.
const NAMES: &[(&str, &str)] = &[
    ("read_file", "read view view_file view_image open_file cat"),
    ("list_files", "glob ls list list_dir list_directory read_folder find_files"),
    ("grep", "grep_files grep_search search_files search_file_content search_text ripgrep rg"),
    ("edit_file", "edit replace str_replace replace_in_file search_replace str_replace_editor"),
    ("edit_file", "str_replace_based_edit_tool"),
    ("multi_edit", ""),
    ("apply_patch", "patch"),
    ("write_file", "write write_to_file create_file"),
    ("run_shell", "bash shell shell_command local_shell exec exec_command execute_command execute_bash"),
    ("run_shell", "run_shell_command run_command run_terminal_cmd"),
    ("shell_task_output", ""),
    ("shell_task_kill", "kill_bash"),
    ("propose_plan", ""),
    ("todo_write", "update_plan write_todos update_todo_list"),
    ("ask_user", "question ask_followup_question request_user_input"),
    ("request_directory", ""),
    ("explore", "task agent"),
    ("remember", "save_memory"),
    ("memory_update", ""),
    ("memory_forget", ""),
    ("github_read", ""),
    ("web_fetch", "fetch"),
    ("web_search", "google_web_search search_web"),
    ("mcp_search", ""),
    ("mcp_call", "use_mcp_tool"),
];

/// What the services put before a tool's name when they show it to the model.
const NAMESPACES: [&str; 5] = ["functions.", "default_api.", "default_api:", "container.", "tools."];

/// The name of the tool that is meant. One that nobody is known to use stays as it is.
pub fn own_name(name: &str) -> &str {
    built_in_name(name).unwrap_or_else(|| without_namespace(name))
}

/// The same, if it is one of Signoff's own tools.
pub fn built_in_name(name: &str) -> Option<&'static str> {
    let name = without_namespace(name);
    let known = NAMES.iter().find(|(own, others)| is_among(name, own) || is_among(name, others));
    known.map(|(own, _)| *own).or_else(|| tool_named(name))
}

pub(super) fn without_namespace(name: &str) -> &str {
    let name = name.trim();
    NAMESPACES.iter().find_map(|namespace| name.strip_prefix(namespace)).unwrap_or(name)
}
