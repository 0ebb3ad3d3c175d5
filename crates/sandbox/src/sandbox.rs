//! One session's sandbox, as the engine sees it.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, HostPattern, TaskSummary, Tier};
use signoff_workspace::Witness;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio_util::sync::CancellationToken;

use crate::launch::{Kind, Running};
use crate::scratch::Scratch;
use crate::session::Session;
use crate::tasks::{self, MAX_RUNNING, Task};
use crate::{Finished, HostRequest, Job, Policy, SandboxError, TaskOutput};

/// Dropping the last clone ends every background task.
#[derive(Clone)]
pub struct Sandbox {
    pub(crate) session: Arc<Session>,
    tasks: Arc<Mutex<Vec<Task>>>,
}

impl Sandbox {
    pub fn new(policy: Policy) -> Self {
        Self::of(Session::new(policy))
    }

    pub(crate) fn of(session: Session) -> Self {
        Self { session: Arc::new(session), tasks: Arc::default() }
    }

    /// Blocks for the canary, the first time.
    pub fn tier(&self) -> Tier {
        self.session.tier()
    }

    /// What this tier does not cover, and how to get a better one. Blocks.
    pub fn gaps(&self) -> Vec<String> {
        self.session.gaps()
    }

    /// From now on, `witness` hears of what commands write.
    pub fn report_writes_to(&self, witness: Witness) {
        _ = self.session.witness.set(witness);
    }

    /// Whether a command that is run so can be expected to be witnessed.
    pub fn witnesses(&self, confinement: Confinement) -> bool {
        self.session.can_witness() && (confinement != Confinement::Unconfined || rustix::process::geteuid().is_root())
    }

    /// Dropping the future ends the command, and what must follow a command is still done.
    pub async fn run(
        &self,
        job: Job,
        show_output: &mut (dyn FnMut(&str) + Send),
        cancel: &CancellationToken,
    ) -> Result<Finished, SandboxError> {
        let running = self.launch(job, Kind::Foreground).await?;
        let finished = tokio::select! {
            finished = running.wait() => finished,
            finished = async { cancel.cancelled().await; running.kill().await } => finished,
            never = running.stream(show_output) => match never {},
        };
        running.flush(show_output);
        Ok(Finished { output: running.take_excerpt(), ..finished })
    }

    /// Returns the task's id. The user can reach `expose_ports` on the host's loopback for as long as it runs.
    pub async fn start_task(&self, job: Job, expose_ports: &[u16]) -> Result<String, SandboxError> {
        if self.tasks_where(Task::is_running).len() >= MAX_RUNNING {
            return Err(SandboxError::TooManyTasks);
        }
        let running = self.launch(job.clone(), Kind::Task { expose: expose_ports.into() }).await?;
        let mut tasks = self.tasks.lock();
        let id = format!("bg-{}", tasks.len() + 1);
        tasks.push(Task { id: id.clone(), job, running });
        Ok(id)
    }

    pub fn task_output(&self, id: &str) -> Result<TaskOutput, SandboxError> {
        Ok(tasks::find(&self.tasks.lock(), id)?.read())
    }

    pub async fn kill_task(&self, id: &str) -> Result<TaskOutput, SandboxError> {
        let task = tasks::find(&self.tasks.lock(), id)?;
        task.running.kill().await;
        Ok(task.read())
    }

    pub fn tasks(&self) -> Vec<TaskSummary> {
        self.tasks.lock().iter().map(Task::summary).collect()
    }

    pub fn has_writing_tasks(&self) -> bool {
        self.tasks.lock().iter().any(Task::is_writing)
    }

    /// Returns their ids.
    pub async fn kill_writing_tasks(&self) -> Vec<String> {
        let writing = self.tasks_where(Task::is_writing);
        writing.iter().for_each(|task| task.running.stop());
        for task in &writing {
            task.running.wait().await;
        }
        writing.into_iter().map(|task| task.id).collect()
    }

    /// Applies from the next command on, as do the other grants.
    pub fn grant(&self, folder: &Path, writable: bool) {
        let mut grants = self.session.grants.lock();
        if writable { &mut grants.writable } else { &mut grants.readable }.push(folder.into());
    }

    /// For a file outside what its commands can write to.
    pub fn hide(&self, file: &Path) {
        self.session.grants.lock().hidden.push(file.into());
    }

    pub fn allow_port(&self, port: u16) {
        self.session.grants.lock().ports.push(port);
    }

    /// This one applies at once.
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

    pub fn allow_env_file(&self, path: &Path) {
        self.session.grants.lock().env_files.push(path.into());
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
        let tasks = self.tasks_where(Task::is_running);
        tasks.iter().for_each(|task| task.running.stop());
        for task in &tasks {
            task.running.wait().await;
        }
        self.settle().await;
        let session = self.session.clone();
        let _ = tokio::task::spawn_blocking(move || session.clear()).await;
    }

    async fn launch(&self, job: Job, kind: Kind) -> Result<Running, SandboxError> {
        let session = self.session.clone();
        let turn = match kind {
            Kind::Foreground => Some(session.foreground.clone().read_owned().await),
            Kind::Task { .. } => None,
        };
        tokio::task::spawn_blocking(move || Running::launch(session, job, kind, turn))
            .await
            .map_err(io::Error::other)?
    }

    fn tasks_where(&self, wanted: fn(&Task) -> bool) -> Vec<Task> {
        self.tasks.lock().iter().filter(|task| wanted(task)).cloned().collect()
    }
}
