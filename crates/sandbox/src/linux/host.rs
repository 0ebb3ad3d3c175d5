//! What is listening on the host, as the kernel lists it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;

use bstr::ByteSlice;

pub(super) fn listening_ports() -> Vec<u16> {
    listeners().map(|(port, _)| port).collect()
}

/// The inodes of the sockets that listen on this TCP port, at any address.
pub(super) fn listeners_on(port: u16) -> Vec<u64> {
    listeners().filter(|(listening, _)| *listening == port).map(|(_, inode)| inode).collect()
}

fn listeners() -> impl Iterator<Item = (u16, u64)> {
    const LISTEN: &str = "0A";
    let listener = |line: String| match line.split_whitespace().take(10).collect::<Vec<_>>()[..] {
        [_, local, _, LISTEN, _, _, _, _, _, inode] => {
            Some((u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?, inode.parse().ok()?))
        }
        _ => None,
    };
    let tables = ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().filter_map(|table| File::open(table).ok());
    // Listeners come first, and a test suite leaves thousands of closed connections after them.
    tables
        .flat_map(move |table| BufRead::lines(BufReader::new(table)).map_while(Result::ok).skip(1).map_while(listener))
}

/// Unix sockets with a path. A read-only mount does not stop a connection to one.
pub(super) fn sockets() -> Vec<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let lines = table.split(|byte| *byte == b'\n');
    let listed = lines.filter_map(|line| Some(line[line.find(" /")? + 1..].to_path().ok()?.to_owned()));
    // These may be bound in another network namespace, and mounted into ours.
    let named = ["SSH_AUTH_SOCK", "DOCKER_HOST"].into_iter().filter_map(|name| std::env::var(name).ok());
    let mut sockets: Vec<_> = listed.chain(named.map(|value| value.trim_start_matches("unix://").into())).collect();
    sockets.sort();
    sockets.dedup();
    sockets.retain(|path| path.metadata().is_ok_and(|metadata| metadata.file_type().is_socket()));
    sockets
}
