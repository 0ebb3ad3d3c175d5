//! Discovery, limits and lists of models.

use signoff_provider::{SetupError, list_models};
use signoff_testkit::{Server, assert_contains, say};

use super::*;

async fn limits(listing: Value, name: &str, change: impl FnOnce(&mut Provider)) -> (u64, u64) {
    let server = Server::start(move |_| Response::json(listing.clone()));
    let mut provider = provider(Dialect::Chat, server.url());
    change(&mut provider);
    let model = Model::find(&settings([provider]), Some(&format!("test/{name}"))).await.unwrap();
    (model.context_window(), model.max_output_tokens())
}

#[tokio::test]
async fn limits_come_from_settings_then_the_server_then_the_table_then_a_default() {
    let known = "claude-opus-5-5";
    let listing = || json!({"data": [{"id": known, "max_input_tokens": 500_000, "max_tokens": 40_000}]});
    assert_eq!(limits(listing(), known, |provider| provider.max_output_tokens = Some(7)).await, (500_000, 7));
    assert_eq!(limits(listing(), known, |provider| provider.num_ctx = Some(8000)).await, (8000, 2000));
    assert_eq!(limits(listing(), known, |_| {}).await, (500_000, 40_000));
    assert_eq!(limits(Value::Null, known, |_| {}).await, (1_000_000, 128_000));
    assert_eq!(limits(listing(), "other", |_| {}).await, (128_000, 16_384));
}

#[tokio::test]
async fn ollama_gets_the_modelfiles_window_or_one_that_fits_in_memory() {
    let shown = |parameters: &str, trained: u64| json!({"parameters": parameters, "model_info": {"general.architecture": "a", "a.context_length": trained}});
    let ollama = |provider: &mut Provider| provider.dialect = signoff_config::Dialect::Ollama;
    assert_eq!(limits(shown("", 8192), "m", ollama).await, (8192, 2048));
    assert_eq!(limits(shown("", 262_144), "m", ollama).await, (65_536, 16_384));
    assert_eq!(limits(shown("stop x\nnum_ctx    100000", 262_144), "m", ollama).await.0, 100_000);
}

#[tokio::test]
async fn discovery_takes_the_first_provider_that_has_a_key_or_answers() {
    let (server, nobody) = (kit::Model::start([]), Server::start(|_| Response::text("Some web page")));
    let local = |name: &str, url| Provider {
        name: name.into(),
        built_in: true,
        base_url_set: false,
        ..provider(Dialect::Chat, url)
    };
    let hosted = |api_key| Provider { needs_key: true, api_key, ..local("anthropic", nobody.url()) };
    let found = async |providers: &[Provider]| {
        Model::find(&settings(providers.to_vec()), None).await.map(|model| model.name().to_owned())
    };

    let mut providers = vec![hosted(None), local("llamacpp", nobody.url())];
    assert_eq!(found(&providers).await, Err(SetupError::NoProvider));
    providers.push(local("vllm", server.base_url(Dialect::Chat)));
    assert_eq!(found(&providers).await.unwrap(), "vllm/scripted");
    providers[0] = hosted(Some(ApiKey::new(API_KEY)));
    assert_eq!(found(&providers).await.unwrap(), "anthropic/claude-opus-5-5");

    let (models, problems) = list_models(&settings(providers)).await;
    assert_eq!((models[0].model.as_str(), models[0].context_window, models.len()), ("vllm/scripted", Some(128_000), 1));
    assert!(matches!(&problems[..], [only] if only.starts_with("anthropic did not answer")), "{problems:?}");
}

#[tokio::test]
async fn set_up_mistakes_name_their_fix() {
    let mut scene = Scene::new(Dialect::Chat, []);
    scene.provider().needs_key = true;
    for (name, key, words) in [
        ("gpt-6-sol", Some(API_KEY), "write PROVIDER/NAME with one of test"),
        ("test/m", None, "test needs a key; set TEST_KEY"),
        ("test/m", Some("“key”"), "set TEST_KEY to the key alone"),
    ] {
        scene.provider().api_key = key.map(ApiKey::new);
        assert_contains!(Model::find(&scene.settings, Some(name)).await.unwrap_err().to_string(), words);
    }
}

#[tokio::test]
async fn an_address_may_carry_a_version_and_a_query() {
    let mut scene = Scene::new(Dialect::Anthropic, [say("Hi")]);
    scene.provider().base_url += "/v1?team=a";
    scene.ask().await.unwrap();
    let http = &scene.server.request(0).http;
    assert_eq!((http.query.as_str(), http.header("x-api-key")), ("team=a", Some(API_KEY)));
}

#[tokio::test]
async fn a_probe_finds_out_whether_the_model_is_there() {
    let mut scene = Scene::new(Dialect::Chat, []);
    scene.model().await.probe().await.unwrap();
    scene.name = "test/absent";
    assert_contains!(scene.model().await.probe().await.unwrap_err().message, "signoff models");
}
