//! What a session tells the sandbox, once and for each command.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use signoff_protocol::{Confinement, HostPattern};
use signoff_secrets::{Grants, Secrets};

use crate::{Exports, Limits};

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
    /// Shared with the gate, and with every draft. A change applies from the next command on.
    pub grants: Grants,
    /// Open to every command.
    pub hosts: Vec<HostPattern>,
    pub limits: Limits,
    pub protected_paths: Vec<PathBuf>,
    pub hiding: Hiding,
    pub exports: Exports,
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

pub enum Kind {
    /// What it leaves running ends with it.
    Foreground,
    /// The user can reach these ports on the host's loopback for as long as it runs.
    Task { expose: Vec<u16> },
}

/// Asked about real, absolute paths, and once for each file of the workspace, so it should do no I/O.
pub type PathRule = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// The part of a [`Policy`] that keeps things from commands. By default it keeps nothing.
#[derive(Clone)]
pub struct Hiding {
    pub secrets: Secrets,
    pub may_read: PathRule,
    pub may_write: PathRule,
    /// Whether those two may say no to something in this folder other than an env file.
    pub has_rules_for: PathRule,
    /// Where, outside the workspace, `may_read` may say no.
    pub denied_roots: Vec<PathBuf>,
}

impl Default for Hiding {
    fn default() -> Self {
        Self {
            secrets: Secrets::default(),
            may_read: Arc::new(|_| true),
            may_write: Arc::new(|_| true),
            has_rules_for: Arc::new(|_| true),
            denied_roots: Vec::new(),
        }
    }
}

impl Hiding {
    pub(crate) fn withhold_variables(&self, shell: &mut Command) {
        for name in self.secrets.withheld_variables() {
            shell.env_remove(name);
        }
    }
}
