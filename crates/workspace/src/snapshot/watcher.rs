//! The kernel's word on which names have changed in a tree. It does not say who changed them.

use std::collections::BTreeMap;

use super::name::Name;

pub(super) type Changes = BTreeMap<Name, FirstEvent>;

#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux has a watcher"))]
pub(super) enum FirstEvent {
    Created,
    /// So the path was there before.
    Other,
}

#[cfg(target_os = "linux")]
pub(super) use linux::Watcher;

/// No command is witnessed here, so each has a scan after it.
#[cfg(not(target_os = "linux"))]
pub(super) enum Watcher {}

#[cfg(not(target_os = "linux"))]
impl Watcher {
    pub fn start(_: &std::path::Path, _: &mut dyn FnMut(&[u8]) -> bool) -> Option<Self> {
        None
    }

    pub fn take_events(&mut self, _: &mut dyn FnMut(&[u8]) -> bool) -> Option<Changes> {
        match *self {}
    }

    pub fn is_accurate(&self) -> bool {
        match *self {}
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::collections::HashMap;
    use std::fs;
    use std::mem::MaybeUninit;
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::{Path, PathBuf};

    use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
    use rustix::io::Errno;

    use super::{Changes, FirstEvent};
    use crate::snapshot::ignored::holds_rules;
    use crate::snapshot::name::{self, Name};

    /// The user's editor and dev servers draw on the same allowance of watches, so most of it is left to them.
    const SHARE_OF_WATCHES: usize = 4;

    pub struct Watcher {
        root: PathBuf,
        queue: OwnedFd,
        folders: HashMap<i32, Name>,
        max_folders: usize,
        is_accurate: bool,
    }

    impl Watcher {
        /// Watches the folders that it `enters`. `None` if there are too many.
        pub fn start(root: &Path, enters: &mut dyn FnMut(&[u8]) -> bool) -> Option<Self> {
            let allowance: usize =
                fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?.trim().parse().ok()?;
            let mut watcher = Self {
                root: root.to_owned(),
                queue: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?,
                folders: HashMap::new(),
                max_folders: allowance / SHARE_OF_WATCHES,
                is_accurate: true,
            };
            watcher.watch(vec![Name::default()], enters).map(|()| watcher)
        }

        /// What has happened since the last call. `None` if the kernel has dropped some of it.
        pub fn take_events(&mut self, enters: &mut dyn FnMut(&[u8]) -> bool) -> Option<Changes> {
            let (mut changes, mut new_folders, mut buffer) =
                (Changes::new(), Vec::new(), [MaybeUninit::uninit(); 16_384]);
            let mut events = inotify::Reader::new(&self.queue, &mut buffer);
            while let Ok(event) = events.next() {
                let flags = event.events();
                if flags.contains(ReadFlags::QUEUE_OVERFLOW) {
                    return None;
                } else if flags.contains(ReadFlags::IGNORED) {
                    self.folders.remove(&event.wd());
                }
                let Some((folder, file)) = self.folders.get(&event.wd()).zip(event.file_name()) else { continue };
                let (path, is_folder) = (name::join(folder, file.to_bytes()), flags.contains(ReadFlags::ISDIR));
                let is_new = flags.intersects(ReadFlags::CREATE | ReadFlags::MOVED_TO);
                self.is_accurate &= !(holds_rules(&path) || (is_folder && flags.contains(ReadFlags::MOVED_FROM)));
                if is_folder && is_new && enters(&path) {
                    new_folders.push(path.clone());
                }
                // A folder is empty by the time that it is removed.
                if !(is_folder && flags.contains(ReadFlags::DELETE)) {
                    changes.entry(path).or_insert(if is_new { FirstEvent::Created } else { FirstEvent::Other });
                }
            }
            self.is_accurate &= self.watch(new_folders, enters).is_some();
            Some(changes)
        }

        /// Not after a folder has moved, since its watch goes with it, nor after the ignore rules have changed.
        pub fn is_accurate(&self) -> bool {
            self.is_accurate
        }

        fn watch(&mut self, mut folders: Vec<Name>, enters: &mut dyn FnMut(&[u8]) -> bool) -> Option<()> {
            let events =
                WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE | WatchFlags::MODIFY | WatchFlags::ATTRIB;
            // Without the last, a file that has no name yet is reported under a made-up one.
            let flags = events | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
            while let Some(folder) = folders.pop() {
                let place = self.root.join(name::path(&folder));
                let watch = match inotify::add_watch(&self.queue, &place, flags) {
                    Ok(watch) if self.folders.len() < self.max_folders => watch,
                    Err(Errno::NOENT | Errno::NOTDIR | Errno::ACCESS) => continue,
                    _ => return None,
                };
                // Where a file system counts a folder's links, each folder in it adds one.
                if place.symlink_metadata().is_ok_and(|found| found.nlink() != 2) {
                    let entries = fs::read_dir(&place).into_iter().flatten().flatten();
                    let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
                    let inner = inner.map(|entry| name::join(&folder, entry.file_name().as_encoded_bytes()));
                    folders.extend(inner.filter(|inner| enters(inner)));
                }
                self.folders.insert(watch, folder);
            }
            Some(())
        }
    }
}
