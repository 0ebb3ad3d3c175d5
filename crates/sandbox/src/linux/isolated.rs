//! The `isolated` tier: mount, process and IPC namespaces for each command, in the session's user and network ones.

use std::collections::HashMap;
use std::io;
use std::net::Ipv4Addr;
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::Tier;
use tokio::net::TcpListener;
use tokio::process::Child;
use tokio::task::JoinSet;

use super::duties::Duties;
use super::keepers::{Given, Keepers};
use super::mounts::Mounts;
use super::namespaces::Namespaces;
use super::orders::{Goal, Orders};
use super::ports::{self, Side};
use super::supervisor::{self, Supervisor};
use super::{c_path, could_write, host, restricted, seccomp};
use crate::backend::Backend;
use crate::keeper::Leftovers;
use crate::layer::Layer;
use crate::limits::{Ceiling, Limits};
use crate::process::Shell;
use crate::scratch::remove_tree;
use crate::view::View;
use crate::{Policy, Process, SandboxError};

struct Isolated {
    namespaces: Arc<Namespaces>,
    keepers: Keepers,
    /// The host's ports that can be reached from the session's loopback.
    forwarded: Mutex<HashMap<u16, JoinSet<()>>>,
}

pub(crate) fn canary(workspace: &Path) -> Result<Box<dyn Backend>, String> {
    let attempt = || -> Result<Isolated, SandboxError> {
        let namespaces = Arc::new(Namespaces::create()?);
        let keepers = Keepers::new(namespaces.clone(), seccomp::beyond_namespaces()?);
        let isolated = Isolated { namespaces, keepers, forwarded: Mutex::default() };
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
    fn can_write(&self, view: &View) -> Result<bool, SandboxError> {
        let orders = orders(view, Ceiling::above(Limits::default()), Goal::TryToWrite);
        let given = Given { network: Some(self.namespaces.network()), ..Given::default() };
        self.keepers.run(&orders, &given).and_then(could_write).map_err(|error| orders.mounts.explain(error))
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

    fn dismiss_keeper(&self) -> Option<Child> {
        self.keepers.dismiss()
    }

    fn start(&self, shell: Shell, view: &View, helpers: &mut JoinSet<()>) -> Result<Process, SandboxError> {
        if !view.network {
            self.open_ports(view, helpers)?;
        }
        let (supervised, supervisor) = supervisor::pair(Duties::of(view))?;
        supervisor.map(Supervisor::start).transpose()?;
        let (supervision, channel) = supervised.map(|it| ((it.filter, it.is_required), it.channel)).unzip();
        let may_linger = shell.leftovers == Leftovers::Linger;
        let orders = Orders { may_linger, supervision, ..orders(view, shell.ceiling, Goal::run(&shell.command)?) };
        // The host's network comes with its abstract sockets, such as the X server's.
        let scope = view.network.then(restricted::without_abstract_sockets).flatten();
        let given = Given {
            output: Some(shell.output.as_fd()),
            network: (!view.network).then(|| self.namespaces.network()),
            scope: scope.as_ref().map(AsFd::as_fd),
            supervisor: channel.as_ref().map(AsFd::as_fd),
        };
        self.keepers.start(&orders, &given).map_err(|error| orders.mounts.explain(error))
    }
}

fn orders(view: &View, ceiling: Ceiling, goal: Goal) -> Orders {
    Orders {
        mounts: Mounts::new(view),
        workspace: c_path(&view.workspace),
        // An overlay must be unmounted before its layer is read, or is mounted again.
        ends_early: view.overlays.is_empty(),
        may_linger: false,
        supervision: None,
        ceiling,
        goal,
    }
}
