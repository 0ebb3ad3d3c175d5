//! Copying files into the store, as far as the limits allow.
//!
//! A small workspace is copied ahead of time. In a large one a file is copied just before it is changed, unless a step
//! is about to run whose writes nobody announces. Git's own objects would not do then: that very step may remove them.

use std::collections::BTreeMap;
use std::fs;
use std::io::Read;

use signoff_secrets::is_home_secret;

use super::edit::is_output_file;
use super::fault::Result;
use super::index::{Gap, Role};
use super::ledger::{Copying, Ledger};
use super::name::{self, Name};
use super::scan::Sighting;
use super::version::{Kind, Version};
use crate::Fingerprint;
use crate::read::{MAX_WHOLE_BYTES, open_plain};

/// A first snapshot that is cut short keeps what it had copied, give or take this much.
const BATCH_BYTES: u64 = 4_000_000;

impl Ledger {
    /// Copies what was `found` into the store, smallest first, so that source comes before data when room runs out.
    pub fn capture(&mut self, found: &mut BTreeMap<Name, Sighting>, copying: Copying<'_>) -> Result<()> {
        for (path, sighting) in found.iter_mut().filter(|(path, _)| self.index.contains_key(*path)) {
            let Some(earlier) = self.store.entry(path)? else { continue };
            self.stored_bytes = self.stored_bytes.saturating_sub(earlier.stored_bytes());
            // A file that has not changed keeps its copy.
            let stamp = self.index.get(path).map(|known| known.stamp);
            if let Some(status) = sighting.status.as_mut().filter(|status| Some(status.stamp()) == stamp) {
                status.version.content = earlier.content;
            }
        }
        let mut present: Vec<_> = found
            .iter_mut()
            .filter_map(|(path, Sighting { status, role, gap, is_news })| {
                let status = status.as_mut()?;
                let can_wait = !*is_news && copying.skips_settled_at.is_some_and(|now| status.is_settled(now));
                Some((path, &mut status.version, *role, gap, can_wait))
            })
            .collect();
        present.sort_by_key(|(_, version, ..)| version.size);

        let (limits, mut unsecured) = (self.setting.limits, 0);
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        for (path, version, role, gap, can_wait) in present {
            if role != Role::Leaf {
                version.content = (role == Role::Listed).then(|| Fingerprint::of(b""));
                *gap = gap.filter(|_| !self.ignored.covers_folder(path));
                continue;
            }
            if version.content.is_some() {
                self.stored_bytes += version.size;
                continue;
            }
            let (size, is_ignored) = (version.size, self.ignored.covers_file(path));
            let room = if size <= limits.small_bytes { limits.current_bytes } else { limits.current_bytes / 2 };
            self.ignored_bytes += if is_ignored { size } else { 0 };
            let read = match size {
                ..=MAX_WHOLE_BYTES if copying.wanted.binary_search(path).is_ok() => self.read(path, version),
                _ if can_wait && !is_ignored && size <= limits.file_bytes => {
                    self.may_lack_copies = true;
                    continue;
                }
                // Keys and logins are watched, and copied only when they are about to be changed.
                _ if home.as_ref().is_some_and(|home| is_home_secret(home, &self.setting.place(path))) => continue,
                _ if is_ignored && self.ignored_bytes > limits.ignored_bytes => continue,
                _ if is_ignored && size > limits.small_bytes && is_output_file(path) => continue,
                _ if size > limits.file_bytes => Err(Gap::TooLarge),
                _ if self.stored_bytes + size > room => Err(Gap::NoRoom),
                _ => self.read(path, version),
            };
            match read {
                Ok(bytes) => (version.content, version.size) = (Some(self.store.put(&bytes)?), bytes.len() as u64),
                Err(reason) => *gap = (!is_ignored).then_some(reason),
            }
            self.stored_bytes += version.stored_bytes();
            unsecured += version.stored_bytes();
            if unsecured > BATCH_BYTES {
                unsecured = 0;
                self.store.secure()?;
            }
        }
        Ok(())
    }

    fn read(&self, path: &[u8], version: &Version) -> Result<Vec<u8>, Gap> {
        let path = self.setting.workspace.root().join(name::path(path));
        let mut bytes = Vec::with_capacity(version.size as usize + 1);
        let read = match version.kind {
            Kind::Link => fs::read_link(path).map(|target| target.into_os_string().into_encoded_bytes()),
            _ => open_plain(&path).and_then(|file| file.take(MAX_WHOLE_BYTES).read_to_end(&mut bytes)).map(|_| bytes),
        };
        read.map_err(|_| Gap::Unreadable)
    }
}
