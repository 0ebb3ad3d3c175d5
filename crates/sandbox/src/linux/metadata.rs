//! Changes of mode, owner and time in the `restricted` tier.
//!
//! Landlock does not cover them, and a filter cannot see paths, yet builds need them. So each such call stops, and
//! Signoff opens its file, checks where that is, and makes the change itself. The command's own call never goes on, so
//! there is nothing for it to swap in between.

use std::ffi::OsStr;
use std::io::{self, IoSliceMut};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::{c_int, c_long};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;

use super::{c_path, check};
use crate::view::View;

const FCHMODAT2: c_long = 452;
/// The smallest that there is. Reading across the end of a page can fail though the text ends before it.
const PAGE_BYTES: usize = 4096;

pub(super) const CALLS: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

enum Change {
    Mode(u64),
    Owner(u64, u64),
    /// The address of two times, or 0 for now.
    Times(u64),
}

/// Answers calls until the last process under the filter has gone. Blocks.
pub(super) fn supervise(listener: &OwnedFd, view: &View) {
    loop {
        let mut waiting = [PollFd::new(listener, PollFlags::IN)];
        if rustix::io::retry_on_intr(|| poll(&mut waiting, None)).is_err() || waiting[0].revents() != PollFlags::IN {
            return;
        }
        // SAFETY: both structures are plain data, valid when zeroed, and the ones that these requests take.
        unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) == 0 {
                let error =
                    carry_out(&call, view).map_or_else(|error| error.raw_os_error().unwrap_or(libc::EPERM), |()| 0);
                let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: -error, flags: 0 };
                libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer);
            }
        }
    }
}

fn carry_out(call: &libc::seccomp_notif, view: &View) -> io::Result<()> {
    let ([a, b, c, d, e, _], here) = (call.data.args, libc::AT_FDCWD as u64);
    let (folder, path, flags, change) = match c_long::from(call.data.nr) {
        libc::SYS_fchmod => (a, 0, 0, Change::Mode(b)),
        libc::SYS_fchmodat => (a, b, 0, Change::Mode(c)),
        FCHMODAT2 => (a, b, d, Change::Mode(c)),
        libc::SYS_fchown => (a, 0, 0, Change::Owner(b, c)),
        libc::SYS_fchownat => (a, b, e, Change::Owner(c, d)),
        libc::SYS_utimensat => (a, b, d, Change::Times(c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (here, a, 0, Change::Mode(b)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (here, a, 0, Change::Owner(b, c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (here, a, libc::AT_SYMLINK_NOFOLLOW as u64, Change::Owner(b, c)),
        _ => return Err(Errno::NOSYS.into()),
    };
    let caller = Caller(call.pid);
    let file = caller.open(folder as c_int, path, flags as c_int)?;
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    let real = handle.read_link()?;
    // Pipes, sockets and memory files are in no folder.
    let is_nowhere = real.is_relative() || real.as_os_str().as_bytes().starts_with(b"/memfd:");
    if !is_nowhere && !view.writes_last_in(&real) {
        return Err(Errno::PERM.into());
    }

    let (handle, mut times) = (c_path(&handle), [0; 2 * size_of::<libc::timespec>()]);
    let result = match change {
        // SAFETY: here and below, the path and the times outlive the call.
        Change::Mode(mode) => unsafe { libc::chmod(handle.as_ptr(), mode as _) }.into(),
        // SAFETY: as above.
        Change::Owner(user, group) => unsafe { libc::chown(handle.as_ptr(), user as _, group as _) }.into(),
        Change::Times(address) => {
            let times = if address == 0 { std::ptr::null() } else { caller.read(address, &mut times)?.as_ptr() };
            // SAFETY: as above.
            unsafe { libc::syscall(libc::SYS_utimensat, libc::AT_FDCWD, handle.as_ptr(), times, 0) }
        }
    };
    check(result).map(drop)
}

struct Caller(u32);

impl Caller {
    /// The file that a call names, as the caller would find it. `path` is an address, or 0 for the descriptor itself.
    fn open(&self, folder: c_int, path: u64, flags: c_int) -> io::Result<OwnedFd> {
        let own = PathBuf::from(format!("/proc/{}", self.0));
        let base = if folder == libc::AT_FDCWD { own.join("cwd") } else { own.join(format!("fd/{folder}")) };
        let (path, follow) = match (path != 0).then(|| self.path(path)).transpose()? {
            Some(path) if path != Path::new("") => {
                let path = path.strip_prefix("/proc/self").map_or_else(|_| base.join(&path), |rest| own.join(rest));
                (path, flags & libc::AT_SYMLINK_NOFOLLOW == 0)
            }
            Some(_) if flags & libc::AT_EMPTY_PATH == 0 => return Err(Errno::NOENT.into()),
            _ => (base, true),
        };
        let last_link = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        Ok(open(path, OFlags::PATH | OFlags::CLOEXEC | last_link, Mode::empty())?)
    }

    fn path(&self, mut address: u64) -> io::Result<PathBuf> {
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

    fn read<'a>(&self, address: u64, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
        let remote = libc::iovec { iov_base: address as _, iov_len: buffer.len() };
        let local = IoSliceMut::new(buffer);
        // SAFETY: `IoSliceMut` has the layout of `iovec`, and the kernel writes only within it.
        let read = unsafe { libc::process_vm_readv(self.0 as _, (&raw const local).cast(), 1, &remote, 1, 0) };
        if check(read as _)? as usize == buffer.len() { Ok(buffer) } else { Err(Errno::FAULT.into()) }
    }
}
