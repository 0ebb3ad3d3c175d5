//! The session's side of hooks: showing what they say, and ending the turn when they say so.

use std::sync::{Arc, OnceLock, Weak};

use signoff_config::HookEvent;
use signoff_hooks::{Judge, Occasion, Outcome};
use signoff_protocol::{ErrorCode, Mode};

use crate::halt::{Flow, Halt};
use crate::journal::Journal;

/// How often in a row a hook may send an agent back to work.
pub(crate) const MAX_STOP_OBJECTIONS: u32 = 8;

pub(crate) struct Hooks {
    pub configured: Arc<signoff_hooks::Hooks>,
    pub journal: Arc<Journal>,
    /// Lends hooks a model, an agent or an MCP server. Agents run hooks themselves, so this is set once they exist.
    pub judge: Arc<OnceLock<Weak<dyn Judge + Send>>>,
    pub is_in_draft: bool,
}

impl Hooks {
    pub fn in_draft(&self, journal: Arc<Journal>) -> Self {
        Self { configured: self.configured.clone(), journal, judge: self.judge.clone(), is_in_draft: true }
    }

    pub async fn run(&self, occasion: Occasion<'_>) -> Flow<Outcome> {
        self.run_in(self.journal.mode(), occasion).await
    }

    pub async fn run_in(&self, mode: Mode, occasion: Occasion<'_>) -> Flow<Outcome> {
        if self.is_held(occasion.event()) {
            return Ok(Outcome::default());
        }
        let judge = self.judge.get().and_then(Weak::upgrade).ok_or(signoff_protocol::Outcome::Interrupted)?;
        let outcome = self.configured.run(occasion, mode, &*judge).await;
        outcome.messages.iter().try_for_each(|message| self.journal.inform(message))?;
        match (outcome.stop.as_ref(), occasion.event()) {
            (None, _) => Ok(outcome),
            // These come when there is no turn to end, or it is ending anyway.
            (_, HookEvent::SessionStart | HookEvent::Stop | HookEvent::SubagentStop) => {
                Ok(Outcome { decision: None, ..outcome })
            }
            (Some(reason), _) => Err(Halt::failed(ErrorCode::Hook, format!("a hook ended the turn: {reason}"))),
        }
    }

    pub fn can_approve(&self) -> bool {
        self.configured.has(HookEvent::PreToolUse) || self.configured.has(HookEvent::PermissionRequest)
    }

    /// Whether running this event's hooks is a change to the worksite.
    pub fn may_write_at(&self, event: HookEvent) -> bool {
        self.configured.has(event) && !self.journal.mode().is_read_only() && !self.is_held(event)
    }

    /// Hooks run on the real tree. So those that format or test what was changed wait until a draft is applied.
    fn is_held(&self, event: HookEvent) -> bool {
        use HookEvent::{PostToolUse, PostToolUseFailure, Stop, SubagentStop};
        self.is_in_draft && matches!(event, PostToolUse | PostToolUseFailure | Stop | SubagentStop)
    }
}
