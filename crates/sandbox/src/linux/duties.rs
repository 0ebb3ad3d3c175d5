//! Which of a command's system calls Signoff is to hear of, and who judges each kind.

use std::path::PathBuf;
use std::sync::Arc;

use signoff_workspace::Attendance;

use super::cache_guard::CacheGuard;
use super::metadata::OwnChanges;
use super::sockets::Sockets;
use crate::hiding::Guard;
use crate::refusals::Refusals;
use crate::view::View;

#[derive(Default)]
pub(super) struct Duties {
    /// Is told of each write before it is made.
    pub witness: Option<Attendance>,
    /// The command is taken to be witnessed, so nothing was copied ahead of it.
    pub is_witness_required: bool,
    pub caches: Option<CacheGuard>,
    /// A workspace that is read-only. Many tools do not say why they could not write, so it is noted for them.
    pub frozen: Option<(PathBuf, Refusals)>,
    pub reads: Option<Arc<Guard>>,
    pub own_changes: Option<OwnChanges>,
    pub sockets: Option<Sockets>,
}

impl Duties {
    /// Those that both tiers have.
    pub fn of(view: &View) -> Self {
        // The trial at start has no temp folder, and nobody to answer its write.
        let is_frozen = view.is_frozen() && view.temp.is_some();
        Self {
            witness: view.witness.clone(),
            is_witness_required: view.witness.is_some(),
            caches: CacheGuard::of(view),
            frozen: is_frozen.then(|| (view.workspace.clone(), view.refusals.clone())),
            reads: view.guard.clone(),
            ..Self::default()
        }
    }

    pub fn hears_writes(&self) -> bool {
        self.witness.is_some() || self.caches.is_some() || self.frozen.is_some()
    }
}
