//! A saved plan stays until it is approved, replaced or dropped.

use super::*;

fn saved() -> Project {
    let project = calc().script([propose(calc_plan())]);
    run(&project, &["Go"]).exits(3);
    project
}

#[test]
fn it_outlasts_questions_and_is_approved_with_or_without_a_message() {
    for (questions, message) in [(2, None), (0, Some("ok")), (1, Some("ok"))] {
        let project = saved();
        for _ in 0..questions {
            project.model.push([say("It does.")]);
            assert_contains!(run(&project, &["--continue", "cover 2?"]).exits(0).stdout, "still awaits approval");
        }
        project.model.push(message.map(|_| say("Fine.")).into_iter().chain([fix_calc(), say("Done.")]));
        let arguments: Vec<_> = ["--continue", "--approve"].into_iter().chain(message).collect();
        assert_eq!(run(&project, &arguments).exits(0).event("receipt")["status"], "passed");
        assert_eq!(project.read("calc.py"), FIXED);

        project.model.push([say("Welcome.")]);
        assert!(run(&project, &["--continue", "--approve", "thanks"]).exits(0).events_of("plan_proposed").is_empty());
    }
}

#[test]
fn another_plan_or_other_work_replaces_it() {
    let other = json!({"title": "Take notes", "instructions": "Write the notes down.", "target_files": [{"path": "notes.md", "action": "create"}]});
    for (flags, plan) in [(&["--approve"][..], Some(propose(other))), (&["--mode", "accept-edits"], None)] {
        let project = saved();
        project.model.push(plan.into_iter().chain([write("notes.md", "Notes\n"), say("Done."), say("Nothing.")]));
        run(&project, &[flags, &["--continue", "Take notes instead"]].concat()).exits(0);
        assert!(run(&project, &["--continue", "--approve"]).exits(0).events_of("plan_proposed").is_empty());
        assert_eq!((project.read("calc.py"), project.read("notes.md")), (BROKEN.into(), "Notes\n".into()));
    }
}

#[test]
fn one_that_no_longer_fits_fails_the_run_once() {
    let project = saved();
    project.sh("rm calc.py");
    assert_contains!(run(&project, &["--continue", "--approve"]).exits(2).event("error")["message"], "no longer fits");
    project.model.push([say("Hello.")]);
    run(&project, &["--continue", "--approve", "Hello"]).exits(0);
}
