//! Undo, which belongs to the workspace and needs no session.

use std::path::Path;

use signoff_protocol::FileDiff;

use super::history::UNDO;
use super::ledger::{Ledger, Setting};
use super::revert::{Reversal, Undone};
use super::store::{Result, Store};
use super::version::same;
use crate::Workspace;

/// What [`undo`] would do: the changes from what is on disk, and the conflicts.
pub fn undo_preview(workspace: &Workspace, workspace_state: &Path) -> crate::Result<(Vec<FileDiff>, Vec<String>)> {
    with_last_turn(workspace, workspace_state, |ledger, reversal, _| {
        Ok((ledger.preview(&reversal), reversal.conflicts))
    })
}

/// Reverts the last turn that changed files, in any session. An undo counts as such a turn.
pub fn undo(workspace: &Workspace, workspace_state: &Path) -> crate::Result<Undone> {
    with_last_turn(workspace, workspace_state, Ledger::revert)
}

/// `work` also gets the number of the undo that the turn is, if it is one.
fn with_last_turn<T: Default>(
    workspace: &Workspace,
    workspace_state: &Path,
    work: impl FnOnce(&mut Ledger, Reversal, Option<u64>) -> Result<T>,
) -> crate::Result<T> {
    let setting = Setting::new(workspace.clone(), workspace_state, UNDO);
    if Store::open(&setting.folder()).map_err(|fault| setting.error(fault))?.is_none() {
        return Ok(T::default());
    }
    Ledger::with(&mut None, &setting, |ledger| {
        ledger.live_claims()?;
        for (session, turn) in ledger.store.turns()? {
            let chains = ledger.store.chains_of_turns(&session, turn..=turn)?;
            let is_work = chains.values().any(|chain| !chain.is_by_product() && !same(chain.before(), chain.after()));
            let reversal = ledger.plan(chains)?;
            // A turn that only rebuilt or logged is passed over, unless there is something to bring back.
            if is_work || reversal.visible().next().is_some() {
                return work(ledger, reversal, (session == UNDO).then_some(turn));
            }
        }
        Ok(T::default())
    })
}
