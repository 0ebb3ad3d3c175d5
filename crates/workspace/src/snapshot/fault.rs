//! What can go wrong with the snapshots themselves.

use std::io;

pub(super) type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("{}", explain(.0))]
    Database(#[from] rusqlite::Error),
    #[error("they have format {0}, which a newer Signoff wrote; upgrade Signoff")]
    TooNew(u32),
}

fn explain(error: &rusqlite::Error) -> String {
    use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
    match error.sqlite_error_code() {
        Some(DatabaseCorrupt | NotADatabase) => "they are damaged; remove that folder to start afresh".to_owned(),
        _ => error.to_string(),
    }
}
