//! Reasons to trust a passing receipt less.

mod definitions;
mod tests_changed;

use regex::Regex;
use signoff_protocol::{FileDiff, ProofCode, ReceiptCheck, ReceiptStatus, Waiver};

pub use self::tests_changed::is_test_file;
use crate::Evidence;

/// A sentence names this many paths, and counts the rest.
const MAX_NAMED: usize = 10;

pub(crate) fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?x){text}")).expect("the pattern is valid")
}

pub(crate) fn raise(evidence: &Evidence<'_>, status: ReceiptStatus) -> Vec<String> {
    let (mut flags, is_tried) = (Vec::new(), evidence.is_fully_tried());
    let mut flag_files = |what: &str, code: ProofCode, applies: &dyn Fn(&FileDiff) -> bool| {
        let unsaid = evidence.files.iter().filter(|file| !is_tried && !evidence.has_finding(code, &file.path));
        let paths: Vec<&str> = unsaid.filter(|file| applies(file)).map(|file| &*file.path).collect();
        flags.extend((!paths.is_empty()).then(|| format!("{what}: {}", listed(&paths))));
    };
    flag_files("Existing tests were changed", ProofCode::ExpectationChanged, &tests_changed::in_test_file);
    flag_files(
        "Tests inside a source file were changed",
        ProofCode::ExpectationChanged,
        &tests_changed::in_source_file,
    );
    let scripts = definitions::scripts_run_by(&evidence.checks);
    let defines_checks = |file: &FileDiff| definitions::are_changed(file, &scripts);
    flag_files("Check definitions were changed", ProofCode::CheckDefinitionChanged, &defines_checks);

    if evidence.plan_changed_nothing() {
        flags.push("The plan changed no file".to_owned());
    }
    if status == ReceiptStatus::Passed && !is_tried && !evidence.a_check_failed_before() {
        flags.push("No check failed before the change, so the checks only guard against regressions".to_owned());
    }
    for ReceiptCheck { command, waiver, after, .. } in &evidence.checks {
        let changed = evidence.changed_last.as_deref().unwrap_or("a file");
        let is_outdated = format!("passed before {changed} changed, so it has not seen the final tree");
        let why = match (waiver, after) {
            (Some(Waiver::Skip), _) => "was skipped",
            (Some(Waiver::KnownToFail), _) => "is known to fail",
            (None, None) if evidence.outdated_checks.contains(command) => &is_outdated,
            (None, None) => "did not run",
            (None, Some(_)) => continue,
        };
        flags.push(format!("The check `{command}` {why}, and vouches for nothing"));
    }
    flags
}

/// `a, b and 3 more`.
pub(crate) fn listed(paths: &[impl AsRef<str>]) -> String {
    let named = paths.iter().take(MAX_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if paths.len() > MAX_NAMED { format!("{named} and {} more", paths.len() - MAX_NAMED) } else { named }
}
