//! `grep`: lines that match a regular expression.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;
use signoff_workspace::Search;

use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grep {
    pattern: String,
    #[serde(default)]
    path: PathArgument,
    glob: Option<String>,
    context: Option<usize>,
}

#[async_trait]
impl Tool for Grep {
    fn summary(&self, context: &Context) -> String {
        format!("Search {} for {}", self.path.display(context), self.pattern)
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        Ok(Effect::Read(self.path.place(context).clone()))
    }

    async fn run(&self, context: &Context, Permit { max_bytes, .. }: Permit<'_>) -> Result<Output, ToolError> {
        let (workspace, may_read) = (context.workspace.clone(), context.may_read.clone());
        let place = self.path.place(context).clone();
        let search =
            Search { pattern: self.pattern.clone(), glob: self.glob.clone(), context: self.context.unwrap_or(0) };
        let grep = move || workspace.grep(&place, &search, max_bytes, &*may_read);
        Ok(Output::text(tokio::task::spawn_blocking(grep).await??))
    }
}
