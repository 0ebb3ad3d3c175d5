//! Where tests keep their files.

use std::path::PathBuf;

use tempfile::TempDir;

/// Not under /tmp, which the sandbox replaces with a private one, unless the tests are in a sandbox themselves.
pub(crate) fn folder(prefix: &str) -> TempDir {
    let parent = std::env::var_os("SIGNOFF_TEST_SCRATCH").map_or("/var/tmp".into(), PathBuf::from);
    let make_in = |parent: PathBuf| tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
    make_in(parent).or_else(|_| make_in(std::env::temp_dir())).unwrap()
}
