//! A well-formed call on its way.

use serde_json::Value;
use signoff_gate::Proposal;
use signoff_hooks::ToolCall;
use signoff_protocol::Effect;

use crate::tools::{self, Action, Toolbox};

pub(super) struct Step {
    pub id: String,
    pub tool: String,
    pub arguments: Value,
    pub action: Box<dyn Action>,
    pub effect: Effect,
    /// For the end of its result.
    pub note: Option<String>,
}

impl Step {
    /// The error is for the model.
    pub async fn new(
        toolbox: &Toolbox,
        id: String,
        tool: String,
        arguments: Value,
        action: Box<dyn Action>,
    ) -> Result<Self, String> {
        let effect = action.effect(toolbox).await.map_err(|error| error.to_string())?;
        if matches!(effect, Effect::Shell { .. } | Effect::Mcp { read_only: false, .. }) {
            let masker = toolbox.journal.secrets.masker();
            masker.refuse_masks(&arguments.to_string()).map_err(|error| error.to_string())?;
        }
        Ok(Self { id, tool, arguments, action, effect, note: None })
    }

    pub async fn rewrite(&mut self, toolbox: &Toolbox, arguments: Value) -> Result<(), String> {
        let action = tools::parse(&toolbox.mcp, &self.tool, &arguments).await?;
        let rewritten = Self::new(toolbox, self.id.clone(), self.tool.clone(), arguments, action).await?;
        *self = Self { note: self.note.take(), ..rewritten };
        Ok(())
    }

    pub fn proposal(&self) -> Proposal<'_> {
        Proposal { tool: &self.tool, arguments: &self.arguments, effect: &self.effect }
    }

    pub fn for_hooks(&self) -> ToolCall<'_> {
        ToolCall { id: &self.id, tool: &self.tool, arguments: &self.arguments, effect: &self.effect }
    }

    /// What the file must hold, if its text is still to be written.
    pub fn brief(&self) -> Option<&str> {
        self.arguments["content_brief"].as_str().filter(|_| self.tool == "write_file")
    }
}
