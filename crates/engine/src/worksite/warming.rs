//! Getting the snapshots ready before a step needs them, and saying early if they cannot cover the workspace.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use signoff_protocol::Confinement;
use signoff_sandbox::Sandbox;
use signoff_workspace::{Reach, Tracker};

use super::origin::Origin;
use crate::halt::Flow;
use crate::journal::Journal;

#[derive(Clone, Default)]
pub(super) struct Warming {
    started_for: Arc<Mutex<Vec<Origin>>>,
    has_warned: Arc<AtomicBool>,
}

impl Warming {
    /// Does its work once for each `origin`. A failure shows when the change itself comes.
    pub fn start(&self, origin: Origin, tracker: &Tracker, sandbox: &Sandbox, journal: &Arc<Journal>) {
        let mut started_for = self.started_for.lock();
        if started_for.contains(&origin) {
            return;
        }
        started_for.push(origin.clone());
        // The thread may outlast the session, and must not keep its log locked.
        let journal = Arc::downgrade(journal);
        let (warming, tracker, sandbox) = (self.clone(), tracker.clone(), sandbox.clone());
        _ = std::thread::Builder::new().spawn(move || {
            let reach = reach_of(&origin, &sandbox);
            if reach == Reach::Everything {
                // The scan comes long before the copies are done.
                let beyond_reach = tracker.prepare_for(&Reach::Check).and_then(|()| tracker.beyond_reach());
                _ = journal.upgrade().map(|journal| warming.warn_once(&journal, beyond_reach.unwrap_or_default()));
            }
            _ = tracker.prepare_for(&reach);
        });
    }

    /// `beyond_reach` says what the last scan could not cover.
    pub fn warn_once(&self, journal: &Journal, beyond_reach: Option<String>) -> Flow {
        let warning = beyond_reach.filter(|_| !self.has_warned.swap(true, Ordering::Relaxed));
        warning.map_or(Ok(()), |warning| journal.warn(warning))
    }
}

/// An unconfined command can have other programs write for it, so it needs as much as one without a witness.
fn reach_of(origin: &Origin, sandbox: &Sandbox) -> Reach {
    let is_covered = |confinement| confinement != Confinement::Unconfined && sandbox.witnesses(confinement);
    match origin {
        Origin::FileTool(paths) => Reach::Paths(paths.clone()),
        Origin::Command(confinement) if is_covered(*confinement) => Reach::Commands,
        Origin::Check(confinement) if is_covered(*confinement) => Reach::Check,
        _ => Reach::Everything,
    }
}
