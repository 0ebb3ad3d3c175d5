//! The folder that Signoff works in, and the names of paths.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher};
use parking_lot::Mutex;
use signoff_protocol::Place;

use crate::git::Repository;
use crate::links;
use crate::walk::{Kind, MAX_FILES};
use crate::{Error, Lens, Result};

/// A menu's worth.
const MAX_COMPLETIONS: usize = 20;
/// One walk serves all the keystrokes of a name.
const COMPLETION_LIST_LIFE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone)]
pub struct Workspace {
    root: Arc<Path>,
    /// The device and inode of the folder that was opened.
    identity: Option<(u64, u64)>,
    completions: Arc<Mutex<Option<Listed>>>,
    /// Only a draft has one.
    pub(crate) lens: Option<Arc<dyn Lens>>,
    /// What a draft may change besides itself.
    pub(crate) temp: Option<Arc<Path>>,
}

#[derive(Debug)]
struct Listed {
    at: Instant,
    files: Vec<String>,
}

impl Workspace {
    pub fn open(root: impl AsRef<Path>) -> Result<Self> {
        let root = root.as_ref();
        let folder = |real: PathBuf| if real.is_dir() { Ok(real) } else { Err(io::ErrorKind::NotADirectory.into()) };
        let real = root.canonicalize().and_then(folder).map_err(Error::io("work in", root.display()))?;
        Ok(Self {
            identity: identity_of(&real),
            root: real.into(),
            completions: Arc::default(),
            lens: None,
            temp: None,
        })
    }

    /// A draft that goes by the canonical path `root`, and whose content is seen through `lens`.
    pub fn of_draft(root: &Path, lens: Arc<dyn Lens>) -> Self {
        Self {
            identity: identity_of(root),
            root: root.into(),
            completions: Arc::default(),
            lens: Some(lens),
            temp: None,
        }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Work at the old path of a folder that was renamed or deleted would build a second, partial project there.
    pub fn require_in_place(&self) -> Result<()> {
        match identity_of(&self.root) == self.identity {
            true => Ok(()),
            false => Err(Error::Gone(self.root.to_path_buf())),
        }
    }

    pub fn git(&self) -> Option<Repository> {
        Repository::discover(&self.root)
    }

    /// Both names of `path`, which need not exist.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Place {
        let path = path.as_ref();
        let in_home = path.strip_prefix("~").ok().and_then(|rest| Some(std::env::home_dir()?.join(rest)));
        let absolute = self.by_real_name(self.root.join(in_home.as_deref().unwrap_or(path)));
        Place { named: links::follow(&absolute, &|_| None), real: self.real_path(&absolute) }
    }

    /// `absolute` with every link followed, as this workspace sees the links.
    pub(crate) fn real_path(&self, absolute: &Path) -> PathBuf {
        if self.lens.is_none() {
            return links::real_path(absolute);
        }
        let read_link = |path: &Path| {
            let target = fs::read_link(&*self.reach(path).ok()?).ok()?;
            // A copy stands in for a large ignored file or folder with a link to the real one.
            (target != path).then(|| self.by_real_name(target))
        };
        links::follow(absolute, &read_link)
    }

    /// `None` outside the workspace, and empty for its root.
    pub fn relative(&self, path: &Path) -> Option<String> {
        Some(path.strip_prefix(&self.root).ok()?.to_string_lossy().into_owned())
    }

    /// The shortest name by which the model can ask for `path`.
    pub fn display(&self, path: &Path) -> String {
        match self.relative(path) {
            Some(name) if name.is_empty() => ".".to_owned(),
            Some(name) => name,
            None => path.display().to_string(),
        }
    }

    /// The files that are not ignored, relative and sorted.
    pub fn files(&self) -> Vec<String> {
        let entries = self.walk(&self.root, MAX_FILES).entries;
        let files = entries.iter().filter(|(_, kind)| matches!(kind, Kind::File | Kind::Link));
        files.filter_map(|(path, _)| self.relative(path)).collect()
    }

    /// The files whose names are most like `text`, best first.
    pub fn complete(&self, text: &str) -> Vec<String> {
        let mut listed = self.completions.lock();
        listed.take_if(|listed| listed.at.elapsed() > COMPLETION_LIST_LIFE);
        let listed = listed.get_or_insert_with(|| Listed { files: self.files(), at: Instant::now() });
        let pattern = Pattern::new(text, CaseMatching::Smart, Normalization::Smart, AtomKind::Fuzzy);
        let mut found = pattern.match_list(&listed.files, &mut Matcher::new(Config::DEFAULT.match_paths()));
        found.sort_by_key(|(path, score)| (std::cmp::Reverse(*score), path.len()));
        found.into_iter().take(MAX_COMPLETIONS).map(|(path, _)| path.clone()).collect()
    }
}

fn identity_of(folder: &Path) -> Option<(u64, u64)> {
    folder.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino()))
}
