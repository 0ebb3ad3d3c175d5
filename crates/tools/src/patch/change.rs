//! What a patch does to a file that is there.

use std::sync::Arc;

use async_trait::async_trait;
use signoff_protocol::{Change, Effect, FileDiff};
use signoff_workspace::{Edit, PreparedWrite};

use crate::unmask::unmask_edits;
use crate::write_file::{commit, write_effect};
use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

/// A move is two changes, since the gate and hooks must see both of its paths.
pub(super) enum FileChange {
    Edit { path: PathArgument, edits: Vec<Edit> },
    Delete { path: PathArgument },
    Leave { from: Arc<PathArgument>, to: Arc<PathArgument> },
    Arrive { from: Arc<PathArgument>, to: Arc<PathArgument>, edits: Vec<Edit> },
}

impl FileChange {
    pub fn path(&self) -> &PathArgument {
        match self {
            Self::Edit { path, .. } | Self::Delete { path } => path,
            Self::Leave { from, .. } => from,
            Self::Arrive { to, .. } => to,
        }
    }
}

fn prepare(context: &Context, path: &PathArgument, edits: &[Edit]) -> Result<PreparedWrite, ToolError> {
    let place = path.place(context);
    Ok(context.workspace.prepare_edits(place, &unmask_edits(context, place, edits)?)?)
}

/// Under a new name, a file that may not be read could be.
fn require_readable(context: &Context, from: &PathArgument) -> Result<(), ToolError> {
    match (context.may_read)(from.place(context)) {
        true => Ok(()),
        false => Err(ToolError::Unreadable(from.display(context))),
    }
}

#[async_trait]
impl Tool for FileChange {
    fn summary(&self, context: &Context) -> String {
        let path = self.path().display(context);
        match self {
            Self::Edit { .. } => format!("Edit {path}"),
            Self::Delete { .. } => format!("Delete {path}"),
            Self::Leave { to, .. } => format!("Move {path} to {}", to.display(context)),
            Self::Arrive { from, .. } => format!("Create {path} from {}", from.display(context)),
        }
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        let place = self.path().place(context);
        Ok(match self {
            Self::Edit { .. } | Self::Arrive { .. } => write_effect(place),
            Self::Delete { .. } | Self::Leave { .. } => Effect::Write { place: place.clone(), change: Change::Deleted },
        })
    }

    fn preview(&self, context: &Context) -> Result<Option<FileDiff>, ToolError> {
        let workspace = &context.workspace;
        Ok(Some(match self {
            Self::Edit { path, edits } => prepare(context, path, edits)?.diff().clone(),
            Self::Delete { path } => {
                require_readable(context, path)?;
                workspace.preview_removal(path.place(context), context.seen.last(path.place(context)))?
            }
            Self::Leave { from, .. } => {
                require_readable(context, from)?;
                workspace.preview_removal(from.place(context), None)?
            }
            Self::Arrive { to, .. } if workspace.has(to.place(context)) => {
                return Err(signoff_workspace::Error::Exists(to.display(context)).into());
            }
            Self::Arrive { from, to, edits } => {
                require_readable(context, from)?;
                match edits.is_empty() {
                    true => signoff_workspace::diff(&to.display(context), None, Some(&[])),
                    false => FileDiff { path: to.display(context), ..prepare(context, from, edits)?.diff().clone() },
                }
            }
        }))
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        match self {
            Self::Arrive { to, edits, .. } if edits.is_empty() => {
                Ok(Output::text(format!("Created {}.", to.display(context))))
            }
            Self::Edit { edits, .. } | Self::Arrive { edits, .. } => {
                commit(context, self.path().place(context), prepare(context, self.path(), edits)?)
            }
            Self::Delete { path } => {
                self.preview(context)?;
                let diff = context.workspace.remove(path.place(context))?;
                Ok(Output { diff: Some(diff), ..Output::text(format!("Deleted {}.", path.display(context))) })
            }
            Self::Leave { from, to } => {
                self.preview(context)?;
                context.workspace.rename(from.place(context), to.place(context))?;
                Ok(Output::text(format!("Moved {} to {}.", from.display(context), to.display(context))))
            }
        }
    }
}
