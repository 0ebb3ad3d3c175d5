//! The files of a tree that are worth looking at.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder, WalkState};
use parking_lot::Mutex;

use crate::git::Repository;

/// Past this a tree is a home folder or a data set, and walking on would only cost time.
pub(crate) const MAX_FILES: usize = 200_000;

/// Folders that only tools write to, whether or not an ignore file says so.
pub const GENERATED: [&str; 14] = [
    "node_modules",
    "__pycache__",
    ".venv",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".hypothesis",
    ".tox",
    ".gradle",
    ".next",
    ".nuxt",
    ".turbo",
    ".parcel-cache",
    ".dart_tool",
];

/// Folders that usually hold build output. In a repository, only its ignore rules say whether they do.
pub const USUALLY_BUILT: [&str; 6] = ["target", "build", "dist", "venv", "coverage", ".cache"];

pub(crate) fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|known| name == *known)
}

pub(crate) struct Walked {
    /// Absolute and sorted. Links are listed, and never followed.
    pub paths: Vec<PathBuf>,
    pub cut_short: bool,
}

pub(crate) fn files(folder: &Path) -> Walked {
    let in_git = Repository::discover(folder).is_some();
    let wanted = move |entry: &DirEntry| {
        let name = entry.file_name();
        let is_built = || is_one_of(name, &GENERATED) || (!in_git && is_one_of(name, &USUALLY_BUILT));
        name != ".git" && !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_built())
    };
    let mut builder = WalkBuilder::new(folder);
    builder.hidden(false).require_git(in_git).parents(in_git).git_global(in_git).filter_entry(wanted);

    let paths = Mutex::new(Vec::new());
    builder.build_parallel().run(|| {
        Box::new(|entry| match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file() || kind.is_symlink()) => {
                let mut paths = paths.lock();
                if paths.len() == MAX_FILES {
                    return WalkState::Quit;
                }
                paths.push(entry.into_path());
                WalkState::Continue
            }
            _ => WalkState::Continue,
        })
    });
    let mut paths = std::mem::take(&mut *paths.lock());
    paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
    Walked { cut_short: paths.len() == MAX_FILES, paths }
}
