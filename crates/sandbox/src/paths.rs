//! Lists of paths, and which lie inside which.

use std::path::{Path, PathBuf};

pub(crate) fn is_under(path: &Path, folders: &[PathBuf]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Those of `paths` that exist, by their real names.
pub(crate) fn existing<P: AsRef<Path>>(paths: impl IntoIterator<Item = P>) -> Vec<PathBuf> {
    paths.into_iter().filter_map(|path| real_name(path.as_ref())).collect()
}

/// Resolving takes a system call for each step of the way, and most of the paths that a command's setup tries are missing.
pub(crate) fn real_name(path: &Path) -> Option<PathBuf> {
    path.exists().then(|| path.canonicalize().ok())?
}

/// Sorted, without those that lie inside another.
pub(crate) fn outermost(mut paths: Vec<PathBuf>) -> Vec<PathBuf> {
    paths.sort();
    paths.dedup_by(|inner, outer| inner.starts_with(outer));
    paths
}
