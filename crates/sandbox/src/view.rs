//! What one confined command may see and change. Every backend enforces as much of this as it can.

use std::path::{Path, PathBuf};

use signoff_workspace::Attendance;

use crate::caches::SharedCache;
use crate::exit::Exit;
use crate::paths::is_under;
use crate::refusals::Refusals;

/// All paths but the `visible` ones are canonical. Whatever is not named is readable and not writable.
#[derive(Clone, Default)]
pub(crate) struct View {
    pub workspace: PathBuf,
    /// The session's temp folder, always writable.
    pub temp: Option<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Exceptions inside `writable`.
    pub read_only: Vec<PathBuf>,
    /// Outermost first.
    pub hidden: Vec<PathBuf>,
    /// Exceptions inside `hidden`.
    pub shown: Vec<PathBuf>,
    /// To be asked about each file that is opened for reading.
    #[cfg(target_os = "linux")]
    pub guard: Option<std::sync::Arc<crate::hiding::Guard>>,
    /// Must stay readable even under a folder that is replaced by a private one.
    pub visible: Vec<PathBuf>,
    pub overlays: Vec<Overlay>,
    /// Those of `writable` that hold what other projects build with.
    pub caches: Vec<SharedCache>,
    /// The machine's own network, with no proxy in between.
    pub network: bool,
    pub exit: Option<Exit>,
    /// On the host's loopback, to connect to.
    pub ports: Vec<u16>,
    /// The same, but for this command alone.
    pub passing_ports: Vec<u16>,
    /// On the host's loopback, to listen on.
    pub exposed: Vec<u16>,
    /// To be told of each write, by the backends that can.
    pub witness: Option<Attendance>,
    pub refusals: Refusals,
}

/// Writes to `lower` go to `upper` instead.
#[derive(Debug, Clone)]
pub(crate) struct Overlay {
    pub lower: PathBuf,
    /// The upper layers of the drafts that this one stands on, nearest first.
    pub between: Vec<PathBuf>,
    pub upper: PathBuf,
    pub work: PathBuf,
}

impl View {
    pub fn writes_last_in(&self, path: &Path) -> bool {
        is_under(path, &self.writable) || is_under(path, self.temp.as_slice())
    }

    /// Whether writes to the workspace fail, as opposed to lasting or being dropped.
    pub fn is_frozen(&self) -> bool {
        self.overlays.is_empty() && !is_under(&self.workspace, &self.writable)
    }

    /// All that it may connect to on the loopback, besides the session's own servers.
    pub fn open_ports(&self) -> impl Iterator<Item = u16> {
        self.ports.iter().chain(&self.passing_ports).copied().chain(self.exit.as_ref().map(|exit| exit.port))
    }

    /// Relative to the workspace, if it is inside.
    pub fn name(&self, path: &Path) -> String {
        path.strip_prefix(&self.workspace).unwrap_or(path).display().to_string()
    }
}
