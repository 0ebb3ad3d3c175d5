//! Carrying TCP connections between the host's loopback and the session's.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use rustix::net::AddressFamily;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::JoinSet;

use super::namespaces::Namespaces;
use crate::exit::Exit;

/// `localhost` means either, depending on who asks.
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// Each takes two of Signoff's descriptors, of which there may be only 1,024. Further ones wait.
const MAX_CONNECTIONS: usize = 128;
/// Accepting fails when descriptors run out, and trying again at once would only spin.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

#[derive(Clone)]
pub(super) enum Side {
    Host,
    Session(Arc<Namespaces>),
}

impl Side {
    fn socket(&self, address: IpAddr) -> io::Result<TcpSocket> {
        match (self, address) {
            (Self::Host, IpAddr::V4(_)) => TcpSocket::new_v4(),
            (Self::Host, IpAddr::V6(_)) => TcpSocket::new_v6(),
            (Self::Session(namespaces), _) => {
                let family = if address.is_ipv4() { AddressFamily::INET } else { AddressFamily::INET6 };
                Ok(TcpSocket::from_std_stream(namespaces.socket(family)?.into()))
            }
        }
    }

    pub fn listen(&self, address: IpAddr, port: u16) -> io::Result<TcpListener> {
        let socket = self.socket(address)?;
        socket.set_reuseaddr(true)?;
        socket.bind(SocketAddr::new(address, port))?;
        socket.listen(MAX_CONNECTIONS as u32)
    }

    async fn connect(&self, port: u16) -> Option<TcpStream> {
        for address in LOOPBACKS {
            let side = self.clone();
            if let Ok(socket) = tokio::task::spawn_blocking(move || side.socket(address)).await.ok()?
                && let Ok(stream) = socket.connect(SocketAddr::new(address, port)).await
            {
                return Some(stream);
            }
        }
        None
    }
}

/// Listens on `from`, and passes each connection to the same port of `to`, until `helpers` is dropped.
pub(super) fn forward(
    port: u16,
    from: &Side,
    to: &Side,
    exit: Option<&Exit>,
    helpers: &mut JoinSet<()>,
) -> io::Result<()> {
    let [v4, v6] = LOOPBACKS.map(|address| from.listen(address, port));
    // Many machines have no IPv6.
    for listener in [v4?].into_iter().chain(v6.ok()) {
        helpers.spawn(serve(listener, port, to.clone(), exit.cloned()));
    }
    Ok(())
}

async fn serve(listener: TcpListener, port: u16, to: Side, exit: Option<Exit>) {
    let mut connections = JoinSet::new();
    loop {
        if connections.len() == MAX_CONNECTIONS {
            connections.join_next().await;
        }
        let Ok((mut near, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        exit.iter().for_each(|exit| exit.pass.note_loopback(port));
        let to = to.clone();
        connections.spawn(async move {
            if let Some(mut far) = to.connect(port).await {
                let _ = (near.set_nodelay(true), far.set_nodelay(true));
                let _ = tokio::io::copy_bidirectional(&mut near, &mut far).await;
            }
        });
    }
}
