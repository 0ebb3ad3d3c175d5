//! `grep`: lines that match a regular expression.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;
use signoff_workspace::{Answer, Search};

use crate::{Context, Output, PathArgument, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Grep {
    pattern: String,
    #[serde(default)]
    path: PathArgument,
    glob: Option<String>,
    context: Option<usize>,
    #[schemars(extend("unlisted" = true))]
    before: Option<usize>,
    #[schemars(extend("unlisted" = true))]
    after: Option<usize>,
    #[schemars(extend("unlisted" = true))]
    ignore_case: Option<bool>,
    #[schemars(extend("unlisted" = true))]
    literal: Option<bool>,
    #[schemars(extend("unlisted" = true))]
    multiline: Option<bool>,
    #[schemars(extend("unlisted" = true))]
    r#type: Option<String>,
    #[serde(default)]
    #[schemars(extend("unlisted" = true))]
    output_mode: OutputMode,
    #[schemars(extend("unlisted" = true))]
    offset: Option<usize>,
    #[schemars(extend("unlisted" = true))]
    limit: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum OutputMode {
    #[default]
    Content,
    FilesWithMatches,
    Count,
}

impl Grep {
    fn search(&self) -> Search {
        Search {
            pattern: self.pattern.clone(),
            glob: self.glob.clone(),
            kind: self.r#type.clone(),
            before: self.before.or(self.context).unwrap_or(0),
            after: self.after.or(self.context).unwrap_or(0),
            ignores_case: self.ignore_case == Some(true),
            is_literal: self.literal == Some(true),
            is_multiline: self.multiline == Some(true),
            answer: match self.output_mode {
                OutputMode::Content => Answer::Lines,
                OutputMode::FilesWithMatches => Answer::Name,
                OutputMode::Count => Answer::Count,
            },
            skip: self.offset.unwrap_or(0),
            limit: self.limit,
        }
    }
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
        let (place, search) = (self.path.place(context).clone(), self.search());
        let grep = move || workspace.grep(&place, &search, max_bytes, &*may_read);
        Ok(Output::text(tokio::task::spawn_blocking(grep).await??))
    }
}
