//! One session's view of the snapshots.

use std::fs;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use encoding_rs::UTF_8;
use signoff_protocol::{Change, FileDiff};

use super::claim::Pulse;
use super::history::{Chain, Chains};
use super::ledger::{Ledger, Setting};
use super::name::{self, Name};
use super::revert::Undone;
use super::store::{self, Store};
use super::{put_back, version};
use crate::text::is_binary;
use crate::workspace::lock;
use crate::{Error, Result, Workspace};

/// Tells the agent's changes from the user's, durably. A `turn` is any number that grows with the session's turns.
#[derive(Clone)]
pub struct Tracker {
    shared: Arc<Shared>,
}

struct Shared {
    setting: Setting,
    ledger: Mutex<Option<Ledger>>,
    pulse: Mutex<Option<Pulse>>,
}

/// What a step can change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reach {
    /// Absolute and real. Those outside the workspace are not tracked.
    Paths(Vec<PathBuf>),
    Everything,
}

/// A file or link that a step changed.
#[derive(Debug, Clone)]
pub struct Changed {
    pub path: String,
    pub change: Change,
    /// A command changed it, and it is ignored or lies in a folder that only tools write to.
    pub by_product: bool,
    pub(super) name: Name,
    pub(super) chain: Chain,
    /// The folders on the way to it that the step made or removed.
    pub(super) folders: Vec<(Name, Chain)>,
}

impl Tracker {
    pub fn new(workspace: Workspace, workspace_state: &Path, session_id: &str) -> Self {
        Self::of(Setting::new(workspace, workspace_state, session_id))
    }

    pub(super) fn of(setting: Setting) -> Self {
        Self { shared: Arc::new(Shared { setting, ledger: Mutex::default(), pulse: Mutex::default() }) }
    }

    /// Starts the first snapshot in the background. A failure shows when the snapshot is needed.
    pub fn warm(&self) {
        let tracker = self.clone();
        _ = std::thread::Builder::new()
            .spawn(move || tracker.write(|ledger| ledger.look(None).and_then(|()| prune_if_due(ledger))));
    }

    /// Call just before Signoff acts: what changed since the last look is the user's.
    pub fn begin(&self, turn: u64, reach: Reach) -> Result<()> {
        let paths = match reach {
            Reach::Everything => None,
            Reach::Paths(paths) => {
                let inside =
                    paths.iter().filter_map(|path| path.strip_prefix(self.shared.setting.workspace.root()).ok());
                let mut names: Vec<Name> = inside.map(name::of).collect();
                names.sort();
                Some(names)
            }
        };
        self.write(|ledger| {
            // An earlier step that was never ended may have reached further than this one.
            self.look_after_own_claim(ledger)?;
            ledger.look(paths.as_deref())?;
            self.claim(ledger, turn, paths.as_deref())
        })
    }

    /// What changed since `begin`, now booked as the agent's. Without an open step there is nothing, so this also
    /// mends a session that was killed or interrupted in one.
    pub fn end(&self) -> Result<Vec<Changed>> {
        let Setting { session, .. } = &self.shared.setting;
        let pulse_file = Pulse::file(&self.shared.setting.folder(), session);
        if !pulse_file.exists() {
            return Ok(Vec::new());
        }
        self.write(|ledger| {
            self.look_after_own_claim(ledger)?;
            let since = ledger.store.end_claim(session)?;
            let chains = since.map(|since| ledger.store.chains_since(session, since)).transpose()?.unwrap_or_default();
            ledger.store.secure()?;
            *lock(&self.shared.pulse) = None;
            _ = fs::remove_file(&pulse_file);
            prune_if_due(ledger)?;

            Ok(changed_files(&chains))
        })
    }

    /// For while background tasks write: what changed since the last look is the agent's.
    pub fn sweep(&self, turn: u64) -> Result<Vec<Changed>> {
        self.write(|ledger| {
            ledger.live_claims()?;
            self.claim(ledger, turn, None)
        })?;
        self.end()
    }

    /// From now on, by-products are what is ignored at this moment, whatever ignore files come to say.
    pub fn pin_ignored(&self) -> Result<()> {
        self.write(Ledger::pin)
    }

    pub fn diffs(&self, changed: &[Changed]) -> Vec<FileDiff> {
        let shown = self.read(|store| {
            Ok(changed.iter().map(|file| store.diff(&file.name, file.chain.before(), file.chain.after())).collect())
        });
        // A question about these files is still worth asking without their lines.
        let bare = |file: &Changed| FileDiff { change: file.change, ..crate::diff(&file.path, None, None) };
        shown.unwrap_or_else(|_| changed.iter().map(bare).collect())
    }

    /// Reverts `changed`, and gives the folder in which the files were saved as they stood.
    pub fn put_back(&self, changed: &[Changed]) -> Result<PathBuf> {
        let (saved, left) = self.write(|ledger| put_back::put_back(ledger, changed))?;
        if left.is_empty() { Ok(saved) } else { Err(Error::NotPutBack { left, saved }) }
    }

    /// Makes `changed` the user's own.
    pub fn disown(&self, changed: &[Changed]) -> Result<()> {
        let mut chains =
            changed.iter().flat_map(|file| file.folders.iter().map(|(_, chain)| chain).chain([&file.chain]));
        self.write(|ledger| chains.try_for_each(|chain| ledger.store.forget(chain)))
    }

    /// The agent's net changes in `turns`, without by-products and what was undone.
    pub fn changes(&self, turns: RangeInclusive<u64>) -> Result<Vec<FileDiff>> {
        self.read(|store| {
            let chains = store.chains_of_turns(&self.shared.setting.session, turns)?;
            let files =
                chains.iter().filter(|(_, chain)| !chain.is_by_product() && chain.change() != Change::Untouched);
            Ok(files.map(|(path, chain)| store.diff(path, chain.before(), chain.after())).collect())
        })
    }

    /// All that the agent changed in one turn, as [`Self::end`] gives it for a step.
    pub fn changed_in(&self, turn: u64) -> Result<Vec<Changed>> {
        self.read(|store| Ok(changed_files(&store.chains_of_turns(&self.shared.setting.session, turn..=turn)?)))
    }

    /// A file's text before the session changed it, and now. `None` where there is no file, or it is not text.
    pub fn versions(&self, path: &str) -> Result<(Option<String>, Option<String>)> {
        let Setting { workspace, session, .. } = &self.shared.setting;
        let place = workspace.resolve(path);
        let relative = place.real.strip_prefix(workspace.root()).map_err(|_| Error::Outside(path.to_owned()))?;
        let now = workspace.read_if_there(&place)?;
        let before = self.read(|store| {
            let Some(chain) = store.chain_of_path(session, &name::of(relative))? else { return Ok(None) };
            let file = chain.before().filter(|before| before.kind == version::Kind::File);
            Ok(Some(file.map(|file| store.content(&file)).transpose()?.flatten()))
        })?;
        let text = |bytes: &Option<Vec<u8>>| {
            bytes.as_ref().filter(|bytes| !is_binary(bytes)).map(|bytes| UTF_8.decode(bytes).0.into_owned())
        };
        Ok((text(before.as_ref().unwrap_or(&now)), text(&now)))
    }

    /// Reverts `turn` and all later ones.
    pub fn rewind(&self, turn: u64) -> Result<Undone> {
        let session = &self.shared.setting.session;
        let undone = self.write(|ledger| {
            ledger.live_claims()?;
            if ledger.store.was_pruned(session, turn)? {
                return Ok(None);
            }
            let reversal = ledger.plan(ledger.store.chains_of_turns(session, turn..=u64::MAX)?)?;
            ledger.revert(reversal, None).map(Some)
        });
        undone?.ok_or(Error::Pruned)
    }

    /// What snapshots do not cover here besides what is ignored, a sentence each.
    pub fn gaps(&self) -> Vec<String> {
        self.read(|store| store.gaps(&self.shared.setting.limits))
            .unwrap_or_else(|error| vec![format!("Undo is off: {error}.")])
    }

    fn claim(&self, ledger: &Ledger, turn: u64, paths: Option<&[Name]>) -> store::Result<()> {
        let setting = &self.shared.setting;
        *lock(&self.shared.pulse) = Some(Pulse::start(&setting.folder(), &setting.session, paths.is_none())?);
        ledger.store.open_claim(&setting.session, turn, paths)
    }

    fn look_after_own_claim(&self, ledger: &mut Ledger) -> store::Result<()> {
        let claims = ledger.live_claims()?;
        let own = claims.iter().find(|claim| claim.session == self.shared.setting.session);
        own.map_or(Ok(()), |own| ledger.observe(own.paths.as_deref(), &claims))
    }

    pub(super) fn write<T>(&self, work: impl FnOnce(&mut Ledger) -> store::Result<T>) -> Result<T> {
        Ledger::with(&mut lock(&self.shared.ledger), &self.shared.setting, work)
    }

    /// Never waits for a snapshot that is being taken.
    fn read<T: Default>(&self, query: impl FnOnce(&Store) -> store::Result<T>) -> Result<T> {
        let setting = &self.shared.setting;
        let answer = Store::open(&setting.folder()).and_then(|store| store.as_ref().map(query).transpose());
        answer.map(Option::unwrap_or_default).map_err(|fault| setting.error(fault))
    }
}

fn changed_files(chains: &Chains) -> Vec<Changed> {
    let files = chains.iter().filter(|(_, chain)| chain.change() != Change::Untouched);
    let changed = files.map(|(path, chain)| {
        let folders = name::steps(name::split(path).0).filter_map(|folder| chains.get_key_value(folder));
        let folders = folders.filter(|(_, chain)| chain.change() == Change::Untouched);
        Changed {
            path: name::text(path),
            change: chain.change(),
            by_product: chain.is_by_product(),
            name: path.clone(),
            chain: chain.clone(),
            folders: folders.map(|(folder, chain)| (folder.clone(), chain.clone())).collect(),
        }
    });
    changed.collect()
}

fn prune_if_due(ledger: &Ledger) -> store::Result<()> {
    if ledger.store.is_due_for_pruning()? {
        ledger.store.prune(&ledger.setting.limits)?;
        put_back::prune(&ledger.setting);
    }
    Ok(())
}
