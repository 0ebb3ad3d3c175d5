//! The way from a front end to its sessions. The binary supplies the implementation.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Command, Query, Record, Reply, SessionSummary};

#[async_trait]
pub trait Host: Send + Sync {
    /// Opens a session, or joins it if this process already has it open.
    async fn open(&self, open: Open) -> Result<Arc<dyn Session>, Refusal>;

    /// Answers the queries that need no session.
    async fn query(&self, query: Query) -> Result<Reply, Refusal>;

    /// The sessions of any workspace, or of all, newest first.
    async fn sessions_in(&self, workspace: Option<PathBuf>) -> Result<Vec<SessionSummary>, Refusal>;

    /// What the workspace's own settings would turn on if it were trusted, a line each. Empty if nothing waits.
    fn awaiting_trust(&self) -> Vec<String>;

    /// Trusts the workspace's settings as they now stand, for sessions opened from here on.
    fn trust(&self) -> Result<(), Refusal>;

    /// Saves a provider of the user's own that speaks Chat Completions at `base_url`.
    fn add_provider(&self, name: &str, base_url: &str) -> Result<(), Refusal>;

    /// Saves `model` as the user's default, and `api_key`, if given, for its provider.
    async fn set_up(&self, model: &str, api_key: Option<&str>) -> Result<(), Refusal>;
}

#[async_trait]
pub trait Session: Send + Sync {
    fn id(&self) -> &str;

    /// The stored events that follow `after`, then the live ones, until the session closes.
    ///
    /// A slow reader never stalls the session and misses no stored event, but may miss transient ones.
    fn events(&self, after: u64) -> BoxStream<'static, Arc<Record>>;

    /// Returns once the command is accepted; what follows from it arrives as events.
    async fn send(&self, command: Command) -> Result<(), Refusal>;

    async fn query(&self, query: Query) -> Result<Reply, Refusal>;

    /// Ends what the session started and releases its log. A request that is open stays open for the next process.
    async fn close(&self);
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Open {
    pub which: Which,
    /// Another workspace than the host's own.
    pub workspace: Option<PathBuf>,
    /// Servers that an editor brings along.
    pub mcp_servers: BTreeMap<String, McpServer>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Which {
    #[default]
    New,
    Latest,
    /// An id, or the start of one.
    Resume(String),
    /// A new session that starts as a copy of this one.
    Fork(String),
}

impl From<Which> for Open {
    fn from(which: Which) -> Self {
        Self { which, ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum McpServer {
    Stdio { command: String, args: Vec<String>, env: BTreeMap<String, String> },
    Http { url: String, headers: BTreeMap<String, String> },
}

/// Why a command or query was not accepted. Nothing changed, and the session goes on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub code: RefusalCode,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RefusalCode {
    /// Bad input or settings.
    Invalid,
    /// No provider is set up.
    NoProvider,
    NotFound,
    /// The response matches no open request.
    StaleRequest,
    /// A turn is running, or another process has the session.
    Busy,
    /// The disk or a server failed.
    Failed,
}

impl Refusal {
    pub fn new(code: RefusalCode, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(RefusalCode::Invalid, message)
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(RefusalCode::Failed, message)
    }
}
