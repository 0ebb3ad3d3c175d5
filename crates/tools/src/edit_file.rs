//! `edit_file`: replaces text that the model quotes.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Effect, FileDiff};
use signoff_workspace::PreparedWrite;

use crate::unmask::unmask;
use crate::write_file::{commit, write_effect};
use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EditFile {
    path: PathArgument,
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
    #[schemars(extend("unlisted" = true))]
    expected_replacements: Option<usize>,
}

impl EditFile {
    fn prepare(&self, context: &Context) -> Result<PreparedWrite, ToolError> {
        let (place, all) = (self.path.place(context), self.replace_all.unwrap_or(false));
        let (old, new) = (unmask(context, place, &self.old_string)?, unmask(context, place, &self.new_string)?);
        // This is how other agents' models create a file.
        if old.is_empty() && !context.workspace.has(place) {
            return Ok(context.workspace.prepare_write(place, &new, None)?);
        }
        if let Some(expected) = self.expected_replacements {
            let found = context.workspace.read_text(place)?.0.matches(&*old).count();
            if found != expected {
                return Err(ToolError::Arguments(format!("old_string occurs {found} times, not {expected}")));
            }
        }
        Ok(context.workspace.prepare_edit(place, &old, &new, all || self.expected_replacements.is_some())?)
    }
}

#[async_trait]
impl Tool for EditFile {
    fn summary(&self, context: &Context) -> String {
        format!("Edit {}", self.path.display(context))
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        Ok(write_effect(self.path.place(context)))
    }

    fn preview(&self, context: &Context) -> Result<Option<FileDiff>, ToolError> {
        Ok(Some(self.prepare(context)?.diff().clone()))
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        commit(context, self.path.place(context), self.prepare(context)?)
    }
}
