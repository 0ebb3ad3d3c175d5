//! The folders that logs and memories are kept in.

use std::path::Path;

use crate::error::{StoreError, at};

/// Logs and memories quote the user's code, so only the user may enter their folders.
pub(crate) fn create_private_folder(path: &Path) -> Result<(), StoreError> {
    use std::os::unix::fs::DirBuilderExt;
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(at(path))
}
