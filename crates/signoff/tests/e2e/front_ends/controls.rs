//! Controls do what they say.

use super::*;

#[test]
fn stop_hands_queued_messages_back_and_starts_no_turn() {
    let held = Barrier::new();
    let project = calc().script([say("Looking.").wait_for(&held), say("Hello.")]);
    let server = project.serve(&["--mode", "accept-edits"]);
    let mut client = server.connect();
    client.say("Explain total");
    held.wait_until_reached();
    client.say("And fix it");
    client.say("With a test");
    client.command(json!({"type": "interrupt"})).unwrap();
    assert_eq!(client.finish()["outcome"], "interrupted");
    assert_eq!(client.of("queued_message_dropped").len(), 2);
    assert_eq!(client.query(json!({"query": "status"}))["running"], false);

    held.release();
    client.say("Hi");
    assert_eq!(client.finish()["outcome"], "done");
    assert_lacks!(project.model.request(1).text(), "And fix it");
}

#[test]
fn a_message_sent_right_after_stop_starts_the_next_turn() {
    let held = Barrier::new();
    let project = project().script([say("Looking.").wait_for(&held), say("Hello.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("One");
    held.wait_until_reached();
    client.send(json!({"type": "interrupt"}));
    client.say("Instead");
    assert_eq!(client.finish()["outcome"], "interrupted");
    held.release();
    assert_eq!(client.finish()["outcome"], "done");
    assert_contains!(project.model.request(1).text(), "Instead");
}

#[test]
fn a_stopped_command_of_the_users_keeps_its_output_and_the_model_hears_of_it() {
    let project = project().script([say("I see.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.command(json!({"type": "run_shell", "command": format!("echo $((6 * 7))th; {}", endless().0)})).unwrap();
    client.until("tool_output");
    client.command(json!({"type": "interrupt"})).unwrap();
    assert_contains!(client.until("tool_finished")["output"], "42th");
    client.finish();
    client.say("What happened?");
    client.finish();
    assert_contains!(project.model.request(0).text(), "42th");
}

#[test]
fn always_allow_holds_in_a_session_that_another_process_has_open() {
    let touch = || shell("touch made.txt");
    let project = calc().script([say("Hello."), touch(), say("Done."), touch(), say("Done again.")]);
    let (one, other) = (project.serve(&["--mode", "ask"]), project.serve(&["--mode", "ask"]));
    let (mut first, mut second) = (one.connect(), other.connect());
    second.say("Hi");
    second.finish();

    first.say("Make it");
    let request = first.until("approval_requested");
    let answer = |answer: &str, rules: &Value| json!({"type": "approval_response", "request_id": request["request_id"], "answer": answer, "rules": rules});
    for (lasting, emptied) in [("always", json!([])), ("always", json!([" "])), ("session", json!([]))] {
        assert_contains!(first.command(answer(lasting, &emptied)).unwrap_err()["message"], "no rule");
    }
    first.command(answer("always", &request["rules"])).unwrap();
    first.finish();
    let late = first.command(answer("once", &Value::Null)).unwrap_err();
    assert_eq!(late["message"], "that has been answered already, perhaps in another window");

    second.say("Make it");
    let next = second.until_match(|event| event["type"] == "approval_requested" || event["type"] == "tool_started");
    assert_eq!(next["type"], "tool_started");
}

#[test]
fn a_rule_that_nobody_trusted_does_not_reach_an_open_session() {
    let project = calc().script([say("Hello."), shell("touch made.txt")]);
    let server = project.serve(&["--mode", "ask", "--trust"]);
    let mut client = server.connect();
    client.say("Hi");
    client.finish();
    project.write(".signoff/config.local.toml", "[permissions]\nallow = [\"Bash(touch *)\"]\n");
    client.say("Make it");
    let next = client.until_match(|event| event["type"] == "approval_requested" || event["type"] == "tool_started");
    assert_eq!(next["type"], "approval_requested");
}

#[test]
fn commands_are_listed_and_run_as_they_are_on_disk_now() {
    let project = project().script([say("Hello."), say("Shipped.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    let names = |client: &mut Client| -> Vec<String> {
        let listed = client.query(json!({"query": "commands"}));
        listed["commands"].as_array().unwrap().iter().map(|command| command["name"].haystack()).collect()
    };
    assert_eq!(names(&mut client), ["review", "commit", "pr", "init", "check"]);
    client.say("Hi");
    client.finish();

    project.write(".signoff/commands/ship.md", "Ship it to $ARGUMENTS");
    project.write(".signoff/commands/pr.md", "My own way");
    assert_eq!(names(&mut client), ["pr", "ship", "review", "commit", "init", "check"]);
    client.say("/ship staging");
    client.finish();
    assert_contains!(project.model.request(1).text(), "Ship it to staging");
}

#[test]
fn comments_that_come_with_an_approval_reach_the_builder() {
    let project = calc().script([read("calc.py"), propose(calc_plan()), fix_calc(), say("Fixed.")]);
    let server = project.serve(&[]);
    let mut client = server.connect();
    client.say("Fix total");
    client.answer_plan(json!({"approved": true, "comments": [{"line": 1, "text": "Keep the name"}]}));
    assert_eq!(client.until("receipt")["status"], "passed");
    assert_contains!(project.model.request(2).news(), "Keep the name");
}
