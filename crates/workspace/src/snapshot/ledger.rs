//! Looking at the workspace, and booking what has changed. One process does so at a time.

use std::collections::BTreeMap;
use std::fs::{self, DirBuilder, File};
use std::io::Read;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::claim::Claim;
use super::ignored::{self, Ignored};
use super::limits::{LIMITS, Limits};
use super::name::{self, Name};
use super::scan::{Index, Known, Role, Scan, Sighting};
use super::store::{Fault, Gap, Result, Store};
use super::version::{Kind, UNSETTLED, Version, is_folder, nanos, same};
use crate::read::{MAX_WHOLE_BYTES, open_plain};
use crate::workspace::real_path;
use crate::{Error, Fingerprint, Workspace};

/// A first snapshot that is cut short keeps what it had copied, give or take this much.
const BATCH_BYTES: u64 = 4_000_000;

/// Whose snapshots, and where they are.
#[derive(Debug, Clone)]
pub(super) struct Setting {
    pub workspace: Workspace,
    pub state: PathBuf,
    pub session: String,
    pub limits: Limits,
}

impl Setting {
    pub fn new(workspace: Workspace, workspace_state: &Path, session: &str) -> Self {
        Self { workspace, state: workspace_state.to_owned(), session: session.to_owned(), limits: LIMITS }
    }

    pub fn folder(&self) -> PathBuf {
        super::folder(&self.state)
    }

    pub fn error(&self, fault: Fault) -> Error {
        Error::Snapshots { folder: self.folder(), fault }
    }

    /// Signoff's state, where that lies in the workspace, as it does in a home folder.
    fn own(&self) -> Option<Name> {
        let state = real_path(&self.state);
        let all_state = state.parent().filter(|parent| parent.ends_with("workspaces")).and_then(Path::parent);
        let inside = |folder: &Path| Some(name::of(folder.strip_prefix(self.workspace.root()).ok()?));
        all_state.into_iter().chain([&*state]).filter_map(inside).find(|name| !name.is_empty())
    }
}

pub(super) struct Ledger {
    pub setting: Setting,
    pub store: Store,
    own: Option<Name>,
    lock: File,
    /// SQLite's count of others' commits when `index` was loaded.
    loaded_at: Option<i64>,
    index: Index,
    stored_bytes: u64,
    ignored: Ignored,
    rules_changed: bool,
}

impl Ledger {
    /// Runs `work` in one transaction, alone. The ledger is opened if `slot` is empty, and dropped if the work fails,
    /// since its memory may then be ahead of the database.
    pub fn with<T>(
        slot: &mut Option<Self>,
        setting: &Setting,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> crate::Result<T> {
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
        let ignored = Ignored::new(&setting.workspace, store.pinned(&setting.session)?);
        let (setting, own, index) = (setting.clone(), setting.own(), Index::new());
        Ok(Self { setting, store, own, lock, loaded_at: None, index, stored_bytes: 0, ignored, rules_changed: true })
    }

    pub fn pin(&mut self) -> Result<()> {
        (self.ignored, self.rules_changed) = (Ignored::new(&self.setting.workspace, None), true);
        self.look(None)?;
        let listed = self.index.iter().filter(|(_, known)| known.role == Role::Listed);
        let pinned = self.ignored.pin(listed.map(|(folder, _)| folder));
        self.store.set_pinned(&self.setting.session, &pinned)?;
        self.ignored = Ignored::new(&self.setting.workspace, Some(pinned));
        Ok(())
    }

    /// The claims that are open, once what killed sessions left behind has been booked.
    pub fn live_claims(&mut self) -> Result<Vec<Claim>> {
        let mut claims = self.store.open_claims(&self.setting.folder())?;
        while let Some(dead) = claims.iter().position(|claim| claim.died.is_some()) {
            self.observe(claims[dead].paths.as_deref(), &claims)?;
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
        let now = nanos(SystemTime::now());
        let mut found = self.scan(paths)?;
        self.rules_changed |= found.keys().any(|path| ignored::holds_rules(path));
        self.capture(&mut found, paths.unwrap_or_default())?;
        for (path, sighting) in found {
            // A folder that was not listed just now has to be next time.
            let is_complete = paths.is_none() || sighting.role == Role::Leaf;
            let settled = sighting.status.filter(|status| is_complete && status.is_settled(now));
            self.book(path, sighting, settled.map_or(UNSETTLED, |status| status.stamp()), claims)?;
        }
        Ok(())
    }

    fn scan(&mut self, paths: Option<&[Name]>) -> Result<BTreeMap<Name, Sighting>> {
        let Self { setting: Setting { workspace, limits, .. }, own, index, ignored, .. } = self;
        let (root, own) = (workspace.root(), own.as_deref());
        ignored.refresh();
        let mut scan =
            Scan { root, root_handle: File::open(root)?.into(), own, index, ignored, limits, found: BTreeMap::new() };
        match paths {
            Some(paths) => scan.paths(paths, false),
            None => scan.everything(std::mem::take(&mut self.rules_changed)),
        }
        Ok(scan.found)
    }

    /// Copies what was `found` into the store, smallest first, so that source comes before data when room runs out.
    fn capture(&mut self, found: &mut BTreeMap<Name, Sighting>, named: &[Name]) -> Result<()> {
        for path in found.keys().filter(|path| self.index.contains_key(*path)) {
            let replaced = self.store.entry(path)?.map_or(0, |version| version.stored_bytes());
            self.stored_bytes = self.stored_bytes.saturating_sub(replaced);
        }
        let mut present: Vec<_> = found
            .iter_mut()
            .filter_map(|(path, Sighting { status, role, gap, .. })| {
                Some((path, &mut status.as_mut()?.version, *role, gap))
            })
            .collect();
        present.sort_by_key(|(_, version, ..)| version.size);

        let (limits, mut unsecured) = (self.setting.limits, 0);
        for (path, version, role, gap) in present {
            if role != Role::Leaf {
                version.content = (role == Role::Listed).then(|| Fingerprint::of(b""));
                *gap = gap.filter(|_| !self.ignored.covers_folder(path));
                continue;
            }
            let (size, is_small) = (version.size, version.size <= limits.small_bytes);
            let room = if is_small { limits.current_bytes } else { limits.current_bytes / 2 };
            let read = match size {
                ..=MAX_WHOLE_BYTES if named.binary_search(path).is_ok() => self.read(path, version),
                _ if !is_small && self.ignored.covers_file(path) => continue,
                _ if size > limits.file_bytes => Err(Gap::TooLarge),
                _ if self.stored_bytes + size > room => Err(Gap::NoRoom),
                _ => self.read(path, version),
            };
            match read {
                Ok(bytes) => (version.content, version.size) = (Some(self.store.put(&bytes)?), bytes.len() as u64),
                Err(reason) => *gap = (!self.ignored.covers_file(path)).then_some(reason),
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

    fn book(&mut self, path: Name, sighting: Sighting, stamp: i64, claims: &[Claim]) -> Result<()> {
        let (known, after) = (self.index.get(&path), sighting.status.map(|status| status.version));
        let now = Known { stamp, role: sighting.role };
        if known == Some(&now) && now.role == Role::Listed && stamp != UNSETTLED {
            return Ok(());
        }
        let claim = Claim::covering(claims, &self.setting.session, &path, sighting.status);
        // A claim on named paths began with a look at them.
        if let Some(claim) = claim.filter(|claim| !path.is_empty() && (sighting.is_news || claim.paths.is_some())) {
            let before = self.store.entry(&path)?;
            let only_folders = [before, after].iter().all(|side| side.is_none() || is_folder(*side));
            if !same(before, after) {
                let is_ignored =
                    if only_folders { self.ignored.covers_folder(&path) } else { self.ignored.covers_file(&path) };
                let by_product = is_ignored && claim.paths.is_none();
                if !(by_product && only_folders && ignored::is_built(&path)) {
                    self.store.record(&claim.session, claim.turn, &path, [before, after], by_product)?;
                }
            }
        }
        match after {
            Some(version) => {
                self.store.set_entry(&path, version, stamp, sighting.gap)?;
                self.index.insert(path, now);
            }
            None => {
                self.store.remove_entry(&path)?;
                self.index.remove(&path);
            }
        }
        Ok(())
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // The next holder of the lock must not find a transaction still open.
        _ = self.store.database.execute_batch("ROLLBACK");
        _ = self.lock.unlock();
    }
}
