//! Where a workspace's sessions, snapshots and memories are kept.

use std::path::PathBuf;

use signoff_config::Settings;
use signoff_store::{Memories, Sessions};

/// The folder for this workspace's sessions, plans and snapshots.
pub(crate) fn state_of(settings: &Settings) -> PathBuf {
    settings.dirs.workspace_state(&settings.workspace)
}

pub(crate) fn sessions_of(settings: &Settings) -> Sessions {
    Sessions::new(&state_of(settings))
}

/// A worktree shares its main checkout's.
pub(crate) fn memories_of(settings: &Settings) -> Memories {
    Memories::new(&settings.dirs.state, &settings.project.folder)
}
