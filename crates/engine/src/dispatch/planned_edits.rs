//! Making the edits that an approved plan showed, exactly as they were shown, and through the same gate as any other.

use serde_json::json;
use signoff_protocol::PlannedEdit;

use super::caller::{AgentSpec, Caller};
use super::dispatcher::run_one;
use crate::halt::Flow;
use crate::state::{PLAN_AGENT, State};

/// `main` is the main agent, which is told how each went.
pub(crate) async fn make_planned_edits(main: &Caller<'_>) -> Flow {
    let spec = AgentSpec::main(PLAN_AGENT);
    let caller = Caller { spec: &spec, model: main.model.clone(), calls_in_reply: 1, ..*main };
    while let Some(PlannedEdit { path, old_string, new_string, .. }) = main.journal().read(next_edit) {
        let arguments = json!({"path": path, "old_string": old_string, "new_string": new_string});
        let output = run_one(&caller, "edit_file", arguments).await?;
        let how = if output.is_error { "could not be made" } else { "has been made for you, so do not repeat it" };
        main.journal().remind(&format!("The plan's edit of {path} {how}. {}", output.text))?;
    }
    Ok(())
}

fn next_edit(state: &State) -> Option<PlannedEdit> {
    let contract = state.contract_in_force().filter(|_| state.was_approved_this_turn())?;
    contract.plan.edits.get(state.turn.as_ref()?.planned_edits_begun).cloned()
}
