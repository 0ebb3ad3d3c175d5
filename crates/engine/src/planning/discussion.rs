//! A plan that the user has only talked about stays on the table until it is approved, replaced or dropped.

use signoff_protocol::Finding;

use super::planner::{PlanDecision, Planner, errors_in};
use crate::halt::Flow;

impl Planner {
    /// Puts it to the user again, now that the model has answered. `None` if it cannot be approved as things are.
    pub async fn resume_discussed_plan(&self) -> Flow<Option<PlanDecision>> {
        let discussed = self.journal.read(|state| state.discussed.clone()).filter(|_| self.policy.attended);
        let (plan, findings) = match (self.plan_in_question(None), discussed) {
            (Some(on_card), _) => on_card,
            (None, Some(plan)) => self.vet(plan).await?,
            (None, None) => return Ok(None),
        };
        if findings.iter().any(Finding::is_error) {
            self.journal.warn(format!("The plan no longer fits the files:\n{}", errors_in(&findings)))?;
            return Ok(None);
        }
        self.seek_approval(plan, findings, None).await?.unless_saved().map(Some)
    }
}
