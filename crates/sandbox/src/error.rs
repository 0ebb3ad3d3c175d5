//! Why a command could not be started or found.

use std::io;
use std::path::PathBuf;

use crate::launch::MAX_COMMAND_BYTES;
use crate::tasks::MAX_RUNNING;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("the command is {0} bytes long and the limit is {MAX_COMMAND_BYTES}; write it to a file and run that")]
    TooLong(usize),
    #[error("the command holds a NUL character, which no shell can be given; use printf '\\0'")]
    Nul,
    #[error("cannot write to {}: {source}", path.display())]
    Scratch { path: PathBuf, source: io::Error },
    #[error("cannot start the command: {0}")]
    Start(#[from] io::Error),
    #[error("cannot mount a throwaway view: {0}")]
    Overlay(io::Error),
    #[error("cannot make a draft of {}: {source}", path.display())]
    Draft { path: PathBuf, source: io::Error },
    #[error("cannot expose port {port}: {reason}")]
    Expose { port: u16, reason: String },
    #[error("{MAX_RUNNING} background tasks are running, which is the limit; end one with shell_task_kill")]
    TooManyTasks,
    #[error("there is no task `{id}`; {known}")]
    NoSuchTask { id: String, known: String },
}
