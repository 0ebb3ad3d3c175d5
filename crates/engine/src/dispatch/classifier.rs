//! The model that answers for the user in `auto`. It sees the request and the call, and never a tool's output.

use serde::Deserialize;
use signoff_gate::{Grounds, Verdict};
use signoff_protocol::{Decision, head_and_tail};

use super::caller::Caller;
use super::step::Step;
use crate::halt::Flow;
use crate::prompt;

/// The request is cut to this. A longer call goes to a person, since its middle could hide anything.
const MAX_BYTES: usize = 16 << 10;

#[derive(Deserialize)]
struct Classification {
    decision: Decision,
    #[serde(default)]
    reason: String,
}

/// Any error leaves the question to a person.
pub(super) async fn classify(caller: &Caller<'_>, verdict: Verdict, step: &Step) -> Flow<Verdict> {
    if verdict.grounds != Grounds::Classify {
        return Ok(verdict);
    }
    let (decision, why) = match classification_of(caller, step).await {
        Ok(Some(Classification { decision, reason })) => (decision, reason),
        Ok(None) => (Decision::Ask, "it gave no ruling".into()),
        Err(halt) if halt.is_the_models() => (Decision::Ask, halt.message()),
        Err(halt) => return Err(halt),
    };
    let reason = match decision {
        Decision::Allow => format!("The classifier allowed this: {why}"),
        Decision::Ask => format!("{} The classifier left it to you: {why}", verdict.reason),
        _ => format!("The classifier denied this: {why} Do not try another way; tell the user what you need."),
    };
    Ok(verdict.after_classifier(decision, reason))
}

async fn classification_of(caller: &Caller<'_>, step: &Step) -> Flow<Option<Classification>> {
    let (journal, models, settings) = (caller.journal(), &caller.dispatch.models, &caller.toolbox().settings);
    let request = journal.read(|state| head_and_tail(&state.latest_message, MAX_BYTES).into_owned());
    let call = serde_json::json!({"tool": step.tool, "arguments": step.arguments});
    if call.to_string().len() > MAX_BYTES {
        return Ok(None);
    }
    journal.show_activity("Judging the call");
    let model = models.named_or_current(settings.classifier_model.as_deref()).await?;
    let question = serde_json::json!({"user_request": request, "workspace": settings.workspace, "call": call});
    let answer = models.consult("classifier", &model, prompt::CLASSIFIER, format!("{question:#}")).await?;
    let object = answer.find('{').map(|start| serde_json::Deserializer::from_str(&answer[start..]));
    Ok(object.and_then(|mut object| Classification::deserialize(&mut object).ok()))
}
