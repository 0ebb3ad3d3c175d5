//! A plan stands while its work is in the tree, through commits and chores, and no longer.

use super::*;

const IS_UPPER: &str = "grep -q ONE a.txt";
const UPPER: &str = "sed -i s/one/ONE/ a.txt";
const BREAK: &str = "sed -i s/ONE/broken/ a.txt";
const TWEAK: &str = "sed -i s/last/LAST/ a.txt";

/// `other` has changed another file, `tail` the end of `a.txt`, and `rival` the line that the plan changes.
fn branched() -> Project {
    let project = calc().file("a.txt", "one\ntwo\nthree\nlast\n").file("b.txt", "b\n");
    project.sh("git add -A; git commit -qm Base
        git switch -qc other; echo o >> b.txt; git commit -qam Other
        git switch -qc tail main; echo more >> a.txt; git commit -qam Tail
        git switch -qc rival main; sed -i s/one/uno/ a.txt; git commit -qam Rival; git switch -q main");
    project
}

fn upper_plan() -> Value {
    let mut plan = plan(&[("a.txt", "modify"), ("new.txt", "create")], &[IS_UPPER]);
    plan["commands"] = json!(["git *"]);
    plan
}

fn built() -> Project {
    let project = branched();
    turn(&project, &["--approve"], [propose(upper_plan()), shell(UPPER), write("new.txt", "new\n")]).exits(0);
    project
}

fn chore(checks: &[&str]) -> Step {
    let mut chore = plan(&[], checks);
    (chore["title"], chore["commands"]) = ("Chore".into(), json!(["git *"]));
    propose(chore)
}

fn turn(project: &Project, flags: &[&str], steps: impl IntoIterator<Item = Step>) -> Run {
    project.model.push(steps);
    project.model.otherwise(say("Done."));
    run(project, &[flags, &["Go on"]].concat())
}

fn next_turn(project: &Project, steps: impl IntoIterator<Item = Step>) -> Run {
    turn(project, &["--continue", "--approve"], steps)
}

#[track_caller]
fn assert_has_ended(project: &Project, case: &str) {
    let run = turn(project, &["--continue", "--mode", "full"], [shell(TWEAK)]).exits(0);
    let receipt = run.event("receipt");
    assert_eq!((&receipt["title"], &receipt["checks"]), (&Value::Null, &json!([])), "{case}");
}

#[track_caller]
fn assert_stands(project: &Project, case: &str) {
    let receipt = next_turn(project, [shell(TWEAK)]).exits(0).event("receipt");
    assert_eq!((&receipt["title"], &receipt["status"]), (&json!("Make the change"), &json!("passed")), "{case}");
    assert_eq!(receipt["checks"].as_array().unwrap().len(), 1, "{case}");
}

#[test]
fn a_plan_ends_when_the_user_takes_its_work_away() {
    let ways = [
        "git commit -qam Up; git switch -q other",
        "git add -A; git commit -qm Up; git switch -q tail",
        "git commit -qam Up; git switch -q rival",
        "git stash -q",
        "sed -i 's/ONE/one/; s/three/3/' a.txt",
    ];
    for way in ways {
        let project = built();
        project.sh(way);
        assert_has_ended(&project, way);
    }
}

#[test]
fn it_stands_where_the_work_is_still_there() {
    let ways = [
        "git commit -qam Up; git switch -qc next",
        "git commit -qam Up; git switch -q other; git switch -q main",
        "git commit -qam Up; git rebase -q tail",
        "sed -i 's/ONE/ONE!/' a.txt",
        "rm new.txt",
    ];
    for way in ways {
        let project = built();
        project.sh(way);
        assert_stands(&project, way);
    }
}

#[test]
fn undo_ends_the_plan_and_the_model_is_told() {
    let project = built();
    project.run(&["undo", "--yes"]).exits(0);
    let run = next_turn(&project, []).exits(0);
    assert_eq!(run.events_of("plan_ended").len(), 1);
    assert_contains!(latest_news(&project), "The plan's work is no longer in the files");
    assert_has_ended(&project, "undo");
}

#[test]
fn undo_of_a_follow_up_or_a_redo_keeps_it() {
    let project = built();
    assert_stands(&project, "built");
    project.run(&["undo", "--yes"]).exits(0);
    project.run(&["undo", "--yes"]).exits(0);
    project.run(&["redo", "--yes"]).exits(0);
    assert_stands(&project, "redone");
}

#[test]
fn check_has_nothing_to_run_on_another_branch() {
    let project = built();
    project.sh("git commit -qam Up; git switch -q other");
    assert_contains!(project.run(&["run", "--continue", "/check"]).exits(2).stderr, "there are no checks to run");
}

#[test]
fn work_that_one_command_makes_and_leaves_behind_is_not_checked_or_repaired() {
    for branch in ["other", "tail", "rival"] {
        let project = branched();
        let leave = shell(&format!("{UPPER} && git commit -qam Up && git switch -q {branch}"));
        let run = turn(&project, &["--approve"], [propose(upper_plan()), leave]).exits(0);
        assert!(run.events_of("repair_started").is_empty(), "{branch}");
        assert_contains!(run.event("receipt")["flags"], "The work is on another branch now");
        assert_has_ended(&project, branch);
    }
}

#[test]
fn it_is_checked_once_it_is_merged() {
    let leave = shell(&format!("git switch -qc side && {UPPER} && git commit -qam Up && git switch -q main"));
    let run = turn(&branched(), &["--approve"], [propose(upper_plan()), leave, shell("git merge -q side")]);
    assert_eq!(run.exits(0).event("receipt")["status"], "passed");
}

#[test]
fn a_follow_up_is_checked_though_its_turn_merges_or_does_a_chore() {
    let commit = || shell("git commit -qam Up");
    let cases = [
        vec![commit(), shell("git merge -q --no-edit other")],
        vec![commit(), shell("git merge -q --no-edit tail")],
        vec![chore(&[]), commit()],
        vec![chore(&[]), commit(), shell("git rebase -q other")],
    ];
    for steps in cases {
        let receipt = next_turn(&built(), [shell(BREAK)].into_iter().chain(steps)).exits(4).event("receipt");
        assert_eq!((&receipt["title"], &receipt["status"]), (&json!("Make the change"), &json!("failed")));
    }
}

#[test]
fn an_edit_after_a_switch_away_is_no_follow_up() {
    let run = next_turn(&built(), [shell("git commit -qam Up && git switch -q other"), shell(TWEAK)]).exits(0);
    assert_eq!(run.event("receipt")["title"], Value::Null);
}

#[test]
fn a_chore_after_a_follow_up_keeps_its_own_checks_for_that_turn() {
    let project = built();
    let steps = [shell("sed -i s/two/2/ a.txt"), chore(&["git diff --quiet"]), shell("git commit -qam Up")];
    let receipt = next_turn(&project, steps).exits(0).event("receipt");
    assert_eq!((receipt["checks"].as_array().unwrap().len(), &receipt["status"]), (2, &json!("passed")));
    assert_stands(&project, "after the chore");
}

#[test]
fn a_chore_keeps_the_plan_unless_it_brings_files() {
    let project = built();
    for command in ["git commit -qam Up", "git tag done"] {
        let receipt = next_turn(&project, [chore(&[]), shell(command)]).exits(0).event("receipt");
        assert_eq!((&receipt["title"], &receipt["checks"]), (&json!("Chore"), &json!([])));
    }
    assert_eq!(run(&project, &["--continue", "/check"]).exits(0).event("receipt")["status"], "passed");
    assert_stands(&project, "committed");

    let rebase = next_turn(&project, [chore(&[]), shell("git commit -qam More && git rebase -q other")]).exits(0);
    assert_eq!(rebase.event("receipt")["title"], "Chore");
    project.run(&["run", "--continue", "/check"]).exits(2);
}
