//! What the command line has settled ahead of time.

use signoff_gate::PathPattern;
use signoff_protocol::{Mode, Refusal};

#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// A person is there to answer questions.
    pub attended: bool,
    /// Proposed plans are approved into this mode, without their `network_commands`.
    pub approve: Option<Mode>,
    /// Amendments that match these patterns are accepted.
    pub scope: Vec<String>,
    /// Checks that no plan can drop.
    pub checks: Vec<String>,
    /// Above 1, that many drafts of a task or plan may be made.
    pub attempts: u32,
    /// A fresh agent writes tests for the change.
    pub challenge: bool,
}

impl Policy {
    pub(crate) fn accepts_amendment(&self, path: &str) -> bool {
        self.scope.iter().any(|pattern| PathPattern::new(pattern).matches(path))
    }

    pub(crate) fn requires(&self, check: &str) -> bool {
        self.checks.iter().any(|given| given == check)
    }
}

pub(crate) fn mode_after_approval(mode: Option<Mode>) -> Result<Mode, Refusal> {
    match mode.unwrap_or(Mode::Build) {
        mode if Mode::AFTER_APPROVAL.contains(&mode) => Ok(mode),
        mode => {
            Err(Refusal::invalid(format!("a plan is built in build, ask, accept-edits or full mode, not in {mode}")))
        }
    }
}
