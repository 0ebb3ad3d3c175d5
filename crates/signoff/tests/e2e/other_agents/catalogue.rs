//! Limits, prices and abilities come from the catalogue of models.

use super::*;

/// The window, the output limit, and the dollars for a million tokens each way.
fn facts(project: &Project, model: &str) -> (u64, u64, Option<f64>) {
    project.model.push([say("Done.").usage(1000, 1000)]);
    let run = run(project, &["--model", model, "Go"]).exits(0);
    let window = run.event("session_started")["context_window"].as_u64().unwrap();
    let cost = run.event("turn_finished")["usage"]["cost_usd"].as_f64().map(|cost| (cost * 1e5).round() / 100.0);
    (window, project.model.requests().last().unwrap().output_limit().unwrap(), cost)
}

fn list(window: u64) -> Value {
    json!({
        "sample_spec": {"mode": "one of: chat, embedding", "max_input_tokens": "a number"},
        "odd": 1,
        "gpt-9": {
            "litellm_provider": "openai", "mode": "chat", "max_input_tokens": window, "max_output_tokens": 9000,
            "input_cost_per_token": 1e-6, "output_cost_per_token": 2e-6, "supports_reasoning": false,
        },
    })
}

#[test]
fn deepseek_and_gemini_get_their_own_limits_unless_the_user_sets_others() {
    let project = calc().env("DEEPSEEK_API_KEY", API_KEY);
    project.model.set_window(2_000_000);
    let address = project.model.base_url(Dialect::Chat);
    let project = project.config(&format!("[provider.deepseek]\nbase_url = '{address}'"));
    assert_eq!(facts(&project, "deepseek/deepseek-v4-pro"), (1_000_000, 250_000, Some(5.28)));
    assert_eq!(facts(&project, "test/gemini-3.8-flash"), (1_048_576, 65_536, Some(4.5)));
    let project =
        project.provider_config("num_ctx = 50000\nmax_output_tokens = 700\nprices = { input = 1, output = 1 }");
    assert_eq!(facts(&project, "test/gemini-3.8-flash"), (50_000, 700, Some(2.0)));
}

#[test]
fn a_refresh_brings_new_models_and_a_bad_download_loses_nothing() {
    let server = Server::start(|request| match request.path.as_str() {
        "/list" => Response::json(list(90_000)),
        "/cut" => Response::text(&list(1).to_string()[..150]),
        "/page" => Response::text("<html>Sign in</html>"),
        "/other" => Response::json(json!({"message": "Moved"})),
        _ => Response::json(list(1)).status(500),
    });
    let project = calc().config("effort = 'high'");
    let refresh = |source: &str| project.run(&["models", "--refresh", source]);
    assert_eq!(facts(&project, "test/gpt-9"), (128_000, 16_384, None));
    refresh(&format!("{}/list", server.url())).exits(0);
    for path in ["cut", "page", "other", "down"] {
        assert_contains!(refresh(&format!("{}/{path}", server.url())).exits(1).stderr, "stays as it was");
    }
    assert_eq!(facts(&project, "test/gpt-9"), (90_000, 9000, Some(3.0)));
    assert!(project.model.request(1).body()["reasoning_effort"].is_null());
    assert_eq!(facts(&project, "test/gemini-3.8-flash").1, 65_536);
    assert_eq!(server.requests().len(), 5);

    project.write("list.json", saved(list(80_000)));
    refresh("list.json").exits(0);
    assert_eq!(facts(&project, "test/gpt-9").0, 80_000);
    project.write(project.state().join("models.tsv"), "#\ngemini-3-8-flash\tgemini\tgemini-3.8-flash\t[1,");
    assert_eq!(facts(&project, "test/gemini-3.8-flash").1, 65_536);
}
