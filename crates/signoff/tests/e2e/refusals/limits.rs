//! Credit, windows, output limits and waits.

use super::*;

fn output_limits(project: &Project) -> Vec<u64> {
    project.model.requests().iter().map(|request| request.output_limit().unwrap()).collect()
}

#[test]
fn little_credit_buys_shorter_replies_and_the_user_is_told_once() {
    let words = "This request requires more credits, or fewer max_tokens. You requested up to 16384 tokens, but can \
        only afford 5000.";
    let project = calc().script([read("calc.py"), say("Done.")]);
    refuse(&project, 402, words, |request| request.output_limit() > Some(5_000));
    assert_eq!(notices(&run_in(&project, "plan", 0)).matches("has credit for only about 4750 tokens").count(), 1);
    assert_eq!(output_limits(&project), [16_384, 4_750, 16_384, 4_750]);
}

#[test]
fn credit_for_no_useful_reply_is_a_clear_stop() {
    let project = calc().script([http_error(402, "You requested up to 16384 tokens, but can only afford 12.")]);
    assert_eq!(run_in(&project, "plan", 1).event("error")["code"], "billing");
}

#[test]
fn a_models_own_output_limit_is_learnt() {
    for words in [
        "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
        "The maximum tokens you requested exceeds the model limit of 8192. Try again with a maximum tokens value that \
         is lower than 8192.",
        "Unable to submit request because it has a maxOutputTokens value of 16384 but the supported range is from 1 \
         (inclusive) to 8193 (exclusive).",
        "<400> InternalError.Algo.InvalidParameter: Range of max_tokens should be [1, 8192]",
    ] {
        let project = calc().script([read("calc.py"), say("Done.")]);
        refuse(&project, 400, words, |request| request.output_limit() > Some(8_192));
        run_in(&project, "plan", 0);
        assert_eq!(output_limits(&project), [16_384, 8_192, 8_192]);
    }
}

fn prompt_tokens(request: &ModelRequest) -> u64 {
    request.http.text().len() as u64 / 4
}

/// A model that reads about 40,000 tokens in one reply, and then only talks.
fn reading_much() -> Project {
    let names = (0..6).map(|number| format!("f{number}.txt"));
    let project = names.clone().fold(calc(), |project, name| project.file(name, "some words of text\n".repeat(1_200)));
    project.model.push(names.map(|name| read(&name)).reduce(Step::and));
    project.model.otherwise(say("Done."));
    project
}

/// 30,000 tokens a minute, the output limit included.
fn limit_the_rate(project: &Project, status: u16) {
    project.model.refuse(move |request| {
        let requested = prompt_tokens(request) + request.output_limit().unwrap();
        let message = format!(
            "Request too large for m (for limit m) on tokens per min (TPM): Limit 30000, Requested {requested}."
        );
        let error = json!({"error": {"message": message, "type": "tokens", "code": "rate_limit_exceeded"}});
        (requested > 30_000).then(|| respond(Response::json(error).status(status)))
    });
}

#[test]
fn a_request_over_the_rate_limit_by_itself_is_made_smaller_and_not_waited_for() {
    for status in [429, 413] {
        let project = calc().script([say("Done.")]);
        limit_the_rate(&project, status);
        let lowered = project.run_with_input(&["run", "--json"], "word ".repeat(12_000)).exits(0);
        assert!(resets(&lowered).is_empty() && lowered.events_of("retrying").is_empty());
        assert_eq!(output_limits(&project), [16_384, 7_500]);

        let project = reading_much();
        limit_the_rate(&project, status);
        let compacted = run_in(&project, "plan", 0);
        assert!(resets(&compacted) == ["compaction"] && compacted.events_of("retrying").is_empty());
        assert_contains!(notices(&compacted), "takes at most 30000 tokens a request");
        assert_repair_holds(&project);
    }
}

#[test]
fn the_window_that_a_refusal_states_is_the_one_that_compaction_fits() {
    let project = calc();
    project.model.otherwise(say("Done."));
    let words = "This model's maximum prompt length is 20000 but the request contains 45000 tokens.";
    refuse(&project, 400, words, |request| prompt_tokens(request) > 20_000);
    project.run_with_input(&["run"], "word ".repeat(36_000)).exits(1);
    assert_eq!(resets(&run(&project, &["--continue", "Never mind"]).exits(0)), ["compaction"]);
    assert_eq!(project.model.requests().iter().filter(|request| prompt_tokens(request) > 20_000).count(), 2);
    assert_repair_holds(&project);
}

#[test]
fn a_prompt_and_its_output_limit_fit_the_window_together() {
    // Signoff knows the window, or else learns from a refusal that it is smaller.
    for (known_window, requests) in [("num_ctx=60000", 1), ("num_ctx=128000", 2)] {
        let project = calc().script([say("Done.")]);
        project.model.set_window(60_000);
        let run = project.run_with_input(&["run", "--json", "-c", known_window], "word ".repeat(35_500)).exits(0);
        assert!(resets(&run).is_empty() && run.events_of("error").is_empty());
        let limits = output_limits(&project);
        assert!(limits.len() == requests && (8_000..15_000).contains(&limits[requests - 1]), "{limits:?}");
    }
}

#[test]
fn an_overflow_is_seen_in_each_services_words() {
    for words in [
        "This model's maximum prompt length is 131072 but the request contains 537812 tokens.",
        "Input is too long for requested model.",
        "Invalid request: Your request exceeded model token limit: 262144 (requested: 265424)",
    ] {
        let project = calc().script([read("calc.py"), http_error(400, words), say("A summary."), say("Done.")]);
        assert_eq!(resets(&run_in(&project, "plan", 0)), ["compaction"]);
    }
}

#[test]
fn geminis_wait_is_read_from_its_message_or_its_details() {
    let retry_info = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "34s"}]);
    for (message, details, delay_ms) in [("Please retry in 34.5s.", json!([]), 34_500), ("Quota", retry_info, 34_000)] {
        let error = json!({"code": 429, "status": "RESOURCE_EXHAUSTED", "message": message, "details": details});
        let project = calc().script([respond(Response::json(json!([{"error": error}])).status(429))]);
        let mut running = project.spawn(&["run", "--json", "Go"]);
        assert_eq!(running.wait_for("retrying")["delay_ms"], delay_ms);
        running.kill();
    }
}
