//! Whose snapshots these are, where they are, and what that session's plan makes them watch.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::Change;

use super::fault::Fault;
use super::limits::{LIMITS, Limits};
use super::name::{self, Name};
use crate::git::{Position, Stamp};
use crate::links::real_path;
use crate::{Error, Workspace};

#[derive(Debug, Clone)]
pub(super) struct Setting {
    pub workspace: Workspace,
    pub state: PathBuf,
    pub session: String,
    pub limits: Limits,
    pub last_position: Arc<Mutex<Option<(Stamp, Position)>>>,
}

impl Setting {
    pub fn new(workspace: Workspace, workspace_state: &Path, session: &str) -> Self {
        Self {
            workspace,
            state: workspace_state.to_owned(),
            session: session.to_owned(),
            limits: LIMITS,
            last_position: Arc::default(),
        }
    }

    /// Starts git only if the repository has changed since it was last asked.
    pub fn git_position(&self) -> Option<Position> {
        let (git, mut last) = (self.workspace.git()?, self.last_position.lock());
        let stamp = git.stamp();
        if last.as_ref().is_none_or(|(known, _)| *known != stamp) {
            *last = git.position().ok().map(|position| (stamp, position));
        }
        last.as_ref().map(|(_, position)| position.clone())
    }

    pub fn folder(&self) -> PathBuf {
        super::folder(&self.state)
    }

    pub fn place(&self, path: &[u8]) -> PathBuf {
        self.workspace.root().join(name::path(path))
    }

    pub fn error(&self, fault: Fault) -> Error {
        Error::Snapshots { folder: self.folder(), fault }
    }

    /// Signoff's state, where that lies in the workspace, as it does in a home folder.
    pub fn own(&self) -> Option<Name> {
        let state = real_path(&self.state);
        let all_state = state.parent().filter(|parent| parent.ends_with("workspaces")).and_then(Path::parent);
        let inside = |folder: &Path| Some(name::of(folder.strip_prefix(self.workspace.root()).ok()?));
        all_state.into_iter().chain([&*state]).filter_map(inside).find(|name| !name.is_empty())
    }
}

type Names = dyn Fn(&str, Change) -> bool + Send + Sync;

/// What a plan sets out to change. That is watched, and counts as work, even where it is ignored.
#[derive(Clone, Default)]
pub struct Planned {
    pub(super) roots: Vec<Name>,
    names: Option<Arc<Names>>,
}

impl Planned {
    /// `roots` are the targets up to their first wildcard. `names` says whether a target singles a change out.
    pub fn new<'a>(
        roots: impl Iterator<Item = &'a str>,
        names: impl Fn(&str, Change) -> bool + Send + Sync + 'static,
    ) -> Self {
        let roots = roots.filter(|root| !root.is_empty()).map(|root| root.as_bytes().into());
        Self { roots: roots.collect(), names: Some(Arc::new(names)) }
    }

    pub(super) fn names(&self, path: &[u8], change: Change) -> bool {
        self.names.as_ref().is_some_and(|names| names(&name::text(path), change))
    }
}
