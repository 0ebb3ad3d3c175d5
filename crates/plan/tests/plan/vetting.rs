//! Each vetting rule.

use std::os::unix::fs::symlink;
use std::process::Command;

use signoff_plan::{Knowledge, vet};
use signoff_protocol::Plan;
use signoff_workspace::Workspace;
use tempfile::TempDir;

use crate::{folder, plan};

fn project() -> (TempDir, Workspace) {
    let names = ["src/calc.py", "src/io.py", "path/to/real.py", "app/<id>/page.js", "TODO", "a*b", "check.sh"];
    folder(&names.map(|name| (name, "text")))
}

fn findings(workspace: &Workspace, plan: &mut Plan) -> String {
    let lines =
        vet(plan, workspace, &Knowledge { may_read: &|_| true, was_read: &|_| true, own_work: &|_| Vec::new() })
            .into_iter()
            .map(|f| format!("{:?} {}: {}", f.severity, f.code, f.message));
    lines.collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn check(workspace: &Workspace, mut plan: Plan, expected: &str) {
    let found = findings(workspace, &mut plan);
    assert!(found.starts_with(expected) && found.lines().count() == expected.lines().count(), "{plan:?}\n{found}");
}

#[test]
fn targets_are_judged_by_the_disk() {
    let (_folder, workspace) = project();
    for (targets, expected) in [
        (&[][..], "Error no_targets"),
        (&["modify src/path/to/a.py"], "Error placeholder_path: `src/path/to/a.py` is a placeholder"),
        (&["create /path/to/new.py"], "Error placeholder_path"),
        (&["create src/<name>.py"], "Error placeholder_path"),
        (&["create src/TODO.py"], "Error placeholder_path"),
        (&["modify tbd"], "Error placeholder_path"),
        (&["create Unknown.py"], "Error placeholder_path"),
        (&["modify path/to/real.py", "modify TODO", "modify a*b", "create app/<id>/new.js"], ""),
        (&["create TODO.md", "create src/todo.py", "create todo/unknown_user.py"], ""),
        (&["create ../x.py"], "Error outside_workspace"),
        (&["modify ../*.py"], "Error outside_workspace"),
        (&["modify /home/user/calc.py"], "Error outside_workspace: `/home/user/calc.py` is outside the workspace. Did"),
        (&["rename src/io.py -> ../io.py"], "Error outside_workspace"),
        (&["delete ."], "Error bad_path"),
        (
            &["modify calcs.py"],
            "Error missing_file: Cannot modify `calcs.py`: it does not exist. Did you mean `src/calc.py`?",
        ),
        (&["delete ui.py"], "Error missing_file: Cannot delete `ui.py`: it does not exist. Give the real path"),
        (&["rename gone.py -> new.py"], "Error missing_file"),
        (&["modify *.py"], "Error missing_file: `*.py` matches no file"),
        (&["create src/calc.py"], "Error already_exists"),
        (&["rename src/io.py -> src/calc.py"], "Error already_exists"),
        (&["rename src/io.py"], "Error no_destination"),
        (&["delete src/calc.py", "rename src/io.py -> src/calc.py"], ""),
        (&["rename src/io.py -> io.py", "modify io.py"], ""),
        (&["modify **/*.py"], "Note pattern: `**/*.py` covers 3 files"),
        (&["delete src"], "Note pattern: `src` covers 2 files"),
        (&["create migrations/*_add_index.sql"], ""),
        (&["create x"; 1001], "Error too_large"),
    ] {
        check(&workspace, plan(targets, &["true"]), expected);
    }
}

#[test]
fn checks_must_be_runnable() {
    let (_folder, workspace) = project();
    for (checks, expected) in [
        (&[][..], "Note no_checks"),
        (&["echo 'open"], "Error invalid_check"),
        (&["Run the tests"], "Error missing_program: The check `Run the tests` runs `Run`, which neither exists"),
        (&["ls | no-such-program"], "Error missing_program"),
        (&["./absent.sh"], "Error missing_program"),
        (&["./check.sh", "./new.sh && cd src && ../check.sh", "CI=1 sh -c 'ls'"], ""),
        (&["sh check.sh && ./a.out"], "Note program_not_there_yet"),
        (&[". venv/bin/activate && no-such-program"], "Note program_not_there_yet"),
    ] {
        check(&workspace, plan(&["create new.sh"], checks), expected);
    }
}

#[test]
fn a_check_that_lacks_its_test_file_is_told_from_one_that_fails() {
    let (folder, _) = folder(&[("calc.py", ""), ("test_old.py", "")]);
    let unwritten = |target: &str, output: &str| {
        signoff_plan::unwritten_test(
            &plan(&["create tool.py", &format!("create {target}")], &[]),
            folder.path(),
            output,
        )
    };
    for (target, output) in [
        ("test_new.py", "python3: can't open file '/work/test_new.py': [Errno 2] No such file or directory"),
        ("test_new.py", "ModuleNotFoundError: No module named 'test_new'"),
        ("tests/test_new.py", "ModuleNotFoundError: No module named 'tests'"),
        ("tests/test_*.py", "no tests ran in 0.01s"),
        ("tests/totals.rs", "error: no test target named `totals`"),
        ("calc.test.js", "Could not find '/work/calc.test.js'"),
    ] {
        assert_eq!(unwritten(target, output).as_deref(), Some(target), "{output}");
    }
    for output in ["AssertionError: 3 != 6", "No module named 'tool'", "test_newer.py: No such file"] {
        assert_eq!(unwritten("test_new.py", output), None, "{output}");
    }
    assert_eq!(unwritten("test_old.py", "no tests ran"), None);
}

#[test]
fn a_plan_needs_words() {
    let (_folder, workspace) = project();
    let sound = plan(&["create new.py"], &["true"]);
    check(&workspace, Plan { instructions: " \n".into(), ..sound.clone() }, "Error no_instructions");
    check(&workspace, Plan { instructions: "é".repeat(20), ..sound.clone() }, "");
    check(&workspace, Plan { title: String::new(), ..sound }, "Error no_title");
}

#[test]
fn paths_become_what_snapshots_call_them() {
    let (folder, workspace) = project();
    let outside = tempfile::tempdir().unwrap();
    symlink("src/calc.py", folder.path().join("link.py")).unwrap();
    symlink(outside.path(), folder.path().join("out")).unwrap();
    let absolute = format!("modify {}/src/io.py", folder.path().display());
    let mut vetted = plan(&[&absolute, "modify link.py", "modify src/../src/calc.py", "delete link.py"], &["true"]);
    assert_eq!(findings(&workspace, &mut vetted), "");
    assert_eq!(vetted, plan(&["modify src/io.py", "modify src/calc.py", "delete link.py"], &["true"]));
    check(&workspace, plan(&["create out/new.py"], &["true"]), "Error outside_workspace");
}

#[test]
fn notes_name_unread_uncommitted_and_changed_targets() {
    let (folder, workspace) = project();
    let script = "git init -q && git add -A && git -c user.name=T -c user.email=t@example.invalid commit -qm Start";
    let mut git = Command::new("sh");
    git.args(["-c", script]).current_dir(folder.path()).env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    assert!(git.status().unwrap().success());
    let mut plan = plan(&["modify src/calc.py", "modify src/io.py"], &["true"]);
    plan.target_files.iter_mut().for_each(|target| target.hash = workspace.hash(&target.path));
    std::fs::write(folder.path().join("src/io.py"), "edited").unwrap();

    let notes = vet(
        &mut plan,
        &workspace,
        &Knowledge { may_read: &|_| true, was_read: &|place| place.real.ends_with("io.py"), own_work: &|_| Vec::new() },
    );
    assert!(notes.iter().all(|note| !note.is_error()));
    assert_eq!(
        notes.into_iter().map(|note| note.message).collect::<Vec<_>>(),
        [
            "Changed since the plan was made: src/io.py",
            "Never read while planning: src/calc.py",
            "Uncommitted changes: src/io.py"
        ]
    );
}
