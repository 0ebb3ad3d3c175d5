//! `web_search`, against servers that answer as each service's search tool does.

use super::*;

const PAGE: &str = "https://example.test/notes";

fn search() -> Step {
    call("web_search", json!({"query": "newest tokio"}))
}

/// The built-in `provider`, at the scripted model's address.
fn with_provider(provider: &str, dialect: Dialect) -> Project {
    let project = calc().dialect(dialect);
    let address = project.model.base_url(dialect);
    project.config(&format!("[provider.{provider}]\nbase_url = '{address}'\napi_key_env = 'TEST_API_KEY'"))
}

#[track_caller]
fn assert_found(run: &Run, dollars: f64) {
    assert_eq!(outputs(run), [format!("It is 2.1.\n\nSources:\n- Notes {PAGE}")]);
    let used = run.events_of("model_used").into_iter().find(|used| used["agent"] == "search").unwrap();
    assert!((used["usage"]["cost_usd"].as_f64().unwrap() - dollars).abs() < 1e-9, "{used}");
}

#[test]
fn each_service_answers_with_its_sources_and_its_cost() {
    let source = json!({"type": "url_citation", "url": PAGE, "title": "Notes"});
    let anthropic = json!({
        "content": [
            {"type": "web_search_tool_result", "content": [source]},
            {"type": "text", "text": "It is "},
            {"type": "text", "text": "2.1.", "citations": [source]},
        ],
        "usage": {"input_tokens": 1000, "output_tokens": 100, "server_tool_use": {"web_search_requests": 2}},
    });
    let openai = json!({
        "output": [
            {"type": "web_search_call", "action": {"type": "search", "sources": [{"url": PAGE}]}},
            {"type": "web_search_call", "action": {"type": "open_page"}},
            {"type": "message", "content": [{"type": "output_text", "text": "It is 2.1.", "annotations": [source]}]},
        ],
        "error": null, "usage": {"input_tokens": 1000, "output_tokens": 100},
    });
    let message = json!({"content": "It is 2.1.", "annotations": [{"url_citation": source}]});
    let openrouter = json!({"choices": [{"message": message}], "usage": {"cost": 0.5}});
    for (provider, dialect, model, tool, reply, dollars) in [
        ("anthropic", Dialect::Anthropic, "claude-opus-5-5", "web_search_20250305", anthropic, 0.026),
        ("openai", Dialect::Responses, "gpt-6.2-sol", "web_search", openai, 0.013),
        ("openrouter", Dialect::Chat, "any/model", "openrouter:web_search", openrouter, 0.5),
    ] {
        let answer = compute(move |request| match request.body()["tools"][0]["type"] == tool {
            true if !request.http.text().contains("Private task") => respond(Response::json(reply.clone())),
            _ => http_error(400, "not a search"),
        });
        let project =
            with_provider(provider, dialect).script([search(), http_error(503, "busy"), answer, say("Done.")]);
        project.model.stop_observing();
        let model = format!("{provider}/{model}");
        assert_found(&run(&project, &["--model", &model, "--allow", "WebSearch", "Private task"]).exits(0), dollars);
    }
}

#[test]
fn gemini_is_asked_through_its_own_api() {
    let server = Server::start(|request| {
        let reply = |part| {
            let candidate = json!({"content": {"parts": [part]}, "finishReason": "STOP"});
            let chunk = json!({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1}});
            Response::new(200, "text/event-stream", format!("data: {chunk}\n\n"))
        };
        if request.path == "/v1beta/models/gemini-3.8-flash:generateContent" {
            let chunks = json!([{"web": {"uri": PAGE, "title": "Notes"}}]);
            let content = json!({"parts": [{"text": "Hm", "thought": true}, {"text": "It is 2.1."}]});
            let grounding = json!({"webSearchQueries": ["a", "b"], "groundingChunks": chunks});
            let candidate = json!({"content": content, "groundingMetadata": grounding, "finishReason": "STOP"});
            Response::json(json!({"candidates": [candidate], "usageMetadata": {"promptTokenCount": 1000}}))
        } else if request.text().contains("It is 2.1.") {
            reply(json!({"text": "Done."}))
        } else {
            reply(json!({"functionCall": {"name": "google_web_search", "args": {"query": "tokio"}}}))
        }
    });
    let config = format!("[provider.gemini]\ndialect = 'gemini'\nbase_url = '{}'", server.url());
    let project = calc().env("GEMINI_API_KEY", API_KEY).config(&config);
    let flags = ["--model", "gemini/gemini-3.8-flash", "--mode", "full", "--max-steps", "4", "Go"];
    assert_found(&run(&project, &flags).exits(0), 0.02875);
    let asked = server.requests().into_iter().find(|request| request.path.ends_with(":generateContent")).unwrap();
    assert_eq!(
        (asked.header("x-goog-api-key"), &asked.json()["tools"]),
        (Some(API_KEY), &json!([{"googleSearch": {}}]))
    );
}

#[test]
fn it_is_offered_only_where_it_can_work() {
    let is_offered = |flags: &[&str]| {
        let project = with_provider("anthropic", Dialect::Anthropic).script([say("Done.")]);
        run(&project, &[flags, &["Go"]].concat()).exits(0);
        project.model.request(0).tools().iter().any(|tool| tool == "web_search")
    };
    let claude = "anthropic/claude-opus-5-5";
    assert!(is_offered(&["--model", claude]));
    assert!(!is_offered(&["--model", claude, "--deny", "WebSearch"]));
    assert!(!is_offered(&["--model", claude, "-c", "num_ctx=30000"]));
    assert!(!is_offered(&["--model", "anthropic/kimi-k3"]) && !is_offered(&[]));
}

#[test]
fn it_needs_leave_and_a_failure_ends_only_the_call() {
    let project = with_provider("anthropic", Dialect::Anthropic).script([search(), say("Done.")]);
    let in_mode = |mode| run(&project, &["--model", "anthropic/claude-opus-5-5", "--mode", mode, "Go"]);
    assert_eq!(decisions(&in_mode("dont-ask")), ["deny"]);
    assert_eq!(project.model.requests().len(), 2);

    let failed = json!({"content": [{"type": "web_search_tool_result", "content": {"error_code": "unavailable"}}]});
    project.model.push([search(), respond(Response::json(failed)), say("Done.")]);
    assert_contains!(outputs(&in_mode("full").exits(0))[0], "could not search: unavailable");
}
