//! A plan that was saved, or only talked about, stays on the table until it is approved, replaced or dropped.

use signoff_protocol::{ErrorCode, Finding, Plan};

use super::planner::{PlanDecision, Planner, errors_in};
use crate::halt::{Flow, Halt};
use crate::prompt;

impl Planner {
    /// `--continue --approve` takes up the plan that an earlier turn saved. Says whether one is now in force.
    pub async fn approve_saved_plan(&self) -> Flow<bool> {
        let Some(plan) = self.saved_plan().filter(|_| self.policy.approve.is_some()) else { return Ok(false) };
        let (plan, findings) = self.vet(plan).await?;
        Ok(matches!(self.put_again(plan, findings).await?, Some(PlanDecision::Approved)))
    }

    /// Puts it to the approver again, now that the model has answered. `None` if it cannot be approved as things are.
    pub async fn resume_discussed_plan(&self) -> Flow<Option<PlanDecision>> {
        let discussed = self.journal.read(|state| state.discussed.clone()).filter(|_| self.policy.attended);
        let has_approver = self.policy.attended || self.policy.approve.is_some();
        let (plan, findings) = match (self.plan_in_question(None), discussed, self.saved_plan()) {
            (Some(on_card), ..) => on_card,
            (None, Some(plan), _) => self.vet(plan).await?,
            // Other work has taken its place.
            (None, None, Some(_)) if self.worksite.turn_changed_files().await? => return Ok(None),
            (None, None, Some(plan)) if has_approver => self.vet(plan).await?,
            (None, None, Some(plan)) => {
                let how = "`signoff run --continue --approve` builds it";
                self.journal.inform(format!("The plan \"{}\" still awaits approval; {how}.", plan.title))?;
                return Ok(Some(PlanDecision::Saved));
            }
            (None, None, None) => return Ok(None),
        };
        self.put_again(plan, findings).await
    }

    fn saved_plan(&self) -> Option<Plan> {
        self.journal.read(|state| state.proposal.clone().filter(|_| state.proposal_is_saved))
    }

    async fn put_again(&self, plan: Plan, findings: Vec<Finding>) -> Flow<Option<PlanDecision>> {
        if !findings.iter().any(Finding::is_error) {
            return self.seek_approval(plan, findings, None).await?.unless_saved().map(Some);
        }
        let errors = errors_in(&findings);
        if self.policy.attended {
            return self.journal.warn(format!("The plan no longer fits the files:\n{errors}")).map(|()| None);
        }
        // A script must not take this for a plan that was built.
        self.journal.remind(prompt::PLAN_IS_GONE)?;
        Err(Halt::failed(
            ErrorCode::InvalidPlan,
            format!("the plan no longer fits the files, and was dropped:\n{errors}"),
        ))
    }
}
