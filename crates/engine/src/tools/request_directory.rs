//! `request_directory`: access to a folder outside the workspace, for tools and commands alike.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Effect, Event};
use signoff_tools::{Output, PathArgument, ToolError};

use super::{Action, Run};
use crate::halt::Flow;
use crate::session::Session;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct RequestDirectory {
    path: PathArgument,
    #[expect(dead_code, reason = "shown to the person who is asked, from the raw arguments")]
    reason: String,
    #[serde(default)]
    writable: bool,
}

#[async_trait]
impl Action for RequestDirectory {
    fn summary(&self, session: &Session) -> String {
        format!("Ask for the folder {}", self.path.display(&session.tools))
    }

    async fn effect(&self, session: &Session) -> Result<Effect, ToolError> {
        let place = self.path.place(&session.tools).clone();
        if !place.real.is_dir() {
            return Err(ToolError::Arguments(format!("{} is not a folder", place.named.display())));
        }
        Ok(Effect::Directory { place, writable: self.writable })
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output> {
        let session = run.session();
        let folder = &self.path.place(&session.tools).real;
        session.record(Event::DirectoryGranted { path: folder.clone(), writable: self.writable })?;
        session.grant(folder, self.writable);
        let rights = if self.writable { "read and change" } else { "read" };
        Ok(Output::text(format!("You may now {rights} {}.", folder.display())))
    }
}
