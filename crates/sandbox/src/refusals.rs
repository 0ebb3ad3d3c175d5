//! What the sandbox has refused to one command. These are facts, where its output gives only hints.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only seccomp tells of these"))]
pub(crate) enum Refused {
    /// On the machine's loopback, where a server that is not the session's listens.
    Port(u16),
    Socket(PathBuf),
    CacheFile(PathBuf),
}

/// Keeps the latest, which is the likeliest to have ended the command.
#[derive(Clone, Default)]
pub(crate) struct Refusals(Arc<Mutex<Option<Refused>>>);

impl Refusals {
    #[cfg(target_os = "linux")]
    pub fn note(&self, refused: Refused) {
        *self.0.lock() = Some(refused);
    }

    pub fn latest(&self) -> Option<Refused> {
        self.0.lock().clone()
    }
}
