//! A point in a shell command where it waits for the test, without polling and without writing to the workspace.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

use rustix::fs::{Mode, OFlags};
use tempfile::TempDir;

use crate::wait::{comes_true, wait_until};

/// The command reads a line from a named pipe, which both sandbox tiers allow.
pub struct Hold {
    folder: TempDir,
}

/// A command that waits at a [`Hold`]. It goes on when this is released or dropped.
pub struct Held(File);

impl Hold {
    pub fn new() -> Self {
        let hold = Self { folder: crate::scratch::shared_folder("signoff-hold-") };
        hold.lay_pipe();
        hold
    }

    /// The shell command that waits. It succeeds.
    pub fn command(&self) -> String {
        format!("read -r released < {}", self.pipe().display())
    }

    /// Waits until a command has reached the hold.
    #[track_caller]
    pub fn reached(&self) -> Held {
        self.reached_unless(|| false).expect("no command reached the hold")
    }

    /// The same, but gives up once `is_too_late` says so.
    pub fn reached_unless(&self, mut is_too_late: impl FnMut() -> bool) -> Option<Held> {
        let mut pipe = None;
        comes_true(|| {
            // This fails for as long as the pipe has no reader.
            pipe =
                rustix::fs::open(self.pipe(), OFlags::WRONLY | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty()).ok();
            pipe.is_some() || is_too_late()
        });
        let held = Held(pipe?.into());
        // A pipe serves once, so that a command on its way out is never taken for the next one.
        self.lay_pipe();
        Some(held)
    }

    /// Lets every later command pass without waiting.
    pub fn open(&self) {
        let next = self.folder.path().join("next");
        fs::write(&next, "\n").unwrap();
        fs::rename(next, self.pipe()).unwrap();
    }

    fn pipe(&self) -> PathBuf {
        self.folder.path().join("pipe")
    }

    fn lay_pipe(&self) {
        let next = self.folder.path().join("next");
        assert!(Command::new("mkfifo").arg(&next).status().unwrap().success());
        fs::rename(next, self.pipe()).unwrap();
    }
}

impl Default for Hold {
    fn default() -> Self {
        Self::new()
    }
}

impl Held {
    pub fn release(self) {}

    /// Waits until the command has been ended where it stood.
    #[track_caller]
    pub fn wait_until_ended(mut self) {
        // Without a newline the command reads on. Writing fails once nothing has the pipe open.
        wait_until("the held command has ended", || self.0.write(b" ").is_err());
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        // The command may have been ended meanwhile.
        let _ = self.0.write_all(b"\n");
    }
}
