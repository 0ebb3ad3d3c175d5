//! What a session tells the sandbox, once and for each command.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use signoff_protocol::Confinement;

/// Asked about real, absolute paths, and once for each file of the workspace, so it should do no I/O.
pub type PathRule = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

#[derive(Clone)]
pub struct Policy {
    /// Canonical.
    pub workspace: PathBuf,
    /// Writable with the workspace, but for their hooks and configuration.
    pub git_folders: Vec<PathBuf>,
    pub home: PathBuf,
    /// The session's own folder. It is made when the first command runs.
    pub scratch: PathBuf,
    pub preference: Preference,
    /// Ports on the host's loopback that commands may reach.
    pub ports: Vec<u16>,
    /// Commands may read these; their values are redacted from output.
    pub env_files: Vec<PathBuf>,
    pub protected_paths: Vec<PathBuf>,
    /// No command inherits these.
    pub secret_variables: Vec<String>,
    /// Hidden whatever the rules say.
    pub secret_paths: Vec<PathBuf>,
    /// Writable besides the workspace.
    pub directories: Vec<PathBuf>,
    pub may_read: PathRule,
    pub may_write: PathRule,
    /// Where, outside the workspace, `may_read` may say no.
    pub denied_roots: Vec<PathBuf>,
}

/// The best tier to try.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    Best,
    Restricted,
    Off,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub command: String,
    pub confinement: Confinement,
    /// Background tasks have none.
    pub timeout: Duration,
}
