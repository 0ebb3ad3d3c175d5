//! `explore`: a read-only helper with a context of its own. Only its report comes back.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_hooks::Occasion;
use signoff_protocol::{Decision, Effect, Mode, tool_named};
use signoff_tools::{Output, ToolError};

use super::{Action, Run};
use crate::agent::{Agent, Helper};
use crate::halt::Flow;
use crate::hooks::MAX_STOP_OBJECTIONS;
use crate::prompt;
use crate::session::Session;

const EXPLORER: &str = "explorer";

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

    async fn helper(&self, session: &Session) -> Flow<Helper> {
        let Some(custom) = session.settings.library.agent(self.name()) else {
            return Ok(Helper::new(session, EXPLORER, session.model(), prompt::EXPLORER, self.task.clone()));
        };
        let model = session.model_or_own(custom.model.as_deref()).await?;
        let mut helper = Helper::new(session, &custom.name, model, &custom.prompt, self.task.clone());
        let lists = |names: &[String], tool: &str| names.iter().any(|name| tool_named(name) == Some(tool));
        helper.keep_tools(|tool| {
            custom.tools.as_ref().is_none_or(|names| lists(names, tool)) && !lists(&custom.disallowed_tools, tool)
        });
        helper.steps = custom.max_turns.unwrap_or(helper.steps);
        Ok(helper)
    }

    async fn report(&self, run: Run<'_>) -> Flow<String> {
        let session = run.session();
        let mut helper = self.helper(session).await?;
        run.id.clone_into(&mut helper.parent);
        let mut agent = Agent::helper(session, helper);
        let mut objections = 0;
        loop {
            let report = agent.run().await?;
            let stop = Occasion::SubagentStop { agent: self.name(), active: objections > 0, last_message: &report };
            let outcome = session.hook_in(Mode::Plan, stop).await?;
            if outcome.decision != Some(Decision::Deny) || objections == MAX_STOP_OBJECTIONS {
                return Ok(report);
            }
            objections += 1;
            agent.remind(&outcome.reason)?;
        }
    }
}

#[async_trait]
impl Action for Explore {
    fn summary(&self, _: &Session) -> String {
        match self.name() {
            EXPLORER => format!("Explore: {}", self.task),
            name => format!("Ask {name}: {}", self.task),
        }
    }

    async fn effect(&self, session: &Session) -> Result<Effect, ToolError> {
        let (name, library) = (self.name(), &session.settings.library);
        if name != EXPLORER && library.agent(name).is_none() {
            let known: Vec<_> = [EXPLORER].into_iter().chain(library.agents.iter().map(|agent| &*agent.name)).collect();
            return Err(ToolError::Arguments(format!("there is no agent `{name}`; use {}", known.join(" or "))));
        }
        Ok(Effect::Agent { name: name.to_owned() })
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output> {
        match self.report(run).await {
            Ok(report) => Ok(Output::text(report)),
            Err(halt) if halt.is_the_models() => {
                Ok(Output::error(format!("The explorer failed: {}", run.session().survive(halt)?)))
            }
            Err(halt) => Err(halt),
        }
    }
}
