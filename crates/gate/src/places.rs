//! What is known about paths before any rule: which are within reach, which are secret, and which are protected.

use std::path::{Path, PathBuf};

use signoff_config::Settings;
use signoff_protocol::{Decision, Place};

use crate::Resolve;
use crate::rule::{Rule, RuleError};
use crate::shell::is_among;

/// Under the home folder.
const SECRETS: &[&str] = &[
    ".ssh",
    ".aws",
    ".azure",
    ".config/gcloud",
    ".kube",
    ".gnupg",
    ".netrc",
    ".git-credentials",
    ".config/gh",
    ".docker/config.json",
    ".claude/.credentials.json",
];

/// The endings of `.env` files that are written to be shared.
const ENV_TEMPLATES: &str = "example sample template dist";

/// Within a git folder, what can make git run a program.
const GIT_CONTROLS: &str = "config config.worktree commondir hooks";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Use {
    /// Learns that it exists, or what a folder holds.
    Looks,
    Reads,
    Writes,
}

#[derive(Debug, Clone)]
pub(crate) struct Touch {
    pub usage: Use,
    pub place: Place,
}

#[derive(Clone)]
pub(crate) struct Places {
    pub workspace: PathBuf,
    pub home: PathBuf,
    pub env_files: Vec<PathBuf>,
    /// The other folders within reach, each with whether it is writable.
    folders: Vec<(PathBuf, bool)>,
    /// Each with the name that an allow rule must hold.
    secrets: Vec<(Place, &'static str)>,
    protected: Vec<Place>,
    resolve: Resolve,
}

impl Places {
    pub fn new(settings: &Settings, resolve: Resolve) -> Self {
        // Snapshots hold copies of `.env` files.
        let snapshots = settings.dirs.workspace_state(&settings.workspace).join("snapshots");
        let own = [(settings.dirs.tokens.clone(), "tokens"), (snapshots, "snapshots")];
        let in_home = SECRETS.iter().map(|name| (resolve(&settings.dirs.home.join(name)), *name));
        Self {
            workspace: settings.workspace.clone(),
            home: settings.dirs.home.clone(),
            env_files: settings.sandbox_env_files.clone(),
            folders: settings.additional_directories.iter().map(|folder| (folder.clone(), true)).collect(),
            secrets: in_home.chain(own.map(|(path, name)| (resolve(&path), name))).collect(),
            protected: settings.protected_paths.iter().map(|path| resolve(path)).collect(),
            resolve,
        }
    }

    pub fn allow_rules(&self, texts: &[String], origin: &str) -> Result<Vec<Rule>, RuleError> {
        texts.iter().map(|text| Rule::parse(Decision::Allow, text, &self.workspace, origin, self)).collect()
    }

    pub fn grant(&mut self, folder: &Path, writable: bool) {
        let Place { named, real } = self.find(folder);
        for folder in [(real, writable), (named, writable)] {
            if !self.folders.contains(&folder) {
                self.folders.push(folder);
            }
        }
    }

    /// `path` is absolute, under `~`, or relative to the workspace.
    pub fn find(&self, path: &Path) -> Place {
        (self.resolve)(&path.strip_prefix("~").map_or_else(|_| self.workspace.join(path), |rest| self.home.join(rest)))
    }

    pub fn is_within_reach(&self, path: &Path, usage: Use) -> bool {
        let admits =
            |(folder, writable): &(PathBuf, bool)| path.starts_with(folder) && (*writable || usage != Use::Writes);
        path.starts_with(&self.workspace) || self.folders.iter().any(admits)
    }

    /// `path` from the top of the workspace or granted folder that holds it; elsewhere, its name alone.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        let mut tops = [&self.workspace].into_iter().chain(self.folders.iter().map(|(folder, _)| folder));
        tops.find_map(|top| path.strip_prefix(top).ok()).unwrap_or(Path::new(path.file_name().unwrap_or_default()))
    }

    pub fn display(&self, path: &Path) -> String {
        match path.strip_prefix(&self.workspace) {
            Ok(inside) if inside.as_os_str().is_empty() => ".".to_owned(),
            inside => inside.unwrap_or(path).display().to_string(),
        }
    }

    /// The name of the well-known secret that `path` is, or lies in.
    pub fn secret_at(&self, path: &Path) -> Option<&'static str> {
        if is_env_file(path) {
            return Some(".env");
        }
        // Signoff's own environment holds the providers' keys.
        if path.starts_with("/proc") && path.ends_with("environ") {
            return Some("environ");
        }
        // A project may live in such a folder.
        let holds = |secret: &PathBuf| path.starts_with(secret) && !self.workspace.starts_with(secret);
        self.secrets.iter().find(|(secret, _)| holds(&secret.named) || holds(&secret.real)).map(|(_, name)| *name)
    }

    pub fn secret_roots(&self) -> impl Iterator<Item = &Path> {
        self.secrets.iter().map(|(secret, _)| secret.real.as_path())
    }

    /// Whether changing `place` could make git or Signoff run something, or loosen the gate.
    pub fn is_protected(&self, place: &Place) -> bool {
        [&place.named, &place.real].into_iter().any(|path| {
            let path = folded(path);
            let holds =
                |protected: &Place| [&protected.named, &protected.real].iter().any(|top| path.starts_with(folded(top)));
            let in_git = path.iter().skip_while(|name| *name != ".git");
            let mut in_git = in_git.take_while(|name| *name != "refs").filter_map(|name| name.to_str());
            path.ends_with(".git")
                || in_git.any(|name| is_among(name, GIT_CONTROLS))
                || self.protected.iter().any(holds)
        })
    }
}

/// `.env` and its variants, such as `.env.local`, and the shell patterns that stand for them.
pub(crate) fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    name.strip_prefix(".env").is_some_and(|rest| {
        let is_template = rest.rsplit('.').next().is_some_and(|ending| is_among(ending, ENV_TEMPLATES));
        rest.is_empty() || (rest.starts_with(['.', '*']) && !is_template)
    })
}

/// Some file systems ignore case.
fn folded(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}
