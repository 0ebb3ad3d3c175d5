//! Processes that share their parent's memory, which spares the page tables and the faults of a fork.
//!
//! Only a keeper and what it starts make one. Signoff's own memory is never shared.

use std::ffi::{c_int, c_void};
use std::io;
use std::mem::MaybeUninit;

use rustix::process::{Pid, WaitOptions, waitpid};

/// What runs on one is a few calls deep, and only the pages that it touches cost anything.
const STACK_BYTES: usize = 256 << 10;

/// Its unit gives it the alignment that every processor asks for.
pub(super) struct Stack(Box<[MaybeUninit<u128>]>);

impl Default for Stack {
    fn default() -> Self {
        Self(Box::new_uninit_slice(STACK_BYTES / size_of::<u128>()))
    }
}

impl Stack {
    /// Runs `child` on this stack, in a new process that exits with what it returns. This one runs `parent` meanwhile, and
    /// returns when both are done.
    ///
    /// # Safety
    ///
    /// The two share their thread's locals, so `child` must not allocate, lock or unwind, and `parent` must not make a
    /// call of libc fail while it runs. Each has its own copy of every descriptor.
    pub unsafe fn branch<C: FnOnce() -> i32 + Send, T>(
        &mut self,
        flags: c_int,
        child: C,
        parent: impl FnOnce(Pid) -> T,
    ) -> io::Result<T> {
        extern "C" fn run<C: FnOnce() -> i32>(child: *mut c_void) -> c_int {
            // SAFETY: this is `child` below, which the parent does not touch while this process lives.
            unsafe { &mut *child.cast::<Option<C>>() }.take().map_or(0, |child| child())
        }
        let (mut child, top) = (Some(child), self.0.as_mut_ptr_range().end);
        let flags = flags | libc::CLONE_VM | libc::SIGCHLD;
        // SAFETY: the stack and the closure stay borrowed until the child has been waited for.
        let pid = unsafe { libc::clone(run::<C>, top.cast(), flags, (&raw mut child).cast()) };
        let pid = Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)?;
        let result = parent(pid);
        // This fails at once if `parent` has waited already.
        _ = rustix::io::retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        Ok(result)
    }
}
