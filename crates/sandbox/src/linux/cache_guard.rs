//! Letting a command add to the shared caches, and keeping it from changing what they held before the session.
//!
//! That code runs later, outside the sandbox, and no receipt or undo covers it.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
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
        let is_in_place = matches!(write, Write::Open(_) | Write::Alter(_));
        let is_kept = |path: &&PathBuf| self.is_kept(path) || (is_in_place && self.is_linked_package(path));
        let Some(kept) = changed.into_iter().flatten().find(is_kept) else { return Ok(()) };
        self.refusals.note(Refused::CacheFile(kept.clone()));
        Err(Errno::ACCESS.into())
    }

    fn is_kept(&self, path: &Path) -> bool {
        let cache = self.caches.iter().find(|cache| path.starts_with(&cache.path));
        cache.is_some_and(|cache| is_older(path, cache.kept_before) && !cache.is_bookkeeping(path))
    }

    /// pnpm and uv install a package by giving the cache's files a second name in the project.
    fn is_linked_package(&self, path: &Path) -> bool {
        path.iter().any(|step| step == "node_modules" || step == "site-packages")
            && path.symlink_metadata().is_ok_and(|found| found.nlink() > 1)
            && self.caches.first().is_some_and(|cache| is_older(path, cache.kept_before))
    }
}

fn is_older(path: &Path, than: SystemTime) -> bool {
    let made = path.symlink_metadata().and_then(|found| found.created().or_else(|_| found.modified()));
    made.is_ok_and(|made| made < than)
}
