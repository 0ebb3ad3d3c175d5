//! Why the interface could not start, or had to stop.

use std::io;

use signoff_protocol::Refusal;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the interactive interface needs a terminal; use `signoff run` in scripts and pipes")]
    NotATerminal,
    /// The first session could not be opened.
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error("the terminal failed: {0}")]
    Terminal(#[from] io::Error),
    #[error("stopped after an internal error; `signoff --continue` resumes the session")]
    Panicked,
}
