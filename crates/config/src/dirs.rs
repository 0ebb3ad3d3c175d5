//! Where Signoff keeps its files, and the environment that says so.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// The variables that settings are read from: the process's, or a test's.
#[derive(Clone, Default)]
pub struct Env(BTreeMap<String, String>);

impl Env {
    pub fn of_process() -> Self {
        let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        std::env::vars_os().filter_map(text).collect()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// An empty variable counts as unset, as CI systems leave them.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Env {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(pairs.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

/// None of these folders need exist: whoever writes to one creates it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Dirs {
    /// The user's home folder.
    pub home: PathBuf,
    /// The user's `config.toml`, instructions, skills, commands and agents.
    pub config: PathBuf,
    /// Sessions, snapshots, memory and trust.
    pub state: PathBuf,
    /// API keys and OAuth tokens, which no tool or command may read.
    pub tokens: PathBuf,
}

#[derive(Debug, thiserror::Error)]
#[error("there is no home folder to keep settings in; set HOME or SIGNOFF_HOME")]
pub struct NoHome;

impl Dirs {
    /// `SIGNOFF_HOME`, or else the platform's usual folders.
    pub fn find() -> Result<Self, NoHome> {
        let platform = etcetera::choose_base_strategy();
        if let Some(own) = std::env::var_os("SIGNOFF_HOME").and_then(|own| std::path::absolute(own).ok()) {
            let home = platform.map_or_else(|_| own.clone(), |platform| platform.home_dir().to_owned());
            return Ok(Self::new(home, &own));
        }
        let platform = platform.map_err(|_| NoHome)?;
        let state = platform.state_dir().unwrap_or_else(|| platform.data_dir()).join("signoff");
        Ok(Self { config: platform.config_dir().join("signoff"), ..Self::new(platform.home_dir(), &state) })
    }

    /// Everything of Signoff's in the one folder `own`.
    pub fn new(home: impl Into<PathBuf>, own: &Path) -> Self {
        Self { home: home.into(), config: own.to_owned(), state: own.to_owned(), tokens: own.join("tokens") }
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.toml")
    }

    /// Holds a folder for each run with `--worktree`.
    pub fn worktrees(&self) -> PathBuf {
        self.state.join("worktrees")
    }

    /// The folder for one workspace's state. `workspace` must be canonical.
    pub fn workspace_state(&self, workspace: &Path) -> PathBuf {
        let name = workspace.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(32).collect();
        let hash = blake3::hash(workspace.as_os_str().as_encoded_bytes()).to_hex();
        self.state.join("workspaces").join(format!("{name}-{}", &hash[..16]))
    }
}

/// The top of the git checkout that holds `folder`, or `folder` itself if there is none.
pub fn project_root(folder: &Path) -> &Path {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(folder)
}
