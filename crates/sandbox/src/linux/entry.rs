//! The way into the `isolated` tier, from a keeper to the program.
//!
//! The keeper stays outside. It branches into the first process of new namespaces, which mounts the view and collects
//! orphans; when that ends, the kernel ends all the others. A first process ignores most signals, so it branches again for
//! the program. Neither branch allocates.

use std::convert::Infallible;
use std::ffi::{CString, c_char};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::ptr;

use rustix::fs::{Mode, OFlags, open};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, chdir, set_parent_process_death_signal, setpgid, wait};
use rustix::stdio::{dup2_stderr, dup2_stdin, dup2_stdout};
use rustix::thread::move_into_link_name_space;

use super::branch::Stack;
use super::mounts::Slots;
use super::orders::{Goal, Handles, Orders};
use super::{can_write_in, drop_privileges, restricted, supervisor};
use crate::keeper::{self, Leftovers};

/// As a shell reports a program that could not be started.
const NOT_STARTED: i32 = 126;

struct Entry<'a> {
    orders: &'a Orders,
    handles: Handles<BorrowedFd<'a>>,
    arguments: Pointers,
    variables: Pointers,
}

/// To the strings of the orders, and then a null pointer.
struct Pointers(Vec<*const c_char>);

// SAFETY: nothing is written through them.
unsafe impl Sync for Pointers {}

/// Returns the program's code, once nothing is left of the command.
pub(super) fn carry_out(orders: &Orders, handles: Handles<OwnedFd>, [first, second]: &mut [Stack; 2]) -> i32 {
    let (arguments, variables) = match &orders.goal {
        Goal::Run { arguments, variables } => (&arguments[..], &variables[..]),
        Goal::TryToWrite => Default::default(),
    };
    let (arguments, variables) = (Pointers::to(arguments), Pointers::to(variables));
    let (entry, mut slots) =
        (Entry { orders, handles: handles.borrowed(), arguments, variables }, orders.mounts.slots());
    let leftovers = if orders.may_linger { Leftovers::Linger } else { Leftovers::End };
    let start = || entry.complain(entry.be_first(&mut slots, second));
    let watch = |first| {
        entry.let_others_hold_the_pipes();
        keeper::watch(first, handles.lifeline.as_fd(), leftovers)
    };
    // SAFETY: the branch only makes system calls, and the keeper's can fail only once it has ended.
    let ended = unsafe { first.branch(libc::CLONE_NEWPID | libc::CLONE_NEWNS | libc::CLONE_NEWIPC, start, watch) };
    ended.unwrap_or_else(|error| entry.complain(Err(error)))
}

impl Entry<'_> {
    fn be_first(&self, slots: &mut Slots, stack: &mut Stack) -> io::Result<Infallible> {
        let Self { orders, handles, .. } = self;
        set_parent_process_death_signal(Some(Signal::KILL))?;
        setpgid(None, None)?;
        orders.ceiling.apply();
        handles.network.map(|network| move_into_link_name_space(network, None)).transpose()?;
        orders.mounts.carry_out(slots)?;
        // What was opened before would lie on the host's writable mounts.
        chdir(&orders.workspace)?;
        let nothing = open(c"/dev/null", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?;
        let output = handles.output.unwrap_or(nothing.as_fd());
        dup2_stdin(&nothing).and_then(|()| dup2_stdout(output)).and_then(|()| dup2_stderr(output))?;
        let start = || self.complain(self.be_the_program());
        // SAFETY: this process sleeps until the branch has ended or become the program.
        unsafe { stack.branch(libc::CLONE_VFORK, start, |program| self.collect(program)) }
    }

    fn be_the_program(&self) -> io::Result<Infallible> {
        let Self { orders, handles, arguments, variables } = self;
        drop_privileges()?;
        handles.scope.map(restricted::enforce).transpose()?;
        if let Some(((filter, is_required), channel)) = orders.supervision.as_ref().zip(handles.supervisor) {
            supervisor::submit(filter, channel, *is_required)?;
        }
        if matches!(orders.goal, Goal::TryToWrite) {
            keeper::exit(can_write_in(c".").into());
        }
        keeper::mask_signals(libc::SIG_UNBLOCK);
        // SAFETY: both lists end in a null pointer, and the strings outlive this process.
        unsafe { libc::execve(arguments.0[0], arguments.0.as_ptr(), variables.0.as_ptr()) };
        Err(io::Error::last_os_error())
    }

    /// Collects orphans, and exits with the program's code.
    fn collect(&self, program: Pid) -> Infallible {
        let lifeline = keeper::let_go(self.handles.lifeline.as_raw_fd());
        let (mut code, mut options) = (0, WaitOptions::empty());
        loop {
            match wait(options) {
                Ok(Some((ended, status))) if ended == program => {
                    code = keeper::exit_code(status);
                    options.set(WaitOptions::NOHANG, !self.orders.may_linger);
                }
                Ok(Some(_)) => {}
                Err(Errno::CHILD) if self.orders.ends_early => break keeper::tell(lifeline, code),
                Ok(None) | Err(_) => break,
            }
        }
        keeper::exit(code)
    }

    /// Signoff waits for these to be closed. The keeper's copies are replaced, since the branch still borrows their numbers.
    fn let_others_hold_the_pipes(&self) {
        let Handles { lifeline, complaints, output, supervisor, .. } = self.handles;
        for pipe in [Some(complaints), output, supervisor].into_iter().flatten() {
            // SAFETY: the number stays open, and the keeper does nothing more with it than close it.
            unsafe { libc::dup2(lifeline.as_raw_fd(), pipe.as_raw_fd()) };
        }
    }

    fn complain(&self, outcome: io::Result<Infallible>) -> i32 {
        let Err(error) = outcome;
        _ = rustix::io::write(self.handles.complaints, &error.raw_os_error().unwrap_or(libc::EIO).to_ne_bytes());
        NOT_STARTED
    }
}

impl Pointers {
    fn to(strings: &[CString]) -> Self {
        Self(strings.iter().map(|string| string.as_ptr()).chain([ptr::null()]).collect())
    }
}
