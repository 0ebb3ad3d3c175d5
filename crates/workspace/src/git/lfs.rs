//! Git LFS, whose commits hold a pointer in place of a file's content.

use std::fs;
use std::path::Path;

use super::position::is_hash;
use super::run::Git;
use super::{Repository, small_file};
use crate::Result;

const POINTER_START: &[u8] = b"version https://git-lfs.github.com/spec/";
/// The format's own limit.
const MAX_POINTER_BYTES: usize = 1024;
const OID_DIGITS: usize = 64;
/// Snapshots hold no copy of a larger file to compare it with.
const MAX_CONTENT_BYTES: u64 = 16_000_000;

pub(super) struct Pointer<'a> {
    oid: &'a str,
    size: u64,
}

impl<'a> Pointer<'a> {
    pub fn parse(blob: &'a [u8]) -> Option<Self> {
        let text =
            str::from_utf8(blob).ok().filter(|_| blob.len() < MAX_POINTER_BYTES && blob.starts_with(POINTER_START))?;
        let value = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        let oid = value("oid sha256:").filter(|oid| oid.len() == OID_DIGITS && is_hash(oid))?;
        Some(Self { oid, size: value("size ")?.parse().ok()? })
    }
}

impl Repository {
    /// The content that `blob` points to, if this clone has it and has not left the file at `path` a pointer.
    pub(super) fn as_checked_out(&self, path: &Path, blob: Vec<u8>) -> Vec<u8> {
        let content = Pointer::parse(&blob).filter(|pointer| pointer.size <= MAX_CONTENT_BYTES).and_then(|pointer| {
            let Pointer { oid, size } = pointer;
            let object = self.common_dir.join("lfs/objects").join(&oid[..2]).join(&oid[2..4]).join(oid);
            object.symlink_metadata().ok().filter(|found| found.is_file() && found.len() == size)?;
            let is_pointer =
                small_file(&self.folder.join(path)).is_some_and(|it| Pointer::parse(it.as_bytes()).is_some());
            fs::read(object).ok().filter(|_| !is_pointer)
        });
        content.unwrap_or(blob)
    }

    /// Puts the content that this clone has in place of the pointers of a new checkout. It downloads nothing.
    pub(super) fn fill_in_pointers(&self, git: &Git) -> Result<()> {
        let is_set_up = || git.text(&["config", "--get", "filter.lfs.clean"]).is_ok_and(|program| !program.is_empty());
        let is_used = || self.common_dir.join("lfs").is_dir() || git.text(&["config", "--get", "lfs.storage"]).is_ok();
        if is_used() && is_set_up() && git.output(&["lfs", "version"]).is_ok() {
            git.output(&["lfs", "checkout"])?;
        }
        Ok(())
    }
}
