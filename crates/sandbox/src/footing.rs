//! What a draft's commands stand on.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use crate::view::Overlay;

/// What a draft's commands stand on.
pub(crate) enum Footing {
    Overlay(Arc<dyn Mountable>),
    Copy,
}

/// An overlay that each command mounts for itself.
pub(crate) trait Mountable: Send + Sync {
    /// Those that hold its layers and the layers of the drafts that it stands on, nearest first.
    #[cfg(target_os = "linux")]
    fn folders(&self) -> &[PathBuf];

    /// The overlays of the workspace and of `caches`, and something to hold until the command has ended.
    fn lend(self: Arc<Self>, caches: &[PathBuf]) -> io::Result<(Vec<Overlay>, Loan)>;
}

pub(crate) type Loan = Box<dyn Send + Sync>;
