//! Running the checks after the work, until they have seen the final tree.

use signoff_protocol::{CheckPhase, Task, Waiver, head_and_tail};

use super::runner::{Checks, Ran};
use crate::follow_up::extend_or_end_plan;
use crate::halt::Flow;
use crate::state::Turn;

/// A formatter among the checks settles in its first round. A tree that changes in every round never will.
const MAX_ROUNDS: u32 = 2;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct FailedChecks {
    /// For the model.
    pub report: String,
    /// No edit helps a check that a rule refused.
    pub is_repairable: bool,
}

impl Checks {
    /// `None` if none fails, or none are due. The report takes at most `max_bytes`.
    pub async fn run_due(&self, max_bytes: usize) -> Flow<Option<FailedChecks>> {
        self.finish_baselines().await?;
        self.guard.review_background_tasks().await?;
        extend_or_end_plan(&self.journal, &self.worksite).await?;
        let mut due = self.all();
        due.retain(|(_, waiver)| *waiver != Some(Waiver::Skip));
        if due.is_empty() || !self.are_due().await? {
            return Ok(None);
        }
        for _ in 0..MAX_ROUNDS {
            self.worksite.sandbox().discard_kept_output();
            let mut runs = Vec::new();
            for (command, waiver) in due {
                runs.push((self.run(&command, CheckPhase::After).await?, command, waiver));
            }
            let has_failed = |ran: &Ran| ran.exit_code.is_some_and(|code| code != 0);
            for (_, command, _) in runs.iter().filter(|(ran, ..)| has_failed(ran)) {
                let is_untried =
                    |turn: &Turn| turn.drafting.found_checks.contains(command) && !turn.baselines.contains_key(command);
                if self.worksite.draft.is_some() && self.journal.read_turn(is_untried) {
                    self.try_without_draft(command).await?;
                }
            }
            let binding = self.binding();
            let failed: Vec<_> =
                runs.iter().filter(|(ran, command, _)| binding.contains(command) && has_failed(ran)).collect();
            if !failed.is_empty() {
                let share = max_bytes / failed.len();
                let reports =
                    failed.iter().map(|(ran, it, _)| format!("$ {it}\n{}", head_and_tail(&ran.output, share)));
                let is_repairable = failed.iter().all(|(ran, ..)| !ran.was_refused);
                return Ok(Some(FailedChecks { report: reports.collect::<Vec<_>>().join("\n\n"), is_repairable }));
            }

            self.guard.review_background_tasks().await?;
            let revision = self.worksite.revision().await?.number;
            let is_outdated = |command: &String| {
                self.journal.read_turn(|turn| turn.checked.get(command).is_some_and(|run| run.is_outdated_at(revision)))
            };
            if !runs.iter().any(|(_, command, _)| is_outdated(command)) {
                break;
            }
            // One whose files were put back would only make them again, and one that was skipped is not wanted.
            runs.retain(|(ran, ..)| !ran.was_put_back && ran.exit_code.is_some());
            due = runs.into_iter().map(|(_, command, waiver)| (command, waiver)).collect();
        }
        Ok(None)
    }

    async fn are_due(&self) -> Flow<bool> {
        // A builder that only answers proof's findings in words leaves the results as they are.
        if self.journal.read_turn(|turn| turn.proof.is_being_answered)
            && self.have_passed_at(self.worksite.revision().await?.number)
        {
            return Ok(false);
        }
        let contract = self.journal.read(|state| state.contract_in_force().cloned());
        let is_owed = contract.as_ref().is_some_and(|contract| contract.owes_checks);
        // A script goes by the exit code, which must not turn to 0 by doing nothing.
        let is_demanded = !self.policy.attended
            && (!self.policy.checks.is_empty() || contract.is_some_and(|contract| contract.checks_failed));
        let is_asked_for = self.journal.read_turn(|turn| turn.task == Task::Check);
        // On another branch they would judge other code, and a repair would do the work over again there.
        if !is_asked_for && self.worksite.has_left_the_work(self.journal.read(|state| state.turns_to_report())).await? {
            return Ok(false);
        }
        let ruled_on_changes = self.journal.read_turn(|turn| turn.ruled_on_changes);
        Ok(is_asked_for || is_owed || is_demanded || ruled_on_changes || self.worksite.turn_changed_files().await?)
    }
}
