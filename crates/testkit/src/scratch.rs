//! Where tests keep their files.

use std::path::PathBuf;

use tempfile::TempDir;

/// Not under /tmp, which the sandbox replaces with a private one.
const SEEN_IN_THE_SANDBOX: &str = "/var/tmp";

pub(crate) fn folder(prefix: &str) -> TempDir {
    folder_in(std::env::var_os("SIGNOFF_TEST_SCRATCH").map_or(SEEN_IN_THE_SANDBOX.into(), PathBuf::from), prefix)
}

/// For what a sandboxed command must find outside its workspace.
pub(crate) fn shared_folder(prefix: &str) -> TempDir {
    folder_in(SEEN_IN_THE_SANDBOX.into(), prefix)
}

/// Tests that are in a sandbox themselves can only write to its temporary folder.
fn folder_in(parent: PathBuf, prefix: &str) -> TempDir {
    let make_in = |parent: PathBuf| tempfile::Builder::new().prefix(prefix).tempdir_in(parent);
    make_in(parent).or_else(|_| make_in(std::env::temp_dir())).unwrap()
}
