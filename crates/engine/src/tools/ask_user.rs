//! `ask_user`: a question that only a person can answer.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Answer, Mode, Question, Resolver};
use signoff_tools::Output;

use super::{Action, Run};
use crate::halt::Flow;
use crate::session::Session;

const UNANSWERED: &str = "Nobody is there to answer. Make the most reasonable choice and say which you made, or stop.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AskUser {
    question: String,
    options: Option<Vec<String>>,
}

#[async_trait]
impl Action for AskUser {
    fn summary(&self, _: &Session) -> String {
        format!("Ask: {}", self.question)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Output> {
        if run.mode == Mode::DontAsk {
            return Ok(Output::error(UNANSWERED));
        }
        let (question, options) = (self.question.clone(), self.options.clone().unwrap_or_default());
        let (by, response) =
            run.session().ask(Question::Question { call_id: run.id.into(), question, options }).await?;
        Ok(match (by, response.answer, response.text.unwrap_or_default()) {
            (Resolver::Nobody, ..) => Output::error(UNANSWERED),
            (_, Answer::Text, text) => Output::text(format!("The user answered: {text}")),
            (.., text) => Output::text(format!("The user chose not to answer. {text}").trim_end()),
        })
    }
}
