//! What each command of a front end does.

use std::sync::Arc;

use signoff_protocol::{Command, Event, Mode, Refusal, RefusalCode, Task};
use signoff_provider::Model;

use super::open::NO_PLAN_TO_BUILD;
use super::{Session, find_model};
use crate::halt::Flow;
use crate::input::Input;
use crate::ledger::Book;
use crate::queries::store_refusal;

impl Session {
    pub(super) async fn obey(self: &Arc<Self>, command: Command) -> Result<(), Refusal> {
        if self.is_closed() {
            return Err(Refusal::failed("the session is closed; open it again"));
        }
        match command {
            Command::UserMessage { text, images } => self.hear(Input::new(text, images)?),
            Command::Continue => self.take_up(),
            Command::Interrupt => {
                self.interrupt();
                Ok(())
            }
            Command::SetMode { mode } => self.set_mode(mode).await,
            Command::SetModel { model } => {
                let model = find_model(&self.settings, Some(&model)).await?;
                Ok(self.switch_model(&mut self.ledger.lock(), model)?)
            }
            Command::ApprovalResponse { request_id, response } => self.take_answer(request_id, response),
            Command::PlanResponse { request_id, response } => self.take_plan_response(request_id, response).await,
            Command::DraftPlan { task } => self.start(Task::Architect, Some(Input::new(task, Vec::new())?)),
            Command::ApplyPlan { plan, mode } => {
                self.start(Task::Apply { plan, mode: mode_after_approval(mode)? }, None)
            }
            Command::RunShell { command } => self.start(Task::Shell { command }, None),
            Command::Compact { focus } => self.start(Task::Compact { focus }, None),
            Command::Undo { receipt, token, except } => self.undo(receipt, token, except).await,
            Command::Redo { token } => self.redo(token).await,
            Command::SkipUndo { token } => self.skip_undo(token).await,
            Command::Rewind { turn, conversation, files } => self.rewind(turn, conversation, files).await,
            Command::SkipCheck => self.skip_check(),
            Command::KillTask { task_id } => {
                self.sandbox().kill_task(&task_id).await.map_err(|error| Refusal::new(RefusalCode::NotFound, error))?;
                Ok(self.remind(&format!("The user ended the background task {task_id}."))?)
            }
            Command::ForgetMemory { memory_id } => self.tools.memories.forget(memory_id).map_err(store_refusal),
        }
    }

    async fn set_mode(&self, mode: Mode) -> Result<(), Refusal> {
        {
            let mut book = self.ledger.lock();
            if mode == Mode::Build && book.state.contract.is_none() {
                return Err(Refusal::invalid(NO_PLAN_TO_BUILD));
            }
            if mode == book.state.mode {
                return Ok(());
            }
            book.record(Event::ModeChanged { mode })?;
            book.withdraw_question_about_a_call()?;
        }
        if mode.is_read_only() {
            let ended = self.sandbox().kill_writing_tasks().await;
            if !ended.is_empty() {
                self.inform(format!("Ended {}, which could change the workspace.", ended.join(", ")))?;
            }
        }
        Ok(())
    }

    /// The history is fitted to the new model just before its first request.
    pub fn switch_model(&self, book: &mut Book, model: Model) -> Flow {
        book.record(Event::ModelChanged { model: model.name().to_owned(), context_window: model.context_window() })?;
        *self.model.lock() = model;
        Ok(())
    }
}

pub(crate) fn mode_after_approval(mode: Option<Mode>) -> Result<Mode, Refusal> {
    match mode.unwrap_or(Mode::Build) {
        mode if Mode::AFTER_APPROVAL.contains(&mode) => Ok(mode),
        mode => {
            Err(Refusal::invalid(format!("a plan is built in build, ask, accept-edits or full mode, not in {mode}")))
        }
    }
}
