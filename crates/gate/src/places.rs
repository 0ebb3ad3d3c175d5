//! What is known about paths before any rule: which are within reach, which are secret, and which are protected.

use std::path::{Path, PathBuf};

use signoff_protocol::Place;
pub(crate) use signoff_secrets::is_env_file;
use signoff_secrets::{Granted, Grants, Secrets};

use crate::lists::is_among;
use crate::{Config, Resolve};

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
    pub grants: Grants,
    /// Signoff's own folders that tools may enter, each with whether it is writable.
    own_folders: Vec<(PathBuf, bool)>,
    pub secrets: Secrets,
    /// Each with the name that an allow rule must hold.
    hidden: Vec<(Place, &'static str)>,
    /// Those of them that lie in the workspace. Usually none does, and every file of the workspace is asked about.
    hidden_in_workspace: Vec<(Place, &'static str)>,
    /// The exceptions inside `hidden`.
    open_state: Vec<Place>,
    protected: Vec<Place>,
    resolve: Resolve,
}

impl Places {
    pub fn new(config: &Config, resolve: Resolve) -> Self {
        let secrets = config.secrets.clone();
        let hidden = secrets.hidden_in_home().into_iter().chain(secrets.hidden_state().iter().cloned());
        let hidden: Vec<_> = hidden.map(|(path, name)| (resolve(&path), name)).collect();
        let is_inside = |path: &PathBuf| path.starts_with(&config.workspace);
        let inside = hidden.iter().filter(|(place, _)| is_inside(&place.named) || is_inside(&place.real));
        Self {
            hidden_in_workspace: inside.cloned().collect(),
            workspace: config.workspace.clone(),
            home: config.home.clone(),
            grants: config.grants.clone(),
            own_folders: Vec::new(),
            hidden,
            open_state: secrets.open_state().iter().map(|path| resolve(path)).collect(),
            secrets,
            protected: config.protected_paths.iter().map(|path| resolve(path)).collect(),
            resolve,
        }
    }

    pub fn admit_own_folder(&mut self, folder: &Path, writable: bool) {
        let Place { named, real } = self.find(folder);
        for folder in [(real, writable), (named, writable)] {
            if !self.own_folders.contains(&folder) {
                self.own_folders.push(folder);
            }
        }
    }

    /// `path` is absolute, under `~`, or relative to the workspace.
    pub fn find(&self, path: &Path) -> Place {
        (self.resolve)(&path.strip_prefix("~").map_or_else(|_| self.workspace.join(path), |rest| self.home.join(rest)))
    }

    pub fn is_within_reach(&self, path: &Path, usage: Use) -> bool {
        self.below_top(path, usage).is_some()
    }

    /// `path` from the top of the workspace or granted folder that holds it; elsewhere, its name alone.
    pub fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        self.below_top(path, Use::Reads).unwrap_or(Path::new(path.file_name().unwrap_or_default()))
    }

    /// `path` from the top of the first folder that holds it and is open to this use.
    fn below_top<'a>(&self, path: &'a Path, usage: Use) -> Option<&'a Path> {
        let below = |top: &PathBuf| path.strip_prefix(top).ok();
        let only_reads = usage != Use::Writes;
        let in_granted = |granted: &Granted| {
            granted.writable.iter().chain(granted.readable.iter().filter(|_| only_reads)).find_map(below)
        };
        let mut own = self.own_folders.iter().filter(|(_, writable)| *writable || only_reads);
        below(&self.workspace).or_else(|| self.grants.ask(in_granted)).or_else(|| own.find_map(|(top, _)| below(top)))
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
