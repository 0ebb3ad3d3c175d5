//! Denials at ports, sockets and hosts.

use signoff_protocol::{HostPattern, Tier};
use signoff_proxy::{Obstacle, Pass, Reach};

use super::{Cause, Evidence, REFUSED, lines_with};
use crate::finished::Hole;
use crate::refusals::Refused;

const NO_LISTENER: &[&str] = &["connection refused", "econnrefused", "failed to connect", "couldn't connect"];
const NO_NETWORK: &[&str] = &[
    "network is unreachable",
    "enetunreach",
    "could not resolve",
    "couldn't resolve",
    "temporary failure in name resolution",
    "temporary failure resolving",
    "failed to lookup address",
    "nodename nor servname",
    "eai_again",
    "getaddrinfo enotfound",
    "unknownhostexception",
    "dial udp",
];
/// How programs report that a proxy has refused them.
const BY_PROXY: &[&str] = &["403", "forbidden", "proxy", "tunnel"];

/// What the proxy has refused since it was last asked, with the remedy for each.
pub(crate) fn obstacles(pass: &Pass) -> Vec<String> {
    let (mut closed, mut said) = (Vec::new(), Vec::new());
    for obstacle in pass.take_obstacles() {
        match &obstacle {
            Obstacle::Closed(host) => closed.push(host.to_string()),
            Obstacle::Private(host) => {
                let exact = HostPattern::from(host.clone());
                said.push(format!("{obstacle}. The user can add \"{exact}\" to sandbox_hosts."));
            }
            Obstacle::Unreachable(..) => said.push(format!("{obstacle}.")),
        }
    }
    let remedy = match pass.reach() {
        Reach::Network => {
            "A network command reaches the project's package registries and the plan's `hosts`. The user can open \
             others with sandbox_hosts."
        }
        Reach::OpenHosts => {
            "If the command needs that, run it with access: \"network\", or list it in the plan's network_commands; \
             or the user can add the host to sandbox_hosts. Tests that only mock the network work with no_proxy='*'."
        }
    };
    closed.dedup();
    let refused = (!closed.is_empty()).then(|| format!("The network was refused for {}. {remedy}", closed.join(", ")));
    refused.into_iter().chain(said).collect()
}

impl Evidence<'_> {
    /// Tools also look for updates and send telemetry, so a refusal need not be why the command failed.
    pub(super) fn proxy(&self, output: &str) -> Option<Cause> {
        let said = obstacles(&self.view.exit.as_ref()?.pass);
        let is_certain = lines_with(output, BY_PROXY).next().is_some();
        (!said.is_empty()).then(|| Cause { text: said.join(" "), hole: None, is_certain })
    }

    /// Programs try sockets that they can do without, so it takes their complaint too.
    pub(super) fn refused_connection(&self, output: &str) -> Option<Cause> {
        lines_with(output, NO_LISTENER).chain(lines_with(output, &["cannot connect", "could not connect"])).next()?;
        self.view.refusals.find(|refused| match refused {
            Refused::Port(port) => Some(closed_port(*port)),
            Refused::Socket(path) => Some(Cause::certain(format!(
                "{} is the socket of a service outside the sandbox. Run this one command with access: \"host\".",
                path.display()
            ))),
            _ => None,
        })
    }

    pub(super) fn datagrams(&self, output: &str) -> Option<Cause> {
        lines_with(output, &["broken pipe", "epipe"]).next()?;
        let text = "In this tier UDP cannot be sent, and fails as a broken pipe. A command that needs it takes access: \"host\".";
        self.view.refusals.find(|refused| (*refused == Refused::Datagrams).then(|| Cause::likely(text)))
    }

    pub(super) fn port(&self, output: &str) -> Option<Cause> {
        let is_local = |line: &&str| ["localhost", "127.0.0.1", "::1"].iter().any(|host| line.contains(host));
        let unreachable = lines_with(output, NO_NETWORK).filter(|_| self.tier == Tier::Restricted);
        let refused = lines_with(output, REFUSED).filter(|_| !self.view.ports.is_empty());
        let lines: Vec<_> = lines_with(output, NO_LISTENER).chain(unreachable).chain(refused).collect();
        if self.view.network || lines.is_empty() {
            return None;
        }
        let said = lines.iter().copied().filter(is_local).chain([self.command]);
        let mut ports = said.flat_map(|text| text.split(|c: char| !c.is_ascii_digit()).filter_map(|n| n.parse().ok()));
        let listening = (self.listening)();
        let is_closed = |port: &u16| listening.contains(port) && self.view.open_ports().all(|open| open != *port);
        let Some(port) = ports.find(is_closed) else {
            let text = "Commands cannot reach the host's servers. If one is meant, the user can add its port to \
                sandbox_ports.";
            let may_be_ours = lines_with(output, NO_NETWORK).next().is_none() && !lines.iter().any(is_local);
            let may_be_ours = may_be_ours && lines_with(output, NO_LISTENER).next().is_some();
            return may_be_ours.then(|| Cause::likely(text));
        };
        Some(closed_port(port))
    }

    /// The proxy has heard nothing, so the program went round it.
    pub(super) fn network(&self, output: &str) -> Option<Cause> {
        // Bundlers say "could not resolve" of imports, and npm of versions.
        let is_about_hosts = |line: &&str| {
            let line = line.to_lowercase();
            !line.contains("not resolve") || line.contains("resolve host") || line.contains("resolve proxy")
        };
        let line = lines_with(output, NO_NETWORK).find(is_about_hosts).filter(|_| !self.view.network)?;
        let has_had_its_chance =
            self.view.exit.as_ref().is_some_and(|exit| exit.pass.leads_anywhere()) || line.starts_with("ssh:");
        Some(Cause::certain(match has_had_its_chance {
            true => {
                "The only way out of the sandbox is its HTTP proxy, named in $https_proxy, which this program did \
                 not use. Point it there, or run this one command with access: \"host\"."
            }
            false => {
                "The command had no network. Run it with access: \"network\", or list it in the plan's \
                 network_commands."
            }
        }))
    }
}

fn closed_port(port: u16) -> Cause {
    let text = format!("Port {port} on the host is closed to commands. The user can add it to sandbox_ports.");
    Cause { text, hole: Some(Hole::Port(port)), is_certain: true }
}
