//! Looking at the workspace, and keeping the index up to date. One process does so at a time.

use std::collections::{BTreeMap, HashSet};
use std::fs::{DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::sync::Arc;

use super::built::Built;
use super::claim::Claim;
use super::damage::damaged_repositories;
use super::fault::Result;
use super::ignored::{self, Ignored};
use super::index::{Gap, Index, Known, Role};
use super::interest::Interest;
use super::name::{self, Name};
use super::replay::GitMemory;
use super::scan::{Extent, Scan, Sighting};
use super::setting::{Planned, Setting};
use super::store::Store;
use super::trail::Trail;
use super::version::{UNSETTLED, Version, now};
use super::watcher::Watcher;
use crate::walk;

pub(super) struct Ledger {
    pub setting: Setting,
    pub store: Store,
    pub planned: Planned,
    pub own: Option<Name>,
    lock: File,
    /// SQLite's count of others' commits when `index` was loaded.
    loaded_at: Option<i64>,
    pub index: Index,
    pub stored_bytes: u64,
    /// What has been copied of ignored files in this look, or in the looks at single paths since the last wider one.
    pub ignored_bytes: u64,
    is_large: Option<bool>,
    /// Whether the index may hold files that were left uncopied only because the workspace is large.
    pub may_lack_copies: bool,
    pub ignored: Ignored,
    rules_changed: bool,
    /// As of the look that is under way.
    pub damaged_repositories: HashSet<Name>,
    pub built: Built,
    /// Only a large workspace has one, and only while the kernel can keep up.
    pub watcher: Option<Watcher>,
    pub git: GitMemory,
}

/// Which of the files that a look finds are copied.
#[derive(Clone, Copy)]
pub(super) struct Copying<'a> {
    /// Sorted. They are copied whatever the limits say.
    pub wanted: &'a [Name],
    /// If this is set, a source file that is only new to the index, and has not been written lately, is left out.
    pub skips_settled_at: Option<i64>,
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
                ledger.may_lack_copies = true;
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
            ignored_bytes: 0,
            is_large: None,
            may_lack_copies: false,
            ignored,
            rules_changed: true,
            damaged_repositories: HashSet::new(),
            built: Built::default(),
            watcher: None,
            git: GitMemory::default(),
        })
    }

    pub fn pin(&mut self) -> Result<()> {
        let (workspace, built) = (self.setting.workspace.clone(), self.store.built_folders()?);
        (self.ignored, self.rules_changed) = (Ignored::new(&workspace, None, built), true);
        self.look(Extent::Everything)?;
        let listed = self.index.iter().filter(|(_, known)| known.role == Role::Listed);
        let pinned = self.ignored.pin(listed.map(|(folder, _)| folder));
        self.store.set_pinned(&self.setting.session, &pinned)?;
        self.ignored = Ignored::new(&workspace, Some(pinned), self.store.built_folders()?);
        Ok(())
    }

    /// Whether the workspace has too many files to scan around each command. It stays large once it was.
    pub fn is_large(&mut self) -> bool {
        let (root, limit) = (self.setting.workspace.root(), self.setting.limits.small_entries);
        if self.index.len() > limit {
            self.is_large = Some(true);
        }
        *self.is_large.get_or_insert_with(|| {
            let is_large = walk::tree(root, root, limit).cut_short;
            tracing::debug!(is_large, "workspace measured");
            is_large
        })
    }

    pub fn interest(&mut self) -> Interest<'_> {
        let Self { own, ignored, setting, planned, .. } = self;
        Interest { own: own.as_deref(), ignored, limits: &setting.limits, planned: &planned.roots }
    }

    /// The claims that are open, once what killed sessions left behind has been booked.
    pub fn live_claims(&mut self) -> Result<Vec<Claim>> {
        self.live_claims_with(None)
    }

    /// The same for a caller that has this session's trail at hand.
    pub fn live_claims_with(&mut self, own_trail: Option<&Arc<Trail>>) -> Result<Vec<Claim>> {
        let folder = self.setting.folder();
        let trail_of = |session: &str| match own_trail.filter(|_| session == self.setting.session) {
            Some(trail) => Some(trail.clone()),
            None => Trail::read(&folder, session).map(Arc::new),
        };
        let mut claims = self.store.open_claims(&folder, trail_of)?;
        while let Some(dead) = claims.iter().position(|claim| claim.died.is_some()) {
            self.observe(claims[dead].extent(), &claims)?;
            self.store.close_claim(&claims.remove(dead).session)?;
        }
        Ok(claims)
    }

    /// Brings the index up to date.
    pub fn look(&mut self, extent: Extent<'_>) -> Result<()> {
        let claims = self.live_claims()?;
        self.observe(extent, &claims)
    }

    /// The same, with changes booked to the given `claims` alone.
    pub fn observe(&mut self, extent: Extent<'_>, claims: &[Claim]) -> Result<()> {
        self.observe_copying(extent, claims, &[])
    }

    /// The files in `wanted`, which is sorted, are copied whatever the limits say.
    pub fn observe_copying(&mut self, extent: Extent<'_>, claims: &[Claim], wanted: &[Name]) -> Result<()> {
        let can_wait = !matches!(extent, Extent::Paths(_)) && self.is_large();
        self.update(extent, claims, Copying { wanted, skips_settled_at: can_wait.then(now) })
    }

    /// Looks at everything, and copies what has no copy yet, as writes that nobody announces need it.
    pub fn copy_ahead(&mut self, claims: &[Claim]) -> Result<()> {
        self.update(Extent::Everything, claims, Copying { wanted: &[], skips_settled_at: None })
    }

    /// If the user saves one during a command, only such a copy shows which lines are new.
    pub fn copy_planned_files(&mut self, claims: &[Claim]) -> Result<()> {
        let lacks_a_copy = |path: &&Name| self.index.get(*path).is_some_and(Known::lacks_a_copy);
        let files: Vec<Name> = self.planned.roots.iter().filter(lacks_a_copy).cloned().collect();
        if files.is_empty() { Ok(()) } else { self.observe(Extent::Paths(&files), claims) }
    }

    fn update(&mut self, extent: Extent<'_>, claims: &[Claim], copying: Copying<'_>) -> Result<()> {
        let (now, is_of_paths) = (now(), matches!(extent, Extent::Paths(_)));
        self.damaged_repositories.clear();
        if !is_of_paths {
            self.damaged_repositories = damaged_repositories(&self.setting, claims);
            claims.iter().try_for_each(|claim| self.index_what_was_found(claim))?;
            self.ignored.forget_sizes();
            self.ignored_bytes = 0;
        }
        let copies_all = extent == Extent::Everything && copying.skips_settled_at.is_none();
        let with_uncopied = copies_all && self.is_large() && std::mem::take(&mut self.may_lack_copies);
        let mut found = self.scan(extent, claims, with_uncopied)?;
        self.rules_changed |= found.keys().any(|path| ignored::holds_rules(path));
        for (path, sighting) in found.iter_mut().filter(|(_, sighting)| !sighting.is_news) {
            sighting.is_news = Claim::prove_changed(claims, &self.setting.session, path, sighting.status);
        }
        self.capture(&mut found, copying)?;
        if !is_of_paths {
            self.ignored_bytes = 0;
        }

        let (moved, mut revised) = (self.moved_files(&found)?, None);
        for (path, sighting) in found {
            // A folder that was not listed just now has to be next time.
            let is_complete = extent == Extent::Everything || sighting.role == Role::Leaf;
            let settled = sighting.status.filter(|status| is_complete && status.is_settled(now));
            let stamp = settled.map_or(UNSETTLED, |status| status.stamp());
            if self.book(&path, &sighting, claims, &moved)? {
                revised = Some(path.clone());
            }
            // Git's own files are in the index only while they are being brought back.
            let is_gits = !is_of_paths && name::git_folder(&path).is_some_and(|git| git != &*path);
            match sighting.status.filter(|_| !is_gits) {
                Some(status) => self.set_entry(path, status.version, sighting.role, stamp, sighting.gap)?,
                None => self.remove_entry(&path)?,
            }
        }
        revised.map_or(Ok(()), |path| self.store.advance_revision(&path))
    }

    pub fn set_entry(&mut self, path: Name, version: Version, role: Role, stamp: i64, gap: Option<Gap>) -> Result<()> {
        let known = Known::new(&version, role, stamp);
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

    fn scan(&mut self, extent: Extent<'_>, claims: &[Claim], with_uncopied: bool) -> Result<BTreeMap<Name, Sighting>> {
        let Self { setting: Setting { workspace, limits, session, .. }, own, index, ignored, planned, .. } = self;
        ignored.refresh();
        let is_commands = |path: &[u8], status| {
            let covering = Claim::covering(claims, session, path, status);
            covering.is_some_and(|(claim, author)| author.is_signoffs() && !claim.names(path))
        };
        let mut scan = Scan {
            root: workspace.root(),
            root_handle: File::open(workspace.root())?.into(),
            index,
            interest: Interest { own: own.as_deref(), ignored, limits, planned: &planned.roots },
            is_commands: &is_commands,
            built: Vec::new(),
            found: BTreeMap::new(),
        };
        let trails = || claims.iter().filter_map(Claim::unscanned_trail);
        let written = || {
            let known = trails().flat_map(|trail| trail.marks.keys()).filter(|path| index.contains_key(*path));
            trails().flat_map(|trail| &trail.indexed).chain(known).collect()
        };
        match extent {
            Extent::Paths(paths) => scan.paths(paths, false),
            Extent::WrittenAnd(paths) => {
                scan.written(&written());
                scan.paths(paths, false);
            }
            Extent::Everything => {
                // First, since only the trail shows a folder to be new, and the scan ends at a limit.
                scan.written(&written());
                scan.everything(std::mem::take(&mut self.rules_changed), with_uncopied);
            }
        }
        for folder in &scan.built {
            self.store.run("INSERT OR IGNORE INTO built VALUES (?)", [folder])?;
        }
        Ok(scan.found)
    }
}

impl Drop for Ledger {
    fn drop(&mut self) {
        // The next holder of the lock must not find a transaction still open.
        _ = self.store.database.execute_batch("ROLLBACK");
        _ = self.lock.unlock();
    }
}
