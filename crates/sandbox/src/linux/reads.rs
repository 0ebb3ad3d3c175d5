//! What a command may open for reading: what Landlock is told to grant, and the calls that a [`Guard`] may refuse.
//!
//! The kernel reads the name again once the call goes on, so the guard stops programs that come across a secret, and not one
//! that is written to race it. The secret's values are still masked.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use libc::{c_int, c_long};

use super::caller::Caller;
use crate::hiding::Guard;
use crate::view::View;

/// An `open` with any of these reads nothing of a file.
pub(super) const NOT_READING: c_int = libc::O_WRONLY | libc::O_DIRECTORY | libc::O_PATH;

pub(super) fn is_refused(guard: &Guard, call: &libc::seccomp_notif) -> bool {
    let (caller, [a, b, c, ..]) = (Caller(call.pid), call.data.args);
    let (folder, address, flags) = match c_long::from(call.data.nr) {
        libc::SYS_openat => (a as c_int, b, c),
        libc::SYS_openat2 => {
            let mut flags = [0; size_of::<u64>()];
            _ = caller.read(c, &mut flags);
            (a as c_int, b, u64::from_ne_bytes(flags))
        }
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => (libc::AT_FDCWD, a, b),
        _ => return false,
    };
    // A name that cannot be looked up is left to the kernel, which has its own error for it.
    flags as c_int & NOT_READING == 0 && names_a_secret(guard, &caller, folder, address).unwrap_or(false)
}

fn names_a_secret(guard: &Guard, caller: &Caller, folder: c_int, address: u64) -> io::Result<bool> {
    let given = caller.path(address)?;
    if guard.is_beyond_doubt(&given) {
        return Ok(false);
    }
    let from_here = |path: &Path| match path.strip_prefix("/") {
        Ok(rest) => PathBuf::from(format!("/proc/{}/root", caller.0)).join(rest),
        Err(_) => caller.handle(folder).join(path),
    };
    // These lead somewhere else for each process.
    let is_own_link = ["/proc/self", "/proc/thread-self", "/dev/fd"].iter().any(|own| given.starts_with(own));
    if !is_own_link && !guard.may_refuse(&given, &from_here(&given).symlink_metadata()?) {
        return Ok(false);
    }
    let real = caller.locate(folder, address, true)?;
    let named =
        if signoff_secrets::is_env_file(&given) { caller.locate(folder, address, false)? } else { real.clone() };
    Ok(!guard.admits(&named, &real, &from_here(&real).metadata()?))
}

/// What Landlock lets a command read. It can only grant, so a path is hidden by granting everything beside it and
/// beside each folder above it.
pub(super) fn granted(view: &View) -> Vec<PathBuf> {
    let is_guarded = |path: &Path| view.guard.as_ref().is_some_and(|guard| guard.stands_for(path));
    let hidden: HashSet<&Path> = view.hidden.iter().map(PathBuf::as_path).filter(|path| !is_guarded(path)).collect();
    let above: HashSet<&Path> = hidden.iter().flat_map(|path| path.ancestors()).collect();
    let (mut granted, mut pending) = (Vec::new(), [&view.shown[..], &["/".into()]].concat());
    while let Some(path) = pending.pop() {
        if !above.contains(&*path) {
            granted.push(path);
        } else if !hidden.contains(&*path) {
            // A link is judged by where it leads.
            let entries = fs::read_dir(path).into_iter().flatten().flatten();
            let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_symlink()));
            pending.extend(plain.map(|entry| entry.path()));
        }
    }
    granted
}
