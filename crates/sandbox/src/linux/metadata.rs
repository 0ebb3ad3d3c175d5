//! Changes of mode, owner and time in the `restricted` tier.
//!
//! Landlock does not cover them, and a filter cannot see paths, yet builds need them. So each such call stops, and
//! Signoff opens its file, checks where that is, and makes the change itself. The command's own call never goes on, so
//! there is nothing for it to swap in between.

use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::{c_int, c_long};
use rustix::io::Errno;

use super::caller::Caller;
use super::{c_path, check};
use crate::view::View;

pub(super) const FCHMODAT2: c_long = 452;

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

/// Makes these changes for a command that has this view.
pub(super) struct OwnChanges(pub View);

impl OwnChanges {
    pub fn make(&self, call: &libc::seccomp_notif) -> io::Result<()> {
        carry_out(call, &self.0)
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
