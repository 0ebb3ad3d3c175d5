//! `shell_task_output` and `shell_task_kill`: looking after background tasks.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;

use crate::{Context, Output, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskOutput {
    task_id: String,
}

#[async_trait]
impl Tool for TaskOutput {
    fn summary(&self, _: &Context) -> String {
        format!("Read the output of {}", self.task_id)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        Ok(Output::text(context.tasks.output(&self.task_id)?.render()))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TaskKill {
    task_id: String,
}

#[async_trait]
impl Tool for TaskKill {
    fn summary(&self, _: &Context) -> String {
        format!("End {}", self.task_id)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        Ok(Output::text(context.tasks.kill(&self.task_id).await?.render()))
    }
}
