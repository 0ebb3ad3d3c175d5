//! The secrets that have been seen so far, and the files to look at for more.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::files::{is_env_file, is_login_file};
use crate::judge::Secret;
use crate::{Masker, parse};

/// Far more than a person has. Past it, the search for them would take too much memory.
const MAX_SECRET_BYTES: usize = 1 << 20;

/// Tells whether a file has changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(u64, u64, i64, i64);

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        path.metadata().ok().map(|it| Self(it.ino(), it.len(), it.ctime(), it.ctime_nsec()))
    }
}

#[derive(Default)]
pub(crate) struct Sources {
    /// Those that come from no file.
    given: Vec<Secret>,
    files: BTreeMap<PathBuf, Source>,
    /// When the top of the workspace was last listed.
    listed: Option<Stamp>,
    /// `None` once it is out of date.
    masker: Option<Arc<Masker>>,
}

#[derive(Default)]
struct Source {
    /// `None` while there is no such file.
    stamp: Option<Stamp>,
    /// What it once held stays, since a key that was replaced may still be good.
    secrets: BTreeSet<Secret>,
    is_disclosed: bool,
}

impl Sources {
    pub fn new(given: Vec<Secret>) -> Self {
        Self { given, ..Self::default() }
    }

    pub fn add(&mut self, mut secrets: Vec<Secret>) {
        secrets.retain(|secret| !self.given.contains(secret));
        if !secrets.is_empty() {
            self.given.extend(secrets);
            self.masker = None;
        }
    }

    pub fn watch(&mut self, file: &Path) {
        if self.files.entry(file.into()).or_default().read(file) {
            self.masker = None;
        }
    }

    /// Takes `file` as it now stands for read, and learns nothing from it.
    pub fn pass_over(&mut self, file: &Path) {
        self.files.entry(file.into()).or_default().stamp = Stamp::of(file);
    }

    pub fn disclose(&mut self, file: &Path) {
        if !std::mem::replace(&mut self.files.entry(file.into()).or_default().is_disclosed, true) {
            self.masker = None;
        }
    }

    /// Looks at the top of the workspace and at the files that exist; if `is_thorough`, at the others too.
    pub fn refresh(&mut self, workspace: &Path, is_thorough: bool) {
        let stamp = Stamp::of(workspace);
        if std::mem::replace(&mut self.listed, stamp) != stamp {
            let entries = fs::read_dir(workspace).into_iter().flatten().flatten().map(|entry| entry.path());
            // At the top this is Composer's login, and further down it is often a translation.
            entries
                .filter(|path| is_env_file(path) || is_login_file(path) || path.ends_with("auth.json"))
                .for_each(|file| self.watch(&file));
        }
        for (file, source) in self.files.iter_mut().filter(|(_, source)| is_thorough || source.stamp.is_some()) {
            if source.read(file) {
                self.masker = None;
            }
        }
    }

    pub fn masker(&mut self, workspace: &Path) -> Arc<Masker> {
        let build = || {
            let in_files = self.files.values().filter(|source| !source.is_disclosed).flat_map(|source| &source.secrets);
            // A project's name is in every path, and is often its password in development.
            let name = workspace.to_string_lossy();
            let secrets = self.given.iter().chain(in_files).filter(|secret| !name.contains(&secret.text));
            let mut room = MAX_SECRET_BYTES;
            let fits = |secret: &&Secret| room.checked_sub(secret.text.len()).inspect(|left| room = *left).is_some();
            Arc::new(Masker::new(secrets.filter(fits)))
        };
        self.masker.get_or_insert_with(build).clone()
    }
}

impl Source {
    /// Says whether it has a new secret.
    fn read(&mut self, file: &Path) -> bool {
        let (stamp, known) = (Stamp::of(file), self.secrets.len());
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.secrets.extend(parse::secrets_in_file(file));
        }
        self.secrets.len() > known
    }
}
