//! Getting git past a file of rules that is a pipe.
//!
//! Git opens `.gitignore` and its like without looking at what they are, and then waits for a writer. One that comes
//! and goes at once makes it take the pipe for an empty file, which is how Signoff's own walks take it.

use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};

use super::{Repository, users_excludes};
use crate::walk::{self, Kind, MAX_FILES, is_one_of};

/// Git has nearly always answered by then, so nothing here is paid for as a rule.
pub(super) const PATIENCE: Duration = Duration::from_millis(100);
/// Looking for pipes in every folder costs a walk, which a git that is merely busy should seldom have to share.
const PATIENCE_BEFORE_WALKING: Duration = Duration::from_millis(700);
/// Git may open one pipe several times.
const INTERVAL: Duration = Duration::from_millis(10);

const IN_ANY_FOLDER: [&str; 4] = [".gitignore", ".gitattributes", ".gitmodules", ".mailmap"];
const IN_GIT_FOLDER: [&str; 2] = ["info/exclude", "info/attributes"];

/// Stands in as the writer of such pipes, until it is dropped.
pub(super) struct EmptyWriter {
    _stop: mpsc::Sender<()>,
}

impl EmptyWriter {
    pub fn start(repository: Repository) -> Self {
        let (stop, stopped) = mpsc::channel();
        // Without the thread, git runs into its deadline.
        _ = std::thread::Builder::new().spawn(move || {
            let (began, mut pipes, mut has_walked) = (Instant::now(), in_usual_places(&repository), false);
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                if !has_walked && began.elapsed() > PATIENCE_BEFORE_WALKING {
                    pipes.extend(in_tree(&repository.top));
                    has_walked = true;
                }
                for pipe in &pipes {
                    // This fails unless somebody is waiting to read.
                    _ = rustix::fs::open(pipe, OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
                }
            }
        });
        Self { _stop: stop }
    }
}

fn in_usual_places(Repository { top, common_dir, folder, .. }: &Repository) -> Vec<PathBuf> {
    let folders = folder.ancestors().take_while(|folder| folder.starts_with(top));
    let in_folders = folders.flat_map(|folder| IN_ANY_FOLDER.map(|name| folder.join(name)));
    let files = in_folders.chain(IN_GIT_FOLDER.map(|name| common_dir.join(name))).chain(users_excludes());
    files.filter(|file| is_pipe(file)).collect()
}

/// Git reads a folder's rules even where a rule ignores the file that holds them.
fn in_tree(top: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let holds_rules = |path: &Path| path.file_name().is_some_and(|name| is_one_of(name, &IN_ANY_FOLDER));
    let entries = walk::tree(top, top, MAX_FILES).entries.into_iter();
    entries.filter(move |(path, kind)| *kind != Kind::File && holds_rules(path) && is_pipe(path)).map(|(path, _)| path)
}

fn is_pipe(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| metadata.file_type().is_fifo())
}
