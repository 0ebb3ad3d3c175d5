//! A command's file system: a list of steps, made in Signoff and carried out in the command's own mount namespace.
//!
//! What is to stay usable is copied first. Then the whole host becomes read-only, the private folders go on top, and
//! the copies are put back, outermost first. So a workspace under `/tmp` survives the private `/tmp`.

use std::ffi::{CStr, CString};
use std::io;
use std::os::fd::{FromRawFd, IntoRawFd, OwnedFd, RawFd};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, mkdir, open};
use rustix::io::Errno;
use rustix::mount::{
    MountFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, mount, mount_bind, mount_bind_recursive,
    mount_change, move_mount, open_tree,
};
use serde::{Deserialize, Serialize};

use super::{c_path, check, host};
use crate::SandboxError;
use crate::paths::{existing, is_under, outermost};
use crate::view::{Overlay, View};

/// Replaced by private folders: they hold other programs' files and sockets.
const PRIVATE: [&str; 3] = ["/tmp", "/run", "/dev/shm"];
/// No other device can be opened, so not even root reaches a disk. The last ones are graphics cards.
const DEVICES: [&str; 11] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/tty",
    "/dev/dri",
    "/dev/kfd",
    "/dev/nvidia0",
    "/dev/nvidiactl",
    "/dev/nvidia-uvm",
];
/// Under `/run`, where NixOS keeps the system and systemd the resolver's settings.
const SYSTEM: [&str; 3] = ["/run/current-system", "/run/opengl-driver", "/etc/resolv.conf"];
/// A failed step's number travels above the error number, which is all that a child can report.
const STEP_SHIFT: u32 = 16;

#[derive(Debug, Serialize, Deserialize)]
enum Step {
    Detach,
    Overlay {
        at: CString,
        options: CString,
    },
    /// Takes a copy of a tree, for the `Attach` with the same number.
    Copy {
        from: CString,
        slot: usize,
    },
    /// Applies to everything below, too.
    Limit {
        at: CString,
        attributes: u64,
    },
    Fresh {
        kind: CString,
        at: CString,
        flags: u32,
        options: CString,
    },
    MakeFolder(CString),
    MakeFile(CString),
    Attach {
        slot: usize,
        at: CString,
    },
    Bind {
        from: CString,
        at: CString,
    },
    /// What has gone, or is out of the user's reach, needs no cover.
    Hide {
        at: CString,
        is_folder: bool,
    },
    Processes {
        flags: u32,
    },
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mounts {
    steps: Vec<Step>,
}

/// Room for the copies, made beforehand. They are not owned, as whoever drops this may have other descriptors.
pub(super) type Slots = Vec<Option<RawFd>>;

/// A tree that is carried past the freezing of the host.
struct Carried {
    from: PathBuf,
    at: PathBuf,
    is_writable: bool,
}

impl Mounts {
    pub fn new(view: &View) -> Self {
        let private = existing(PRIVATE);
        let carried = carried(view, &private);
        let mut steps = vec![Step::Detach];
        let is_overlaid = |tree: &Carried| tree.is_writable && view.overlays.iter().any(|it| it.lower == tree.from);
        let copy = |(slot, tree): (usize, &Carried)| Step::Copy { from: c_path(&tree.from), slot };
        steps.extend(carried.iter().enumerate().filter(|(_, tree)| !is_overlaid(tree)).map(copy));
        steps.extend(view.overlays.iter().map(overlay));
        steps.extend(carried.iter().enumerate().filter(|(_, tree)| is_overlaid(tree)).map(copy));

        let frozen = libc::MOUNT_ATTR_RDONLY | libc::MOUNT_ATTR_NOSUID | libc::MOUNT_ATTR_NODEV;
        steps.push(Step::Limit { at: c"/".into(), attributes: frozen });
        let plain = MountFlags::NOSUID | MountFlags::NODEV;
        for folder in private.iter().filter(|folder| !carried.iter().any(|tree| tree.at == **folder)) {
            steps.push(fresh(c"tmpfs", folder, plain, c"mode=1777"));
        }
        for (slot, tree) in carried.iter().enumerate() {
            if let Some(cover) = private.iter().find(|cover| tree.at.starts_with(cover) && tree.at != **cover) {
                let above: Vec<_> = tree.at.ancestors().skip(1).take_while(|above| above != cover).collect();
                steps.extend(above.into_iter().rev().map(|folder| Step::MakeFolder(c_path(folder))));
                steps.push(if tree.from.is_dir() { Step::MakeFolder } else { Step::MakeFile }(c_path(&tree.at)));
            }
            steps.push(Step::Attach { slot, at: c_path(&tree.at) });
            if !tree.is_writable {
                // A device on a read-only mount can still be written to, but its mode cannot be changed.
                steps.push(Step::Limit { at: c_path(&tree.at), attributes: libc::MOUNT_ATTR_RDONLY });
            }
        }
        for path in &view.read_only {
            steps.push(Step::Bind { from: c_path(path), at: c_path(path) });
            steps.push(Step::Limit { at: c_path(path), attributes: frozen });
        }
        for path in view.hidden.iter().cloned().chain(host::sockets()) {
            hide(&path, view, &private, &carried, &mut steps);
        }

        // Terminals of its own, and none of the user's.
        if Path::new("/dev/pts").is_dir() {
            steps.push(fresh(c"devpts", "/dev/pts".as_ref(), MountFlags::NOSUID, c"newinstance,ptmxmode=0666"));
            if !Path::new("/dev/ptmx").is_symlink() {
                steps.push(Step::Bind { from: c"/dev/pts/ptmx".into(), at: c"/dev/ptmx".into() });
            }
        }
        // The kernel's settings are open to root by its id alone.
        let for_root = if rustix::process::geteuid().is_root() { MountFlags::RDONLY } else { MountFlags::empty() };
        steps.push(Step::Processes { flags: (plain | MountFlags::NOEXEC | for_root).bits() });
        Self { steps }
    }

    pub fn of_overlays(overlays: &[Overlay]) -> Self {
        Self { steps: [Step::Detach].into_iter().chain(overlays.iter().map(overlay)).collect() }
    }

    pub fn slots(&self) -> Slots {
        self.steps.iter().filter(|step| matches!(step, Step::Copy { .. })).map(|_| None).collect()
    }

    /// For a forked child, in a mount namespace of its own.
    pub fn carry_out(&self, slots: &mut Slots) -> io::Result<()> {
        self.steps.iter().zip(1..).try_for_each(|(step, number)| {
            let errno = |error: io::Error| error.raw_os_error().unwrap_or(libc::EIO);
            step.carry_out(slots).map_err(|error| io::Error::from_raw_os_error(number << STEP_SHIFT | errno(error)))
        })
    }

    /// Names the step that a child's error came from.
    pub fn explain(&self, error: io::Error) -> SandboxError {
        let code = error.raw_os_error().unwrap_or(0);
        let cause = io::Error::from_raw_os_error(code & ((1 << STEP_SHIFT) - 1));
        match ((code >> STEP_SHIFT) as usize).checked_sub(1).and_then(|index| self.steps.get(index)) {
            Some(Step::Overlay { .. }) => SandboxError::Overlay(cause),
            Some(step) => io::Error::other(format!("{cause}, at the mount step {step:?}")).into(),
            None => error.into(),
        }
    }
}

fn carried(view: &View, private: &[PathBuf]) -> Vec<Carried> {
    let in_place = |path: &PathBuf, is_writable| Carried { from: path.clone(), at: path.clone(), is_writable };
    let writable: Vec<_> = view.writable.iter().chain(view.overlays.iter().map(|it| &it.lower)).cloned().collect();

    // Version managers put programs under `/run` and `/tmp`, with their libraries beside `bin`.
    let path = std::env::var_os("PATH").unwrap_or_default();
    let programs = std::env::split_paths(&path).filter(|folder| is_under(folder, private));
    let programs = programs.flat_map(|bin| [bin.with_file_name("lib"), bin]);
    let named: Vec<_> = view.visible.iter().cloned().chain(SYSTEM.map(PathBuf::from)).chain(programs).collect();
    let mut visible = [existing(&named), named].concat();
    visible.retain(|path| is_under(path, private) && !private.contains(path) && path.exists());
    visible.extend(Some(view.workspace.clone()).filter(|workspace| is_under(workspace, private)));
    visible.retain(|path| !is_under(path, &writable));

    let temp = view.temp.iter().zip(existing(["/tmp"]));
    let mut carried: Vec<_> = temp.map(|(from, at)| Carried { from: from.clone(), at, is_writable: true }).collect();
    let devices = DEVICES.map(PathBuf::from).into_iter().filter(|device| device.exists());
    carried.extend(outermost(visible).into_iter().chain(devices).map(|path| in_place(&path, false)));
    carried.extend(writable.iter().map(|path| in_place(path, true)));
    carried.sort_by_key(|tree| tree.at.components().count());
    carried
}

/// A folder with something to show inside is replaced by an empty one, into which that is put back.
fn hide(path: &Path, view: &View, private: &[PathBuf], carried: &[Carried], steps: &mut Vec<Step>) {
    let is_carried = carried.iter().any(|tree| tree.from == tree.at && path.starts_with(&tree.at));
    let shown: Vec<_> = view.shown.iter().filter(|shown| shown.starts_with(path)).collect();
    if shown.is_empty() {
        return steps.push(Step::Hide { is_folder: path.is_dir(), at: c_path(path) });
    } else if is_under(path, private) && !is_carried {
        // A private folder stands above it, and holds only what was carried there.
        return;
    }
    let first = steps.iter().filter(|step| matches!(step, Step::Copy { .. })).count();
    steps.extend(shown.iter().zip(first..).map(|(tree, slot)| Step::Copy { from: c_path(tree), slot }));
    steps.push(fresh(c"tmpfs", path, MountFlags::NODEV, c"mode=755"));
    for (tree, slot) in shown.into_iter().zip(first..) {
        let folders: Vec<_> = tree.ancestors().take_while(|above| *above != path).collect();
        steps.extend(folders.into_iter().rev().map(|folder| Step::MakeFolder(c_path(folder))));
        steps.push(Step::Attach { slot, at: c_path(tree) });
    }
}

fn fresh(kind: &CStr, at: &Path, flags: MountFlags, options: &CStr) -> Step {
    Step::Fresh { kind: kind.into(), at: c_path(at), flags: flags.bits(), options: options.into() }
}

fn overlay(Overlay { lower, between, upper, work }: &Overlay) -> Step {
    // Without `volatile`, unmounting would sync the whole disk.
    let mut options = b"userxattr,volatile".to_vec();
    let lowers = between.iter().chain([lower]).zip([",lowerdir="].into_iter().chain(std::iter::repeat(":")));
    for (path, before) in lowers.chain([(upper, ",upperdir="), (work, ",workdir=")]) {
        options.extend(before.bytes());
        for &byte in path.as_os_str().as_encoded_bytes() {
            options.extend(matches!(byte, b',' | b':' | b'\\').then_some(b'\\').into_iter().chain([byte]));
        }
    }
    Step::Overlay { at: c_path(lower), options: CString::new(options).unwrap_or_default() }
}

impl Step {
    fn carry_out(&self, slots: &mut Slots) -> io::Result<()> {
        let tolerating = |result: rustix::io::Result<()>, harmless: &[Errno]| match result {
            Err(errno) if harmless.contains(&errno) => Ok(()),
            result => result,
        };
        Ok(match self {
            Self::Detach => mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC),
            Self::Overlay { at, options } => mount(c"overlay", at, c"overlay", MountFlags::empty(), &**options),
            Self::Copy { from, slot } => {
                let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_RECURSIVE;
                open_tree(CWD, from, flags | OpenTreeFlags::OPEN_TREE_CLOEXEC)
                    .map(|tree| slots[*slot] = Some(tree.into_raw_fd()))
            }
            Self::Limit { at, attributes } => return limit(at, *attributes),
            Self::Fresh { kind, at, flags, options } => {
                mount(kind, at, kind, MountFlags::from_bits_retain(*flags), &**options)
            }
            Self::MakeFolder(at) => tolerating(mkdir(at, Mode::from_raw_mode(0o755)), &[Errno::EXIST]),
            Self::MakeFile(at) => open(at, OFlags::CREATE | OFlags::NONBLOCK, Mode::RUSR).map(drop),
            Self::Attach { slot, at } => slots[*slot]
                .take()
                .ok_or(Errno::BADF)
                // SAFETY: a `Copy` of this process has given it up, and it is taken only once.
                .map(|tree| unsafe { OwnedFd::from_raw_fd(tree) })
                .and_then(|tree| move_mount(tree, c"", CWD, at, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)),
            Self::Bind { from, at } => mount_bind_recursive(from, at),
            Self::Hide { at, is_folder: true } => {
                tolerating(mount(c"tmpfs", at, c"tmpfs", MountFlags::RDONLY, c"mode=0"), &[Errno::NOENT, Errno::ACCESS])
            }
            // A device on a mount without devices cannot be opened, even by root. An empty file would mislead.
            Self::Hide { at, is_folder: false } => match mount_bind(c"/dev/null", at) {
                Ok(()) => return limit(at, libc::MOUNT_ATTR_NODEV),
                failed => tolerating(failed, &[Errno::NOENT, Errno::ACCESS]),
            },
            Self::Processes { flags } => mount(c"proc", c"/proc", c"proc", MountFlags::from_bits_retain(*flags), None),
        }?)
    }
}

fn limit(at: &CStr, attributes: u64) -> io::Result<()> {
    // The fields of `struct mount_attr`: set, clear, propagation, user namespace.
    let change: [u64; 4] = [attributes, 0, 0, 0];
    let (call, size) = (libc::SYS_mount_setattr, size_of_val(&change));
    // SAFETY: the path and the change outlive the call, and the size is the change's.
    check(unsafe { libc::syscall(call, libc::AT_FDCWD, at.as_ptr(), libc::AT_RECURSIVE, &change, size) }).map(drop)
}
