//! The rules for a plan's edits, and the diff that each would make.

use signoff_gate::Scope;
use signoff_protocol::{Change, FileDiff, Finding, Plan, PlannedEdit};
use signoff_workspace::Workspace;

use super::{Knowledge, error};

/// More is no longer read at a glance, and is better built with the checks at hand.
const MAX_EDITS: usize = 10;
const MAX_CHANGED_LINES: u64 = 60;

pub(super) fn vet(plan: &mut Plan, workspace: &Workspace, knowledge: &Knowledge<'_>) -> Vec<Finding> {
    let too_large = || {
        let limits = format!("`edits` holds up to {MAX_EDITS} edits of {MAX_CHANGED_LINES} lines in all");
        error("edits_too_large", format!("{limits}. Leave it out, and make the change once the plan is approved."))
    };
    if plan.edits.len() > MAX_EDITS {
        return vec![too_large()];
    }
    let scope = Scope::new(plan, &|path| workspace.root().join(path).exists());
    let mut findings = Vec::new();
    for edit in &mut plan.edits {
        let diff = preview(edit, &scope, workspace, knowledge);
        edit.diff =
            diff.map_err(|why| findings.push(error("bad_edit", format!("The edit of `{}`: {why}", edit.path)))).ok();
    }
    let changed_lines: u64 = plan.diffs().map(|diff| diff.lines_added + diff.lines_removed).sum();
    findings.extend((changed_lines > MAX_CHANGED_LINES).then(too_large));
    findings
}

fn preview(
    edit: &PlannedEdit,
    scope: &Scope,
    workspace: &Workspace,
    knowledge: &Knowledge<'_>,
) -> Result<FileDiff, String> {
    let place = workspace.resolve(&edit.path);
    if !workspace.relative(&place.real).is_some_and(|path| scope.covers(&path, Change::Modified)) {
        return Err("the plan does not list that file as one to modify.".into());
    }
    // Whether the text is found would tell what the file holds.
    if !(knowledge.may_read)(&place) {
        return Err("that file may not be read.".into());
    }
    let prepared = workspace.prepare_edit(&place, &edit.old_string, &edit.new_string, false);
    prepared.map(|write| write.diff().clone()).map_err(|error| error.to_string())
}
