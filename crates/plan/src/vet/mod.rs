//! Vetting: what is wrong with a plan, and what its approver should know, judged by the disk.

mod checks;
mod commands;
mod edits;
mod names;
mod targets;

pub use self::checks::not_installed;

pub(crate) use names::most_like;
use signoff_protocol::{Finding, Place, Plan, Severity};
use signoff_workspace::Workspace;

/// A longer list is not read by anyone; a pattern says the same.
const MAX_TARGETS: usize = 1_000;
const MAX_CHECKS: usize = 50;
const MAX_COMMANDS: usize = 100;

/// What the disk cannot tell.
pub struct Knowledge<'a> {
    pub may_read: &'a dyn Fn(&Place) -> bool,
    /// Whether the plan's author has seen the file, or lines of it.
    pub was_read: &'a dyn Fn(&Place) -> bool,
    /// Those of the uncommitted files in which nobody but Signoff has changed anything.
    pub own_work: &'a dyn Fn(&[String]) -> Vec<String>,
}

/// Errors come first. The plan's paths are rewritten as snapshots name them: relative, with links followed.
pub fn vet(plan: &mut Plan, workspace: &Workspace, knowledge: &Knowledge<'_>) -> Vec<Finding> {
    if plan.target_files.len() > MAX_TARGETS || plan.checks.len() > MAX_CHECKS {
        let limits =
            format!("A plan may have {MAX_TARGETS} targets and {MAX_CHECKS} checks. Use patterns and scripts.");
        return vec![error("too_large", limits)];
    }
    if plan.commands.len() + plan.host_commands.len() > MAX_COMMANDS {
        return vec![error("too_large", format!("A plan may have {MAX_COMMANDS} commands. Use patterns and scripts."))];
    }
    let mut findings = Vec::new();
    if plan.title.trim().is_empty() {
        findings.push(error("no_title", "The plan has no title."));
    }
    findings.extend(commands::vet(plan, workspace));
    if plan.target_files.is_empty() && plan.commands_with_access().is_empty() {
        let message = "The plan has no target files. List each file that it changes, or the `commands` that it runs.";
        findings.push(error("no_targets", message));
    }
    if plan.instructions.trim().is_empty() {
        findings.push(error("no_instructions", "The plan has no instructions. Say what to change."));
    }
    findings.extend(targets::vet(&mut plan.target_files, workspace, knowledge));
    if !(plan.is_chore() && plan.checks.is_empty()) {
        findings.extend(edits::vet(plan, workspace, knowledge));
        findings.extend(checks::vet(plan, workspace));
    }
    findings.sort_by_key(|finding| !finding.is_error());
    findings
}

fn error(code: &str, message: impl Into<String>) -> Finding {
    Finding { severity: Severity::Error, code: code.to_owned(), message: message.into() }
}

fn note(code: &str, message: impl Into<String>) -> Finding {
    Finding { severity: Severity::Note, ..error(code, message) }
}
