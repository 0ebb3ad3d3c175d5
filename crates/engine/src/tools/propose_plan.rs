//! `propose_plan`: hands a plan to vetting, and then to whoever approves.

use async_trait::async_trait;
use signoff_protocol::{Effect, Finding, Plan};
use signoff_tools::{Context, Definition, Output, ToolError};

use super::action::{Action, Run, Toolbox, Yield};
use crate::halt::Flow;
use crate::planning::{PlanDecision, errors_in};
use crate::prompt;

pub(super) const DEFINITION: Definition<dyn Action> = Definition {
    name: "propose_plan",
    description: include_str!("descriptions/propose_plan.md"),
    parameters: signoff_plan::parameters,
    parse: |arguments| match signoff_plan::from_json(arguments) {
        Ok(plan) => Ok(Box::new(ProposePlan(plan))),
        Err(error) => Err(ToolError::Arguments(error.to_string())),
    },
};

struct ProposePlan(Plan);

#[async_trait]
impl Action for ProposePlan {
    fn summary(&self, _: &Context) -> String {
        format!("Propose a plan: {}", self.0.title)
    }

    async fn effect(&self, _: &Toolbox) -> Result<Effect, ToolError> {
        Ok(Effect::ProposePlan)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        let planner = &run.toolbox.planner;
        let (plan, findings) = match planner.plan_in_question(Some(run.id)) {
            Some(proposed) => proposed,
            None => planner.vet(self.0.clone()).await?,
        };
        if findings.iter().any(Finding::is_error) {
            let errors = errors_in(&findings);
            return Ok(Output::error(format!(
                "The plan was not shown to the user. Fix this and propose it again:\n{errors}"
            ))
            .into());
        }
        let said = match planner.seek_approval(plan, findings, Some(run.id)).await? {
            PlanDecision::Approved => planner.prepare_to_build().await.map(|()| planner.approval_notice())?,
            PlanDecision::Saved => "The plan is saved, awaiting approval.".to_owned(),
            PlanDecision::Rejected(feedback) if feedback.is_empty() => prompt::DROPPED.to_owned(),
            PlanDecision::Rejected(feedback) => prompt::reply_to_plan(&feedback),
        };
        Ok(Output::text(said).into())
    }
}
