//! Planned work that is missing, and ignored files that changed.

use signoff_proof::IgnoredChange;
use signoff_protocol::{Action, Plan, Target};

use super::*;

async fn check(path: &str, action: Action, to: Option<&str>, files: Vec<ChangedFile>, missing: Option<&str>) {
    let target = Target { path: path.into(), action, to: to.map(Into::into), hash: None };
    let plan = Some(Plan { target_files: vec![target], ..Plan::default() });
    let expected = match missing {
        Some(path) => vec!["unproven".to_owned(), format!("planned_work_missing {path}")],
        None => vec!["not_needed".to_owned()],
    };
    assert_eq!(outline(&skipped(Work { files, plan, ..Work::default() }).await), expected, "{action} {path}");
}

#[tokio::test]
async fn each_target_must_be_changed_as_planned() {
    let (made, gone) = (|path| file(path, None, Some("text")), |path| file(path, Some("text"), None));
    check("a.md", Action::Create, None, vec![], Some("a.md")).await;
    check("docs/*.md", Action::Create, None, vec![made("docs/a.md")], None).await;
    check("a.md", Action::Modify, None, vec![gone("a.md")], Some("a.md")).await;
    check("a.md", Action::Delete, None, vec![file("a.md", Some("text"), Some(""))], Some("a.md")).await;
    check("a.md", Action::Rename, Some("b.md"), vec![gone("a.md")], Some("b.md")).await;
    check("a.md", Action::Rename, Some("b.md"), vec![gone("a.md"), made("b.md")], None).await;
}

#[tokio::test]
async fn an_ignored_file_is_a_finding_unless_it_is_build_output() {
    let paths = ["local.py", "target/debug/app", "pkg/__pycache__/a.pyc", ".coverage", "run.log", "data/users.db"];
    let ignored = paths.map(|path| IgnoredChange { path: path.into(), is_lost: path.ends_with("db") }).into();
    let proof = skipped(Work { ignored, checks: vec![passed("pytest")], ..Work::default() }).await;
    assert_eq!(outline(&proof), ["unproven", "ignored_file_changed local.py", "ignored_file_changed data/users.db"]);
}
