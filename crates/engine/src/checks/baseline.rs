//! How the checks do before the change.

use signoff_protocol::{CheckPhase, Tier, Waiver};

use super::runner::Checks;
use crate::halt::Flow;
use crate::state::{CheckOutcome, CheckRun, State};

impl Checks {
    /// Takes those that are missing, and those that a try without writing could not settle.
    pub async fn take_baselines(&self) -> Flow {
        for (check, _) in self.all().into_iter().filter(|(_, waiver)| *waiver != Some(Waiver::Skip)) {
            let baseline = || self.journal.read(State::baselines).get(&check).cloned();
            if baseline().is_none() {
                self.try_before(&check).await?;
            }
            if !baseline().is_some_and(|run| self.is_sound(&run)) {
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
