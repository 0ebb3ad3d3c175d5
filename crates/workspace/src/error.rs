//! What can go wrong, each in words that the model or the user can act on.

use std::io;
use std::path::PathBuf;

use crate::Fault;
use crate::mismatch::Mismatch;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: String, cause: io::Error },
    #[error("{path} does not exist{}", nearest.as_ref().map(|name| format!("; did you mean {name}?")).unwrap_or_default())]
    Missing { path: String, nearest: Option<String> },
    #[error("{0} is a folder, not a file")]
    Folder(String),
    #[error("{0} is a link; move or remove it with a command")]
    Link(String),
    #[error("{0} is a pipe, socket or device, not a regular file")]
    Special(String),
    #[error("{0} is a binary file, not text; change or remove it with a command")]
    Binary(String),
    #[error("{0} is a PDF, not text; change or remove it with a command")]
    Pdf(String),
    #[error(
        "{path} is not valid {encoding}, and writing it as text would corrupt it, so it was left as it is. Edit only \
         its ASCII text, or change it with a command that is told its encoding"
    )]
    Undecodable { path: String, encoding: &'static str },
    #[error("{path} is larger than {megabytes} MB; change it with a command")]
    TooLarge { path: String, megabytes: u64 },
    #[error("{0} is read-only; make it writable first if it is meant to change")]
    ReadOnly(String),
    #[error("{0} already exists")]
    Exists(String),
    #[error("{0} has changed since it was read, so nothing was written; read it again first")]
    Stale(String),
    #[error("{path} was not changed: {mismatch}")]
    Edit { path: String, mismatch: Mismatch },
    #[error("`{pattern}` is not a valid pattern: {reason}")]
    Pattern { pattern: String, reason: String },
    #[error("git {command} failed: {reason}")]
    Git { command: String, reason: String },
    #[error("{0} is outside the workspace")]
    Outside(String),
    #[error("{0} is outside the draft, and nothing real is changed from a draft")]
    OutsideDraft(String),
    #[error("cannot use the snapshots in {}: {fault}", folder.display())]
    Snapshots { folder: PathBuf, fault: Fault },
    #[error("the workspace {} is gone, or was moved; go on with --continue where it is now", .0.display())]
    Gone(PathBuf),
    #[error("the files or the turns have changed since that was shown, so nothing was restored; look again")]
    StalePreview,
    #[error("{0} is not among the files to restore")]
    NotInPreview(String),
    #[error("the snapshots of that turn have been pruned; choose a later turn, or rewind only the conversation")]
    Pruned,
}

impl Error {
    /// For `map_err`.
    pub(crate) fn io(action: &'static str, path: impl ToString) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_string(), cause }
    }

    pub(crate) fn pattern(pattern: &str, reason: impl ToString) -> Self {
        Self::Pattern { pattern: pattern.to_owned(), reason: reason.to_string() }
    }
}
