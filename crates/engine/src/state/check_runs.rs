//! What running a check showed, and of which tree.

use std::collections::BTreeMap;
use std::time::Duration;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct CheckRun {
    /// The state of the tree that it started from. `None` for a try in a throwaway view.
    pub revision: Option<u64>,
    pub outcome: CheckOutcome,
    /// Shortened before the change, since a plan keeps it.
    pub output: String,
    pub took: Duration,
    /// The test file that the plan has yet to write, if it failed for want of that.
    pub unwritten: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum CheckOutcome {
    Exited(i32),
    Skipped,
    /// It could not be tried without writing.
    NotTried,
}

/// The latest run of each check, by its command.
pub(crate) type CheckRuns = BTreeMap<String, CheckRun>;

impl CheckRun {
    /// One that is known only from a draft's receipt.
    pub(super) fn told(code: i32, revision: u64) -> Self {
        let (output, took, unwritten) = Default::default();
        Self { revision: Some(revision), outcome: CheckOutcome::Exited(code), output, took, unwritten }
    }

    pub fn exit_code(&self) -> Option<i32> {
        match self.outcome {
            CheckOutcome::Exited(code) => Some(code),
            CheckOutcome::Skipped | CheckOutcome::NotTried => None,
        }
    }

    /// A pass vouches only for the tree that it saw. A failure stands until the check is run again.
    pub fn is_outdated_at(&self, revision: u64) -> bool {
        self.exit_code() == Some(0) && self.revision != Some(revision)
    }
}
