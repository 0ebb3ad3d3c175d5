//! The model hears of what happens out of its sight, once.

use super::*;

#[test]
fn of_a_check_that_already_fails_with_its_output() {
    let planned = calc().script([propose(calc_plan()), fix_calc(), say("Done.")]);
    run(&planned, &["--approve", "Go"]).exits(0);
    let given = calc().script([fix_calc(), say("Done.")]);
    run(&given, &["--mode", "accept-edits", "--check", CHECK, "Go"]).exits(0);
    for (project, request) in [(planned, 1), (given, 0)] {
        let news = project.model.request(request).news();
        assert_contains!(news, format!("the check `{CHECK}` fails now"));
        assert_contains!(news, "total(3) is 3");
        assert!(!latest_news(&project).contains("fails now"));
    }
}

#[test]
fn that_the_checks_passed() {
    let project = fixing(calc()).script([say("Yes."), say("Still.")]);
    run(&project, &["--approve", "Go"]).exits(0);
    run(&project, &["--continue", "Does it work?"]).exits(0);
    assert_contains!(latest_news(&project), format!("The checks passed: `{CHECK}`"));
    run(&project, &["--continue", "Sure?"]).exits(0);
    assert!(!latest_news(&project).contains("passed"));
}

#[test]
fn of_a_waiver_and_of_each_accepted_amendment() {
    let project = calc().script([propose(calc_plan()), write("a.md", "a"), shell("echo b > b.md"), say("Done.")]);
    asked_to_fix(&project, |client| {
        client.answer_plan(json!({"approved": true, "waivers": {CHECK: "known_to_fail"}}));
        client.answer("accept");
        client.answer("accept");
        client.finish();
    });
    assert_contains!(project.model.request(1).news(), format!("waived the check `{CHECK}`: it is known to fail"));
    assert_contains!(project.model.request(2).news(), "accepted changes beyond the plan, to: a.md");
    assert_contains!(project.model.request(3).news(), "accepted changes beyond the plan, to: b.md");
}

#[test]
fn of_the_users_edits_between_turns_and_not_of_its_own() {
    let project = calc().file("a.txt", "a").file("b.txt", "b").git();
    let project = project.script([read("calc.py").and(read("a.txt")), shell("echo x | tee -a calc.py >> b.txt")]);
    project.model.push(std::iter::repeat_n(say("Done."), 4));
    run_in(&project, "accept-edits", 0);
    let news = || {
        run(&project, &["--continue", "And now?"]).exits(0);
        latest_news(&project)
    };
    assert!(!news().contains("The user changed"));
    project.sh("rm a.txt; echo mine | tee -a calc.py >> b.txt");
    assert_contains!(news(), "since your last turn, so read them again: a.txt (deleted), b.txt, calc.py");
    assert!(!news().contains("The user changed"));
}

#[test]
fn of_what_an_interrupted_command_had_printed() {
    let command = format!("echo step $((40 + 2)); {}", endless().0);
    let by_model = json!({"type": "user_message", "text": "Run it"});
    let by_user = json!({"type": "run_shell", "command": command});
    for (start, script) in [(by_model, vec![shell(&command)]), (by_user, Vec::new())] {
        let project = calc().script(script).script([say("It got to 42.")]);
        let served = project.serve(&[]);
        let mut client = served.connect();
        client.command(start).unwrap();
        client.until("tool_output");
        client.command(json!({"type": "interrupt"})).unwrap();
        client.finish();
        client.say("How far did it get?");
        client.finish();
        assert_contains!(latest_news(&project), "The last that it printed:\nstep 42");
    }
}
