//! Carrying out the decision to apply a draft, and checking the real tree afterwards.

use signoff_config::HookEvent;
use signoff_hooks::Occasion;
use signoff_protocol::{Decision, DraftCard, DraftResponse, Event, Outcome, ReceiptStatus, Vouched};
use signoff_workspace::{Applied, Tracker};

use super::card::InDraft;
use crate::applying;
use crate::challenge::keep_tests;
use crate::crew::Crew;
use crate::halt::Flow;
use crate::prompt;
use crate::worksite::Origin;

/// Says whether it was applied. If not, it met a conflict, and nothing has changed.
pub(super) async fn apply(
    home: &Crew,
    work: &InDraft,
    card: &DraftCard,
    response: &DraftResponse,
    was_read: bool,
) -> Flow<bool> {
    let (journal, worksite) = (&home.turns.journal, &home.worksite);
    if response.keep_tests {
        keep_tests(journal, &work.crew.worksite).await?;
    }
    journal.show_activity("Applying the draft");
    home.guard.review_background_tasks().await?;
    let except = [response.except.clone(), applying::guarded(worksite, &work.draft).await?.denied].concat();
    let is_checked = work.current_receipt().await?.is_some();
    let Applied::Done { paths, is_exact, stale_dependencies } = applying::apply(worksite, &work.draft, except).await?
    else {
        return Ok(false);
    };
    let (checks, proof) = (card.receipt.checks.clone(), card.receipt.proof.clone());
    let vouched = match is_exact && is_checked {
        true => Some(Vouched { revision: worksite.revision().await?.number, checks, proof }),
        false => None,
    };
    journal.record(Event::DraftApplied { draft_id: work.id(), paths: paths.clone(), vouched })?;
    journal.lock().log()?.sync()?;
    work.draft.remove().await?;

    journal.read(|state| worksite.tools.seen.restore(&state.seen));
    let left_out = (!response.except.is_empty()).then(|| format!(" They left out: {}.", response.except.join(", ")));
    journal.remind(&format!("{}{}", prompt::DRAFT_APPLIED, left_out.unwrap_or_default()))?;
    applying::stale_dependencies(&stale_dependencies).map_or(Ok(()), |warning| journal.warn(warning))?;
    if was_read {
        accept_beyond_plan(home, &paths).await?;
    }
    home.guard.review(&home.guard.cause("the draft", None)).await?;
    run_held_hooks(home, &paths).await.map(|()| true)
}

/// A person who applies a draft has seen every file of it.
async fn accept_beyond_plan(home: &Crew, paths: &[String]) -> Flow {
    let mut own = home.worksite.open_changes();
    own.retain(|file| paths.contains(&file.path));
    if let Some(scope) =
        home.worksite.scope().filter(|_| home.turns.journal.read(|it| it.contract_in_force().is_some()))
    {
        let beyond =
            own.iter().filter(|file| !scope.covers(&file.path, file.change) && !scope.is_by_product(&file.path));
        let patterns: Vec<_> = beyond.map(|file| file.path.clone()).collect();
        if !patterns.is_empty() {
            home.guard.amend(patterns)?;
        }
    }
    home.worksite.settle(own, Tracker::accept).await
}

async fn run_held_hooks(home: &Crew, paths: &[String]) -> Flow {
    let (journal, hooks) = (&home.turns.journal, &home.turns.hooks);
    let mut objections = applying::run_held_hooks(&home.worksite, hooks, paths).await?;
    if hooks.may_write_at(HookEvent::Stop) {
        let last_message = &journal.read(|state| state.history.last_words());
        let outcome =
            home.worksite.change(Origin::Hook, |_| hooks.run(Occasion::Stop { active: false, last_message })).await?;
        objections.extend(
            (outcome.decision == Some(Decision::Deny)).then(|| format!("A hook asks for more: {}", outcome.reason)),
        );
    }
    objections.iter().try_for_each(|objection| journal.remind(objection).and_then(|()| journal.warn(objection)))
}

/// No agent repairs the real tree, since only what the user has seen may reach it.
pub(super) async fn check_applied(home: &Crew) -> Flow {
    let (journal, revision) = (&home.turns.journal, home.worksite.revision().await?.number);
    let is_current = journal
        .read_turn(|turn| !turn.checked.is_empty() && turn.checked.values().all(|run| run.revision == Some(revision)));
    if !is_current {
        return home.turns.check_alone().await;
    }
    let has_failed = home.ending.receipt().await?.is_some_and(|receipt| receipt.status == ReceiptStatus::Failed);
    if has_failed { Err(Outcome::ChecksFailed.into()) } else { Ok(()) }
}
