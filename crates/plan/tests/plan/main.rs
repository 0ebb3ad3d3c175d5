//! The plan crate, against real folders.

#![allow(clippy::unwrap_used)]

mod files;
mod pipelines;
mod receipts;
mod survey;
mod vetting;

use signoff_protocol::{Plan, Target};
use signoff_workspace::Workspace;
use tempfile::TempDir;

fn folder(files: &[(&str, &str)]) -> (TempDir, Workspace) {
    let folder = tempfile::tempdir().unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let workspace = Workspace::open(folder.path()).unwrap();
    (folder, workspace)
}

/// Targets are written `modify calc.py` or `rename a.py -> b.py`.
fn plan(targets: &[&str], checks: &[&str]) -> Plan {
    let target = |line: &&str| {
        let (action, paths) = line.split_once(' ').unwrap();
        let (path, to) = paths.split_once(" -> ").map_or((paths, None), |(path, to)| (path, Some(to.to_owned())));
        Target { path: path.to_owned(), action: action.parse().unwrap(), to, hash: None }
    };
    Plan {
        title: "Count the last number".into(),
        instructions: "`total(n)` stops one short.\n\nInclude `n`.".into(),
        target_files: targets.iter().map(target).collect(),
        checks: checks.iter().map(|check| check.to_string()).collect(),
        ..Plan::default()
    }
}
