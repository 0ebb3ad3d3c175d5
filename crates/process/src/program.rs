//! Programs that the user configured and trusts: hooks, the status line and MCP servers. They are never confined.

use std::ffi::OsString;
use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use signoff_sandbox::{Exports, Leftovers, Process, shell};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

/// Kept of each stream. Answers are a few lines of JSON; past this a program is only filling memory.
const MAX_CAPTURED_BYTES: usize = 1 << 20;

#[derive(Debug, Clone)]
pub struct Program {
    program: OsString,
    arguments: Vec<OsString>,
    cwd: Option<PathBuf>,
    added: Vec<(OsString, OsString)>,
    removed: Vec<OsString>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Captured {
    /// 128 plus the signal, if one ended it.
    pub exit_code: i32,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

/// A long-lived program. It ends when `process` is dropped.
#[derive(Debug)]
pub struct Piped {
    pub stdin: ChildStdin,
    pub stdout: ChildStdout,
    pub stderr: ChildStderr,
    pub process: Process,
}

impl Program {
    pub fn new(program: impl Into<OsString>, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        let arguments = arguments.into_iter().map(Into::into).collect();
        Self { program: program.into(), arguments, cwd: None, added: Vec::new(), removed: Vec::new() }
    }

    pub fn shell(line: &str) -> Self {
        Self::new(shell(), ["-c", line])
    }

    pub fn cwd(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cwd = Some(folder.into());
        self
    }

    pub fn envs(mut self, variables: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        self.added.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Adds them as they stand now.
    pub fn exporting(mut self, exports: &Exports) -> Self {
        for (name, value) in exports.current() {
            match value {
                Some(value) => self.added.push((name.into(), value.into())),
                None => self.removed.push(name.into()),
            }
        }
        self
    }

    /// Drops inherited variables. Those given to [`Self::envs`] stay.
    pub fn without(mut self, names: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.removed.extend(names.into_iter().map(Into::into));
        self
    }

    pub fn spawn(&self) -> io::Result<Piped> {
        self.start(Leftovers::End)
    }

    /// Runs it to its end. What it leaves in the background, such as a sound, may go on until Signoff ends.
    pub async fn run(&self, input: &[u8], timeout: Duration) -> io::Result<Captured> {
        let Piped { mut stdin, stdout, stderr, mut process } = self.start(Leftovers::Linger)?;
        let (mut stdout, mut stderr) = (Stream::new(stdout), Stream::new(stderr));
        let feed = async move {
            // A program need not read its input.
            let _ = stdin.write_all(input).await;
        };
        let exchange = async {
            tokio::join!(feed, stdout.read_all(), stderr.read_all());
            std::future::pending().await
        };
        let ended = tokio::select! {
            ended = tokio::time::timeout(timeout, process.wait_for_program()) => ended.ok(),
            never = exchange => never,
        };
        let timed_out = ended.is_none();
        let exit_code = match ended {
            Some(code) => code?,
            None => process.kill().await?,
        };
        let captured = Captured { exit_code, timed_out, stdout: stdout.finish(), stderr: stderr.finish() };
        tokio::spawn(async move { tokio::join!(process.wait(), stdout.read_all(), stderr.read_all()) });
        Ok(captured)
    }

    fn start(&self, leftovers: Leftovers) -> io::Result<Piped> {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        for name in &self.removed {
            command.env_remove(name);
        }
        command.envs(self.added.iter().cloned());
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        let mut process = Process::unconfined(command, leftovers)?;
        match process.take_pipes() {
            (Some(stdin), Some(stdout), Some(stderr)) => Ok(Piped { stdin, stdout, stderr, process }),
            _ => Err(io::Error::other("the program's pipes were not opened")),
        }
    }
}

struct Stream<P> {
    pipe: P,
    kept: Vec<u8>,
}

impl<P: AsyncRead + AsFd + Unpin> Stream<P> {
    fn new(pipe: P) -> Self {
        Self { pipe, kept: Vec::new() }
    }

    async fn read_all(&mut self) {
        while let Ok(1..) = self.pipe.read_buf(&mut self.kept).await {
            self.kept.truncate(MAX_CAPTURED_BYTES);
        }
    }

    /// Adds what is still in the pipe, without waiting for a background child to close it.
    fn finish(&mut self) -> String {
        self.kept.extend(pending_bytes(&self.pipe));
        self.kept.truncate(MAX_CAPTURED_BYTES);
        String::from_utf8_lossy(&std::mem::take(&mut self.kept)).into_owned()
    }
}

/// What a pipe holds right now.
pub(crate) fn pending_bytes(pipe: impl AsFd) -> Vec<u8> {
    let mut bytes = vec![0; rustix::io::ioctl_fionread(&pipe).unwrap_or(0) as usize];
    let read = rustix::io::read(&pipe, &mut bytes).unwrap_or(0);
    bytes.truncate(read);
    bytes
}
