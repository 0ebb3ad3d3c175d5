//! Running a call that was allowed, between two looks at the workspace if it can change it.

use signoff_config::HookEvent;
use signoff_hooks::Occasion;
use signoff_protocol::{Confinement, Decision, Effect, Event, Tier, head_and_tail};
use signoff_provider::Model;
use signoff_tools::Output;
use signoff_workspace::Reach;

use super::{Dispatcher, Done, Step};
use crate::halt::Flow;
use crate::state::Stage;
use crate::tools::Run;

/// One result takes at most about a fifth of the window, within these bounds.
const RESULT_BYTES: std::ops::RangeInclusive<u64> = 4_000..=100_000;
/// However many calls a reply makes, each result shows a few lines.
const MIN_SHARE_BYTES: usize = 1_000;
/// Room for a tool's own note on what it left out.
const NOTE_BYTES: usize = 500;

pub(crate) fn result_budget(model: &Model) -> usize {
    (model.context_window().saturating_mul(3) / 4).clamp(*RESULT_BYTES.start(), *RESULT_BYTES.end()) as usize
}

/// The results of one reply share about a third of the window.
pub(crate) fn batch_budget(model: &Model) -> usize {
    (model.context_window().saturating_mul(4) / 3).max(*RESULT_BYTES.start()) as usize
}

impl Dispatcher<'_> {
    pub(super) async fn execute(&self, step: &Step, confinement: Confinement) -> Flow<Done> {
        let session = self.session;
        let reach = match &step.effect {
            Effect::Write { place, .. } => Some(Reach::Paths(vec![place.real.clone()])),
            Effect::Shell { .. } if confinement != Confinement::ReadOnly => Some(Reach::Commands),
            Effect::Mcp { read_only: false, .. } => Some(Reach::Everything),
            _ => None,
        };
        let watch = match reach {
            Some(reach) => Some(session.watch(reach).await?),
            None => None,
        };
        if self.stage(&step.id) < Stage::Started {
            session.record(Event::ToolStarted { call_id: step.id.clone() })?;
        }
        if watch.is_some() {
            session.ledger.lock().log()?.sync()?;
        }
        if let Effect::Shell { command, .. } = &step.effect {
            session.note_confinement(command, confinement)?;
        }

        let share = (batch_budget(&self.model) / self.calls_in_reply).max(MIN_SHARE_BYTES);
        let max_bytes = result_budget(&self.model).min(share);
        let run = Run { dispatcher: self, id: &step.id, mode: self.mode(), confinement, max_bytes };
        let mut output = step.action.run(run).await?;
        if matches!(step.effect, Effect::Write { .. }) {
            session.sandbox().discard_kept_output();
            session.sandbox().accept_protected();
        }
        output.text = head_and_tail(&output.text, max_bytes + NOTE_BYTES).into_owned();
        self.add_instructions(step, &mut output);
        let changes = match watch {
            Some(watch) => Some(watch.end().await?),
            None => None,
        };
        let hooks = self.run_post_hooks(step, &mut output);
        let after_hooks = match changes {
            Some(_) => session.watching_hooks(HookEvent::PostToolUse, hooks).await,
            None => hooks.await,
        };
        output.warnings.iter().try_for_each(|warning| session.warn(warning))?;
        let (hole, was_valid) = (output.hole.take(), !(output.is_error && step.effect == Effect::ProposePlan));
        let done = self.finish(&step.id, output, was_valid)?;
        if let Some(changes) = changes {
            let made_by = step.arguments["command"].as_str().unwrap_or(&step.tool);
            changes.hold_to_plan(made_by, Some(&step.id)).await?;
        }
        if let Some(hole) = hole
            && session.offer_hole(&step.id, hole).await?
        {
            session.remind("The user opened the sandbox as far as that command needs. Run it again.")?;
        }
        after_hooks.map(|()| done)
    }

    /// A folder's own `AGENTS.md` arrives with the first file in it that the main agent touches.
    fn add_instructions(&self, step: &Step, output: &mut Output) {
        if let (Effect::Read(place) | Effect::Write { place, .. }, None) = (&step.effect, self.offered)
            && let Some(instructions) = self.session.instructions.lock().nested(&place.real)
        {
            append(output, &format!("Instructions for this folder:\n\n{instructions}"));
        }
    }

    async fn run_post_hooks(&self, step: &Step, output: &mut Output) -> Flow {
        let (call, text) = (step.for_hooks(), output.text.clone());
        let failure = output.is_error.then_some(Occasion::PostToolUseFailure { call, error: &text });
        for occasion in [Some(Occasion::PostToolUse { call, output: &text }), failure].into_iter().flatten() {
            let outcome = self.hook(occasion).await?;
            if let Some(updated) = outcome.updated_output {
                output.text = updated;
            }
            if outcome.decision == Some(Decision::Deny) {
                append(output, &format!("A hook objects: {}", outcome.reason));
            }
            if !outcome.context.is_empty() {
                append(output, &outcome.context);
            }
        }
        Ok(())
    }
}

fn append(output: &mut Output, note: &str) {
    output.text += &format!("\n\n{}", crate::prompt::reminder(note));
}

impl crate::session::Session {
    /// Undo cannot reach what a command does outside the workspace, so the receipt names those that could.
    pub fn note_confinement(&self, command: &str, confinement: Confinement) -> Flow {
        match (confinement, self.tier) {
            (Confinement::ReadOnly, _) => Ok(()),
            (Confinement::Unconfined, _) | (_, Tier::None) => {
                self.record(Event::RanUnconfined { command: command.to_owned() })
            }
            _ => Ok(()),
        }
    }
}
