//! The `isolated` tier: mount, process and IPC namespaces for each command, in the session's user and network ones.

use std::collections::HashMap;
use std::ffi::CString;
use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Pid, Signal, WaitOptions, chdir, set_parent_process_death_signal, wait};
use rustix::thread::{UnshareFlags, unshare_unsafe};
use signoff_protocol::Tier;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::duties::Duties;
use super::mounts::{Mounts, Slots};
use super::namespaces::Namespaces;
use super::ports::{self, Side};
use super::seccomp::Filter;
use super::supervisor::{self, Supervised, Supervisor};
use super::{c_path, can_write_after, drop_privileges, host, restricted, seccomp};
use crate::backend::Backend;
use crate::keeper::{self, Leftovers};
use crate::layer::Layer;
use crate::process::Prepare;
use crate::scratch::remove_tree;
use crate::view::View;
use crate::{Policy, Process, SandboxError};

struct Isolated {
    namespaces: Arc<Namespaces>,
    filter: Arc<Filter>,
    /// The host's ports that can be reached from the session's loopback.
    forwarded: Mutex<HashMap<u16, JoinSet<()>>>,
}

pub(crate) fn canary(workspace: &Path) -> Result<Box<dyn Backend>, String> {
    let attempt = || -> Result<Isolated, SandboxError> {
        let (namespaces, filter) = (Arc::new(Namespaces::create()?), Arc::new(seccomp::beyond_namespaces()?));
        let isolated = Isolated { namespaces, filter, forwarded: Mutex::default() };
        match isolated.can_write(&View { workspace: workspace.into(), ..View::default() })? {
            true => Err(io::Error::other("the workspace could still be written to").into()),
            false => Ok(isolated),
        }
    };
    attempt().map(|isolated| Box::new(isolated) as _).map_err(|error| {
        let cause = if let SandboxError::Start(cause) = &error { cause.to_string() } else { error.to_string() };
        format!(
            "The isolated tier failed: {cause}. It needs Linux 5.12 and unprivileged user namespaces: on Ubuntu, an \
             AppArmor profile that grants `userns` to signoff; in Docker, --security-opt for seccomp, apparmor and \
             systempaths, each `unconfined`."
        )
    })
}

impl Isolated {
    fn entry(&self, view: &View, mounts: &Mounts, leftovers: Leftovers) -> Entry {
        Entry {
            namespaces: self.namespaces.clone(),
            filter: self.filter.clone(),
            slots: mounts.slots(),
            mounts: mounts.clone(),
            workspace: c_path(&view.workspace),
            keep_host_network: view.network,
            scope: view.network.then(restricted::without_abstract_sockets).flatten(),
            leftovers,
            supervised: None,
            is_trial: false,
        }
    }

    fn can_write(&self, view: &View) -> Result<bool, SandboxError> {
        let mounts = Mounts::new(view);
        let entry = Entry { is_trial: true, ..self.entry(view, &mounts, Leftovers::End) };
        can_write_after(entry, &view.workspace).map_err(|error| mounts.explain(error))
    }

    fn open_ports(&self, view: &View, helpers: &mut JoinSet<()>) -> Result<(), SandboxError> {
        let (session, mut forwarded) = (Side::Session(self.namespaces.clone()), self.forwarded.lock());
        let to_host =
            |port, listeners: &mut _| ports::forward(port, &session, &Side::Host, view.exit.as_ref(), listeners);
        for &port in &view.ports {
            let mut listeners = JoinSet::new();
            // This fails while one of the session's own servers has the port, which commands then reach instead.
            if !forwarded.contains_key(&port) && to_host(port, &mut listeners).is_ok() {
                forwarded.insert(port, listeners);
            }
        }
        for &port in view.passing_ports.iter().filter(|port| !forwarded.contains_key(port)) {
            _ = to_host(port, helpers);
        }
        view.exposed.iter().try_for_each(|&port| {
            if forwarded.contains_key(&port) {
                return Err(SandboxError::Expose { port, reason: "it is in sandbox_ports; choose another".into() });
            }
            let exposed = ports::forward(port, &Side::Host, &session, None, helpers);
            exposed.map_err(|error| SandboxError::Expose { port, reason: format!("{error}; choose another") })
        })
    }
}

impl Backend for Isolated {
    fn tier(&self) -> Tier {
        Tier::Isolated
    }

    fn gaps(&self) -> Vec<String> {
        vec!["Commands can read whatever you can, except for known secrets and what your rules deny.".into()]
    }

    fn can_overlay(&self, policy: &Policy) -> bool {
        let state = policy.scratch.ancestors().find(|folder| folder.exists()).unwrap_or(&policy.scratch);
        let Ok(folder) = tempfile::tempdir_in(state) else { return false };
        let mounted = Layer::new(folder.path()).is_ok_and(|mut layer| {
            let overlays = layer.cover(&policy.workspace).into_iter().collect();
            self.can_write(&View { workspace: policy.workspace.clone(), overlays, ..View::default() }).is_ok()
        });
        remove_tree(folder.path());
        mounted
    }

    fn closed_ports(&self) -> Vec<u16> {
        host::listening_ports()
    }

    fn listen_for_commands(&self) -> io::Result<TcpListener> {
        Side::Session(self.namespaces.clone()).listen(Ipv4Addr::LOCALHOST.into(), 0)
    }

    fn start(
        &self,
        shell: Command,
        view: &View,
        leftovers: Leftovers,
        helpers: &mut JoinSet<()>,
    ) -> Result<Process, SandboxError> {
        if !view.network {
            self.open_ports(view, helpers)?;
        }
        let mounts = Mounts::new(view);
        let (supervised, supervisor) = supervisor::pair(Duties::of(view))?;
        let entry = Entry { supervised, ..self.entry(view, &mounts, leftovers) };
        let process = Process::start(shell, leftovers, entry).map_err(|error| mounts.explain(error))?;
        supervisor.map_or(Ok(()), Supervisor::start)?;
        Ok(process)
    }
}

struct Entry {
    namespaces: Arc<Namespaces>,
    filter: Arc<Filter>,
    mounts: Mounts,
    slots: Slots,
    workspace: CString,
    keep_host_network: bool,
    /// The host's network comes with its abstract sockets, such as the X server's.
    scope: Option<restricted::Ruleset>,
    leftovers: Leftovers,
    supervised: Option<Supervised>,
    /// A trial has no keeper and starts nothing, so it needs no first process to look after others.
    is_trial: bool,
}

impl Prepare for Entry {
    fn before_keeper(&mut self) -> io::Result<()> {
        self.namespaces.enter(self.keep_host_network)?;
        // SAFETY: this process has one thread, and descriptors are not unshared. It applies to the next child.
        unsafe { unshare_unsafe(UnshareFlags::NEWPID) }?;
        if self.is_trial { stand_above(Leftovers::End) } else { Ok(()) }
    }

    /// Runs as the namespace's first process. When that ends, the kernel ends all the others.
    fn before_program(&mut self) -> io::Result<()> {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        // SAFETY: as above.
        unsafe { unshare_unsafe(UnshareFlags::NEWNS | UnshareFlags::NEWIPC) }?;
        self.mounts.carry_out(&mut self.slots)?;
        // The folder and the input that were inherited lie on the host's writable mounts.
        chdir(&self.workspace)?;
        rustix::stdio::dup2_stdin(open(c"/dev/null", OFlags::RDONLY | OFlags::CLOEXEC, Mode::empty())?)?;
        if !self.is_trial {
            // A first process ignores most signals, so the shell must not be it.
            stand_above(self.leftovers)?;
        }
        drop_privileges()?;
        self.scope.iter().try_for_each(restricted::Ruleset::enforce)?;
        self.supervised.before_program()?;
        self.filter.install()
    }
}

/// Forks, and returns only in the child. The parent collects orphans, and exits with the child's code.
fn stand_above(leftovers: Leftovers) -> io::Result<()> {
    fn collect(child: Pid, leftovers: Leftovers) -> ! {
        keeper::let_go(0);
        let mut code = 0;
        while let Ok(Some((ended, status))) = wait(WaitOptions::empty()) {
            if ended == child {
                code = keeper::exit_code(status);
                if leftovers == Leftovers::End {
                    break;
                }
            }
        }
        keeper::exit(code)
    }
    keeper::mask_signals(libc::SIG_BLOCK);
    if let Some(child) = keeper::fork()? {
        collect(child, leftovers);
    }
    keeper::mask_signals(libc::SIG_UNBLOCK);
    Ok(())
}
