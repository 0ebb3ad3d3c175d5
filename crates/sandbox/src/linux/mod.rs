//! The two Linux tiers.
//!
//! Each is worked out in Signoff, as plain data, and carried out by a process below a keeper, which may not allocate.
#![allow(unsafe_code)]

mod branch;
mod cache_guard;
mod call;
mod caller;
mod channel;
mod duties;
mod entry;
mod host;
pub(crate) mod isolated;
mod keepers;
mod metadata;
mod mounts;
mod namespaces;
mod orders;
mod ports;
mod reads;
pub(crate) mod restricted;
mod seccomp;
mod sockets;
mod supervisor;
pub(crate) mod visit;
mod writes;

use std::ffi::{CStr, CString};
use std::io;
use std::path::Path;

use rustix::fs::{Mode, OFlags, open};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};
use signoff_workspace::Attendance;

pub(crate) use self::seccomp::can_listen;
use crate::process::{Process, Shell};
use duties::Duties;

/// Starts a command outside the sandbox. It can be witnessed only where that takes no privilege away, as for root.
pub(crate) fn start_unconfined(shell: Shell, witness: &Attendance) -> io::Result<Process> {
    witness.is_unconfined()?;
    let (supervised, supervisor) = supervisor::pair(Duties { witness: Some(witness.clone()), ..Duties::default() })?;
    let heard = supervisor.map(supervisor::Supervisor::start).transpose()?;
    let process = shell.start(supervised)?;
    if heard.is_none_or(|heard| heard.recv().is_err()) {
        witness.lose_sight()?;
    }
    Ok(process)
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

/// From the exit code of a process that was confined as a command would be, and then tried [`can_write_in`].
fn could_write(code: Option<i32>) -> io::Result<bool> {
    match code {
        Some(code @ (0 | 1)) => Ok(code == 1),
        _ => Err(io::Error::other("the trial process was killed")),
    }
}

/// The file has no name, so even a sandbox that fails leaves no trace.
fn can_write_in(folder: &CStr) -> bool {
    open(folder, OFlags::TMPFILE | OFlags::WRONLY, Mode::empty()).is_ok()
}

/// Paths come from the file system, so they hold no NUL; one that did would become a path that does not exist.
fn c_path(path: &Path) -> CString {
    CString::new(path.as_os_str().as_encoded_bytes()).unwrap_or_default()
}

fn check(result: libc::c_long) -> io::Result<libc::c_long> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
