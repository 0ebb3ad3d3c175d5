//! What a card says, and what becomes of it when it is answered.

use super::*;

fn ask() -> Value {
    json!({"approved": false, "feedback": "Does this cover inf?"})
}

fn notes_on(card: &Value) -> Vec<String> {
    card["findings"].as_array().unwrap().iter().map(|finding| finding["message"].haystack()).collect()
}

#[test]
fn questions_keep_the_plan_until_it_is_approved() {
    let project = calc().script([propose(calc_plan()), say("No."), say("Still no."), fix_calc(), say("Fixed.")]);
    asked_to_fix(&project, |client| {
        let card = client.until("plan_proposed");
        client.until("check_finished");
        respond_to(client, &card, ask());
        assert_eq!(client.answer_plan(ask())["plan"], card["plan"]);
        assert_eq!(client.approve()["plan"], card["plan"]);
        assert_eq!(client.until("receipt")["status"], "passed");
        let tries = client.of("check_started").into_iter().filter(|check| check["revision"].is_null());
        assert_eq!(tries.count(), 1);
    });
    for request in [1, 2] {
        assert_contains!(
            project.model.request(request).news(),
            "not approved yet. The user says:\nDoes this cover inf?"
        );
    }
    assert_contains!(project.model.request(3).news(), "The user approved the plan");
    project.model.assert_history_only_grew();
}

#[test]
fn a_discussed_plan_is_gone_once_it_is_replaced_or_dropped() {
    let other = plan(&[("test_calc.py", "modify")], &[]);
    let project = calc().script([propose(calc_plan()), propose(other), say("No."), say("Hello.")]);
    asked_to_fix(&project, |client| {
        client.answer_plan(ask());
        client.answer_plan(ask());
        assert_eq!(client.answer_plan(json!({"approved": false}))["plan"]["target_files"][0]["path"], "test_calc.py");
        client.finish();
        client.say("Hello");
        assert_eq!(client.finish()["outcome"], "done");
        assert_eq!(client.of("plan_proposed").len(), 3);
    });
    assert_contains!(latest_news(&project), "The plan was dropped");
}

#[test]
fn a_discussed_plan_outlives_a_failed_answer_and_a_restart() {
    let project = calc().script([propose(calc_plan()), http_error(401, "no"), say("No."), fix_calc(), say("Fixed.")]);
    let served = project.serve(&[]);
    let mut client = served.connect();
    client.say("Fix the total");
    client.answer_plan(ask());
    assert_eq!(client.finish()["outcome"], "failed");
    client.say("Well?");
    let (card, session) = (client.until("plan_proposed"), client.session_id());
    served.process.kill();

    let served = project.serve(&[]);
    let mut client = served.join(&session, card["seq"].as_u64().unwrap());
    assert_eq!(client.approve()["request_id"], card["request_id"]);
    assert_eq!(client.until("receipt")["status"], "passed");
}

#[test]
fn approval_keeps_a_running_check_and_only_the_first_edit_waits_for_it() {
    for tier in tiers() {
        let hold = Hold::new();
        let check = format!("{}; ! grep -q 'n + 1' calc.py", hold.command());
        let script = [propose(plan(&[("calc.py", "modify")], &[&check])), read("calc.py"), fix_calc(), say("Done.")];
        let project = in_tier(calc(), tier).script(script);
        asked_to_fix(&project, |client| {
            let card = client.until("plan_proposed");
            let held = hold.reached();
            respond_to(client, &card, json!({"approved": true, "waivers": {&check: "known_to_fail"}}));
            client.until_match(|event| event["type"] == "activity" && event["text"].haystack().contains("the checks"));
            assert_eq!((project.model.requests().len(), project.read("calc.py").as_str()), (3, BROKEN));
            hold.open();
            held.release();
            let result = &client.until("receipt")["checks"][0];
            assert_eq!((&result["before"], &result["after"]), (&json!(0), &json!(1)), "{tier}");
            assert_eq!(checks_started(client, "before"), 1, "{tier}");
        });
    }
}

#[test]
fn a_running_check_that_is_waived_is_ended() {
    let hold = Hold::new();
    let check = hold.command();
    let project = calc().script([propose(plan(&[("calc.py", "modify")], &[&check, CHECK])), fix_calc(), say("Done.")]);
    asked_to_fix(&project, |client| {
        let card = client.until("plan_proposed");
        let held = hold.reached();
        respond_to(client, &card, json!({"approved": true, "waivers": {&check: "skip"}}));
        held.wait_until_ended();
        assert_eq!(client.until("receipt")["checks"][1]["before"], 1);
    });
    assert_contains!(project.model.request(1).news(), format!("waived the check `{check}`: it is skipped"));
}

#[test]
fn short_instructions_make_a_plan_and_no_todo_list_is_demanded() {
    let mut plan = calc_plan();
    plan["instructions"] = "limted -> limited".into();
    let project = calc().script([propose(plan), fix_calc(), say("Done.")]);
    assert_eq!(run(&project, &["--approve", "Go"]).exits(0).event("receipt")["status"], "passed");
    assert!(!project.model.request(1).news().contains("todo"));
}

#[test]
fn only_the_users_uncommitted_changes_are_noted() {
    let first = plan(&[("calc.py", "modify"), ("new.py", "create")], &[]);
    let project =
        calc().script([propose(first), fix_calc(), shell("echo '# x' | tee new.py >> calc.py"), say("Done.")]);
    run(&project, &["--approve", "Go"]).exits(0);
    let notes = || {
        let second = plan(&[("calc.py", "modify"), ("new.py", "modify")], &[CHECK]);
        project.model.push([read("calc.py").and(read("new.py")), propose(second)]);
        notes_on(&run(&project, &["More"]).exits(3).event("plan_proposed"))
    };
    assert_eq!(notes(), [""; 0]);
    project.sh("echo '# mine' >> calc.py");
    assert_eq!(notes(), ["Uncommitted changes: calc.py"]);

    // The user's line is still there after a later edit of the agent's.
    project.model.push([edit("calc.py", "n + 1", "1 + n"), say("Done.")]);
    run_in(&project, "accept-edits", 0);
    assert_eq!(notes(), ["Uncommitted changes: calc.py"]);
}

#[test]
fn a_file_that_a_search_showed_counts_as_read() {
    for search in [call("grep", json!({"pattern": "range"})), shell("grep -rn range .")] {
        let both = plan(&[("calc.py", "modify"), ("test_calc.py", "modify")], &[CHECK]);
        let project = calc().script([search.and(call("list_files", json!({}))), propose(both)]);
        let card = run(&project, &["Go"]).exits(3).event("plan_proposed");
        assert_eq!(notes_on(&card), ["Never read while planning: test_calc.py"]);
    }
}
