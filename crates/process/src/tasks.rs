//! Background tasks: commands that outlive their turn.

use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, TaskSummary};
use signoff_sandbox::{Finished, Job, KILLED, Kind, Sandbox, SandboxError, with_remarks};

use crate::running::Running;

/// A few servers and watchers are normal; more means that the model has lost track of them.
const MAX_RUNNING: usize = 16;

#[derive(Debug, thiserror::Error)]
pub enum TaskError {
    #[error("{MAX_RUNNING} background tasks are running, which is the limit; end one with shell_task_kill")]
    TooMany,
    #[error("there is no task `{id}`; {known}")]
    Unknown { id: String, known: String },
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
}

/// The tasks of one tree. They end when the last clone of this is dropped, or their sandbox is shut down.
#[derive(Clone, Default)]
pub struct Tasks(Arc<Mutex<Vec<Task>>>);

impl Tasks {
    /// Returns the task's id. The user can reach `expose_ports` on the host's loopback for as long as it runs.
    pub async fn start(&self, sandbox: &Sandbox, job: Job, expose_ports: &[u16]) -> Result<String, TaskError> {
        if self.those_that(Task::is_running).len() >= MAX_RUNNING {
            return Err(TaskError::TooMany);
        }
        let running = Running::start(sandbox, job.clone(), Kind::Task { expose: expose_ports.into() }).await?;
        let mut tasks = self.0.lock();
        let id = format!("bg-{}", tasks.len() + 1);
        tasks.push(Task { id: id.clone(), job, running });
        Ok(id)
    }

    pub fn output(&self, id: &str) -> Result<TaskOutput, TaskError> {
        Ok(self.find(id)?.read())
    }

    pub async fn kill(&self, id: &str) -> Result<TaskOutput, TaskError> {
        let task = self.find(id)?;
        task.running.kill().await;
        Ok(task.read())
    }

    pub fn summaries(&self) -> Vec<TaskSummary> {
        self.0.lock().iter().map(Task::summary).collect()
    }

    /// Ends those that can change the workspace, and returns their ids.
    pub async fn kill_writers(&self) -> Vec<String> {
        let writing = self.those_that(Task::is_writing);
        writing.iter().for_each(|task| task.running.stop());
        for task in &writing {
            task.running.wait().await;
        }
        writing.into_iter().map(|task| task.id).collect()
    }

    fn those_that(&self, wanted: fn(&Task) -> bool) -> Vec<Task> {
        self.0.lock().iter().filter(|task| wanted(task)).cloned().collect()
    }

    fn find(&self, id: &str) -> Result<Task, TaskError> {
        let tasks = self.0.lock();
        tasks.iter().find(|task| task.id == id.trim()).cloned().ok_or_else(|| {
            let known = match tasks.last() {
                Some(last) => format!("the latest is {}", last.id),
                None => "none has been started since the session was opened".into(),
            };
            TaskError::Unknown { id: id.into(), known }
        })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskOutput {
    pub id: String,
    /// Only what is new.
    pub output: String,
    /// `None` while it runs.
    pub finished: Option<Finished>,
    /// What the proxy has refused it since its output was last read.
    pub obstacles: Vec<String>,
}

impl TaskOutput {
    /// For the model.
    pub fn render(&self) -> String {
        let state = match self.finished.as_ref().map(|finished| finished.exit_code) {
            None if self.output.trim().is_empty() => "is running, with no new output".into(),
            None => "is running".into(),
            Some(Some(code)) => format!("exited with code {code}"),
            Some(None) => "was ended".into(),
        };
        let obstacles = self.obstacles.iter().map(|obstacle| format!("Sandbox: {obstacle}"));
        let remarks = obstacles.chain(self.finished.iter().flat_map(Finished::remarks));
        with_remarks(&self.output, [format!("{} {state}", self.id)].into_iter().chain(remarks))
    }
}

#[derive(Clone)]
struct Task {
    id: String,
    job: Job,
    running: Running,
}

impl Task {
    fn read(&self) -> TaskOutput {
        // In this order, a task that has finished has all of its output read.
        let finished = self.running.finished();
        TaskOutput {
            id: self.id.clone(),
            output: self.running.take_excerpt(),
            finished,
            obstacles: self.running.take_obstacles(),
        }
    }

    fn summary(&self) -> TaskSummary {
        let exit_code = self.running.finished().map(|finished| finished.exit_code.unwrap_or(KILLED));
        TaskSummary { task_id: self.id.clone(), command: self.job.command.clone(), exit_code }
    }

    fn is_running(&self) -> bool {
        self.running.finished().is_none()
    }

    fn is_writing(&self) -> bool {
        self.job.confinement != Confinement::ReadOnly && self.is_running()
    }
}
