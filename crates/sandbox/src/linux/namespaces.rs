//! The user and network namespaces that one session's commands share. Two descriptors keep them alive.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use rustix::net::{AddressFamily, SocketFlags, SocketType, socket, socket_with};
use rustix::process::{Pid, Signal, WaitOptions, getegid, geteuid, set_parent_process_death_signal, waitpid};
use rustix::thread::{UnshareFlags, move_into_link_name_space, unshare_unsafe};

use super::{channel, check};
use crate::keeper;

pub(super) struct Namespaces {
    user: File,
    network: File,
}

impl Namespaces {
    pub fn create() -> io::Result<Self> {
        let (mut ours, mut theirs) = UnixStream::pair()?;
        let child = in_child(move || {
            // It never outlives this call, so the signal's tie to the forking thread does no harm.
            set_parent_process_death_signal(Some(Signal::KILL))?;
            // SAFETY: the child has one thread, and descriptors are not unshared.
            unsafe { unshare_unsafe(UnshareFlags::NEWUSER | UnshareFlags::NEWNET) }?;
            raise_loopback()?;
            theirs.write_all(&[0])?;
            theirs.read_exact(&mut [0])
        })?;
        let namespaces = ours.read_exact(&mut [0]).and_then(|()| Self::adopt(child));
        let _ = ours.write_all(&[0]);
        wait_for(child).and(namespaces)
    }

    /// Everyone keeps their id. Root can map them all, and so keeps its access to other users' files.
    fn adopt(child: Pid) -> io::Result<Self> {
        let file = |name: &str| format!("/proc/{}/{name}", child.as_raw_nonzero());
        for (map, id) in [("uid_map", geteuid().as_raw()), ("gid_map", getegid().as_raw())] {
            if !geteuid().is_root() || fs::write(file(map), all_ids(map)?).is_err() {
                if map == "gid_map" {
                    fs::write(file("setgroups"), "deny")?;
                }
                fs::write(file(map), format!("{id} {id} 1"))?;
            }
        }
        Ok(Self { user: File::open(file("ns/user"))?, network: File::open(file("ns/net"))? })
    }

    /// For a forked child.
    pub fn enter(&self, keep_host_network: bool) -> io::Result<()> {
        move_into_link_name_space(self.user.as_fd(), None)?;
        if !keep_host_network {
            move_into_link_name_space(self.network.as_fd(), None)?;
        }
        Ok(())
    }

    pub fn network(&self) -> BorrowedFd<'_> {
        self.network.as_fd()
    }

    /// A TCP socket on the session's loopback. A threaded process cannot go there, so a child fetches it.
    pub fn socket(&self, family: AddressFamily) -> io::Result<OwnedFd> {
        let (ours, theirs) = UnixStream::pair()?;
        wait_for(in_child(|| {
            self.enter(false)?;
            channel::send(&theirs, &[socket_with(family, SocketType::STREAM, SocketFlags::NONBLOCK, None)?.as_fd()])
        })?)?;
        channel::receive(&ours).pop().ok_or_else(|| io::Error::other("no socket came back from the sandbox"))
    }
}

fn all_ids(map: &str) -> io::Result<String> {
    let identity = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [first, _, count] => format!("{first} {first} {count}\n"),
        _ => String::new(),
    };
    Ok(fs::read_to_string(format!("/proc/self/{map}"))?.lines().map(identity).collect())
}

fn raise_loopback() -> io::Result<()> {
    let socket = socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: the request is plain data, valid when zeroed, and outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    check(result.into()).map(drop)
}

/// `work` must not allocate. Its error becomes the exit code.
fn in_child(work: impl FnOnce() -> io::Result<()>) -> io::Result<Pid> {
    keeper::fork()?.ok_or(()).or_else(|()| {
        keeper::mask_signals(libc::SIG_BLOCK);
        keeper::exit(work().map_or_else(|error| error.raw_os_error().unwrap_or(libc::EIO), |()| 0))
    })
}

fn wait_for(child: Pid) -> io::Result<()> {
    let ended = rustix::io::retry_on_intr(|| waitpid(Some(child), WaitOptions::empty()))?;
    match ended.and_then(|(_, status)| status.exit_status()) {
        Some(0) => Ok(()),
        code => Err(io::Error::from_raw_os_error(code.unwrap_or(libc::EINTR))),
    }
}
