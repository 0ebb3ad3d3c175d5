//! `remember`, `memory_update` and `memory_forget`: notes that outlast the session.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Effect, MemoryScope};

use crate::{Context, Output, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Remember {
    content: String,
    #[serde(default)]
    scope: MemoryScope,
}

#[async_trait]
impl Tool for Remember {
    fn summary(&self, _: &Context) -> String {
        format!("Remember: {}", self.content)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        Ok(Output::text(format!("Remembered as [#{}].", context.memories.add(&self.content, self.scope)?)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Update {
    memory_id: i64,
    content: String,
}

#[async_trait]
impl Tool for Update {
    fn summary(&self, _: &Context) -> String {
        format!("Update memory #{}: {}", self.memory_id, self.content)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        context.memories.update(self.memory_id, &self.content)?;
        Ok(Output::text(format!("Updated [#{}].", self.memory_id)))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Forget {
    memory_id: i64,
}

#[async_trait]
impl Tool for Forget {
    fn summary(&self, _: &Context) -> String {
        format!("Forget memory #{}", self.memory_id)
    }

    async fn effect(&self, _: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Bookkeeping)
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        context.memories.forget(self.memory_id)?;
        Ok(Output::text(format!("Forgot [#{}].", self.memory_id)))
    }
}
