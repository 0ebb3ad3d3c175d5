//! What is known about paths before any rule: which are within reach, which are secret, and which are protected.

use std::path::{Path, PathBuf};

use signoff_config::Settings;
use signoff_protocol::{Decision, Place};
use signoff_secrets::Secrets;
pub(crate) use signoff_secrets::is_env_file;

use crate::rule::{Rule, RuleError};
use crate::shell::is_among;
use crate::{Gate, Resolve};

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
    secrets: Secrets,
    /// Each with the name that an allow rule must hold.
    hidden: Vec<(Place, &'static str)>,
    /// Those of them that lie in the workspace. Usually none does, and every file of the workspace is asked about.
    hidden_in_workspace: Vec<(Place, &'static str)>,
    /// The exceptions inside `hidden`.
    open_state: Vec<Place>,
    protected: Vec<Place>,
    resolve: Resolve,
}

impl Gate {
    /// Shared with every clone of this gate.
    pub fn secrets(&self) -> &Secrets {
        &self.places.secrets
    }
}

impl Places {
    pub fn new(settings: &Settings, resolve: Resolve) -> Self {
        let secrets = settings.secrets();
        let hidden = secrets.hidden_in_home().into_iter().chain(secrets.hidden_state().iter().cloned());
        let hidden: Vec<_> = hidden.map(|(path, name)| (resolve(&path), name)).collect();
        let is_inside = |path: &PathBuf| path.starts_with(&settings.workspace);
        let inside = hidden.iter().filter(|(place, _)| is_inside(&place.named) || is_inside(&place.real));
        Self {
            hidden_in_workspace: inside.cloned().collect(),
            workspace: settings.workspace.clone(),
            home: settings.dirs.home.clone(),
            env_files: settings.sandbox_env_files.clone(),
            folders: settings.additional_directories.iter().map(|folder| (folder.clone(), true)).collect(),
            hidden,
            open_state: secrets.open_state().iter().map(|path| resolve(path)).collect(),
            secrets,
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
        if self.secrets.is_private_env_file(path) {
            let name = folded(Path::new(path.file_name()?));
            return [".dev.vars", ".secrets", ".flaskenv", ".env"]
                .into_iter()
                .find(|it| name.to_string_lossy().contains(it));
        }
        // Signoff's own environment holds the providers' keys.
        if path.starts_with("/proc") && path.ends_with("environ") {
            return Some("environ");
        }
        if self.open_state.iter().any(|open| path.starts_with(&open.named) || path.starts_with(&open.real)) {
            return None;
        }
        // A project may live in such a folder.
        let holds = |secret: &PathBuf| path.starts_with(secret) && !self.workspace.starts_with(secret);
        let found = self.hidden_near(path).iter().find(|(secret, _)| holds(&secret.named) || holds(&secret.real));
        found.map(|(_, name)| *name)
    }

    /// The well-known secrets that `path`, or something in it, may lie in.
    pub fn hidden_near(&self, path: &Path) -> &[(Place, &'static str)] {
        if path.starts_with(&self.workspace) { &self.hidden_in_workspace } else { &self.hidden }
    }

    pub fn secret_roots(&self) -> impl Iterator<Item = &Path> {
        self.hidden.iter().map(|(secret, _)| secret.real.as_path())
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

/// Some file systems ignore case.
fn folded(path: &Path) -> PathBuf {
    path.as_os_str().to_ascii_lowercase().into()
}
