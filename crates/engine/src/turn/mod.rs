//! Starting, steering and stopping turns. One runs at a time, in a task of its own.

mod ending;
mod init;
mod user_command;
mod work;

use std::collections::VecDeque;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::MutexGuard;
use signoff_protocol::{ErrorCode, Event, Outcome, Refusal, RefusalCode, Task};
use tokio_util::sync::CancellationToken;

use crate::halt::{Flow, Halt};
use crate::input::Input;
use crate::session::Session;

/// More than anyone types during one step.
const MAX_STEERING: usize = 32;

#[derive(Default)]
pub(crate) struct Control {
    pub closed: bool,
    running: Option<Running>,
    /// Undo or a rewind is under way.
    held: bool,
    steering: VecDeque<Input>,
}

#[derive(Clone, Default)]
struct Running {
    cancel: CancellationToken,
    ended: CancellationToken,
}

/// How a turn's task comes by its turn.
enum Start {
    New(Option<Input>),
    /// The log holds one that an earlier process left unfinished.
    Resumed,
    /// A new one, with nothing new said.
    Again,
}

impl Control {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    fn require_idle(&self) -> Result<(), Refusal> {
        match (self.is_running(), self.held) {
            (false, false) => Ok(()),
            (true, _) => Err(Refusal::new(RefusalCode::Busy, "a turn is running; wait for it, or interrupt it")),
            (_, true) => Err(Refusal::new(RefusalCode::Busy, "files are being restored; try again in a moment")),
        }
    }
}

/// Keeps turns from starting for as long as it lives.
pub(crate) struct Idle<'a>(&'a Session);

impl Drop for Idle<'_> {
    fn drop(&mut self) {
        self.0.control.lock().held = false;
    }
}

impl Session {
    /// A message starts a turn, or steers the one that is running or was left unfinished.
    pub fn hear(self: &Arc<Self>, input: Input) -> Result<(), Refusal> {
        if input.is_init() {
            return self.start(Task::Init, Some(input));
        }
        let mut control = self.control.lock();
        if control.steering.len() == MAX_STEERING {
            return Err(Refusal::new(RefusalCode::Busy, "too many messages are waiting; wait, or interrupt the turn"));
        }
        if !control.is_running() {
            control.require_idle()?;
            if !self.has_turn_to_resume() {
                return Ok(self.begin(&mut control, Task::Chat, Start::New(Some(input)))?);
            }
            self.spawn(&mut control, Start::Resumed);
        }
        control.steering.push_back(input);
        Ok(())
    }

    pub fn start(self: &Arc<Self>, task: Task, input: Option<Input>) -> Result<(), Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        Ok(self.begin(&mut control, task, Start::New(input))?)
    }

    pub fn take_up(self: &Arc<Self>) -> Result<(), Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        if self.has_turn_to_resume() {
            self.spawn(&mut control, Start::Resumed);
            return Ok(());
        }
        if self.read(|state| state.history.messages().is_empty()) {
            return Err(Refusal::invalid("there is nothing to continue; give a prompt"));
        }
        Ok(self.begin(&mut control, Task::Chat, Start::Again)?)
    }

    pub fn interrupt(&self) {
        self.control.lock().running.iter().for_each(|running| running.cancel.cancel());
    }

    pub fn hold_idle(&self) -> Result<Idle<'_>, Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        control.held = true;
        Ok(Idle(self))
    }

    /// Says whether this was the first call.
    pub async fn stop_for_good(&self) -> bool {
        let (was_closed, running) = {
            let mut control = self.control.lock();
            (std::mem::replace(&mut control.closed, true), control.running.clone())
        };
        if let Some(running) = running {
            running.cancel.cancel();
            running.ended.cancelled().await;
        }
        !was_closed
    }

    /// Adds what the user said meanwhile to the conversation, and says whether there was anything.
    pub async fn take_steering(&self) -> Flow<bool> {
        let mut heard = false;
        // It leaves the queue only once it is in the log, so an interrupt cannot lose it.
        while let Some(input) = { self.control.lock().steering.front().cloned() } {
            let received = self.receive(input).await;
            self.control.lock().steering.pop_front();
            match received {
                Ok(()) => heard = true,
                Err(halt) if halt.is_refused_input() => self.warn(halt.message())?,
                Err(halt) => return Err(halt),
            }
        }
        Ok(heard)
    }

    /// The user's own command is never run a second time, and an unfinished compaction has changed nothing.
    fn has_turn_to_resume(&self) -> bool {
        self.read(|state| {
            state.turn.as_ref().is_some_and(|turn| !matches!(turn.task, Task::Shell { .. } | Task::Compact { .. }))
        })
    }

    fn begin(self: &Arc<Self>, control: &mut Control, task: Task, start: Start) -> Flow {
        self.close_abandoned_turn()?;
        self.record(Event::TurnStarted { task })?;
        self.spawn(control, start);
        Ok(())
    }

    fn spawn(self: &Arc<Self>, control: &mut Control, start: Start) {
        let (session, running) = (self.clone(), control.running.insert(Running::default()).clone());
        tokio::spawn(async move {
            let _ended = running.ended.drop_guard();
            let work = Box::pin(AssertUnwindSafe(session.work(start)).catch_unwind());
            let worked = match running.cancel.run_until_cancelled(work).await {
                Some(Ok(worked)) => worked,
                Some(Err(_)) => Err(Halt::failed(ErrorCode::Internal, "Signoff has a bug; the session is intact")),
                None => Err(Outcome::Interrupted.into()),
            };
            let is_parked = session.is_closed() && session.read(|state| state.open_request().is_some());
            let ending = if is_parked { None } else { Some(session.wind_down(worked).await) };

            // Whoever hears that the turn has finished must find the session idle, or in the next turn.
            let mut control = session.control.lock();
            ending.into_iter().for_each(|ending| session.finish_turn(ending));
            control.running = None;
            session.start_on_leftover(&mut control);
        });
    }

    fn start_on_leftover(self: &Arc<Self>, control: &mut MutexGuard<'_, Control>) {
        if !control.closed
            && let Some(input) = control.steering.pop_front()
            && let Err(halt) = self.begin(control, Task::Chat, Start::New(Some(input)))
        {
            control.steering.clear();
            halt.fault.into_iter().for_each(|fault| self.announce(fault.into_event(false)));
        }
    }
}
