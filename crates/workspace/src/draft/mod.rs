//! What a draft has changed, known by content against a recorded base, and bringing that into the real tree.
//!
//! Nobody but the agent writes in a draft, so it needs neither snapshots nor a witness.

mod apply;
mod base;
mod layer;
mod role;
mod scan;
mod shown;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use self::apply::Applied;
use self::base::{Base, Start, Stat};
use self::layer::Layer;
use crate::{Error, Lens, Result, Workspace};
use role::Role;

pub struct DraftFiles {
    /// The tree that it is a draft of, which may be a draft itself.
    origin: Workspace,
    draft: Workspace,
    layer: Layer,
    base: Base,
    /// Those that git tracks although a rule ignores them.
    tracked: Vec<PathBuf>,
    /// As of the last look, by path.
    changes: Vec<Touched>,
    /// Those that the draft has made and left empty.
    empty_folders: Vec<PathBuf>,
    /// It holds what is taken for build output, and a check may have read that.
    leaves_files_behind: bool,
}

/// A file or link that differs from what the draft began with.
#[derive(Debug, Clone)]
struct Touched {
    path: PathBuf,
    role: Role,
    start: Start,
    /// `None` if it was deleted.
    now: Option<Stat>,
}

impl DraftFiles {
    /// `folder` holds the base. The first call for it must come before anything in the draft is changed.
    pub fn open(folder: &Path, origin: &Workspace, lens: Arc<dyn Lens>, temp: PathBuf) -> Result<Self> {
        let (layer, draft) = (Layer::of(&*lens), origin.draft(lens, temp));
        let base = Base::open(folder).map_err(Error::io("read the draft in", folder.display()))?;
        let tracked = crate::snapshot::tracked_though_ignored_in(origin);
        let (changes, empty_folders, leaves_files_behind) = Default::default();
        let mut files =
            Self { origin: origin.clone(), draft, layer, base, tracked, changes, empty_folders, leaves_files_behind };
        if files.base.is_new() {
            files.record_start()?;
        }
        files.look()?;
        Ok(files)
    }

    /// For file tools. Its paths have their real names, wherever the draft's content is.
    pub fn workspace(&self) -> &Workspace {
        &self.draft
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    /// Call just before a file tool writes there. Its base is then exact, and it counts as work even among build output.
    pub fn expect_write(&mut self, real: &Path) -> Result<()> {
        let Ok(path) = real.strip_prefix(self.draft.root()) else { return Ok(()) };
        let place = self.draft.reach(real).map_err(Self::base_error)?;
        if self.base.start(path).is_none() {
            self.base.note_start(path, &place, Role::Source).map_err(Self::base_error)?;
        }
        self.base.note_wanted(path).map_err(Self::base_error)
    }

    /// The ignored files that are new, and so may be what a check leaves behind.
    pub fn new_data(&self) -> Vec<PathBuf> {
        let is_new_data = |file: &&Touched| file.role == Role::Data && file.start == Start::Absent;
        self.changes.iter().filter(is_new_data).map(|file| file.path.clone()).collect()
    }

    /// These are no part of the work, and are never applied.
    pub fn set_aside(&mut self, paths: &[PathBuf]) -> Result<()> {
        paths.iter().try_for_each(|path| self.base.note_set_aside(path)).map_err(Self::base_error)?;
        self.changes.retain(|file| !paths.contains(&file.path));
        Ok(())
    }

    fn base_error(cause: std::io::Error) -> Error {
        Error::Io { action: "keep track of", path: "the draft".into(), cause }
    }
}

impl Touched {
    fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }
}
