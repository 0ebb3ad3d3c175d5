//! Working in a draft: paths keep their names, and their content is found elsewhere.

use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::links::real_path;
use crate::walk::{self, Kind, Walked};
use crate::{Error, Lens, Opening, Result, Workspace};

/// A path to hand to the kernel.
pub(crate) struct Reached {
    path: PathBuf,
    _opening: Option<Opening>,
}

impl Deref for Reached {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.path
    }
}

impl Workspace {
    /// A draft of this workspace, whose files keep their names. Outside it, only `temp` may be changed.
    pub(crate) fn draft(&self, lens: Arc<dyn Lens>, temp: PathBuf) -> Self {
        let mut draft = Self::of_draft(self.root(), lens);
        draft.temp = Some(temp.into());
        draft
    }

    /// Where commands see this tree.
    pub fn location(&self) -> PathBuf {
        self.lens.as_ref().filter(|lens| lens.is_copy()).map_or_else(|| self.root().to_owned(), |lens| lens.layer())
    }

    /// Links are followed.
    pub fn exists(&self, path: impl AsRef<Path>) -> bool {
        self.reach(&self.resolve(path).real).is_ok_and(|place| place.exists())
    }

    pub fn is_file(&self, path: impl AsRef<Path>) -> bool {
        self.reach(&self.resolve(path).real).is_ok_and(|place| place.is_file())
    }

    /// A command in a copy prints that copy's paths, and a model repeats them.
    pub(crate) fn by_real_name(&self, path: PathBuf) -> PathBuf {
        let copy = self.lens.as_ref().filter(|lens| lens.is_copy()).map(|lens| lens.layer());
        copy.and_then(|copy| Some(self.root().join(path.strip_prefix(copy).ok()?))).unwrap_or(path)
    }

    /// Where the content of `real` is.
    pub(crate) fn reach(&self, real: &Path) -> io::Result<Reached> {
        let Some((lens, below)) = self.lens.as_ref().zip(real.strip_prefix(self.root()).ok()) else {
            return Ok(Reached { path: real.into(), _opening: None });
        };
        let opening = lens.open()?;
        Ok(Reached { path: (*opening).as_ref().join(below), _opening: Some(opening) })
    }

    /// The same, for a change. What lies outside a draft is real, so a draft refuses to change it.
    pub(crate) fn reach_to_change(&self, real: &Path) -> Result<Reached> {
        let reached = self.reach(real).map_err(Error::io("change", self.display(real)))?;
        let is_own = match &self.lens {
            _ if self.temp.as_ref().is_some_and(|temp| real.starts_with(temp)) => true,
            None => true,
            // A copy only links to large ignored folders.
            Some(lens) if lens.is_copy() => reached.parent().is_some_and(|it| real_path(it).starts_with(lens.layer())),
            Some(_) => real.starts_with(self.root()),
        };
        if is_own { Ok(reached) } else { Err(Error::OutsideDraft(self.display(real))) }
    }

    /// At most `limit` entries under the real path `folder`, by their real paths.
    pub(crate) fn walk(&self, folder: &Path, limit: usize) -> Walked {
        let Some(below) = folder.strip_prefix(self.root()).ok().filter(|_| self.lens.is_some()) else {
            return walk::tree(folder, self.root(), limit);
        };
        let Ok(top) = self.reach(self.root()) else {
            return Walked { entries: vec![(folder.to_owned(), Kind::UnreadableFolder)], cut_short: false };
        };
        let Walked { entries, cut_short } = walk::tree(&top.join(below), &top, limit);
        let named = |(path, kind): (PathBuf, Kind)| Some((self.root().join(path.strip_prefix(&*top).ok()?), kind));
        Walked { entries: entries.into_iter().filter_map(named).collect(), cut_short }
    }
}
