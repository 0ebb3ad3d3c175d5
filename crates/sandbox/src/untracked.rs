//! Hiding files without upsetting git.
//!
//! Git would take a hidden file that it tracks for a changed one, and stage that, so tracked files stay readable. The
//! others are added to git's excludes, or `git add -A` would stop at them.

use std::fs;
use std::path::{Path, PathBuf};

use signoff_workspace::git::{Repository, users_excludes};
use signoff_workspace::small_file;

use crate::SandboxError;
use crate::paths::outermost;
use crate::scratch::Scratch;

/// Each costs a mount for every command. A rule that denies more should name their folder.
pub(crate) const MAX_HIDDEN: usize = 1_000;

#[derive(Default)]
pub(crate) struct Untracked {
    /// Git is asked again only when these change.
    denied: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
    pub git_excludes: Option<PathBuf>,
}

impl Untracked {
    pub fn update(
        &mut self,
        mut denied: Vec<PathBuf>,
        workspace: &Path,
        scratch: &Scratch,
    ) -> Result<(), SandboxError> {
        // A link that is denied by name may lead anywhere.
        denied.retain(|path| !workspace.starts_with(path));
        if denied == self.denied {
            return Ok(());
        }
        let repository = Repository::discover(workspace);
        let tracked = tracked(workspace, &denied);
        // What a folder with tracked files holds besides is listed on its own.
        let untracked = denied.iter().filter(|path| !tracked.iter().any(|file| file.starts_with(path)));
        let mut hidden = outermost(untracked.cloned().collect());
        hidden.sort_by_key(|path| path.components().count());
        hidden.truncate(MAX_HIDDEN);

        let inside = |repository: Repository| -> String {
            hidden.iter().filter_map(|path| path.strip_prefix(&repository.top).ok()).map(ignore_line).collect()
        };
        let lines = repository.map(inside).filter(|lines| !lines.is_empty());
        let git_excludes = lines.map(|lines| write_excludes(&lines, scratch)).transpose()?;
        *self = Self { denied, hidden, git_excludes };
        Ok(())
    }
}

/// If git cannot say, nothing counts as tracked, and everything is hidden.
pub(crate) fn tracked(workspace: &Path, denied: &[PathBuf]) -> Vec<PathBuf> {
    let Some(repository) = Repository::discover(workspace) else { return Vec::new() };
    let inside = outermost(denied.into());
    let names = inside.iter().filter_map(|path| path.strip_prefix(workspace).ok()?.to_str()).take(MAX_HIDDEN);
    let tracked = repository.tracked(&names.collect::<Vec<_>>()).unwrap_or_default();
    tracked.iter().map(|name| workspace.join(name)).collect()
}

/// Git takes one such file, so the user's own is carried over.
fn write_excludes(lines: &str, scratch: &Scratch) -> Result<PathBuf, SandboxError> {
    let users = users_excludes().and_then(|path| small_file(&path)).unwrap_or_default();
    let path = scratch.root.join("git-excludes");
    match fs::write(&path, format!("{users}\n{lines}")) {
        Ok(()) => Ok(path),
        Err(source) => Err(SandboxError::Scratch { path, source }),
    }
}

fn ignore_line(path: &Path) -> String {
    let literal = |c: char| match c {
        '\\' | '*' | '?' | '[' | ' ' => format!("\\{c}"),
        '\n' => "?".into(),
        _ => c.into(),
    };
    format!("/{}\n", path.to_string_lossy().chars().map(literal).collect::<String>())
}
