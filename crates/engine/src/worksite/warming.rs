//! Getting the snapshots ready before a step needs them, and saying early if they cannot cover the workspace.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use signoff_protocol::Confinement;
use signoff_sandbox::Sandbox;
use signoff_workspace::{Reach, Tracker};

use super::site::{Origin, Worksite};
use crate::halt::Flow;
use crate::journal::Journal;

#[derive(Default)]
pub(super) struct Warming {
    started_for: Mutex<Vec<Origin>>,
    has_warned: Arc<AtomicBool>,
}

impl Worksite {
    /// Starts in the background what a change of this `origin` would wait for. A failure shows when that comes.
    pub fn warm(&self, origin: Origin) {
        let mut started_for = self.warming.started_for.lock();
        if self.draft.is_some() || started_for.contains(&origin) {
            return;
        }
        started_for.push(origin.clone());
        let (tracker, sandbox) = (self.tracker.clone(), self.sandbox().clone());
        // The thread may outlast the session, and must not keep its log locked.
        let (journal, has_warned) = (Arc::downgrade(&self.journal), self.warming.has_warned.clone());
        _ = std::thread::Builder::new().spawn(move || {
            let reach = reach_of(&origin, sandbox);
            if reach == Reach::Everything {
                // The scan comes long before the copies are done.
                let beyond_reach = tracker.prepare_for(&Reach::Check).and_then(|()| tracker.beyond_reach());
                _ = journal.upgrade().map(|journal| warn_once(&journal, &has_warned, beyond_reach.unwrap_or_default()));
            }
            _ = tracker.prepare_for(&reach);
        });
    }

    /// Call before a step that nothing witnesses, once the workspace has been scanned for it.
    pub(super) async fn warn_of_what_is_beyond_reach(&self) -> Flow {
        warn_once(&self.journal, &self.warming.has_warned, self.ask_tracker(Tracker::beyond_reach).await?)
    }
}

/// An unconfined command can have other programs write for it, so it needs as much as one without a witness.
fn reach_of(origin: &Origin, sandbox: Sandbox) -> Reach {
    let is_covered = |confinement| confinement != Confinement::Unconfined && sandbox.witnesses(confinement);
    match origin {
        Origin::FileTool(paths) => Reach::Paths(paths.clone()),
        Origin::Command(confinement) if is_covered(*confinement) => Reach::Commands,
        Origin::Check(confinement) if is_covered(*confinement) => Reach::Check,
        _ => Reach::Everything,
    }
}

fn warn_once(journal: &Journal, has_warned: &AtomicBool, warning: Option<String>) -> Flow {
    warning.filter(|_| !has_warned.swap(true, Ordering::Relaxed)).map_or(Ok(()), |warning| journal.warn(warning))
}
