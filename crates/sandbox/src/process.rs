//! Signoff's side of a kept process: starting it, waiting for it, and cutting its lifeline.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{fmt, io};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout};

use crate::keeper::{self, Leftovers};
use crate::limits::{self, Ceiling};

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

/// Call first of all. Some supervisors start a program with SIGCHLD ignored, and the kernel then keeps no exit code for it.
pub fn keep_exit_codes() {
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// Work to do in the forked child, below the keeper. It may neither allocate nor take a lock.
pub(crate) trait Prepare: Send + Sync + 'static {
    fn before_program(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Prepare for () {}

/// A command's shell, ready to be started. It has no input.
pub(crate) struct Shell {
    /// With all its variables, since it inherits none.
    pub command: Command,
    /// Takes both of its streams.
    pub output: OwnedFd,
    pub leftovers: Leftovers,
    pub ceiling: Ceiling,
}

impl Shell {
    pub fn start(self, prepare: impl Prepare) -> io::Result<Process> {
        let Self { mut command, output, leftovers, ceiling } = self;
        command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        let limit = move || {
            limits::be_first_to_go();
            ceiling.apply();
            Ok(())
        };
        // SAFETY: these are plain system calls, which neither allocate nor lock.
        unsafe { command.pre_exec(limit) };
        Process::start(command, leftovers, prepare)
    }
}

/// A running program and everything that it started. Dropping this ends them all.
pub struct Process {
    pub(crate) keeper: Child,
    lifeline: tokio::net::UnixStream,
    /// What came up the lifeline.
    code: Option<i32>,
    /// Takes a keeper that stays for another program. Such a one tells the code only when nothing else is left.
    release: Option<Box<dyn FnOnce(Child) + Send + Sync>>,
}

impl Process {
    fn start(mut command: Command, leftovers: Leftovers, mut prepare: impl Prepare) -> io::Result<Self> {
        let (lifeline, theirs) = UnixStream::pair()?;
        let in_child = move || keeper::split(theirs.as_raw_fd(), leftovers).and_then(|()| prepare.before_program());
        // SAFETY: the keeper and every `Prepare` keep to async-signal-safe calls.
        unsafe { command.pre_exec(in_child) };
        Self::kept_by(tokio::process::Command::from(command).spawn()?, lifeline)
    }

    pub(crate) fn kept_by(keeper: Child, lifeline: UnixStream) -> io::Result<Self> {
        lifeline.set_nonblocking(true)?;
        Ok(Self { keeper, lifeline: tokio::net::UnixStream::from_std(lifeline)?, code: None, release: None })
    }

    pub fn unconfined(command: Command, leftovers: Leftovers) -> io::Result<Self> {
        Self::start(command, leftovers, ())
    }

    #[cfg(target_os = "linux")]
    pub(crate) fn on_release(&mut self, release: impl FnOnce(Child) + Send + Sync + 'static) {
        self.release = Some(Box::new(release));
    }

    /// Frees the keeper for another program, if it is one that stays and this one has ended.
    pub(crate) fn release(self) {
        if let Some(release) = self.release.filter(|_| self.code.is_some()) {
            release(self.keeper);
        }
    }

    /// Those of its streams that were piped.
    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.keeper.stdin.take(), self.keeper.stdout.take(), self.keeper.stderr.take())
    }

    /// The program's exit code (128 plus the signal, if one ended it), once nothing is left of its tree.
    pub async fn wait(&mut self) -> io::Result<i32> {
        if self.release.is_some() { self.wait_for_program().await } else { self.wait_for_keeper().await }
    }

    /// The same, once all that stood above the tree has gone too.
    pub async fn wait_for_keeper(&mut self) -> io::Result<i32> {
        self.release = None;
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
        if self.code.is_none() {
            self.code = self.lifeline.read_u8().await.ok().map(i32::from);
        }
        if let Some(code) = self.code { Ok(code) } else { self.wait_for_keeper().await }
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Process").field("keeper", &self.keeper).finish_non_exhaustive()
    }
}
