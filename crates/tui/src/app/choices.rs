//! What the user has chosen at a card, which outlives the flow that shows the card.

use std::collections::BTreeSet;

use signoff_protocol::{Plan, PlanResponse};

/// What the user has chosen at a plan's card. It is theirs until a plan is approved or dropped.
#[derive(Clone, Default)]
pub struct PlanChoices {
    pub(crate) proposed: Plan,
    pub(crate) response: PlanResponse,
    /// What the user last saved in their editor, if that is no plan.
    pub(crate) faulty_edit: Option<String>,
}

impl PlanChoices {
    /// Edits and comments belong to one version of a plan. The rest holds for the next one too.
    pub(crate) fn carried_to(self, proposed: Plan) -> Self {
        if self.proposed == proposed {
            return self;
        }
        let mut response = PlanResponse { plan: None, comments: Vec::new(), ..self.response };
        response.waivers.retain(|command, _| proposed.checks.contains(command));
        Self { proposed, response, faulty_edit: None }
    }
}

/// What the user has chosen at a draft's card. It holds for as long as that draft comes back.
#[derive(Clone, Default)]
pub struct DraftChoices {
    pub(crate) draft_id: String,
    pub(crate) left_out: BTreeSet<String>,
    pub(crate) keep_tests: bool,
}
