//! `list_files`: the files under a folder.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;

use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListFiles {
    #[serde(default)]
    path: PathArgument,
    pattern: Option<String>,
}

#[async_trait]
impl Tool for ListFiles {
    fn summary(&self, context: &Context) -> String {
        let pattern = self.pattern.as_ref().map(|pattern| format!("{pattern} in "));
        format!("List {}{}", pattern.unwrap_or_default(), self.path.display(context))
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Read(self.path.place(context).clone()))
    }

    async fn run(&self, context: &Context, Permit { max_bytes, .. }: Permit<'_>) -> Result<Output, ToolError> {
        let (workspace, may_read) = (context.workspace.clone(), context.may_read.clone());
        let (place, pattern) = (self.path.place(context).clone(), self.pattern.clone());
        let list = move || workspace.list(&place, pattern.as_deref(), max_bytes, &*may_read);
        Ok(Output::text(tokio::task::spawn_blocking(list).await??))
    }
}
