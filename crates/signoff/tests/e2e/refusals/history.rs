//! Refusals that name no cause, and those of a service's policy.

use super::*;

const VAGUE: &str = "Invalid request";

#[test]
fn a_refusal_that_does_not_repeat_changes_nothing() {
    let project = calc().script([read("calc.py"), http_error(400, VAGUE), say("Done.")]);
    assert!(resets(&run_in(&project, "plan", 0)).is_empty());
    project.model.assert_history_only_grew();
}

#[test]
fn a_refused_result_is_withheld_and_the_others_stay() {
    let project = calc().file("odd.txt", "POISON").script([read("calc.py"), read("odd.txt"), say("Done.")]);
    refuse(&project, 400, VAGUE, |request| request.text().contains("POISON"));
    let run = run_in(&project, "plan", 0);
    assert_eq!(resets(&run), ["history_rejected"]);
    assert_contains!(notices(&run), "without the latest tool results");
    assert_contains!(last_request(&project).text(), "sum(range");
    assert_repair_holds(&project);
}

#[test]
fn the_last_resort_keeps_every_word_of_the_users_and_the_plan() {
    let first = format!("Fix the total. {} NEVER TOUCH db/", "Mind the details. ".repeat(500));
    for dialect in Dialect::ALL {
        let project = calc().dialect(dialect).script([propose(calc_plan()), fix_calc(), say("Fixed it.")]);
        run(&project, &["--approve", &first]).exits(0);
        refuse(&project, 422, VAGUE, |request| !request.results().is_empty());
        project.model.push([say("An off-by-one.")]);
        assert_eq!(resets(&run(&project, &["--continue", "What was it?"]).exits(0)), ["history_rejected"]);
        for kept in [first.as_str(), "What was it?", "Fixed it.", CHECK] {
            assert_contains!(last_request(&project).text(), kept);
        }
        assert_repair_holds(&project);
    }
}

#[test]
fn a_refusal_that_no_repair_helps_leaves_the_history_whole() {
    let project = calc().script([read("calc.py")]);
    project.model.otherwise(http_error(400, "This deployment is paused"));
    let failed = run_in(&project, "plan", 1);
    assert!(resets(&failed).is_empty());
    assert_contains!(all(&failed, "error", "message").pop().unwrap(), "This deployment is paused");
    assert_repair_holds(&project);
    assert_contains!(last_request(&project).last_result().output, "sum(range");
}

#[test]
fn a_declined_turn_leaves_the_history_and_its_changes_stay() {
    let declined = Step::default().stop("refusal");
    let project = calc().dialect(Dialect::Anthropic).script([say("Hello."), fix_calc(), declined]);
    run(&project, &["Greet me"]).exits(0);
    assert_eq!(resets(&run(&project, &["--continue", "--mode", "full", "FORBIDDEN"]).exits(1)), ["refusal"]);
    assert_repair_holds(&project);
    let sent = last_request(&project).text();
    assert!(sent.contains("Greet me") && sent.contains("What it did to files stays"), "{sent}");
    assert_lacks!(sent, "FORBIDDEN");
    assert_eq!(project.read("calc.py"), FIXED);
}

#[test]
fn an_editor_is_told_why_and_the_refused_prompt_is_not_sent_again() {
    let project = calc().script([deltas([json!({"refusal": "That is against the policy."})]), say("Hello.")]);
    let mut agent = project.spawn_with_input(&["acp"]);
    let mut updates = String::new();
    let mut ask = |method: &str, params: Value| {
        agent.send(&json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params}).to_string());
        loop {
            let message: Value = agent.next_line().parse().unwrap();
            if message["id"] == method {
                return message["result"].clone();
            }
            updates += &message["params"]["update"]["content"]["text"].haystack();
        }
    };
    ask("initialize", json!({"protocolVersion": 1}));
    let session = ask("session/new", json!({"cwd": project.root(), "mcpServers": []}))["sessionId"].clone();
    for (text, stop_reason) in [("FORBIDDEN", "refusal"), ("Greet me", "end_turn")] {
        let prompt = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        assert_eq!(ask("session/prompt", prompt)["stopReason"], stop_reason);
    }
    assert_contains!(updates, "That is against the policy");
    assert_lacks!(last_request(&project).text(), "FORBIDDEN");
}

fn is_poisoned(request: &ModelRequest) -> bool {
    request.text().contains("POISON")
}

fn reading_poison() -> Project {
    calc().file("odd.txt", "POISON").script([read("odd.txt")])
}

#[test]
fn a_403_for_what_the_history_holds_is_repaired_and_the_key_is_not_blamed() {
    let project = reading_poison();
    refuse(&project, 403, "m requires moderation on OpenAI. Your input was flagged for \"violence\".", is_poisoned);
    let flagged = run_in(&project, "plan", 1);
    assert_eq!((all(&flagged, "error", "code"), resets(&flagged)), (vec!["refusal".into()], vec!["refusal".into()]));
    assert_repair_holds(&project);

    let project = reading_poison().script([say("Done.")]);
    let page = || respond(Response::new(403, "text/html", "<html><title>403 Forbidden</title></html>"));
    project.model.refuse(move |request| is_poisoned(request).then(page));
    assert_eq!(resets(&run_in(&project, "plan", 0)), ["history_rejected"]);
    assert_repair_holds(&project);
}

#[test]
fn a_refusal_that_mentions_the_model_in_passing_is_repaired() {
    let project = reading_poison().script([say("Done.")]);
    refuse(&project, 400, "Model scripted: adapter for this content not found", is_poisoned);
    assert_eq!(resets(&run_in(&project, "plan", 0)), ["history_rejected"]);
}

#[test]
fn a_message_that_is_refused_gives_way_to_the_next() {
    for (words, is_first) in [("Content Exists Risk", false), (VAGUE, true)] {
        let project = calc();
        refuse(&project, 400, words, is_poisoned);
        let mut start = vec![];
        if !is_first {
            project.model.push([say("Hello.")]);
            run(&project, &["Greet me"]).exits(0);
            start.push("--continue");
        }
        start.push("POISON");
        assert_contains!(notices(&run(&project, &start).exits(1)), "send another message");
        assert!(resets(&run(&project, &["--continue", "More POISON"]).exits(1)).is_empty());

        project.model.push([say("Fine.")]);
        let next = run(&project, &["--continue", "Never mind"]).exits(0);
        assert_eq!(resets(&next), ["history_rejected"]);
        assert_contains!(notices(&next), "without the earlier turn that was refused");
        let sent = last_request(&project).text();
        assert!(sent.contains("Never mind") && sent.contains("Greet me") != is_first, "{sent}");
        assert_repair_holds(&project);
    }
}
