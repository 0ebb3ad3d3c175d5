//! What git knows about the workspace. Nothing here runs a program that a repository names, and only
//! `staging` writes the user's index.

mod activity;
mod base;
mod commits;
mod deeds;
mod lfs;
mod pipes;
mod position;
mod reach;
mod reflog;
mod run;
mod shared_settings;
mod staging;
mod summary;
mod users_excludes;
mod worktree;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub(crate) use self::activity::{Activity, Move, MoveKind};
pub use self::base::{Base, Difference, Versions};
pub use self::deeds::{Deed, Story, short};
pub(crate) use self::position::Stamp;
pub use self::position::{Operation, Position, Stash};
pub use self::reach::Writes;
use self::run::Git;
pub use self::shared_settings::is_shared_setting;
pub(crate) use self::staging::Staged;
pub use self::users_excludes::users_excludes;
pub use self::worktree::{Left, Worktree};
use crate::Result;
use crate::small_file::small_file;

#[derive(Debug, Clone)]
pub struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    pub git_dir: PathBuf,
    /// Differs from `git_dir` in a linked worktree.
    pub common_dir: PathBuf,
    /// Where the search for it began. Paths are relative to this.
    folder: PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub url: String,
}

impl Repository {
    /// The repository that holds `folder`, found without starting git.
    pub fn discover(folder: &Path) -> Option<Self> {
        folder.ancestors().find_map(|top| {
            let dot_git = top.join(".git");
            let git_dir = if dot_git.is_dir() { dot_git } else { pointer(&dot_git, "gitdir:")? };
            let common_dir = pointer(&git_dir.join("commondir"), "").unwrap_or_else(|| git_dir.clone());
            git_dir.join("HEAD").is_file().then(|| Self { top: top.into(), git_dir, common_dir, folder: folder.into() })
        })
    }

    /// `None` on a detached head.
    pub fn branch(&self) -> Option<String> {
        let head = small_file(&self.git_dir.join("HEAD"))?;
        match head.trim().strip_prefix("ref: refs/heads/")? {
            // The repository keeps its references in a table.
            ".invalid" => Git::new(self).text(&["symbolic-ref", "--short", "HEAD"]).ok(),
            name => Some(name.to_owned()),
        }
    }

    /// Whether its own settings may make even `git status` or `git diff` run a program.
    pub fn may_run_programs(&self) -> bool {
        const WORDS: [&str; 8] =
            ["fsmonitor", "[filter", "[include", "[diff", "[gpg", "[hook", "promisor", "partialclone"];
        let names_one = |file: &PathBuf| match small_file(file) {
            Some(text) => WORDS.iter().any(|word| text.to_lowercase().contains(word)),
            None => file.exists(),
        };
        [self.common_dir.join("config"), self.git_dir.join("config.worktree")].iter().any(names_one)
    }

    /// Files with uncommitted changes, untracked ones too.
    pub fn dirty_files(&self) -> Result<Vec<String>> {
        Ok(self.status(Git::new(self), &["--untracked-files=all"])?.into_iter().map(|(_, path)| path).collect())
    }

    /// Those of `paths` that git tracks.
    pub fn tracked(&self, paths: &[&str]) -> Result<Vec<String>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let listed = Git::new(self).output(&[&["ls-files", "-z", "--"], paths].concat())?;
        Ok(fields(&listed).map(|path| String::from_utf8_lossy(path).into_owned()).collect())
    }

    /// Files that git tracks although an ignore rule, or one of `patterns`, covers them.
    pub(crate) fn tracked_though_ignored(&self, patterns: impl Iterator<Item = String>) -> Result<Vec<PathBuf>> {
        let patterns: Vec<String> = patterns.map(|pattern| format!("--exclude={pattern}")).collect();
        let mut arguments = vec!["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        arguments.extend(patterns.iter().map(String::as_str));
        Ok(fields(&Git::new(self).output(&arguments)?).map(path_of).collect())
    }

    pub fn remotes(&self) -> Result<Vec<Remote>> {
        let listed = Git::new(self).text(&["remote", "--verbose"])?;
        let remote = |line: &str| {
            let (name, rest) = line.split_once('\t')?;
            Some(Remote { name: name.to_owned(), url: rest.split_once(" (fetch)")?.0.to_owned() })
        };
        Ok(listed.lines().filter_map(remote).collect())
    }

    fn below_top(&self) -> &Path {
        self.folder.strip_prefix(&self.top).unwrap_or(Path::new(""))
    }

    /// Git's two-letter code and the path, for each entry under the folder.
    fn status(&self, git: Git, options: &[&str]) -> Result<Vec<(String, String)>> {
        // To look inside a submodule, git would obey that repository's settings.
        let command = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
        let listed = git.without_filters()?.output(&[&command, options, &["--", "."]].concat())?;
        let below = self.below_top().join("");
        let entry = |line: &[u8]| {
            let path = line.get(3..)?.strip_prefix(below.as_os_str().as_bytes())?;
            Some((String::from_utf8_lossy(line.get(..2)?).into_owned(), String::from_utf8_lossy(path).into_owned()))
        };
        Ok(fields(&listed).filter_map(entry).collect())
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

fn path_of(field: &[u8]) -> PathBuf {
    OsStr::from_bytes(field).into()
}

/// The folder that `file` names after `prefix`.
fn pointer(file: &Path, prefix: &str) -> Option<PathBuf> {
    file.parent()?.join(small_file(file)?.strip_prefix(prefix)?.trim()).canonicalize().ok()
}
