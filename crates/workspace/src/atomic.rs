//! Putting bytes in a file so that a crash leaves the old content or the new, and no litter.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, PermissionsExt, fchown};
use std::path::Path;

use rustix::fs::XattrFlags;

/// Starts the name that an entry has until it is whole.
const PASSING_PREFIX: &str = ".signoff-";
/// What a new file gets, less the umask.
const DEFAULT_MODE: u32 = 0o666;
/// The kernel's limit on an extended attribute, and on the list of their names.
const MAX_ATTRIBUTE_BYTES: usize = 65_536;

/// Writes `path`, whose folder exists. A file that is there keeps its owner, attributes and other names, and its
/// permissions unless `mode` is given.
pub(crate) fn write(path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    write_for(Names::All, path, bytes, mode)
}

/// The same, but other names of the file keep what they have.
pub(crate) fn write_apart(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    write_for(Names::One, path, bytes, Some(mode))
}

/// Which names of a file with several hard links are to have the new content.
#[derive(PartialEq)]
enum Names {
    All,
    One,
}

fn write_for(names: Names, path: &Path, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    let old = fs::symlink_metadata(path).ok().filter(Metadata::is_file);
    let mode = mode.or(old.as_ref().map(Metadata::mode));
    let fill = |file: &File| fill(file, bytes, mode);
    let replace = || {
        publish(path, |file| {
            old.as_ref().map_or(Ok(()), |old| inherit(file, path, old))?;
            fill(file)
        })
    };
    let overwrite = || {
        let mut file = File::options().write(true).open(path)?;
        // What needs more room goes first, so that a full disk leaves the old content.
        let length = file.metadata()?.len();
        let growth = bytes.get(length as usize..).unwrap_or_default();
        file.write_all_at(growth, length).inspect_err(|_| _ = file.set_len(length))?;
        if mode == old.as_ref().map(Metadata::mode) { file.write_all(bytes) } else { fill(&file) }?;
        file.set_len(bytes.len() as u64)
    };
    match &old {
        Some(old) if old.nlink() > 1 && names == Names::One => replace(),
        // A new file would part this name from the file's other names.
        Some(old) if old.nlink() > 1 && !old.permissions().readonly() => overwrite(),
        // So it is with another's file, one in a locked folder, and one that is itself a mount.
        Some(_) => replace().or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied | io::ErrorKind::ResourceBusy => overwrite(),
            _ => Err(error),
        }),
        None => replace(),
    }
}

/// Puts a new file at `path`. Other names of the file that was there keep what they have.
pub(crate) fn write_new(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    publish(path, |file| fill(file, bytes, Some(mode)))
}

/// Puts a copy of the file `from` at `path`, without waiting for the disk.
pub(crate) fn copy(from: &Path, path: &Path, mode: u32) -> io::Result<()> {
    publish(path, |mut file| {
        file.set_permissions(Permissions::from_mode(mode))?;
        io::copy(&mut File::open(from)?, &mut file).map(drop)
    })
}

/// Has `make` create an entry next to `path`, which then takes that name.
pub(crate) fn beside(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;
    Ok(tempfile::Builder::new().prefix(PASSING_PREFIX).make_in(folder, make)?.persist(path)?)
}

fn fill(mut file: &File, bytes: &[u8], mode: Option<u32>) -> io::Result<()> {
    mode.map_or(Ok(()), |mode| file.set_permissions(Permissions::from_mode(mode)))?;
    file.write_all(bytes)?;
    file.sync_data()
}

fn inherit(file: &File, path: &Path, old: &Metadata) -> io::Result<()> {
    let new = file.metadata()?;
    if (new.uid(), new.gid()) != (old.uid(), old.gid()) {
        fchown(file, Some(old.uid()), Some(old.gid()))?;
    }
    let (mut names, mut value) = (vec![0; MAX_ATTRIBUTE_BYTES], vec![0; MAX_ATTRIBUTE_BYTES]);
    let length = rustix::fs::listxattr(path, &mut names[..]).unwrap_or(0);
    for name in names[..length].split(|byte| *byte == 0).filter(|name| !name.is_empty()) {
        if let Ok(length) = rustix::fs::getxattr(path, name, &mut value[..]) {
            // Some belong to the system, which sets them itself.
            _ = rustix::fs::fsetxattr(file, name, &value[..length], XattrFlags::empty());
        }
    }
    Ok(())
}

/// Has `fill` write a new file, which then takes the name `path`.
pub(crate) fn publish(path: &Path, fill: impl Fn(&File) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().ok_or(io::ErrorKind::IsADirectory)?;

    #[cfg(target_os = "linux")]
    if let Ok(unnamed) = unnamed::create(folder) {
        fill(&unnamed)?;
        let link = |name: &Path| unnamed::link(&unnamed, name);
        // Linking cannot replace a file, so that takes a passing name: outside the workspace, if a link can reach.
        let by_way_of_temp = || {
            let private = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir()?;
            let name = private.path().join("new");
            link(&name).and_then(|()| fs::rename(&name, path))
        };
        if link(path).or_else(|_| by_way_of_temp()).or_else(|_| beside(path, link)).is_ok() {
            return Ok(());
        }
    }

    let permissions = Permissions::from_mode(DEFAULT_MODE);
    let named = tempfile::Builder::new().prefix(PASSING_PREFIX).permissions(permissions).tempfile_in(folder)?;
    fill(named.as_file())?;
    named.persist(path)?;
    Ok(())
}

/// Files that have no name until they are whole, and vanish with the process otherwise.
#[cfg(target_os = "linux")]
mod unnamed {
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::path::Path;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags};

    use crate::atomic::DEFAULT_MODE;

    pub fn create(folder: &Path) -> io::Result<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        Ok(rustix::fs::open(folder, flags, Mode::from_raw_mode(DEFAULT_MODE))?.into())
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        let own_name = format!("/proc/self/fd/{}", file.as_raw_fd());
        Ok(rustix::fs::linkat(CWD, own_name, CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_file_has_no_name_until_it_is_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (path, names) = (folder.path().join("large"), || fs::read_dir(folder.path()).unwrap().count());
        for (names_before, content) in ["first", "second"].into_iter().enumerate() {
            let written = publish(&path, |mut file| {
                file.write_all(content.as_bytes())?;
                assert_eq!(names(), names_before);
                Ok(())
            });
            written.unwrap();
            assert_eq!((names(), &*fs::read_to_string(&path).unwrap()), (1, content));
        }
    }
}
