//! What is known at the end of a turn, and the status that follows from it.

use signoff_gate::Scope;
use signoff_protocol::{FileDiff, Plan, Proof, ProofCode, ReceiptCheck, ReceiptStatus, Usage};

#[derive(Default)]
pub struct Evidence<'a> {
    pub plan: Option<&'a Plan>,
    pub scope: Option<&'a Scope>,
    pub files: &'a [FileDiff],
    /// One with no `after` did not run, and vouches for nothing.
    pub checks: Vec<ReceiptCheck>,
    /// Those that passed on a tree that has changed since, and the path that changed last.
    pub outdated_checks: Vec<String>,
    pub changed_last: Option<String>,
    pub amendments: Vec<String>,
    pub refusals: Vec<String>,
    pub unconfined_commands: Vec<String>,
    pub hosts: Vec<String>,
    /// What else happened to the tree, and what the snapshots could not see, a sentence each.
    pub remarks: Vec<String>,
    pub git: Vec<String>,
    pub repair_rounds: u32,
    pub usage: Usage,
    pub seconds: f64,
    pub proof: Option<Proof>,
}

impl Evidence<'_> {
    pub(crate) fn binding_checks(&self) -> impl Iterator<Item = &ReceiptCheck> {
        self.checks.iter().filter(|check| check.waiver.is_none())
    }

    pub(crate) fn a_check_failed_before(&self) -> bool {
        self.binding_checks().any(|check| check.unwritten.is_none() && check.before.is_some_and(|code| code != 0))
    }

    /// Whether proof has made all of its experiments, which then say exactly what a flag would guess at.
    pub(crate) fn is_fully_tried(&self) -> bool {
        let is_whole = |proof: &Proof| proof.findings.iter().all(|finding| finding.code != ProofCode::NotTried);
        status(self) == ReceiptStatus::Passed && self.proof.as_ref().is_some_and(is_whole)
    }

    pub(crate) fn has_finding(&self, code: ProofCode, path: &str) -> bool {
        let mut findings = self.proof.iter().flat_map(|proof| &proof.findings);
        findings.any(|finding| finding.code == code && finding.path.as_deref() == Some(path))
    }

    pub(crate) fn plan_changed_nothing(&self) -> bool {
        self.plan.is_some_and(|plan| !plan.is_chore()) && self.files.is_empty()
    }
}

pub(crate) fn status(evidence: &Evidence<'_>) -> ReceiptStatus {
    let results: Vec<Option<i32>> = evidence.binding_checks().map(|check| check.after).collect();
    // Checks that passed all along say nothing about a plan that was not carried out.
    let is_idle = evidence.plan_changed_nothing() && !evidence.a_check_failed_before();
    if results.iter().flatten().any(|&code| code != 0) {
        ReceiptStatus::Failed
    } else if results.is_empty() || results.contains(&None) || is_idle {
        ReceiptStatus::Unverified
    } else {
        ReceiptStatus::Passed
    }
}
