//! A server that is a program on this machine.

use std::io::ErrorKind;
use std::time::Duration;

use signoff_process::{Piped, Process, Program};
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::error::{Failure, one_line};

/// What a server gets to end by itself. Signoff's exit waits for it.
pub(crate) const GRACE: Duration = Duration::from_millis(500);

/// The end of a program's standard error that is kept: enough for a message and its stack trace.
const MAX_LAST_WORDS_BYTES: usize = 2048;

pub(crate) struct Child {
    process: Process,
    last_words: JoinHandle<Vec<u8>>,
}

impl Child {
    pub fn start(command: &str, program: &Program) -> Result<(Self, (ChildStdout, ChildStdin)), Failure> {
        let Piped { stdin, stdout, stderr, process } = program.spawn().map_err(|error| {
            Failure::CannotStart(one_line(&match error.kind() {
                ErrorKind::NotFound if command.contains(' ') => {
                    format!("there is no program `{command}`; its arguments belong in `args`")
                }
                ErrorKind::NotFound => format!("there is no program `{command}`; install it or give its full path"),
                _ => format!("`{command}`: {error}"),
            }))
        })?;
        Ok((Self { process, last_words: tokio::spawn(tail(stderr)) }, (stdout, stdin)))
    }

    pub async fn exited(&mut self) {
        let _ = self.process.wait().await;
    }

    pub async fn kill(mut self) {
        let _ = self.process.kill().await;
    }

    /// Ends the program. If it had failed by itself, its exit code and last words are the better explanation.
    pub async fn explain(mut self, failure: Failure) -> Failure {
        let Ok(Ok(code @ 1..)) = timeout(GRACE, self.process.wait()).await else { return failure };
        let words = timeout(GRACE, self.last_words).await.ok().and_then(Result::ok).unwrap_or_default();
        match one_line(&String::from_utf8_lossy(&words)) {
            words if words.is_empty() => Failure::Ended(format!("with exit code {code}")),
            words => Failure::Ended(format!("with exit code {code}: {words}")),
        }
    }
}

/// Reads all that the program logs, since it would stall on a full pipe.
async fn tail(mut stderr: ChildStderr) -> Vec<u8> {
    let mut kept = Vec::with_capacity(4 * MAX_LAST_WORDS_BYTES);
    while let Ok(1..) = stderr.read_buf(&mut kept).await {
        kept.drain(..kept.len().saturating_sub(MAX_LAST_WORDS_BYTES));
    }
    kept
}
