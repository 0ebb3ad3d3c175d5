//! How replies end, and what is retried.

use std::time::Duration;

use signoff_config::Prices;
use signoff_protocol::{ErrorCode, Part, calls_of, text_of};
use signoff_testkit::{assert_contains, assert_lacks, http_error, read, respond, say, write};

use super::*;

#[tokio::test]
async fn every_stop_reason_has_its_verdict_and_no_call_slips_through() {
    use Dialect::*;
    use ErrorCode::*;
    for (dialect, reason, code) in [
        (Anthropic, "stop_sequence", None),
        (Anthropic, "max_tokens", Some(Truncated)),
        (Anthropic, "model_context_window_exceeded", Some(Truncated)),
        (Anthropic, "refusal", Some(Refusal)),
        (Anthropic, "schema_enforcement_failed", Some(UnusableReply)),
        (Anthropic, "server_timeout", Some(Unfinished)),
        (Anthropic, "brand_new", Some(Unfinished)),
        (Responses, "max_output_tokens", Some(Truncated)),
        (Responses, "content_filter", Some(Refusal)),
        (Responses, "max_messages", Some(Unfinished)),
        (Responses, "reasoning_deadline_exceeded", Some(Unfinished)),
        (Responses, "steered", Some(Unfinished)),
        (Chat, "stop", None),
        (Chat, "function_call", None),
        (Chat, "length", Some(Truncated)),
        (Chat, "content_filter", Some(Refusal)),
        (Chat, "repetition", Some(Unfinished)),
        (Ollama, "length", Some(Truncated)),
        (Ollama, "brand_new", Some(Unfinished)),
    ] {
        let mut scene = Scene::new(dialect, [say("Look.").and(read("a")).stop(reason)]);
        let failure = scene.ask().await.err();
        assert_eq!(failure.as_ref().map(|failure| failure.code), code, "{reason}");
        assert_eq!(scene.shown.is_empty(), matches!(code, Some(Refusal | UnusableReply)), "{reason}");
        assert_eq!(failure.is_some_and(|failure| failure.window_full), reason.contains("window"));
    }
}

#[tokio::test]
async fn a_cut_call_that_is_reported_as_whole_is_found_by_its_token_count() {
    for dialect in [Dialect::Responses, Dialect::Chat] {
        let mut scene =
            Scene::new(dialect, [kit::call("write_file", json!({})).usage(10, 50), say("a").usage(3990, 9)]);
        (scene.provider().max_output_tokens, scene.provider().num_ctx) = (Some(50), Some(4000));
        assert_contains!(scene.ask().await.unwrap_err().message, "output limit of 50 tokens");
        assert!(scene.ask().await.unwrap_err().window_full);
    }
}

#[tokio::test]
async fn a_failure_keeps_both_ends_of_the_reply_but_never_the_key() {
    let long = write("start.txt", &format!("{API_KEY}{}", "é".repeat(9000))).say("the end").stop("length");
    let mut scene = Scene::new(Dialect::Chat, [long, http_error(401, &format!("Bad key\n{API_KEY}."))]);
    let text = scene.ask().await.unwrap_err().response_text.unwrap();
    assert!(text.len() <= 4096 && text.contains("start.txt") && text.ends_with("the end"), "{text}");
    assert_lacks!(text, API_KEY);
    let failure = scene.ask().await.unwrap_err();
    assert_eq!(failure.message, "test/scripted answered 401: Bad key [key]; set TEST_KEY to a valid key");
    assert_lacks!(failure.response_text.unwrap(), API_KEY);
}

#[tokio::test]
async fn a_retried_stream_shows_no_text_twice() {
    let broken = [say("One").cut(), say("One").stream_error("overloaded_error", "Busy"), say("One").stop("abort")];
    let scenes = Dialect::ALL.into_iter().flat_map(|dialect| broken.clone().map(|step| (dialect, step)));
    let runs = scenes.map(|(dialect, step)| async move {
        let mut scene = Scene::new(dialect, [step, say("One, two.")]);
        assert_eq!(text_of(&scene.ask().await.unwrap().parts), "One, two.");
        assert_eq!((scene.shown.as_str(), scene.delays.len()), ("One, two.", 1));
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn a_stalled_stream_is_retried() {
    let mut scene = Scene::new(Dialect::Anthropic, [say("One").stall()]);
    scene.server.otherwise(say("Two"));
    scene.provider().idle_timeout = Some(Duration::from_millis(300));
    scene.ask().await.unwrap();
    assert_eq!(scene.shown, "Two");
}

#[tokio::test]
async fn keep_alives_are_not_a_stall() {
    let runs = Dialect::ALL.map(|dialect| async move {
        let mut scene = Scene::new(dialect, [say("Done").keep_alives(50, Duration::from_millis(50))]);
        scene.provider().idle_timeout = Some(Duration::from_secs(2));
        scene.ask().await.unwrap();
        assert!(scene.delays.is_empty());
    });
    futures_util::future::join_all(runs).await;
}

#[tokio::test]
async fn the_server_has_its_say_on_retries() {
    let soon = |status| http_error(status, "Later").header("retry-after-ms", "3");
    let mut scene = Scene::new(Dialect::Chat, [soon(429), soon(400).header("x-should-retry", "true"), say("Hi")]);
    scene.ask().await.unwrap();
    assert_eq!(scene.delays, [3, 3]);

    let quota = Response::json(json!({"error": {"code": "insufficient_quota", "message": "No credit"}})).status(429);
    for (step, code, words) in [
        (soon(500).header("x-should-retry", "false"), ErrorCode::Provider, "answered 500: Later"),
        (http_error(429, "Later").header("retry-after", "10800"), ErrorCode::RateLimit, "asks to wait 3 hours"),
        (respond(quota), ErrorCode::Billing, "add credit"),
        (respond(Response::new(200, "text/html", "<p>")), ErrorCode::Provider, "set provider.test.base_url"),
        (http_error(307, "").header("location", "/elsewhere"), ErrorCode::Provider, "redirects to /elsewhere"),
    ] {
        let mut scene = Scene::new(Dialect::Chat, [step]);
        let failure = scene.ask().await.unwrap_err();
        assert_eq!((failure.code, scene.delays.len()), (code, 0));
        assert_contains!(failure.message, words);
    }

    scene.server.otherwise(soon(529));
    assert_contains!(scene.ask().await.unwrap_err().message, "6 retries did not help");
    assert_eq!(scene.server.requests().len(), 3 + 7);
}

#[tokio::test]
async fn a_paused_reply_is_sent_back_and_goes_on() {
    let mut scene = Scene::new(Dialect::Anthropic, [say("One, ").stop("pause_turn"), say("two.")]);
    scene.server.stop_observing();
    let reply = scene.ask().await.unwrap();
    assert_eq!((text_of(&reply.parts).as_str(), reply.usage.requests), ("One, two.", 2));
}

#[tokio::test]
async fn chunks_of_calls_are_joined_however_a_server_numbers_them() {
    let start =
        |index: Value, id: &str| json!({"index": index, "id": id, "function": {"name": "f", "arguments": "[1"}});
    let rest = |index: Value, id: Value| json!({"index": index, "id": id, "function": {"name": "", "arguments": "]"}});
    for calls in [
        [start(json!(0), "a"), start(json!(1), "b"), rest(json!(0), json!("")), rest(json!(1), json!(null))],
        [start(json!(0), "a"), rest(json!(0), json!("a")), start(json!(0), "b"), rest(json!(0), json!(""))],
        [start(json!(null), ""), rest(json!(null), json!(null)), start(json!(null), ""), rest(json!(null), json!(""))],
        [start(json!(0), "f:0"), rest(json!(0), json!("x")), start(json!(1), "f:0"), rest(json!(1), json!("y"))],
    ] {
        let chunks = calls.iter().map(|call| json!({"choices": [{"delta": {"tool_calls": [call]}}]}));
        let end = json!({"choices": [{"delta": {}, "finish_reason": "stop"}]});
        let reply = Scene::new(Dialect::Chat, [events(chunks.chain([end]))]).ask().await.unwrap();
        let [a, b] = calls_of(&reply.parts).collect::<Vec<_>>()[..] else { panic!("{reply:?}") };
        assert_eq!([&a.name, &a.arguments, &b.name, &b.arguments], ["f", "[1]", "f", "[1]"]);
        assert!(a.id != b.id && !a.id.is_empty() && !a.id.contains(':'));
    }
}

#[tokio::test]
async fn refusals_in_the_stream_are_told() {
    let chat = json!({"choices": [{"delta": {"refusal": "No."}, "finish_reason": "stop"}]});
    let responses = [json!({"type": "response.refusal.delta", "delta": "No."}), json!({"type": "response.completed"})];
    let anthropic =
        json!({"type": "message_delta", "delta": {"stop_reason": "refusal", "stop_details": {"explanation": "No."}}});
    for (dialect, step) in [
        (Dialect::Chat, events([chat])),
        (Dialect::Responses, events(responses)),
        (Dialect::Anthropic, events([anthropic])),
    ] {
        assert_eq!(
            Scene::new(dialect, [step]).ask().await.unwrap_err().message,
            "test/scripted declined to answer: No."
        );
    }
}

#[tokio::test]
async fn a_gateway_may_answer_in_one_piece() {
    let text = json!({"type": "message", "content": [{"type": "text", "text": "Hi"}], "stop_reason": "end_turn"});
    let response = json!({"object": "response", "status": "completed", "error": null, "output": [text]});
    for (dialect, body) in [(Dialect::Anthropic, text), (Dialect::Responses, response)] {
        let reply = Scene::new(dialect, [respond(Response::json(body))]).ask().await.unwrap();
        assert_eq!(reply.parts, [Part::text("Hi")]);
    }
}

#[tokio::test]
async fn usage_has_the_cached_share_and_a_cost_only_where_prices_are_known() {
    for dialect in Dialect::ALL {
        let mut scene = Scene::new(dialect, []);
        scene.server.otherwise(say("Hi").usage(10_000, 100).cached(8000));
        assert_eq!(scene.ask().await.unwrap().usage.to_string(), "10000 tokens in (80% cached), 100 out, cost unknown");
        scene.provider().prices =
            Some(Prices { input: 100.0, output: 500.0, cached_input: Some(10.0), cache_write: None });
        assert_eq!(scene.ask().await.unwrap().usage.cost_text(), "$0.33");
    }
}
