//! Starting, steering and stopping turns. One runs at a time, in a task of its own.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures_util::FutureExt;
use parking_lot::Mutex;
use signoff_protocol::{ErrorCode, Event, Outcome, Refusal, RefusalCode, Task};
use tokio_util::sync::CancellationToken;

use super::parts::Parts;
use crate::halt::{Flow, Halt};
use crate::input::Input;
use crate::turn::{Start, close_abandoned_turn, record_end};

/// More than anyone types during one step.
const MAX_QUEUED: usize = 32;

pub(crate) struct Session {
    pub parts: Parts,
    pub opened: Instant,
    control: Mutex<Control>,
}

#[derive(Default)]
struct Control {
    is_closed: bool,
    running: Option<Running>,
    /// Undo or a rewind is under way.
    is_held: bool,
}

#[derive(Clone, Default)]
struct Running {
    cancel: CancellationToken,
    ended: CancellationToken,
    /// The messages that came after the user had stopped the turn. They are meant for the next one.
    sent_since_stop: usize,
}

impl Control {
    fn require_idle(&self) -> Result<(), Refusal> {
        match (self.running.is_some(), self.is_held) {
            (false, false) => Ok(()),
            (true, _) => Err(Refusal::new(RefusalCode::Busy, "a turn is running; wait for it, or interrupt it")),
            (_, true) => Err(Refusal::new(RefusalCode::Busy, "files are being restored; try again in a moment")),
        }
    }
}

/// Keeps turns from starting for as long as it lives.
pub(super) struct Idle<'a>(&'a Session);

impl Drop for Idle<'_> {
    fn drop(&mut self) {
        self.0.control.lock().is_held = false;
    }
}

impl Session {
    pub(super) fn new(parts: Parts) -> Arc<Self> {
        Arc::new(Self { parts, opened: Instant::now(), control: Mutex::default() })
    }

    pub fn is_closed(&self) -> bool {
        self.control.lock().is_closed
    }

    pub(super) fn is_running(&self) -> bool {
        self.control.lock().running.is_some()
    }

    /// A message starts a turn, or steers the one that is running or was left unfinished.
    pub(super) fn take_message(self: &Arc<Self>, input: Input) -> Result<(), Refusal> {
        if input.is_init() {
            return self.start(Task::Init, Some(input));
        }
        // The user's own command of that name comes first.
        if input.is_check() && self.parts.settings.current_library().skill("check").is_none_or(|skill| !skill.for_user)
        {
            self.parts.checks.require_some()?;
            return self.start(Task::Check, Some(input));
        }
        let (mut control, queued) = (self.control.lock(), self.queued());
        let is_idle = control.running.is_none();
        if is_idle {
            control.require_idle()?;
        } else if queued >= MAX_QUEUED {
            return Err(Refusal::new(RefusalCode::Busy, "too many messages are waiting; wait, or interrupt the turn"));
        }
        if is_idle && queued == 0 && !self.has_turn_to_resume() {
            return Ok(self.begin(&mut control, Task::Chat, Start::New(Some(input)))?);
        }
        self.parts.journal.record(Event::MessageQueued { text: input.text, images: input.images })?;
        if let Some(stopped) = control.running.as_mut().filter(|running| running.cancel.is_cancelled()) {
            stopped.sent_since_stop += 1;
        }
        if is_idle { self.go_on(&mut control) } else { Ok(()) }
    }

    pub(super) fn start(self: &Arc<Self>, task: Task, input: Option<Input>) -> Result<(), Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        Ok(self.begin(&mut control, task, Start::New(input))?)
    }

    pub(super) fn take_up(self: &Arc<Self>) -> Result<(), Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        self.go_on(&mut control)
    }

    pub(super) fn interrupt(&self) {
        if let Some(running) = &mut self.control.lock().running {
            running.cancel.cancel();
            running.sent_since_stop = 0;
        }
    }

    /// What was meant to steer a turn must not start another once the user has stopped it. Front ends hand it back.
    fn drop_queue_if_stopped(&self, control: &Control) -> Flow {
        let stopped = control.running.as_ref().filter(|running| running.cancel.is_cancelled() && !control.is_closed);
        let unwanted = stopped.map_or(0, |running| self.queued().saturating_sub(running.sent_since_stop));
        (0..unwanted).try_for_each(|_| self.parts.journal.record(Event::QueuedMessageDropped))
    }

    pub(super) fn hold_idle(&self) -> Result<Idle<'_>, Refusal> {
        let mut control = self.control.lock();
        control.require_idle()?;
        control.is_held = true;
        Ok(Idle(self))
    }

    /// Says whether this was the first call.
    pub(super) async fn stop_for_good(&self) -> bool {
        let (was_closed, running) = {
            let mut control = self.control.lock();
            (std::mem::replace(&mut control.is_closed, true), control.running.clone())
        };
        if let Some(running) = running {
            running.cancel.cancel();
            running.ended.cancelled().await;
        }
        !was_closed
    }

    fn queued(&self) -> usize {
        self.parts.journal.read(|state| state.queued.len())
    }

    fn has_turn_to_resume(&self) -> bool {
        self.parts.journal.read(|state| state.turn.as_ref().is_some_and(|turn| !turn.is_aside()))
    }

    fn go_on(self: &Arc<Self>, control: &mut Control) -> Result<(), Refusal> {
        if self.has_turn_to_resume() {
            self.spawn(control, Start::Resumed);
            return Ok(());
        }
        let start = match self.parts.journal.read(|state| state.history.messages().is_empty()) {
            _ if self.queued() > 0 => Start::Queued,
            true => return Err(Refusal::invalid("there is nothing to continue; give a prompt")),
            false => Start::Again,
        };
        Ok(self.begin(control, Task::Chat, start)?)
    }

    fn begin(self: &Arc<Self>, control: &mut Control, task: Task, start: Start) -> Flow {
        close_abandoned_turn(&self.parts.journal)?;
        self.parts.journal.record(Event::TurnStarted { task })?;
        self.spawn(control, start);
        Ok(())
    }

    fn spawn(self: &Arc<Self>, control: &mut Control, start: Start) {
        let (session, running) = (self.clone(), control.running.insert(Running::default()).clone());
        tokio::spawn(async move {
            let _ended = running.ended.drop_guard();
            let Parts { journal, turns, .. } = &session.parts;
            let (is_for_queued, queued_before) = (matches!(start, Start::Queued), session.queued());
            let work = Box::pin(AssertUnwindSafe(turns.run(start)).catch_unwind());
            let worked = match running.cancel.run_until_cancelled(work).await {
                Some(Ok(worked)) => worked,
                Some(Err(_)) => Err(Halt::failed(ErrorCode::Internal, "Signoff has a bug; the session is intact")),
                None => Err(Outcome::Interrupted.into()),
            };
            // A turn that failed before it took its message would fail so again, without end.
            let is_stuck =
                is_for_queued && worked.is_err() && !running.cancel.is_cancelled() && session.queued() >= queued_before;
            let is_parked = session.is_closed() && journal.read(|state| state.open_inquiry().is_some());
            let end = if is_parked { None } else { Some(turns.wind_down(worked).await) };

            // Whoever hears that the turn has finished must find the session idle, or in the next turn.
            let mut control = session.control.lock();
            let is_stuck = session.drop_queue_if_stopped(&control).is_err() || is_stuck;
            end.into_iter().for_each(|end| record_end(journal, end));
            control.running = None;
            if !control.is_closed
                && !is_stuck
                && session.queued() > 0
                && let Err(halt) = session.begin(&mut control, Task::Chat, Start::Queued)
            {
                halt.fault.into_iter().for_each(|fault| journal.announce(fault.into_event(false)));
            }
        });
    }
}
