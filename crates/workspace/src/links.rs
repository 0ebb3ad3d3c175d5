//! Following the links in a path.

use std::fs;
use std::path::{Component, Path, PathBuf};

/// Linux gives up on a chain of links here too.
const MAX_LINKS: u32 = 40;

/// `absolute` with every link followed, dangling ones too.
pub(crate) fn real_path(absolute: &Path) -> PathBuf {
    real_path_by(absolute, &|path| fs::read_link(path).ok())
}

fn real_path_by(absolute: &Path, read_link: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    if surely_has_no_link(absolute) { follow(absolute, &|_| None) } else { follow(absolute, read_link) }
}

/// The same, where `read_link` says what the links are.
pub(crate) fn follow(absolute: &Path, read_link: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    descend(PathBuf::new(), absolute, &mut { MAX_LINKS }, read_link)
}

/// One question to the kernel. Asking about each folder on the way makes it walk a deep path over and over.
#[cfg(target_os = "linux")]
fn surely_has_no_link(absolute: &Path) -> bool {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};

    match openat2(CWD, absolute, OFlags::PATH | OFlags::CLOEXEC, Mode::empty(), ResolveFlags::NO_SYMLINKS) {
        // The kernel stops at what is missing, and `..` could lead back from there to a link.
        Err(rustix::io::Errno::NOENT) => absolute.components().all(|step| step != Component::ParentDir),
        opened => opened.is_ok(),
    }
}

#[cfg(not(target_os = "linux"))]
fn surely_has_no_link(_: &Path) -> bool {
    false
}

/// Goes from `from` along `path` as the kernel would, following at most `links` links.
fn descend(mut from: PathBuf, path: &Path, links: &mut u32, read_link: &dyn Fn(&Path) -> Option<PathBuf>) -> PathBuf {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => _ = from.pop(),
            _ => {
                from.push(component);
                if *links > 0
                    && let Some(target) = read_link(&from)
                {
                    *links -= 1;
                    from.pop();
                    from = descend(from, &target, links, read_link);
                }
            }
        }
    }
    from
}

#[cfg(target_os = "linux")]
#[cfg(test)]
mod tests {
    use std::cell::Cell;

    use super::*;
    use crate::tests::Scratch;

    #[test]
    fn a_path_without_links_is_not_asked_about_folder_by_folder() {
        let deep = "d/".repeat(600);
        let (scratch, asked) = (Scratch::new(&format!("mkdir -p {deep}")), Cell::new(0));
        let read_link = |path: &Path| {
            asked.set(asked.get() + 1);
            fs::read_link(path).ok()
        };
        for path in [scratch.path(&deep), scratch.path(&format!("{deep}missing/file"))] {
            assert_eq!(real_path_by(&path, &read_link), path);
        }
        assert_eq!(asked.get(), 0);
    }

    #[test]
    fn every_link_is_still_followed() {
        let scratch = Scratch::new("mkdir a; ln -s a link; ln -s nothing dangling");
        let cases = [("link", "a"), ("link/new/b", "a/new/b"), ("dangling/b", "nothing/b"), ("missing/../link", "a")];
        for (path, real) in cases {
            assert_eq!(real_path(&scratch.path(path)), scratch.path(real));
        }
    }
}
