//! Working in a draft: paths keep their names, and their content is found elsewhere.

use std::fmt::Debug;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::walk::{self, Kind, Walked};
use crate::{Error, Result, Workspace};

/// A folder that shows a draft's content for as long as this is held.
pub type Opening = Arc<dyn AsRef<Path> + Send + Sync>;

/// Where a draft's files can be reached from this process.
pub trait Lens: Debug + Send + Sync {
    fn open(&self) -> io::Result<Opening>;
}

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
        if self.lens.is_some() && !real.starts_with(self.root()) {
            return Err(Error::OutsideDraft(self.display(real)));
        }
        self.reach(real).map_err(Error::io("change", self.display(real)))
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
