//! Work that the plan names and the change lacks.

use std::path::Path;

use signoff_gate::PathPattern;
use signoff_protocol::{Action, Plan, ProofCode, ProofFinding, Target};

use crate::IgnoredChange;
use crate::change::Change;
use crate::finding::finding_at;

pub(super) fn findings(plan: &Plan, change: &Change, ignored: &[IgnoredChange], root: &Path) -> Vec<ProofFinding> {
    let changed = |path: &str, exists: bool| {
        let pattern = PathPattern::new(path);
        let files = change.files.iter().map(|file| (&file.path, file.exists));
        let mut all = files.chain(ignored.iter().map(|file| (&file.path, !file.is_lost)));
        all.any(|(path, is_there)| is_there == exists && pattern.matches(path))
    };
    // The tree is asked too, since a link, an empty folder or a new ignored file is not among the changes.
    let is_there = |path: &str| root.join(path).symlink_metadata().is_ok();
    let was_made = |path: &str| changed(path, true) || is_there(path);
    let has_gone = |path: &str| changed(path, false) || (!path.contains('*') && !is_there(path));
    let missing = |Target { path, action, to, .. }: &Target| {
        let (text, path) = match (action, to) {
            (Action::Create, _) if !was_made(path) => ("The plan creates this file, and it is not there.".into(), path),
            (Action::Modify, _) if !changed(path, true) => {
                ("The plan modifies this file, and that was not done.".into(), path)
            }
            (Action::Delete, _) if !has_gone(path) => {
                ("The plan deletes this file, and it is still there.".into(), path)
            }
            (Action::Rename, Some(to)) if !was_made(to) => {
                (format!("The plan renames {path} to this, which is not there."), to)
            }
            (Action::Rename, _) if !has_gone(path) => {
                ("The plan renames this file, and it is still there.".into(), path)
            }
            _ => return None,
        };
        Some(finding_at(ProofCode::PlannedWorkMissing, text, path, None))
    };
    plan.target_files.iter().filter_map(missing).collect()
}
