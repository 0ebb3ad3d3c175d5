//! Letting a command add to the shared caches, and keeping it from changing what they held before the session.
//!
//! That code runs later, outside the sandbox, and no receipt or undo covers it.

use std::io;
use std::path::Path;
use std::time::SystemTime;

use rustix::io::Errno;

use super::writes::Write;
use crate::caches::SharedCache;
use crate::refusals::{Refusals, Refused};
use crate::view::View;

pub(super) struct CacheGuard {
    caches: Vec<SharedCache>,
    refusals: Refusals,
}

impl CacheGuard {
    pub fn of(view: &View) -> Option<Self> {
        (!view.caches.is_empty()).then(|| Self { caches: view.caches.clone(), refusals: view.refusals.clone() })
    }

    pub fn judge(&self, write: &Write) -> io::Result<()> {
        let changed = match write {
            // Caches mark what is still in use by its time.
            Write::Make(_) | Write::SetTimes(_) => [None, None],
            // A second name would be a way to write to it. With this error, tools make a copy instead.
            Write::Link { from, .. } if self.is_kept(from) => return Err(Errno::XDEV.into()),
            Write::Link { .. } => [None, None],
            Write::Open(path) | Write::Alter(path) | Write::SetMode(path) | Write::Remove(path) => [Some(path), None],
            Write::Rename { from, to } | Write::Exchange(from, to) => [Some(from), Some(to)],
        };
        let Some(kept) = changed.into_iter().flatten().find(|path| self.is_kept(path)) else { return Ok(()) };
        self.refusals.note(Refused::CacheFile(kept.clone()));
        Err(Errno::ACCESS.into())
    }

    fn is_kept(&self, path: &Path) -> bool {
        let is_older = |than: SystemTime| {
            let made = path.symlink_metadata().and_then(|found| found.created().or_else(|_| found.modified()));
            made.is_ok_and(|made| made < than)
        };
        let cache = self.caches.iter().find(|cache| path.starts_with(&cache.path));
        cache.is_some_and(|cache| is_older(cache.kept_before) && !cache.is_bookkeeping(path))
    }
}
