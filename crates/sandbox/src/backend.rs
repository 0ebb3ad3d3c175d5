//! What each way of confining commands must be able to do.

use std::io;
use std::net::Ipv4Addr;
use std::process::Command;

use signoff_protocol::Tier;
use tokio::net::TcpListener;
use tokio::process::Child;
use tokio::task::JoinSet;

use crate::process::Shell;
use crate::view::View;
use crate::{Policy, Process, SandboxError};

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

    /// Has the process that waits for the next command exit, if there is one.
    fn dismiss_keeper(&self) -> Option<Child> {
        None
    }

    /// `helpers` takes the work that must go on for as long as the command does.
    fn start(&self, shell: Shell, view: &View, helpers: &mut JoinSet<()>) -> Result<Process, SandboxError>;
}
