//! Standing above a command's system calls, for what mounts and Landlock can neither tell nor judge.
//!
//! A write that is let through is still judged by those when it goes on.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;
use signoff_workspace::Attendance;

use super::call::Call;
use super::duties::Duties;
use super::seccomp::{self, Filter, X32};
use super::sockets::{self, Sockets};
use super::{channel, metadata, reads, writes};
use crate::process::Prepare;
use crate::refusals::Refused;

/// Asks the kernel to hand the processor straight from the command to us and back. It is newer than the `libc` crate.
const SET_FLAGS: u32 = 0x4008_2104;
const SYNC_WAKE_UP: u64 = 1;
/// Nothing tells of a `close`, so the sockets that are held for a command are looked at this often.
const RELEASE_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 20_000_000 };

/// The command's side: a filter whose listener is sent to Signoff.
pub(super) struct Supervised {
    pub filter: Filter,
    pub channel: UnixStream,
    /// The command must not run without it.
    pub is_required: bool,
}

/// Signoff's side.
pub(super) struct Supervisor {
    channel: UnixStream,
    duties: Duties,
}

/// `None` if there is nothing to supervise.
pub(super) fn pair(duties: Duties) -> io::Result<(Option<Supervised>, Option<Supervisor>)> {
    let is_required = duties.is_witness_required || duties.own_changes.is_some() || duties.sockets.is_some();
    if !is_required && !duties.hears_writes() && duties.reads.is_none() {
        return Ok((None, None));
    }
    let ((ours, theirs), filter) = (UnixStream::pair()?, seccomp::supervised(&duties)?);
    Ok((Some(Supervised { filter, channel: theirs, is_required }), Some(Supervisor { channel: ours, duties })))
}

impl Prepare for Option<Supervised> {
    fn before_program(&mut self) -> io::Result<()> {
        self.as_ref().map_or(Ok(()), |it| submit(&it.filter, it.channel.as_fd(), it.is_required))
    }
}

/// Puts this process under the supervisor at the other end of `channel`. The kernel allows one listener above a process,
/// and none to a process that can still gain privileges.
pub(super) fn submit(filter: &Filter, channel: BorrowedFd<'_>, is_required: bool) -> io::Result<()> {
    match filter.install_with_listener() {
        Ok(listener) => channel::send(channel, &[listener.as_fd()]),
        Err(error) if is_required => Err(error),
        Err(_) => Ok(()),
    }
}

impl Supervisor {
    /// Call just before the command starts, so that its first call finds somebody there. The receiver gets a message if
    /// the command is supervised, and is disconnected if it is not.
    pub fn start(self) -> io::Result<mpsc::Receiver<()>> {
        let (completions, (tell, heard)) = (Arc::new(Mutex::new(Completions::default())), mpsc::channel());
        if let Some(witness) = &self.duties.witness {
            let unread = Arc::downgrade(&completions);
            witness
                .catch_up_before_leaving(move |witness| unread.upgrade().iter().for_each(|it| it.lock().tell(witness)));
        }
        let supervise = move || {
            let Some(listener) = channel::receive(&self.channel).pop() else { return };
            // SAFETY: this request takes a number, and older kernels refuse it.
            unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
            _ = tell.send(());
            self.answer_calls(&Arc::new(listener), &completions);
        };
        std::thread::Builder::new().spawn(supervise).map(|_| heard)
    }

    /// Returns when the last process under the filter has gone.
    fn answer_calls(&self, listener: &Arc<OwnedFd>, completions: &Mutex<Completions>) {
        loop {
            let queue = completions.lock().queue.clone();
            let sources = [&**listener].into_iter().chain(queue.as_deref());
            let mut waiting: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
            let holds_sockets = self.duties.sockets.as_ref().is_some_and(Sockets::release_closed);
            if rustix::io::retry_on_intr(|| poll(&mut waiting, holds_sockets.then_some(&RELEASE_INTERVAL))).is_err() {
                return;
            }
            let (calls, has_completions) =
                (waiting[0].revents(), waiting.get(1).is_some_and(|it| !it.revents().is_empty()));
            // These came first, and must not be taken for the end of the call that is waiting.
            if let Some(witness) = self.duties.witness.as_ref().filter(|_| has_completions) {
                completions.lock().tell(witness);
            }
            if calls == PollFlags::IN {
                Call::receive(listener).into_iter().for_each(|call| self.answer(call, &mut completions.lock()));
            } else if !calls.is_empty() {
                return;
            }
        }
    }

    fn answer(&self, call: Call, completions: &mut Completions) {
        // The 32-bit numbers of x86-64 mean other structures, which nothing here reads.
        if call.number() & X32 != 0 {
            return call.end_with(Err(Errno::NOSYS.into()));
        }
        if let Some(sockets) = self.duties.sockets.as_ref().filter(|_| sockets::CALLS.contains(&call.number())) {
            return sockets.answer(call);
        }
        if self.duties.reads.as_ref().is_some_and(|guard| reads::is_refused(guard, &call.notice)) {
            return call.end_with(Err(Errno::ACCESS.into()));
        }
        let own_changes = self.duties.own_changes.as_ref().filter(|_| metadata::CALLS.contains(&call.number()));
        match (self.announce(&call.notice, completions), own_changes) {
            (Err(error), _) => call.end_with(Err(error)),
            (Ok(()), None) => call.go_on(),
            (Ok(()), Some(own_changes)) => {
                let made = own_changes.make(&call.notice);
                call.end_with(made.map(|()| 0));
            }
        }
    }

    /// A write that could not be noted must not be made.
    fn announce(&self, call: &libc::seccomp_notif, completions: &mut Completions) -> io::Result<()> {
        let Duties { witness, caches, frozen, .. } = &self.duties;
        match self.duties.hears_writes().then(|| writes::decode(call)) {
            Some(Ok(Some(write))) => {
                caches.iter().try_for_each(|caches| caches.judge(&write))?;
                if let Some((_, refusals)) =
                    frozen.as_ref().filter(|(workspace, _)| write.target().starts_with(workspace))
                {
                    refusals.note(Refused::Write(write.target().clone()));
                }
                let folders = witness.as_ref().map(|witness| write.announce(witness)).transpose()?;
                folders.into_iter().flatten().for_each(|folder| completions.watch(folder));
                Ok(())
            }
            // A process can close its memory to others. With any other error, the call itself is going to fail.
            Some(Err(error)) if error.kind() == io::ErrorKind::PermissionDenied => {
                witness.as_ref().map_or(Ok(()), Attendance::lose_sight)
            }
            _ => Ok(()),
        }
    }
}

/// The kernel's word that a write is over. From then on, a change to that file is somebody else's.
#[derive(Default)]
struct Completions {
    queue: Option<Arc<OwnedFd>>,
    folders: HashMap<i32, PathBuf>,
}

impl Completions {
    /// Where no watch can be had, a file that the command wrote stays the command's until it ends.
    fn watch(&mut self, folder: PathBuf) {
        if self.queue.is_none() {
            self.queue = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok().map(Arc::new);
        }
        // The kernel merges like events that are still unread. `MODIFY` comes between the command's close and that of
        // somebody who saves the file right after it, and so keeps them apart.
        let events = WatchFlags::CLOSE_WRITE | WatchFlags::MOVE | WatchFlags::DELETE | WatchFlags::MODIFY;
        if let Some(watch) = self.queue.as_ref().and_then(|queue| inotify::add_watch(queue, &folder, events).ok()) {
            self.folders.insert(watch, folder);
        }
    }

    fn tell(&self, witness: &Attendance) {
        let Some(queue) = &self.queue else { return };
        let mut buffer = [MaybeUninit::uninit(); 8192];
        let mut events = inotify::Reader::new(queue, &mut buffer);
        while let Ok(event) = events.next() {
            let place = self.folders.get(&event.wd()).zip(event.file_name());
            if let Some((folder, name)) =
                place.filter(|_| !event.events().intersects(ReadFlags::ISDIR | ReadFlags::MODIFY))
            {
                witness.completed(&folder.join(OsStr::from_bytes(name.to_bytes())));
            }
        }
    }
}
