//! A system call that seccomp has stopped, and the ways to answer it.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::Arc;

use libc::{c_int, c_long};

use super::caller::Caller;
use super::check;

pub(super) struct Call {
    pub notice: libc::seccomp_notif,
    listener: Arc<OwnedFd>,
}

impl Call {
    /// `None` if its process has gone in the meantime.
    pub fn receive(listener: &Arc<OwnedFd>) -> Option<Self> {
        // SAFETY: the structure is plain data, valid when zeroed, and the one that this request takes.
        unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            let result = libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut notice);
            (result == 0).then(|| Self { notice, listener: listener.clone() })
        }
    }

    pub fn number(&self) -> c_long {
        self.notice.data.nr.into()
    }

    pub fn arguments(&self) -> [u64; 6] {
        self.notice.data.args
    }

    pub fn caller(&self) -> Caller {
        Caller(self.notice.pid)
    }

    /// Gives the caller a copy of `descriptor`, and returns the number that it has there.
    pub fn give(&self, descriptor: &OwnedFd, closes_on_exec: bool) -> io::Result<c_int> {
        let (id, srcfd) = (self.notice.id, descriptor.as_raw_fd() as u32);
        let newfd_flags = if closes_on_exec { libc::O_CLOEXEC as u32 } else { 0 };
        let request = libc::seccomp_notif_addfd { id, flags: 0, srcfd, newfd: 0, newfd_flags };
        // SAFETY: the structure is the one that this request takes, and outlives the call.
        let number = unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &request) };
        check(number.into()).map(|_| number)
    }

    /// The kernel makes the call as if nothing had happened.
    pub fn go_on(self) {
        self.send(0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// The call is not made, and this is what it returns.
    pub fn end_with(self, result: io::Result<i64>) {
        match result {
            Ok(value) => self.send(value, 0, 0),
            Err(error) => self.send(0, -error.raw_os_error().unwrap_or(libc::EIO), 0),
        }
    }

    fn send(self, val: i64, error: c_int, flags: u32) {
        let answer = libc::seccomp_notif_resp { id: self.notice.id, val, error, flags };
        // SAFETY: as above.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }
}
