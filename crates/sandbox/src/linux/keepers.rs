//! The keepers of the `isolated` tier, which stand above one command after another.
//!
//! A fork of Signoff costs milliseconds: its page tables are copied, and then each page that either side writes to. So a
//! keeper that is done waits for the session's next command.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::stdio::{dup2_stderr, dup2_stdout};
use tokio::process::Child;
use tokio::task::JoinSet;

use super::entry;
use super::namespaces::Namespaces;
use super::orders::{Handles, Orders};
use super::seccomp::Filter;
use crate::{Process, keeper, limits};

/// A keeper holds an old copy of Signoff's memory, so it is let go when it has had no work for this long.
const PATIENCE: Duration = Duration::from_secs(60);
/// An idle keeper that has not taken its orders by then has been stopped, and is replaced.
const ANSWER_TIME: Duration = Duration::from_secs(2);

pub(super) struct Keepers {
    namespaces: Arc<Namespaces>,
    /// For every command.
    filter: Arc<Filter>,
    idle: Arc<Mutex<Option<Idle>>>,
}

/// Its keeper exits when this is dropped.
struct Idle {
    keeper: Child,
    channel: UnixStream,
    _expiry: JoinSet<()>,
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
        let idle = self.idle.lock().take();
        let (keeper, channel, lifeline) = match idle.map(|idle| idle.take(orders, given)).transpose()?.flatten() {
            Some(taken) => taken,
            None => {
                let (keeper, channel) = self.fork(|command| tokio::process::Command::from(command).spawn())?;
                let lifeline = hand_over(orders, given, &channel, || close(&channel))?.ok_or_else(never_taken)?;
                (keeper, channel, lifeline)
            }
        };
        let mut process = Process::kept_by(keeper, lifeline)?;
        if orders.ends_early {
            let slot = Arc::downgrade(&self.idle);
            process.on_release(move |keeper| Idle::wait_in(slot, keeper, channel));
        }
        Ok(process)
    }

    /// Has the idle keeper exit, and returns it to be waited for.
    pub fn dismiss(&self) -> Option<Child> {
        self.idle.lock().take().map(|idle| idle.keeper)
    }

    /// Blocks until the program has ended, and needs no runtime. `None` if its keeper was killed.
    pub fn run(&self, orders: &Orders, given: &Given<'_>) -> io::Result<Option<i32>> {
        let (mut keeper, channel) = self.fork(|mut command| command.spawn())?;
        let lifeline = hand_over(orders, given, &channel, || close(&channel));
        drop(channel);
        let ended = keeper.wait()?;
        lifeline?.ok_or_else(never_taken).map(|_| ended.code())
    }

    fn fork<C>(&self, spawn: impl FnOnce(Command) -> io::Result<C>) -> io::Result<(C, UnixStream)> {
        let ((ours, theirs), mut command) = (UnixStream::pair()?, Command::new("/"));
        let (namespaces, filter) = (self.namespaces.clone(), self.filter.clone());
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
    fn wait_in(slot: Weak<Mutex<Option<Self>>>, keeper: Child, channel: UnixStream) {
        let (Some(place), mut expiry) = (slot.upgrade(), JoinSet::new()) else { return };
        expiry.spawn(async move {
            tokio::time::sleep(PATIENCE).await;
            drop(slot.upgrade().and_then(|place| place.lock().take()));
        });
        *place.lock() = Some(Self { keeper, channel, _expiry: expiry });
    }

    /// Gives it a command, and returns it with its channel and the lifeline. `None` if somebody has killed or stopped it.
    fn take(self, orders: &Orders, given: &Given<'_>) -> io::Result<Option<(Child, UnixStream, UnixStream)>> {
        let Self { mut keeper, channel, .. } = self;
        channel.set_read_timeout(Some(ANSWER_TIME))?;
        channel.set_write_timeout(Some(ANSWER_TIME))?;
        let lifeline = hand_over(orders, given, &channel, || _ = keeper.start_kill())?;
        Ok(lifeline.map(|lifeline| (keeper, channel, lifeline)))
    }
}

/// Returns Signoff's end of the command's lifeline, or `None` if the keeper has not taken the orders and never will.
/// `end` makes sure of that.
fn hand_over(
    orders: &Orders,
    given: &Given<'_>,
    mut channel: &UnixStream,
    end: impl FnOnce(),
) -> io::Result<Option<UnixStream>> {
    let ((ours, lifeline), (mut heard, complaints)) = (UnixStream::pair()?, io::pipe()?);
    let Given { output, network, scope, supervisor } = *given;
    let handles =
        Handles { lifeline: lifeline.as_fd(), complaints: complaints.as_fd(), output, network, scope, supervisor };
    let sent = orders.send(&handles, channel);
    drop((lifeline, complaints));
    if sent.and_then(|()| channel.read_exact(&mut [0])).is_err() {
        end();
        // It may have answered just before its end, and a command must not run twice.
        if channel.read_exact(&mut [0]).is_err() {
            return Ok(None);
        }
    }
    let mut code = [0; size_of::<i32>()];
    match heard.read_exact(&mut code) {
        Ok(()) => Err(io::Error::from_raw_os_error(i32::from_ne_bytes(code))),
        Err(_) => Ok(Some(ours)),
    }
}

/// A keeper that finds no more orders exits.
fn close(channel: &UnixStream) {
    _ = channel.shutdown(Shutdown::Write);
}

fn never_taken() -> io::Error {
    io::Error::other("the process that was to start it ended first")
}

/// The life of a keeper. It answers each order before it acts on it, and exits with the code of its last program.
fn serve(channel: BorrowedFd<'static>) -> ! {
    // The descriptors that it receives must not get the numbers that a program's streams will have.
    _ = dup2_stdout(channel).and_then(|()| dup2_stderr(channel));
    // SAFETY: nothing else in this process owns it, and it is never dropped.
    let channel = unsafe { UnixStream::from_raw_fd(channel.as_raw_fd()) };
    let (mut stacks, mut code) = (Default::default(), keeper::KILLED);
    while let Some((orders, handles)) = Orders::receive(&channel)
        && (&channel).write_all(&[0]).is_ok()
    {
        code = entry::carry_out(&orders, handles, &mut stacks);
    }
    keeper::exit(code)
}
