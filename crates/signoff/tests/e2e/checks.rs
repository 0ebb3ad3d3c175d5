//! A passing receipt, or exit code 0, cannot be had by going round the checks.

use super::*;

fn calc_plan_with(checks: &[&str]) -> Step {
    propose(plan(&[("calc.py", "modify")], checks))
}

#[test]
fn they_run_again_on_a_tree_that_changed_under_them() {
    let breaks_it = format!("{CHECK} && sed -i 's/n + 1/n + 2/' calc.py");
    let never_rests = format!("{CHECK} && echo '#' >> calc.py");
    let formats_it = format!("{CHECK} && sed -i 's/n + 1/n+1/' calc.py");
    for (check, code, status) in [(breaks_it, 4, "failed"), (never_rests, 0, "unverified"), (formats_it, 0, "passed")] {
        let project = calc().script([calc_plan_with(&[&check]), fix_calc()]);
        project.model.push(std::iter::repeat_n(say("Done."), 4));
        assert_eq!(run(&project, &["--approve", "Go"]).exits(code).event("receipt")["status"], status, "{check}");
    }
}

#[test]
fn a_second_plan_under_the_flag_inherits_them() {
    let project = calc().script([propose(calc_plan()), say("Done."), calc_plan_with(&["true"])]);
    project.model.push(std::iter::repeat_n(say("Done."), 3));
    let checks = run(&project, &["--approve", "Go"]).exits(4).event("receipt")["checks"].clone();
    assert_eq!((&checks[0]["command"], &checks[1]["command"]), (&json!("true"), &json!(CHECK)));
}

#[test]
fn a_continued_run_is_still_held_to_them() {
    let (planned, given) = (calc().script([propose(calc_plan())]), calc());
    for (project, flags) in [(planned, &["--approve"][..]), (given, &["--mode", "accept-edits", "--check", CHECK])] {
        project.model.push(std::iter::repeat_n(say("Done."), 8));
        run(&project, &[flags, &["Go"]].concat()).exits(4);
        run(&project, &["--continue"]).exits(4);
        project.model.push([fix_calc(), say("Done.")]);
        assert_eq!(run(&project, &["--continue"]).exits(0).event("receipt")["status"], "passed");
    }
}

#[test]
fn continuing_with_the_flag_approves_the_saved_plan() {
    let project = calc().script([propose(calc_plan()), fix_calc(), say("Done.")]);
    run(&project, &["Go"]).exits(3);
    assert_eq!(run(&project, &["--continue", "--approve"]).exits(0).event("receipt")["status"], "passed");
}

#[test]
fn one_that_only_failed_to_write_did_not_fail_before() {
    for tier in tiers() {
        let project = calc().file(".gitignore", "/out\n").git();
        let project =
            in_tier(project, tier).script([calc_plan_with(&["touch out 2>/dev/null"]), fix_calc(), say("Done.")]);
        assert_eq!(run(&project, &["--approve", "Go"]).exits(0).event("receipt")["checks"][0]["before"], 0, "{tier}");
    }
}

#[test]
fn one_that_nobody_read_gets_no_more_than_a_command() {
    let hook = "[[hooks.PreToolUse]]\nif = 'Bash(ls *)'\ncommand = 'exit 2'\n";
    for (check, config) in [("git reset --hard", ""), ("ls .", "[permissions]\nask = ['Bash(ls *)']"), ("ls .", hook)] {
        let project = calc().config(config).script([calc_plan_with(&[check]), fix_calc(), say("Done.")]);
        let run = run(&project, &["--approve", "Go"]).exits(4);
        assert_contains!(all(&run, "check_finished", "output").last().unwrap(), "give it with --check");
        assert_eq!(project.read("calc.py"), FIXED);
    }
    let project = calc().config("[permissions]\nask = ['Bash(python3 *)']").script([propose(calc_plan())]);
    run(&project, &["Go"]).exits(3);
    project.model.push([fix_calc(), say("Done.")]);
    project.run(&["apply"]).exits(0);
}

#[test]
fn a_misspelt_program_is_refused_before_the_model_is_asked() {
    let project = calc();
    let run = project.run(&["run", "--check", "pyhton3 -m unittest", "Go"]).exits(2);
    assert_contains!(run.stderr, "`pyhton3`, which is not installed");
    assert!(project.model.requests().is_empty());
}
