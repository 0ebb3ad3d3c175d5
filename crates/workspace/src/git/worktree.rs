//! A branch and a folder of its own for one run, so that several can share a repository.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use globset::{GlobBuilder, GlobSetBuilder};

use super::Repository;
use super::run::{Git, failure};
use crate::walk::{GENERATED, is_one_of};
use crate::write::make_parent;
use crate::{Error, Result};

/// Writing or removing a very large tree.
const CHECKOUT_DEADLINE: Duration = Duration::from_secs(600);

#[derive(Debug)]
pub struct Worktree {
    pub path: PathBuf,
    /// The folder in it that corresponds to the one that Signoff was started in.
    pub workspace: PathBuf,
    pub branch: String,
    origin: Repository,
    base: String,
    /// Relative to the top.
    copied: Vec<PathBuf>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Left {
    /// It held nothing new, so it is gone, and its branch too.
    Removed,
    Kept,
}

impl Repository {
    /// Checks the current commit out in `parent/name`, on the new branch `signoff/name`. Files that git does not
    /// track are copied in if they match a pattern in `copy`.
    pub fn add_worktree(&self, parent: &Path, name: &str, copy: &[String]) -> Result<Worktree> {
        let copied = self.untracked_matching(copy)?;
        let git = Git::new(self).within(CHECKOUT_DEADLINE).without_filters()?;
        let base = git.text(&["rev-parse", "--verify", "--quiet", "HEAD"]);
        let base = base.map_err(|_| failure("worktree", "the repository has no commit yet; make one first"))?;
        let made = fs::create_dir_all(parent).and_then(|()| parent.canonicalize());
        let path = made.map_err(Error::io("create", parent.display()))?.join(name);
        let branch = format!("signoff/{name}");
        git.output(&["worktree", "add", "--no-checkout", "-b", &branch, "--", &path.to_string_lossy(), &base])?;

        // Conditional includes can give the new tree other settings, so its filters are looked up from within.
        let inside = Repository::discover(&path).ok_or_else(|| failure("worktree", "it made no working tree"))?;
        let checkout = Git::new(&inside).within(CHECKOUT_DEADLINE).without_filters()?;
        checkout.output(&["reset", "--hard", "--quiet"])?;
        inside.fill_in_pointers(&checkout)?;
        for file in &copied {
            let target = path.join(file);
            let done = make_parent(&target).and_then(|()| fs::copy(self.top.join(file), &target));
            done.map_err(Error::io("copy", file.display()))?;
        }
        let workspace = path.iter().chain(self.below_top()).collect();
        fs::create_dir_all(&workspace).map_err(Error::io("create", self.below_top().display()))?;
        Ok(Worktree { path, workspace, branch, origin: self.clone(), base, copied })
    }

    /// Regular files only, relative to the top. A pattern that matches a folder takes all that is in it.
    fn untracked_matching(&self, patterns: &[String]) -> Result<Vec<PathBuf>> {
        if patterns.is_empty() {
            return Ok(Vec::new());
        }
        let mut globs = GlobSetBuilder::new();
        for pattern in patterns {
            let mut glob = GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/'));
            globs.add(glob.literal_separator(true).build().map_err(|error| Error::pattern(pattern, error.kind()))?);
        }
        let globs = globs.build().map_err(|error| Error::pattern(&patterns.join(", "), error.kind()))?;
        let listed = Git::new(self).output(&["ls-files", "-z", "--others"])?;
        let files = super::fields(&listed).map(super::path_of);
        let wanted = files.filter(|file| file.ancestors().any(|path| globs.is_match(path)));
        let plain = wanted.filter(|file| self.folder.join(file).symlink_metadata().is_ok_and(|entry| entry.is_file()));
        Ok(plain.map(|file| self.below_top().join(file)).collect())
    }
}

impl Worktree {
    /// Removes the worktree only if that is known to lose nothing.
    pub fn leave(self) -> Left {
        let remove = || {
            let git = Git::new(&self.origin).within(CHECKOUT_DEADLINE).without_filters()?;
            git.output(&["worktree", "remove", "--force", "--", &self.path.to_string_lossy()])?;
            // This fails, as it should, if the branch has moved.
            _ = git.output(&["update-ref", "-d", &format!("refs/heads/{}", self.branch), &self.base]);
            Result::<_>::Ok(Left::Removed)
        };
        if self.holds_nothing_new() == Some(true) { remove().unwrap_or(Left::Kept) } else { Left::Kept }
    }

    fn holds_nothing_new(&self) -> Option<bool> {
        let inside = Repository::discover(&self.path).filter(|inside| inside.top == self.path)?;
        let tips = Git::new(&inside).text(&["rev-parse", "HEAD", &format!("refs/heads/{}", self.branch)]).ok()?;
        let status = inside.status(Git::new(&inside), &["--untracked-files=all", "--ignored"]).ok()?;
        let is_spare = |(code, path): &(String, String)| {
            let path = Path::new(path);
            let is_generated = code == "!!" && path.iter().any(|name| is_one_of(name, &GENERATED));
            let content = |file: PathBuf| file.is_file().then(|| fs::read(file).ok()).flatten();
            let [here, there] = [&self.path, &self.origin.top].map(|top| move || content(top.join(path)));
            is_generated || (self.copied.iter().any(|copied| copied == path) && here() == there())
        };
        // The status does not look inside submodules.
        let has_submodules = inside.git_dir.join("modules").exists();
        Some(tips.lines().all(|tip| tip == self.base) && status.iter().all(is_spare) && !has_submodules)
    }
}
