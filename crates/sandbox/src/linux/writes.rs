//! The system calls by which a file, link or folder can change, and what each is about to do.
//!
//! Content is written through a descriptor, so it is enough to hear of the `open`.

use std::io;
use std::path::PathBuf;

use libc::{c_int, c_long};
use signoff_workspace::{Attendance, Touch};

use super::caller::Caller;
use super::metadata::FCHMODAT2;

/// An `open` with any of these can change its file.
pub(super) const WRITING_FLAGS: [c_int; 4] = [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC];

/// Each with the index of its flags.
pub(super) const OPENS: &[(c_long, u8)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

pub(super) const OTHER_CALLS: &[c_long] = &[
    libc::SYS_openat2,
    libc::SYS_truncate,
    libc::SYS_unlinkat,
    libc::SYS_renameat2,
    libc::SYS_mkdirat,
    libc::SYS_mknodat,
    libc::SYS_linkat,
    libc::SYS_symlinkat,
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    FCHMODAT2,
    libc::SYS_utimensat,
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    RENAMEAT,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_creat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_unlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rmdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_rename,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mknod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_link,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_symlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
];

/// The `libc` crate does not name it for every C library.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

pub(super) enum Write {
    Open(PathBuf),
    Alter(PathBuf),
    SetTimes(PathBuf),
    SetMode(PathBuf),
    Make(PathBuf),
    Link { from: PathBuf, to: PathBuf },
    Remove(PathBuf),
    Rename { from: PathBuf, to: PathBuf },
    Exchange(PathBuf, PathBuf),
}

/// `None` for a call that changes no file, or is sure to fail.
pub(super) fn decode(call: &libc::seccomp_notif) -> io::Result<Option<Write>> {
    let (caller, [a, b, c, d, e, _], here) = (Caller(call.pid), call.data.args, libc::AT_FDCWD as u64);
    let entry = |folder: u64, path: u64| caller.locate(folder as c_int, path, false);
    let file = |folder: u64, path: u64, flags: u64| {
        caller.locate(folder as c_int, path, flags as c_int & libc::AT_SYMLINK_NOFOLLOW == 0)
    };
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok();
    let make = |folder, path| entry(folder, path).map(|path| (!exists(&path)).then_some(Write::Make(path)));
    let link = |from, to| Ok((!exists(&to)).then_some(Write::Link { from, to }));
    let remove = |folder, path| entry(folder, path).map(|path| exists(&path).then_some(Write::Remove(path)));
    let open = |folder: u64, path: u64, flags: u64| {
        let has = |flag: c_int| flags as c_int & flag == flag;
        if !WRITING_FLAGS.into_iter().any(has) || has(libc::O_TMPFILE) || has(libc::O_PATH) {
            return Ok(None);
        }
        let is_exclusive = has(libc::O_CREAT | libc::O_EXCL);
        let path = caller.locate(folder as c_int, path, !has(libc::O_NOFOLLOW) && !is_exclusive)?;
        Ok(match path.symlink_metadata() {
            Ok(found) if is_exclusive || !found.is_file() => None,
            Err(_) if !has(libc::O_CREAT) => None,
            _ if has(libc::O_WRONLY) || has(libc::O_RDWR) => Some(Write::Open(path)),
            _ => Some(Write::Alter(path)),
        })
    };
    let rename = |from: io::Result<PathBuf>, to: io::Result<PathBuf>, flags: u64| {
        let (from, to, flags) = (from?, to?, flags as u32);
        Ok(match () {
            () if flags & libc::RENAME_EXCHANGE != 0 => Some(Write::Exchange(from, to)),
            () if flags & libc::RENAME_NOREPLACE != 0 && exists(&to) => None,
            () => Some(Write::Rename { from, to }),
        })
    };
    match c_long::from(call.data.nr) {
        libc::SYS_openat => open(a, b, c),
        libc::SYS_openat2 => {
            let mut flags = [0; size_of::<u64>()];
            caller.read(c, &mut flags)?;
            open(a, b, u64::from_ne_bytes(flags))
        }
        libc::SYS_truncate => Ok(Some(Write::Alter(file(here, a, 0)?))),
        libc::SYS_utimensat => Ok(Some(Write::SetTimes(file(a, b, d)?))),
        libc::SYS_unlinkat => remove(a, b),
        libc::SYS_renameat2 => rename(entry(a, b), entry(c, d), e),
        RENAMEAT => rename(entry(a, b), entry(c, d), 0),
        libc::SYS_mkdirat | libc::SYS_mknodat => make(a, b),
        libc::SYS_linkat => {
            link(caller.locate(a as c_int, b, e as c_int & libc::AT_SYMLINK_FOLLOW != 0)?, entry(c, d)?)
        }
        libc::SYS_symlinkat => make(b, c),
        libc::SYS_fchmod => Ok(Some(Write::SetMode(file(a, 0, 0)?))),
        libc::SYS_fchmodat => Ok(Some(Write::SetMode(file(a, b, 0)?))),
        FCHMODAT2 => Ok(Some(Write::SetMode(file(a, b, d)?))),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_open => open(here, a, b),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_creat => open(here, a, (libc::O_CREAT | libc::O_WRONLY) as u64),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_unlink | libc::SYS_rmdir => remove(here, a),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_rename => rename(entry(here, a), entry(here, b), 0),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir | libc::SYS_mknod => make(here, a),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_link => link(entry(here, a)?, entry(here, b)?),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_symlink => make(here, b),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => Ok(Some(Write::SetMode(file(here, a, 0)?))),
        _ => Ok(None),
    }
}

impl Write {
    pub fn target(&self) -> &PathBuf {
        match self {
            Self::Open(path) | Self::Alter(path) | Self::SetTimes(path) | Self::SetMode(path) => path,
            Self::Make(path) | Self::Remove(path) | Self::Exchange(_, path) => path,
            Self::Link { to, .. } | Self::Rename { to, .. } => to,
        }
    }

    /// Gives the folders in which to watch for it to complete.
    pub fn announce(&self, witness: &Attendance) -> io::Result<Vec<PathBuf>> {
        witness.before(match self {
            Self::Open(path) => Touch::Open(path),
            Self::Alter(path) | Self::SetTimes(path) => Touch::Alter(path),
            Self::SetMode(path) => Touch::SetMode(path),
            Self::Make(path) | Self::Link { to: path, .. } => Touch::Make(path),
            Self::Remove(path) => Touch::Remove(path),
            Self::Rename { from, to } => Touch::Rename { from, to },
            Self::Exchange(one, other) => {
                witness.before(Touch::Rename { from: one, to: other })?;
                Touch::Rename { from: other, to: one }
            }
        })
    }
}
