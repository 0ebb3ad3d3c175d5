//! Hooks, as settings declare them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use signoff_protocol::{Decision, RuleOrigin, WrittenRule};

use crate::file::Source;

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
    pub anchor: PathBuf,
    pub handler: Handler,
    pub timeout: Option<Duration>,
    pub is_async: bool,
    /// It comes from a `.claude` file, where only exit code 2 blocks.
    pub from_claude: bool,
    /// Any failure or timeout blocks: true of Signoff's own hooks, and of those with `onFailure: "block"`.
    pub blocks_on_failure: bool,
    /// The file that declares it.
    pub origin: String,
    /// Those that its plugin gives it.
    pub variables: BTreeMap<String, String>,
}

impl Hook {
    /// Its `if` field. The gate reads that as it reads a rule that asks.
    pub fn condition_as_rule(&self) -> Option<WrittenRule> {
        let (text, path) = (self.condition.clone()?, PathBuf::from(&self.origin));
        let origin = match self.from_claude {
            true => RuleOrigin::ClaudeFile { path, line: None },
            false => RuleOrigin::File { path, line: None },
        };
        Some(WrittenRule { decision: Decision::Ask, text, anchor: self.anchor.clone(), origin })
    }

    /// Its matcher, if that is a regular expression and not a list of names.
    pub fn pattern(&self) -> Option<&str> {
        let is_names = |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || " _-,|".contains(c));
        self.matcher.as_deref().map(str::trim).filter(|text| *text != "*" && !is_names(text))
    }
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

/// A hook as it is written, in either kind of file.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct HookFields {
    pub matcher: Option<String>,
    r#if: Option<String>,
    r#type: HandlerKind,
    command: Option<String>,
    args: Option<Vec<String>>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    #[serde(alias = "allowedEnvVars")]
    allowed_env_vars: Vec<String>,
    prompt: Option<String>,
    model: Option<String>,
    server: Option<String>,
    tool: Option<String>,
    input: serde_json::Map<String, serde_json::Value>,
    #[serde(alias = "timeout_seconds")]
    timeout: Option<f64>,
    r#async: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum HandlerKind {
    #[default]
    Command,
    Http,
    Prompt,
    McpTool,
    Agent,
}

impl HookFields {
    /// The fields of a `.claude` handler that mean something here.
    pub const COMMON_NAMES: &str =
        "if type command args url headers allowedEnvVars prompt model server tool input timeout async";

    pub fn into_hook(self, event: HookEvent, source: &Source) -> Result<Hook, String> {
        let need = |name: &str, value: Option<String>| {
            value.filter(|text| !text.trim().is_empty()).ok_or_else(|| format!("this type of hook needs `{name}`"))
        };
        let handler = match self.r#type {
            HandlerKind::Command => Handler::Command { command: need("command", self.command)?, args: self.args },
            HandlerKind::Http => Handler::Http {
                url: need("url", self.url)?,
                headers: self.headers,
                allowed_env_vars: self.allowed_env_vars,
            },
            HandlerKind::Prompt => Handler::Prompt { prompt: need("prompt", self.prompt)?, model: self.model },
            HandlerKind::Agent => Handler::Agent { prompt: need("prompt", self.prompt)?, model: self.model },
            HandlerKind::McpTool => Handler::McpTool {
                server: need("server", self.server)?,
                tool: need("tool", self.tool)?,
                input: self.input.into(),
            },
        };
        let seconds = |seconds| Duration::try_from_secs_f64(seconds).ok().filter(|time| !time.is_zero());
        let timeout = self.timeout.map(|timeout| seconds(timeout).ok_or("`timeout` must be seconds above 0"));
        Ok(Hook {
            event,
            matcher: self.matcher,
            condition: self.r#if,
            anchor: source.anchor.to_owned(),
            handler,
            timeout: timeout.transpose()?,
            is_async: self.r#async,
            from_claude: false,
            blocks_on_failure: true,
            origin: source.name.clone(),
            variables: BTreeMap::new(),
        })
    }
}
