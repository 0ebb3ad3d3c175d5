//! MCP servers, as settings declare them.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::time::Duration;

use serde::Deserialize;
use signoff_protocol::McpServer;

use crate::Env;
use crate::file::Source;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ServerFields {
    r#type: Option<String>,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    url: Option<String>,
    headers: BTreeMap<String, String>,
    timeout_seconds: Option<NonZeroU64>,
}

impl ServerFields {
    /// The fields of a `.mcp.json` entry that mean the same here.
    pub const COMMON_NAMES: &str = "type command args env url headers";

    pub fn into_entry(self, source: &Source) -> Result<McpEntry, String> {
        if let Some(other) = self.r#type.filter(|kind| !["stdio", "http", "streamable-http"].contains(&kind.as_str())) {
            return Err(format!("the transport `{other}` is not supported; use `stdio` or `http`"));
        }
        let server = match (self.command, self.url) {
            (Some(command), None) => McpServer::Stdio { command, args: self.args, env: self.env },
            (None, Some(url)) => McpServer::Http { url, headers: self.headers },
            _ => return Err("give either `command` or `url`".into()),
        };
        let timeout = self.timeout_seconds.map(|seconds| Duration::from_secs(seconds.get()));
        Ok(McpEntry { server, timeout, origin: source.name.clone() })
    }
}

/// A server's name is the middle of `mcp__server__tool`, so it must not hold the separator.
pub(crate) fn check_name(name: &str) -> Result<(), String> {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
    match is_plain && !name.is_empty() && !name.contains("__") && !name.ends_with('_') {
        true => Ok(()),
        false => Err("name the server with letters, digits, `-`, and single `_` between them".into()),
    }
}

/// The nearest name that a server may have.
pub fn plain_server_name(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_")
}

/// Fills in `${VAR}` and `${VAR:-default}`, or names the variable that is missing.
pub(crate) fn expand_variables(server: &mut McpServer, env: &Env) -> Result<(), String> {
    for text in texts(server) {
        *text = crate::variables::expand(text, |name| env.get(name))?;
    }
    Ok(())
}

/// Those that may hold a `${VAR}`.
pub(crate) fn texts(server: &mut McpServer) -> Vec<&mut String> {
    match server {
        McpServer::Stdio { command, args, env } => [command].into_iter().chain(args).chain(env.values_mut()).collect(),
        McpServer::Http { url, headers } => [url].into_iter().chain(headers.values_mut()).collect(),
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct McpEntry {
    /// With its variables expanded.
    pub server: McpServer,
    /// For one call.
    pub timeout: Option<Duration>,
    pub origin: String,
}
