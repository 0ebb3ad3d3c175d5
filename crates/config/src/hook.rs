//! Hooks, as settings declare them.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, strum::Display, strum::EnumString)]
pub enum HookEvent {
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    PermissionRequest,
    UserPromptSubmit,
    Stop,
    SubagentStop,
    SessionStart,
    SessionEnd,
    PreCompact,
    PostCompact,
    Notification,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Hook {
    pub event: HookEvent,
    pub matcher: Option<String>,
    /// The `if` field: one permission rule, whose `/path` starts at `anchor`.
    pub condition: Option<String>,
    pub anchor: std::path::PathBuf,
    pub handler: Handler,
    pub timeout: Option<Duration>,
    pub is_async: bool,
    /// It comes from a `.claude` file, where only exit code 2 blocks.
    pub from_claude: bool,
    /// Any failure or timeout blocks: true of Signoff's own hooks, and of those with `onFailure: "block"`.
    pub blocks_on_failure: bool,
    /// The file that declares it.
    pub origin: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Handler {
    /// Run by a shell, or directly if there are `args`.
    Command {
        command: String,
        args: Option<Vec<String>>,
    },
    Http {
        url: String,
        headers: BTreeMap<String, String>,
        allowed_env_vars: Vec<String>,
    },
    Prompt {
        prompt: String,
        model: Option<String>,
    },
    McpTool {
        server: String,
        tool: String,
        input: serde_json::Value,
    },
    Agent {
        prompt: String,
        model: Option<String>,
    },
}
