//! What the user has opened beyond the defaults. The gate and the sandbox read the same value, so they cannot differ.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

/// Clones share it, so what is opened in a draft is open in the real tree too.
#[derive(Debug, Clone, Default)]
pub struct Grants(Arc<Mutex<Granted>>);

/// The grants at one moment. Paths are absolute.
#[derive(Debug, Clone, Default)]
pub struct Granted {
    /// Folders that tools and commands may change, besides the workspace.
    pub writable: Vec<PathBuf>,
    /// Folders that they may only read.
    pub readable: Vec<PathBuf>,
    /// Commands, but no other tool, may read these. Their values are masked in output.
    pub env_files: Vec<PathBuf>,
    /// Commands may reach these on the machine's loopback.
    pub ports: Vec<u16>,
}

impl Grants {
    pub fn new(from_settings: Granted) -> Self {
        Self(Arc::new(Mutex::new(from_settings)))
    }

    pub fn current(&self) -> Granted {
        self.0.lock().clone()
    }

    /// Answers without a copy, for callers that ask about every file of a tree.
    pub fn ask<T>(&self, question: impl FnOnce(&Granted) -> T) -> T {
        question(&self.0.lock())
    }

    /// `folder` is canonical.
    pub fn open_folder(&self, folder: &Path, writable: bool) {
        let mut granted = self.0.lock();
        add(if writable { &mut granted.writable } else { &mut granted.readable }, folder.into());
    }

    pub fn open_env_file(&self, file: &Path) {
        add(&mut self.0.lock().env_files, file.into());
    }

    pub fn open_port(&self, port: u16) {
        add(&mut self.0.lock().ports, port);
    }
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}
