//! What Signoff keeps between runs: session logs and memory. It knows nothing of what events mean.

mod log;
mod memory;
mod owner;
mod reader;
mod sessions;

use std::io;
use std::path::{Path, PathBuf};

pub use log::Log;
pub use memory::{MAX_MEMORY_CHARS, Memories};
pub use owner::Owner;
pub use reader::{Line, Reader};
pub use sessions::Sessions;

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
    #[error("a memory holds 1 to {MAX_MEMORY_CHARS} characters, and this one has {0}")]
    MemoryLength(usize),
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
fn at(path: &Path) -> impl Fn(io::Error) -> StoreError {
    move |source| StoreError::Io { path: path.to_owned(), source }
}

/// Logs and memories quote the user's code, so only the user may enter their folders.
fn create_private_folder(path: &Path) -> Result<(), StoreError> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(at(path))
}
