//! What a turn does: plan, make the changes, check them, repair.
//!
//! Each part looks in the state for how far it has come, so the same code takes up a turn that a crash cut short.

use signoff_config::HookEvent;
use signoff_hooks::Occasion;
use signoff_protocol::{Decision, Event, Mode, Outcome, Task};

use super::Start;
use crate::agent::Agent;
use crate::architect::builds_directly;
use crate::checks::Failure;
use crate::compaction::Trigger;
use crate::halt::Flow;
use crate::hooks::MAX_STOP_OBJECTIONS;
use crate::prompt;
use crate::session::Session;

/// A model that has not found the fault by then needs a new plan, not another try.
const MAX_REPAIR_ROUNDS: u32 = 3;

impl Session {
    pub(super) async fn work(&self, start: Start) -> Flow {
        self.require_workspace()?;
        match start {
            Start::New(Some(input)) => self.receive(input).await?,
            Start::New(None) => {}
            Start::Resumed => self.mend().await?,
            Start::Again if self.approve_saved_plan().await? => self.remind(&self.carried_plan())?,
            Start::Again if self.read(|state| state.history.awaits_reply()) => {}
            Start::Again => self.remind(prompt::GO_ON)?,
        }

        let is_direct = builds_directly(&self.settings, &self.model()) && self.mode() != Mode::Discuss;
        let task = self.read(|state| state.turn.as_ref().map(|turn| turn.task.clone())).ok_or(Outcome::Interrupted)?;
        let has_approval = self.read(|state| state.was_approved_this_turn());
        match task {
            Task::Shell { command } => return self.run_users_command(&command).await,
            Task::Compact { focus } => return self.compact(Trigger::Manual, focus.as_deref()).await,
            Task::Init => return self.init().await,
            Task::Chat if has_approval && self.has_approved_instructions() => {}
            Task::Chat if is_direct => return self.work_directly().await,
            Task::Chat => return self.build(None).await,
            Task::Architect | Task::Apply { .. } if has_approval => self.prepare_to_build().await?,
            Task::Architect if !self.plan_until_approved().await? => return Ok(()),
            Task::Architect => {}
            Task::Apply { plan, mode } => self.adopt(plan, mode).await?,
        }
        if self.has_approved_instructions() {
            return self.write_instructions().await;
        }
        if builds_directly(&self.settings, &self.model()) {
            return self.build_approved_plan_directly().await;
        }
        if !self.read_turn(|turn| turn.has_reply) {
            self.remind(&self.carried_plan())?;
        }
        self.build(None).await
    }

    /// Has the changes made, by the main agent or else file by file from `direct`, until the checks pass.
    pub async fn build(&self, direct: Option<&signoff_protocol::Plan>) -> Flow {
        self.try_given_checks().await?;
        let (mut failure, mut originals) = (None, Default::default());
        loop {
            match direct {
                Some(plan) => self.write_targets(plan, failure.as_ref(), &mut originals).await?,
                None => self.converse().await?,
            }
            let Some(failed) = self.run_due_checks().await? else { return Ok(()) };
            self.begin_repair(&failed)?;
            failure = Some(failed);
        }
    }

    fn begin_repair(&self, failure: &Failure) -> Flow {
        let round = self.read_turn(|turn| turn.tally.repair_rounds) + 1;
        if round > MAX_REPAIR_ROUNDS || !failure.is_repairable || self.mode() == Mode::Discuss {
            self.remind(&format!("{}\n{}", prompt::CHECKS_FAILED, failure.report))?;
            return Err(Outcome::ChecksFailed.into());
        }
        self.record(Event::RepairStarted { round, of: MAX_REPAIR_ROUNDS })?;
        self.remind(&format!("{}\nThis is round {round} of {MAX_REPAIR_ROUNDS}.\n\n{}", prompt::REPAIR, failure.report))
    }

    /// Runs the main agent until it stops and no hook objects.
    async fn converse(&self) -> Flow {
        for objections in 0.. {
            let answer = Agent::main(self).run().await?;
            let hooks = self.hook(Occasion::Stop { active: objections > 0, last_message: &answer });
            let outcome = self.watching_hooks(HookEvent::Stop, hooks).await?;
            match outcome.decision {
                Some(Decision::Deny) if objections < MAX_STOP_OBJECTIONS => {
                    self.inform(format!("A hook asks for more: {}", outcome.reason))?;
                    self.remind(&outcome.reason)?;
                }
                Some(Decision::Deny) => return self.warn("A Stop hook still objects, and the turn ends all the same."),
                _ => break,
            }
        }
        Ok(())
    }

    /// Settles what the last process left half done. The main agent's own calls are left to its loop.
    async fn mend(&self) -> Flow {
        let own: Vec<_> = self.read(|state| state.history.open_calls().into_iter().map(|call| call.id).collect());
        self.close_proposed_calls(|id| !own.iter().any(|own| own == id))?;
        self.ledger.lock().close_open_check()?;
        self.review_whole_turn().await
    }
}
