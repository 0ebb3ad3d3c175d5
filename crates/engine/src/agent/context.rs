//! Readying the main agent's context for a request. It only grows, but for the resets that are logged here.

use std::sync::Arc;

use signoff_protocol::{Event, Message, Part, ResetCause};
use signoff_provider::Model;

use crate::architect::builds_directly;
use crate::compaction::{Trigger, needs_compacting};
use crate::halt::Flow;
use crate::session::Session;
use crate::state::Prefix;
use crate::{prompt, tools};

/// Below this, the full prompt and tools would take too much of the window.
const LEAN_WINDOW: u64 = 32_768;
/// MCP tools may take a twentieth of the window, counted at four bytes a token, up to this.
const MAX_MCP_BYTES: u64 = 24 << 10;

impl Session {
    pub(super) async fn prepare_context(&self) -> Flow<(Model, Arc<Prefix>)> {
        let model = self.model();
        let prefix = self.prefix_for(&model).await?;
        if self.read(|state| state.wants_fresh_context) {
            let messages = vec![Message::user(self.carried_over())];
            self.record(Event::ContextReset { cause: ResetCause::FreshContext, messages })?;
        }
        if self.read(|state| needs_compacting(state, &model)) {
            self.compact(Trigger::Automatic, None).await?;
        }
        let mut book = self.ledger.lock();
        if !book.state.knows_mode {
            let text = prompt::mode_reminder(book.state.mode);
            book.record(Event::Reminder { text })?;
        }
        Ok((model, prefix))
    }

    pub async fn prefix_for(&self, model: &Model) -> Flow<Arc<Prefix>> {
        let instructions = self.instructions.lock().hash.clone();
        match self.read(|state| state.prefix.clone()) {
            Some(prefix) if prefix.model != model.name() => self.drop_reasoning(ResetCause::ModelChange)?,
            Some(prefix) if self.read(|state| state.instructions == instructions) => return Ok(prefix),
            Some(_) => self.drop_reasoning(ResetCause::InstructionsChange)?,
            None => {}
        }
        let is_lean = model.context_window() <= LEAN_WINDOW;
        let mcp_bytes = (model.context_window() / 5).min(MAX_MCP_BYTES) as usize;
        let offer = self.mcp.offer(mcp_bytes, |tool| self.is_worth_offering(tool)).await;
        self.mcp.problems().into_iter().try_for_each(|problem| self.warn(problem))?;

        let system = self.system_prompt(is_lean, &offer.guide).await?;
        let tools = match builds_directly(&self.settings, model) {
            true => Vec::new(),
            false => [tools::for_main(is_lean, !self.mcp.is_empty()), offer.tools].concat(),
        };
        let prefix = Prefix::new(system.clone(), tools.clone(), model.name().to_owned());
        self.record(Event::ContextStarted { system, tools, instructions })?;
        Ok(Arc::new(prefix))
    }

    /// Signed reasoning is bound to its maker and to all that came before it.
    pub(super) fn drop_reasoning(&self, cause: ResetCause) -> Flow {
        let mut messages = self.read(|state| state.history.messages().to_vec());
        for message in &mut messages {
            if let Message::Assistant { parts, .. } = message {
                parts.retain(|part| !matches!(part, Part::Reasoning { .. }));
            }
        }
        self.record(Event::ContextReset { cause, messages })
    }
}
