//! Ending a turn, however its work ended: every call gets its result, and changes get their receipt.

use std::sync::Arc;

use signoff_protocol::{Decision, ErrorCode, Event, MAIN_AGENT, Outcome, Part, Receipt, ReceiptStatus, Source, Task};
use signoff_tools::own_name;

use super::users_edits::note_files_as_left;
use super::withdrawal::withdraw_refused_turn;
use crate::checks::Checks;
use crate::dispatch::{MAY_HAVE_TAKEN_EFFECT, RESUMABLE};
use crate::follow_up::extend_or_end_plan;
use crate::halt::{Flow, Halt};
use crate::input::Skills;
use crate::journal::Journal;
use crate::models::Models;
use crate::policy::Policy;
use crate::prompt;
use crate::proof::Prover;
use crate::receipt::receipt;
use crate::scope_guard::ScopeGuard;
use crate::state::{NOT_RUN, Stage};
use crate::worksite::Worksite;

pub(crate) struct Ending {
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub skills: Arc<Skills>,
    pub guard: Arc<ScopeGuard>,
    pub checks: Arc<Checks>,
    pub prover: Arc<Prover>,
}

impl Ending {
    /// Gives how the turn ends, for [`record_end`].
    pub async fn wind_down(&self, worked: Flow) -> Halt {
        let halt = worked.err().unwrap_or(Outcome::Done.into());
        self.worksite.sandbox().settle().await;
        self.prover.settle().await;
        match self.tidy(&halt).await {
            Ok(receipt) if halt.outcome == Outcome::Done => self.outcome_of_finished_work(receipt.as_ref()).into(),
            Ok(_) => halt.outcome.into(),
            Err(later) if halt.fault.as_ref().is_some_and(|first| first.message == later.message()) => {
                let is_told = self.journal.read_turn(|turn| turn.has_fatal_error);
                if is_told { halt.outcome.into() } else { halt }
            }
            // The first fault explains the second, unless it was already told.
            Err(later) if halt.fault.is_none() || self.journal.read_turn(|turn| turn.has_fatal_error) => later,
            Err(_) => halt,
        }
    }

    pub async fn receipt(&self) -> Flow<Option<Receipt>> {
        receipt(&self.journal, &self.worksite, &self.prover, self.checks.all(), &self.guard.unresolved()).await
    }

    async fn tidy(&self, halt: &Halt) -> Flow<Option<Receipt>> {
        let (journal, text) = (&self.journal, self.models.take_streamed());
        if !text.trim().is_empty() {
            let model = self.models.current().name().into();
            journal.record(Event::AssistantMessage { model, parts: vec![Part::text(text)] })?;
        }
        close_all_calls(journal)?;
        self.skills.end().await?;
        if let Some(fault) = &halt.fault {
            journal.record(fault.clone().into_event(false))?;
        }
        if halt.code() == Some(ErrorCode::Refusal) && !journal.read_turn(|turn| turn.is_aside()) {
            withdraw_refused_turn(journal).await?;
        }
        if halt.outcome == Outcome::Interrupted && journal.read_turn(|turn| turn.has_reply) {
            journal.remind(prompt::INTERRUPTED)?;
        }
        // With nobody there, the process is about to end, and the receipt must describe what it leaves.
        if !self.policy.attended && journal.read(|state| state.queued.is_empty()) {
            self.worksite.tools.tasks.kill_writers().await;
        }
        if journal.read_turn(|turn| turn.drafting.is_apart()) {
            return Ok(None);
        }
        self.guard.review_unfinished_step().await?;
        extend_or_end_plan(journal, &self.worksite).await?;
        let receipt = self.receipt().await?;
        if !journal.read_turn(|turn| turn.is_aside()) {
            note_files_as_left(journal, &self.worksite, receipt.as_ref()).await?;
        }
        receipt.iter().try_for_each(|receipt| journal.record(Event::Receipt(receipt.clone())))?;
        Ok(receipt)
    }

    fn outcome_of_finished_work(&self, receipt: Option<&Receipt>) -> Outcome {
        let has_passed = |required: &String| {
            receipt.iter().flat_map(|it| &it.checks).any(|check| check.command == *required && check.after == Some(0))
        };
        let is_passed = receipt.is_some_and(|receipt| receipt.status == ReceiptStatus::Passed);
        let is_unresolved = !self.guard.unresolved().is_empty();
        self.journal.read_turn(|turn| match () {
            () if turn.is_aside() => Outcome::Done,
            () if turn.drafting.is_apart() && turn.unanswered_question => Outcome::NeedsPerson,
            () if turn.drafting.is_apart() => Outcome::Done,
            () if (receipt.is_some() || !self.policy.attended) && !self.policy.checks.iter().all(has_passed) => {
                Outcome::ChecksFailed
            }
            () if is_unresolved || turn.unanswered_amendment => Outcome::NeedsPerson,
            () if turn.unanswered_question && !is_passed => Outcome::NeedsPerson,
            () => Outcome::Done,
        })
    }
}

/// If the log takes no more, listeners are told all the same, and the next message takes the turn up again.
pub(crate) fn record_end(journal: &Journal, Halt { outcome, fault }: Halt) {
    let mut journal = journal.lock();
    let usage = journal.state.turn.as_ref().map(|turn| turn.tally.usage).unwrap_or_default();
    let finished = Event::TurnFinished { outcome, usage, session_usage: journal.state.usage };
    for event in fault.map(|fault| fault.into_event(false)).into_iter().chain([finished]) {
        if journal.record(event.clone()).is_err() {
            journal.announce(event);
        }
    }
}

/// Ends a turn that an earlier process left unfinished, and that is not going to be taken up.
pub(crate) fn close_abandoned_turn(journal: &Journal) -> Flow {
    if journal.read(|state| state.turn.is_some()) {
        close_all_calls(journal)?;
        record_end(journal, Outcome::Interrupted.into());
    }
    Ok(())
}

/// For a turn that is taken up. The main agent's own calls are left to its loop.
pub(crate) fn close_calls_of_helpers(journal: &Journal) -> Flow {
    let own = journal.read(|state| state.history.open_calls());
    close_proposed_calls(journal, |id| !own.iter().any(|call| call.id == id))?;
    journal.lock().close_open_check()
}

fn close_all_calls(journal: &Journal) -> Flow {
    journal.lock().close_open_check()?;
    journal.lock().withdraw_request()?;
    for call in journal.read(|state| state.history.open_calls()) {
        if journal.read_turn(|turn| turn.stage_of(&call.id)).is_none() {
            let arguments = serde_json::from_str(&call.arguments).unwrap_or(call.arguments.into());
            let (call_id, summary, tool) = (call.id, call.name.clone(), own_name(&call.name).to_owned());
            journal.record(Event::ToolProposed { call_id, agent: MAIN_AGENT.into(), tool, arguments, summary })?;
        }
    }
    close_proposed_calls(journal, |_| true)
}

/// Helpers' calls come after their parent's, so the last is closed first.
fn close_proposed_calls(journal: &Journal, wanted: impl Fn(&str) -> bool) -> Flow {
    let calls: Vec<_> = journal
        .read_turn(|turn| turn.calls.iter().map(|call| (call.id.clone(), call.stage, call.printed.clone())).collect());
    let own = journal.read(|state| state.history.open_calls());
    let only_asks = |id: &str| own.iter().any(|call| call.id == id && RESUMABLE.contains(&own_name(&call.name)));
    for (call_id, stage, printed) in calls.into_iter().rev().filter(|(id, ..)| wanted(id)) {
        if stage == Stage::Proposed {
            let (call_id, reason) = (call_id.clone(), NOT_RUN.to_owned());
            journal.record(Event::ToolDecided { call_id, decision: Decision::Deny, source: Source::User, reason })?;
        }
        let mut output = match stage {
            Stage::Started if only_asks(&call_id) => prompt::UNANSWERED,
            Stage::Started => MAY_HAVE_TAKEN_EFFECT,
            _ => NOT_RUN,
        }
        .to_owned();
        if !printed.trim().is_empty() {
            output += &format!(" The last that it printed:\n{}", printed.trim_end());
        }
        if let Task::Shell { command } = journal.read_turn(|turn| turn.task.clone()) {
            journal.remind(&format!("The user ran `{command}` themselves. {output}"))?;
        }
        let (images, diff, seen) = Default::default();
        journal.record(Event::ToolFinished { call_id, is_error: true, output, images, diff, seen })?;
    }
    Ok(())
}
