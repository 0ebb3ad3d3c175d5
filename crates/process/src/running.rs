//! Watching a command from its start to the end of what must follow it. The same for foreground commands and tasks.
//!
//! Each is watched by a task of its own, so the clean-up happens even if nobody waits for the result.

use std::convert::Infallible;
use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use signoff_sandbox::{Egress, Finished, Job, KILLED, Kind, LOOK_INTERVAL, Sandbox, SandboxError, Started, Watchdog};
use tokio::io::AsyncReadExt;
use tokio::sync::{Notify, SetOnce};
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::output::Output;
use crate::program::pending_bytes;

/// Between updates of live output: smooth to the eye, and no flood of events.
const LIVE_INTERVAL: Duration = Duration::from_millis(50);
/// What a pipe holds.
const READ_BYTES: usize = 64 << 10;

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
    egress: Egress,
    /// Without its output, which is taken separately.
    finished: SetOnce<Finished>,
}

impl Running {
    pub async fn start(sandbox: &Sandbox, job: Job, kind: Kind) -> Result<Self, SandboxError> {
        let timeout = matches!(kind, Kind::Foreground).then_some(job.timeout);
        // A command's text may quote a file or a key, so only its length is logged.
        tracing::debug!(bytes = job.command.len(), confinement = ?job.confinement, ?timeout, "command starts");
        let launch = sandbox.launch(job, kind).await;
        // The watch begins on the same thread, so it begins even if this future has been dropped by then.
        let start = move || launch.start().map(|started| Self::watch(started, timeout));
        let running = tokio::task::spawn_blocking(start).await.map_err(io::Error::other)?;
        running.inspect_err(|error| tracing::warn!(%error, "command cannot start"))
    }

    fn watch(mut started: Started, timeout: Option<Duration>) -> Self {
        let shared = Arc::new(Shared {
            output: Mutex::new(Output::new(started.output_folder(), started.take_redactor())),
            has_output: Notify::new(),
            stop: started.stop.clone(),
            egress: started.egress(),
            finished: SetOnce::new(),
        });
        let running = Self { _stop_on_drop: Arc::new(shared.stop.clone().drop_guard()), shared: shared.clone() };
        let began = Instant::now();
        tokio::spawn(async move {
            let ended = until_ended(&mut started, &shared, timeout).await;
            let output = shared.output.lock().excerpt();
            let (finished, share) = started.clean_up(Finished { output, ..ended }).await;
            tracing::debug!(
                exit_code = finished.exit_code,
                timed_out = finished.timed_out.is_some(),
                stopped_by_sandbox = finished.denial.is_some(),
                put_back = finished.put_back.len(),
                took = ?began.elapsed(),
                "command ended"
            );
            let _ = shared.finished.set(Finished { output: String::new(), ..finished });
            drop(share);
        });
        running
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
        self.shared.egress.take_obstacles()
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

/// Returns when the command has had its time, or with the limit that it has passed.
async fn until_limit(watchdog: &Arc<Mutex<Watchdog>>, timeout: Option<Duration>, egress: &Egress) -> Finished {
    let (mut left, mut last_look) = (timeout.unwrap_or(Duration::MAX), Instant::now());
    while !left.is_zero() {
        tokio::time::sleep(left.min(LOOK_INTERVAL)).await;
        let watchdog = watchdog.clone();
        if let Ok(Some(excess)) = tokio::task::spawn_blocking(move || watchdog.lock().look()).await {
            return Finished { exit_code: Some(KILLED), denial: Some(excess), ..Finished::default() };
        }
        // The time that a person takes to answer is not the command's.
        let spent = std::mem::replace(&mut last_look, Instant::now()).elapsed();
        if !egress.is_waiting_for_a_person() {
            left = left.saturating_sub(spent);
        }
    }
    Finished { timed_out: timeout, ..Finished::default() }
}

async fn until_ended(started: &mut Started, shared: &Shared, timeout: Option<Duration>) -> Finished {
    let watchdog = Arc::new(Mutex::new(started.watchdog()));
    let Started { process, pipe, .. } = started;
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
            limited = until_limit(&watchdog, timeout, &shared.egress) => limited,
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
    if watchdog.lock().has_cgroup() {
        let _ = process.wait_for_keeper().await;
    }
    finished.notes.extend(watchdog.lock().finish());
    finished
}
