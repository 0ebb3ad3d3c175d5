//! A process whose system call is stopped: reading its arguments, and finding the files that they name.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use libc::c_int;
use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;

use super::check;

/// The smallest that there is. Reading across the end of a page can fail though the text ends before it.
const PAGE_BYTES: usize = 4096;
/// Linux gives up on a chain of links here too.
const MAX_LINKS: u32 = 40;

pub(super) struct Caller(pub u32);

impl Caller {
    /// The file that a call names, as the caller would find it. `path` is an address, or 0 for the descriptor itself.
    pub fn open(&self, folder: c_int, path: u64, flags: c_int) -> io::Result<OwnedFd> {
        let base = self.handle(folder);
        let (path, follow) = match (path != 0).then(|| self.path(path)).transpose()? {
            Some(path) if path != Path::new("") => {
                let path =
                    path.strip_prefix("/proc/self").map_or_else(|_| base.join(&path), |rest| self.own().join(rest));
                (path, flags & libc::AT_SYMLINK_NOFOLLOW == 0)
            }
            Some(_) if flags & libc::AT_EMPTY_PATH == 0 => return Err(Errno::NOENT.into()),
            _ => (base, true),
        };
        let last_link = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        Ok(open(path, OFlags::PATH | OFlags::CLOEXEC | last_link, Mode::empty())?)
    }

    /// The real name of the same, which need not exist. Links are read in the caller's own view of the machine.
    pub fn locate(&self, folder: c_int, path: u64, follow: bool) -> io::Result<PathBuf> {
        let path = if path == 0 { PathBuf::new() } else { self.path(path)? };
        let start = if path.is_absolute() { "/".into() } else { self.handle(folder).read_link()? };
        Ok(self.descend(start, &path, follow, &mut { MAX_LINKS }))
    }

    fn descend(&self, mut from: PathBuf, path: &Path, follow: bool, links: &mut u32) -> PathBuf {
        let mut components = path.components().peekable();
        while let Some(component) = components.next() {
            match component {
                Component::CurDir => {}
                Component::ParentDir => _ = from.pop(),
                _ => from.push(component),
            }
            if matches!(component, Component::Normal(_))
                && (follow || components.peek().is_some())
                && *links > 0
                && let Some(target) = self.link_at(&from)
            {
                *links -= 1;
                from.pop();
                from = self.descend(from, &target, true, links);
            }
        }
        from
    }

    fn link_at(&self, path: &Path) -> Option<PathBuf> {
        let own = ["/proc/self", "/proc/thread-self"].iter().find_map(|own| path.strip_prefix(own).ok());
        let seen_from_here = match own {
            Some(rest) => self.own().join(rest),
            None => self.own().join("root").join(path.strip_prefix("/").ok()?),
        };
        seen_from_here.read_link().ok()
    }

    /// The file that a path of the caller's leads to, opened for nothing but to name it.
    pub fn open_path(&self, path: &Path) -> io::Result<File> {
        let path = self.descend(self.handle(libc::AT_FDCWD).read_link()?, path, true, &mut { MAX_LINKS });
        Ok(open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?.into())
    }

    /// The folder that lists its descriptors. A thread's own would go when the thread ends.
    pub fn descriptor_table(&self) -> io::Result<PathBuf> {
        let status = fs::read(self.own().join("status"))?;
        let process = status.lines().find_map(|line| line.strip_prefix(b"Tgid:")).ok_or(Errno::SRCH)?;
        Ok(format!("/proc/{}/fd", process.trim().as_bstr()).into())
    }

    fn own(&self) -> PathBuf {
        format!("/proc/{}", self.0).into()
    }

    pub fn handle(&self, descriptor: c_int) -> PathBuf {
        self.own().join(if descriptor == libc::AT_FDCWD { "cwd".to_owned() } else { format!("fd/{descriptor}") })
    }

    pub fn path(&self, mut address: u64) -> io::Result<PathBuf> {
        let (mut path, mut page) = (Vec::new(), [0; PAGE_BYTES]);
        while path.len() < libc::PATH_MAX as usize {
            let read = self.read(address, &mut page[address as usize % PAGE_BYTES..])?;
            let end = read.iter().position(|byte| *byte == 0);
            path.extend(&read[..end.unwrap_or(read.len())]);
            if end.is_some() {
                return Ok(OsStr::from_bytes(&path).into());
            }
            address += read.len() as u64;
        }
        Err(Errno::NAMETOOLONG.into())
    }

    pub fn read<'a>(&self, address: u64, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let remote = libc::iovec { iov_base: address as _, iov_len: buffer.len() };
        let local = IoSliceMut::new(buffer);
        // SAFETY: `IoSliceMut` has the layout of `iovec`, and the kernel writes only within it.
        let read = unsafe { libc::process_vm_readv(self.0 as _, (&raw const local).cast(), 1, &remote, 1, 0) };
        if check(read as _)? as usize == buffer.len() { Ok(buffer) } else { Err(Errno::FAULT.into()) }
    }
}
