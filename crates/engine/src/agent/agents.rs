//! Setting agents up: the main one, and the helpers that calls, hooks and the architect ask for.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;
use signoff_gate::Proposal;
use signoff_hooks::{Judge, Occasion, ToolCall};
use signoff_protocol::{Decision, MAIN_AGENT, Mode, ToolSpec, tool_named};
use signoff_provider::Model;
use signoff_tools::Output;

use super::agent_loop::Agent;
use super::conversation::Conversation;
use super::logged::Logged;
use super::unlogged::Unlogged;
use crate::dispatch::{self, AgentSpec, Caller, Dispatch, Helpers};
use crate::halt::Flow;
use crate::hooks::MAX_STOP_OBJECTIONS;
use crate::journal::fresh_id;
use crate::prompt;
use crate::state::Prefix;
use crate::tools::{self, EXPLORER, HelperRequest};

pub(crate) struct Agents {
    pub dispatch: Dispatch,
    pub conversation: Logged,
}

impl Agents {
    pub fn main(&self) -> Agent<'_, Logged> {
        let (spec, conversation) = (AgentSpec::main(MAIN_AGENT), self.conversation.clone());
        Agent { spec, conversation, dispatch: &self.dispatch, helpers: self }
    }

    /// An agent that only reads.
    pub fn helper(&self, name: &str, model: Model, system: &str, task: String) -> Agent<'_, Unlogged> {
        self.helper_with(tools::for_helpers(), name, model, system, task)
    }

    /// A call that the program makes on a model's behalf.
    pub async fn call(&self, agent: &str, tool: &str, arguments: Value) -> Flow<Output> {
        let (dispatch, spec) = (&self.dispatch, &AgentSpec::main(agent));
        let caller = Caller { dispatch, helpers: self, spec, model: dispatch.models.current(), calls_in_reply: 1 };
        dispatch::run_one(&caller, tool, arguments).await
    }

    fn helper_with(
        &self,
        tools: Vec<ToolSpec>,
        name: &str,
        model: Model,
        system: &str,
        task: String,
    ) -> Agent<'_, Unlogged> {
        let system = format!("{}\n\n{}", system.trim_end(), self.dispatch.project.brief());
        let prefix = Prefix::new(system, tools.clone(), model.name().to_owned());
        let spec = AgentSpec {
            name: name.to_owned(),
            id_prefix: format!("{}/", fresh_id(name)),
            only_tools: Some(tools),
            runs_hooks: true,
            context: Some(self.dispatch.toolbox.worksite.tools.for_helper()),
        };
        Agent { spec, conversation: Unlogged::new(model, prefix, task), dispatch: &self.dispatch, helpers: self }
    }

    async fn helper_for(&self, HelperRequest { agent, task }: HelperRequest) -> Flow<Agent<'_, Unlogged>> {
        let models = &self.dispatch.models;
        let Some(custom) = self.dispatch.toolbox.settings.library.agent(&agent) else {
            return Ok(self.helper(EXPLORER, models.current(), prompt::EXPLORER, task));
        };
        let lists = |names: &[String], tool: &str| names.iter().any(|name| tool_named(name) == Some(tool));
        let mut tools = tools::for_helpers();
        tools.retain(|tool| custom.tools.as_ref().is_none_or(|names| lists(names, &tool.name)));
        tools.retain(|tool| !lists(&custom.disallowed_tools, &tool.name));
        let model = models.named_or_current(custom.model.as_deref()).await?;
        let mut helper = self.helper_with(tools, &custom.name, model, &custom.prompt, task);
        helper.conversation.steps = custom.max_turns.unwrap_or(helper.conversation.steps);
        Ok(helper)
    }

    /// Runs a helper until it stops and no hook objects.
    async fn run_helper(&self, call_id: &str, request: HelperRequest) -> Flow<String> {
        let name = request.agent.clone();
        let mut helper = self.helper_for(request).await?;
        helper.spec.id_prefix = format!("{call_id}/");
        let mut objections = 0;
        loop {
            let report = helper.run().await?;
            let stop = Occasion::SubagentStop { agent: &name, active: objections > 0, last_message: &report };
            let outcome = self.dispatch.hooks.run_in(Mode::Plan, stop).await?;
            if outcome.decision != Some(Decision::Deny) || objections == MAX_STOP_OBJECTIONS {
                return Ok(report);
            }
            objections += 1;
            helper.conversation.remind(&outcome.reason)?;
        }
    }
}

#[async_trait]
impl Helpers for Agents {
    async fn report(&self, call_id: &str, request: HelperRequest) -> Flow<Output> {
        match self.run_helper(call_id, request).await {
            Ok(report) => Ok(Output::text(report)),
            Err(halt) if halt.is_the_models() => {
                let message = self.dispatch.toolbox.journal.record_recovered(halt)?;
                Ok(Output::error(format!("The explorer failed: {message}")))
            }
            Err(halt) => Err(halt),
        }
    }
}

#[async_trait]
impl Judge for Agents {
    fn matches(&self, rule: &str, anchor: &Path, ToolCall { tool, arguments, effect, .. }: ToolCall<'_>) -> bool {
        self.dispatch.toolbox.worksite.gate.read().matches(rule, anchor, &Proposal { tool, arguments, effect })
    }

    async fn prompt(&self, prompt: &str, model: Option<&str>) -> Result<String, String> {
        let models = &self.dispatch.models;
        let answer =
            async { models.consult("hook", &models.named_or_current(model).await?, "", prompt.to_owned()).await };
        answer.await.map_err(|halt| halt.message())
    }

    async fn agent(&self, task: &str, model: Option<&str>) -> Result<String, String> {
        let model = self.dispatch.models.named_or_current(model).await.map_err(|halt| halt.message())?;
        let mut helper = self.helper("hook", model, prompt::EXPLORER, task.to_owned());
        helper.spec.runs_hooks = false;
        helper.run().await.map_err(|halt| halt.message())
    }

    async fn mcp_tool(&self, server: &str, tool: &str, input: Value) -> Result<String, String> {
        let mcp = &self.dispatch.toolbox.mcp;
        let tool = mcp.tool(server, tool).await.map_err(|error| error.to_string())?;
        let arguments = if let Value::Object(arguments) = input { arguments } else { Default::default() };
        let content = mcp.call(&tool, arguments).await.map_err(|error| error.to_string())?;
        if content.is_error { Err(content.text) } else { Ok(content.text) }
    }
}
