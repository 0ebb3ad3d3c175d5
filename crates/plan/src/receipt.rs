//! The receipt, computed from snapshots and exit codes and never from the model's account.

use signoff_gate::{PathPattern, Scope};
use signoff_protocol::{Admitted, Change, FileDiff, Receipt, ReceiptFile};

use crate::evidence::{Evidence, status};
use crate::flags;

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
