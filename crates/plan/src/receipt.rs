//! The receipt, computed from snapshots and exit codes and never from the model's account.

use signoff_gate::{PathPattern, Scope};
use signoff_protocol::{
    Admitted, Change, FileDiff, Plan, Proof, ProofCode, Receipt, ReceiptCheck, ReceiptFile, ReceiptStatus, Usage,
};

use crate::flags;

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

pub fn receipt(evidence: Evidence<'_>) -> Receipt {
    let status = status(&evidence);
    Receipt {
        status,
        title: evidence.plan.map(|plan| plan.title.clone()),
        files: files(&evidence),
        renames: Vec::new(),
        flags: [flags::raise(&evidence, status), evidence.remarks].concat(),
        manual_checks: evidence.plan.map(|plan| plan.manual_checks.clone()).unwrap_or_default(),
        checks: evidence.checks,
        git: evidence.git,
        amendments: evidence.amendments,
        refusals: evidence.refusals,
        unconfined_commands: evidence.unconfined_commands,
        hosts: evidence.hosts,
        repair_rounds: evidence.repair_rounds,
        usage: evidence.usage,
        seconds: evidence.seconds,
        proof: evidence.proof,
        challenge_tests: Vec::new(),
        news: None,
    }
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

fn status(evidence: &Evidence<'_>) -> ReceiptStatus {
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

fn admitted(file: &FileDiff, scope: Option<&Scope>, amendments: &[PathPattern]) -> Option<Admitted> {
    let scope = scope.filter(|scope| !scope.is_planned(&file.path))?;
    match scope.is_by_product(&file.path) {
        true => Some(Admitted::Lockfile),
        false => amendments.iter().any(|pattern| pattern.matches(&file.path)).then_some(Admitted::Amendment),
    }
}

/// What changed, then the targets that did not.
fn files(evidence: &Evidence<'_>) -> Vec<ReceiptFile> {
    let of_plan = evidence.plan.map(|plan| Scope::new(plan, &|_| false));
    let scope = evidence.scope.or(of_plan.as_ref());
    let amendments: Vec<_> = evidence.amendments.iter().map(|pattern| PathPattern::new(pattern)).collect();
    let changed = evidence.files.iter().map(|file| ReceiptFile {
        path: file.path.clone(),
        change: file.change,
        planned: scope.is_some_and(|scope| scope.is_planned(&file.path)),
        admitted: admitted(file, scope, &amendments),
        lines_added: file.lines_added,
        lines_removed: file.lines_removed,
    });
    let mut files: Vec<ReceiptFile> = changed.collect();
    let targets = evidence.plan.iter().flat_map(|plan| &plan.target_files);
    for path in targets.flat_map(|target| [Some(&target.path), target.to.as_ref()]).flatten() {
        let pattern = PathPattern::new(path);
        if !files.iter().any(|file| pattern.matches(&file.path)) {
            let path = path.clone();
            files.push(ReceiptFile {
                path,
                change: Change::Untouched,
                planned: true,
                admitted: None,
                lines_added: 0,
                lines_removed: 0,
            });
        }
    }
    files
}
