//! Signoff's side of a kept process: starting it, waiting for it, and cutting its lifeline.
#![allow(unsafe_code)]

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use crate::keeper::{self, Leftovers};

/// Models and hook authors write bash, so it is used wherever it is installed.
pub fn shell() -> &'static Path {
    static SHELL: LazyLock<PathBuf> = LazyLock::new(|| {
        let path = std::env::var_os("PATH").unwrap_or_default();
        // A relative entry would find a `bash` that the repository brought along.
        let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute()).chain(["/bin".into()]);
        folders.map(|folder| folder.join("bash")).find(|bash| bash.is_file()).unwrap_or_else(|| "/bin/sh".into())
    });
    &SHELL
}

/// Whether this process was started so that it outlives its terminal.
pub fn ignores_hang_up() -> bool {
    // SAFETY: the structure is plain data, valid when zeroed, and without a new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

/// Work to do in the forked child. Neither step may allocate or take a lock.
pub(crate) trait Prepare: Send + Sync + 'static {
    /// Applies to the keeper and the program alike.
    fn before_keeper(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Applies to the program alone.
    fn before_program(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Prepare for () {}

/// Puts a keeper above `command`, and returns Signoff's end of the lifeline.
pub(crate) fn keep(command: &mut Command, leftovers: Leftovers, mut prepare: impl Prepare) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    let in_child = move || {
        prepare.before_keeper()?;
        keeper::split(theirs.as_raw_fd(), leftovers)?;
        prepare.before_program()
    };
    // SAFETY: the keeper and every `Prepare` keep to async-signal-safe calls.
    unsafe { command.pre_exec(in_child) };
    Ok(ours)
}

/// A running program and everything that it started. Dropping this ends them all.
#[derive(Debug)]
pub struct Process {
    pub(crate) keeper: Child,
    lifeline: tokio::net::UnixStream,
}

impl Process {
    pub(crate) fn start(mut command: Command, leftovers: Leftovers, prepare: impl Prepare) -> io::Result<Self> {
        let lifeline = keep(&mut command, leftovers, prepare)?;
        lifeline.set_nonblocking(true)?;
        let lifeline = tokio::net::UnixStream::from_std(lifeline)?;
        Ok(Self { keeper: tokio::process::Command::from(command).spawn()?, lifeline })
    }

    pub fn unconfined(command: Command, leftovers: Leftovers) -> io::Result<Self> {
        Self::start(command, leftovers, ())
    }

    /// Those of its streams that were piped.
    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.keeper.stdin.take(), self.keeper.stdout.take(), self.keeper.stderr.take())
    }

    /// The program's exit code (128 plus the signal, if one ended it), once nothing is left of its tree.
    pub async fn wait(&mut self) -> io::Result<i32> {
        let status = self.keeper.wait().await?;
        Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)))
    }

    /// Ends the tree, and waits until it is gone.
    pub async fn kill(&mut self) -> io::Result<i32> {
        // This fails only if the keeper has gone already.
        let _ = self.lifeline.shutdown().await;
        self.wait().await
    }

    /// The program's exit code, without waiting for what it left running.
    pub async fn wait_for_program(&mut self) -> io::Result<i32> {
        match self.lifeline.read_u8().await {
            Ok(code) => Ok(code.into()),
            Err(_) => self.wait().await,
        }
    }
}
