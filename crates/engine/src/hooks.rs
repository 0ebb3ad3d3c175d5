//! The session's side of hooks: showing what they say, and lending them models, agents and MCP servers.

use std::path::Path;

use async_trait::async_trait;
use serde_json::Value;
use signoff_config::HookEvent;
use signoff_gate::Proposal;
use signoff_hooks::{Judge, Occasion, Outcome, ToolCall};
use signoff_protocol::{ErrorCode, Mode};

use crate::agent::{Agent, Helper};
use crate::halt::{Flow, Halt};
use crate::prompt;
use crate::session::Session;

/// How often in a row a hook may send an agent back to work.
pub(crate) const MAX_STOP_OBJECTIONS: u32 = 8;

impl Session {
    pub async fn hook(&self, occasion: Occasion<'_>) -> Flow<Outcome> {
        self.hook_in(self.mode(), occasion).await
    }

    pub async fn hook_in(&self, mode: Mode, occasion: Occasion<'_>) -> Flow<Outcome> {
        let outcome = self.hooks.run(occasion, mode, self).await;
        outcome.messages.iter().try_for_each(|message| self.inform(message))?;
        match (outcome.stop.as_ref(), occasion.event()) {
            (None, _) => Ok(outcome),
            // These come when there is no turn to end, or it is ending anyway.
            (_, HookEvent::SessionStart | HookEvent::Stop | HookEvent::SubagentStop) => {
                Ok(Outcome { decision: None, ..outcome })
            }
            (Some(reason), _) => Err(Halt::failed(ErrorCode::Hook, format!("a hook ended the turn: {reason}"))),
        }
    }

    pub fn has_approving_hooks(&self) -> bool {
        self.hooks.has(HookEvent::PreToolUse) || self.hooks.has(HookEvent::PermissionRequest)
    }
}

#[async_trait]
impl Judge for Session {
    fn matches(&self, rule: &str, anchor: &Path, ToolCall { tool, arguments, effect, .. }: ToolCall<'_>) -> bool {
        self.gate.read().matches(rule, anchor, &Proposal { tool, arguments, effect })
    }

    async fn prompt(&self, prompt: &str, model: Option<&str>) -> Result<String, String> {
        let answer = async { self.consult("hook", &self.model_or_own(model).await?, "", prompt.to_owned()).await };
        answer.await.map_err(|halt| halt.message())
    }

    async fn agent(&self, task: &str, model: Option<&str>) -> Result<String, String> {
        let model = self.model_or_own(model).await.map_err(|halt| halt.message())?;
        let mut helper = Helper::new(self, "hook", model, prompt::EXPLORER, task.to_owned());
        helper.runs_hooks = false;
        Agent::helper(self, helper).run().await.map_err(|halt| halt.message())
    }

    async fn mcp_tool(&self, server: &str, tool: &str, input: Value) -> Result<String, String> {
        let tool = self.mcp.tool(server, tool).await.map_err(|error| error.to_string())?;
        let arguments = if let Value::Object(arguments) = input { arguments } else { Default::default() };
        let content = self.mcp.call(&tool, arguments).await.map_err(|error| error.to_string())?;
        if content.is_error { Err(content.text) } else { Ok(content.text) }
    }
}
