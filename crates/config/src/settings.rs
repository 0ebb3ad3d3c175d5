//! The settings in force, as the rest of Signoff sees them.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use signoff_protocol::{HostPattern, Mode, WrittenRule};

use crate::mcp::McpEntry;
use crate::{Dirs, Env, Error, Hook, Library, Plugin, Project, Provider};

/// What the command line says. It is the strongest layer.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    pub model: Option<String>,
    pub mode: Option<Mode>,
    pub allow: Vec<String>,
    pub deny: Vec<String>,
    pub add_dirs: Vec<PathBuf>,
    /// Trusts the workspace for this run only.
    pub trust: bool,
    /// `KEY=VALUE`, from `-c`.
    pub assignments: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub dirs: Dirs,
    /// Canonical.
    pub workspace: PathBuf,
    pub env: Env,
    pub project: Project,
    pub library: Library,

    pub model: Option<String>,
    pub plan_model: Option<String>,
    pub classifier_model: Option<String>,
    pub effort: Option<String>,
    pub mode: Mode,
    pub strategy: Strategy,
    pub sandbox: SandboxSetting,
    pub sandbox_ports: Vec<u16>,
    pub sandbox_hosts: Vec<HostPattern>,
    pub sandbox_max_processes: Option<u64>,
    pub sandbox_max_memory_mb: Option<u64>,
    /// Absolute.
    pub sandbox_env_files: Vec<PathBuf>,
    pub check_timeout: Duration,
    /// How long proof may go on with its experiments. `None` if it is turned off.
    pub proof_time: Option<Duration>,
    /// What `signoff verify` runs where it is given no check.
    pub verify_checks: Vec<String>,
    pub max_architect_tool_turns: u32,
    pub auto_allow: Vec<String>,
    pub max_steps: Option<u64>,
    pub max_cost: Option<f64>,
    pub worktree: Worktree,
    pub status_line: Option<StatusLine>,
    /// Absolute.
    pub additional_directories: Vec<PathBuf>,
    /// In the order in which discovery tries them: the user's own, then the built-in ones.
    pub providers: Vec<Provider>,
    pub rules: Vec<WrittenRule>,
    pub hooks: Vec<Hook>,
    pub mcp_servers: BTreeMap<String, McpEntry>,
    pub plugins: Vec<Plugin>,
    /// What `env` in `.claude` files sets, keys included. Programs get [`Self::exported_variables`].
    pub variables: Env,

    /// Variables to keep from every command: providers' keys and GitHub's tokens.
    pub secret_variables: Vec<String>,
    /// The files and folders that configure Signoff, whether or not they exist. Absolute.
    pub protected_paths: Vec<PathBuf>,
    /// What was skipped and why, a line each.
    pub warnings: Vec<String>,
    /// What other agents' files hold and Signoff does not use, a line each.
    pub unused: Vec<String>,
    pub in_force: Vec<InForce>,
    /// What the workspace's own files would turn on if they were trusted, a line each.
    pub awaiting_trust: Vec<String>,
}

impl Settings {
    pub fn provider(&self, name: &str) -> Option<&Provider> {
        self.providers.iter().find(|provider| provider.name == name)
    }

    /// What commands, hooks and servers are given on top of Signoff's own environment.
    pub fn exported_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        self.variables.iter().filter(|(name, _)| !self.secret_variables.iter().any(|secret| secret == name))
    }

    /// What a `${NAME}` in a server or a hook is looked up in.
    pub fn env_with_variables(&self) -> Env {
        self.env.iter().chain(self.variables.iter()).collect()
    }

    pub(crate) fn note_unused(&mut self, place: impl Display, what: impl Display) {
        let line = Error::new(place, what).to_string();
        if !self.unused.contains(&line) {
            self.unused.push(line);
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strategy {
    #[default]
    Auto,
    Tools,
    Direct,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SandboxSetting {
    #[default]
    Auto,
    Always,
    Restricted,
    Off,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktree {
    /// Patterns of ignored files to copy into a new worktree.
    pub copy: Vec<String>,
    /// A command to run in a new worktree.
    pub setup: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StatusLine {
    pub command: String,
    pub refresh_seconds: Option<u64>,
}

/// One setting that some layer gave, and the layer that won.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InForce {
    pub key: String,
    pub value: String,
    pub source: String,
}
