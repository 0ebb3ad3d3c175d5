//! Giving each command a port on which the proxy listens for it alone.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, HostPattern};
use signoff_proxy::{Pass, Reach};
use tokio::net::TcpListener;

use crate::backend::Backend;
use crate::exit::Exit;

/// Listeners that no command is using. In `isolated` a new one costs a fork.
#[derive(Clone, Default)]
pub(crate) struct Listeners(Arc<Mutex<Vec<TcpListener>>>);

/// Goes back to its pool when it is dropped.
pub(crate) struct LentListener {
    listener: Option<TcpListener>,
    pool: Listeners,
}

impl Listeners {
    pub fn lend(&self, backend: &dyn Backend, pass: Pass) -> io::Result<(Exit, LentListener)> {
        let idle = self.0.lock().pop();
        let listener = idle.map_or_else(|| backend.listen_for_commands(), Ok)?;
        // What an earlier command left waiting must not go out on this one's pass.
        while rustix::net::accept(&listener).is_ok() {}
        let exit = Exit { port: listener.local_addr()?.port(), pass: Arc::new(pass) };
        Ok((exit, LentListener { listener: Some(listener), pool: self.clone() }))
    }
}

impl LentListener {
    pub async fn serve(self, pass: Arc<Pass>) {
        if let Some(listener) = &self.listener {
            match pass.serve(listener).await {}
        }
    }
}

impl Drop for LentListener {
    fn drop(&mut self) {
        self.pool.0.lock().extend(self.listener.take());
    }
}

pub(crate) fn reach(confinement: Confinement) -> Reach {
    if confinement == Confinement::Network { Reach::Network } else { Reach::OpenHosts }
}

/// The ports of these hosts on the machine's loopback. One that has none stands for all that are in use.
pub(crate) fn ports_of(hosts: &[HostPattern], backend: &dyn Backend) -> Vec<u16> {
    hosts.iter().flat_map(|host| host.port().map_or_else(|| backend.closed_ports(), |port| vec![port])).collect()
}
