//! System call filters, for what namespaces and Landlock leave open.

use std::collections::BTreeMap;
use std::io;
use std::mem::offset_of;
use std::os::fd::{FromRawFd, OwnedFd};
use std::sync::LazyLock;

use libc::c_long;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule, sock_filter,
};
use serde::{Deserialize, Serialize};

use super::duties::Duties;
use super::{check, metadata, reads, sockets, writes};

/// Newer than the `libc` crate on some architectures, and numbered alike on all.
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;
const FILE_SETATTR: c_long = 469;
/// x86-64 takes every call under a second number too, with this bit set.
pub(super) const X32: c_long = 0x4000_0000;
/// The rest of a socket's type is flags.
const SOCKET_TYPE: u64 = 0xf;
const FS_IOC_FSSETXATTR: u64 = 0x401c_5820;

/// An argument's index, a comparison and a value.
type Condition = (u8, SeccompCmpOp, u64);
/// A call matches if all of the conditions hold.
type Rule = (c_long, Vec<Condition>);

#[derive(Serialize, Deserialize)]
pub(super) struct Filter(Vec<Instruction>);

/// The kernel's `sock_filter`.
#[repr(C)]
#[derive(Serialize, Deserialize)]
struct Instruction {
    code: u16,
    jt: u8,
    jf: u8,
    k: u32,
}

/// Which sockets a command may have.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Network {
    None,
    /// The supervisor makes them, and their connections.
    Supervised,
    /// Landlock says on which ports.
    Tcp {
        may_listen: bool,
    },
    All,
}

/// Sockets that no network namespace contains, and the kernel's keyring.
pub(super) fn beyond_namespaces() -> io::Result<Filter> {
    let families = [libc::AF_UNIX, libc::AF_INET, libc::AF_INET6, libc::AF_NETLINK];
    let rules = [socket_outside(&families)].into_iter().chain(always(&SIDE_DOORS));
    Filter::new(rules, SeccompAction::Errno(libc::EPERM as u32))
}

/// io_uring does its work out of the filter's sight.
const SIDE_DOORS: [c_long; 4] = [libc::SYS_io_uring_setup, libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key];

/// The error is one that says "network" and cannot be taken for a file's permissions.
pub(super) fn network(network: Network) -> io::Result<Filter> {
    // Unsupervised, Unix sockets would lead to the user's desktop, agents and Docker. A connected pair leads nowhere.
    let families: &[_] = match network {
        Network::None => &[libc::AF_NETLINK],
        Network::Tcp { .. } | Network::All => &[libc::AF_NETLINK, libc::AF_INET, libc::AF_INET6],
        Network::Supervised => &[libc::AF_NETLINK, libc::AF_INET, libc::AF_INET6, libc::AF_UNIX],
    };
    let mut rules = vec![
        socket_outside(families),
        (libc::SYS_socketpair, vec![(1, MaskedEq(SOCKET_TYPE), libc::SOCK_DGRAM as u64)]),
        (libc::SYS_socketpair, vec![(1, MaskedEq(SOCKET_TYPE), libc::SOCK_RAW as u64)]),
    ];
    if network != Network::All {
        // Neither Landlock nor the supervisor sees a connection that is made by sending.
        let fast_open = libc::MSG_FASTOPEN as u64;
        let sends = [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)];
        rules.extend(sends.map(|(call, flags)| (call, vec![(flags, MaskedEq(fast_open), fast_open)])));
    }
    if let Network::Tcp { may_listen } = network {
        let not_netlink = || (0, Ne, libc::AF_NETLINK as u64);
        for kind in (0..=SOCKET_TYPE).filter(|kind| *kind != libc::SOCK_STREAM as u64) {
            rules.push((libc::SYS_socket, vec![not_netlink(), (1, MaskedEq(SOCKET_TYPE), kind)]));
        }
        // Landlock sees neither other stream protocols nor an unbound listener.
        rules.push((libc::SYS_socket, vec![not_netlink(), (2, Ne, 0), (2, Ne, libc::IPPROTO_TCP as u64)]));
        rules.extend(always(if may_listen { &[] } else { &[libc::SYS_listen] }));
    }
    Filter::new(rules, SeccompAction::Errno(libc::ENETUNREACH as u32))
}

/// Changes to files that Landlock does not see, and that programs do without when told that they are not supported.
pub(super) fn unsupported(landlock_sees_truncation: bool) -> io::Result<Filter> {
    let attributes = [
        libc::SYS_setxattr,
        libc::SYS_lsetxattr,
        libc::SYS_fsetxattr,
        libc::SYS_removexattr,
        libc::SYS_lremovexattr,
        libc::SYS_fremovexattr,
        SETXATTRAT,
        REMOVEXATTRAT,
        FILE_SETATTR,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utime,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_utimes,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_futimesat,
    ];
    let mut rules: Vec<_> = always(&attributes).chain(always(&SIDE_DOORS)).collect();
    #[allow(clippy::unnecessary_cast, reason = "the type differs between C libraries")]
    let requests = [libc::FS_IOC_SETFLAGS as u64, FS_IOC_FSSETXATTR];
    rules.extend(requests.map(|request| (libc::SYS_ioctl, vec![(1, Eq, request)])));
    if !landlock_sees_truncation {
        rules.extend(always(&[libc::SYS_truncate, libc::SYS_openat2]));
        let opens = [
            (libc::SYS_openat, 2),
            #[cfg(target_arch = "x86_64")]
            (libc::SYS_open, 1),
        ];
        for without_writing in [libc::O_RDONLY, libc::O_ACCMODE] {
            let (mask, value) = ((libc::O_ACCMODE | libc::O_TRUNC) as u64, (without_writing | libc::O_TRUNC) as u64);
            rules.extend(opens.map(|(call, flags)| (call, vec![(flags, MaskedEq(mask), value)])));
        }
    }
    Filter::new(rules, SeccompAction::Errno(libc::EOPNOTSUPP as u32))
}

/// For where no listener can make changes of mode, owner and time.
pub(super) fn without_metadata() -> io::Result<Filter> {
    Filter::new(always(metadata::CALLS), SeccompAction::Errno(libc::EPERM as u32))
}

/// Stops the calls that the supervisor has a duty about, until it has answered.
pub(super) fn supervised(duties: &Duties) -> io::Result<Filter> {
    let mut rules: Vec<Rule> = always(if duties.own_changes.is_some() { metadata::CALLS } else { &[] }).collect();
    rules.extend(always(if duties.sockets.is_some() { sockets::CALLS } else { &[] }));
    if duties.reads.is_some() {
        let is_reading = |flags| vec![(flags, MaskedEq(reads::NOT_READING as u64), 0)];
        rules.extend(writes::OPENS.iter().map(|&(call, flags)| (call, is_reading(flags))));
        rules.extend(always(&[libc::SYS_openat2]));
    }
    if duties.hears_writes() {
        rules.extend(always(writes::OTHER_CALLS));
        for (&(call, flags), flag) in writes::OPENS.iter().flat_map(|open| writes::WRITING_FLAGS.map(|it| (open, it))) {
            rules.push((call, vec![(flags, MaskedEq(flag as u64), flag as u64)]));
        }
    }
    // seccompiler has no name for this action, and kills programs of other architectures, which is not ours to do.
    let stand_in = SeccompAction::Errno(libc::EPERM as u32);
    let mut filter = Filter::new(rules, stand_in.clone())?;
    for instruction in filter.0.iter_mut().filter(|it| it.code == (libc::BPF_RET | libc::BPF_K) as u16) {
        let is_stopped = instruction.k == u32::from(stand_in.clone());
        instruction.k = if is_stopped { libc::SECCOMP_RET_USER_NOTIF } else { libc::SECCOMP_RET_ALLOW };
    }
    Ok(filter)
}

/// Whether a command can get a listener. It cannot under another one, as when Signoff runs in Signoff.
pub(crate) fn can_listen() -> bool {
    static CAN_LISTEN: LazyLock<bool> = LazyLock::new(|| {
        // Both the filter and the flag end with the thread.
        let trial = || {
            rustix::thread::set_no_new_privs(true)?;
            supervised(&Duties::default())?.install_with_listener()
        };
        std::thread::Builder::new().spawn(trial).is_ok_and(|thread| matches!(thread.join(), Ok(Ok(_))))
    });
    *CAN_LISTEN
}

fn always(calls: &[c_long]) -> impl Iterator<Item = Rule> {
    calls.iter().map(|call| (*call, Vec::new()))
}

fn socket_outside(families: &[libc::c_int]) -> Rule {
    (libc::SYS_socket, families.iter().map(|family| (0, Ne, *family as u64)).collect())
}

impl Filter {
    fn new(rules: impl IntoIterator<Item = Rule>, action: SeccompAction) -> io::Result<Self> {
        let result = u32::from(action.clone());
        let compile = || -> Result<BpfProgram, seccompiler::BackendError> {
            let mut calls = BTreeMap::<_, Vec<SeccompRule>>::new();
            for (call, conditions) in rules {
                let condition =
                    |(index, test, value)| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value);
                let conditions = conditions.into_iter().map(condition).collect::<Result<Vec<_>, _>>()?;
                let rule = (!conditions.is_empty()).then(|| SeccompRule::new(conditions)).transpose()?;
                calls.entry(call).or_default().extend(rule);
            }
            SeccompFilter::new(calls, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?.try_into()
        };
        // The kernel's time to load a filter grows with its length, so the second numbers get one rule for all.
        let instruction = |code: u32, k, jf| Instruction { code: code as u16, jt: 0, jf, k };
        let second_numbers = [
            instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset_of!(libc::seccomp_data, nr) as u32, 0),
            instruction(libc::BPF_JMP | libc::BPF_JSET | libc::BPF_K, X32 as u32, 1),
            instruction(libc::BPF_RET | libc::BPF_K, result, 0),
        ];
        let rest = compile().map_err(io::Error::other)?.into_iter();
        let rest = rest.map(|sock_filter { code, jt, jf, k }| Instruction { code, jt, jf, k });
        Ok(Self(second_numbers.into_iter().chain(rest).collect()))
    }

    pub fn install(&self) -> io::Result<()> {
        self.load(0).map(drop)
    }

    pub fn install_with_listener(&self) -> io::Result<OwnedFd> {
        // From Linux 5.19, a signal can be kept from cutting short a call that Signoff is already looking at.
        let listener = (self
            .load(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV))
        .or_else(|_| self.load(libc::SECCOMP_FILTER_FLAG_NEW_LISTENER))?;
        // SAFETY: with that flag the result is a new descriptor.
        Ok(unsafe { OwnedFd::from_raw_fd(listener as _) })
    }

    fn load(&self, flags: libc::c_ulong) -> io::Result<c_long> {
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_ptr().cast_mut().cast() };
        // Older kernels otherwise turn on a mitigation that slows every build.
        let flags = flags | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
        // SAFETY: the instructions have the kernel's layout, and the kernel only copies them.
        check(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
    }
}
