//! The main job: task, plan, approval, build, checks, receipt.

use super::*;

#[test]
fn on_every_dialect_a_plan_is_approved_built_and_repaired_in_one_turn() {
    for dialect in Dialect::ALL {
        let wrong = edit("calc.py", "range(n)", "range(n + 2)");
        let right = edit("calc.py", "n + 2", "n + 1");
        let script =
            [think("Try it.").and(fix_calc()), propose(calc_plan()), wrong, say("Done."), right, say("Now it is.")];
        let project = calc().dialect(dialect).script(script);
        let run = run(&project, &["--approve", "Fix total"]).exits(0);

        assert_eq!(decisions(&run), ["plan_blocked", "allow", "allow", "allow"]);
        assert_eq!(all(&run, "mode_changed", "mode"), ["build"]);
        assert_eq!((run.events_of("turn_started").len(), run.events_of("user_message").len()), (1, 1));
        assert_contains!(project.model.request(4).news(), "total(3) is 10");
        assert_eq!(project.read("calc.py"), FIXED);
        let receipt = run.event("receipt");
        assert_eq!((&receipt["status"], &receipt["repair_rounds"]), (&json!("passed"), &json!(1)));
        assert_eq!(receipt["checks"], json!([{"command": CHECK, "before": 1, "after": 0}]));
        let file =
            json!({"path": "calc.py", "change": "modified", "planned": true, "lines_added": 1, "lines_removed": 1});
        assert_eq!(receipt["files"], json!([file]));
        project.model.assert_history_only_grew();
    }
}

#[test]
fn on_every_dialect_a_false_claim_of_success_exits_4() {
    for dialect in Dialect::ALL {
        let project = calc().dialect(dialect).script([propose(calc_plan())]);
        project.model.otherwise(say("All the tests pass."));
        let run = run(&project, &["--approve", "Fix total"]).exits(4);
        assert_eq!(run.event("receipt")["status"], "failed");
        assert_eq!(all(&run, "repair_started", "round"), ["1", "2", "3"]);
    }
}

#[test]
fn without_approval_the_plan_is_saved_and_apply_builds_it() {
    let project = calc().script([propose(calc_plan()).and(fix_calc())]);
    let planned = project.run(&["run", "Fix total"]).exits(3);
    assert_contains!(planned.stdout, "Plan: Make the change");
    assert_contains!(planned.stdout, "fails now");
    assert_contains!(planned.stderr, "signoff apply");
    assert_eq!(project.sh("git status --porcelain"), "");
    assert_eq!(of_type(&project.log(), "tool_finished").len(), 2);

    project.model.push([fix_calc(), say("Fixed.")]);
    let report = project.outside().join("report.md");
    let applied = project.run(&["apply", "--report", report.to_str().unwrap()]).exits(0);
    assert_contains!(project.model.request(1).text(), "Change the listed files as the task asks.");
    assert_contains!(applied.stdout, "Receipt: passed");
    assert_contains!(project.read(report), "- `python3 -B test_calc.py`: failed before, passes");
    assert_eq!(project.log_files().len(), 2);
}

#[test]
fn the_answer_goes_to_stdout_and_progress_to_stderr() {
    let project = calc().script([say("Let me look.").and(read("calc.py")), say("It sums \x1b[2Ja range.")]);
    let run = project.run_with_input(&["run", "What", "is", "this?"], "\u{feff}piped\r\n").exits(0);
    assert_eq!(run.stdout, "It sums ␛[2Ja range.\n");
    assert_contains!(run.stderr, "Let me look.\n• Read calc.py\n");
    assert_contains!(project.model.request(0).news(), "What is this?\n\npiped\n");
}

#[test]
fn json_starts_with_the_session_and_ends_with_the_turn() {
    let project = calc().script([say("One."), say("Two.")]);
    for args in [&["Hi"][..], &["--continue", "Again"]] {
        let events = run(&project, args).exits(0).events();
        assert_eq!((&events[0]["type"], &events[0]["mode"]), (&json!("session_started"), &json!("plan")));
        assert_eq!(of_type(&events, "user_message").len(), 1);
        assert_eq!(events.last().unwrap()["outcome"], "done");
    }
}

#[test]
fn a_rejection_returns_the_feedback_and_stays_in_plan() {
    let project = calc().script([propose(calc_plan()), fix_calc(), say("As you wish.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Fix total");
    client
        .answer_plan(json!({"approved": false, "feedback": "Add a test", "comments": [{"line": 1, "text": "Which?"}]}));
    client.answer_plan(json!({"approved": false}));
    client.finish();
    let told = project.model.request(1).last_result().output;
    assert_contains!(told, "Add a test\nOn line 1 (\"Change the listed files as the task asks.\"): Which?");
    assert_eq!(client.of("tool_decided")[1]["decision"], "plan_blocked");
    assert!(client.of("mode_changed").is_empty() && client.of("receipt").is_empty());
}

#[test]
fn approval_reaches_the_next_call_of_the_same_reply() {
    let project = calc().script([propose(calc_plan()).and(fix_calc()), say("Fixed.")]);
    assert_eq!(decisions(&run(&project, &["--approve=accept-edits", "Go"]).exits(0)), ["allow", "allow"]);
    assert_contains!(project.model.request(1).news(), "Mode: accept-edits.");
}

#[test]
fn a_plan_with_errors_goes_back_to_the_model_and_never_to_the_user() {
    let project = calc().script([propose(plan(&[("clac.py", "modify")], &[])), propose(calc_plan())]);
    let run = run(&project, &["Go"]).exits(3);
    assert_contains!(outputs(&run)[0], "Did you mean `calc.py`?");
    assert_eq!(run.events_of("plan_proposed").len(), 1);
}

#[test]
fn a_given_check_cannot_be_dropped_and_runs_without_a_plan() {
    let project = calc().script([propose(plan(&[("calc.py", "modify")], &["true"])), fix_calc(), say("Fixed.")]);
    let planned = run(&project, &["--approve", "--check", CHECK, "Go"]).exits(0);
    assert_eq!(planned.event("receipt")["checks"][1], json!({"command": CHECK, "before": 1, "after": 0}));

    let project = calc().script([say("Nothing to do."), fix_calc(), say("Fixed.")]);
    let unplanned = run(&project, &["--mode", "accept-edits", "--check", CHECK, "Go"]).exits(0);
    assert_eq!(unplanned.event("receipt")["checks"], json!([{"command": CHECK, "before": 1, "after": 0}]));
}

#[test]
fn a_change_without_checks_is_unverified() {
    let project = calc().script([fix_calc(), say("Fixed.")]);
    assert_eq!(run_in(&project, "accept-edits", 0).event("receipt")["status"], "unverified");
}

#[test]
fn ctrl_c_ends_the_command_keeps_the_session_and_exits_130() {
    let (command, marker) = endless();
    let project = calc().script([shell(&command).and(read("calc.py")), say("Back.")]);
    let running = project.spawn(&["run", "Go"]);
    wait_until("the command runs", || is_running(&marker));
    running.signal(Signal::INT);
    running.finish().exits(130);
    assert!(!is_running(&marker));

    project.run(&["run", "--continue"]).exits(0);
    let results = project.model.request(1).results();
    assert_contains!(results[0].output, "may have taken effect");
    assert_contains!(results[1].output, "Not run");
}

#[test]
fn limits_on_steps_and_cost_exit_1() {
    let script = || [read("calc.py").usage(1_000_000, 0), read("test_calc.py"), say("Done.")];
    let by_steps = run(&calc().script(script()), &["--max-steps", "2", "Go"]).exits(1);
    assert_eq!(by_steps.event("error")["code"], "max_steps");

    let priced = calc().provider_config("prices = { input = 3, output = 15 }\nnum_ctx = 9000000").script(script());
    assert_contains!(run(&priced, &["--max-cost", "1", "Go"]).exits(1).event("error")["message"], "$3.00");
    let unpriced = calc().script([read("calc.py")]);
    assert_contains!(run(&unpriced, &["--max-cost", "1", "Go"]).exits(1).event("error")["message"], "price");
}
