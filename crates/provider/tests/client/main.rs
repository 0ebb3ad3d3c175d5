//! The public API against the scripted server.

#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod finding;
mod requests;
mod transport;

use signoff_config::{ApiKey, Provider, Settings};
use signoff_protocol::{Message, ToolSpec};
use signoff_provider::{Failure, Model, Progress, Reply, Request};
use signoff_testkit::{self as kit, API_KEY, Dialect, Response, Step, Value, json};

fn provider(dialect: Dialect, base_url: String) -> Provider {
    let (dialect, api_key) = (serde_json::from_value(dialect.name().into()).unwrap(), Some(ApiKey::new(API_KEY)));
    let api_key_env = Some("TEST_KEY".into());
    Provider { name: "test".into(), dialect, base_url, base_url_set: true, api_key, api_key_env, ..Provider::default() }
}

fn settings(providers: impl IntoIterator<Item = Provider>) -> Settings {
    Settings { providers: providers.into_iter().collect(), ..Settings::default() }
}

fn tools() -> [ToolSpec; 1] {
    [ToolSpec { name: "read_file".into(), description: "Reads.".into(), parameters: json!({"type": "object"}) }]
}

/// A step that streams exactly these events.
fn events(events: impl IntoIterator<Item = Value>) -> Step {
    let body: String = events.into_iter().map(|event| format!("data: {event}\n\n")).collect();
    kit::respond(Response::new(200, "text/event-stream", body))
}

struct Scene {
    server: kit::Model,
    settings: Settings,
    name: &'static str,
    /// The text on the user's screen.
    shown: String,
    /// In milliseconds.
    delays: Vec<u128>,
}

impl Scene {
    fn new(dialect: Dialect, steps: impl IntoIterator<Item = Step>) -> Self {
        let server = kit::Model::start(steps);
        let settings = settings([provider(dialect, server.base_url(dialect))]);
        Self { server, settings, name: "test/scripted", shown: String::new(), delays: Vec::new() }
    }

    fn provider(&mut self) -> &mut Provider {
        &mut self.settings.providers[0]
    }

    async fn model(&self) -> Model {
        Model::find(&self.settings, Some(self.name)).await.unwrap()
    }

    async fn send(&mut self, request: Request<'_>) -> Result<Reply, Failure> {
        let model = self.model().await;
        let mut on = |progress: Progress<'_>| match progress {
            Progress::Text(text) => self.shown += text,
            Progress::Discard => self.shown.clear(),
            Progress::Retrying { delay, .. } => self.delays.push(delay.as_millis()),
            Progress::Reasoning(_) | Progress::Call { .. } | Progress::Adjusted(_) => {}
        };
        model.complete(request, &mut on).await
    }

    async fn converse(&mut self, messages: &[Message]) -> Result<Reply, Failure> {
        self.send(Request { system: "Be brief.", tools: &tools(), messages, cache_key: "key", ..Request::default() })
            .await
    }

    async fn ask(&mut self) -> Result<Reply, Failure> {
        self.converse(&[Message::user("Hello")]).await
    }

    fn last_body(&self) -> Value {
        self.server.requests().last().unwrap().body().clone()
    }
}
