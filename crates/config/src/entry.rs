//! One thing that a layer of settings says. It is also the unit of trust.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use signoff_protocol::{Decision, McpServer, WrittenRule};

use crate::file::Source;
use crate::{Handler, Hook, McpEntry};

pub(crate) const KEY_HELPER: &str = "apiKeyHelper";

/// Settings that run nothing, loosen nothing and send nothing elsewhere.
const HARMLESS: [&str; 6] =
    ["strategy", "effort", "check_timeout_seconds", "max_architect_tool_turns", "max_output_tokens", "num_ctx"];

const SCRIPT_EXTENSIONS: [&str; 11] = ["sh", "bash", "zsh", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php"];

pub(crate) struct Entry {
    pub item: Item,
    /// The file, variable or flag.
    pub source: String,
}

pub(crate) enum Item {
    Value {
        key: Vec<String>,
        value: Value,
    },
    Rule(WrittenRule),
    Hook(Hook),
    /// Its variables are not expanded yet.
    Server(String, McpEntry),
    /// A name and its value, for the programs that a session starts.
    Variable(String, String),
}

impl Entry {
    pub fn new(source: &Source, item: Item) -> Self {
        Self { item, source: source.name.clone() }
    }
}

impl Item {
    pub fn value(key: &[&str], value: impl Into<Value>) -> Self {
        Self::Value { key: key.iter().map(|part| (*part).to_owned()).collect(), value: value.into() }
    }

    pub fn needs_trust(&self) -> bool {
        match self {
            Self::Value { key, .. } => !matches!(&key[..], [key] if HARMLESS.contains(&key.as_str())),
            Self::Rule(rule) => rule.decision == Decision::Allow,
            Self::Hook(_) | Self::Server(..) | Self::Variable(..) => true,
        }
    }

    /// All that matters to someone who is asked to trust it. Trust is stored as a hash of this text, so a change of
    /// wording asks every user again.
    pub fn describe(&self) -> String {
        match self {
            Self::Value { key, value } => format!("{} = {value}", key.join(".")),
            Self::Rule(rule) => format!("{} {}", rule.decision, rule.text),
            Self::Hook(hook) => {
                let on = hook.matcher.as_ref().map(|matcher| format!(" on {matcher}")).unwrap_or_default();
                let when = hook.condition.as_ref().map(|rule| format!(" if {rule}")).unwrap_or_default();
                format!("{} hook{on}{when} {}", hook.event, describe_handler(&hook.handler))
            }
            Self::Server(name, entry) => match &entry.server {
                McpServer::Stdio { command, args, env } => {
                    format!("MCP server {name} runs {}{}", command_line(command, args), extra("env", json!(env)))
                }
                McpServer::Http { url, headers } => {
                    format!("MCP server {name} at {url}{}", extra("headers", json!(headers)))
                }
            },
            Self::Variable(name, value) => format!("env {name}={value}"),
        }
    }

    /// What it is, without any value that could be a key.
    pub fn label(&self) -> String {
        match self {
            Self::Value { key, .. } => format!("`{}`", key.join(".")),
            Self::Rule(rule) => format!("the {} rule {}", rule.decision, rule.text),
            Self::Hook(hook) => format!("a {} hook", hook.event),
            Self::Server(name, _) => format!("the MCP server {name}"),
            Self::Variable(name, _) => format!("the variable {name}"),
        }
    }

    /// The scripts under `folder` that it runs by name.
    pub fn scripts(&self, folder: &Path) -> Vec<PathBuf> {
        let line = match self {
            Self::Hook(Hook { handler: Handler::Command { command, args: None }, .. }) => command.clone(),
            Self::Hook(Hook { handler: Handler::Command { command, args: Some(args) }, .. })
            | Self::Server(_, McpEntry { server: McpServer::Stdio { command, args, .. }, .. }) => {
                command_line(command, args)
            }
            Self::Value { key, value } if key == &["worktree", "setup"] || key == &[KEY_HELPER] => {
                value.as_str().unwrap_or_default().into()
            }
            Self::Value { key, value } if key[0] == "provider" => {
                value["api_key_command"].as_str().unwrap_or_default().into()
            }
            Self::Value { key, value } if key == &["status_line"] => {
                value["command"].as_str().unwrap_or_default().into()
            }
            _ => return Vec::new(),
        };
        let script = |(index, word): (usize, String)| {
            let word = word.trim_end_matches(';');
            let prefixes = ["$CLAUDE_PROJECT_DIR/", "${CLAUDE_PROJECT_DIR}/"];
            let name = Path::new(prefixes.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word));
            let is_script = (index == 0 && word.contains('/'))
                || name.extension().is_some_and(|extension| SCRIPT_EXTENSIONS.iter().any(|known| extension == *known));
            let path: PathBuf = folder.join(name).components().collect();
            (is_script && path.starts_with(folder) && path.is_file()).then_some(path)
        };
        shlex::split(&line).unwrap_or_default().into_iter().enumerate().filter_map(script).collect()
    }
}

fn describe_handler(handler: &Handler) -> String {
    let judged = |who: &str, prompt: &str, model| format!("asks {who}{}: {prompt}", extra("model", json!(model)));
    match handler {
        Handler::Command { command, args: None } => format!("runs {command}"),
        Handler::Command { command, args: Some(args) } => format!("runs {}", command_line(command, args)),
        Handler::Http { url, headers, allowed_env_vars } => {
            format!("posts to {url}{}{}", extra("headers", json!(headers)), extra("env", json!(allowed_env_vars)))
        }
        Handler::Prompt { prompt, model } => judged("a model", prompt, model),
        Handler::Agent { prompt, model } => judged("an agent", prompt, model),
        Handler::McpTool { server, tool, input } => format!("calls {server}'s {tool}{}", extra("input", input.clone())),
    }
}

fn command_line(command: &str, args: &[String]) -> String {
    let words = std::iter::once(command).chain(args.iter().map(String::as_str));
    let quoted = words.map(|word| shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into));
    quoted.collect::<Vec<_>>().join(" ")
}

fn extra(label: &str, value: Value) -> String {
    let is_empty = value.is_null() || value == json!({}) || value == json!([]);
    if is_empty { String::new() } else { format!(" with {label} {value}") }
}
