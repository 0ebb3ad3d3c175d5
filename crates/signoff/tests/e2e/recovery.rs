//! Weak models and failing servers each get a bounded correction. The provider's own tests cover the transport.

use super::*;

#[test]
fn an_empty_reply_or_a_call_as_text_is_asked_again_twice_and_never_called_done() {
    for reply in [Step::default(), say("Looking.\n<tool_call>{\"name\": \"read_file\", \"arguments\": {}}</tool_call>")]
    {
        let project = calc().script([reply.clone(), say("Done.")]);
        assert_eq!(project.run(&["run", "Go"]).exits(0).stdout, "Done.\n");
        assert_contains!(project.model.request(1).news(), "tool call");
        project.model.otherwise(reply);
        assert_eq!(run_in(&project, "plan", 1).event("error")["code"], "unusable_reply");
        assert_eq!(project.model.requests().len(), 2 + 3);
    }
}

#[test]
fn a_malformed_call_is_told_what_to_send() {
    let calls = call("Bash", json!({})).call("read_fil", json!({})).call("read_file", json!({"page": "calc.py"}));
    let project = calc().script([calls.raw_call("grep", "{\"pattern\": \"\\d\"}"), say("Done.")]);
    let run = run_in(&project, "plan", 0);
    let expected = [
        "A correct call of run_shell",
        "Did you mean read_file?",
        "unknown field `page`",
        "not valid JSON: invalid escape",
    ];
    outputs(&run).iter().zip(expected).for_each(|(output, hint)| assert_contains!(output, hint));
    assert_eq!((decisions(&run).len(), run.event("error")["code"].haystack()), (4, "invalid_json".into()));

    project.model.otherwise(compute(|request| call("nothing", json!({"n": request.results().len()}))));
    assert_eq!(run_in(&project, "plan", 1).events_of("tool_finished").len(), 5);
}

#[test]
fn the_same_call_again_and_again_gets_a_reminder_then_a_stop() {
    let project = calc();
    project.model.otherwise(read("calc.py"));
    assert_eq!(run_in(&project, "plan", 1).event("error")["code"], "repeated_call");
    assert_contains!(project.model.request(3).news(), "same calls three times");
    assert_eq!(project.model.requests().len(), 6);

    let no_task = call("shell_task_output", json!({"task_id": "bg-9"}));
    for circle in [vec![read("calc.py"), read("test_calc.py")], vec![no_task]] {
        let project = calc().script(circle.iter().cycle().take(6 * circle.len()).cloned());
        assert_eq!(run_in(&project, "plan", 1).event("error")["code"], "repeated_call");
        assert_contains!(project.model.request(3 * circle.len()).news(), "same calls three times");
    }
}

#[test]
fn a_retry_is_visible_and_shows_no_text_twice() {
    let limited = http_error(429, "slow down").header("retry-after", "1");
    let project = calc().script([limited, say("The ans").cut(), say("The answer.")]);
    let run = project.run(&["run", "Go"]).exits(0);
    assert_eq!(run.stdout, "The answer.\n");
    assert_contains!(run.stderr, "retry 1 of");

    project.model.push([http_error(429, "slow down").header("retry-after", "10800")]);
    assert_contains!(project.run(&["run", "Go"]).exits(1).stderr, "3 hours");
}

#[test]
fn a_turn_that_failed_goes_on_with_continue() {
    let project = calc().script([read("calc.py"), http_error(401, &format!("bad key {API_KEY}")), say("Done.")]);
    let failed = run_in(&project, "plan", 1);
    assert_eq!(failed.event("error")["code"], "authentication");
    assert_lacks!(failed.stdout, API_KEY);
    assert_eq!(project.run(&["run", "--continue"]).exits(0).stdout, "Done.\n");
    project.model.assert_history_only_grew();
}

#[test]
fn reasoning_is_replayed_to_its_maker_only() {
    for dialect in [Dialect::Anthropic, Dialect::Responses] {
        let project = calc().dialect(dialect).script([
            think("Hmm.").and(read("calc.py")),
            say("One."),
            say("Two."),
            say("Three."),
        ]);
        let has_reasoning =
            |index| project.model.request(index).messages().contains(&Message::Reasoning("Hmm.".into()));
        assert_eq!(all(&run_in(&project, "plan", 0), "reasoning_delta", "text"), ["Hmm."]);
        run(&project, &["--continue", "Again"]).exits(0);
        let switched = run(&project, &["--continue", "--model", "test/other", "Again"]).exits(0);
        assert!(has_reasoning(1) && has_reasoning(2) && !has_reasoning(3));
        assert_eq!(switched.event("context_reset")["cause"], "model_change");
    }
}

#[test]
fn rejected_reasoning_is_stripped_and_the_request_sent_again() {
    let rejection = || http_error(400, "messages.1.content.0: Invalid `signature` in `thinking` block");
    let script = [think("Hmm.").and(read("calc.py")), rejection(), say("Done.")];
    let project = calc().dialect(Dialect::Anthropic).script(script);
    assert_eq!(all(&run_in(&project, "plan", 0), "context_reset", "cause"), ["reasoning_rejected"]);
    assert_lacks!(project.model.request(2).text(), "Hmm.");
}

#[test]
fn a_session_changes_provider_midway() {
    let project = calc().dialect(Dialect::Anthropic);
    let other = format!("[provider.local]\ndialect = \"ollama\"\nbase_url = \"{}\"", project.model.url());
    let project = project.config(&other).script([think("Hmm.").and(read("calc.py")), say("One."), say("Two.")]);
    run_in(&project, "plan", 0);
    run(&project, &["--continue", "--model", "local/scripted", "Again"]).exits(0);
    let request = project.model.request(2);
    assert!(request.dialect == Dialect::Ollama && request.text().contains("sum(range"));
}
