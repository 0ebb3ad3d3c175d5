//! A model that can be asked: attempts, retries, and what comes of them.

mod call_ids;
mod search;

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;
use futures_util::StreamExt;
use parking_lot::Mutex;
use reqwest::header::CONTENT_TYPE;
use signoff_config::{ApiKey, Provider, Settings};
use signoff_protocol::{ErrorCode, Message, Part, Usage, head_and_tail};

use self::call_ids::finish_calls;
use crate::dialect::Outgoing;
use crate::draft::{Draft, Stop};
use crate::endpoint::Endpoint;
use crate::endpoint::cloud::event_stream;
use crate::exchange::Listener;
use crate::fault::Fault;
use crate::fault::blame::Blame;
use crate::known::Tariff;
use crate::profile::Profile;
use crate::quirk::Quirk;
use crate::quoting::{one_line, without_keys};
use crate::retry::{self, MAX_RETRIES, MAX_WAIT};
use crate::stream::{self, Reader};
use crate::{Failure, Progress, Reply, Request, SetupError, catalog, find};

/// Enough to diagnose a reply, and little enough to log always.
const MAX_RESPONSE_TEXT: usize = 4096;
/// How often a service may pause one reply.
const MAX_PAUSES: usize = 5;

#[derive(Clone)]
pub struct Model(Arc<Inner>);

struct Inner {
    endpoint: Endpoint,
    profile: Profile,
    keys: Vec<ApiKey>,
    /// Some servers number each reply's calls from zero, and compaction takes old ids out of the history.
    call_ids: Mutex<HashSet<String>>,
}

/// What one attempt brought, whole or not.
#[derive(Default)]
struct Attempt {
    parts: Vec<Part>,
    usage: Usage,
    is_paused: bool,
    last_event: String,
}

impl Model {
    /// `name` is `PROVIDER/NAME`. Without one, the first provider that has a key or is running supplies the model.
    pub async fn find(settings: &Settings, name: Option<&str>) -> Result<Self, SetupError> {
        let (endpoint, profile) = find::model(settings, name).await?;
        let keys = settings.providers.iter().flat_map(Provider::secrets).cloned().collect();
        Ok(Self(Arc::new(Inner { endpoint, profile, keys, call_ids: Mutex::default() })))
    }

    /// `PROVIDER/NAME`.
    pub fn name(&self) -> &str {
        &self.0.profile.name
    }

    pub fn context_window(&self) -> u64 {
        self.0.profile.quirks.window().unwrap_or(self.0.profile.window)
    }

    pub fn max_output_tokens(&self) -> u64 {
        self.0.profile.max_output
    }

    pub fn is_on_own_hardware(&self) -> bool {
        self.0.endpoint.is_on_own_hardware()
    }

    pub fn takes_tools(&self) -> bool {
        self.0.profile.takes_tools
    }

    pub fn takes_images(&self) -> bool {
        self.0.profile.takes_images && !self.0.profile.quirks.has(Quirk::NoImages)
    }

    /// Runs the provider's `api_key_command` if its key is due, so that the key is known before a request needs it.
    pub async fn fetch_key(&self) -> Result<(), Failure> {
        self.0.endpoint.fetch_key().await.map_err(|fault| self.failure(fault, Attempt::default()))
    }

    /// The keys and tokens that were fetched for it so far, of which the settings know nothing.
    pub fn issued_keys(&self) -> Vec<ApiKey> {
        self.0.endpoint.issued_keys()
    }

    fn keys(&self) -> Vec<ApiKey> {
        [self.0.keys.clone(), self.issued_keys()].concat()
    }

    /// What the log may keep of a reply: its head and tail, without keys.
    pub fn excerpt(&self, text: &str) -> String {
        head_and_tail(&without_keys(text, &self.keys()), MAX_RESPONSE_TEXT).into_owned()
    }

    /// Whether the server answers, takes the key and has the model. It costs no tokens.
    pub async fn probe(&self) -> Result<(), Failure> {
        if self.0.endpoint.provider.cloud.is_some() {
            let answer = self.0.endpoint.knock(&self.0.profile.id).await;
            return answer.map_err(|fault| self.failure(fault, Attempt::default()));
        }
        let described = catalog::describe(&self.0.endpoint, &self.0.profile.id).await;
        let unlisted = || Fault::new(ErrorCode::ModelNotFound, "is not among the server's models");
        let listed = described.and_then(|listed| listed.ok_or_else(unlisted));
        listed.map(drop).map_err(|fault| self.failure(fault, Attempt::default()))
    }

    /// Asks for one reply. Dropping the future ends the request.
    pub async fn complete(
        &self,
        request: Request<'_>,
        on: &mut (dyn FnMut(Progress<'_>) + Send),
    ) -> Result<Reply, Failure> {
        let mut reply = Reply { parts: Vec::new(), usage: Usage::default() };
        let mut with_paused_turn = Vec::new();
        for _ in 0..=MAX_PAUSES {
            let messages = if with_paused_turn.is_empty() { request.messages } else { &with_paused_turn };
            let mut attempt = self.persist(Request { messages, ..request }, reply.usage, on).await?;
            reply.usage = attempt.usage;
            attempt.parts.retain(|part| !(attempt.is_paused && matches!(part, Part::Call(_))));
            reply.parts.append(&mut attempt.parts);
            if !attempt.is_paused {
                finish_calls(&mut reply.parts, request.messages, &mut self.0.call_ids.lock());
                return Ok(reply);
            }
            let paused = Message::Assistant { model: self.name().to_owned(), parts: reply.parts.clone() };
            with_paused_turn = [request.messages, &[paused]].concat();
        }
        let fault = Fault::new(ErrorCode::Unfinished, format!("paused its reply more than {MAX_PAUSES} times"));
        Err(self.failure(fault, Attempt { parts: reply.parts, usage: reply.usage, ..Attempt::default() }))
    }

    /// Tries until an attempt passes or no other can. Their usage is added to `spent`.
    async fn persist(&self, request: Request<'_>, mut spent: Usage, on: &mut Listener<'_>) -> Result<Attempt, Failure> {
        let mut outgoing = Outgoing::new(&self.0.profile, request);
        outgoing.limit = self.0.profile.quirks.cap(outgoing.limit);
        let mut body = outgoing.body();
        let mut retries = (1..).zip(retry::pauses());
        loop {
            let began = Instant::now();
            let (mut attempt, outcome) = self.attempt(&outgoing, body.clone(), on).await;
            self.log_attempt(&outcome, began);
            spent += attempt.usage;
            attempt.usage = spent;
            let Err(mut fault) = outcome else { return Ok(attempt) };
            if (fault.blame.is_some() || fault.window.is_some()) && attempt.parts.is_empty() {
                self.give_in(&fault, &mut outgoing, on);
                if std::mem::replace(&mut body, outgoing.body()) != body {
                    continue;
                }
            }
            if let Some(wait) = fault.wait.filter(|&wait| fault.is_transient && wait > MAX_WAIT) {
                let fix = format!("it asks to wait {}, so continue then or choose another model", retry::spoken(wait));
                fault = Fault { is_transient: false, ..fault.fix(fix) };
            }
            let retry = retries.next().filter(|_| fault.is_transient);
            let is_void = retry.is_some() || matches!(fault.code, ErrorCode::Refusal | ErrorCode::UnusableReply);
            if is_void && !std::mem::take(&mut attempt.parts).is_empty() {
                on(Progress::Discard);
            }
            let Some((number, pause)) = retry else {
                if fault.is_transient {
                    fault.fix.get_or_insert(format!("{MAX_RETRIES} retries did not help, so continue later"));
                }
                return Err(self.failure(fault, attempt));
            };
            let reason = format!("{} {}", self.name(), one_line(&fault.problem, &self.keys()));
            let delay = fault.wait.unwrap_or(pause);
            tracing::info!(model = self.name(), retry = number, of = MAX_RETRIES, ?delay, "retrying");
            on(Progress::Retrying { attempt: number, of: MAX_RETRIES, delay, reason: &reason });
            tokio::time::sleep(delay).await;
        }
    }

    /// A server's own words may repeat the prompt, so only what was made of them is logged.
    fn log_attempt(&self, outcome: &Result<(), Fault>, began: Instant) {
        match outcome {
            Ok(()) => tracing::debug!(model = self.name(), took = ?began.elapsed(), "request finished"),
            Err(Fault { code, is_transient, blame, .. }) => {
                tracing::warn!(model = self.name(), %code, is_transient, ?blame, took = ?began.elapsed(), "request failed");
            }
        }
    }

    /// Asks for less, where the fault is in what was asked and not in the history.
    fn give_in(&self, fault: &Fault, outgoing: &mut Outgoing<'_>, on: &mut Listener<'_>) {
        outgoing.request.schema.take_if(|_| fault.blame == Some(Blame::Schema));
        let (quirks, limit) = (&self.0.profile.quirks, &mut outgoing.limit);
        let of_window =
            fault.window.as_deref().and_then(|window| quirks.learn_window(*window, self.context_window(), limit));
        let of_blame = fault.blame.and_then(|blame| quirks.learn(blame, limit));
        for news in of_window.into_iter().chain(of_blame) {
            on(Progress::Adjusted(&format!("{} {news}.", self.name())));
        }
    }

    async fn attempt(
        &self,
        outgoing: &Outgoing<'_>,
        body: Bytes,
        on: &mut Listener<'_>,
    ) -> (Attempt, Result<(), Fault>) {
        let Inner { endpoint, profile, .. } = &*self.0;
        let response = match endpoint.ask(&profile.id, body).await {
            Ok(response) => response,
            Err(fault) => return (Attempt::default(), Err(fault)),
        };
        let content_type = response.headers().get(CONTENT_TYPE);
        let is = |kind: &str| content_type.is_some_and(|value| value.as_bytes().starts_with(kind.as_bytes()));
        if is("text/html") {
            return (Attempt::default(), Err(endpoint.not_an_api()));
        }
        let (dialect, patience) = (profile.dialect, endpoint.idle_timeout());
        let mut reader =
            Reader { dialect, patience, is_one_document: is("application/json"), last_event: String::new() };
        let is_binary = is(event_stream::CONTENT_TYPE);
        let body = stream::body(response, patience);
        let body = if is_binary { event_stream::as_server_sent(body).left_stream() } else { body.right_stream() };
        let mut draft = Draft::new(on);
        let outcome = reader.read(body, &mut draft).await;
        let outcome = outcome.and_then(|()| draft.judge(outgoing.model, outgoing.limit));

        let mut usage = draft.usage;
        let is_counted = usage.input_tokens > 0 || usage.output_tokens > 0;
        if is_counted || draft.stop.is_some() {
            let tariff = profile.tariff.filter(|tariff| is_counted || *tariff == Tariff::FREE);
            usage.requests = 1;
            usage.cost_usd = usage.cost_usd.or(tariff.map(|tariff| tariff.cost(&usage)));
        }
        let is_paused = draft.stop == Some(Stop::Paused);
        (Attempt { parts: draft.into_parts(), usage, is_paused, last_event: reader.last_event }, outcome)
    }

    fn failure(&self, mut fault: Fault, attempt: Attempt) -> Failure {
        fault.problem = one_line(&fault.problem, &self.keys());
        let written: Vec<&str> = attempt.parts.iter().map(written).chain([&*fault.raw]).collect();
        let written = written.join("\n");
        let evidence = [written.trim_matches('\n'), &attempt.last_event].into_iter().find(|text| !text.is_empty());
        Failure {
            code: fault.code,
            message: self.0.endpoint.explain(self.name(), &fault),
            response_text: evidence.map(|text| self.excerpt(text)),
            partial: attempt.parts,
            usage: attempt.usage,
            rejected: fault.blame.and_then(Blame::rejected),
            window_full: fault.blame == Some(Blame::Window),
        }
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Model").field(&self.name()).finish()
    }
}

fn written(part: &Part) -> &str {
    match part {
        Part::Text { text, .. } | Part::Reasoning { text, .. } => text,
        Part::Call(call) => &call.arguments,
    }
}
