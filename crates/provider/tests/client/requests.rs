//! What goes on the wire.

use signoff_protocol::{Call, Image, Part, Rejected, calls_of};
use signoff_testkit::{assert_contains, assert_lacks, http_error, read, say, think};

use super::*;

fn result(call_id: &str, images: Vec<Image>) -> Message {
    Message::Tool { call_id: call_id.into(), tool: "read_file".into(), output: String::new(), is_error: false, images }
}

/// A greeting, the reply to it, and a result for each call in that.
async fn first_exchange(scene: &mut Scene) -> Vec<Message> {
    let parts = scene.ask().await.unwrap().parts;
    let results: Vec<_> = calls_of(&parts).map(|call| result(&call.id, Vec::new())).collect();
    [vec![Message::user("Hello"), Message::Assistant { model: scene.name.into(), parts }], results].concat()
}

#[tokio::test]
async fn reasoning_goes_back_only_to_its_maker() {
    for dialect in Dialect::ALL {
        let mut scene =
            Scene::new(dialect, [think("Secret thought").and(read("a")).and(read("b")), say("A"), say("B")]);
        let history = first_exchange(&mut scene).await;
        scene.converse(&history).await.unwrap();
        assert_contains!(scene.server.request(1).text(), "Secret thought");
        scene.server.assert_history_only_grew();
        scene.name = "test/other";
        scene.converse(&history).await.unwrap();
        assert_lacks!(scene.last_body(), "Secret thought");
    }
}

#[tokio::test]
async fn rejected_reasoning_is_named() {
    let mut scene = Scene::new(Dialect::Anthropic, [think("Hm").and(read("a"))]);
    let mut history = first_exchange(&mut scene).await;
    history[0] = Message::user("Edited");
    assert_eq!(scene.converse(&history).await.unwrap_err().rejected, Some(Rejected::Reasoning));
}

#[tokio::test]
async fn chat_services_get_their_own_extras_back() {
    let chunk = |delta: Value| json!({"choices": [{"delta": delta, "finish_reason": "stop"}]});
    let detail = |text: &str, signature: Value| json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
    let call = json!({"id": "a", "function": {"name": "read_file"}, "extra_content": {"signed": 1}});
    let stream = events([
        chunk(json!({"reasoning": "On", "reasoning_details": [detail("On", Value::Null)]})),
        chunk(json!({"reasoning": "e", "reasoning_details": [detail("e", "sig".into())], "tool_calls": [call]})),
    ]);
    let mut scene = Scene::new(Dialect::Chat, [stream, say("A"), say("B")]);
    (scene.provider().name, scene.name) = ("openrouter".into(), "openrouter/anthropic/claude-opus-5.5");
    let history = first_exchange(&mut scene).await;
    scene.converse(&history).await.unwrap();
    let body = scene.last_body();
    assert_eq!(body["messages"][2]["reasoning_details"], json!([detail("One", "sig".into())]));
    assert_eq!(body["messages"][2]["tool_calls"][0]["extra_content"], json!({"signed": 1}));
    assert_eq!(body["cache_control"], json!({"type": "ephemeral"}));

    (scene.provider().name, scene.name) = ("deepseek".into(), "deepseek/deepseek-v4-pro");
    scene.converse(&history).await.unwrap();
    assert_eq!(scene.last_body()["messages"][2]["reasoning_content"], "");
    assert_lacks!(scene.last_body(), "signed");
}

#[tokio::test]
async fn an_untidy_history_is_one_that_services_take() {
    const PIXEL: &str = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";
    let image = || vec![Image { media_type: "image/gif".into(), base64: PIXEL.into() }];
    let call = |id: &str, name: &str, arguments: &str| {
        Part::Call(Call { id: id.into(), name: name.into(), arguments: arguments.into(), opaque: None })
    };
    let reply = |parts| Message::Assistant { model: "test/scripted".into(), parts };
    let history = [
        Message::User { text: String::new(), images: image() },
        reply(Vec::new()),
        Message::user("Again"),
        reply(vec![Part::text("\n"), call("a", "read file!", "{\"path\": "), call("b", "read_file", "[]")]),
        result("a", image()),
        result("b", Vec::new()),
    ];
    for dialect in Dialect::ALL {
        let mut scene = Scene::new(dialect, [say("Fine")]);
        scene.converse(&history).await.unwrap();
        // The scripted Ollama says that its model cannot see.
        let images = if dialect == Dialect::Ollama { 0 } else { 2 };
        assert_eq!(scene.last_body().to_string().matches(PIXEL).count(), images);
    }
}

#[tokio::test]
async fn caching_is_asked_for() {
    let mut scene = Scene::new(Dialect::Anthropic, [read("a"), say("A")]);
    let history = first_exchange(&mut scene).await;
    scene.converse(&history).await.unwrap();
    for block in ["/system/0", "/messages/0/content/0", "/messages/2/content/0"] {
        assert_eq!(scene.last_body().pointer(block).unwrap()["cache_control"], json!({"type": "ephemeral"}));
    }
    let mut scene = Scene::new(Dialect::Responses, [say("A")]);
    scene.ask().await.unwrap();
    assert_eq!([&scene.last_body()["prompt_cache_key"], &scene.last_body()["store"]], [&json!("key"), &json!(false)]);
}

#[tokio::test]
async fn effort_and_temperature_take_the_form_that_the_model_accepts() {
    use Dialect::*;
    let adaptive = json!({"type": "adaptive", "display": "summarized"});
    for (dialect, name, effort, expected) in [
        (
            Anthropic,
            "test/claude-opus-5-6",
            Some("max"),
            json!({"thinking": adaptive, "output_config": {"effort": "max"}}),
        ),
        (Anthropic, "test/claude-opus-5-6", None, json!({"thinking": adaptive})),
        (
            Anthropic,
            "test/claude-haiku-4-5",
            Some("low"),
            json!({"thinking": {"type": "enabled", "budget_tokens": 2048}}),
        ),
        (Responses, "test/gpt-6-sol", Some("low"), json!({"reasoning": {"effort": "low", "summary": "auto"}})),
        (Chat, "test/qwen", Some("high"), json!({"reasoning_effort": "high", "temperature": 0.0})),
        (Ollama, "test/cannot-think", Some("high"), json!({})),
    ] {
        let mut scene = Scene::new(dialect, [say("A")]);
        (scene.name, scene.settings.effort) = (name, effort.map(String::from));
        let messages = &[Message::user("Hello")];
        scene.send(Request { messages, temperature: Some(0.0), ..Request::default() }).await.unwrap();
        for field in ["thinking", "think", "output_config", "reasoning", "reasoning_effort", "temperature"] {
            assert_eq!(scene.last_body()[field], expected[field], "{name}");
        }
    }
}

#[tokio::test]
async fn a_schema_is_sent_and_dropped_if_the_server_refuses_it() {
    let (schema, messages) = (json!({"type": "string"}), &[Message::user("Hello")]);
    for dialect in Dialect::ALL {
        let mut scene = Scene::new(dialect, [http_error(400, "json_schema is unavailable"), say("A")]);
        let request =
            Request { messages, tools: &tools(), forbid_calls: true, schema: Some(&schema), ..Request::default() };
        scene.send(request).await.unwrap();
        let (first, second) = (scene.server.request(0), scene.server.request(1));
        assert_eq!((first.schema(), second.schema(), first.may_call_tools()), (Some(&schema), None, false));
    }
}
