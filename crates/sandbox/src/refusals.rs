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
    /// It was given a UDP socket that sends nothing.
    Datagrams,
    CacheFile(PathBuf),
    /// In a workspace that is read-only.
    Write(PathBuf),
}

/// Keeps the latest of each kind, which is the likeliest to have ended the command.
#[derive(Clone, Default)]
pub(crate) struct Refusals(Arc<Mutex<Vec<Refused>>>);

impl Refusals {
    #[cfg(target_os = "linux")]
    pub fn note(&self, refused: Refused) {
        let mut kept = self.0.lock();
        kept.retain(|earlier| std::mem::discriminant(earlier) != std::mem::discriminant(&refused));
        kept.push(refused);
    }

    /// What `explain` says of the latest that it has anything to say of.
    pub fn find<T>(&self, explain: impl FnMut(&Refused) -> Option<T>) -> Option<T> {
        self.0.lock().iter().rev().find_map(explain)
    }
}
