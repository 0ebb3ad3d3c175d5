//! How the checks do before the change.

use std::convert::Infallible;

use signoff_protocol::{CheckPhase, Tier, Waiver};

use super::runner::Checks;
use crate::halt::Flow;
use crate::state::{CheckOutcome, CheckRun, State};

impl Checks {
    /// Runs beside a turn's phases, so that a try which began on the card outlasts the approval.
    pub async fn try_as_wanted(&self) -> Flow<Infallible> {
        loop {
            let check = self.journal.until(|state| state.checks_to_try().first().copied().cloned()).await;
            tokio::select! {
                biased;
                () = self.journal.until(|state| (!state.checks_to_try().contains(&&check)).then_some(())) => {
                    self.journal.lock().close_open_check()?;
                }
                tried = self.try_before(&check) => tried?,
            }
        }
    }

    /// Whatever changes files waits for this, since the checks of a plan that was just approved must see the old tree.
    pub async fn finish_baselines(&self) -> Flow {
        if !self.journal.read(State::was_approved_this_turn) {
            return Ok(());
        }
        if self.journal.read(|state| !state.checks_to_try().is_empty()) {
            self.journal.show_activity("Waiting for the checks to see the files as they were");
            self.journal.until(|state| state.checks_to_try().is_empty().then_some(())).await;
        }
        let baselines = self.journal.read(State::baselines);
        let is_settled = |(check, waiver): &(String, _)| {
            *waiver == Some(Waiver::Skip) || baselines.get(check).is_some_and(|run| self.is_sound(run))
        };
        if !self.all().iter().all(is_settled) && self.worksite.changes_to_report().await?.is_empty() {
            self.take_baselines().await?;
        }
        Ok(())
    }

    /// Takes those that are missing, and those that a try without writing could not settle.
    pub async fn take_baselines(&self) -> Flow {
        // One that was only found is tried on the old tree if it fails, so that a question waits for no test run.
        let found = self.journal.read_turn(|turn| turn.drafting.found_checks.clone());
        let is_wanted = |(check, waiver): &(String, _)| *waiver != Some(Waiver::Skip) && !found.contains(check);
        let is_old_tree = self.worksite.draft.is_none() || !self.worksite.turn_changed_files().await?;
        for (check, _) in self.all().into_iter().filter(is_wanted) {
            let baseline = || self.journal.read(State::baselines).get(&check).cloned();
            if baseline().is_none() {
                self.try_before(&check).await?;
            }
            if is_old_tree && !baseline().is_some_and(|run| self.is_sound(&run)) {
                self.run(&check, CheckPhase::Before).await?;
            }
        }
        Ok(())
    }

    /// Without an overlay to write to, a check may fail for that alone, which is no evidence of anything.
    fn is_sound(&self, run: &CheckRun) -> bool {
        match run.outcome {
            CheckOutcome::Exited(0) | CheckOutcome::Skipped => true,
            CheckOutcome::Exited(_) => run.revision.is_some() || self.worksite.tier == Tier::Isolated,
            CheckOutcome::NotTried => false,
        }
    }
}
