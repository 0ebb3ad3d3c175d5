//! Running a call that was allowed, as a change to the worksite if it can be one.

use signoff_config::HookEvent;
use signoff_hooks::Occasion;
use signoff_protocol::{Confinement, Decision, Effect, Event, head_and_tail};
use signoff_tools::{Output, OwnWrites};

use super::caller::{Caller, Dispatch, Done};
use super::step::Step;
use crate::budget::{batch_budget, result_budget};
use crate::halt::Flow;
use crate::images::fit_images;
use crate::prompt;
use crate::state::Stage;
use crate::tools::{Run, Yield};
use crate::worksite::Origin;

/// However many calls a reply makes, each result shows a few lines.
const MIN_SHARE_BYTES: usize = 1_000;
/// Room for a tool's own note on what it left out.
const NOTE_BYTES: usize = 500;

pub(super) async fn execute(caller: &Caller<'_>, step: &Step, confinement: Confinement) -> Flow<Done> {
    let (Dispatch { guard, openings, .. }, journal) = (caller.dispatch, caller.journal());
    let worksite = &caller.toolbox().worksite;
    let origin = match &step.effect {
        Effect::Write { place, .. } => Some(Origin::FileTool(vec![place.real.clone()])),
        Effect::Shell { .. } if confinement != Confinement::ReadOnly => Some(Origin::Command(confinement)),
        Effect::Mcp { read_only: false, .. } => Some(Origin::McpServer),
        _ => None,
    };
    let can_write = origin.is_some();
    let cause = guard.cause(step.arguments["command"].as_str().unwrap_or(&step.tool), Some(&step.id));
    let mut output = match origin {
        Some(origin) => {
            guard.review_background_tasks().await?;
            let _foresight = match &step.effect {
                Effect::Shell { command, .. } => worksite.sandbox().foresee(command, confinement),
                _ => None,
            };
            worksite.change(origin, |_| run(caller, step, confinement, true)).await?
        }
        None => run(caller, step, confinement, false).await?,
    };

    let after_hooks = tell_hooks(caller, step, &mut output, can_write).await;
    output.warnings.iter().try_for_each(|warning| journal.warn(warning))?;
    let (hole, was_valid) = (output.hole.take(), !(output.is_error && step.effect == Effect::ProposePlan));
    let done = caller.finish(&step.id, output, was_valid)?;
    if can_write {
        guard.review(&cause).await?;
    }
    if let Some(hole) = hole
        && openings.offer(&step.id, hole).await?
    {
        journal.remind("The user opened the sandbox as far as that command needs. Run it again.")?;
    }
    after_hooks.map(|()| done)
}

pub(super) async fn tell_hooks(caller: &Caller<'_>, step: &Step, output: &mut Output, can_write: bool) -> Flow {
    match can_write && caller.dispatch.hooks.may_write_at(HookEvent::PostToolUse) {
        true => caller.toolbox().worksite.change(Origin::Hook, |_| run_writing_post_hooks(caller, step, output)).await,
        false => run_post_hooks(caller, step, output).await,
    }
}

pub(super) async fn run(caller: &Caller<'_>, step: &Step, confinement: Confinement, can_write: bool) -> Flow<Output> {
    let (journal, toolbox) = (caller.journal(), caller.toolbox());
    if caller.stage(&step.id) < Stage::Started {
        journal.record(Event::ToolStarted { call_id: step.id.clone() })?;
    }
    if can_write {
        journal.lock().log()?.sync()?;
    }
    if let Effect::Shell { command, .. } = &step.effect {
        if let Some(obstacle) = toolbox.worksite.obstacle_to_git(&toolbox.settings, command, confinement).await {
            return Ok(Output::error(obstacle));
        }
        toolbox.worksite.note_confinement(command, confinement)?;
    }
    if let Effect::Read(place) | Effect::Write { place, .. } = &step.effect {
        toolbox.worksite.sandbox().show_to_commands(&place.real);
    }

    let share = (batch_budget(&caller.model) / caller.calls_in_reply).max(MIN_SHARE_BYTES);
    let max_bytes = result_budget(&caller.model).min(share);
    let (context, mode, takes_images) = (caller.context(), caller.mode(), caller.model.takes_images());
    let run = Run { toolbox, context, id: &step.id, mode, confinement, max_bytes, takes_images };
    let mut output = match caller.dispatch.openings.attend(&step.id, confinement, step.action.run(run)).await?? {
        Yield::Output(output) => output,
        Yield::Helper(request) => caller.helpers.report(&step.id, request).await?,
    };
    output.text = head_and_tail(&output.text, max_bytes + NOTE_BYTES).into_owned();
    let fitted = fit_images(output.images).await;
    output.images = fitted.images;
    output.text.extend(fitted.notes.iter().map(|note| format!("\n{note}")));
    step.note.iter().for_each(|note| append(&mut output, note));
    add_instructions(caller, step, &mut output);
    Ok(output)
}

/// A folder's own `AGENTS.md` arrives with the first file in it that the main agent touches.
fn add_instructions(caller: &Caller<'_>, step: &Step, output: &mut Output) {
    if let (Effect::Read(place) | Effect::Write { place, .. }, true) = (&step.effect, caller.is_main())
        && let Some(instructions) = caller.dispatch.project.instructions.lock().nested(&place.real)
    {
        append(output, &format!("Instructions for this folder:\n\n{instructions}"));
    }
}

async fn run_writing_post_hooks(caller: &Caller<'_>, step: &Step, output: &mut Output) -> Flow {
    let own_writes = OwnWrites::before_hook(caller.context());
    let ran = run_post_hooks(caller, step, output).await;
    if let Some(note) = own_writes.after_hook(caller.context()) {
        append(output, &note);
    }
    ran
}

async fn run_post_hooks(caller: &Caller<'_>, step: &Step, output: &mut Output) -> Flow {
    let (call, text) = (step.for_hooks(), output.text.clone());
    let failure = output.is_error.then_some(Occasion::PostToolUseFailure { call, error: &text });
    for occasion in [Some(Occasion::PostToolUse { call, output: &text }), failure].into_iter().flatten() {
        let outcome = caller.hook(occasion).await?;
        if let Some(updated) = outcome.updated_output {
            output.text = updated;
        }
        if outcome.decision == Some(Decision::Deny) {
            append(output, &format!("A hook objects: {}", outcome.reason));
        }
        if !outcome.context.is_empty() {
            append(output, &outcome.context);
        }
    }
    Ok(())
}

pub(super) fn append(output: &mut Output, note: &str) {
    output.text += &format!("\n\n{}", prompt::reminder(note));
}
