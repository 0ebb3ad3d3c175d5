//! What helps a small model to finish.

use super::*;

fn small() -> Project {
    calc().provider_config("num_ctx = 16384")
}

#[test]
fn the_prompt_is_the_same_for_every_task_in_a_project() {
    let project = small().script([say("One."), say("Two.")]);
    run(&project, &["First"]).exits(0);
    project.sh("git commit -q --allow-empty -m Later; touch untracked");
    run(&project, &["--check", "true", "Second"]).exits(0);
    let (first, second) = (project.model.request(0), project.model.request(1));
    assert_eq!((first.system(), &first.body()["tools"]), (second.system(), &second.body()["tools"]));
    assert_contains!(second.news(), "Later");
}

#[test]
fn the_files_and_the_users_checks_are_shown_once_and_no_denied_file_is() {
    let project = small().file("private.py", "total = 'not for models'\n").script([read("calc.py"), say("Done.")]);
    run(&project, &["--deny", "Read(private.py)", "--check", "true", "Fix total"]).exits(0);
    let told = project.model.request(0).news();
    assert!(
        told.contains(BROKEN) && told.contains("checked with `true`") && !told.contains("not for models"),
        "{told}"
    );
    assert!(!project.model.request(1).news().contains("The files:"));
}

#[test]
fn each_request_ends_with_the_kind_of_reply_that_is_due() {
    let script = [propose(calc_plan()), write("calc.py", "def total(n):\n    return 0\n"), say("Done.")];
    let project = small().script(script).script([write("calc.py", FIXED), say("Done.")]);
    run(&project, &["--approve", "-c", "proof_seconds=0", "Fix total"]).exits(0);
    let (write, finish) = (r#"{"name": "write_file", "arguments": {"path": "calc.py""#, "reply only \"Done.\"");
    for (request, cue) in ["unless the user only asked", write, finish, write, finish].into_iter().enumerate() {
        assert_contains!(project.model.request(request).news().rsplit("<system-reminder>").next().unwrap(), cue);
    }
    project.model.assert_history_only_grew();
}
