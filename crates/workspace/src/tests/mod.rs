//! Tests on real folders, and what they share.

mod files;
mod git;
mod search;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Workspace;

/// A workspace, with a folder for its state beside it.
pub struct Scratch {
    pub workspace: Workspace,
    pub state: PathBuf,
    pub outside: PathBuf,
    _folder: tempfile::TempDir,
}

impl Scratch {
    /// `script` fills the workspace.
    pub fn new(script: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let outside = folder.path().canonicalize().unwrap();
        fs::create_dir(outside.join("work")).unwrap();
        let workspace = Workspace::open(outside.join("work")).unwrap();
        let scratch = Self { workspace, state: outside.join("state"), outside, _folder: folder };
        scratch.sh(script);
        scratch
    }

    /// The same, with everything committed.
    pub fn repository(script: &str) -> Self {
        Self::new(&format!("git init -q -b main\n{script}\ngit add -A; git commit -q --allow-empty -m first"))
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.workspace.root()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", &self.outside);
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "Test").env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        let output = command.output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.workspace.root().join(name)
    }

    #[track_caller]
    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every entry's mode, and its bytes or target.
    pub fn tree(&self) -> BTreeMap<PathBuf, String> {
        fn visit(folder: &Path, tree: &mut BTreeMap<PathBuf, String>) {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                let metadata = path.symlink_metadata().unwrap();
                let content = match fs::read_link(&path) {
                    Ok(target) => format!("-> {target:?}"),
                    Err(_) if metadata.is_file() => fs::read(&path).unwrap().escape_ascii().to_string(),
                    Err(_) => String::new(),
                };
                if metadata.is_dir() {
                    visit(&path, tree);
                }
                tree.insert(path, format!("{:o} {content}", metadata.mode()));
            }
        }
        let mut tree = BTreeMap::new();
        visit(self.workspace.root(), &mut tree);
        tree
    }
}
