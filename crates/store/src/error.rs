//! Why something cannot be stored or found.

use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error("cannot use {}: {source}; {}", path.display(), remedy(source))]
    Io { path: PathBuf, source: io::Error },
    #[error("session {0} is open in another Signoff process; close it there, or start a new session")]
    Locked(String),
    #[error("{} has format {found}, which a newer Signoff wrote; upgrade Signoff to open it", path.display())]
    TooNew { path: PathBuf, found: u32 },
    #[error("no session here starts with `{0}`; `signoff sessions` lists them")]
    NoSuchSession(String),
    #[error("several sessions start with `{0}`; give more of the id")]
    Ambiguous(String),
    #[error("this folder has no session yet; start a new one")]
    NoSessions,
    #[error("session {id} belongs to {}; start Signoff there", workspace.display())]
    Elsewhere { id: String, workspace: PathBuf },
    #[error("this folder has no session yet; if it was moved here from {}, go on with --resume {id}", from.display())]
    MaybeMoved { id: String, from: PathBuf },
    #[error("there is no memory #{0} here")]
    NoSuchMemory(i64),
    #[error("a memory holds 1 to {limit} characters, and this one has {length}")]
    MemoryLength { length: usize, limit: usize },
    #[error("cannot use the memory database {}: {source}", path.display())]
    Database { path: PathBuf, source: rusqlite::Error },
}

fn remedy(error: &io::Error) -> &'static str {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => "free some space, then go on with --continue",
        _ => "set SIGNOFF_HOME to a folder that you can write to",
    }
}

/// For `map_err`: names the file that an operation failed on.
pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.to_owned(), source }
}
