//! The scripted model: one server that speaks every dialect, chosen by the request's path.

mod anthropic;
mod chat;
mod dialect;
mod encoder;
mod images;
mod json;
mod ollama;
mod request;
mod responses;
mod rules;
mod stream;

use std::collections::VecDeque;
use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard};

pub use request::{Message, ModelRequest, ToolResult};
use serde_json::{Value, json};

use crate::http::{Connection, Listener};
use crate::step::Source;
use crate::{Request, Response, Step, wait_until};
pub use dialect::Dialect;

/// The one model that the server lists. It answers to any name.
pub const MODEL: &str = "scripted";

/// A rule that every request must keep. It gives the words of the rejection.
type Rule = fn(&ModelRequest) -> Result<(), String>;
/// A rule of one service or account. It gives the refusal of a request that breaks it.
type Demand = Box<dyn Fn(&ModelRequest) -> Option<Step> + Send>;

pub struct Model {
    listener: Listener,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    calls_made: AtomicU64,
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    otherwise: Option<Step>,
    requests: Vec<Arc<ModelRequest>>,
    rejections: Vec<String>,
    rules: Vec<Rule>,
    demands: Vec<Demand>,
    window: u64,
    lacks_tools: bool,
    unobserved: bool,
}

impl Model {
    pub fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let shared = Arc::<Shared>::default();
        let served = Arc::clone(&shared);
        let model = Self { listener: Listener::start(move |request, out| served.answer(request, out)), shared };
        model.set_window(128_000);
        model.push(steps);
        model
    }

    pub fn url(&self) -> String {
        self.listener.url()
    }

    /// What a provider's `base_url` must be for `dialect`.
    pub fn base_url(&self, dialect: Dialect) -> String {
        match dialect {
            Dialect::Anthropic | Dialect::Ollama => self.url(),
            Dialect::Responses | Dialect::Chat => self.url() + "/v1",
        }
    }

    pub fn push(&self, steps: impl IntoIterator<Item = Step>) {
        self.shared.state().steps.extend(steps);
    }

    /// Answers every request once the script is used up. Without it such a request is rejected.
    pub fn otherwise(&self, step: Step) {
        self.shared.state().otherwise = Some(step);
    }

    /// The window that the server lists, and enforces.
    pub fn set_window(&self, tokens: u64) {
        self.shared.state().window = tokens;
    }

    pub fn enforce(&self, rule: Rule) {
        self.shared.state().rules.push(rule);
    }

    /// Refuses requests for a reason that no client can know ahead. That takes no step, and is no rejection.
    pub fn refuse(&self, demand: impl Fn(&ModelRequest) -> Option<Step> + Send + 'static) {
        self.shared.state().demands.push(Box::new(demand));
    }

    pub fn set_tool_support(&self, supported: bool) {
        self.shared.state().lacks_tools = !supported;
    }

    /// Neither parses nor keeps requests from here on. Both cost the square of a conversation's length, which a run
    /// of thousands of steps cannot afford.
    pub fn stop_observing(&self) {
        self.shared.state().unobserved = true;
    }

    /// The requests for a reply, rejected ones included.
    pub fn requests(&self) -> Vec<Arc<ModelRequest>> {
        self.shared.state().requests.clone()
    }

    /// Waits for that request, counted from 0.
    #[track_caller]
    pub fn request(&self, index: usize) -> Arc<ModelRequest> {
        wait_until(&format!("request {index} arrives"), || self.shared.state().requests.len() > index);
        Arc::clone(&self.shared.state().requests[index])
    }

    pub fn remaining(&self) -> usize {
        self.shared.state().steps.len()
    }

    /// Why requests were refused: they broke a real service's rule, or the script had run out.
    pub fn rejections(&self) -> Vec<String> {
        self.shared.state().rejections.clone()
    }

    #[track_caller]
    pub fn assert_history_only_grew(&self) {
        for (index, pair) in self.requests().windows(2).enumerate() {
            let (earlier, later) = (&pair[0], &pair[1]);
            assert!(later.extends(earlier), "request {index} was rewritten:\n{}\n{}", earlier.body(), later.body());
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn answer(&self, http: Request, connection: &mut Connection) -> io::Result<()> {
        let Some(dialect) = Dialect::ALL.into_iter().find(|dialect| dialect.route() == http.path) else {
            let listing = self.state().listing(&http.path);
            return connection.respond(&listing.map_or(Dialect::Chat.error(404, None, "Not Found"), Response::json));
        };
        let request = Arc::new(ModelRequest::new(dialect, http));
        let admitted = self.state().admit(&request);
        let mut step = admitted.unwrap_or_else(crate::respond);
        loop {
            if let Some(barrier) = &step.barrier {
                barrier.pass();
            }
            let mut response = match &step.source {
                Source::Parts => return stream::play(step, &request, &self.calls_made, connection),
                Source::HttpError(status, message) => dialect.error(*status, None, message),
                Source::Raw(response) => response.clone(),
                Source::Computed(compute) => {
                    step = compute(&request);
                    continue;
                }
            };
            response.headers.extend(step.headers);
            return connection.respond(&response);
        }
    }
}

impl State {
    fn admit(&mut self, request: &Arc<ModelRequest>) -> Result<Step, Response> {
        if !self.unobserved {
            self.requests.push(Arc::clone(request));
            let checked = rules::check(request).and_then(|()| self.rules.iter().try_for_each(|rule| rule(request)));
            checked.map_err(|reason| self.reject(request, reason))?;
            if let Some(refusal) = self.demands.iter().find_map(|demand| demand(request)) {
                return Ok(refusal);
            }
            self.fit_in_window(request)?;
        }
        let step = self.steps.pop_front().or_else(|| self.otherwise.clone());
        step.ok_or_else(|| self.reject(request, format!("the script has no step left for: {}", request.news())))
    }

    fn fit_in_window(&self, request: &ModelRequest) -> Result<(), Response> {
        let (prompt, output, window) = (request.tokens(), request.output_limit().unwrap_or(0), self.window);
        if prompt > window {
            return Err(request.dialect.overflow(prompt, window));
        }
        // vLLM and OpenRouter count the output limit too.
        if request.dialect == Dialect::Chat && prompt + output > window {
            let message = format!(
                "'max_tokens' or 'max_completion_tokens' is too large: {output}. This model's maximum context length is \
                 {window} tokens and your request has {prompt} input tokens ({output} > {window} - {prompt})."
            );
            return Err(request.dialect.error(400, None, &message));
        }
        Ok(())
    }

    fn reject(&mut self, request: &ModelRequest, reason: String) -> Response {
        let code = (reason == rules::FOREIGN_REASONING).then_some("invalid_encrypted_content");
        let response = request.dialect.error(400, code, &reason);
        self.rejections.push(reason);
        response
    }

    fn listing(&self, path: &str) -> Option<Value> {
        let window = self.window;
        let model = json!({"id": MODEL, "object": "model", "max_input_tokens": window, "context_length": window});
        Some(match path {
            "/v1/models" => json!({"object": "list", "data": [model], "has_more": false}),
            "/api/tags" => json!({"models": [{"name": MODEL, "model": MODEL}]}),
            "/api/ps" => json!({"models": [{"name": MODEL, "model": MODEL, "context_length": window}]}),
            "/api/show" => json!({
                "capabilities": if self.lacks_tools { vec!["completion"] } else { vec!["completion", "tools"] },
                "model_info": {"general.architecture": MODEL, "scripted.context_length": window},
            }),
            _ if path.starts_with("/v1/models/") => model,
            _ => return None,
        })
    }
}
