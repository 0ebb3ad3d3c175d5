//! The keepers of the `isolated` tier, which stand above one command after another.
//!
//! A fork of Signoff costs milliseconds: its page tables are copied, and then each page that either side writes to. So a
//! keeper that is done waits for the session's next command.

use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::stdio::{dup2_stderr, dup2_stdout};
use tokio::process::Child;

use super::entry;
use super::namespaces::Namespaces;
use super::orders::{Handles, Orders};
use super::seccomp::Filter;
use crate::{Process, keeper, limits};

/// A keeper holds an old copy of Signoff's memory, so it leaves when it has had no work for this long.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct Keepers {
    namespaces: Arc<Namespaces>,
    /// For every command.
    filter: Arc<Filter>,
    idle: Arc<Mutex<Option<Idle>>>,
}

struct Idle {
    keeper: Child,
    channel: UnixStream,
    since: Instant,
}

/// Those of a command's [`Handles`] that its caller has.
#[derive(Default)]
pub(super) struct Given<'a> {
    pub output: Option<BorrowedFd<'a>>,
    pub network: Option<BorrowedFd<'a>>,
    pub scope: Option<BorrowedFd<'a>>,
    pub supervisor: Option<BorrowedFd<'a>>,
}

impl Keepers {
    pub fn new(namespaces: Arc<Namespaces>, filter: Filter) -> Self {
        Self { namespaces, filter: Arc::new(filter), idle: Arc::default() }
    }

    /// Blocks until the program has started.
    pub fn start(&self, orders: &Orders, given: &Given<'_>) -> io::Result<Process> {
        // Half its patience leaves no doubt that it is still listening, unless somebody has killed it.
        let idle = self.idle.lock().take().filter(|idle| idle.since.elapsed() < PATIENCE / 2);
        let (keeper, channel) = match idle.and_then(Idle::alive) {
            Some(idle) => idle,
            None => self.fork(|command| tokio::process::Command::from(command).spawn())?,
        };
        let mut process = Process::kept_by(keeper, hand_over(orders, given, &channel)?)?;
        if orders.ends_early {
            let idle = self.idle.clone();
            process.on_release(move |keeper| *idle.lock() = Some(Idle { keeper, channel, since: Instant::now() }));
        }
        Ok(process)
    }

    /// Blocks until the program has ended, and needs no runtime. `None` if its keeper was killed.
    pub fn run(&self, orders: &Orders, given: &Given<'_>) -> io::Result<Option<i32>> {
        let (mut keeper, channel) = self.fork(|mut command| command.spawn())?;
        let lifeline = hand_over(orders, given, &channel);
        drop(channel);
        let ended = keeper.wait()?;
        lifeline.map(|_| ended.code())
    }

    fn fork<C>(&self, spawn: impl FnOnce(Command) -> io::Result<C>) -> io::Result<(C, UnixStream)> {
        let ((ours, theirs), mut command) = (UnixStream::pair()?, Command::new("/"));
        let (namespaces, filter) = (self.namespaces.clone(), self.filter.clone());
        theirs.set_read_timeout(Some(PATIENCE))?;
        let in_child = move || {
            keeper::begin()?;
            limits::be_first_to_go();
            namespaces.enter(true)?;
            filter.install()?;
            serve(keeper::let_go(theirs.as_raw_fd()))
        };
        // SAFETY: besides system calls, a keeper only allocates. glibc and musl make that safe in a forked child.
        unsafe { command.pre_exec(in_child) };
        Ok((spawn(command)?, ours))
    }
}

impl Idle {
    fn alive(mut self) -> Option<(Child, UnixStream)> {
        matches!(self.keeper.try_wait(), Ok(None)).then_some((self.keeper, self.channel))
    }
}

/// Returns Signoff's end of the command's lifeline.
fn hand_over(orders: &Orders, given: &Given<'_>, channel: &UnixStream) -> io::Result<UnixStream> {
    let ((ours, lifeline), (mut heard, complaints)) = (UnixStream::pair()?, io::pipe()?);
    let Given { output, network, scope, supervisor } = *given;
    let handles =
        Handles { lifeline: lifeline.as_fd(), complaints: complaints.as_fd(), output, network, scope, supervisor };
    orders.send(&handles, channel)?;
    drop((lifeline, complaints));
    let mut code = [0; size_of::<i32>()];
    match heard.read_exact(&mut code) {
        Ok(()) => Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code))),
        Err(_) => Ok(ours),
    }
}

/// The life of a keeper. It exits with the code of its last program.
fn serve(channel: BorrowedFd<'static>) -> ! {
    // The descriptors that it receives must not get the numbers that a program's streams will have.
    _ = dup2_stdout(channel).and_then(|()| dup2_stderr(channel));
    // SAFETY: nothing else in this process owns it, and it is never dropped.
    let channel = unsafe { UnixStream::from_raw_fd(channel.as_raw_fd()) };
    let (mut stacks, mut code) = (Default::default(), keeper::KILLED);
    while let Some((orders, handles)) = Orders::receive(&channel) {
        code = entry::carry_out(&orders, handles, &mut stacks);
    }
    keeper::exit(code)
}
