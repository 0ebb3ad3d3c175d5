//! Working in a draft: paths keep their names, and their content is found elsewhere.

use std::fmt::Debug;
use std::io;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::walk::{self, Walked};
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

    /// The files under the real path `folder`, by their real paths.
    pub(crate) fn files_under(&self, folder: &Path) -> Walked {
        if self.lens.is_none() || !folder.starts_with(self.root()) {
            return walk::files(folder);
        }
        let walk_from = |start: &Path| {
            let Ok(reached) = self.reach(start) else { return Walked { paths: Vec::new(), cut_short: true } };
            let Walked { paths, cut_short } = walk::files(&reached);
            let named = paths.iter().filter_map(|path| Some(start.join(path.strip_prefix(&*reached).ok()?)));
            Walked { paths: named.filter(|path| path.starts_with(folder)).collect(), cut_short }
        };
        // Ignore files above a folder are found only on the way down. A folder that is itself ignored is then missed.
        let from_root = walk_from(self.root());
        if from_root.paths.is_empty() { walk_from(folder) } else { from_root }
    }
}
