//! `write_file`: creates or replaces a whole file.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Change, Effect, FileDiff, Place};
use signoff_workspace::PreparedWrite;

use crate::unmask::unmask;
use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WriteFile {
    pub path: PathArgument,
    pub content: Option<String>,
    // The engine turns a brief into `content` before the call is run.
    pub content_brief: Option<String>,
}

impl WriteFile {
    fn prepare(&self, context: &Context) -> Result<PreparedWrite, ToolError> {
        let (place, content) = (self.path.place(context), self.content.as_deref().ok_or_else(needs_one_body)?);
        Ok(context.workspace.prepare_write(place, &unmask(context, place, content)?, context.seen.last(place))?)
    }
}

fn needs_one_body() -> ToolError {
    ToolError::Arguments("give exactly one of `content` and `content_brief`".into())
}

#[async_trait]
impl Tool for WriteFile {
    fn summary(&self, context: &Context) -> String {
        format!("Write {}", self.path.display(context))
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        if self.content.is_some() == self.content_brief.is_some() {
            return Err(needs_one_body());
        }
        Ok(write_effect(self.path.place(context)))
    }

    fn preview(&self, context: &Context) -> Result<Option<FileDiff>, ToolError> {
        Ok(Some(self.prepare(context)?.diff().clone()))
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        commit(context, self.path.place(context), self.prepare(context)?)
    }
}

pub(crate) fn write_effect(place: &Place) -> Effect {
    let change = if place.real.exists() { Change::Modified } else { Change::Created };
    Effect::Write { place: place.clone(), change }
}

/// Runs on the caller's thread, so an interrupt falls before the write or after it.
pub(crate) fn commit(context: &Context, place: &Place, write: PreparedWrite) -> Result<Output, ToolError> {
    let diff = write.diff().clone();
    // An edit does not show the model what the user changed elsewhere in the file.
    let knew_the_rest = context.seen.last(place).is_none_or(|seen| write.replaces().is_none_or(|old| old == seen));
    let secrets = context.sandbox.secrets();
    let is_all_own_text = diff.change == Change::Created || secrets.is_authored(&place.real);
    let fingerprint = write.commit()?;
    if is_all_own_text {
        secrets.note_authored(&place.real);
    }
    context.seen.note_written(place);
    if knew_the_rest {
        context.seen.note(place, fingerprint);
    }
    let verb = if diff.change == Change::Created { "Created" } else { "Changed" };
    let text = format!("{verb} {} (+{} -{}).", diff.path, diff.lines_added, diff.lines_removed);
    Ok(Output { diff: Some(diff), ..Output::text(text) })
}
