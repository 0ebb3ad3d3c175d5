//! The best way to confine commands on this machine, found by trying each on the real workspace.

use std::io;
use std::net::Ipv4Addr;
use std::path::Path;
use std::process::Command;

use signoff_protocol::Tier;
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use crate::keeper::Leftovers;
use crate::view::View;
use crate::{Policy, Preference, Process, SandboxError};

pub(crate) trait Backend: Send + Sync {
    fn tier(&self) -> Tier;

    /// What it does not cover, a sentence each.
    fn gaps(&self) -> Vec<String>;

    /// Whether a throwaway view can be mounted. Only `doctor` asks; commands find out by trying.
    fn can_overlay(&self, _: &Policy) -> bool {
        false
    }

    /// The ports that are open on the host's loopback, where commands cannot reach them.
    fn closed_ports(&self) -> Vec<u16> {
        Vec::new()
    }

    /// Listens on a free port of the loopback that commands have.
    fn listen_for_commands(&self) -> io::Result<TcpListener> {
        let listener = std::net::TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        TcpListener::from_std(listener)
    }

    /// The shell, not yet given its arguments.
    fn shell(&self, _: &View) -> Command {
        Command::new(crate::process::shell())
    }

    /// `helpers` takes the work that must go on for as long as the command does.
    fn start(
        &self,
        shell: Command,
        view: &View,
        leftovers: Leftovers,
        helpers: &mut JoinSet<()>,
    ) -> Result<Process, SandboxError>;
}

pub(crate) struct Found {
    pub backend: Option<Box<dyn Backend>>,
    /// Why each better tier is not in use, and how to get it.
    pub passed_over: Vec<String>,
}

type Canary = fn(&Path) -> Result<Box<dyn Backend>, String>;

const CANARIES: &[(Tier, Canary)] = &[
    #[cfg(target_os = "linux")]
    (Tier::Isolated, crate::linux::isolated::canary),
    #[cfg(target_os = "linux")]
    (Tier::Restricted, crate::linux::restricted::canary),
    #[cfg(target_os = "macos")]
    (Tier::Restricted, crate::seatbelt::canary),
];

pub(crate) fn find(workspace: &Path, preference: Preference) -> Found {
    let mut passed_over = Vec::new();
    if preference == Preference::Off {
        passed_over.push("The `sandbox` setting is \"off\"; remove it to confine commands.".into());
        return Found { backend: None, passed_over };
    }
    for (tier, canary) in CANARIES {
        if *tier == Tier::Isolated && preference == Preference::Restricted {
            passed_over.push("The `sandbox` setting is \"restricted\"; remove it to try the isolated tier.".into());
            continue;
        }
        match canary(workspace) {
            Ok(backend) => return Found { backend: Some(backend), passed_over },
            Err(why) => passed_over.push(why),
        }
    }
    Found { backend: None, passed_over }
}
