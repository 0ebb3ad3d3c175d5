//! Whether a turn after a plan was built is a follow-up to it, or other work. What the turn changed decides.

use signoff_gate::Scope;
use signoff_protocol::Event;

use crate::halt::Flow;
use crate::journal::Journal;
use crate::state::Standing;
use crate::worksite::Worksite;

/// A turn that changed no file leaves the plan as it stands.
pub(crate) async fn extend_or_end_plan(journal: &Journal, worksite: &Worksite) -> Flow {
    let built = journal.read(|state| state.live_contract().filter(|contract| !contract.owes_checks).cloned());
    let Some(contract) = built else { return Ok(()) };
    let turn = journal.turn_seq();
    let (changed, report) =
        worksite.ask_tracker(move |tracker| Ok((tracker.changed_in(turn)?, tracker.report(turn..=turn)?))).await?;
    // After a switch or a rebase, the tree is no longer the one that the plan was for.
    if !report.brought_by_git.is_empty() {
        return journal.record(Event::PlanEnded);
    }
    if contract.standing == Standing::Open {
        return Ok(());
    }

    let scope = Scope::new(&contract.plan, &|_| false);
    let built_files = contract.last_receipt.as_ref().map_or(&[][..], |(_, receipt)| &receipt.files);
    let is_the_plans = |path: &str| scope.is_planned(path) || built_files.iter().any(|file| file.path == path);
    let unsettled = worksite.open_changes();
    if changed.iter().any(|file| file.is_of_substance() && is_the_plans(file.path.trim_end_matches('/'))) {
        journal.record(Event::PlanExtended)
    } else if report.files.iter().any(|file| unsettled.iter().all(|open| open.path != file.path)) {
        journal.record(Event::PlanEnded)
    } else {
        Ok(())
    }
}
