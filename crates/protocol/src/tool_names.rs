//! The names by which rules and hooks written for other agents know Signoff's tools.

/// Each tool with its common names, the current one first.
const COMMON_NAMES: &[(&str, &[&str])] = &[
    ("read_file", &["Read"]),
    ("list_files", &["Glob", "LS"]),
    ("grep", &["Grep"]),
    ("edit_file", &["Edit"]),
    ("write_file", &["Write"]),
    ("run_shell", &["Bash"]),
    ("shell_task_output", &["TaskOutput", "BashOutput"]),
    ("shell_task_kill", &["TaskStop", "KillShell"]),
    ("propose_plan", &["ExitPlanMode"]),
    ("todo_write", &["TodoWrite"]),
    ("ask_user", &["AskUserQuestion"]),
    ("explore", &["Agent", "Task"]),
    ("web_fetch", &["WebFetch"]),
    ("web_search", &["WebSearch"]),
    ("skill", &["Skill"]),
    ("request_directory", &[]),
    ("remember", &[]),
    ("memory_update", &[]),
    ("memory_forget", &[]),
    ("github_read", &[]),
];

pub fn common_names(tool: &str) -> &'static [&'static str] {
    COMMON_NAMES.iter().find(|(name, _)| *name == tool).map_or(&[], |(_, common)| common)
}

/// The built-in tool that goes by `name`, its own or a common one.
pub fn tool_named(name: &str) -> Option<&'static str> {
    COMMON_NAMES.iter().find(|(tool, common)| *tool == name || common.contains(&name)).map(|(tool, _)| *tool)
}
