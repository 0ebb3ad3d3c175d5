//! A command from its start to the end of what must follow it. The same for foreground commands and tasks.
//!
//! Each is watched by a task of its own, so the clean-up happens even if nobody waits for the result.

use std::convert::Infallible;
use std::io;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use signoff_protocol::Confinement;
use signoff_proxy::Pass;
use signoff_workspace::Witness;
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::sync::{Notify, OwnedRwLockReadGuard, SetOnce};
use tokio::task::JoinSet;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::keeper::Leftovers;
use crate::limits::{LOOK_INTERVAL, Limits, Watchdog};
use crate::output::Output;
use crate::program::pending_bytes;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::setup::{Leaves, Setup};
use crate::tasks::KILLED;
use crate::{Finished, Job, Process, SandboxError, denial};

/// Linux takes no longer argument.
pub(crate) const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;
/// Between updates of live output: smooth to the eye, and no flood of events.
const LIVE_INTERVAL: Duration = Duration::from_millis(50);
/// What a pipe holds.
const READ_BYTES: usize = 64 << 10;

pub(crate) enum Kind {
    Foreground,
    Task { expose: Vec<u16> },
}

/// Dropping the last clone ends the command.
#[derive(Clone)]
pub(crate) struct Running {
    shared: Arc<Shared>,
    _stop_on_drop: Arc<DropGuard>,
}

struct Shared {
    output: Mutex<Output>,
    has_output: Notify,
    stop: CancellationToken,
    pass: Option<Arc<Pass>>,
    /// Without its output, which is taken separately.
    finished: SetOnce<Finished>,
}

impl Running {
    /// Blocks. `turn` is held until the command has been cleaned up after.
    pub fn launch(
        session: Arc<Session>,
        job: Job,
        kind: Kind,
        turn: Option<OwnedRwLockReadGuard<()>>,
    ) -> Result<Self, SandboxError> {
        if job.command.len() > MAX_COMMAND_BYTES {
            return Err(SandboxError::TooLong(job.command.len()));
        }
        if job.command.contains('\0') {
            return Err(SandboxError::Nul);
        }
        let scratch = session.scratch()?;
        let mut started = match start(&session, &scratch, &job, &kind) {
            Err(SandboxError::Overlay(_)) => {
                session.lacks_overlay.store(true, Ordering::Relaxed);
                start(&session, &scratch, &job, &kind)
            }
            started => started,
        }?;
        let output = Mutex::new(Output::new(scratch.output(), std::mem::take(&mut started.setup.redactor)));
        let (has_output, stop, finished) = Default::default();
        let shared = Arc::new(Shared { output, has_output, stop, pass: started.pass(), finished });
        let running = Self { _stop_on_drop: Arc::new(shared.stop.clone().drop_guard()), shared: shared.clone() };

        tokio::spawn(async move {
            let timeout = matches!(kind, Kind::Foreground).then_some(job.timeout);
            let ended = started.watch(&shared, timeout, session.policy.limits).await;
            let output = shared.output.lock().excerpt();
            let finished = Finished { output, ..ended.clone() };
            let tidy = move || crate::aftermath::tidy(&session, &scratch, &job, &kind, started.setup, finished);
            let finished = tokio::task::spawn_blocking(tidy).await.unwrap_or(ended);
            let _ = shared.finished.set(Finished { output: String::new(), ..finished });
            drop(turn);
        });
        Ok(running)
    }

    pub fn finished(&self) -> Option<Finished> {
        self.shared.finished.get().cloned()
    }

    pub async fn wait(&self) -> Finished {
        self.shared.finished.wait().await.clone()
    }

    pub fn stop(&self) {
        self.shared.stop.cancel();
    }

    pub async fn kill(&self) -> Finished {
        self.stop();
        self.wait().await
    }

    /// What the proxy has refused since the last time that this was asked.
    pub fn take_obstacles(&self) -> Vec<String> {
        self.shared.pass.iter().flat_map(|pass| denial::obstacles(pass)).collect()
    }

    pub fn take_excerpt(&self) -> String {
        self.shared.output.lock().take_excerpt()
    }

    pub async fn stream(&self, show: &mut (dyn FnMut(&str) + Send)) -> Infallible {
        loop {
            self.shared.has_output.notified().await;
            self.flush(show);
            tokio::time::sleep(LIVE_INTERVAL).await;
        }
    }

    pub fn flush(&self, show: &mut (dyn FnMut(&str) + Send)) {
        let text = self.shared.output.lock().take_live();
        if !text.is_empty() {
            show(&text);
        }
    }
}

struct Started {
    process: Process,
    pipe: pipe::Receiver,
    helpers: JoinSet<()>,
    setup: Setup,
}

fn start(session: &Session, scratch: &Scratch, job: &Job, kind: &Kind) -> Result<Started, SandboxError> {
    let (leftovers, exposed) = match kind {
        Kind::Foreground => (Leftovers::End, &[][..]),
        Kind::Task { expose } => (Leftovers::Linger, &expose[..]),
    };
    if exposed.contains(&0) {
        return Err(SandboxError::Expose { port: 0, reason: "ports run from 1 to 65535".into() });
    }
    if job.confinement != Confinement::ReadOnly {
        session.discard_kept_output();
    }
    let mut setup = Setup::new(session, scratch, job, exposed)?;
    let witness = session.witness.get().filter(|_| job.confinement != Confinement::ReadOnly).and_then(Witness::attend);
    setup.attendance = Leaves(witness.clone());
    if let Some(witness) = witness.as_ref().filter(|_| !session.can_witness()) {
        witness.lose_sight()?;
    }
    let witness = witness.filter(|_| session.can_witness());
    if let Some(view) = &mut setup.view {
        view.witness.clone_from(&witness);
    }
    let confined = session.backend().zip(setup.view.as_ref());
    let mut shell =
        confined.map_or_else(|| Command::new(crate::process::shell()), |(backend, view)| backend.shell(view));

    let (reader, writer) = io::pipe()?;
    shell.args(["-c", "--", &job.command]).current_dir(&session.policy.workspace);
    shell.stdin(Stdio::null()).stdout(writer.try_clone()?).stderr(writer);
    session.policy.hiding.withhold_variables(&mut shell);
    session.policy.exports.apply(&mut shell, &setup.variables);
    Watchdog::prepare(&mut shell, session.policy.limits);

    let (pipe, mut helpers) = (pipe::Receiver::from_owned_fd(reader.into())?, JoinSet::new());
    let process = match (confined, &witness) {
        (Some((backend, view)), _) => backend.start(shell, view, leftovers, &mut helpers)?,
        #[cfg(target_os = "linux")]
        (None, Some(witness)) => crate::linux::start_unconfined(shell, leftovers, witness)?,
        (None, _) => Process::start(shell, leftovers, ())?,
    };
    let mut started = Started { process, pipe, helpers, setup };
    if let Some((listener, pass)) = started.setup.listener.take().zip(started.pass()) {
        started.helpers.spawn(listener.serve(pass));
    }
    Ok(started)
}

/// Returns when the command has had its time, or with the limit that it has passed.
async fn until_limit(watchdog: &Arc<Mutex<Watchdog>>, timeout: Option<Duration>, pass: Option<&Pass>) -> Finished {
    let (mut left, mut last_look) = (timeout.unwrap_or(Duration::MAX), Instant::now());
    while !left.is_zero() {
        tokio::time::sleep(left.min(LOOK_INTERVAL)).await;
        let watchdog = watchdog.clone();
        if let Ok(Some(excess)) = tokio::task::spawn_blocking(move || watchdog.lock().look()).await {
            return Finished { exit_code: Some(KILLED), denial: Some(excess), ..Finished::default() };
        }
        // The time that a person takes to answer is not the command's.
        let spent = std::mem::replace(&mut last_look, Instant::now()).elapsed();
        if !pass.is_some_and(Pass::is_waiting_for_a_person) {
            left = left.saturating_sub(spent);
        }
    }
    Finished { timed_out: timeout, ..Finished::default() }
}

impl Started {
    fn pass(&self) -> Option<Arc<Pass>> {
        Some(self.setup.view.as_ref()?.exit.as_ref()?.pass.clone())
    }

    async fn watch(&mut self, shared: &Shared, timeout: Option<Duration>, limits: Limits) -> Finished {
        let Self { process, pipe, helpers, .. } = self;
        let watchdog = Arc::new(Mutex::new(Watchdog::new(process.keeper.id(), limits)));
        let read = async {
            let mut bytes = Vec::with_capacity(READ_BYTES);
            while let Ok(1..) = pipe.read_buf(&mut bytes).await {
                shared.output.lock().push(&bytes, false);
                shared.has_output.notify_one();
                bytes.clear();
                // A flood must not keep the runtime's other work waiting.
                tokio::task::yield_now().await;
            }
            std::future::pending::<Infallible>().await
        };
        let end = async {
            let cut_short = tokio::select! {
                code = process.wait() => return Finished { exit_code: code.ok(), ..Finished::default() },
                limited = until_limit(&watchdog, timeout, shared.pass.as_deref()) => limited,
                () = shared.stop.cancelled() => Finished::default(),
            };
            let _ = process.kill().await;
            cut_short
        };
        let mut finished = tokio::select! {
            finished = end => finished,
            never = read => match never {},
        };
        shared.output.lock().push(&pending_bytes(pipe), true);
        helpers.shutdown().await;
        finished.notes.extend(watchdog.lock().finish());
        finished
    }
}
