//! A call from its proposal to its result.

use futures_util::future::try_join_all;
use serde::de::IgnoredAny;
use serde_json::Value;
use signoff_gate::Verdict;
use signoff_protocol::{Call, Decision, Effect, ErrorCode, Source};
use signoff_tools::{Output, own_name};
use tokio::sync::Semaphore;

use super::caller::{Caller, Done};
use super::execute::execute;
use super::patch::Patch;
use super::permission::{admit, judge};
use super::step::Step;
use crate::halt::{Fault, Flow};
use crate::journal::fresh_id;
use crate::state::Stage;
use crate::tools::{self, Meaning, Reading};

/// Enough to hide the waiting, and few enough for a provider's rate limit when the calls are explorers.
const MAX_CONCURRENT: usize = 8;
/// They change nothing outside the log, and may have been waiting for a person, so they are run again after a crash.
pub(crate) const RESUMABLE: [&str; 2] = ["propose_plan", "ask_user"];

pub(crate) const MAY_HAVE_TAKEN_EFFECT: &str =
    "The call was cut off while it ran. It may have taken effect, wholly or in part; check before you repeat it.";

enum Proposed {
    Ready(Step),
    Patch(Patch),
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
        let proposed = propose(caller, call).await?;
        let can_overlap = match &proposed {
            Proposed::Ready(step) => is_low_risk(caller, step),
            Proposed::Patch(_) => false,
            Proposed::Finished(_) => true,
        };
        if can_overlap {
            together.push(proposed);
            continue;
        }
        results.extend(run_together(caller, std::mem::take(&mut together)).await?);
        results.push(complete(caller, proposed).await?);
        if caller.journal().read_turn(|turn| turn.plan_saved) {
            break;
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
            | Effect::Search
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
    if stage == Some(Stage::Started) && !RESUMABLE.contains(&own_name(&call.name)) {
        return caller.finish(&id, Output::error(MAY_HAVE_TAKEN_EFFECT), true).map(Proposed::Finished);
    }

    let Reading { tool, arguments, note, meaning } =
        tools::read(caller.toolbox(), caller.context(), &call.name, &call.arguments).await;
    if stage.is_none() {
        let summary = match &meaning {
            Ok(Meaning::One(action)) => action.summary(caller.context()),
            Ok(Meaning::Patch(_)) => "Apply a patch".to_owned(),
            Err(_) => tool.clone(),
        };
        caller.propose(&id, &tool, &arguments, &summary)?;
    }
    if let Err(error) = serde_json::from_str::<IgnoredAny>(&call.arguments)
        && !tools::is_bare_patch(&call.name, &call.arguments)
    {
        let fault = Fault::new(ErrorCode::InvalidJson, format!("a call's arguments are not valid JSON: {error}"));
        journal.record(fault.quoting(&caller.model, &call.arguments).into_event(true))?;
    }
    let step = match meaning {
        Ok(Meaning::One(action)) => Step::new(caller.toolbox(), id.clone(), tool, arguments, action).await,
        Ok(Meaning::Patch(pieces)) => return Ok(Proposed::Patch(Patch { id, pieces, note })),
        Err(problem) => Err(problem),
    };
    match step {
        Ok(step) => Ok(Proposed::Ready(Step { note, ..step })),
        Err(problem) => caller.reject(&id, problem).map(Proposed::Finished),
    }
}

async fn complete(caller: &Caller<'_>, proposed: Proposed) -> Flow<Done> {
    let mut step = match proposed {
        Proposed::Ready(step) => step,
        Proposed::Patch(patch) => return patch.complete(caller).await,
        Proposed::Finished(done) => return Ok(done),
    };
    if caller.is_main() && may_change_files(&step.effect) {
        caller.toolbox().planner.checks.finish_baselines().await?;
    }
    let verdict = match caller.stage(&step.id) {
        Stage::Started => Verdict::settled(Decision::Allow, Source::Mode, "It was allowed before."),
        _ => match admit(caller, &mut step).await? {
            Ok(verdict) => verdict,
            Err(problem) => return caller.reject(&step.id, problem),
        },
    };
    caller.decide(&step.id, verdict.decision, verdict.source, &verdict.reason)?;
    if verdict.is_refusal() {
        return caller.finish(&step.id, Output::error(verdict.reason), true);
    }
    execute(caller, &step, verdict.confinement).await
}
