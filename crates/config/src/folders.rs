//! Listing the folders that hold skills, commands, agents and rules.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

/// Entries looked at in one place. It keeps start-up quick whatever a repository holds.
const MAX_ENTRIES: usize = 500;

/// What `folder` holds that is not hidden, in order.
pub(crate) fn entries(folder: &Path, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let mut paths = listing(folder);
    if paths.len() > MAX_ENTRIES {
        warnings.push(too_many(folder));
        paths.truncate(MAX_ENTRIES);
    }
    paths
}

/// The Markdown files under `folder`, the shallowest first. Links are followed, each folder once.
pub(crate) fn markdown_files(folder: &Path, warnings: &mut Vec<String>) -> Vec<PathBuf> {
    let (mut found, mut visited, mut waiting) = (Vec::new(), HashSet::new(), VecDeque::from([folder.to_owned()]));
    while let Some(path) = waiting.pop_front() {
        if found.len().max(visited.len()) >= MAX_ENTRIES {
            warnings.push(too_many(folder));
            break;
        }
        if path.is_dir() {
            if path.canonicalize().is_ok_and(|real| visited.insert(real)) {
                waiting.extend(listing(&path));
            }
        } else if path.extension().is_some_and(|extension| extension == "md") {
            found.push(path);
        }
    }
    found
}

fn listing(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

fn too_many(folder: &Path) -> String {
    Error::file(folder, format_args!("only its first {MAX_ENTRIES} entries were read")).to_string()
}
