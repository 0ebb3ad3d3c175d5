//! What the agent has changed on a worksite. The real tree's snapshots know that, and a draft knows it itself.

use std::ops::RangeInclusive;

use signoff_protocol::FileDiff;
use signoff_workspace::git::Difference;
use signoff_workspace::{Changed, DraftFiles, Report, Revision, Tracker};

use super::site::Worksite;
use crate::halt::Flow;

impl Worksite {
    /// Looks at the whole tree.
    pub async fn revision(&self) -> Flow<Revision> {
        match &self.draft {
            Some(draft) => draft.read(DraftFiles::revision).await,
            None => self.with_tracker(Tracker::revision).await,
        }
    }

    /// A draft's changes are all undecided, whichever turn made them.
    pub async fn turn_changed_files(&self) -> Flow<bool> {
        if let Some(draft) = &self.draft {
            return draft.read(|files| !files.is_empty()).await;
        }
        let turn = self.journal.turn_seq();
        let changed = self.ask_tracker(move |tracker| tracker.changed_in(turn)).await?;
        Ok(changed.iter().any(Changed::is_of_substance))
    }

    /// The agent's changes since the plan in force was approved, or else in this turn.
    pub async fn changes_to_report(&self) -> Flow<Vec<FileDiff>> {
        let turns = self.journal.read(|state| state.turns_to_report());
        match &self.draft {
            Some(draft) => draft.read(DraftFiles::diffs).await,
            None => self.ask_tracker(move |tracker| tracker.changes(turns)).await,
        }
    }

    pub async fn changes_with_renames(&self, turns: RangeInclusive<u64>) -> Flow<Vec<FileDiff>> {
        match &self.draft {
            Some(draft) => draft.read(DraftFiles::diffs_with_renames).await,
            None => self.ask_tracker(move |tracker| tracker.changes_with_renames(turns)).await,
        }
    }

    pub async fn report(&self, turns: RangeInclusive<u64>) -> Flow<Report> {
        match &self.draft {
            Some(draft) => draft.read(DraftFiles::report).await,
            None => self.ask_tracker(move |tracker| tracker.report(turns)).await,
        }
    }

    pub async fn difference(&self, turns: RangeInclusive<u64>) -> Flow<Difference> {
        match &self.draft {
            Some(draft) => draft.read(DraftFiles::difference).await,
            None => self.ask_tracker(move |tracker| tracker.difference(turns)).await,
        }
    }

    /// From now on, what is ignored is what is ignored at this moment. A draft shows its ignored changes anyway.
    pub async fn pin_ignored(&self) -> Flow {
        if self.draft.is_some() { Ok(()) } else { self.with_tracker(Tracker::pin_ignored).await }
    }
}
