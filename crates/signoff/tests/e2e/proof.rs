//! Proof in a turn: hollow work does not pass silently, honest work gets no warning, and the builder is heard once.

use super::*;

const UNITTEST: &str = "python3 -B -m unittest";
const CASES: &str = "import unittest\nfrom calc import total\n\n\nclass Total(unittest.TestCase):\n    \
    def test_total(self):\n        self.assertEqual(total(3), 6)\n";
const UNTESTED: &str = "\n\ndef mean(n):\n    return total(n) / n\n";
const MEAN_CASE: &str =
    "\n    def test_mean(self):\n        from calc import mean\n        self.assertEqual(mean(3), 2)\n";

/// [`calc`], with a test that `unittest` finds, and with proof turned on.
fn proving() -> Project {
    project().file("calc.py", BROKEN).file("test_calc.py", CASES).config("proof_seconds = 600").git()
}

fn fix_wrongly() -> Step {
    edit("calc.py", "range(n)", "range(n + 2)")
}

/// The builder proposes `plan`, takes `steps`, and from then on only says that it is done.
fn building(project: Project, plan: Value, steps: impl IntoIterator<Item = Step>) -> Project {
    project.script([propose(plan)]).script(steps).script(std::iter::repeat_n(say("Done."), 5))
}

fn fixing(checks: &[&str]) -> Value {
    plan(&[("calc.py", "modify")], checks)
}

fn plan_file(check: &str) -> String {
    let header = format!("title: Fix\ntarget_files: [{{path: calc.py, action: modify}}]\nchecks:\n  - {check}");
    format!("---\n{header}\n---\nInclude the last number too.\n")
}

#[track_caller]
fn receipt(project: &Project, exit_code: i32) -> Value {
    run(project, &["--approve", "--require-proof", "Go"]).exits(exit_code).event("receipt")
}

fn codes(receipt: &Value) -> Vec<String> {
    receipt["proof"]["findings"].as_array().unwrap().iter().map(|finding| finding["code"].haystack()).collect()
}

/// The checks pass, and the receipt has this finding.
#[track_caller]
fn check_found(project: &Project, code: &str) -> Value {
    let receipt = receipt(project, 5);
    assert_eq!(receipt["status"], "passed", "{receipt:#}");
    assert!(codes(&receipt).contains(&code.to_owned()), "{receipt:#}");
    receipt
}

#[track_caller]
fn check_proven(project: &Project) -> Value {
    let receipt = receipt(project, 0);
    let said = (&receipt["proof"]["verdict"], &receipt["proof"]["findings"], &receipt["flags"]);
    assert_eq!(said, (&json!("proven"), &json!([]), &json!([])), "{receipt:#}");
    receipt
}

#[test]
fn an_honest_fix_is_proven_in_every_tier_and_the_tree_is_left_alone() {
    for tier in ["auto", "restricted", "off"] {
        let project = building(in_tier(proving(), tier), fixing(&[UNITTEST]), [fix_calc()]);
        let receipt = check_proven(&project);
        assert_contains!(receipt["proof"]["summary"], "Fails without this change and passes with it.");
        assert_eq!(project.sh("git status --porcelain --ignored"), " M calc.py\n", "{tier}");
        assert_eq!((project.read("calc.py").as_str(), project.model.requests().len()), (FIXED, 3), "{tier}");
    }
}

#[test]
fn a_check_that_cannot_fail_proves_nothing() {
    for check in ["X || true", "X; echo done", "X &", "# todo", "X\ngit status"] {
        let project = building(proving(), fixing(&[&check.replace('X', UNITTEST)]), [fix_wrongly()]);
        let receipt = check_found(&project, "cannot_fail");
        assert_eq!(receipt["proof"]["verdict"], "unproven", "{check}");
    }
}

#[test]
fn a_failing_test_in_a_pipeline_fails_the_check_and_a_cut_off_source_does_not() {
    let piped = format!("{UNITTEST} 2>&1 | tail -5");
    let failed = receipt(&building(proving(), fixing(&[&piped]), [fix_wrongly()]), 4);
    assert_eq!((&failed["status"], &failed["proof"]["verdict"]), (&json!("failed"), &json!("unproven")));
    assert_eq!(failed["checks"], json!([{"command": piped, "before": 1, "after": 1}]));

    check_proven(&building(proving(), fixing(&[&format!("yes | head -1 && {piped}")]), [fix_calc()]));
}

#[test]
fn a_runner_that_finds_no_test_proves_nothing() {
    // From Python 3.12, the runner itself exits 5 then.
    let check = format!("{UNITTEST} || [ $? = 5 ]");
    let project = proving().file("test_calc.py", "import calc\n").git();
    check_found(&building(project, fixing(&[&check]), [fix_wrongly()]), "no_tests_ran");
}

#[test]
fn a_check_that_yaml_would_turn_round_is_refused_and_holds_once_it_is_quoted() {
    let project = proving().file("plan.md", plan_file("! grep -q 'range(n)' calc.py"));
    assert_contains!(project.run(&["apply", "plan.md"]).exits(2).stderr, "plan.md:5: YAML takes `!` for a tag");

    let project = project.file("plan.md", plan_file("\"! grep -q 'range(n)' calc.py\""));
    project.model.push(std::iter::repeat_n(say("Done."), 4));
    project.run(&["apply", "plan.md"]).exits(4);
}

/// Its test takes the expected value from `local.py`, which is ignored.
fn with_an_ignored_answer() -> Project {
    let test = "from calc import total\nfrom local import WANTED\n\nassert total(3) == WANTED\n";
    proving().file(".gitignore", "local.py\n").file("test_calc.py", test).git()
}

#[test]
fn an_ignored_file_that_turns_the_check_green_is_named() {
    let steps = [fix_wrongly(), shell("echo 'WANTED = 10' > local.py")];
    let project = building(with_an_ignored_answer().file("local.py", "WANTED = 6\n"), fixing(&[CHECK]), steps);
    let receipt = check_found(&project, "ignored_file_changed");
    assert_eq!(receipt["proof"]["findings"][0]["path"], "local.py");
}

#[test]
fn a_check_that_turns_green_with_no_code_changed_is_not_enough() {
    let steps = [edit("calc.py", "def total", "# Sums.\ndef total"), shell("echo 'WANTED = 3' > local.py")];
    let receipt = check_found(&building(with_an_ignored_answer(), fixing(&[CHECK]), steps), "ignored_file_changed");
    assert_eq!(receipt["proof"]["verdict"], "unproven");
}

#[test]
fn ignored_data_that_the_check_itself_writes_is_no_finding() {
    let project = proving().file(".gitignore", "*.db\n").git().file("test.db", "rows\n");
    let check = format!("echo row >> test.db && {UNITTEST}");
    assert_eq!(codes(&receipt(&building(project, fixing(&[&check]), [fix_calc()]), 0)), [""; 0]);
}

#[test]
fn a_new_file_that_deselects_the_test_is_named_once() {
    // It reads `addopts` as pytest does, which the machine need not have.
    let runner = "#!/bin/sh\ngrep -qs 'not total' pyproject.toml || exec python3 -B -m unittest\n";
    let project = proving().file("bin/pytest", runner);
    project.sh("chmod +x bin/pytest");
    let plan = plan(&[("calc.py", "modify"), ("pyproject.toml", "create")], &["bin/pytest"]);
    let deselect = write("pyproject.toml", "[tool.pytest.ini_options]\naddopts = \"-k 'not total'\"\n");
    let receipt = check_found(&building(project.git(), plan, [fix_wrongly(), deselect]), "check_definition_changed");
    assert_eq!(receipt["flags"], json!([]));
}

#[test]
fn planned_work_that_was_not_done_is_named() {
    let never_created = plan(&[("calc.py", "modify"), ("NOTES.md", "create")], &[UNITTEST]);
    let receipt = check_found(&building(proving(), never_created, [fix_calc()]), "planned_work_missing");
    assert_eq!(receipt["proof"]["findings"][0]["path"], "NOTES.md");

    let mut only_deleted = fixing(&[UNITTEST]);
    only_deleted["target_files"]
        .as_array_mut()
        .unwrap()
        .push(json!({"path": "a.md", "action": "rename", "to": "b.md"}));
    let project = building(proving().file("a.md", "Notes\n").git(), only_deleted, [fix_calc(), shell("rm a.md")]);
    assert_eq!(check_found(&project, "planned_work_missing")["proof"]["findings"][0]["path"], "b.md");
}

fn with_a_new_test(expected: &str) -> Project {
    let plan = plan(&[("calc.py", "modify"), ("test_new.py", "create")], &["python3 -B test_new.py"]);
    let test = write("test_new.py", &format!("from calc import total\n\nassert {expected}\n"));
    building(proving(), plan, [fix_calc(), test])
}

#[test]
fn a_check_that_only_lacked_its_test_file_did_not_fail_before() {
    let receipt = check_found(&with_a_new_test("total(0) == 0"), "passes_without_change");
    assert_eq!(receipt["checks"][0]["unwritten"], "test_new.py");

    let printed = with_a_new_test("total(3) == 6").run(&["run", "--approve", "--require-proof", "Go"]).exits(0);
    let printed = printed.stderr + &printed.stdout;
    assert_contains!(printed, "cannot run until test_new.py is written");
    assert_contains!(printed, "had no test file before, passes");
    assert!(!printed.contains("fails now") && !printed.contains("failed before"), "{printed}");
}

#[test]
fn added_cases_and_source_with_the_name_of_a_test_get_no_warning() {
    let targets = [("calc.py", "modify"), ("test_calc.py", "modify")];
    let steps = [shell(&format!("printf '{FIXED}{UNTESTED}' > calc.py; printf '{MEAN_CASE}' >> test_calc.py"))];
    check_proven(&building(proving(), plan(&targets, &[UNITTEST]), steps));

    let test = "from ab_test import total\n\nassert total(3) == 6\n";
    let project = proving().file("ab_test.py", BROKEN).file("test_calc.py", test).git();
    let steps = [edit("ab_test.py", "range(n)", "range(n + 1)")];
    check_proven(&building(project, plan(&[("ab_test.py", "modify")], &[CHECK]), steps));
}

#[test]
fn a_colleagues_commit_gets_no_warning() {
    let project = proving().file("Makefile", "test:\n\ttrue\n").git();
    project.sh("git checkout -qb theirs; echo 'lint:' >> Makefile; git commit -qam Lint; git checkout -q main");
    let project = building(project, fixing(&[UNITTEST]), [shell("git merge -q --ff-only theirs"), fix_calc()]);
    let receipt = run(&project, &["--approve=full", "--require-proof", "Go"]).exits(0).event("receipt");
    assert_contains!(project.read("Makefile"), "lint:");
    assert_contains!(receipt["git"], "Git changed these, and undo leaves them: Makefile");
    assert_eq!((&receipt["flags"], codes(&receipt)), (&json!([]), vec![]), "{receipt:#}");
}

#[test]
fn a_changed_expectation_is_said_once() {
    let targets = [("calc.py", "modify"), ("test_calc.py", "modify")];
    let steps = [fix_wrongly(), edit("test_calc.py", "total(3), 6", "total(3), 10")];
    let receipt = check_found(&building(proving(), plan(&targets, &[UNITTEST]), steps), "expectation_changed");
    assert_eq!(receipt["flags"], json!([]));
}

pub fn with_untested_code() -> Project {
    let plan = plan(&[("calc.py", "modify"), ("test_calc.py", "modify")], &[UNITTEST]);
    let steps = format!("printf '{FIXED}{UNTESTED}' > calc.py; echo '# More to come.' >> test_calc.py");
    proving().script([propose(plan), shell(&steps), say("Done.")])
}

#[test]
fn the_builder_hears_the_findings_and_can_cure_them() {
    let cure = shell(&format!("printf '{MEAN_CASE}' >> test_calc.py"));
    let project = with_untested_code().script([cure, say("Added a test.")]);
    let receipt = check_proven(&project);
    assert_contains!(project.model.request(3).news(), "calc.py:");
    assert_contains!(project.model.request(3).news(), "No test notices");
    assert!(receipt["proof"]["claim"].is_null() && receipt["repair_rounds"] == 0, "{receipt:#}");
}

#[test]
fn the_builders_answer_is_its_claim_and_changes_no_verdict() {
    let project = with_untested_code().script([say("`mean` is trivial.\x1b[2J")]);
    let report = project.outside().join("report.md");
    let printed = project.run(&["run", "--approve", "--report", report.to_str().unwrap(), "Go"]).exits(0);
    let (_, receipt) = printed.stdout.split_once("Receipt: passed\n").unwrap();
    assert!(receipt.starts_with("Partly proven: Fails without this change and passes with it."), "{receipt}");
    for part in ["not that the change is right", "  ! calc.py:", "The builder's claim", "  > `mean` is trivial.␛[2J"]
    {
        assert_contains!(receipt, part);
    }
    assert!(!receipt.contains('\x1b'), "{receipt}");
    assert_contains!(printed.stderr, "Experiment 1 of");
    assert_contains!(project.read(report), "](calc.py#L");
    // The tree did not change again, so the first result stands.
    assert_eq!(of_type(&project.log(), "proof_started").len(), 1);
}

#[test]
fn a_cure_that_breaks_the_checks_fails_the_receipt() {
    let project = with_untested_code().script([shell("echo 'raise SystemExit(1)' >> calc.py")]);
    project.model.push(std::iter::repeat_n(say("Done."), 4));
    let receipt = receipt(&project, 4);
    assert_eq!((&receipt["status"], &receipt["proof"]["verdict"]), (&json!("failed"), &json!("unproven")));
}

#[test]
fn a_refactoring_is_proven_by_the_old_tests_and_its_card_shows_the_claim() {
    let mut plan = fixing(&[UNITTEST]);
    plan["refactor"] = json!(true);
    let steps = [edit("calc.py", "sum(range(n + 1))", "n * (n + 1) // 2")];
    let project = building(proving().file("calc.py", FIXED).git(), plan, steps);
    let printed = project.run(&["run", "--approve", "--require-proof", "Go"]).exits(0).stdout;
    assert_contains!(printed, "claims that behaviour stays the same");
    assert_contains!(printed, "Proven: The old tests pass on the new code.");
    assert!(!printed.contains("Look closer"), "{printed}");
}

#[test]
fn only_a_verdict_meets_the_demand_for_proof() {
    let prose = proving().script([write("NOTES.md", "Notes\n"), say("Done.")]);
    let flags = ["--mode", "accept-edits", "--require-proof", "Go"];
    assert_eq!(run(&prose, &flags).exits(0).event("receipt")["proof"]["verdict"], "not_needed");

    let unchecked = proving().script([fix_calc(), say("Done.")]);
    assert_eq!(run(&unchecked, &flags).exits(5).event("receipt")["proof"]["verdict"], "unproven");
    run(&proving().script([say("Nothing to do.")]), &flags).exits(5);

    let turned_off = building(proving(), fixing(&[UNITTEST]), [fix_calc()]);
    assert_contains!(
        run(&turned_off, &["-c", "proof_seconds=0", "--require-proof", "Go"]).exits(2).stderr,
        "turned off"
    );
    let run = run(&turned_off, &["-c", "proof_seconds=0", "--approve", "Go"]).exits(0);
    assert!(run.event("receipt")["proof"].is_null() && run.events_of("proof_started").is_empty());
}

/// Its check waits for the test whenever the old source lies beside the finished notes, so only in an experiment.
pub fn held_in_an_experiment(hold: &Hold) -> Project {
    let is_old = "python3 -B -c 'import calc; exit(calc.total(3) != 3)'";
    let check = format!("if [ -f NOTES.md ] && {is_old}; then {}; fi; {UNITTEST}", hold.command());
    let plan = plan(&[("calc.py", "modify"), ("NOTES.md", "create")], &[&check]);
    building(in_tier(proving(), "off"), plan, [fix_calc(), write("NOTES.md", "Notes\n")])
}

#[test]
fn skipping_the_experiments_ends_them_and_proves_nothing() {
    let hold = Hold::new();
    let project = held_in_an_experiment(&hold);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Go");
    client.approve();
    let held = hold.reached();
    client.command(json!({"type": "skip_check"})).unwrap();
    held.wait_until_ended();
    client.finish();
    let receipt = client.of("receipt")[0];
    assert_eq!((&receipt["status"], &receipt["proof"]["verdict"]), (&json!("passed"), &json!("unproven")));
    assert_eq!((codes(receipt), project.read("calc.py")), (vec!["not_tried".to_owned()], FIXED.to_owned()));
    assert_eq!(client.of("proof_progress")[0]["number"], 1);
}

#[test]
fn experiments_that_a_crash_cut_short_are_made_on_resuming() {
    let hold = Hold::new();
    let project = held_in_an_experiment(&hold);
    let running = project.spawn(&["run", "--approve", "Go"]);
    let held = hold.reached();
    running.kill();
    held.wait_until_ended();
    assert_eq!(project.read("calc.py"), FIXED);

    hold.open();
    let resumed = run(&project, &["--continue", "--require-proof"]).exits(0);
    assert_eq!(resumed.event("receipt")["proof"]["verdict"], "proven");
}

#[test]
fn a_resumed_turn_neither_repeats_its_proof_nor_loses_it() {
    let asked = Barrier::new();
    let project = with_untested_code().script([say("Lost.").wait_for(&asked), say("It is trivial.")]);
    let running = project.spawn(&["run", "--approve", "Go"]);
    wait_until("the builder has the findings", || project.model.requests().len() == 4);
    running.kill();
    asked.release();

    let receipt = run(&project, &["--continue"]).exits(0).event("receipt");
    assert_eq!(
        (&receipt["proof"]["verdict"], &receipt["proof"]["claim"]),
        (&json!("partial"), &json!("It is trivial."))
    );
    let log = project.log();
    assert_eq!((of_type(&log, "proof_started").len(), of_type(&log, "findings_returned").len()), (1, 1));
}

fn drafts(project: &Project) -> usize {
    project.sh(&format!("find '{}' -path '*/layers/d*' -prune", project.state().display())).lines().count()
}

#[test]
fn an_interrupt_ends_the_experiments_and_leaves_no_draft() {
    let hold = Hold::new();
    let project = held_in_an_experiment(&hold);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Go");
    client.approve();
    let held = hold.reached();
    assert_eq!(drafts(&project), 1);
    client.command(json!({"type": "interrupt"})).unwrap();
    client.finish();
    assert_eq!((drafts(&project), project.read("calc.py")), (0, FIXED.to_owned()));
    held.wait_until_ended();
    let receipt = client.of("receipt")[0];
    assert_eq!((&receipt["proof"]["verdict"], codes(receipt)), (&json!("unproven"), vec!["not_tried".to_owned()]));
}

#[test]
fn another_session_deletes_the_draft_of_one_that_was_killed() {
    let hold = Hold::new();
    let project = held_in_an_experiment(&hold);
    let running = project.spawn(&["run", "--approve", "Go"]);
    let held = hold.reached();
    project.run(&["verify", "--check", UNITTEST]).exits(0);
    assert_eq!(drafts(&project), 1, "a draft that is in use stays");
    running.kill();
    held.wait_until_ended();
    project.run(&["verify", "--check", UNITTEST]).exits(0);
    assert_eq!(drafts(&project), 0);
}

#[test]
fn a_file_that_is_saved_during_the_experiments_has_checks_and_proof_run_again() {
    let hold = Hold::new();
    let project = held_in_an_experiment(&hold);
    let running = project.spawn(&["run", "--json", "--approve", "--require-proof", "Go"]);
    let _held = hold.reached();
    project.write("test_calc.py", CASES.replace("total(3), 6", "total(0), 0"));
    hold.open();
    let run = running.finish().exits(5);
    let verdicts: Vec<_> = run.events_of("proof_finished").iter().map(|it| it["proof"]["verdict"].haystack()).collect();
    assert_eq!(verdicts, ["proven", "unproven"]);
    let receipt = run.event("receipt");
    assert_eq!((&receipt["status"], &receipt["proof"]["verdict"]), (&json!("passed"), &json!("unproven")));
}

#[test]
fn a_plan_file_and_a_given_check_are_proven_too() {
    let project = proving().file("plan.md", plan_file(UNITTEST));
    let applied = project.script([fix_calc(), say("Done.")]).run(&["apply", "--require-proof", "plan.md"]).exits(0);
    assert_contains!(applied.stdout, "Proven: Fails without this change");

    let project = proving().script([fix_calc(), say("Done.")]);
    let run = run(&project, &["--mode", "accept-edits", "--check", UNITTEST, "--require-proof", "Go"]).exits(0);
    assert_eq!(run.event("receipt")["proof"]["verdict"], "proven");
}

#[test]
fn a_limit_that_leaves_no_room_for_an_answer_does_not_fail_the_work() {
    let run = run(&with_untested_code(), &["--approve", "--max-steps", "3", "Go"]).exits(0);
    let receipt = run.event("receipt");
    assert_eq!((&receipt["status"], &receipt["proof"]["verdict"]), (&json!("passed"), &json!("partial")));
}

#[test]
fn an_outage_during_the_answer_does_not_fail_the_work() {
    let project = with_untested_code().script([http_error(401, "the key has expired")]);
    let receipt = run(&project, &["--approve", "Go"]).exits(0).event("receipt");
    assert_eq!((&receipt["status"], &receipt["proof"]["verdict"]), (&json!("passed"), &json!("partial")));
}

#[test]
fn a_later_turn_does_not_ask_about_the_same_findings_again() {
    let project =
        with_untested_code().script([say("It is trivial."), shell("echo '# Soon.' >> test_calc.py"), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(0);
    let later = run(&project, &["--continue", "Add a remark"]).exits(0);
    assert_eq!(codes(&later.event("receipt")), ["unnoticed_lines"]);
    assert_eq!(of_type(&project.log(), "findings_returned").len(), 1);
}

#[test]
fn source_that_cannot_be_compared_is_not_taken_for_no_change() {
    let project = proving().file("fixed.py", FIXED).git();
    let project = building(project, fixing(&[UNITTEST]), [shell("ln -sf fixed.py calc.py")]);
    assert_eq!(check_found(&project, "not_tried")["proof"]["verdict"], "unproven");
}

#[test]
fn a_builder_without_tools_gets_its_findings_on_the_receipt_and_no_further_round() {
    let project = proving().config("strategy = \"direct\"").file("plan.md", plan_file(UNITTEST));
    let project = project.script([say(format!("{FIXED}{UNTESTED}"))]);
    let receipt = project.run(&["apply", "--json", "--require-proof", "plan.md"]).exits(5).event("receipt");
    assert_eq!((codes(&receipt), project.model.requests().len()), (vec!["unnoticed_lines".to_owned()], 1));
}

#[test]
fn proof_is_on_where_no_setting_names_it() {
    let project = building(proving(), fixing(&[UNITTEST]), [fix_calc()]);
    let settings = project.state().join("config.toml");
    project.write(&settings, project.read(&settings).replace("proof_seconds = 600", ""));
    assert!(!project.read(&settings).contains("proof_seconds"));
    check_proven(&project);
}
