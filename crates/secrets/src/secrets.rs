//! The one value that everything else asks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fmt, fs};

use parking_lot::{Mutex, MutexGuard};

use crate::Masker;
use crate::files::{self, HIDDEN, HIDDEN_LOGINS, LOGINS, MOVED_BY, SETTINGS};
use crate::judge::{Assignment, Presumption};
use crate::sources::{Sources, Stamp};

/// Where secrets are to be found.
#[derive(Default)]
pub struct Origins {
    pub home: PathBuf,
    /// Canonical.
    pub workspace: PathBuf,
    /// Names and values, of the environment and of settings. Those that look secret are masked.
    pub variables: Vec<(String, String)>,
    /// Canonical. They sign in to a cloud, and are hidden like the keys in the home folder.
    pub key_files: Vec<PathBuf>,
    /// The variables that no program inherits.
    pub withheld: Vec<String>,
    /// Signoff's own files and folders that nothing may read, each with the name that an allow rule must hold.
    pub state: Vec<(PathBuf, &'static str)>,
    /// The folders inside those that this workspace's tools do need.
    pub open_state: Vec<PathBuf>,
}

/// Clones share what is known. Nothing is read until something is first masked.
#[derive(Clone, Default)]
pub struct Secrets(Arc<Shared>);

type IsTracked = Box<dyn Fn(&Path) -> bool + Send + Sync>;

#[derive(Default)]
struct Shared {
    origins: Origins,
    sources: OnceLock<Mutex<Sources>>,
    repository: OnceLock<(PathBuf, IsTracked)>,
    tracked: Mutex<HashMap<PathBuf, bool>>,
    /// The env files that the model made, as it left them.
    authored: Mutex<HashMap<PathBuf, Stamp>>,
}

impl Secrets {
    pub fn new(origins: Origins) -> Self {
        Self(Arc::new(Shared { origins, ..Shared::default() }))
    }

    /// Gives the file with the repository's remotes, and a way to ask git. Call it before anything is masked.
    pub fn set_repository(&self, config: PathBuf, is_tracked: impl Fn(&Path) -> bool + Send + Sync + 'static) {
        _ = self.0.repository.set((config, Box::new(is_tracked)));
    }

    pub fn withheld_variables(&self) -> &[String] {
        &self.0.origins.withheld
    }

    /// What is hidden in the home folder, and key files elsewhere, each with the name that an allow rule must hold.
    pub fn hidden_in_home(&self) -> Vec<(PathBuf, &'static str)> {
        let key_files = self.0.origins.key_files.iter().map(|file| (file.clone(), "credentials"));
        HIDDEN.iter().flat_map(|name| self.places_of(name).map(|place| (place, *name))).chain(key_files).collect()
    }

    /// The same of Signoff's own state.
    pub fn hidden_state(&self) -> &[(PathBuf, &'static str)] {
        &self.0.origins.state
    }

    /// The exceptions inside [`Self::hidden_state`].
    pub fn open_state(&self) -> &[PathBuf] {
        &self.0.origins.open_state
    }

    /// Whether `path` is an env file that the model must not see.
    ///
    /// Names other than `.env` are also given to scripts, fixtures and properties such as `process.env`. So one of those
    /// must be a file, and not one that git tracks or that the model wrote.
    pub fn is_private_env_file(&self, path: &Path) -> bool {
        files::is_env_file(path)
            && (files::is_dotenv(path) || (path.is_file() && !self.is_authored(path) && !self.is_tracked(path)))
    }

    /// Git is asked once for each file.
    pub fn is_tracked(&self, file: &Path) -> bool {
        let Some((_, ask_git)) = self.0.repository.get() else { return false };
        *self.0.tracked.lock().entry(file.into()).or_insert_with(|| ask_git(file))
    }

    /// Says that all of `file` is the model's own text. It is no secret until somebody else changes it.
    pub fn note_authored(&self, file: &Path) {
        if let Some(stamp) = Stamp::of(file).filter(|_| files::is_env_file(file) && !files::is_dotenv(file)) {
            self.0.authored.lock().insert(file.into(), stamp);
            self.sources().pass_over(file);
        }
    }

    pub fn is_authored(&self, file: &Path) -> bool {
        self.0.authored.lock().get(file).is_some_and(|stamp| Some(*stamp) == Stamp::of(file))
    }

    /// From now on, the secrets in `file` are masked.
    pub fn watch(&self, file: &Path) {
        self.sources().watch(file);
    }

    /// From now on, the value of a variable that was set after the start is masked, if it looks secret.
    pub fn learn(&self, name: &str, value: &str) {
        self.sources().add(Assignment { name, joint: "=", value }.secrets(Presumption::Setting));
    }

    /// Masks the user's SSH keys too. That is worth its cost only where nothing hides them.
    pub fn watch_private_keys(&self) {
        let entries = fs::read_dir(self.0.origins.home.join(".ssh")).into_iter().flatten().flatten();
        entries.for_each(|entry| self.watch(&entry.path()));
    }

    /// Says that the rules let the model read `file`. If it would be hidden but for them, its values are not masked.
    pub fn note_readable(&self, file: &Path) {
        let is_in = |(hidden, _): &(PathBuf, &str)| file.starts_with(hidden);
        if self.is_private_env_file(file) || self.hidden_in_home().iter().any(is_in) {
            self.sources().disclose(file);
        }
    }

    /// Reads the files that have changed. It costs a `stat` for each.
    pub fn refresh(&self) {
        self.sources().refresh(&self.0.origins.workspace, false);
    }

    /// Also looks for logins that did not exist before.
    pub fn search(&self) {
        self.sources().refresh(&self.0.origins.workspace, true);
    }

    /// For the secrets that are known now.
    pub fn masker(&self) -> Arc<Masker> {
        self.sources().masker(&self.0.origins.workspace)
    }

    fn sources(&self) -> MutexGuard<'_, Sources> {
        self.0.sources.get_or_init(|| Mutex::new(self.read_sources())).lock()
    }

    fn read_sources(&self) -> Sources {
        let Origins { home, workspace, variables, .. } = &self.0.origins;
        let assignments = variables.iter().map(|(name, value)| Assignment { name, joint: "=", value });
        let mut sources = Sources::new(assignments.flat_map(|it| it.secrets(Presumption::Setting)).collect());
        if home.is_absolute() {
            let logins = [LOGINS, SETTINGS, HIDDEN_LOGINS].into_iter().flatten().flat_map(|name| self.places_of(name));
            logins.for_each(|file| sources.watch(&file));
        }
        self.0.repository.get().into_iter().for_each(|(config, _)| sources.watch(config));
        sources.refresh(workspace, false);
        sources
    }

    /// `name` in the home folder, and wherever a variable has moved it.
    fn places_of(&self, name: &'static str) -> impl Iterator<Item = PathBuf> {
        let Origins { home, variables, .. } = &self.0.origins;
        let moved =
            MOVED_BY.iter().filter(move |(_, usual)| name.starts_with(usual)).filter_map(move |(variable, usual)| {
                let below = Path::new(name).strip_prefix(usual).ok()?;
                let (_, place) = variables.iter().find(|(name, _)| name == variable)?;
                Some(Path::new(place).iter().chain(below).collect::<PathBuf>())
            });
        [home.join(name)].into_iter().chain(moved.filter(|place| place.is_absolute() && !place.starts_with("/dev")))
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Secrets").finish_non_exhaustive()
    }
}
