//! Paths as the index holds them: bytes, relative to the workspace, whose own name is empty.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::ops::Bound;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

/// In the order of bytes a folder comes before all that is in it.
pub(super) type Name = Box<[u8]>;

pub(super) fn of(relative: &Path) -> Name {
    relative.as_os_str().as_bytes().into()
}

pub(super) fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

pub(super) fn text(name: &[u8]) -> String {
    name.to_str_lossy().into_owned()
}

pub(super) fn join(folder: &[u8], child: &[u8]) -> Name {
    if folder.is_empty() { child.into() } else { [folder, b"/", child].concat().into() }
}

/// The folder and the last component.
pub(super) fn split(name: &[u8]) -> (&[u8], &[u8]) {
    name.rsplit_once_str("/").unwrap_or((b"", name))
}

/// The folders on the way to `name`, outermost first, and then `name` itself. The workspace is left out.
pub(super) fn steps(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    memchr::memchr_iter(b'/', name).map(|end| &name[..end]).chain([name]).filter(|step| !step.is_empty())
}

/// Whether `name` is `folder` or lies in it.
pub(super) fn is_within(name: &[u8], folder: &[u8]) -> bool {
    steps(name).any(|step| step == folder)
}

/// The `.git` that `name` is, or lies in.
pub(super) fn git_folder(name: &[u8]) -> Option<&[u8]> {
    steps(name).find(|step| split(step).1 == b".git")
}

/// The entries at any depth in `folder`.
pub(super) fn below<'a, T>(
    map: &'a BTreeMap<Name, T>,
    folder: &[u8],
) -> impl Iterator<Item = (&'a Name, &'a T)> + use<'a, T> {
    let prefix = join(folder, b"");
    let rest = map.range::<[u8], _>((Bound::Excluded(&*prefix), Bound::Unbounded));
    rest.take_while(move |(name, _)| name.starts_with(&prefix))
}
