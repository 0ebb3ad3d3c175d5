//! A workspace's drafts on disk. Each has a folder, a lock, and a manifest once it is worth keeping.

use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use signoff_config::Settings;
use signoff_protocol::{Challenge, DraftCard, DraftSummary, ErrorCode, Refusal, RefusalCode};
use signoff_sandbox::Draft;

use crate::halt::Halt;

const FORMAT: u32 = 1;
const MANIFEST: &str = "draft.json";
const LOCK: &str = "lock";
/// A folder that is younger may not have been locked yet.
const MIN_ABANDONED_AGE: Duration = Duration::from_secs(60);
/// Listing takes each lock for an instant, and a process that is ending holds its own a little longer.
const LOCK_TRIES: u32 = 20;
const LOCK_POLL: Duration = Duration::from_millis(25);

#[derive(Clone)]
pub(crate) struct Shelf {
    folder: PathBuf,
}

/// One draft's folder, which nobody else can open while this lives.
pub(crate) struct Slot {
    pub id: String,
    pub folder: PathBuf,
    _lock: File,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    pub format: u32,
    pub session_id: String,
    /// Milliseconds since the Unix epoch.
    pub updated_at: i64,
    pub card: DraftCard,
    /// The state of the draft that the card's receipt holds for, if it was checked.
    pub revision: Option<u64>,
    pub checks: Vec<String>,
    pub found_checks: Vec<String>,
    pub challenge: Option<Challenge>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ShelfError {
    #[error("there are no drafts here; make one with `signoff run --mode draft TASK`")]
    Empty,
    #[error("there is no draft `{0}`; `signoff drafts` lists them")]
    Unknown(String),
    #[error("several drafts start with `{0}`; give more of the id")]
    Ambiguous(String),
    #[error("the draft {0} is open in a session or a shell; answer its card there, or leave it first")]
    InUse(String),
    #[error("the draft {0} was made by a newer Signoff; upgrade to open it")]
    TooNew(String),
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

fn at(path: &Path) -> impl FnOnce(io::Error) -> ShelfError {
    move |cause| ShelfError::Io { path: path.into(), cause }
}

impl Shelf {
    pub fn of(settings: &Settings) -> Self {
        Self::in_state(&settings.dirs.workspace_state(&settings.workspace))
    }

    pub fn in_state(workspace_state: &Path) -> Self {
        Self { folder: workspace_state.join("drafts") }
    }

    /// It is deleted some time after its process has gone, unless it is given a manifest.
    pub fn add(&self) -> Result<Slot, ShelfError> {
        self.remove_abandoned();
        let id = format!("{:08x}", fastrand::u32(..));
        let folder = self.folder.join(&id);
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).map_err(at(&folder))?;
        self.take(&id)
    }

    /// Blocks for a moment if it is in use.
    pub fn take(&self, id: &str) -> Result<Slot, ShelfError> {
        let folder = self.folder.join(id);
        let lock = File::create(folder.join(LOCK)).map_err(|_| ShelfError::Unknown(id.to_owned()))?;
        let is_locked = (0..LOCK_TRIES).any(|_| lock.try_lock().inspect_err(|_| std::thread::sleep(LOCK_POLL)).is_ok());
        if is_locked {
            Ok(Slot { id: id.to_owned(), folder, _lock: lock })
        } else {
            Err(ShelfError::InUse(id.to_owned()))
        }
    }

    pub fn has(&self, id: &str) -> bool {
        self.folder.join(id).join(MANIFEST).exists()
    }

    pub fn manifest(&self, id: &str) -> Result<Manifest, ShelfError> {
        let file = self.folder.join(id).join(MANIFEST);
        let read = fs::read(&file).and_then(|bytes| Ok(serde_json::from_slice::<Manifest>(&bytes)?));
        Some(read.map_err(at(&file))?).filter(|it| it.format <= FORMAT).ok_or_else(|| ShelfError::TooNew(id.to_owned()))
    }

    /// Newest first. One whose manifest cannot be read is listed too, so that it can be dropped.
    pub fn list(&self) -> Vec<DraftSummary> {
        let summary = |draft_id: String| {
            let unreadable = |error: ShelfError| Manifest {
                card: DraftCard { title: error.to_string(), ..DraftCard::default() },
                ..Manifest::default()
            };
            let Manifest { session_id, updated_at, card, .. } = self.manifest(&draft_id).unwrap_or_else(unreadable);
            let (status, verdict) = (card.receipt.status, card.receipt.proof.map(|proof| proof.verdict));
            let (files, in_use) = (card.files.len(), self.is_in_use(&draft_id));
            DraftSummary { draft_id, title: card.title, session_id, updated_at, files, status, verdict, in_use }
        };
        let mut drafts: Vec<_> = self.ids().filter(|id| self.has(id)).map(summary).collect();
        drafts.sort_by_key(|draft| std::cmp::Reverse(draft.updated_at));
        drafts
    }

    /// The one whose id starts with `start`, or else the latest.
    pub fn find(&self, start: Option<&str>) -> Result<DraftSummary, ShelfError> {
        let mut drafts = self.list().into_iter();
        let Some(start) = start.map(str::trim) else { return drafts.next().ok_or(ShelfError::Empty) };
        let mut matching = drafts.filter(|draft| !start.is_empty() && draft.draft_id.starts_with(start));
        match (matching.next(), matching.next()) {
            (Some(only), None) => Ok(only),
            (None, _) => Err(ShelfError::Unknown(start.to_owned())),
            _ => Err(ShelfError::Ambiguous(start.to_owned())),
        }
    }

    /// The folders of those that have no manifest.
    pub fn unsaved(&self) -> impl Iterator<Item = PathBuf> {
        self.ids().filter(|id| !self.has(id)).map(|id| self.folder.join(id))
    }

    pub fn has_any_in_use(&self) -> bool {
        self.ids().any(|id| self.is_in_use(&id))
    }

    fn ids(&self) -> impl Iterator<Item = String> {
        fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| entry.file_name().into_string().ok())
    }

    fn is_in_use(&self, id: &str) -> bool {
        File::open(self.folder.join(id).join(LOCK)).is_ok_and(|lock| lock.try_lock().is_err())
    }

    fn remove_abandoned(&self) {
        for id in self.ids().filter(|id| !self.has(id) && !self.is_in_use(id)) {
            let folder = self.folder.join(id);
            let age = folder.metadata().ok().and_then(|found| found.modified().ok()?.elapsed().ok());
            if age > Some(MIN_ABANDONED_AGE) {
                Draft::remove_kept(&folder);
            }
        }
    }
}

impl Slot {
    /// A kill leaves the old manifest or the new.
    pub fn save(&self, manifest: Manifest) -> Result<(), ShelfError> {
        let manifest = Manifest { format: FORMAT, updated_at: jiff::Timestamp::now().as_millisecond(), ..manifest };
        let (passing, file) = (self.folder.join("draft.new"), self.folder.join(MANIFEST));
        let written = serde_json::to_vec(&manifest).map_err(io::Error::from).and_then(|json| fs::write(&passing, json));
        written.and_then(|()| fs::rename(&passing, &file)).map_err(at(&file))
    }

    /// The manifest goes first. What a kill left of the rest would look like a draft that deletes files.
    pub fn remove(&self) -> Result<(), ShelfError> {
        let file = self.folder.join(MANIFEST);
        if file.exists() {
            fs::remove_file(&file).map_err(at(&file))?;
        }
        Draft::remove_kept(&self.folder);
        Ok(())
    }
}

impl From<ShelfError> for Refusal {
    fn from(error: ShelfError) -> Self {
        let code = match error {
            ShelfError::Empty | ShelfError::Unknown(_) => RefusalCode::NotFound,
            ShelfError::Ambiguous(_) => RefusalCode::Invalid,
            ShelfError::InUse(_) => RefusalCode::Busy,
            ShelfError::TooNew(_) | ShelfError::Io { .. } => RefusalCode::Failed,
        };
        Self::new(code, error)
    }
}

impl From<ShelfError> for Halt {
    fn from(error: ShelfError) -> Self {
        Self::failed(ErrorCode::Storage, error)
    }
}
