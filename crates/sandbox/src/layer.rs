//! Where a read-only command's writes go, and whether its build output may serve the next command.
//!
//! Output is kept only if it was built from the real sources, and only until the real tree changes.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::fs::{MetadataExt, chown};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use rustix::fs::{Access, access};
use rustix::process::{getegid, geteuid};
use signoff_workspace::{GENERATED, GitRules, USUALLY_BUILT};

use crate::scratch::remove_tree;
use crate::view::Overlay;

/// Ignored, yet read as source: an edit there must not outlast its command.
const DEPENDENCIES: [&str; 4] = ["node_modules", "vendor", ".venv", "venv"];
/// Deep enough for `target/debug/deps`, which every real build changes.
const WATCHED_DEPTH: usize = 2;
/// The model is shown a few; past this the layer is lost anyway, and counting on is only slow.
const MAX_DROPPED: usize = 1_000;

/// Serves one command at a time. It is deleted when dropped.
pub(crate) struct Layer {
    folder: PathBuf,
    /// By the file system's clock.
    born: SystemTime,
    /// The folders that it has covered; each one's number names its part of the layer.
    lowers: Vec<PathBuf>,
    /// The real counterparts of the folders that it holds.
    watched: Vec<PathBuf>,
}

/// What a command left in its layer.
#[derive(Default)]
pub(crate) struct Review {
    /// Relative to the workspace.
    pub dropped: Vec<PathBuf>,
    pub is_tainted: bool,
}

impl Layer {
    pub fn new(parent: &Path) -> io::Result<Self> {
        fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix("").tempdir_in(parent)?.keep();
        Ok(Self { born: folder.metadata()?.modified()?, folder, lowers: Vec::new(), watched: Vec::new() })
    }

    pub fn is_stale(&self, last_change: Option<SystemTime>) -> bool {
        let modified = |folder: &PathBuf| folder.metadata().and_then(|metadata| metadata.modified()).ok();
        self.watched.iter().map(modified).chain([last_change]).any(|changed| changed > Some(self.born))
    }

    /// The workspace must be the first folder that is covered.
    pub fn cover(&mut self, lower: &Path) -> io::Result<Overlay> {
        let number = self.lowers.iter().position(|known| known == lower).unwrap_or_else(|| {
            self.lowers.push(lower.into());
            self.lowers.len() - 1
        });
        let [upper, work] = ["upper", "work"].map(|kind| self.folder.join(format!("{kind}{number}")));
        cover(lower, upper, work)
    }

    pub fn review(&mut self, workspace: &Path) -> Review {
        let upper = self.folder.join("upper0");
        let mut walk = Walk { workspace, upper: &upper, rules: None, review: Review::default(), watched: Vec::new() };
        walk.sources(Path::new(""), false);
        self.watched = walk.watched;
        walk.review.dropped.sort();
        walk.review
    }
}

/// Makes the folders of an overlay, unless they are there.
pub(crate) fn cover(lower: &Path, upper: PathBuf, work: PathBuf) -> io::Result<Overlay> {
    // A mount that skips syncing leaves a mark here, which would refuse the next one.
    remove_tree(&work.join("work/incompat"));
    fs::create_dir_all(&work)?;
    fs::create_dir_all(&upper)?;
    // The view's top folder takes these from the layer. Only root can give it away.
    let real = lower.metadata()?;
    fs::set_permissions(&upper, real.permissions())?;
    let _ = chown(&upper, Some(real.uid()), Some(real.gid()));
    Ok(Overlay { lower: lower.into(), between: Vec::new(), upper, work })
}

/// A plain user's namespace knows only their own id and primary group, and an overlay cannot copy a file that has others.
///
/// Only the top of the workspace is looked at, since a project that belongs to a group does so throughout.
pub(crate) fn can_take_copies_from(workspace: &Path) -> bool {
    let own = (geteuid().as_raw(), getegid().as_raw());
    let is_shared = |entry: fs::DirEntry| {
        let is_foreign = entry.metadata().is_ok_and(|found| (found.uid(), found.gid()) != own);
        is_foreign && access(entry.path(), Access::WRITE_OK).is_ok()
    };
    geteuid().is_root() || !fs::read_dir(workspace).into_iter().flatten().flatten().any(is_shared)
}

impl Drop for Layer {
    fn drop(&mut self) {
        // Build output can take seconds to delete. If Signoff ends first, the scratch folder's next use does it.
        let folder = std::mem::take(&mut self.folder);
        std::thread::spawn(move || remove_tree(&folder));
    }
}

struct Walk<'a> {
    workspace: &'a Path,
    upper: &'a Path,
    /// The real tree's ignore rules. Most commands write nothing to ask about.
    rules: Option<GitRules>,
    review: Review,
    watched: Vec<PathBuf>,
}

impl Walk<'_> {
    fn sources(&mut self, folder: &Path, in_dependency: bool) {
        let listed = fs::read_dir(self.upper.join(folder)).map(|entries| entries.flatten().collect::<Vec<_>>());
        let entries = listed.inspect_err(|_| self.review.is_tainted = true).unwrap_or_default();
        if entries.is_empty() && folder != "" {
            // A new folder, or one where a file came and went, perhaps after a build had read it.
            self.review.is_tainted = true;
            self.review.dropped.extend((!self.workspace.join(folder).exists()).then(|| folder.join("")));
        }
        for entry in entries {
            if self.review.dropped.len() >= MAX_DROPPED {
                return;
            }
            let (name, is_folder) = (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            let path = folder.join(&name);
            if name == ".git" && is_folder {
                self.git(&path);
            } else if is_folder && is_one_of(&name, &DEPENDENCIES) && self.workspace.join(&path).exists() {
                self.sources(&path, true);
            } else if !self.is_output(&path, is_folder, in_dependency) {
                if is_folder {
                    self.sources(&path, in_dependency);
                } else {
                    self.review.is_tainted = true;
                    self.review.dropped.push(path);
                }
            } else if is_folder {
                self.watch(&path, WATCHED_DEPTH);
            }
        }
    }

    fn is_output(&mut self, path: &Path, is_folder: bool, in_dependency: bool) -> bool {
        let name = path.file_name().unwrap_or_default();
        if is_folder && is_one_of(name, &GENERATED) {
            return true;
        }
        if in_dependency {
            // Tools keep their caches there, as `node_modules/.vite`.
            return is_folder && name.as_encoded_bytes().starts_with(b".") && name != ".pnpm" && name != ".bin";
        }
        let rules = self.rules.get_or_insert_with(|| GitRules::of(self.workspace));
        let is_ignored = rules.ignore(path, is_folder);
        match is_folder {
            true => is_ignored || (!rules.is_in_git() && is_one_of(name, &USUALLY_BUILT)),
            // An ignored file that is really there may be the user's own settings.
            false => is_ignored && self.workspace.join(path).symlink_metadata().is_err(),
        }
    }

    /// Writes to a git folder never last. They spoil no build, and git refreshes its index even when it only looks.
    fn git(&mut self, folder: &Path) {
        let written = self.upper.join(folder);
        if fs::read_dir(&written).into_iter().flatten().flatten().any(|entry| entry.file_name() != "index") {
            self.review.dropped.push(folder.join(""));
        }
        remove_tree(&written);
        self.review.is_tainted |= written.exists();
    }

    fn watch(&mut self, folder: &Path, depth: usize) {
        let real = self.workspace.join(folder);
        if depth > 0 && real.is_dir() {
            for entry in fs::read_dir(self.upper.join(folder)).into_iter().flatten().flatten() {
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    self.watch(&folder.join(entry.file_name()), depth - 1);
                }
            }
        }
        self.watched.push(real);
    }
}

fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}
