//! `github_read`: an issue or a pull request, or a pull request's diff.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_github::Reference;
use signoff_protocol::Effect;

use crate::{Context, Output, Permit, Tool, ToolError};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GithubRead {
    reference: String,
    diff: Option<bool>,
}

impl GithubRead {
    fn reference(&self) -> Result<Reference, ToolError> {
        self.reference.parse().map_err(|error| ToolError::Arguments(format!("{error}")))
    }
}

#[async_trait]
impl Tool for GithubRead {
    fn summary(&self, _: &Context) -> String {
        format!("Read {}{} on GitHub", if self.diff == Some(true) { "the diff of " } else { "" }, self.reference)
    }

    async fn effect(&self, context: &Context) -> Result<Effect, ToolError> {
        let repository = context.github().repository_of(&self.reference()?)?;
        Ok(Effect::Github { familiar: context.is_familiar(&repository), repository: repository.to_string() })
    }

    async fn run(&self, context: &Context, _: Permit<'_>) -> Result<Output, ToolError> {
        Ok(Output::text(context.github().read(&self.reference()?, self.diff.unwrap_or(false)).await?))
    }
}
