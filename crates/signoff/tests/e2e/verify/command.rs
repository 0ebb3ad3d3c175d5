//! Its arguments, its output and its exit codes, and that it leaves the tree alone.

use super::*;

#[test]
fn it_needs_no_settings_says_what_it_chose_and_writes_a_report() {
    let project = fixed();
    let report = project.outside().join("report.md");
    let run = project.run(&["verify", "--report", report.to_str().unwrap()]).exits(0);

    assert!(run.stdout.contains("Fails without this change and passes with it."), "{}", run.stdout);
    assert!(run.stdout.contains("not that the change is right"), "{}", run.stdout);
    assert!(run.stderr.contains("Using `python3 -m unittest`"), "{}", run.stderr);
    assert!(project.read(report).contains("Fails without this change"));
    assert!(project.model.requests().is_empty());
}

#[test]
fn it_changes_no_file_in_any_tier_even_if_the_check_does() {
    for tier in tiers().chain(["off"]) {
        let project = fixed().file(".gitignore", "local.txt\n").file("local.txt", "mine\n");
        let state = || (project.tree(), project.sh("git status --short; git rev-parse HEAD; ls -l --full-time *.py"));
        let before = state();
        let check = format!("echo x > litter && echo x > local.txt && git add -A && {UNITTEST}");

        expect(&project, &["-c", &format!("sandbox={tier}"), "--check", &check], "proven", &[]);
        assert_eq!(state(), before, "{tier}");
        assert_eq!(project.sh("find \"$SIGNOFF_HOME\" -path '*scratch/*'"), "");
    }
}

#[test]
fn a_strangers_check_is_confined() {
    for tier in tiers() {
        let project = fixed();
        let target = project.outside().join("written");
        proof_of(&project, &["-c", &format!("sandbox={tier}"), "--check", &format!("touch {}", target.display())], 4);
        assert!(!target.exists());
    }
}

#[test]
fn failing_checks_exit_4_even_behind_a_pipe() {
    let project = with_test(base().file("calc.py", BROKEN.replace("(n))", "(n - 1))")), NEW_TEST);
    for check in [UNITTEST, "python3 -m unittest 2>&1 | tail -5"] {
        let run = project.run(&["verify", "--json", "--check", check]).exits(4);
        assert_eq!(run.event("receipt")["proof"]["verdict"], "unproven");
        assert!(run.stderr.contains("FAILED"), "{}", run.stderr);
    }
}

#[test]
fn the_base_is_where_the_work_left_the_default_branch() {
    let project = base();
    project.sh("git branch -M main && git checkout -qb work");
    let project = project.file("calc.py", FIXED).git();
    project.sh(
        "git checkout -q main && echo 'x = 1' > other.py && git add -A && git commit -qm Other; git checkout -q work",
    );
    let project = with_test(project, NEW_TEST);

    let receipt = project.run(&["verify", "--json"]).exits(0).event("receipt");
    let paths: Vec<String> = receipt["files"].as_array().unwrap().iter().map(|file| file["path"].haystack()).collect();
    assert_eq!(paths, ["calc.py", "test_calc.py"]);
    assert_eq!(receipt["proof"]["verdict"], "proven");
    expect(&project, &["--base", "HEAD"], "not_needed", &[]);
}

#[test]
fn it_works_in_a_subfolder() {
    let project =
        project().file("lib/calc.py", BROKEN).file("lib/test_calc.py", SUITE).git().file("other.py", "x = 1\n");
    let project = project.file("lib/calc.py", FIXED).file("lib/test_calc.py", format!("{SUITE}{NEW_TEST}"));
    expect(&project, &["-C", "lib"], "proven", &[]);
    assert_contains!(project.run(&["verify", "-C", "lib"]).stderr, "only this folder is verified, and not other.py");
}

#[test]
fn configured_checks_come_before_the_usual_one_once_they_are_trusted() {
    let project = fixed().file(".signoff/config.toml", "verify_checks = [\"false\"]\n");
    assert!(project.run(&["verify"]).exits(0).stderr.contains("signoff trust"));
    project.run(&["verify", "--trust"]).exits(4);
    project.run(&["verify", "--trust", "--check", UNITTEST]).exits(0);
}

#[test]
fn bad_usage_exits_2_and_no_check_exits_5() {
    assert!(project().run(&["verify"]).exits(2).stderr.contains("git"));
    assert!(fixed().run(&["verify", "--base", "nowhere"]).exits(2).stderr.contains("`nowhere` is not a commit"));
    fixed().run(&["verify", "--base=--all"]).exits(2);
    fixed().run(&["verify", "--report", "no/such/folder.md"]).exits(2);
    let untested = project().git().file("calc.py", FIXED);
    assert!(untested.run(&["verify"]).exits(5).stderr.contains("--check"));
}

#[test]
fn an_interrupt_ends_the_check() {
    let (project, (command, marker)) = (fixed(), endless());
    let project = project.file("check.sh", command);
    let running = project.spawn(&["verify", "--check", "sh check.sh"]);
    wait_until("the check to start", || is_running(&marker));
    running.signal(Signal::INT);
    running.finish().exits(130);
    assert!(!is_running(&marker));
}
