//! What single services demand beyond their dialect.

use super::*;

fn roles(request: &ModelRequest) -> Vec<String> {
    request.body()["messages"].as_array().unwrap().iter().map(|message| message["role"].haystack()).collect()
}

fn has_in_a_row(request: &ModelRequest, first: &str, second: &str) -> bool {
    roles(request).windows(2).any(|pair| pair == [first, second])
}

#[test]
fn an_empty_text_between_thinking_blocks_keeps_its_place() {
    let reply = think("First.").say("").think("Second.").and(read("calc.py"));
    let project = calc().dialect(Dialect::Anthropic).script([reply, say("Done.")]);
    assert!(resets(&run_in(&project, "plan", 0)).is_empty());
    assert_repair_holds(&project);
    assert_contains!(last_request(&project).text(), "First.\n \nSecond.");
}

#[test]
fn thinking_that_is_called_modified_is_dropped_each_time() {
    let script = [think("Hmm.").and(read("calc.py")), think("Hmm.").and(read("test_calc.py")), say("Done.")];
    let project = calc().dialect(Dialect::Anthropic).script(script);
    let words = "messages.1.content.2: `thinking` or `redacted_thinking` blocks in the latest assistant message \
        cannot be modified. These blocks must remain as they were in the original response.";
    refuse(&project, 400, words, |request| request.text().contains("Hmm."));
    assert_eq!(resets(&run_in(&project, "plan", 0)), ["reasoning_rejected"; 2]);
    assert_repair_holds(&project);
}

#[test]
fn an_unverified_organisation_reasons_without_summaries() {
    let project = calc().dialect(Dialect::Responses).config("effort = \"high\"");
    let project = project.script([read("calc.py"), say("Done.")]);
    let words = "Your organization must be verified to generate reasoning summaries.";
    refuse(&project, 400, words, |request| !request.body()["reasoning"]["summary"].is_null());
    assert_contains!(notices(&run_in(&project, "plan", 0)), "no summaries");
    assert_eq!(project.model.requests().len(), 3);
    assert_eq!(last_request(&project).body()["reasoning"], json!({"effort": "high"}));
    assert_eq!(last_request(&project).body()["include"], json!(["reasoning.encrypted_content"]));
}

#[test]
fn a_thought_signature_follows_its_call_to_a_new_id() {
    let id = "tool_mcp__tracker__list_issues_mL716LwhunURIXx4ZUZf";
    let detail = json!({"type": "reasoning.encrypted", "format": "google-gemini-v1", "id": id, "data": "signed"});
    let call = json!({"index": 0, "id": id, "function": {"name": "read_file", "arguments": r#"{"path":"calc.py"}"#}});
    let project = calc().script([deltas([json!({"reasoning_details": [detail], "tool_calls": [call]})]), say("Done.")]);
    run_in(&project, "plan", 0);
    let request = last_request(&project);
    let reply = &request.body()["messages"][roles(&request).iter().position(|role| role == "assistant").unwrap()];
    assert_eq!(reply["reasoning_details"][0]["id"], request.last_result().call_id);
}

#[test]
fn mistral_takes_over_another_models_calls_and_their_images() {
    let project = calc().file("a.png", picture("png", 9, 9)).script([read("calc.py"), say("Read.")]);
    run_in(&project, "plan", 0);
    project.model.push([read("a.png"), read("test_calc.py"), say("Done.")]);
    run(&project, &["--continue", "--model", "test/devstral-2512", "Go on"]).exits(0);
    assert!(project.model.request(4).extends(&project.model.request(3)));
    assert_eq!(last_request(&project).images().len(), 1);
}

#[test]
fn a_tokenizers_rules_are_learnt_where_the_models_name_hides_them() {
    let project = calc().file("a.png", picture("png", 9, 9)).script([
        read("a.png"),
        say("Next.").and(read("calc.py")),
        say("Done."),
    ]);
    let words = "Assistant message must have either content or tool_calls, but not both.";
    refuse(&project, 400, words, |request| request.text().contains("Next."));
    let words = "Tool call id was call_1 but must be a-z, A-Z, 0-9, with a length of 9.";
    refuse(&project, 500, words, |request| request.results().iter().any(|result| result.call_id.len() != 9));
    refuse(&project, 400, "Unexpected role 'user' after role 'tool'", |request| has_in_a_row(request, "tool", "user"));
    let words = "Conversation roles must alternate user/assistant/user/assistant/...";
    refuse(&project, 400, words, |request| has_in_a_row(request, "user", "user"));
    let run = run(&project, &["The task"]).exits(0);
    assert!(resets(&run).is_empty() && run.events_of("retrying").is_empty());
    assert_contains!(last_request(&project).text(), "The task");
}

#[test]
fn content_may_stream_as_a_list() {
    let thinking = json!({"content": [{"type": "thinking", "thinking": [{"type": "text", "text": "Hmm."}]}]});
    let text = json!({"content": [{"type": "text", "text": "It is "}]});
    let project = calc().script([deltas([thinking, text, json!({"content": "six."})])]);
    let run = run_in(&project, "plan", 0);
    assert_eq!(all(&run, "reasoning_delta", "text").concat(), "Hmm.");
    assert_eq!(all(&run, "text_delta", "text").concat(), "It is six.");
}
