//! Starting the user's own program in an overlay. It is not confined: it only sees the draft at the workspace's path.

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use rustix::process::chdir;
use rustix::thread::{UnshareFlags, unshare_unsafe};

use super::c_path;
use super::mounts::Mounts;
use super::namespaces::Namespaces;
use crate::view::Overlay;

pub(crate) fn start_in(command: &mut Command, overlays: &[Overlay], folder: &Path) -> io::Result<()> {
    let (namespaces, mounts, folder) = (Namespaces::create()?, Mounts::of_overlays(overlays), c_path(folder));
    let enter = move || {
        namespaces.enter(true)?;
        // SAFETY: the child has one thread, and descriptors are not unshared.
        unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
        mounts.carry_out(&mut Vec::new())?;
        Ok(chdir(&folder)?)
    };
    // SAFETY: it only makes system calls on what was prepared before the fork, and an empty `Vec` allocates nothing.
    unsafe { command.pre_exec(enter) };
    Ok(())
}
