//! `ask_user`: a question that only a person can answer.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_protocol::{Answer, Mode, Question, Resolver};
use signoff_tools::{Context, Output};

use super::action::{Action, Run, Yield};
use crate::halt::Flow;

const UNANSWERED: &str = "Nobody is there to answer. Make the most reasonable choice and say which you made, or stop.";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AskUser {
    question: String,
    options: Option<Vec<String>>,
}

#[async_trait]
impl Action for AskUser {
    fn summary(&self, _: &Context) -> String {
        format!("Ask: {}", self.question)
    }

    async fn run(&self, run: Run<'_>) -> Flow<Yield> {
        if run.mode == Mode::DontAsk {
            return Ok(Output::error(UNANSWERED).into());
        }
        let (question, options) = (self.question.clone(), self.options.clone().unwrap_or_default());
        let (by, response) =
            run.toolbox.approver.ask(Question::Question { call_id: run.id.into(), question, options }).await?;
        let output = match (by, response.answer, response.text.unwrap_or_default()) {
            (Resolver::Nobody, ..) => Output::error(UNANSWERED),
            (_, Answer::Text, text) => Output::text(format!("The user answered: {text}")),
            (.., text) => Output::text(format!("The user chose not to answer. {text}").trim_end()),
        };
        Ok(output.into())
    }
}
