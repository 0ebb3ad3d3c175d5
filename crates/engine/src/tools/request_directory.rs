//! `request_directory`: access to a folder outside the workspace, for tools and commands alike.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Effect, Event};
use signoff_tools::{Context, Output, ToolError};

use super::action::{Action, Run, Toolbox, Yield};
use crate::halt::Flow;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RequestDirectory {
    path: String,
    #[expect(dead_code, reason = "shown to the person who is asked, from the raw arguments")]
    reason: String,
    #[serde(default)]
    writable: bool,
}

#[async_trait]
impl Action for RequestDirectory {
    fn summary(&self, context: &Context) -> String {
        format!("Ask for the folder {}", context.workspace.display(&context.workspace.resolve(&self.path).named))
    }

    async fn effect(&self, toolbox: &Toolbox) -> Result<Effect, ToolError> {
        let place = toolbox.worksite.workspace().resolve(&self.path);
        if !place.real.is_dir() {
            return Err(ToolError::Arguments(format!("{} is not a folder", place.named.display())));
        }
        Ok(Effect::Directory { place, writable: self.writable })
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let folder = &run.context.workspace.resolve(&self.path).real;
        run.toolbox.journal.record(Event::DirectoryGranted { path: folder.clone(), writable: self.writable })?;
        run.toolbox.worksite.grant(folder, self.writable);
        let rights = if self.writable { "read and change" } else { "read" };
        Ok(Output::text(format!("You may now {rights} {}.", folder.display())).into())
    }
}
