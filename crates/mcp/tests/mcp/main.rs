//! The client against servers of each era. The official reference server is met in the end-to-end tests.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod remote;
mod stdio;

use std::collections::BTreeMap;

use serde_json::Value;
use signoff_config::{Dirs, McpEntry, Settings};
use signoff_mcp::{Content, Mcp};
use signoff_protocol::McpServer;
use tempfile::TempDir;

fn settings(servers: impl IntoIterator<Item = (&'static str, McpServer)>) -> (Settings, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let workspace = folder.path().canonicalize().unwrap();
    let entry =
        |(name, server): (&str, _)| (name.to_owned(), McpEntry { server, timeout: None, origin: "test".into() });
    let mcp_servers = servers.into_iter().map(entry).collect();
    (Settings { dirs: Dirs::new(&workspace, &workspace), workspace, mcp_servers, ..Settings::default() }, folder)
}

fn start(settings: &Settings) -> Mcp {
    Mcp::start(settings, &BTreeMap::new())
}

async fn call(mcp: &Mcp, tool: &str, arguments: Value) -> Result<Content, String> {
    let call = async { mcp.call(&mcp.tool("a", tool).await?, arguments.as_object().unwrap().clone()).await };
    call.await.map_err(|error| error.to_string())
}
