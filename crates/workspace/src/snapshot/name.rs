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
    !folder.is_empty() && name.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}

/// The `.git` that `name` is, or lies in.
pub(super) fn git_folder(name: &[u8]) -> Option<&[u8]> {
    up_to(name, b".git")
}

/// The first of the [`steps`] of `name` that ends in `component`. One search, however deep `name` is.
pub(super) fn up_to<'a>(name: &'a [u8], component: &[u8]) -> Option<&'a [u8]> {
    let is_whole = |start: &usize| {
        (*start == 0 || name[start - 1] == b'/') && name.get(start + component.len()).is_none_or(|next| *next == b'/')
    };
    memchr::memmem::find_iter(name, component).find(is_whole).map(|start| &name[..start + component.len()])
}

/// The entries of `folder` itself. What lies deeper is stepped over, not visited.
pub(super) fn children<'a, T>(
    map: &'a BTreeMap<Name, T>,
    folder: &[u8],
) -> impl Iterator<Item = &'a Name> + use<'a, T> {
    let prefix = join(folder, b"");
    let mut from = Bound::Excluded(prefix.clone());
    std::iter::from_fn(move || {
        loop {
            let (name, _) = map.range::<Name, _>((from.as_ref(), Bound::Unbounded)).next()?;
            let Some(slash) = name.strip_prefix(&*prefix)?.find_byte(b'/') else {
                from = Bound::Excluded(name.clone());
                return Some(name);
            };
            // A zero follows a slash in the order of bytes.
            from = Bound::Included([&name[..prefix.len() + slash], b"0"].concat().into());
        }
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn children_are_found_between_deeper_entries() {
        let names = ["", "a", "a-", "a/b", "a/b-", "a/b/c", "a/b/c/d", "a/b0", "a/z/y", "a0", "b"];
        let map: BTreeMap<Name, ()> = names.into_iter().map(|name| (name.as_bytes().into(), ())).collect();
        let of = |folder: &str| children(&map, folder.as_bytes()).map(|name| text(name)).collect::<Vec<_>>().join(" ");
        assert_eq!([of(""), of("a"), of("a/b"), of("b")], ["a a- a0 b", "a/b a/b- a/b0", "a/b/c", ""]);
    }

    #[test]
    fn the_shortcuts_agree_with_going_step_by_step() {
        let names = ["", "a", "ab", "a/b", ".git", ".git/a", "a/.git", "a.git/.gitignore", "a/.git.git/.git/b/.git"];
        for name in names.map(str::as_bytes) {
            assert_eq!(git_folder(name), steps(name).find(|step| split(step).1 == b".git"));
            for folder in names.map(str::as_bytes) {
                assert_eq!(is_within(name, folder), steps(name).any(|step| step == folder));
            }
        }
    }
}
