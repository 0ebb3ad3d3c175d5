//! Starting a command in the sandbox, and cleaning up after it. Whoever starts one watches it in between.

use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;
use signoff_protocol::Confinement;
use signoff_proxy::Pass;
use signoff_workspace::Witness;
use tokio::net::unix::pipe;
use tokio::sync::{OwnedRwLockReadGuard, RwLock};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

use crate::keeper::Leftovers;
use crate::limits::{Ceiling, Watchdog};
use crate::process::Shell;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::setup::{Leaves, Setup};
use crate::{Finished, Foresight, Job, Kind, Process, Redactor, SandboxError, aftermath, denial};

/// Linux takes no longer argument.
const MAX_COMMAND_BYTES: usize = (128 << 10) - 1;

/// While a command's is held, the sandbox does not count as settled or shut down.
pub type Share = OwnedRwLockReadGuard<()>;

/// The background tasks of one sandbox.
#[derive(Default)]
pub(crate) struct Background {
    shares: Arc<RwLock<()>>,
    stop: Mutex<CancellationToken>,
}

impl Background {
    /// Ends them, and waits until they have been cleaned up after.
    pub async fn end(&self) {
        self.stop.lock().cancel();
        let _none_runs = self.shares.write().await;
        *self.stop.lock() = CancellationToken::new();
    }
}

/// A command that is ready to start.
pub struct Launch {
    session: Arc<Session>,
    job: Job,
    kind: Kind,
    stop: CancellationToken,
    share: Share,
    foresight: Option<Arc<Foresight>>,
}

/// A command that runs. [`Self::clean_up`] must follow its end.
pub struct Started {
    pub process: Process,
    /// Both of its streams, in order.
    pub pipe: pipe::Receiver,
    /// Cancelled when the command is to be ended, as a task is when its sandbox is shut down.
    pub stop: CancellationToken,
    launch: Launch,
    scratch: Arc<Scratch>,
    helpers: JoinSet<()>,
    setup: Setup,
}

/// What the proxy knows of one command.
pub struct Egress(Option<Arc<Pass>>);

impl Egress {
    /// What it has refused since the last time that this was asked.
    pub fn take_obstacles(&self) -> Vec<String> {
        self.0.iter().flat_map(|pass| denial::obstacles(pass)).collect()
    }

    pub fn is_waiting_for_a_person(&self) -> bool {
        self.0.as_deref().is_some_and(Pass::is_waiting_for_a_person)
    }
}

impl Launch {
    pub(crate) async fn new(
        session: Arc<Session>,
        background: &Background,
        job: Job,
        kind: Kind,
        foresight: Option<Arc<Foresight>>,
    ) -> Self {
        let (commands, stop) = match kind {
            Kind::Foreground => (&session.foreground, CancellationToken::new()),
            Kind::Task { .. } => (&background.shares, background.stop.lock().child_token()),
        };
        let share = commands.clone().read_owned().await;
        Self { session, job, kind, stop, share, foresight }
    }

    /// Blocks.
    pub fn start(mut self) -> Result<Started, SandboxError> {
        let foreseen = self.foresight.take().and_then(|it| it.take(&self.job.command, self.job.confinement));
        let Self { session, job, kind, .. } = &self;
        if job.command.len() > MAX_COMMAND_BYTES {
            return Err(SandboxError::TooLong { bytes: job.command.len(), limit: MAX_COMMAND_BYTES });
        }
        if job.command.contains('\0') {
            return Err(SandboxError::Nul);
        }
        let scratch = session.scratch()?;
        let Spawned { process, pipe, helpers, setup } = match spawn(session, &scratch, job, kind, foreseen) {
            Err(SandboxError::Overlay(_)) => {
                session.lacks_overlay.store(true, Ordering::Relaxed);
                spawn(session, &scratch, job, kind, None)
            }
            spawned => spawned,
        }?;
        Ok(Started { process, pipe, stop: self.stop.clone(), launch: self, scratch, helpers, setup })
    }
}

impl Started {
    /// Where long output is to be saved.
    pub fn output_folder(&self) -> PathBuf {
        self.scratch.output()
    }

    /// All of its output must pass through this.
    pub fn take_redactor(&mut self) -> Redactor {
        std::mem::take(&mut self.setup.redactor)
    }

    pub fn egress(&self) -> Egress {
        Egress(pass_of(&self.setup))
    }

    pub fn watchdog(&self) -> Watchdog {
        Watchdog::new(self.process.keeper.id(), self.launch.session.policy.limits)
    }

    /// Puts back what is protected, and adds to `ended` what part the sandbox played.
    pub async fn clean_up(self, ended: Finished) -> (Finished, Share) {
        let Self { launch: Launch { session, job, kind, share, .. }, process, scratch, mut helpers, setup, .. } = self;
        process.release();
        helpers.shutdown().await;
        let untidied = ended.clone();
        let tidy = move || aftermath::tidy(&session, &scratch, &job, &kind, setup, ended);
        (tokio::task::spawn_blocking(tidy).await.unwrap_or(untidied), share)
    }
}

struct Spawned {
    process: Process,
    pipe: pipe::Receiver,
    helpers: JoinSet<()>,
    setup: Setup,
}

fn pass_of(setup: &Setup) -> Option<Arc<Pass>> {
    Some(setup.view.as_ref()?.exit.as_ref()?.pass.clone())
}

fn spawn(
    session: &Session,
    scratch: &Scratch,
    job: &Job,
    kind: &Kind,
    foreseen: Option<Setup>,
) -> Result<Spawned, SandboxError> {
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
    let foreseen = foreseen.filter(|_| exposed.is_empty());
    let mut setup = foreseen.map_or_else(|| Setup::new(session, scratch, job, exposed), Ok)?;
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
    let mut command =
        confined.map_or_else(|| Command::new(crate::process::shell()), |(backend, view)| backend.shell(view));
    command.args(["-c", "--", &job.command]).current_dir(&session.policy.workspace);
    command.env_clear().envs(std::env::vars_os());
    session.policy.hiding.withhold_variables(&mut command);
    session.policy.exports.apply(&mut command, &setup.variables);

    let ((reader, writer), ceiling) = (io::pipe()?, Ceiling::above(session.policy.limits));
    let shell = Shell { command, output: writer.into(), leftovers, ceiling };
    let (pipe, mut helpers) = (pipe::Receiver::from_owned_fd(reader.into())?, JoinSet::new());
    let process = match (confined, &witness) {
        (Some((backend, view)), _) => backend.start(shell, view, &mut helpers)?,
        #[cfg(target_os = "linux")]
        (None, Some(witness)) => crate::linux::start_unconfined(shell, witness)?,
        (None, _) => shell.start(())?,
    };
    if let Some((listener, pass)) = setup.listener.take().zip(pass_of(&setup)) {
        helpers.spawn(listener.serve(pass));
    }
    Ok(Spawned { process, pipe, helpers, setup })
}
