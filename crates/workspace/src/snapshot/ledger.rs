//! Looking at the workspace, and keeping the index up to date. One process does so at a time.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, DirBuilder, File};
use std::io::Read;
use std::os::unix::fs::DirBuilderExt;
use std::time::SystemTime;

use signoff_secrets::is_home_secret;

use super::built::Built;
use super::claim::Claim;
use super::damage::damaged_repositories;
use super::edit::is_output_file;
use super::git_steps::GitMemory;
use super::ignored::{self, Ignored};
use super::name::{self, Name};
use super::scan::{Index, Known, Role, Scan, Sighting};
use super::setting::{Planned, Setting};
use super::store::{Gap, Result, Store};
use super::version::{Kind, UNSETTLED, Version, nanos};
use crate::Fingerprint;
use crate::read::{MAX_WHOLE_BYTES, open_plain};

/// A first snapshot that is cut short keeps what it had copied, give or take this much.
const BATCH_BYTES: u64 = 4_000_000;

pub(super) struct Ledger {
    pub setting: Setting,
    pub store: Store,
    pub planned: Planned,
    pub own: Option<Name>,
    lock: File,
    /// SQLite's count of others' commits when `index` was loaded.
    loaded_at: Option<i64>,
    pub index: Index,
    stored_bytes: u64,
    pub ignored: Ignored,
    rules_changed: bool,
    /// As of the look that is under way.
    pub damaged_repositories: HashSet<Name>,
    pub built: Built,
    pub git: GitMemory,
}

impl Ledger {
    /// Runs `work` in one transaction, alone. The ledger is opened if `slot` is empty, and dropped if the work fails,
    /// since its memory may then be ahead of the database.
    pub fn with<T>(
        slot: &mut Option<Self>,
        setting: &Setting,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> crate::Result<T> {
        setting.workspace.require_in_place()?;
        let transact = || {
            let mut ledger = slot.take().map_or_else(|| Self::open(setting), Ok)?;
            ledger.lock.lock()?;
            ledger.store.run("BEGIN IMMEDIATE", [])?;
            let commits = ledger.store.value("PRAGMA data_version", [])?;
            if commits != ledger.loaded_at {
                ledger.index.clear();
                ((ledger.index, ledger.stored_bytes), ledger.loaded_at) = (ledger.store.index()?, commits);
            }
            let result = work(&mut ledger)?;
            ledger.store.run("COMMIT", [])?;
            ledger.lock.unlock()?;
            *slot = Some(ledger);
            Ok(result)
        };
        transact().map_err(|fault| setting.error(fault))
    }

    fn open(setting: &Setting) -> Result<Self> {
        let folder = setting.folder();
        DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
        let lock = File::create(folder.join("lock"))?;
        lock.lock()?;
        let store = Store::open_or_create(&folder)?;
        let ignored = Ignored::new(&setting.workspace, store.pinned(&setting.session)?, store.built_folders()?);
        let (setting, own, index) = (setting.clone(), setting.own(), Index::new());
        Ok(Self {
            setting,
            store,
            planned: Planned::default(),
            own,
            lock,
            loaded_at: None,
            index,
            stored_bytes: 0,
            ignored,
            rules_changed: true,
            damaged_repositories: HashSet::new(),
            built: Built::default(),
            git: GitMemory::default(),
        })
    }

    pub fn pin(&mut self) -> Result<()> {
        let (workspace, built) = (self.setting.workspace.clone(), self.store.built_folders()?);
        (self.ignored, self.rules_changed) = (Ignored::new(&workspace, None, built), true);
        self.look(None)?;
        let listed = self.index.iter().filter(|(_, known)| known.role == Role::Listed);
        let pinned = self.ignored.pin(listed.map(|(folder, _)| folder));
        self.store.set_pinned(&self.setting.session, &pinned)?;
        self.ignored = Ignored::new(&workspace, Some(pinned), self.store.built_folders()?);
        Ok(())
    }

    /// The claims that are open, once what killed sessions left behind has been booked.
    pub fn live_claims(&mut self) -> Result<Vec<Claim>> {
        let mut claims = self.store.open_claims(&self.setting.folder())?;
        while let Some(dead) = claims.iter().position(|claim| claim.died.is_some()) {
            self.observe(claims[dead].extent(), &claims)?;
            self.store.close_claim(&claims.remove(dead).session)?;
        }
        Ok(claims)
    }

    /// Brings the index up to date for `paths`, or for everything.
    pub fn look(&mut self, paths: Option<&[Name]>) -> Result<()> {
        let claims = self.live_claims()?;
        self.observe(paths, &claims)
    }

    /// The same, with changes booked to the given `claims` alone.
    pub fn observe(&mut self, paths: Option<&[Name]>, claims: &[Claim]) -> Result<()> {
        self.observe_copying(paths, claims, &[])
    }

    /// The files in `wanted`, which is sorted, are copied whatever the limits say.
    pub fn observe_copying(&mut self, paths: Option<&[Name]>, claims: &[Claim], wanted: &[Name]) -> Result<()> {
        let now = nanos(SystemTime::now());
        self.damaged_repositories.clear();
        if paths.is_none() {
            self.damaged_repositories = damaged_repositories(&self.setting, claims);
            claims.iter().try_for_each(|claim| self.index_what_was_found(claim))?;
        }
        let mut found = self.scan(paths, claims)?;
        self.rules_changed |= found.keys().any(|path| ignored::holds_rules(path));
        self.capture(&mut found, wanted)?;

        let (moved, mut revised) = (self.moved_files(&found)?, None);
        for (path, sighting) in found {
            // A folder that was not listed just now has to be next time.
            let is_complete = paths.is_none() || sighting.role == Role::Leaf;
            let settled = sighting.status.filter(|status| is_complete && status.is_settled(now));
            let stamp = settled.map_or(UNSETTLED, |status| status.stamp());
            if self.book(&path, &sighting, claims, &moved)? {
                revised = Some(path.clone());
            }
            // Git's own files are in the index only while they are being brought back.
            let is_gits = paths.is_none() && name::git_folder(&path).is_some_and(|git| git != &*path);
            match sighting.status.filter(|_| !is_gits) {
                Some(status) => self.set_entry(path, status.version, sighting.role, stamp, sighting.gap)?,
                None => self.remove_entry(&path)?,
            }
        }
        revised.map_or(Ok(()), |path| self.store.advance_revision(&path))
    }

    pub fn set_entry(&mut self, path: Name, version: Version, role: Role, stamp: i64, gap: Option<Gap>) -> Result<()> {
        let known = Known { stamp, role, is_copied: version.content.is_some() };
        if self.index.get(&path) != Some(&known) || role != Role::Listed || stamp == UNSETTLED {
            self.store.set_entry(&path, version, stamp, gap)?;
            self.index.insert(path, known);
        }
        Ok(())
    }

    fn remove_entry(&mut self, path: &[u8]) -> Result<()> {
        if ignored::has_build_name(path) {
            self.ignored.set_built(path, false);
            self.store.run("DELETE FROM built WHERE path = ?", [path])?;
        }
        self.index.remove(path);
        self.store.remove_entry(path)
    }

    fn scan(&mut self, paths: Option<&[Name]>, claims: &[Claim]) -> Result<BTreeMap<Name, Sighting>> {
        let Self { setting: Setting { workspace, limits, session, .. }, own, index, ignored, planned, .. } = self;
        ignored.refresh();
        let is_commands = |path: &[u8], status| {
            let covering = Claim::covering(claims, session, path, status);
            covering.is_some_and(|(claim, author)| author.is_signoffs() && !claim.names(path))
        };
        let mut scan = Scan {
            root: workspace.root(),
            root_handle: File::open(workspace.root())?.into(),
            own: own.as_deref(),
            index,
            ignored,
            limits,
            planned: &planned.roots,
            is_commands: &is_commands,
            built: Vec::new(),
            found: BTreeMap::new(),
        };
        match paths {
            Some(paths) => scan.paths(paths, false),
            None => scan.everything(std::mem::take(&mut self.rules_changed)),
        }
        for folder in &scan.built {
            self.store.run("INSERT OR IGNORE INTO built VALUES (?)", [folder])?;
        }
        Ok(scan.found)
    }

    /// Copies what was `found` into the store, smallest first, so that source comes before data when room runs out.
    fn capture(&mut self, found: &mut BTreeMap<Name, Sighting>, wanted: &[Name]) -> Result<()> {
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
            .filter_map(|(path, Sighting { status, role, gap, .. })| {
                Some((path, &mut status.as_mut()?.version, *role, gap))
            })
            .collect();
        present.sort_by_key(|(_, version, ..)| version.size);

        let (limits, mut unsecured, mut ignored_bytes) = (self.setting.limits, 0, 0);
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok());
        for (path, version, role, gap) in present {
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
            ignored_bytes += if is_ignored { size } else { 0 };
            let read = match size {
                ..=MAX_WHOLE_BYTES if wanted.binary_search(path).is_ok() => self.read(path, version),
                // Keys and logins are watched, and copied only when they are about to be changed.
                _ if home.as_ref().is_some_and(|home| is_home_secret(home, &self.setting.place(path))) => continue,
                _ if is_ignored && ignored_bytes > limits.ignored_bytes => continue,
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

impl Drop for Ledger {
    fn drop(&mut self) {
        // The next holder of the lock must not find a transaction still open.
        _ = self.store.database.execute_batch("ROLLBACK");
        _ = self.lock.unlock();
    }
}
