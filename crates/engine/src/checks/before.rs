//! Trying checks before the change, harmlessly where that can be done.

use std::time::Duration;

use signoff_protocol::{CheckPhase, Confinement, Decision, Event, Mode, Tier, Waiver};
use signoff_sandbox::Finished;

use super::exit_code;
use crate::halt::Flow;
use crate::session::Session;

impl Session {
    /// Runs a command that nobody has approved, if the model itself could in `plan`. The inner error says why not.
    pub async fn try_harmlessly(&self, command: &str, timeout: Duration) -> Flow<Result<Finished, String>> {
        let verdict = self.judge_as_call(Mode::Plan, command).await?;
        Ok(match verdict.decision {
            Decision::Allow => match self.run_listed(command, Confinement::ReadOnly, timeout).await {
                Ok(Finished { denial: Some(denial), .. }) | Err(denial) => Err(denial),
                ran => ran,
            },
            Decision::PlanBlocked => Err("There is no sandbox here to try it in.".into()),
            _ => Err(verdict.reason),
        })
    }

    /// The exit code, if one could be had without writing.
    pub async fn try_check(&self, command: &str) -> Flow<Option<i32>> {
        let (phase, command) = (CheckPhase::Before, command.to_owned());
        self.record(Event::CheckStarted { command: command.clone(), phase, revision: None })?;
        let tried = self.try_harmlessly(&command, self.settings.check_timeout).await?;
        match tried.as_ref().is_ok_and(|ran| exit_code(ran).is_none()) {
            true => self.skipped_trials.lock().insert(command.clone()),
            false => self.skipped_trials.lock().remove(&command),
        };
        let (exit_code, output) = tried.map_or_else(|why| (None, why), |ran| (exit_code(&ran), ran.render()));
        self.record(Event::CheckFinished { command, phase, exit_code, output })?;
        Ok(exit_code)
    }

    /// After approval: the results that the card did not get.
    pub async fn take_missing_baselines(&self) -> Flow {
        let Some(contract) = self.read(|state| state.contract.clone()) else { return Ok(()) };
        for check in &contract.plan.checks {
            if contract.waivers.get(check) != Some(&Waiver::Skip) {
                self.take_baseline(check, contract.before.get(check).copied()).await?;
            }
        }
        Ok(())
    }

    /// Without a plan, `--check` commands are tried as the work begins.
    pub async fn try_given_checks(&self) -> Flow {
        if self.read(|state| state.mode.is_read_only() || state.contract.is_some()) {
            return Ok(());
        }
        for check in &self.policy.checks {
            if self.read_turn(|turn| !turn.has_reply && !turn.before.contains_key(check)) {
                self.take_baseline(check, None).await?;
            }
        }
        Ok(())
    }

    async fn take_baseline(&self, check: &str, mut tried: Option<i32>) -> Flow {
        if tried.is_none() && !self.read_turn(|turn| turn.before.contains_key(check)) {
            tried = self.try_check(check).await?;
        }
        // Without an overlay to write to, a check may fail for that alone, which is no evidence of anything.
        let is_sound = tried.is_some_and(|code| code == 0 || self.tier == Tier::Isolated);
        if is_sound || self.skipped_trials.lock().contains(check) {
            return Ok(());
        }
        self.run_check(check, CheckPhase::Before).await.map(drop)
    }
}
