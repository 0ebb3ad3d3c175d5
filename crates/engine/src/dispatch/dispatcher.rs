//! A call from its proposal to its result.

use futures_util::future::try_join_all;
use serde_json::Value;
use signoff_gate::Verdict;
use signoff_protocol::{Call, Decision, Effect, ErrorCode, Event, Source, first_line};
use signoff_tools::Output;
use tokio::sync::Semaphore;

use super::caller::{Caller, Done};
use super::execute::execute;
use super::permission::{admit, judge};
use super::step::Step;
use crate::halt::{Fault, Flow};
use crate::journal::fresh_id;
use crate::state::{INVALID_CALL, Stage};
use crate::tools;

/// Enough to hide the waiting, and few enough for a provider's rate limit when the calls are explorers.
const MAX_CONCURRENT: usize = 8;
const MAX_SUMMARY_CHARS: usize = 200;
/// They change nothing outside the log, and may have been waiting for a person, so they are run again after a crash.
pub(crate) const RESUMABLE: [&str; 2] = ["propose_plan", "ask_user"];

pub(crate) const MAY_HAVE_TAKEN_EFFECT: &str =
    "The call was cut off while it ran. It may have taken effect, wholly or in part; check before you repeat it.";

enum Proposed {
    Ready(Step),
    Finished(Done),
}

/// A call that the program makes on a model's behalf.
pub(crate) async fn run_one(caller: &Caller<'_>, tool: &str, arguments: Value) -> Flow<Output> {
    let id = fresh_id(&caller.spec.name);
    let call = Call { id, name: tool.to_owned(), arguments: arguments.to_string(), opaque: None };
    let proposed = propose(caller, &call).await?;
    Ok(complete(caller, proposed).await?.output)
}

/// Low-risk calls that follow each other run at once. Any other waits for them, and the rest wait for it.
pub(crate) async fn run_all(caller: &Caller<'_>, calls: &[Call]) -> Flow<Vec<Done>> {
    let (mut results, mut together) = (Vec::new(), Vec::new());
    for call in calls {
        match propose(caller, call).await? {
            Proposed::Ready(step) if !is_low_risk(caller, &step) => {
                results.extend(run_together(caller, std::mem::take(&mut together)).await?);
                results.push(complete(caller, Proposed::Ready(step)).await?);
                if caller.journal().read_turn(|turn| turn.plan_saved) {
                    break;
                }
            }
            proposed => together.push(proposed),
        }
    }
    results.extend(run_together(caller, together).await?);
    Ok(results)
}

async fn run_together(caller: &Caller<'_>, calls: Vec<Proposed>) -> Flow<Vec<Done>> {
    let places = &Semaphore::new(MAX_CONCURRENT);
    let in_turn = |proposed| async move {
        let _place = places.acquire().await;
        complete(caller, proposed).await
    };
    try_join_all(calls.into_iter().map(in_turn)).await
}

fn is_low_risk(caller: &Caller<'_>, step: &Step) -> bool {
    let only_reads = matches!(
        step.effect,
        Effect::Read(_)
            | Effect::Fetch { .. }
            | Effect::Github { .. }
            | Effect::Agent { .. }
            | Effect::Mcp { read_only: true, .. }
    );
    only_reads && judge(caller, step).decision == Decision::Allow
}

fn may_change_files(effect: &Effect) -> bool {
    matches!(effect, Effect::Write { .. } | Effect::Shell { .. } | Effect::Mcp { read_only: false, .. })
}

async fn propose(caller: &Caller<'_>, call: &Call) -> Flow<Proposed> {
    let journal = caller.journal();
    let id = format!("{}{}", caller.spec.id_prefix, call.id);
    let stage = journal.read_turn(|turn| turn.stage_of(&id));
    if stage == Some(Stage::Started) && !RESUMABLE.contains(&call.name.as_str()) {
        return caller.finish(&id, Output::error(MAY_HAVE_TAKEN_EFFECT), true).map(Proposed::Finished);
    }

    let parsed = serde_json::from_str::<Value>(&call.arguments);
    let arguments = parsed.as_ref().map_or_else(|_| call.arguments.as_str().into(), Value::clone);
    let (tool, arguments) = tools::unwrap_mcp_call(&call.name, arguments);
    let action = match &parsed {
        Ok(_) => tools::parse(&caller.toolbox().mcp, &tool, &arguments).await,
        Err(error) => Err(format!("The arguments are not valid JSON: {error}. Send the call again.")),
    };
    if stage.is_none() {
        let summary = action.as_ref().map_or_else(|_| tool.clone(), |action| action.summary(caller.context()));
        journal.record(Event::ToolProposed {
            call_id: id.clone(),
            agent: caller.spec.name.clone(),
            tool: tool.clone(),
            arguments: arguments.clone(),
            summary: first_line(&summary, MAX_SUMMARY_CHARS),
        })?;
    }
    if let Err(error) = parsed {
        let fault = Fault::new(ErrorCode::InvalidJson, format!("a call's arguments are not valid JSON: {error}"));
        journal.record(fault.quoting(&caller.model, &call.arguments).into_event(true))?;
    }
    match Step::new(caller.toolbox(), id.clone(), tool, arguments, action).await {
        Ok(step) => Ok(Proposed::Ready(step)),
        Err(problem) => reject(caller, &id, problem).map(Proposed::Finished),
    }
}

async fn complete(caller: &Caller<'_>, proposed: Proposed) -> Flow<Done> {
    let mut step = match proposed {
        Proposed::Ready(step) => step,
        Proposed::Finished(done) => return Ok(done),
    };
    if caller.is_main() && may_change_files(&step.effect) {
        caller.toolbox().planner.checks.finish_baselines().await?;
    }
    let verdict = match caller.stage(&step.id) {
        Stage::Started => Verdict::settled(Decision::Allow, Source::Mode, "It was allowed before."),
        _ => match admit(caller, &mut step).await? {
            Ok(verdict) => verdict,
            Err(problem) => return reject(caller, &step.id, problem),
        },
    };
    decide(caller, &step.id, verdict.decision, verdict.source, &verdict.reason)?;
    if verdict.is_refusal() {
        return caller.finish(&step.id, Output::error(verdict.reason), true);
    }
    execute(caller, &step, verdict.confinement).await
}

/// Ends a call that could not be carried out as it was written.
fn reject(caller: &Caller<'_>, id: &str, problem: String) -> Flow<Done> {
    decide(caller, id, Decision::Deny, Source::Rule, INVALID_CALL)?;
    caller.finish(id, Output::error(problem), false)
}

fn decide(caller: &Caller<'_>, id: &str, decision: Decision, source: Source, reason: &str) -> Flow {
    if caller.stage(id) > Stage::Proposed {
        return Ok(());
    }
    caller.journal().record(Event::ToolDecided { call_id: id.to_owned(), decision, source, reason: reason.to_owned() })
}
