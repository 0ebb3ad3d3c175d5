//! A small change is on the card as a diff, and approval makes it.

use super::*;

fn with_edit(mut plan: Value, path: &str, old: &str, new: &str) -> Value {
    plan["edits"] = json!([{"path": path, "old_string": old, "new_string": new}]);
    plan
}

fn small_fix() -> Value {
    with_edit(calc_plan(), "calc.py", "range(n)", "range(n + 1)")
}

#[test]
fn one_approval_makes_what_was_shown_even_after_a_question() {
    let project = calc().script([propose(small_fix()), say("It does."), say("Done.")]);
    asked_to_fix(&project, |client| {
        client.answer_plan(json!({"approved": false, "feedback": "Does it count n?"}));
        let card = client.until("plan_proposed");
        assert_eq!(project.read("calc.py"), BROKEN);
        respond_to(client, &card, json!({"approved": true}));
        let made = client.until_match(|event| event["type"] == "tool_finished" && event["diff"].is_object());
        assert_eq!(made["diff"], card["plan"]["edits"][0]["diff"]);
        let receipt = client.until("receipt");
        assert_eq!((&receipt["status"], &receipt["checks"][0]["before"]), (&json!("passed"), &json!(1)));
    });
    assert_eq!(project.read("calc.py"), FIXED);
    assert_contains!(latest_news(&project), "edit of calc.py has been made for you");
}

#[test]
fn a_saved_plan_shows_them_and_keeps_them_to_the_letter() {
    let new = "\n    # It's \"n\": \\b, ! & [x]  \n\n    return sum(range(n + 1))\n\n";
    let old = "\n    return sum(range(n))\n";
    let project = calc().script([propose(with_edit(calc_plan(), "calc.py", old, new)), say("Done.")]);
    assert_contains!(project.run(&["run", "Go"]).exits(3).stdout, "+    return sum(range(n + 1))");
    project.run(&["apply"]).exits(0);
    assert_eq!(project.read("calc.py"), BROKEN.replace(old, new));
}

#[test]
fn one_that_cannot_be_made_goes_back_to_the_model() {
    for (plan, why) in [
        (with_edit(calc_plan(), "calc.py", "absent", "x"), "The edit of `calc.py`"),
        (with_edit(calc_plan(), "test_calc.py", "== 6", "> 0"), "does not list that file"),
        (with_edit(calc_plan(), "calc.py", "range(n)", &"x\n".repeat(70)), "60 lines in all"),
        (with_edit(plan(&[(".env", "modify")], &[]), ".env", "KEY=", "K="), "may not be read"),
    ] {
        let project = calc().file(".env", "KEY=1\n").script([propose(plan), say("Sorry.")]);
        let run = run(&project, &["--approve", "Go"]).exits(0);
        assert_contains!(outputs(&run)[0], why);
        assert!(run.events_of("plan_proposed").is_empty());
    }
}

#[test]
fn one_that_the_user_overtook_is_left_to_the_model() {
    let project = calc().script([propose(small_fix()), say("You have done it.")]);
    asked_to_fix(&project, |client| {
        let card = client.until("plan_proposed");
        project.write("calc.py", FIXED);
        respond_to(client, &card, json!({"approved": true}));
        client.finish();
    });
    assert_contains!(latest_news(&project), "edit of calc.py could not be made");
    assert_eq!(project.read("calc.py"), FIXED);
}
