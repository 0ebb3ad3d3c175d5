//! How the working tree differs from a commit.

use std::collections::{BTreeSet, HashMap};
use std::fs;

use super::lfs::Pointer;
use super::run::{Git, failure};
use super::{Repository, fields};
use crate::{GENERATED, Result};

/// In the order in which they are taken for the default branch.
const DEFAULT_BRANCHES: [&str; 7] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"];
/// Each costs a run of git. A larger difference comes from the wrong base.
const MAX_CHANGED_FILES: usize = 5_000;
/// Both versions are held in memory. No code is larger.
const MAX_FILE_BYTES: u64 = 8 << 20;

/// What the work in the tree is compared with.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Base {
    /// `None` in a repository that has no commit yet.
    pub commit: Option<String>,
    /// The branch or revision that led to it.
    pub name: String,
}

#[derive(Debug, Default)]
pub struct Difference {
    pub files: Vec<Versions>,
    /// Links, submodules and very large files, whose content is not compared.
    pub passed_over: Vec<String>,
}

/// `None` is a file that does not exist.
#[derive(Debug)]
pub struct Versions {
    pub path: String,
    pub old: Option<Vec<u8>>,
    pub new: Option<Vec<u8>>,
}

struct Entry {
    id: String,
    /// A regular file of a size that is compared.
    is_plain: bool,
}

impl Repository {
    /// Where the work left `revision`, or else the default branch. With no such branch, it is the latest commit.
    pub fn base(&self, revision: Option<&str>) -> Result<Base> {
        if let Some(name) = revision {
            let unknown =
                || failure("rev-parse", format!("`{name}` is not a commit here; a shallow clone may lack it"));
            let commit = self.commit(name).ok_or_else(unknown)?;
            return Ok(Base { commit: self.merge_base_of(&commit, "HEAD").or(Some(commit)), name: name.into() });
        }
        let Some((name, commit)) = DEFAULT_BRANCHES.iter().find_map(|name| Some((*name, self.commit(name)?))) else {
            return Ok(Base { commit: self.commit("HEAD"), name: "HEAD".into() });
        };
        let apart = || failure("merge-base", format!("HEAD shares no history with {name}; fetch it, or give --base"));
        Ok(Base { commit: Some(self.merge_base_of(&commit, "HEAD").ok_or_else(apart)?), name: name.into() })
    }

    /// The files under the folder that differ from `base`, committed or not. Ignored files are left out.
    pub fn difference(&self, base: &Base) -> Result<Difference> {
        let (mut paths, mut entries) = (self.changed_paths(base)?, HashMap::new());
        if let Some(commit) = &base.commit {
            entries =
                fields(&Git::new(self).output(&["ls-tree", "-r", "-z", "-l", commit])?).filter_map(entry).collect();
        }
        paths.retain(|path| entries.contains_key(path) || !path.split('/').any(|folder| GENERATED.contains(&folder)));
        if paths.len() > MAX_CHANGED_FILES {
            let reason = format!("over {MAX_CHANGED_FILES} files differ from {}; give a nearer --base", base.name);
            return Err(failure("diff", reason));
        }

        let mut difference = Difference::default();
        for path in paths {
            let (file, old) = (self.folder.join(&path), entries.get(&path));
            let now = file.symlink_metadata().ok().filter(|now| !now.is_dir() || old.is_none_or(|old| !old.is_plain));
            let is_plain = |now: &fs::Metadata| now.is_file() && now.len() <= MAX_FILE_BYTES;
            let is_behind_link =
                file.parent().and_then(|folder| folder.canonicalize().ok()).as_deref() != file.parent();
            if old.is_some_and(|old| !old.is_plain) || now.as_ref().is_some_and(|now| !is_plain(now) || is_behind_link)
            {
                difference.passed_over.push(path);
                continue;
            }
            let old = old.map(|old| Git::new(self).output(&["cat-file", "blob", &old.id])).transpose()?;
            let old = old.map(|blob| self.as_checked_out(path.as_ref(), blob));
            // Content in LFS that is not at hand cannot be compared.
            if old.as_deref().and_then(Pointer::parse).is_some() && now.is_some() {
                difference.passed_over.push(path);
                continue;
            }
            let new = now.map(|_| fs::read(&file)).transpose().map_err(crate::Error::io("read", &path))?;
            difference.files.extend((old != new).then_some(Versions { path, old, new }));
        }
        Ok(difference)
    }

    /// The repository's other files that differ from `base`, by their paths from its top.
    pub fn changed_outside(&self, base: &Base) -> Result<Vec<String>> {
        if self.folder == self.top {
            return Ok(Vec::new());
        }
        let paths = Self { folder: self.top.clone(), ..self.clone() }.changed_paths(base)?;
        let is_generated = |path: &String| path.split('/').any(|folder| GENERATED.contains(&folder));
        Ok(paths
            .into_iter()
            .filter(|path| !self.top.join(path).starts_with(&self.folder) && !is_generated(path))
            .collect())
    }

    fn changed_paths(&self, base: &Base) -> Result<BTreeSet<String>> {
        let mut paths: BTreeSet<String> = self.dirty_files()?.into_iter().collect();
        if let Some(commit) = &base.commit {
            let command = ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "--relative", commit, "HEAD"];
            paths.extend(
                fields(&Git::new(self).output(&command)?).map(|path| String::from_utf8_lossy(path).into_owned()),
            );
        }
        Ok(paths)
    }

    pub(super) fn commit(&self, revision: &str) -> Option<String> {
        let commit = format!("{revision}^{{commit}}");
        Git::new(self).text(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).ok()
    }
}

/// From a line of `git ls-tree -l`.
fn entry(line: &[u8]) -> Option<(String, Entry)> {
    let line = String::from_utf8_lossy(line);
    let (about, path) = line.split_once('\t')?;
    let [mode, _, id, size] = about.split_whitespace().collect::<Vec<_>>()[..] else { return None };
    let is_plain = mode.starts_with("100") && size.parse().is_ok_and(|size: u64| size <= MAX_FILE_BYTES);
    Some((path.to_owned(), Entry { id: id.to_owned(), is_plain }))
}
