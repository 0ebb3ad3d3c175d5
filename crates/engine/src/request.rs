//! Asking a model. Every request passes here, so each is counted, shown while it lasts, and held to the turn's limits.

use std::convert::Infallible;
use std::time::Duration;

use signoff_protocol::{ErrorCode, Event, MAIN_AGENT, Message, Part, text_of};
use signoff_provider::{Failure, Model, Progress, Request};

use crate::halt::{Flow, Halt};
use crate::session::{Session, find_model};

/// Only a model that goes in circles gets this far in one turn.
const DEFAULT_MAX_STEPS: u64 = 10_000;
const HEAD_START: Duration = Duration::from_millis(50);

impl Session {
    /// The outer error ends the turn. The inner one is the model's, and the caller may have a remedy.
    pub async fn ask_model(
        &self,
        agent: &str,
        model: &Model,
        request: Request<'_>,
    ) -> Flow<Result<Vec<Part>, Failure>> {
        self.check_limits(model)?;
        let is_shown = agent == MAIN_AGENT;
        let mut show = |progress: Progress<'_>| self.show(progress, is_shown);
        let answer = model.complete(Request { cache_key: self.ledger.id(), ..request }, &mut show);
        let answer = tokio::select! {
            answer = answer => answer,
            never = self.snapshot_meanwhile() => match never {},
        };
        let usage = answer.as_ref().map_or_else(|failure| failure.usage, |reply| reply.usage);
        if usage.requests > 0 {
            self.record(Event::ModelUsed { agent: agent.to_owned(), model: model.name().to_owned(), usage })?;
        }
        Ok(answer.map(|reply| reply.parts))
    }

    /// The answer to one question that stands alone.
    pub async fn consult(&self, agent: &str, model: &Model, system: &str, question: String) -> Flow<String> {
        let request = Request { system, messages: &[Message::user(question)], ..Request::default() };
        Ok(text_of(&self.ask_model(agent, model, request).await??))
    }

    /// The model that a setting names, or else the session's.
    pub async fn model_or_own(&self, name: Option<&str>) -> Flow<Model> {
        match name {
            Some(name) => find_model(&self.settings, Some(name))
                .await
                .map_err(|refusal| Halt::failed(ErrorCode::ModelNotFound, refusal)),
            None => Ok(self.model()),
        }
    }

    /// The wait for a model is free time for the first snapshot, once the request is on its way.
    async fn snapshot_meanwhile(&self) -> Infallible {
        if !self.mode().is_read_only() && !self.changes.is_warm() {
            tokio::time::sleep(HEAD_START).await;
            self.changes.warm();
        }
        std::future::pending().await
    }

    pub fn discard_streamed(&self) {
        self.streamed.lock().clear();
        self.announce(Event::TextDiscarded);
    }

    fn show(&self, progress: Progress<'_>, is_shown: bool) {
        match progress {
            Progress::Retrying { attempt, of, delay, reason } => {
                let delay_ms = delay.as_millis() as u64;
                self.announce(Event::Retrying { attempt, of, delay_ms, reason: reason.to_owned() });
            }
            _ if !is_shown => {}
            Progress::Text(text) => {
                self.streamed.lock().push_str(text);
                self.announce(Event::TextDelta { text: text.to_owned() });
            }
            Progress::Reasoning(text) => self.announce(Event::ReasoningDelta { text: text.to_owned() }),
            Progress::Call { name: "propose_plan" } => self.show_activity("Writing a plan"),
            Progress::Call { name: "write_file" | "edit_file" } => self.show_activity("Writing a change"),
            Progress::Call { .. } => {}
            Progress::Discard => self.discard_streamed(),
        }
    }

    fn check_limits(&self, model: &Model) -> Flow {
        let spent = self.read_turn(|turn| turn.tally.usage);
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
