//! `web_search`: a question for the search tool of the model's own provider.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use signoff_gate::Proposal;
use signoff_protocol::{Decision, Effect, Mode, ToolSpec, first_line};
use signoff_provider::Model;
use signoff_tools::{Context, Definition, Output, ToolError, definition};

use super::action::{Action, Run, Toolbox, Yield};
use crate::halt::Flow;
use crate::worksite::Worksite;

pub(super) const DEFINITION: Definition<dyn Action> = definition!("web_search", WebSearch);

/// Longer than any question, and short enough that whoever approves it sees all that leaves the machine.
const MAX_QUERY_CHARS: usize = 500;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct WebSearch {
    query: String,
}

/// The tool, where it can work and no rule denies it outright.
pub(crate) fn search_on_offer(model: &Model, worksite: &Worksite) -> Option<ToolSpec> {
    let proposal = Proposal { tool: DEFINITION.name, arguments: &Value::Null, effect: &Effect::Search };
    let is_offered = model.can_search() && worksite.judge(Mode::Full, &proposal).decision != Decision::Deny;
    is_offered.then(|| DEFINITION.spec(false))
}

#[async_trait]
impl Action for WebSearch {
    fn summary(&self, _: &Context) -> String {
        format!("Search the web for {}", first_line(&self.one_line(), MAX_QUERY_CHARS))
    }

    async fn effect(&self, _: &Toolbox) -> Result<Effect, ToolError> {
        match (1..=MAX_QUERY_CHARS).contains(&self.one_line().chars().count()) {
            true => Ok(Effect::Search),
            false => Err(ToolError::Arguments(format!("`query` must have 1 to {MAX_QUERY_CHARS} characters"))),
        }
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let found = run.toolbox.models.search(&self.one_line()).await?;
        Ok(found.map_or_else(Output::error, Output::text).into())
    }
}

impl WebSearch {
    fn one_line(&self) -> String {
        self.query.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}
