//! `explore`: a read-only helper with a context of its own. Only its report comes back.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::Effect;
use signoff_tools::{Context, ToolError};

use super::action::{Action, HelperRequest, Run, Toolbox, Yield};
use crate::halt::Flow;

pub(crate) const EXPLORER: &str = "explorer";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Explore {
    task: String,
    agent: Option<String>,
}

impl Explore {
    fn name(&self) -> &str {
        self.agent.as_deref().filter(|name| !name.is_empty()).unwrap_or(EXPLORER)
    }
}

#[async_trait]
impl Action for Explore {
    fn summary(&self, _: &Context) -> String {
        match self.name() {
            EXPLORER => format!("Explore: {}", self.task),
            name => format!("Ask {name}: {}", self.task),
        }
    }

    async fn effect(&self, toolbox: &Toolbox) -> Result<Effect, ToolError> {
        let (name, library) = (self.name(), &toolbox.settings.library);
        if name != EXPLORER && library.agent(name).is_none() {
            let known: Vec<_> = [EXPLORER].into_iter().chain(library.agents.iter().map(|agent| &*agent.name)).collect();
            return Err(ToolError::Arguments(format!("there is no agent `{name}`; use {}", known.join(" or "))));
        }
        Ok(Effect::Agent { name: name.to_owned() })
    }

    async fn run(&self, _: Run<'_>) -> Flow<Yield> {
        Ok(Yield::Helper(HelperRequest { agent: self.name().to_owned(), task: self.task.clone() }))
    }
}
