//! What becomes of a plan once it is built.

use super::*;

fn tweak() -> Step {
    edit("calc.py", "n + 1", "1 + n")
}

fn receipt_of(client: &mut Client, message: &str) -> Value {
    client.say(message);
    let receipt = client.until("receipt");
    client.finish();
    receipt
}

fn paths_in(files: &Value) -> Vec<String> {
    files.as_array().unwrap().iter().map(|file| file["path"].haystack()).collect()
}

#[track_caller]
fn assert_is_without_plan(receipt: &Value) {
    assert_eq!((&receipt["title"], &receipt["checks"]), (&Value::Null, &json!([])), "{receipt}");
    assert_eq!(receipt["status"], "unverified");
}

#[test]
fn a_rebase_ends_the_plan_and_runs_none_of_its_checks() {
    let project = calc();
    project.sh("git switch -qc other && echo 1 > new.txt && git add . && git commit -qm New && git switch -q -");
    let project = fixing(project).script([shell("git commit -qam Fix && git rebase -q other"), say("Done.")]);
    let project = project.script([tweak(), say("Done.")]);
    asked_to_fix(&project, |client| {
        client.answer_plan(json!({"approved": true, "mode": "accept-edits"}));
        client.finish();
        assert_is_without_plan(&receipt_of(client, "Rebase on other"));
        assert!(project.exists("new.txt"));
        assert_is_without_plan(&receipt_of(client, "Turn it round"));
        assert_eq!(checks_started(client, "after"), 1);
    });
    assert_contains!(project.model.requests().iter().rev().nth(1).unwrap().news(), "The plan has ended");
}

#[test]
fn work_on_other_files_ends_the_plan_and_what_it_permitted() {
    let project = fixing(calc()).script([write("notes.md", "a"), say("Done."), tweak(), say("Refused.")]);
    after_the_fix(&project, |client| {
        client.say("Take notes");
        client.answer("accept");
        let receipt = client.until("receipt");
        assert_is_without_plan(&receipt);
        assert_eq!(paths_in(&receipt["files"]), ["notes.md"]);
        client.finish();
        assert_eq!(client.query(json!({"type": "status"}))["plan"], Value::Null);

        client.say("Turn it round");
        assert_eq!(client.answer("no")["kind"], "amendment");
        client.finish();
    });
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn a_follow_up_extends_the_plan_and_shows_and_undoes_only_what_is_new() {
    let mut both = plan(&[("calc.py", "modify"), ("notes.md", "create")], &[CHECK]);
    both["manual_checks"] = json!(["Read the notes"]);
    let project = calc().script([propose(both), fix_calc().and(write("notes.md", "a")), say("Done.")]);
    let project = project.config("proof_seconds = 600").script([say("It adds."), tweak(), say("Done.")]);
    after_the_fix(&project, |client| {
        client.say("What does it do?");
        client.finish();
        assert_contains!(latest_news(&project), "The plan is built");

        let receipt = receipt_of(client, "Turn it round");
        assert_eq!(receipt["status"], "passed");
        assert_eq!(receipt["proof"]["verdict"], client.of("receipt")[0]["proof"]["verdict"].haystack());
        assert_eq!(paths_in(&receipt["files"]), ["calc.py", "notes.md"]);
        assert_eq!(receipt["view"]["title"], "Follow-up: Make the change");
        let shown = receipt["view"]["sections"].to_string();
        assert!(shown.contains("calc.py") && !shown.contains("notes") && !shown.contains("before"), "{shown}");

        client.query(json!({"type": "undo_preview", "receipt": receipt["seq"]}));
        client.command(json!({"type": "undo"})).unwrap();
    });
    assert_eq!((project.read("calc.py").as_str(), project.exists("notes.md")), (FIXED, true));
}

#[test]
fn a_report_of_a_follow_up_covers_the_whole_plan() {
    let both = plan(&[("calc.py", "modify"), ("notes.md", "create")], &[CHECK]);
    let project = calc().script([propose(both), fix_calc().and(write("notes.md", "a")), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(0);
    project.model.push([tweak(), say("Done.")]);
    let report = project.outside().join("report.md");
    let printed = project.run(&["run", "--continue", "--report", report.to_str().unwrap(), "Turn it round"]).exits(0);
    assert!(printed.stdout.contains("Only what is new") && !printed.stdout.contains("notes.md"), "{}", printed.stdout);
    assert_contains!(project.read(report), "notes.md");
}

#[test]
fn a_message_need_not_wait_for_a_follow_ups_checks() {
    let hold = Hold::new();
    let check = format!("{CHECK} && if grep -q '1 + n' calc.py; then {}; fi", hold.command());
    let script = [propose(plan(&[("calc.py", "modify")], &[&check])), fix_calc(), say("Done.")];
    let project = calc().script(script).script([tweak(), say("Done."), say("It adds.")]);
    after_the_fix(&project, |client| {
        client.say("Turn it round");
        let held = hold.reached();
        hold.open();
        client.say("What does it do?");
        held.wait_until_ended();
        assert_eq!(client.until("receipt")["status"], "passed");
        assert_contains!(latest_news(&project), "What does it do?");
        assert_eq!(checks_started(client, "after"), 3);
    });
}

#[test]
fn nor_for_its_experiments() {
    let hold = Hold::new();
    // Only an experiment has the old source beside the second notes.
    let check =
        format!("if grep -qs second notes.md && grep -qF 'range(n))' calc.py; then {}; fi; {CHECK}", hold.command());
    let project = in_tier(calc(), "off").config("proof_seconds = 600");
    project.model.push([propose(plan(&[("calc.py", "modify"), ("notes.md", "create")], &[&check])), fix_calc()]);
    project.model.otherwise(say("Done."));
    asked_to_fix(&project, |client| {
        client.answer_plan(json!({"approved": true, "mode": "full"}));
        client.finish();
        project.model.push([write("notes.md", "second")]);
        client.say("Take notes");
        let held = hold.reached();
        hold.open();
        client.say("What does it do?");
        held.wait_until_ended();
        assert_eq!(client.until("receipt")["status"], "passed");
        assert_eq!((client.of("proof_started").len(), client.of("proof_finished").len()), (3, 2));
    });
}

#[test]
fn check_runs_them_again_without_the_model() {
    let project = calc().script([propose(calc_plan())]);
    project.model.push(std::iter::repeat_n(say("Done."), 4));
    run(&project, &["--approve", "Go"]).exits(4);
    let requests = project.model.requests().len();
    for (content, code, status) in [(FIXED, 0, "passed"), (BROKEN, 4, "failed"), (FIXED, 0, "passed")] {
        project.write("calc.py", content);
        assert_eq!(run(&project, &["--continue", "/check"]).exits(code).event("receipt")["status"], status);
    }
    assert_eq!(project.model.requests().len(), requests);
}

#[test]
fn check_says_when_there_is_nothing_to_run_and_hides_no_command_of_the_users() {
    let project = calc();
    assert_contains!(project.run(&["run", "/check"]).exits(2).stderr, "there are no checks to run");
    project.write(project.home().join(".claude/commands/check.md"), "Look it over.");
    project.model.push([say("Fine.")]);
    run(&project, &["/check"]).exits(0);
    assert_contains!(latest_news(&project), "Look it over.");
}
