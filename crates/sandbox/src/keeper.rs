//! The keeper: a fork of Signoff that stands above each program and ends the program's whole tree.
//!
//! It holds one end of a socket, the lifeline. However Signoff goes, SIGKILL included, the kernel closes the other end.
//! All of this runs between `fork` and `exec` in a copy of a threaded process, so nothing here allocates or locks.
#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::{io, mem, ptr};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process_group, setpgid, setsid, wait};

/// Time between SIGTERM and SIGKILL: enough for git to remove its lock files, too short to notice.
const GRACE: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// Where a bystander holds its one descriptor, so that every one above it can be closed at once.
const KEPT: RawFd = 0;

/// As a shell reports a program that was killed.
pub const KILLED: i32 = 128 + libc::SIGKILL;

/// What becomes of the processes that a program leaves running when it exits.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Leftovers {
    End,
    /// They may go on until the lifeline is cut.
    Linger,
}

/// Forks. Returns only in the child, which goes on to become the program; the caller becomes its keeper.
pub(crate) fn split(lifeline: RawFd, leftovers: Leftovers) -> io::Result<()> {
    begin()?;
    match fork()? {
        Some(program) => exit(watch(program, let_go(lifeline), leftovers)),
        None => {
            mask_signals(libc::SIG_UNBLOCK);
            Ok(setpgid(None, None)?)
        }
    }
}

/// What a keeper does before it has a child. That child inherits blocked signals.
pub(crate) fn begin() -> io::Result<()> {
    // Without a controlling terminal the program cannot prompt, and Ctrl-C or a signal to Signoff's group spares us.
    setsid()?;
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    mask_signals(libc::SIG_BLOCK);
    Ok(())
}

/// Ends the program's tree when that is due, and returns the program's code.
pub(crate) fn watch(program: Pid, lifeline: BorrowedFd<'_>, leftovers: Leftovers) -> i32 {
    extern "C" fn wake(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGCHLD, wake as *const () as libc::sighandler_t) };
    let _ = setpgid(Some(program), Some(program));

    let mut code = None;
    let reap = |code: &mut Option<i32>| reap(program, lifeline, code);
    loop {
        let any_left = reap(&mut code);
        if !any_left || (code.is_some() && leftovers == Leftovers::End) {
            break;
        }
        if sleep(Some(lifeline), None) == Woken::LifelineCut {
            let _ = kill_process_group(program, Signal::TERM);
            while code.is_none() && sleep(None, Some(GRACE)) == Woken::ChildEnded {
                reap(&mut code);
            }
            break;
        }
    }
    let _ = kill_process_group(program, Signal::KILL);
    // Each death hands its orphans to us, so this reaches processes that left the group, generation by generation.
    while reap(&mut code) && kill_children() {
        sleep(None, Some(GRACE));
    }
    code.unwrap_or(KILLED)
}

/// Collects the children that have ended, and says whether any are left.
fn reap(program: Pid, lifeline: BorrowedFd<'_>, code: &mut Option<i32>) -> bool {
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == program => tell(lifeline, *code.insert(exit_code(status))),
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
}

/// Sends the program's code to Signoff.
pub(crate) fn tell(lifeline: BorrowedFd<'_>, code: i32) {
    let _ = rustix::io::write(lifeline, &[code as u8]);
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
fn sleep(lifeline: Option<BorrowedFd<'_>>, limit: Option<libc::timespec>) -> Woken {
    let watched = lifeline.map(|lifeline| lifeline.as_raw_fd());
    // SAFETY: both sets are plain data, valid when zeroed, and outlive the call. A keeper has only a few descriptors.
    let ready = unsafe {
        let (mut readable, mut blocked) = (mem::zeroed(), mem::zeroed());
        watched.into_iter().for_each(|lifeline| libc::FD_SET(lifeline, &mut readable));
        libc::sigfillset(&mut blocked);
        libc::sigdelset(&mut blocked, libc::SIGCHLD);
        let limit = limit.as_ref().map_or(ptr::null(), ptr::from_ref);
        libc::pselect(
            watched.map_or(0, |lifeline| lifeline + 1),
            &mut readable,
            ptr::null_mut(),
            ptr::null_mut(),
            limit,
            &blocked,
        )
    };
    match ready {
        0 => Woken::TimedOut,
        1.. => Woken::LifelineCut,
        _ => Woken::ChildEnded,
    }
}

/// Makes this process a bystander: it holds nothing of Signoff's open but `kept`, and its memory cannot be read. It must
/// never return to code that owns a descriptor.
pub(crate) fn let_go(kept: RawFd) -> BorrowedFd<'static> {
    let _ = rustix::process::chdir(c"/");
    #[cfg(target_os = "linux")]
    {
        let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
        // Under another name it survives an attempt to kill Signoff by name, and cleans up.
        let _ = rustix::thread::set_name(c"keeper");
    }
    // SAFETY: nothing closes it from here on.
    let kept = unsafe {
        libc::dup2(kept, KEPT);
        BorrowedFd::borrow_raw(KEPT)
    };
    close_from(KEPT + 1);
    kept
}

fn close_from(first: RawFd) {
    #[cfg(target_os = "linux")]
    // SAFETY: see `let_go`.
    if unsafe { libc::syscall(libc::SYS_close_range, first, RawFd::MAX, 0) } == 0 {
        return;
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
