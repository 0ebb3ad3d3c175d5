//! One session's sandbox, as the engine sees it.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, HostPattern, Tier};
use signoff_secrets::{Grants, Secrets};
use signoff_workspace::Witness;
use tokio::sync::mpsc::UnboundedReceiver;

use crate::backend::Backend;
use crate::launch::Background;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::setup::Setup;
use crate::{Exports, Foresight, HostRequest, Job, Kind, Launch, Policy, hiding};

/// An idle keeper exits at once, unless somebody has stopped it.
const KEEPERS_EXIT: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub struct Sandbox {
    pub(crate) session: Arc<Session>,
    background: Arc<Background>,
    /// Of the command that is expected next.
    foresight: Arc<Mutex<Weak<Foresight>>>,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Self {
        Self::of(Session::new(policy))
    }

    pub(crate) fn of(session: Session) -> Self {
        Self { session: Arc::new(session), background: Arc::default(), foresight: Arc::default() }
    }

    pub fn secrets(&self) -> &Secrets {
        &self.session.policy.hiding.secrets
    }

    pub fn grants(&self) -> &Grants {
        &self.session.policy.grants
    }

    pub fn exports(&self) -> &Exports {
        &self.session.policy.exports
    }

    /// Blocks for the canary, the first time.
    pub fn tier(&self) -> Tier {
        self.session.tier()
    }

    /// What this tier does not cover, and how to get a better one. Blocks.
    pub fn gaps(&self) -> Vec<String> {
        let of_hiding = self.session.backend().map(|_| hiding::gaps(&self.session));
        [self.session.gaps(), of_hiding.unwrap_or_default()].concat()
    }

    /// From now on, `witness` hears of what commands write.
    pub fn report_writes_to(&self, witness: Witness) {
        _ = self.session.witness.set(witness);
    }

    /// Whether a command that is run so can be expected to be witnessed.
    pub fn witnesses(&self, confinement: Confinement) -> bool {
        self.session.can_witness() && (confinement != Confinement::Unconfined || rustix::process::geteuid().is_root())
    }

    /// Begins to set up a command that is about to be launched. A draft's setup takes its mount, so it is not begun early.
    pub fn foresee(&self, command: &str, confinement: Confinement) -> Option<Arc<Foresight>> {
        let session = Some(self.session.clone()).filter(|session| session.draft.is_none())?;
        let job = Job { command: command.to_owned(), confinement, timeout: Duration::ZERO };
        let share = session.foreground.clone().try_read_owned().ok()?;
        let set_up = move || {
            let _keeps_the_scratch_folder = share;
            // A failure shows when it is tried again, at the launch.
            Setup::new(&session, &*session.scratch().ok()?, &job, &[]).ok()
        };
        let foresight = Arc::new(Foresight::start(command, confinement, set_up));
        *self.foresight.lock() = Arc::downgrade(&foresight);
        Some(foresight)
    }

    pub async fn launch(&self, job: Job, kind: Kind) -> Launch {
        let foresight = self.foresight.lock().upgrade();
        Launch::new(self.session.clone(), &self.background, job, kind, foresight).await
    }

    /// For a file outside what its commands can write to. It applies from the next command on.
    pub fn hide(&self, file: &Path) {
        self.session.hidden.lock().push(file.into());
    }

    /// It applies at once, in every draft too.
    pub fn allow_host(&self, host: HostPattern) {
        self.session.proxy.open(host);
    }

    /// What network commands may reach besides the open hosts and the registries, in place of the last such list.
    pub fn set_planned_hosts(&self, hosts: Vec<HostPattern>) {
        self.session.proxy.set_planned(hosts);
    }

    /// For as long as the receiver is kept, a network command that wants a closed host waits for an answer.
    pub fn host_requests(&self) -> UnboundedReceiver<HostRequest> {
        self.session.proxy.requests()
    }

    /// By any command, task or draft, since the last time that it was asked.
    pub fn take_reached_hosts(&self) -> Vec<String> {
        self.session.proxy.take_reached()
    }

    /// Signoff itself changed a protected file, so it is not to be put back.
    pub fn accept_protected(&self) {
        self.session.accept_protected();
    }

    /// The real tree changed, or checks are about to run.
    pub fn discard_kept_output(&self) {
        self.session.discard_kept_output();
    }

    /// Where long output is saved.
    pub fn output_folder(&self) -> PathBuf {
        self.session.policy.scratch.join(Scratch::OUTPUT)
    }

    /// Waits until the commands whose futures were dropped have ended and been cleaned up after.
    pub async fn settle(&self) {
        drop(self.session.foreground.write().await);
    }

    /// Ends every task, and deletes the temp folder and kept build output.
    pub async fn shut_down(&self) {
        self.background.end().await;
        self.settle().await;
        if let Some(mut keeper) = self.session.backend_in_use().and_then(Backend::dismiss_keeper) {
            // A container's first process may never collect it.
            let _ = tokio::time::timeout(KEEPERS_EXIT, keeper.wait()).await;
        }
        let session = self.session.clone();
        let _ = tokio::task::spawn_blocking(move || session.clear()).await;
    }
}
