//! What each command of a front end does.

use std::sync::Arc;

use signoff_protocol::{Command, Event, Mode, Refusal, RefusalCode, Task};

use super::control::Session;
use super::open::NO_PLAN_TO_BUILD;
use super::parts::Parts;
use super::{answers, drafts, rewind};
use crate::input::Input;
use crate::models::find_model;
use crate::policy::mode_after_approval;
use crate::queries::store_refusal;

pub(super) async fn carry_out(session: &Arc<Session>, command: Command) -> Result<(), Refusal> {
    if session.is_closed() {
        return Err(Refusal::failed("the session is closed; open it again"));
    }
    let parts @ Parts { settings, journal, worksite, models, checks, .. } = &session.parts;
    match command {
        Command::UserMessage { text, images } => session.take_message(Input::new(text, images)?),
        Command::Continue => session.take_up(),
        Command::Interrupt => {
            session.interrupt();
            Ok(())
        }
        Command::SetMode { mode } => set_mode(parts, mode, session.is_running()).await,
        Command::SetModel { model } => {
            let model = find_model(settings, Some(&model)).await?;
            Ok(models.switch(&mut journal.lock(), model)?)
        }
        Command::ApprovalResponse { request_id, response } => answers::take_answer(parts, request_id, response),
        Command::PlanResponse { request_id, response } => {
            answers::take_plan_response(parts, request_id, response).await
        }
        Command::DraftResponse { request_id, response } => drafts::take_response(parts, request_id, response),
        Command::OpenDraft { draft_id, response } => drafts::open(session, draft_id, response),
        Command::KeepChallengeTests => drafts::keep_tests(session),
        Command::DraftPlan { task } => session.start(Task::Architect, Some(Input::new(task, Vec::new())?)),
        Command::ApplyPlan { plan, mode } => {
            session.start(Task::Apply { plan: Box::new(plan), mode: mode_after_approval(mode)? }, None)
        }
        Command::RunShell { command } => session.start(Task::Shell { command }, None),
        Command::Compact { focus } => session.start(Task::Compact { focus }, None),
        Command::Undo { receipt, token, except } => rewind::undo(session, receipt, token, except).await,
        Command::Redo { token } => rewind::redo(session, token).await,
        Command::SkipUndo { token } => rewind::skip_undo(parts, token).await,
        Command::Rewind { turn, conversation, files } => rewind::rewind(session, turn, conversation, files).await,
        Command::SkipCheck => checks.skip_running(),
        Command::KillTask { task_id } => {
            worksite.tools.tasks.kill(&task_id).await.map_err(|error| Refusal::new(RefusalCode::NotFound, error))?;
            Ok(journal.remind(&format!("The user ended the background task {task_id}."))?)
        }
        Command::ForgetMemory { memory_id } => worksite.tools.memories.forget(memory_id).map_err(store_refusal),
    }
}

async fn set_mode(Parts { journal, worksite, .. }: &Parts, mode: Mode, is_running: bool) -> Result<(), Refusal> {
    {
        let mut journal = journal.lock();
        if mode == Mode::Build && journal.state.contract.is_none() {
            return Err(Refusal::invalid(NO_PLAN_TO_BUILD));
        }
        if mode == journal.state.mode {
            return Ok(());
        }
        if mode == Mode::Draft
            && journal.state.turn.as_ref().is_some_and(|turn| !turn.drafting.is_apart())
            && is_running
        {
            let why =
                "this turn works in your files, so draft mode can start only with the next; wait, or interrupt it";
            return Err(Refusal::new(RefusalCode::Busy, why));
        }
        journal.record(Event::ModeChanged { mode })?;
        journal.withdraw_question_about_a_call()?;
    }
    if mode.is_read_only() {
        let ended = worksite.tools.tasks.kill_writers().await;
        if !ended.is_empty() {
            journal.inform(format!("Ended {}, which could change the workspace.", ended.join(", ")))?;
        }
    }
    Ok(())
}
