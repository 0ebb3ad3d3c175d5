//! Judging each file that a command opens for reading.
//!
//! Mounts and Landlock hide what a search has found. No search can cover every project on the machine, and Landlock
//! cannot hide a file in a folder that is written to. So env files are also refused by name, when they are opened.

use std::collections::HashSet;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use parking_lot::Mutex;
use signoff_secrets::{is_env_file, is_login_file, is_part_of_a_tool};

use crate::paths::is_under;
use crate::policy::Hiding;
use crate::survey::CLOCK_TICK;

/// Enough to explain a failure.
const MAX_REMEMBERED: usize = 100;

/// Every program opens dozens of files in these as it starts.
const LIBRARIES: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];
const LOCALES: &str = "/usr/lib/locale";

/// It stays with a file that is moved or linked, and does not pass to a new file in the same inode.
type Identity = (u64, u64, Option<SystemTime>);

pub(crate) struct Guard {
    hiding: Hiding,
    /// The env files that commands may read.
    allowed: Vec<PathBuf>,
    workspace: PathBuf,
    /// Whether every env file of the workspace was found, and dealt with, before the command.
    is_workspace_searched: bool,
    /// Temp folders, where tests keep their fixtures.
    temp: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    began: SystemTime,
    /// What is hidden, and that nothing else hides.
    paths: Vec<PathBuf>,
    files: HashSet<Identity>,
    folders: Vec<PathBuf>,
    refused: Mutex<Vec<PathBuf>>,
}

pub(super) struct Orders {
    pub workspace: PathBuf,
    pub writable: Vec<PathBuf>,
    pub allowed: Vec<PathBuf>,
    pub is_workspace_searched: bool,
    pub temp: Vec<PathBuf>,
    pub paths: Vec<PathBuf>,
}

impl Guard {
    pub(super) fn new(hiding: &Hiding, orders: Orders) -> Self {
        let Orders { workspace, writable, allowed, is_workspace_searched, temp, paths } = orders;
        Self {
            hiding: hiding.clone(),
            workspace,
            writable,
            began: SystemTime::now() - CLOCK_TICK,
            files: paths.iter().filter_map(|path| path.metadata().ok()).map(|found| identity(&found)).collect(),
            folders: paths.iter().filter(|path| path.is_dir()).cloned().collect(),
            refused: Mutex::default(),
            allowed,
            is_workspace_searched,
            temp,
            paths,
        }
    }

    /// Whether it is for this guard alone to hide `path`.
    pub fn stands_for(&self, path: &Path) -> bool {
        self.paths.iter().any(|own| own == path)
    }

    /// Whether the name alone shows that the file may be read: it is a library or a locale of the system's.
    pub fn is_beyond_doubt(&self, given: &Path) -> bool {
        let name = given.file_name().unwrap_or_default().to_string_lossy();
        let is_library = name.starts_with("lib") && (name.ends_with(".so") || name.contains(".so."));
        let is_inside = |folders: &[&str]| folders.iter().any(|folder| given.starts_with(folder));
        ((is_library && is_inside(&LIBRARIES)) || (name.starts_with("LC_") && is_inside(&[LOCALES])))
            && given.iter().all(|step| step != "..")
            && !is_under(given, &self.writable)
            && !is_named_like_a_secret(given)
    }

    /// If not, the file may be read, and its real name need not be worked out. `entry` is not followed if it is a link.
    pub fn may_refuse(&self, given: &Path, entry: &Metadata) -> bool {
        entry.is_symlink()
            || is_named_like_a_secret(given)
            || !self.folders.is_empty()
            || self.files.contains(&identity(entry))
    }

    /// `named` is the folder entry that was asked for, and `real` the file that it leads to.
    pub fn admits(&self, named: &Path, real: &Path, file: &Metadata) -> bool {
        // Other projects' logins are read, as this one's are, and so have to be masked.
        if (is_login_file(real) || real.ends_with(".git/config")) && !is_part_of_a_tool(real) {
            self.hiding.secrets.watch(real);
        }
        let is_hidden = self.files.contains(&identity(file)) || is_under(real, &self.folders);
        let is_secret = || [named, real].into_iter().any(|path| self.is_others_secret(path, file));
        let is_allowed = self.allowed.iter().any(|allowed| allowed == real);
        let is_refused = file.is_file() && !is_allowed && (is_hidden || is_secret());
        let mut refused = self.refused.lock();
        if is_refused && refused.len() < MAX_REMEMBERED {
            refused.push(real.into());
        }
        !is_refused
    }

    /// What the command has been refused so far.
    pub fn refused(&self) -> Vec<PathBuf> {
        self.refused.lock().clone()
    }

    /// Whether `path` is an env file that is not the command's to read. One that is has its values masked.
    fn is_others_secret(&self, path: &Path, file: &Metadata) -> bool {
        let is_in_workspace = path.starts_with(&self.workspace);
        let is_fixture = self.is_a_tools(path) || (is_under(path, &self.temp) && !is_in_workspace);
        if !is_env_file(path) || is_fixture {
            return false;
        }
        let Hiding { secrets, may_read, .. } = &self.hiding;
        let is_new = is_under(path, &self.writable) && file.created().is_ok_and(|created| created >= self.began);
        let is_settled = is_in_workspace && (self.is_workspace_searched || secrets.is_tracked(path));
        let is_readable = is_new || is_settled || may_read(path);
        if is_readable {
            secrets.watch(path);
        }
        !is_readable
    }

    /// The project itself may lie under a name that tools use, and then only the rest of the path counts.
    fn is_a_tools(&self, path: &Path) -> bool {
        let shared = path.ancestors().find(|above| self.workspace.starts_with(above));
        let rest = shared.filter(|shared| is_part_of_a_tool(shared)).and_then(|shared| path.strip_prefix(shared).ok());
        is_part_of_a_tool(rest.unwrap_or(path))
    }
}

fn is_named_like_a_secret(path: &Path) -> bool {
    is_env_file(path) || is_login_file(path) || path.ends_with("config")
}

fn identity(file: &Metadata) -> Identity {
    (file.dev(), file.ino(), file.created().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_systems_libraries_and_locales_are_passed_by_their_names() {
        let (workspace, none) = (PathBuf::from("/usr/lib/app"), Vec::new);
        let writable = vec![workspace.clone()];
        let orders =
            Orders { workspace, writable, allowed: none(), is_workspace_searched: true, temp: none(), paths: none() };
        let guard = Guard::new(&Hiding::default(), orders);
        for (path, is_passed) in [
            ("/lib/x86_64-linux-gnu/libc.so.6", true),
            ("/usr/lib/locale/C.utf8/LC_TIME", true),
            ("/usr/lib/other/settings", false),
            ("/usr/lib/other/lib.so.env", false),
            ("/usr/lib/app/libc.so", false),
            ("/usr/lib/../../srv/libc.so", false),
            ("/srv/libc.so", false),
        ] {
            assert_eq!(guard.is_beyond_doubt(path.as_ref()), is_passed, "{path}");
        }
    }
}
