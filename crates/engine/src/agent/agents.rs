//! Setting agents up: the main one, and the helpers that calls, hooks and the architect ask for.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use signoff_gate::Proposal;
use signoff_hooks::{Judge, Occasion, ToolCall};
use signoff_protocol::{Decision, MAIN_AGENT, Mode, ToolSpec, tool_named};
use signoff_provider::Model;
use signoff_tools::Output;

use super::agent_loop::Agent;
use super::conversation::Conversation;
use super::editing;
use super::logged::Logged;
use super::unlogged::Unlogged;
use crate::background::blocking;
use crate::dispatch::{self, AgentSpec, Caller, Dispatch, Helpers};
use crate::halt::Flow;
use crate::hooks::{Hooks, MAX_STOP_OBJECTIONS};
use crate::journal::fresh_id;
use crate::prompt;
use crate::shelf::Shelf;
use crate::state::Prefix;
use crate::tools::{self, EXPLORER, HelperRequest};
use crate::worksite::Worksite;

/// Enough to read, change and test a few files.
const EDITING_STEPS: u32 = 50;

pub(crate) struct Agents {
    pub dispatch: Dispatch,
    pub conversation: Logged,
    pub staffing: Arc<dyn Staffing>,
    /// Held while a subagent's draft is merged, since several may end at once.
    pub merging: tokio::sync::Mutex<()>,
}

/// Makes the agents of another worksite. All the wiring stands above this module, so it knows that only so.
pub(crate) trait Staffing: Send + Sync {
    fn agents_on(self: Arc<Self>, worksite: Arc<Worksite>) -> Arc<Agents>;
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

    pub fn on(&self, worksite: Arc<Worksite>) -> Arc<Self> {
        self.staffing.clone().agents_on(worksite)
    }

    /// An agent that writes tests in a draft that is thrown away, where no plan binds it.
    pub fn challenger(&self, name: &str, system: &str, task: String) -> Agent<'_, Unlogged> {
        let mut challenger = self.helper_with(tools::for_editing(), name, self.dispatch.models.current(), system, task);
        (challenger.spec.mode, challenger.conversation.steps) = (Some(Mode::Draft), EDITING_STEPS);
        challenger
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
            mode: Some(Mode::Plan),
            runs_hooks: true,
            context: Some(self.dispatch.toolbox.worksite.tools.for_helper()),
        };
        Agent { spec, conversation: Unlogged::new(model, prefix, task), dispatch: &self.dispatch, helpers: self }
    }

    async fn helper_for(
        &self,
        HelperRequest { agent, task }: HelperRequest,
        may_edit: bool,
    ) -> Flow<Agent<'_, Unlogged>> {
        let models = &self.dispatch.models;
        let Some(custom) = self.dispatch.toolbox.settings.library.agent(&agent) else {
            return Ok(self.helper(EXPLORER, models.current(), prompt::EXPLORER, task));
        };
        let tools = tools_of(custom, if may_edit { tools::for_editing() } else { tools::for_helpers() });
        let model = models.named_or_current(custom.model.as_deref()).await?;
        let mut helper = self.helper_with(tools, &custom.name, model, &custom.prompt, task);
        if may_edit {
            (helper.spec.mode, helper.conversation.steps) = (None, EDITING_STEPS);
        }
        helper.conversation.steps = custom.max_turns.unwrap_or(helper.conversation.steps);
        Ok(helper)
    }

    /// One of the user's own agents edits if it has a tool for that, and the mode lets its parent edit.
    fn may_edit(&self, agent: &str) -> bool {
        let toolbox = &self.dispatch.toolbox;
        let has_more_tools =
            |custom| tools_of(custom, tools::for_editing()).len() > tools_of(custom, tools::for_helpers()).len();
        !toolbox.journal.mode().is_read_only() && toolbox.settings.library.agent(agent).is_some_and(has_more_tools)
    }

    /// If its model fails or the turn is cut short, none of its work is merged.
    async fn run_in_own_draft(&self, call_id: &str, request: HelperRequest) -> Flow<String> {
        let (toolbox, name) = (&self.dispatch.toolbox, request.agent.clone());
        let shelf = Shelf::of(&toolbox.settings);
        let slot = blocking(move || shelf.add()).await?;
        let (site, draft) = toolbox.worksite.draft_in(slot, toolbox.journal.clone()).await?;
        let report = match Box::pin(self.on(site).run_helper(call_id, request, true, &self.dispatch.hooks)).await {
            Ok(report) => report,
            Err(halt) => return draft.remove().await.and(Err(halt)),
        };
        let _merging = self.merging.lock().await;
        let merged = editing::merge(&self.dispatch, &draft, call_id, &name).await?;
        Ok(if merged.is_empty() { report } else { format!("{report}\n\n{}", prompt::reminder(&merged)) })
    }

    /// Runs a helper until it stops and none of its parent's `hooks` objects.
    async fn run_helper(&self, call_id: &str, request: HelperRequest, may_edit: bool, hooks: &Hooks) -> Flow<String> {
        let name = request.agent.clone();
        let mut helper = self.helper_for(request, may_edit).await?;
        helper.spec.id_prefix = format!("{call_id}/");
        let mut objections = 0;
        loop {
            let report = helper.run().await?;
            let stop = Occasion::SubagentStop { agent: &name, active: objections > 0, last_message: &report };
            let outcome = hooks.run_in(Mode::Plan, stop).await?;
            if outcome.decision != Some(Decision::Deny) || objections == MAX_STOP_OBJECTIONS {
                return Ok(report);
            }
            objections += 1;
            helper.conversation.remind(&outcome.reason)?;
        }
    }
}

fn tools_of(custom: &signoff_config::Agent, mut tools: Vec<ToolSpec>) -> Vec<ToolSpec> {
    let lists = |names: &[String], tool: &str| names.iter().any(|name| tool_named(name) == Some(tool));
    tools.retain(|tool| custom.tools.as_ref().is_none_or(|names| lists(names, &tool.name)));
    tools.retain(|tool| !lists(&custom.disallowed_tools, &tool.name));
    tools
}

#[async_trait]
impl Helpers for Agents {
    async fn report(&self, call_id: &str, request: HelperRequest) -> Flow<Output> {
        let report = match self.may_edit(&request.agent) {
            true => self.run_in_own_draft(call_id, request).await,
            false => self.run_helper(call_id, request, false, &self.dispatch.hooks).await,
        };
        match report {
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
