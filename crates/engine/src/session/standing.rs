//! A receipt as it stands now: what has been undone of it, and what can still be done with it.

use std::collections::BTreeSet;

use signoff_protocol::{Event, Receipt, ReceiptStanding, ReceiptView, Refusal};

use super::control::Session;
use super::parts::Parts;
use crate::background::blocking;
use crate::journal::Journal;
use crate::queries::store_refusal;

pub(super) async fn standing(session: &Session, seq: u64) -> Result<ReceiptStanding, Refusal> {
    let Parts { journal, worksite, .. } = &session.parts;
    let turns = journal.read(|state| state.turns_of_receipt(Some(seq))).ok_or_else(not_a_receipt)?;
    let receipt = receipt_at(journal, seq).await?;
    let (left, undone) = worksite
        .ask_tracker(move |tracker| Ok((tracker.changes(turns.clone())?, tracker.undone_paths(turns)?)))
        .await?;
    let view = ReceiptView::after_undo(&receipt, &left, &undone, usize::MAX);

    let can_diff = !left.is_empty();
    let can_undo = can_diff && !session.is_running();
    let git = worksite.workspace().git().filter(|_| can_undo);
    // Where git cannot say what is uncommitted, it could not commit either.
    let dirty = blocking(move || git.and_then(|git| git.dirty_files().ok())).await;
    let dirty: BTreeSet<String> = dirty.into_iter().flatten().collect();
    Ok(ReceiptStanding { view, can_diff, can_undo, can_commit: left.iter().any(|file| dirty.contains(&file.path)) })
}

async fn receipt_at(journal: &Journal, seq: u64) -> Result<Receipt, Refusal> {
    let reader = journal.lock().log()?.reader(seq.saturating_sub(1)).map_err(store_refusal)?;
    match blocking(move || reader.records().find(|record| record.seq == Some(seq))).await.map(|record| record.event) {
        Some(Event::Receipt(receipt)) => Ok(receipt),
        _ => Err(not_a_receipt()),
    }
}

pub(super) fn not_a_receipt() -> Refusal {
    Refusal::invalid("that event is not a receipt")
}
