//! What a session tells the sandbox, once and for each command.

use std::path::PathBuf;
use std::time::Duration;

use signoff_protocol::{Confinement, HostPattern};

use crate::{Exports, Hiding, Limits};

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
    /// Open to every command.
    pub hosts: Vec<HostPattern>,
    pub limits: Limits,
    pub protected_paths: Vec<PathBuf>,
    /// Writable besides the workspace.
    pub directories: Vec<PathBuf>,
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
