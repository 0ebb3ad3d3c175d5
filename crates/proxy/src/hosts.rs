//! Which hosts are open to one session's commands, and which they have reached.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use signoff_protocol::{Destination, HostPattern};
use tokio::sync::{mpsc, oneshot};

use crate::route::Trust;
use crate::{Reach, Registries};

/// More than a receipt could usefully list.
const MAX_REACHED: usize = 200;

#[derive(Default)]
pub struct Proxy {
    /// To every command.
    open: Mutex<Vec<HostPattern>>,
    /// To network commands, as the registries are.
    planned: Mutex<Vec<HostPattern>>,
    registries: Registries,
    reached: Mutex<BTreeSet<String>>,
    asker: Mutex<Option<mpsc::UnboundedSender<HostRequest>>>,
}

/// A network command wants a host that is closed. Its connection waits until this is dropped, and is then judged again.
pub struct HostRequest {
    pub host: HostPattern,
    _waiting: oneshot::Sender<()>,
}

impl Proxy {
    pub fn new(open: Vec<HostPattern>, registries: Registries) -> Self {
        Self { open: Mutex::new(open), registries, ..Self::default() }
    }

    pub fn open(&self, host: HostPattern) {
        self.open.lock().push(host);
    }

    pub fn set_planned(&self, hosts: Vec<HostPattern>) {
        *self.planned.lock() = hosts;
    }

    /// Once the receiver is dropped, closed hosts are refused at once again.
    pub fn requests(&self) -> mpsc::UnboundedReceiver<HostRequest> {
        let (asker, requests) = mpsc::unbounded_channel();
        *self.asker.lock() = Some(asker);
        requests
    }

    /// The open hosts that are this machine. Programs go to those directly, and not through a proxy.
    pub fn loopback_hosts(&self, reach: Reach) -> Vec<HostPattern> {
        self.patterns(reach).into_iter().map(|(_, host)| host).filter(HostPattern::is_loopback).collect()
    }

    /// Since the last time that it was asked.
    pub fn take_reached(&self) -> Vec<String> {
        std::mem::take(&mut *self.reached.lock()).into_iter().collect()
    }

    pub(crate) fn note_reached(&self, destination: &Destination) {
        let mut reached = self.reached.lock();
        if reached.len() < MAX_REACHED {
            reached.insert(destination.to_string());
        }
    }

    /// Returns when somebody has decided, or at once if nobody is there.
    pub(crate) async fn ask_for(&self, destination: &Destination) {
        let (_waiting, decided) = oneshot::channel();
        let request = HostRequest { host: destination.clone().into(), _waiting };
        let asker = self.asker.lock().clone();
        if asker.is_some_and(|asker| asker.send(request).is_ok()) {
            _ = decided.await;
        }
    }

    /// All that is open to a command with this reach, and how far each may lead.
    pub(crate) fn patterns(&self, reach: Reach) -> Vec<(Trust, HostPattern)> {
        let mut named = self.open.lock().clone();
        let mut registries = &[][..];
        if reach == Reach::Network {
            named.extend(self.planned.lock().iter().cloned());
            registries = self.registries.hosts();
        }
        let named =
            named.into_iter().map(|host| (if host.is_wildcard() { Trust::Wildcard } else { Trust::Named }, host));
        named.chain(registries.iter().map(|registry| (Trust::Registry, registry.clone()))).collect()
    }
}
