//! Asking a model. Every request passes here, so each is masked, counted, shown, and held to the turn's limits.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use signoff_config::{Settings, Strategy};
use signoff_protocol::{ErrorCode, Event, MAIN_AGENT, Message, Part, Refusal, RefusalCode, text_of};
use signoff_provider::{Failure, Model, Progress, Request, SetupError};

use crate::halt::{Flow, Halt};
use crate::journal::{Journal, LockedJournal};
use crate::masking::{Deltas, Masked, Outbox, fetch_key, learn_keys};

/// With a window this small, the tools' descriptions and results leave no room to work.
const MAX_DIRECT_WINDOW: u64 = 8_192;
/// Only a model that goes in circles gets this far in one turn.
const DEFAULT_MAX_STEPS: u64 = 10_000;
/// A count of tokens is partly a guess, which may be a sixteenth too low.
const ESTIMATE_MARGIN: u64 = 16;
/// However full the window seems, a reply may take a sixteenth of it.
const MIN_REPLY_SHARE: u64 = 16;
const HEAD_START: Duration = Duration::from_millis(50);

pub(crate) async fn find_model(settings: &Settings, name: Option<&str>) -> Result<Model, Refusal> {
    Model::find(settings, name).await.map_err(|error| match error {
        SetupError::NoProvider => Refusal::new(RefusalCode::NoProvider, error),
        SetupError::Unavailable(_) if name.is_none() => Refusal::new(RefusalCode::NoProvider, error),
        _ => Refusal::invalid(error),
    })
}

pub fn builds_directly(settings: &Settings, model: &Model) -> bool {
    match settings.strategy {
        Strategy::Auto => !model.takes_tools() || model.context_window() <= MAX_DIRECT_WINDOW,
        strategy => strategy == Strategy::Direct,
    }
}

/// The output limit that still fits. Many servers refuse a request whose prompt and limit together pass the window.
pub(crate) fn room_for_reply(tokens: u64, model: &Model) -> u64 {
    let window = model.context_window();
    window.saturating_sub(tokens.saturating_add(tokens / ESTIMATE_MARGIN)).max(window / MIN_REPLY_SHARE)
}

pub(crate) struct Models {
    settings: Arc<Settings>,
    journal: Arc<Journal>,
    current: Mutex<Model>,
    outbox: Outbox,
    /// The text of the reply that is streaming, which an interrupt keeps.
    streamed: Mutex<String>,
    /// Called while a request is on its way, since the wait for a model is free time.
    meanwhile: Box<dyn Fn() + Send + Sync>,
}

impl Models {
    pub fn new(
        settings: Arc<Settings>,
        journal: Arc<Journal>,
        model: Model,
        meanwhile: impl Fn() + Send + Sync + 'static,
    ) -> Self {
        Self {
            settings,
            journal,
            current: Mutex::new(model),
            outbox: Outbox::default(),
            streamed: Mutex::default(),
            meanwhile: Box::new(meanwhile),
        }
    }

    pub fn current(&self) -> Model {
        self.current.lock().clone()
    }

    /// The history is fitted to the new model just before its first request.
    pub fn switch(&self, journal: &mut LockedJournal, model: Model) -> Flow {
        let (name, context_window) = (model.name().to_owned(), model.context_window());
        journal.record(Event::ModelChanged { model: name, context_window })?;
        *self.current.lock() = model;
        Ok(())
    }

    pub fn take_streamed(&self) -> String {
        std::mem::take(&mut *self.streamed.lock())
    }

    /// The outer error ends the turn. The inner one is the model's, and the caller may have a remedy.
    pub async fn ask(&self, agent: &str, model: &Model, request: Request<'_>) -> Flow<Result<Vec<Part>, Failure>> {
        self.check_limits(model)?;
        if let Err(failure) = fetch_key(model, &self.journal.secrets).await {
            return Ok(Err(failure));
        }
        let is_shown = agent == MAIN_AGENT;
        let Masked { system, tools, messages } = self.outbox.mask(&self.journal.secrets, &request);
        let room = is_shown.then(|| room_for_reply(self.journal.read(|state| state.tokens()), model));
        let max_output_tokens = request.max_output_tokens.or(room);
        let request = Request { system: &system, tools: &tools, messages: &messages, max_output_tokens, ..request };
        let mut deltas = Deltas::new(&self.journal.secrets);
        let mut show = |progress: Progress<'_>| self.show(progress, is_shown, &mut deltas);
        let answer = model.complete(Request { cache_key: self.journal.id(), ..request }, &mut show);
        let answer = tokio::select! {
            answer = answer => answer,
            never = self.use_the_wait() => match never {},
        };
        // The tools that this reply calls might come across a key that was fetched for it.
        learn_keys(model, &self.journal.secrets);
        deltas.finish().for_each(|delta| self.journal.announce(delta));
        let usage = answer.as_ref().map_or_else(|failure| failure.usage, |reply| reply.usage);
        if usage.requests > 0 {
            self.journal.record(Event::ModelUsed { agent: agent.to_owned(), model: model.name().to_owned(), usage })?;
        }
        Ok(answer.map(|reply| reply.parts))
    }

    /// The answer to one question that stands alone.
    pub async fn consult(&self, agent: &str, model: &Model, system: &str, question: String) -> Flow<String> {
        let request = Request { system, messages: &[Message::user(question)], ..Request::default() };
        Ok(text_of(&self.ask(agent, model, request).await??))
    }

    /// What the session's model finds on the web. The outer error ends the turn, and the inner one only the call.
    pub async fn search(&self, query: &str) -> Flow<Result<String, Failure>> {
        let model = self.current();
        self.check_limits(&model)?;
        let query = self.journal.secrets.masker().mask(query).into_owned();
        let answer = model.search(&query).await;
        learn_keys(&model, &self.journal.secrets);
        let usage = answer.as_ref().map_or_else(|failure| failure.usage, |reply| reply.usage);
        if usage.requests > 0 {
            self.journal.record(Event::ModelUsed { agent: "search".into(), model: model.name().to_owned(), usage })?;
        }
        Ok(answer.map(|reply| text_of(&reply.parts)))
    }

    /// The model that a setting names, or else the session's.
    pub async fn named_or_current(&self, name: Option<&str>) -> Flow<Model> {
        match name {
            Some(name) => find_model(&self.settings, Some(name))
                .await
                .map_err(|refusal| Halt::failed(ErrorCode::ModelNotFound, refusal)),
            None => Ok(self.current()),
        }
    }

    async fn use_the_wait(&self) -> Infallible {
        tokio::time::sleep(HEAD_START).await;
        (self.meanwhile)();
        std::future::pending().await
    }

    pub fn discard_streamed(&self) {
        self.streamed.lock().clear();
        self.journal.announce(Event::TextDiscarded);
    }

    fn show(&self, progress: Progress<'_>, is_shown: bool, deltas: &mut Deltas) {
        let announce = |delta: Option<Event>| delta.into_iter().for_each(|delta| self.journal.announce(delta));
        match progress {
            Progress::Retrying { attempt, of, delay, reason } => {
                let delay_ms = delay.as_millis() as u64;
                self.journal.announce(Event::Retrying { attempt, of, delay_ms, reason: reason.to_owned() });
            }
            // A log that cannot be written ends the turn at its next event.
            Progress::Adjusted(news) => drop(self.journal.warn(news)),
            _ if !is_shown => {}
            Progress::Text(text) => {
                self.streamed.lock().push_str(text);
                announce(deltas.reasoning("", true));
                announce(deltas.text(text, false));
            }
            Progress::Reasoning(text) => announce(deltas.reasoning(text, false)),
            Progress::Call { name: "propose_plan" } => self.journal.show_activity("Writing a plan"),
            Progress::Call { name: "write_file" | "edit_file" | "apply_patch" } => {
                self.journal.show_activity("Writing a change")
            }
            Progress::Call { .. } => {}
            Progress::Discard => {
                *deltas = Deltas::new(&self.journal.secrets);
                self.discard_streamed();
            }
        }
    }

    fn check_limits(&self, model: &Model) -> Flow {
        let spent = self.journal.read_turn(|turn| turn.tally.usage);
        let max_steps = self.settings.max_steps.unwrap_or(DEFAULT_MAX_STEPS);
        if spent.requests >= max_steps {
            let message = format!("stopped at the limit of {max_steps} steps; continue, or raise --max-steps");
            return Err(Halt::failed(ErrorCode::MaxSteps, message));
        }
        let message = match (self.settings.max_cost, spent.cost_usd) {
            (Some(limit), Some(cost)) if cost >= limit && cost > 0.0 => {
                format!("stopped at {}, past the limit of ${limit}; continue, or raise --max-cost", spent.cost_text())
            }
            (Some(_), None) if spent.requests > 0 => {
                format!(
                    "the price of {} is unknown, so --max-cost cannot hold; set its provider's `prices`",
                    model.name()
                )
            }
            _ => return Ok(()),
        };
        Err(Halt::failed(ErrorCode::MaxCost, message))
    }
}
