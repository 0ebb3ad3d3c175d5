//! A patch of several files. Each file is a call of its own, and none is written until all may be and can be.

use signoff_gate::Verdict;
use signoff_protocol::{Confinement, Decision, Effect, Event, Place, Source};
use signoff_tools::Output;

use super::caller::{Caller, Done};
use super::execute::{append, run, tell_hooks};
use super::permission::{admit, judge};
use super::step::Step;
use crate::halt::Flow;
use crate::journal::fresh_id;
use crate::state::{INVALID_CALL, Stage};
use crate::tools::Piece;
use crate::worksite::Origin;

const UNCHANGED: &str = "No file of the patch was changed.";
const HELD_BACK: &str = "Not made, since another part of the patch could not be.";

pub(super) struct Patch {
    pub id: String,
    pub pieces: Vec<Piece>,
    pub note: Option<String>,
}

/// Why the patch is not applied.
struct Obstacle {
    /// The call of the file that it lies in.
    id: String,
    reason: String,
}

impl Obstacle {
    fn at(step: &Step, reason: impl ToString) -> Self {
        Self { id: step.id.clone(), reason: reason.to_string() }
    }
}

impl Patch {
    pub async fn complete(self, caller: &Caller<'_>) -> Flow<Done> {
        let Self { id, pieces, note } = self;
        let mut steps = Vec::new();
        for Piece { tool, arguments, action } in pieces {
            match Step::new(caller.toolbox(), format!("{id}/{}", fresh_id("file")), tool, arguments, action).await {
                Ok(step) => steps.push(step),
                Err(problem) => return caller.reject(&id, problem),
            }
        }
        if caller.is_main() {
            caller.toolbox().planner.checks.finish_baselines().await?;
        }
        for step in &steps {
            caller.propose(&step.id, &step.tool, &step.arguments, &step.action.summary(caller.context()))?;
        }
        if let Err(obstacle) = admit_all(caller, &mut steps).await? {
            caller.decide(&id, Decision::Deny, Source::Rule, INVALID_CALL)?;
            return give_up(caller, &id, &steps, obstacle);
        }
        caller.decide(&id, Decision::Allow, Source::Rule, "Each of its files is allowed.")?;
        if caller.stage(&id) < Stage::Started {
            caller.journal().record(Event::ToolStarted { call_id: id.clone() })?;
        }

        let (guard, worksite) = (&caller.dispatch.guard, &caller.toolbox().worksite);
        guard.review_background_tasks().await?;
        let origin = Origin::FileTool(places(&steps).iter().map(|place| place.real.clone()).collect());
        let outputs = match worksite.change(origin, |_| write_all(caller, &steps)).await? {
            Ok(outputs) => outputs,
            Err(obstacle) => return give_up(caller, &id, &steps, obstacle),
        };
        let (mut texts, mut after_hooks) = (Vec::new(), Ok(()));
        for (step, mut output) in steps.iter().zip(outputs) {
            if after_hooks.is_ok() {
                after_hooks = tell_hooks(caller, step, &mut output, true).await;
            }
            texts.push(caller.finish(&step.id, output, true)?.output.text);
        }
        let mut output = Output::text(texts.join("\n"));
        note.iter().for_each(|note| append(&mut output, note));
        let done = caller.finish(&id, output, true)?;
        guard.review(&guard.cause("apply_patch", Some(&id))).await?;
        after_hooks.map(|()| done)
    }
}

/// Nobody is asked about one file while another is refused outright, or does not fit.
async fn admit_all(caller: &Caller<'_>, steps: &mut [Step]) -> Flow<Result<(), Obstacle>> {
    let refuse = |step: &Step, verdict: Verdict| {
        caller.decide(&step.id, verdict.decision, verdict.source, &verdict.reason)?;
        Ok(Err(Obstacle::at(step, verdict.reason)))
    };
    if let Some((step, verdict)) = first_refusal(caller, steps) {
        return refuse(step, verdict);
    }
    if let Err(obstacle) = try_out(caller, steps) {
        return Ok(Err(obstacle));
    }
    let mut verdicts = Vec::new();
    for step in steps.iter_mut() {
        match admit(caller, step).await? {
            Ok(verdict) if verdict.is_refusal() => return refuse(step, verdict),
            Ok(verdict) => verdicts.push(verdict),
            Err(problem) => return Ok(Err(Obstacle::at(step, problem))),
        }
    }
    // The mode may have changed while a person was asked about a later file.
    if let Some((step, verdict)) = first_refusal(caller, steps) {
        return refuse(step, verdict);
    }
    for (step, verdict) in steps.iter().zip(verdicts) {
        caller.decide(&step.id, verdict.decision, verdict.source, &verdict.reason)?;
    }
    Ok(Ok(()))
}

fn first_refusal<'a>(caller: &Caller<'_>, steps: &'a [Step]) -> Option<(&'a Step, Verdict)> {
    steps.iter().map(|step| (step, judge(caller, step))).find(|(_, verdict)| verdict.is_refusal())
}

fn try_out(caller: &Caller<'_>, steps: &[Step]) -> Result<(), Obstacle> {
    let try_one = |step: &Step| step.action.preview(caller.context()).map(drop).map_err(|it| Obstacle::at(step, it));
    steps.iter().try_for_each(try_one)
}

fn places(steps: &[Step]) -> Vec<&Place> {
    let written = steps.iter().filter_map(|step| match &step.effect {
        Effect::Write { place, .. } => Some(place),
        _ => None,
    });
    written.collect()
}

/// Nothing here waits, so an interrupt falls before the first write or after the last.
async fn write_all(caller: &Caller<'_>, steps: &[Step]) -> Flow<Result<Vec<Output>, Obstacle>> {
    if let Err(obstacle) = try_out(caller, steps) {
        return Ok(Err(obstacle));
    }
    let (context, places) = (caller.context(), places(steps));
    let backup = match context.workspace.back_up(&places) {
        Ok(backup) => backup,
        Err(error) => return Ok(Err(Obstacle { id: String::new(), reason: error.to_string() })),
    };
    let seen: Vec<_> = places.iter().filter_map(|place| Some((*place, context.seen.last(place)?))).collect();
    let mut outputs = Vec::new();
    for step in steps {
        match run(caller, step, Confinement::Workspace, true).await {
            Ok(output) if !output.is_error => outputs.push(output),
            failure => {
                let left = backup.restore().err().map(|error| format!(" But the patch is made in part: {error}."));
                seen.into_iter().for_each(|(place, fingerprint)| context.seen.note(place, fingerprint));
                return Ok(Err(Obstacle::at(step, failure?.text + &left.unwrap_or_default())));
            }
        }
    }
    Ok(Ok(outputs))
}

fn give_up(caller: &Caller<'_>, id: &str, steps: &[Step], obstacle: Obstacle) -> Flow<Done> {
    for step in steps {
        caller.decide(&step.id, Decision::Deny, Source::Rule, INVALID_CALL)?;
        caller.finish(
            &step.id,
            Output::error(if step.id == obstacle.id { &obstacle.reason } else { HELD_BACK }),
            true,
        )?;
    }
    caller.finish(id, Output::error(format!("{UNCHANGED} {}", obstacle.reason)), true)
}
