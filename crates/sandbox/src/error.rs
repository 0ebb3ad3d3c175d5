//! Why a command could not be started.

use std::io;
use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum SandboxError {
    #[error("the command is {bytes} bytes long and the limit is {limit}; write it to a file and run that")]
    TooLong { bytes: usize, limit: usize },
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
}
