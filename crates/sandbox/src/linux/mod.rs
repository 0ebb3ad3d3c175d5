//! The two Linux tiers.
//!
//! Each is worked out in Signoff, as plain data, and carried out between `fork` and `exec`, where nothing may allocate.
#![allow(unsafe_code)]

mod cache_guard;
mod call;
mod caller;
mod channel;
mod duties;
mod host;
pub(crate) mod isolated;
mod metadata;
mod mounts;
mod namespaces;
mod ports;
mod reads;
pub(crate) mod restricted;
mod seccomp;
mod sockets;
mod supervisor;
pub(crate) mod visit;
mod writes;

use std::ffi::CString;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::fs::{Mode, OFlags, open};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};
use signoff_workspace::Attendance;

pub(crate) use self::seccomp::can_listen;
use crate::keeper::{self, Leftovers};
use crate::process::{Prepare, Process};
use duties::Duties;

/// Starts a command outside the sandbox. It can be witnessed only where that takes no privilege away, as for root.
pub(crate) fn start_unconfined(shell: Command, leftovers: Leftovers, witness: &Attendance) -> io::Result<Process> {
    witness.is_unconfined()?;
    let (supervised, supervisor) = supervisor::pair(Duties { witness: Some(witness.clone()), ..Duties::default() })?;
    let process = Process::start(shell, leftovers, supervised)?;
    supervisor.map_or(Ok(()), supervisor::Supervisor::start).map(|()| process)
}

/// Leaves root what package managers and archivers need, and nothing that could undo the confinement.
fn drop_privileges() -> io::Result<()> {
    let harmless = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::SETUID
        | CapabilitySet::SETGID
        | CapabilitySet::NET_BIND_SERVICE;
    let kept = capabilities(None)?.permitted & harmless;
    // With this set, `exec` cannot give back what was dropped, even to root.
    set_no_new_privs(true)?;
    Ok(set_capabilities(
        None,
        CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() },
    )?)
}

/// Confines a process as `prepare` would a command, and says whether it could then make a file in `folder`.
fn can_write_after(mut prepare: impl Prepare, folder: &Path) -> io::Result<bool> {
    let folder = c_path(folder);
    let in_child = move || {
        keeper::mask_signals(libc::SIG_BLOCK);
        prepare.before_keeper()?;
        prepare.before_program()?;
        // The file has no name, so even a sandbox that fails leaves no trace.
        keeper::exit(open(&*folder, OFlags::TMPFILE | OFlags::WRONLY, Mode::empty()).is_ok().into())
    };
    let mut trial = Command::new("/");
    // SAFETY: every `Prepare` keeps to async-signal-safe calls.
    match unsafe { trial.pre_exec(in_child) }.status()?.code() {
        Some(code @ (0 | 1)) => Ok(code == 1),
        _ => Err(io::Error::other("the trial process was killed")),
    }
}

/// Paths come from the file system, so they hold no NUL; one that did would become a path that does not exist.
fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default()
}

fn check(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
