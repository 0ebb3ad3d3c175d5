//! Background tasks: commands that outlive their turn.

use signoff_protocol::{Confinement, TaskSummary};

use crate::launch::Running;
use crate::{Finished, Job, SandboxError, finished};

/// A few servers and watchers are normal; more means that the model has lost track of them.
pub(crate) const MAX_RUNNING: usize = 16;
/// As a shell reports a command that was killed.
pub(crate) const KILLED: i32 = 128 + libc::SIGKILL;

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
        finished::render(&self.output, [format!("{} {state}", self.id)].into_iter().chain(remarks))
    }
}

#[derive(Clone)]
pub(crate) struct Task {
    pub id: String,
    pub job: Job,
    pub running: Running,
}

impl Task {
    pub fn read(&self) -> TaskOutput {
        // In this order, a task that has finished has all of its output read.
        let finished = self.running.finished();
        TaskOutput {
            id: self.id.clone(),
            output: self.running.take_excerpt(),
            finished,
            obstacles: self.running.take_obstacles(),
        }
    }

    pub fn summary(&self) -> TaskSummary {
        let exit_code = self.running.finished().map(|finished| finished.exit_code.unwrap_or(KILLED));
        TaskSummary { task_id: self.id.clone(), command: self.job.command.clone(), exit_code }
    }

    pub fn is_running(&self) -> bool {
        self.running.finished().is_none()
    }

    pub fn is_writing(&self) -> bool {
        self.job.confinement != Confinement::ReadOnly && self.is_running()
    }
}

pub(crate) fn find(tasks: &[Task], id: &str) -> Result<Task, SandboxError> {
    tasks.iter().find(|task| task.id == id.trim()).cloned().ok_or_else(|| {
        let known = match tasks.last() {
            Some(last) => format!("the latest is {}", last.id),
            None => "none has been started since the session was opened".into(),
        };
        SandboxError::NoSuchTask { id: id.into(), known }
    })
}
