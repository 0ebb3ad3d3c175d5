//! What is listening on the host, as the kernel lists it.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use bstr::ByteSlice;

pub(super) fn listening_ports() -> Vec<u16> {
    const LISTEN: &str = "0A";
    let port = |line: &str| match line.split_whitespace().take(4).collect::<Vec<_>>()[..] {
        [_, local, _, LISTEN] => u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok(),
        _ => None,
    };
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
    tables.iter().flat_map(|table| table.lines()).filter_map(port).collect()
}

/// Unix sockets with a path. A read-only mount does not stop a connection to one.
pub(super) fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let listed = table.lines().filter_map(|line| Some(line[line.find(" /")? + 1..].to_path().ok()?.to_owned()));
    // These may be bound in another network namespace, and mounted into ours.
    let named = ["SSH_AUTH_SOCK", "DOCKER_HOST"].into_iter().filter_map(|name| std::env::var(name).ok());
    let mut sockets: Vec<_> = listed.chain(named.map(|value| value.trim_start_matches("unix://").into())).collect();
    sockets.sort();
    sockets.dedup();
    sockets.retain(|path| path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket()));
    sockets
}
