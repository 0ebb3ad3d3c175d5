//! What proof is given, and what it reports while it runs.

use std::fmt;
use std::time::Duration;

use signoff_protocol::{Confinement, Plan};
use signoff_sandbox::{Finished, Job};
use signoff_workspace::git::Versions;

/// The code of `timeout`, for a check that ran out of time.
const TIMED_OUT: i32 = 124;

/// A change that lies in the workspace, and what its checks said of it.
#[derive(Debug, Clone, Default)]
pub struct Work {
    pub files: Vec<ChangedFile>,
    /// Those that vouch for the change, so none that was waived.
    pub checks: Vec<Check>,
    pub plan: Option<Plan>,
    /// The claim that behaviour stays as it was.
    pub refactor: bool,
    /// Ignored files that were there before. Build output among them is passed over.
    pub ignored: Vec<IgnoredChange>,
    /// The checks that were run before the change, and failed then.
    pub failed_before: Vec<String>,
    /// No experiment but the first goes on after this long.
    pub budget: Duration,
    /// The most that one run of a check may take.
    pub check_timeout: Duration,
}

/// A regular file. `None` is a file that does not exist.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ChangedFile {
    /// Relative to the workspace.
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

impl From<Versions> for ChangedFile {
    fn from(Versions { path, old, new }: Versions) -> Self {
        Self { path, old, new }
    }
}

/// A check, and its last run on the finished change.
#[derive(Debug, Clone)]
pub struct Check {
    /// As it was written.
    pub command: String,
    pub confinement: Confinement,
    /// `None` if it did not run to its end.
    pub exit_code: Option<i32>,
    pub output: String,
    pub took: Duration,
}

impl Check {
    /// How a check is run, wherever that is.
    pub fn job(command: &str, confinement: Confinement, timeout: Duration) -> Job {
        Job { command: signoff_plan::check_command(command), confinement, timeout }
    }

    /// `None` if it was cancelled.
    pub fn exit_code_of(finished: &Finished) -> Option<i32> {
        finished.exit_code.or(finished.timed_out.map(|_| TIMED_OUT))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IgnoredChange {
    /// Relative to the workspace.
    pub path: String,
    pub is_lost: bool,
}

/// The experiment that is starting.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Progress {
    /// Such as "the tests on the old source".
    pub text: String,
    /// From 1.
    pub number: usize,
    pub total: usize,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Experiment {} of {}: {}", self.number, self.total, self.text)
    }
}
