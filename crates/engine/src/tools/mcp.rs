//! The tools of MCP servers, and the two that reach those which are not listed.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use signoff_gate::Proposal;
use signoff_mcp::{Content, Mcp};
use signoff_protocol::{Decision, Effect, Mode};
use signoff_tools::{Context, Output, ToolError};

use super::action::{Action, Run, Toolbox, Yield};
use crate::halt::Flow;
use crate::worksite::Worksite;

pub(super) struct Call {
    tool: signoff_mcp::Tool,
    arguments: Map<String, Value>,
}

impl Call {
    pub async fn find(servers: &Mcp, server: &str, tool: &str, arguments: &Value) -> Result<Self, String> {
        let arguments = arguments.as_object().ok_or("The arguments must be a JSON object.")?.clone();
        Ok(Self { tool: servers.tool(server, tool).await.map_err(|error| error.to_string())?, arguments })
    }
}

#[async_trait]
impl Action for Call {
    fn summary(&self, _: &Context) -> String {
        format!("Call {}", self.tool.full_name())
    }

    async fn effect(&self, _: &Toolbox) -> Result<Effect, ToolError> {
        Ok(self.tool.effect())
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let output = match run.toolbox.mcp.call(&self.tool, self.arguments.clone()).await {
            Ok(Content { text, images, is_error }) if images.is_empty() || run.takes_images => {
                Output { is_error, images, ..Output::text(text) }
            }
            Ok(Content { text, is_error, .. }) => {
                Output { is_error, ..Output::text(text + "\n[Images were left out; this model cannot see them.]") }
            }
            Err(error) => Output::error(error),
        };
        Ok(output.into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Search {
    query: String,
}

#[async_trait]
impl Action for Search {
    fn summary(&self, _: &Context) -> String {
        format!("Search MCP servers for {}", self.query)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let Toolbox { mcp, worksite, .. } = run.toolbox;
        Ok(Output::text(mcp.search(&self.query, |tool| is_worth_offering(worksite, tool)).await).into())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ByName {
    name: String,
    #[serde(default)]
    arguments: Map<String, Value>,
}

/// Rules and hooks see the tool that `mcp_call` names.
pub(super) fn unwrap_mcp_call(tool: &str, arguments: Value) -> (String, Value) {
    match (tool == "mcp_call").then(|| ByName::deserialize(&arguments)) {
        Some(Ok(call)) if signoff_mcp::split_name(&call.name).is_some() => (call.name, call.arguments.into()),
        _ => (tool.to_owned(), arguments),
    }
}

/// Only a call that names no server's tool is still `mcp_call` by now.
#[async_trait]
impl Action for ByName {
    fn summary(&self, _: &Context) -> String {
        format!("Call {}", self.name)
    }

    async fn run(&self, _: Run<'_>) -> Flow<Yield> {
        Ok(Output::error(format!("`{}` is not of the form mcp__SERVER__TOOL. Find it with mcp_search.", self.name))
            .into())
    }
}

/// A tool that a rule denies outright would only waste the model's time.
pub(crate) fn is_worth_offering(worksite: &Worksite, tool: &signoff_mcp::Tool) -> bool {
    let proposal = Proposal { tool: &tool.full_name(), arguments: &Value::Null, effect: &tool.effect() };
    worksite.judge(Mode::Full, &proposal).decision != Decision::Deny
}
