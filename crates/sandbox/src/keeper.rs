//! The keeper: a fork of Signoff that stands above each program and ends the program's whole tree.
//!
//! It holds one end of a socket, the lifeline. However Signoff goes, SIGKILL included, the kernel closes the other end.
//! All of this runs between `fork` and `exec` in a copy of a threaded process, so nothing here allocates or locks.
#![allow(unsafe_code)]

use std::os::fd::{BorrowedFd, RawFd};
use std::{io, mem, ptr};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process_group, setpgid, setsid, wait};

/// Time between SIGTERM and SIGKILL: enough for git to remove its lock files, too short to notice.
const GRACE: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Where the keeper holds the lifeline, so that every descriptor above it can be closed at once.
const LIFELINE: RawFd = 0;

/// What becomes of the processes that a program leaves running when it exits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    End,
    /// They may go on until the lifeline is cut.
    Linger,
}

/// Forks. Returns only in the child, which goes on to become the program; the caller becomes its keeper.
pub(crate) fn split(lifeline: RawFd, leftovers: Leftovers) -> io::Result<()> {
    // Without a controlling terminal the program cannot prompt, and Ctrl-C or a signal to Signoff's group spares us.
    setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    mask_signals(libc::SIG_BLOCK);
    match fork()? {
        Some(program) => keep(program, lifeline, leftovers),
        None => {
            mask_signals(libc::SIG_UNBLOCK);
            Ok(setpgid(None, None)?)
        }
    }
}

fn keep(program: Pid, lifeline: RawFd, leftovers: Leftovers) -> ! {
    extern "C" fn wake(_: libc::c_int) {}
    // SAFETY: plain system calls; the handler does nothing.
    unsafe {
        libc::dup2(lifeline, LIFELINE);
        libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t);
    }
    let _ = setpgid(Some(program), Some(program));
    let_go(LIFELINE + 1);

    let mut code = None;
    loop {
        let any_left = reap(program, &mut code);
        if !any_left || (code.is_some() && leftovers == Leftovers::End) {
            break;
        }
        if sleep(true, None) == Woken::LifelineCut {
            let _ = kill_process_group(program, Signal::TERM);
            while code.is_none() && sleep(false, Some(GRACE)) == Woken::ChildEnded {
                reap(program, &mut code);
            }
            break;
        }
    }
    let _ = kill_process_group(program, Signal::KILL);
    // Each death hands its orphans to us, so this reaches processes that left the group, generation by generation.
    while reap(program, &mut code) && kill_children() {
        sleep(false, Some(GRACE));
    }
    exit(code.unwrap_or(128 + libc::SIGKILL))
}

/// Collects the children that have ended, and says whether any are left. The program's code goes up the lifeline.
fn reap(program: Pid, code: &mut Option<i32>) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == program => {
                let ended = *code.insert(exit_code(status));
                // SAFETY: the keeper never closes its lifeline.
                let _ = rustix::io::write(unsafe { BorrowedFd::borrow_raw(LIFELINE) }, &[ended as u8]);
            }
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Says whether there was a child that could be killed.
#[cfg(target_os = "linux")]
fn kill_children() -> bool {
    use rustix::fs::{Mode, OFlags, open};
    let mut list = [0; 4096];
    let read = open(c"/proc/thread-self/children", OFlags::RDONLY, Mode::empty())
        .and_then(|file| rustix::io::read(file, &mut list));
    // Each number is followed by a space, so one that the buffer cut short is left for the next round.
    let words = list[..read.unwrap_or(0)].split_inclusive(|byte| *byte == b' ');
    let children = words.filter_map(|word| Pid::from_raw(str::from_utf8(word.strip_suffix(b" ")?).ok()?.parse().ok()?));
    children.filter(|child| rustix::process::kill_process(*child, Signal::KILL).is_ok()).count() > 0
}

/// Without a subreaper orphans are not ours to find; the process group is all that can be reached.
#[cfg(not(target_os = "linux"))]
fn kill_children() -> bool {
    false
}

#[derive(PartialEq)]
enum Woken {
    ChildEnded,
    LifelineCut,
    TimedOut,
}

/// SIGCHLD is let through only inside `pselect`, so a death between `reap` and here is not missed.
fn sleep(watch_lifeline: bool, limit: Option<libc::timespec>) -> Woken {
    // SAFETY: both sets are plain data, valid when zeroed, and outlive the call.
    let ready = unsafe {
        let (mut readable, mut blocked) = (mem::zeroed(), mem::zeroed());
        libc::FD_SET(LIFELINE, &mut readable);
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        libc::pselect(watch_lifeline.into(), &mut readable, ptr::null_mut(), ptr::null_mut(), limit, &blocked)
    };
    match ready {
        0 => Woken::TimedOut,
        1.. => Woken::LifelineCut,
        _ => Woken::ChildEnded,
    }
}

/// Makes this fork a bystander: it holds nothing of Signoff's open from `first` up, and its memory cannot be read.
pub(crate) fn let_go(first: RawFd) {
    let _ = rustix::process::chdir(c"/");
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        // Under another name it survives an attempt to kill Signoff by name, and cleans up.
        let _ = rustix::thread::set_name(c"keeper");
        // SAFETY: this process never returns to code that owns those descriptors.
        if unsafe { libc::syscall(libc::SYS_close_range, first, RawFd::MAX, 0) } == 0 {
            return;
        }
    }
    /// Descriptors are handed out lowest first, and Signoff holds a few dozen.
    const HIGHEST_LIKELY: RawFd = 4096;
    for descriptor in first..HIGHEST_LIKELY {
        // SAFETY: as above.
        unsafe { libc::close(descriptor) };
    }
}

/// Blocks or unblocks every signal. A fork inherits Signoff's handlers, which must not run in it.
pub(crate) fn mask_signals(how: libc::c_int) {
    // SAFETY: the set is plain data, filled before use.
    unsafe {
        let mut all = mem::zeroed();
        libc::sigfillset(&mut all);
        libc::sigprocmask(how, &all, ptr::null_mut());
    }
}

/// The child's id in the parent, and `None` in the child, which must end in `exec` or [`exit`].
pub(crate) fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: every caller keeps to async-signal-safe calls in the child.
    match unsafe { libc::fork() } {
        ..0 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

pub(crate) fn exit(code: i32) -> ! {
    // SAFETY: `_exit` runs none of the handlers that belong to the real Signoff.
    unsafe { libc::_exit(code) }
}

/// As a shell reports it.
pub(crate) fn exit_code(status: WaitStatus) -> i32 {
    status.exit_status().unwrap_or_else(|| 128 + status.terminating_signal().unwrap_or(0))
}
