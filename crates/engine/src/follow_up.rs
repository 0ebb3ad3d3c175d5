//! Whether a turn after a plan was built is a follow-up to it, or other work. What the turn changed decides, and so
//! does whether the plan's work is still in the tree.

use signoff_gate::Scope;
use signoff_protocol::{Change, Event, Task};
use signoff_workspace::Whereabouts;

use crate::halt::Flow;
use crate::journal::Journal;
use crate::prompt;
use crate::state::{Contract, Standing, State};
use crate::worksite::Worksite;

/// At the start of a turn. The plan's checks would judge other code, and a repair would do its work over again.
pub(crate) async fn end_plan_if_its_work_is_gone(journal: &Journal, worksite: &Worksite) -> Flow {
    let earlier = |state: &State| state.plan_to_follow().filter(|_| !state.was_approved_this_turn()).cloned();
    let Some(contract) = journal.read(earlier) else { return Ok(()) };
    let turns = contract.turn..=journal.turn_seq();
    let has_reported_work = (contract.last_receipt.iter().flat_map(|(_, receipt)| &receipt.files))
        .any(|file| file.change != Change::Untouched);
    let is_gone = match worksite.whereabouts(turns.clone()).await? {
        Whereabouts::LeftBehind => true,
        // A build that was cut short goes on, if need be from the start.
        _ if contract.owes_checks => false,
        // `/check` repairs nothing, and is there to judge a change by hand.
        Whereabouts::TakenOut => journal.read_turn(|turn| turn.task != Task::Check),
        Whereabouts::NoWork if has_reported_work => true,
        Whereabouts::NoWork | Whereabouts::InTree => worksite.has_hidden_work(turns, Some(&contract.plan)).await?,
    };
    if is_gone {
        journal.record(Event::PlanEnded)?;
        journal.remind(prompt::WORK_IS_GONE)?;
        journal
            .inform(format!("The plan \"{}\" has ended: its work is no longer in the files.", contract.plan.title))?;
    }
    Ok(())
}

/// A turn that changed no file leaves the plan as it stands.
pub(crate) async fn extend_or_end_plan(journal: &Journal, worksite: &Worksite) -> Flow {
    let Some(contract) = journal.read(|state| state.plan_to_follow().cloned()) else { return Ok(()) };
    let is_set_aside = journal.read(|state| state.live_contract().is_some_and(|it| it.set_aside.is_some()));
    if contract.owes_checks && !is_set_aside {
        return Ok(());
    }
    let is_in_force = contract.standing == Standing::Open && !is_set_aside;
    let turn = journal.turn_seq();
    let (changed, report) =
        worksite.ask_tracker(move |tracker| Ok((tracker.changed_in(turn)?, tracker.report(turn..=turn)?))).await?;
    let scope = Scope::new(&contract.plan, &|_| false);
    let built_files = contract.last_receipt.as_ref().map_or(&[][..], |(_, receipt)| &receipt.files);
    let is_the_plans = |path: &str| scope.is_planned(path) || built_files.iter().any(|file| file.path == path);
    let is_follow_up =
        changed.iter().any(|file| file.is_of_substance() && is_the_plans(file.path.trim_end_matches('/')));

    // After a switch or a rebase, the tree is no longer the one that the plan was for. But a change to work that came
    // along must still be checked.
    if !report.brought_by_git.is_empty() {
        let has_moved_its_files = report.brought_by_git.iter().any(|path| is_the_plans(path));
        if !is_follow_up || (has_moved_its_files && has_lost_its_work(worksite, &contract, turn).await?) {
            return journal.record(Event::PlanEnded);
        }
    }
    let unsettled = worksite.open_changes();
    if is_in_force {
        Ok(())
    } else if is_follow_up || contract.owes_checks {
        journal.record(Event::PlanExtended)
    } else if report.files.iter().any(|file| unsettled.iter().all(|open| open.path != file.path)) {
        journal.record(Event::PlanEnded)
    } else {
        Ok(())
    }
}

/// Whether git has, in `turn`, taken away what earlier turns built.
async fn has_lost_its_work(worksite: &Worksite, contract: &Contract, turn: u64) -> Flow<bool> {
    Ok(match worksite.whereabouts(contract.turn..=turn.saturating_sub(1)).await? {
        Whereabouts::NoWork | Whereabouts::InTree => false,
        Whereabouts::TakenOut => true,
        // Without a switch, it is the follow-up that rewrote the work, in a file that a merge changed too.
        Whereabouts::LeftBehind => worksite.git_story(turn..=turn).await?.has_switched(),
    })
}
