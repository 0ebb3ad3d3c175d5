//! The Model Context Protocol client: one session's servers, and what they offer.
//!
//! Each server connects in a task of its own, and only those who need that server wait for it. Nothing here decides
//! whether a call may be made: that is the gate's business.

mod catalog;
mod client;
mod content;
mod error;
mod http;
mod lenient;
mod login;
mod offer;
mod parameters;
mod prompt;
mod search;
mod server;
mod stdio;
mod tokens;

use std::collections::BTreeMap;
use std::sync::Arc;

use futures_util::future::join_all;
use rmcp::model::{CallToolRequestParams, ReadResourceRequestParams};
use serde_json::{Map, Value};
use signoff_config::{McpEntry, Settings, plain_server_name};
use signoff_protocol::{McpServer, McpServerSummary};
use tokio::time::Instant;

use crate::catalog::Action;
pub use crate::catalog::Tool;
use crate::client::Client;
pub use crate::content::Content;
pub use crate::error::Error;
pub use crate::login::{Login, LoginOptions};
pub use crate::offer::Offer;
use crate::server::{Running, Server, State};
pub use crate::tokens::log_out;

/// Dropping it ends the servers that it started.
pub struct Mcp {
    servers: Vec<Running>,
    started: Instant,
}

/// The server and the tool in `mcp__SERVER__TOOL`. Prompts are named in the same way.
pub fn split_name(name: &str) -> Option<(&str, &str)> {
    name.strip_prefix("mcp__")?.split_once("__")
}

impl Mcp {
    /// Starts connecting to the servers in `settings`, and to those that an editor brought, which win a clash of names.
    pub fn start(settings: &Settings, from_editor: &BTreeMap<String, McpServer>) -> Self {
        let mut entries = settings.mcp_servers.clone();
        entries.extend(from_editor.iter().map(|(name, server)| {
            (plain_server_name(name), McpEntry { server: server.clone(), timeout: None, origin: "the editor".into() })
        }));
        let servers = entries.into_iter().map(|(name, entry)| Server::start(name, entry, settings)).collect();
        Self { servers, started: Instant::now() }
    }

    pub fn is_empty(&self) -> bool {
        self.servers.is_empty()
    }

    /// Waits until every server is ready or has failed.
    pub async fn settle(&self) {
        join_all(self.servers().map(|server| server.settled())).await;
    }

    pub fn summaries(&self) -> Vec<McpServerSummary> {
        let summary = |server: &Arc<Server>| {
            let state = server.state();
            let tools = state.catalog().into_iter().flat_map(|catalog| &catalog.tools);
            let tools = tools.map(|tool| tool.name.clone()).collect();
            McpServerSummary { name: server.name.clone(), state: server.describe(&state), tools }
        };
        self.servers().map(summary).collect()
    }

    /// The servers that are down, a line each.
    pub fn problems(&self) -> Vec<String> {
        let problem = |server: &Arc<Server>| match server.state() {
            State::Down(failure) => Some(server.error(failure).to_string()),
            _ => None,
        };
        self.servers().filter_map(problem).collect()
    }

    /// Looks a tool up. It waits for a server that is connecting, and tries one that is down again.
    pub async fn tool(&self, server: &str, name: &str) -> Result<Tool, Error> {
        let connection = self.server(server)?.ready().await?;
        let unknown = || Error::NoSuchTool { server: server.to_owned(), tool: name.to_owned() };
        connection.catalog.tool(name).cloned().ok_or_else(unknown)
    }

    /// Dropping the future tells the server that the call is cancelled.
    pub async fn call(&self, tool: &Tool, arguments: Map<String, Value>) -> Result<Content, Error> {
        let name = match &tool.action {
            Action::Call(name) => name.clone(),
            Action::ReadResource => {
                let uri = arguments.get("uri").and_then(Value::as_str);
                return self.read_resource(&tool.server, uri.ok_or(Error::Arguments("give a `uri`".into()))?).await;
            }
        };
        let parameters = CallToolRequestParams::new(name).with_arguments(tool.aliases.restore(arguments));
        let call = |client: Arc<Client>| async move { client.call_tool(parameters).await };
        self.server(&tool.server)?.request(call).await.map(Content::from)
    }

    pub async fn read_resource(&self, server: &str, uri: &str) -> Result<Content, Error> {
        let parameters = ReadResourceRequestParams::new(uri);
        let read = |client: Arc<Client>| async move { client.read_resource(parameters).await };
        self.server(server)?.request(read).await.map(Content::from)
    }

    /// The resources that `text` names as `@SERVER:URI`.
    pub fn mentions<'a>(&self, text: &'a str) -> Vec<(&'a str, &'a str)> {
        let words = text.split_whitespace().map(|word| word.trim_end_matches(['.', ',', ';', '?', '!', ')']));
        let mentions = words.filter_map(|word| word.strip_prefix('@')?.split_once(':'));
        mentions.filter(|(server, uri)| !uri.is_empty() && self.server(server).is_ok()).collect()
    }

    /// Gives each server a moment to end by itself, and then ends it.
    pub async fn shut_down(&self) {
        join_all(self.servers().map(|server| server.close())).await;
    }

    fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.iter().map(|running| &running.server)
    }

    fn server(&self, name: &str) -> Result<&Arc<Server>, Error> {
        self.servers().find(|server| server.name == name).ok_or_else(|| Error::NoSuchServer(name.to_owned()))
    }
}
