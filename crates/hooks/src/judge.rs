//! The parts of the engine that hooks call on.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;

use crate::fields::ToolCall;

/// What hooks need of the engine.
#[async_trait]
pub trait Judge: Sync {
    /// Whether the permission rule of a hook's `if` matches `call`.
    fn matches(&self, rule: &str, anchor: &Path, call: ToolCall<'_>) -> bool;
    /// A model's answer to `prompt`.
    async fn prompt(&self, prompt: &str, model: Option<&str>) -> Result<String, String>;
    /// The answer of an agent that may read the workspace.
    async fn agent(&self, prompt: &str, model: Option<&str>) -> Result<String, String>;
    async fn mcp_tool(&self, server: &str, tool: &str, input: Value) -> Result<String, String>;
}
