//! Choosing the port. A browser keeps what was typed by port, so a workspace gets the same one at each start.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::net::Ipv4Addr;
use std::ops::Range;
use std::path::Path;

use tokio::net::TcpListener;

/// Above those that servers are known by, and below those that the system hands out.
const USUAL_PORTS: Range<u64> = 20_000..32_000;

pub async fn listen(workspace: &Path, port: u16) -> io::Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    if port == 0
        && let Ok(listener) = bind(usual_port(workspace)).await
    {
        return Ok(listener);
    }
    bind(port).await
}

fn usual_port(workspace: &Path) -> u16 {
    let mut hasher = DefaultHasher::new();
    workspace.hash(&mut hasher);
    (USUAL_PORTS.start + hasher.finish() % (USUAL_PORTS.end - USUAL_PORTS.start)) as u16
}
