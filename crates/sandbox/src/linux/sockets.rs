//! Sockets in the `restricted` tier, which shares the machine's network: a command reaches its own servers and no others.
//!
//! Signoff makes each socket, ties it to the loopback device, and hands it to the command, which cannot untie it.
//! Signoff also makes each connection, with its own copy of the socket and of the address, so there is nothing for the
//! command to swap after the check. Asking the kernel for that copy later would be simpler, but Docker forbids it.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use libc::{c_int, c_long};
use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::net::{self, AddressFamily, Shutdown, SocketAddrUnix, SocketFlags, SocketType};

use super::call::Call;
use super::caller::Caller;
use super::{check, host};
use crate::refusals::Refused;
use crate::view::View;

pub(super) const CALLS: &[c_long] = &[libc::SYS_socket, libc::SYS_bind, libc::SYS_listen, libc::SYS_connect];

/// Each takes one of Signoff's descriptors, from when it is made until it connects or listens.
const MAX_HELD: usize = 256;

/// What one session's commands have listened on.
#[derive(Default)]
pub(super) struct OwnServers {
    tcp_inodes: HashSet<u64>,
    abstract_names: HashSet<Vec<u8>>,
    /// By device and inode.
    socket_files: HashSet<(u64, u64)>,
}

#[derive(Clone)]
pub(super) struct Sockets {
    view: Arc<View>,
    own: Arc<Mutex<OwnServers>>,
    held: Arc<Mutex<Vec<Held>>>,
}

/// Signoff's copy of a command's socket.
struct Held {
    socket: OwnedFd,
    inode: u64,
    /// The descriptors of the process that asked for it, and the one that it was given.
    table: PathBuf,
    number: c_int,
}

enum Address {
    Ip(SocketAddr),
    Abstract(Vec<u8>),
    /// Opened, so that its name can no longer come to mean another.
    File(File),
}

impl Sockets {
    pub fn new(view: View, own: Arc<Mutex<OwnServers>>) -> Self {
        Self { view: Arc::new(view), own, held: Arc::default() }
    }

    pub fn answer(&self, call: Call) {
        let [a, b, c, ..] = call.arguments();
        match call.number() {
            libc::SYS_socket => self.make(call, a as c_int, b as c_int, c as c_int),
            libc::SYS_connect => self.connect(call, a as c_int, b, c as u32 as usize),
            libc::SYS_listen => {
                _ = self.note_listener(&call.caller(), a as c_int);
                call.go_on();
            }
            // Programs find a free port by binding it, closing it and binding it again.
            _ => {
                self.release_closed();
                call.go_on();
            }
        }
    }

    /// Lets go of the sockets that the command has closed, and says whether any are left.
    pub fn release_closed(&self) -> bool {
        let mut held = self.held.lock();
        held.retain(Held::is_still_open);
        !held.is_empty()
    }

    fn make(&self, call: Call, family: c_int, kind: c_int, protocol: c_int) {
        if family == libc::AF_NETLINK {
            return call.go_on();
        }
        let make = || {
            if self.release_closed() && self.held.lock().len() >= MAX_HELD {
                return Err(Errno::NFILE.into());
            }
            let (socket, can_connect) = self.new_socket(family, kind, protocol)?;
            let (inode, table) = (rustix::fs::fstat(&socket)?.st_ino, call.caller().descriptor_table()?);
            let number = call.give(&socket, kind & libc::SOCK_CLOEXEC != 0)?;
            self.held.lock().extend(can_connect.then_some(Held { socket, inode, table, number }));
            Ok(number)
        };
        let made: io::Result<c_int> = make();
        call.end_with(made.map(i64::from));
    }

    /// Also says whether it is of a kind that can connect.
    fn new_socket(&self, family: c_int, kind: c_int, protocol: c_int) -> io::Result<(OwnedFd, bool)> {
        let flags = SocketFlags::from_bits_truncate(kind as u32) & SocketFlags::NONBLOCK | SocketFlags::CLOEXEC;
        let kind = match (family, kind & !(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC), protocol) {
            (libc::AF_UNIX, libc::SOCK_SEQPACKET, _) => SocketType::SEQPACKET,
            (libc::AF_UNIX, libc::SOCK_STREAM, _) | (_, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP) => SocketType::STREAM,
            (libc::AF_INET | libc::AF_INET6, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => SocketType::DGRAM,
            _ => return Err(Errno::PROTONOSUPPORT.into()),
        };
        let socket = net::socket_with(AddressFamily::from_raw(family as _), kind, flags, None)?;
        // A port that the user exposed may have to be reached from outside a container.
        if family != libc::AF_UNIX && self.view.exposed.is_empty() {
            tie_to_loopback(&socket)?;
        }
        if kind == SocketType::DGRAM {
            // A datagram takes its address along, out of the filter's sight, and a local resolver would pass it on.
            // Gradle and others need such a socket all the same, so it is made mute. This works despite its error.
            _ = net::shutdown(&socket, Shutdown::Write);
            self.view.refusals.note(Refused::Datagrams);
        }
        Ok((socket, kind != SocketType::DGRAM))
    }

    fn note_listener(&self, caller: &Caller, descriptor: c_int) -> io::Result<()> {
        let inode = caller.handle(descriptor).metadata()?.ino();
        self.own.lock().tcp_inodes.insert(inode);
        let Some(held) = self.take(inode) else { return Ok(()) };
        let name = SocketAddrUnix::try_from(net::getsockname(&held.socket)?)?;
        self.own.lock().abstract_names.extend(name.abstract_name().map(Vec::from));
        if let Some(path) = name.path_bytes() {
            let file = caller.open_path(Path::new(OsStr::from_bytes(path)))?;
            // Only there can the command have made it.
            if self.view.writes_last_in(&real_path(&file)?) {
                self.own.lock().socket_files.insert(identity(&file)?);
            }
        }
        Ok(())
    }

    fn connect(&self, call: Call, descriptor: c_int, address: u64, length: usize) {
        let (caller, this) = (call.caller(), self.clone());
        let prepare = || {
            let handle = caller.handle(descriptor);
            let inode = handle.metadata()?.ino();
            if self.held.lock().iter().all(|held| held.inode != inode) {
                return Err(if is_udp(&handle) { Errno::NETUNREACH } else { Errno::ISCONN }.into());
            }
            let address = Address::read(&caller, address, length)?;
            self.permit(&address)?;
            Ok((self.take(inode).ok_or(Errno::ALREADY)?, address))
        };
        let (held, address) = match prepare() {
            Ok(prepared) => prepared,
            Err(error) => return call.end_with(Err(error)),
        };
        // It can wait for the server, which may itself be waiting for an answer from us.
        _ = std::thread::Builder::new().spawn(move || {
            let connected = address.connect(&held.socket);
            match connected {
                Ok(()) | Err(Errno::INPROGRESS) => drop(held),
                Err(_) => this.held.lock().push(held),
            }
            call.end_with(connected.map(|()| 0).map_err(Into::into));
        });
    }

    /// A server that is not ours looks as it does in `isolated`: as if it were not there.
    fn permit(&self, address: &Address) -> io::Result<()> {
        let refuse = |what: Option<Refused>| {
            what.into_iter().for_each(|what| self.view.refusals.note(what));
            Err(Errno::CONNREFUSED.into())
        };
        match address {
            Address::Ip(address) if !is_this_machine(address.ip()) => Err(Errno::NETUNREACH.into()),
            Address::Ip(address) if self.view.open_ports().any(|port| port == address.port()) => {
                self.view.exit.iter().for_each(|exit| exit.pass.note_loopback(address.port()));
                Ok(())
            }
            Address::Ip(address) => {
                let (listeners, own) = (host::listeners_on(address.port()), self.own.lock());
                match listeners.iter().all(|inode| own.tcp_inodes.contains(inode)) {
                    true if listeners.is_empty() => refuse(None),
                    true => Ok(()),
                    false => refuse(Some(Refused::Port(address.port()))),
                }
            }
            Address::Abstract(name) if self.own.lock().abstract_names.contains(name) => Ok(()),
            Address::Abstract(_) => refuse(None),
            Address::File(file) => {
                let path = real_path(file)?;
                let is_in_temp = self.view.temp.as_ref().is_some_and(|temp| path.starts_with(temp));
                match is_in_temp || self.own.lock().socket_files.contains(&identity(file)?) {
                    true => Ok(()),
                    false => refuse(Some(Refused::Socket(path))),
                }
            }
        }
    }

    fn take(&self, inode: u64) -> Option<Held> {
        let mut held = self.held.lock();
        held.iter().position(|held| held.inode == inode).map(|index| held.swap_remove(index))
    }
}

impl Held {
    fn is_still_open(&self) -> bool {
        let name = PathBuf::from(format!("socket:[{}]", self.inode));
        let is_it = |descriptor: PathBuf| descriptor.read_link().is_ok_and(|target| target == name);
        is_it(self.table.join(self.number.to_string()))
            || fs::read_dir(&self.table).into_iter().flatten().flatten().any(|entry| is_it(entry.path()))
    }
}

impl Address {
    fn read(caller: &Caller, address: u64, length: usize) -> io::Result<Self> {
        let mut buffer = [0; size_of::<libc::sockaddr_storage>()];
        let bytes = caller.read(address, buffer.get_mut(..length).ok_or(Errno::INVAL)?)?;
        let (family, rest) = bytes.split_first_chunk().ok_or(Errno::INVAL)?;
        let ip = |ip: IpAddr, port| Self::Ip(SocketAddr::new(ip, u16::from_be_bytes(port)));
        Ok(match (c_int::from(u16::from_ne_bytes(*family)), rest) {
            (libc::AF_INET, &[high, low, a, b, c, d, ..]) => ip([a, b, c, d].into(), [high, low]),
            (libc::AF_INET6, &[high, low, _, _, _, _, ref rest @ ..]) => {
                ip((*rest.first_chunk::<16>().ok_or(Errno::INVAL)?).into(), [high, low])
            }
            (libc::AF_UNIX, [0, name @ ..]) => Self::Abstract(name.into()),
            (libc::AF_UNIX, path) => {
                let path = path.split(|byte| *byte == 0).next().unwrap_or_default();
                Self::File(caller.open_path(Path::new(OsStr::from_bytes(path)))?)
            }
            _ => return Err(Errno::AFNOSUPPORT.into()),
        })
    }

    fn connect(&self, socket: &OwnedFd) -> rustix::io::Result<()> {
        match self {
            Self::Ip(address) => net::connect(socket, address),
            Self::Abstract(name) => net::connect(socket, &SocketAddrUnix::new_abstract_name(name)?),
            Self::File(file) => net::connect(socket, &SocketAddrUnix::new(handle_of(file))?),
        }
    }
}

/// Tying takes no privilege, and untying takes one that commands do not have.
fn tie_to_loopback(socket: &OwnedFd) -> io::Result<()> {
    let (device, option) = (b"lo", libc::SO_BINDTODEVICE);
    // SAFETY: the name outlives the call, and the length is its own.
    let result = unsafe {
        libc::setsockopt(socket.as_raw_fd(), libc::SOL_SOCKET, option, device.as_ptr().cast(), device.len() as _)
    };
    check(result.into()).map(drop)
}

fn is_this_machine(address: IpAddr) -> bool {
    address.to_canonical().is_loopback() || address.to_canonical().is_unspecified()
}

fn is_udp(handle: &Path) -> bool {
    let mut protocol = [0; 32];
    rustix::fs::getxattr(handle, "system.sockprotoname", &mut protocol).is_ok() && protocol.starts_with(b"UDP")
}

fn handle_of(file: &File) -> PathBuf {
    format!("/proc/self/fd/{}", file.as_raw_fd()).into()
}

fn real_path(file: &File) -> io::Result<PathBuf> {
    handle_of(file).read_link()
}

fn identity(file: &File) -> io::Result<(u64, u64)> {
    file.metadata().map(|metadata| (metadata.dev(), metadata.ino()))
}
