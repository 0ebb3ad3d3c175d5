//! The `restricted` tier on Linux: Landlock for files and ports, seccomp for the rest.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use landlock::{
    ABI, AccessFs, AccessNet, NetPort, RulesetAttr, RulesetCreatedAttr, RulesetError, Scope, path_beneath_rules,
};
use parking_lot::Mutex;
use signoff_protocol::Tier;
use tokio::task::JoinSet;

use super::duties::Duties;
use super::metadata::OwnChanges;
use super::seccomp::{self, Filter, Network};
use super::sockets::{OwnServers, Sockets};
use super::supervisor::{self, Supervised, Supervisor};
use super::{c_path, can_write_in, check, could_write, drop_privileges, host, reads};
use crate::backend::Backend;
use crate::keeper;
use crate::process::{Prepare, Shell};
use crate::view::View;
use crate::{Process, SandboxError};

/// Makes Signoff act as on an older kernel, so that tests cover those too. A release build has no such switch.
#[cfg(debug_assertions)]
const ABI_CAP: &str = "SIGNOFF_LANDLOCK_ABI";
/// Under the first version no file can move to another folder, which breaks most builds.
const OLDEST: ABI = ABI::V2;
const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/ptmx", "/dev/pts"];

struct Restricted {
    abi: ABI,
    /// The kernel allows one seccomp listener above a process, and a container's runtime may have taken it.
    has_listener: bool,
    own_servers: Arc<Mutex<OwnServers>>,
    /// For where there is no listener: the ports of the session's tasks, which its commands may reach.
    exposed: Mutex<Vec<u16>>,
}

pub(crate) fn canary(workspace: &Path) -> Result<Box<dyn Backend>, String> {
    let (abi, view) = (abi(), View { workspace: workspace.into(), ..View::default() });
    let attempt = |has_listener| {
        let restricted = Restricted { abi, has_listener, own_servers: Arc::default(), exposed: Mutex::default() };
        let (entry, _supervisor) = restricted.entry(&view)?;
        match entry.can_write_in(workspace)? {
            true => Err(io::Error::other("the workspace could still be written to")),
            false => Ok(restricted),
        }
    };
    let found = match abi >= OLDEST {
        true => attempt(true).or_else(|_| attempt(false)),
        false => Err(io::Error::other("Landlock is missing or too old")),
    };
    found.map(|restricted| Box::new(restricted) as _).map_err(|error| {
        format!("The restricted tier failed: {error}. It needs Linux 5.19, with `landlock` among the security modules.")
    })
}

fn abi() -> ABI {
    const ASK_FOR_VERSION: u32 = 1;
    // SAFETY: with this flag the call takes no memory.
    let kernel = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_FOR_VERSION) };
    #[cfg(debug_assertions)]
    let kernel = std::env::var(ABI_CAP).ok().and_then(|cap| cap.parse().ok()).map_or(kernel, |cap| kernel.min(cap));
    ABI::from(kernel as i32)
}

impl Restricted {
    fn has_ports(&self) -> bool {
        self.has_listener || self.abi >= ABI::V4
    }

    fn entry(&self, view: &View) -> io::Result<(Entry, Option<Supervisor>)> {
        // Without a supervisor, a port is open on every host. So the proxy's is not, where it would only refuse.
        let is_wanted =
            |port: &u16| view.exit.as_ref().is_none_or(|exit| exit.port != *port || exit.pass.leads_anywhere());
        let ports: Vec<_> = view.open_ports().filter(is_wanted).chain(self.exposed.lock().iter().copied()).collect();
        let network = match view.network {
            true => Network::All,
            false if self.has_listener => Network::Supervised,
            false if self.abi < ABI::V4 || ports.is_empty() => Network::None,
            false => Network::Tcp { may_listen: !view.exposed.is_empty() },
        };
        let ruleset = self.ruleset(view, matches!(network, Network::Tcp { .. }).then_some(&ports));
        let ruleset = ruleset.map_err(io::Error::other)?.ok_or_else(|| io::Error::other("Landlock is not enabled"))?;
        let mut filters = vec![seccomp::network(network)?, seccomp::unsupported(self.abi >= ABI::V3)?];
        if !self.has_listener && view.is_frozen() {
            filters.push(seccomp::without_metadata()?);
        }
        let own_changes = self.has_listener.then(|| OwnChanges(view.clone()));
        let sockets = (network == Network::Supervised).then(|| Sockets::new(view.clone(), self.own_servers.clone()));
        let (supervised, supervisor) = supervisor::pair(Duties { own_changes, sockets, ..Duties::of(view) })?;
        Ok((Entry { ruleset, filters, supervised }, supervisor))
    }

    fn ruleset(&self, view: &View, ports: Option<&Vec<u16>>) -> Result<Option<OwnedFd>, RulesetError> {
        // Later versions add rights to devices and sockets, which seccomp deals with on every version.
        let write = AccessFs::from_write(self.abi.min(ABI::V3));
        let mut ruleset = landlock::Ruleset::default().handle_access(write | AccessFs::ReadFile)?;
        if ports.is_some() {
            ruleset = ruleset.handle_access(AccessNet::BindTcp | AccessNet::ConnectTcp)?;
        }
        if self.abi >= ABI::V6 {
            ruleset = ruleset.scope(Scope::Signal | Scope::AbstractUnixSocket)?;
        }
        // Python's multiprocessing needs shared memory.
        let memory = Some(Path::new("/dev/shm")).filter(|memory| !view.workspace.starts_with(memory));
        let writable = view.writable.iter().chain(&view.temp).map(PathBuf::as_path).chain(memory);
        let mut ruleset = (ruleset.create()?)
            .add_rules(path_beneath_rules(reads::granted(view), AccessFs::ReadFile))?
            .add_rules(path_beneath_rules(DEVICES, AccessFs::WriteFile))?
            .add_rules(path_beneath_rules(writable, write & !(AccessFs::MakeBlock | AccessFs::MakeChar)))?;
        for &port in ports.into_iter().flatten() {
            ruleset = ruleset.add_rule(NetPort::new(port, AccessNet::ConnectTcp))?;
            if view.exposed.contains(&port) {
                ruleset = ruleset.add_rule(NetPort::new(port, AccessNet::BindTcp))?;
            }
        }
        Ok(ruleset.into())
    }
}

impl Backend for Restricted {
    fn tier(&self) -> Tier {
        Tier::Restricted
    }

    fn gaps(&self) -> Vec<String> {
        let gaps = [
            (!self.has_listener, "Commands can read other projects' env files, and in writing modes this one's."),
            (true, "Protected files can be changed while a command runs, and are put back after it."),
            (self.has_listener, "A server that a command starts is on this machine's loopback, and UDP is not sent."),
            (
                !self.has_listener,
                "Another supervisor stands above Signoff, so tests cannot start a server of their own.",
            ),
            (!self.has_listener && self.has_ports(), "An open port is open on every host, and so is the proxy's."),
            (!self.has_ports(), "Neither the network nor single ports can be opened; here that needs Linux 6.7."),
            (self.abi < ABI::V6, "Commands can send signals to your other processes; stopping that needs Linux 6.12."),
            (!self.has_listener, "chmod and touch fail everywhere in read-only modes, and work everywhere in others."),
        ];
        gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, gap)| gap.into()).collect()
    }

    fn closed_ports(&self) -> Vec<u16> {
        if self.has_ports() { host::listening_ports() } else { Vec::new() }
    }

    fn start(&self, shell: Shell, view: &View, _: &mut JoinSet<()>) -> Result<Process, SandboxError> {
        for &port in view.exposed.iter().filter(|_| !view.network) {
            let refuse = |reason: &str| Err(SandboxError::Expose { port, reason: reason.into() });
            if !self.has_ports() {
                return refuse("this kernel cannot open single ports; run the task with access: \"host\"");
            }
            if host::listening_ports().contains(&port) {
                return refuse("it is in use; choose another");
            }
        }
        self.exposed.lock().extend(&view.exposed);
        let (entry, supervisor) = self.entry(view)?;
        supervisor.map(Supervisor::start).transpose()?;
        Ok(shell.start(entry)?)
    }
}

/// For a forked child that can gain no privileges.
pub(super) fn enforce(ruleset: BorrowedFd<'_>) -> io::Result<()> {
    // SAFETY: the call takes no memory.
    check(unsafe { libc::syscall(libc::SYS_landlock_restrict_self, ruleset.as_raw_fd(), 0) }).map(drop)
}

/// A ruleset, unless the kernel is too old.
pub(super) fn without_abstract_sockets() -> Option<OwnedFd> {
    landlock::Ruleset::default().scope(Scope::AbstractUnixSocket).ok()?.create().ok()?.into()
}

struct Entry {
    ruleset: OwnedFd,
    filters: Vec<Filter>,
    supervised: Option<Supervised>,
}

impl Entry {
    fn can_write_in(mut self, folder: &Path) -> io::Result<bool> {
        let (folder, mut trial) = (c_path(folder), Command::new("/"));
        let in_child = move || {
            keeper::mask_signals(libc::SIG_BLOCK);
            self.before_program()?;
            keeper::exit(can_write_in(&folder).into())
        };
        // SAFETY: every `Prepare` keeps to async-signal-safe calls.
        could_write(unsafe { trial.pre_exec(in_child) }.status()?.code())
    }
}

impl Prepare for Entry {
    fn before_program(&mut self) -> io::Result<()> {
        drop_privileges()?;
        enforce(self.ruleset.as_fd())?;
        self.supervised.before_program()?;
        self.filters.iter().try_for_each(Filter::install)
    }
}
