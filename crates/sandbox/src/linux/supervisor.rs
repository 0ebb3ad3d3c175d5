//! Standing above a command's system calls: telling the witness of each write before it is made.
//!
//! This only observes. What a command may write is up to its mounts and Landlock, which judge the call when it goes on.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use signoff_workspace::Attendance;

use super::metadata::OwnChanges;
use super::seccomp::{self, Filter};
use super::{channel, metadata, writes};
use crate::process::Prepare;

/// Asks the kernel to hand the processor straight from the command to us and back. It is newer than the `libc` crate.
const SET_FLAGS: u32 = 0x4008_2104;
const SYNC_WAKE_UP: u64 = 1;

/// The command's side: a filter whose listener is sent to Signoff.
pub(super) struct Supervised {
    filter: Filter,
    channel: UnixStream,
    /// The command must not run without it.
    is_required: bool,
}

/// Signoff's side, until the command has started.
pub(super) struct Supervisor {
    channel: UnixStream,
    witness: Option<Attendance>,
    own_changes: Option<OwnChanges>,
}

/// `None` if there is nothing to supervise.
pub(super) fn pair(
    witness: Option<&Attendance>,
    own_changes: Option<OwnChanges>,
) -> io::Result<(Option<Supervised>, Option<Supervisor>)> {
    if witness.is_none() && own_changes.is_none() {
        return Ok((None, None));
    }
    let ((ours, theirs), is_required) = (UnixStream::pair()?, own_changes.is_some());
    let filter = seccomp::supervised(witness.is_some(), is_required)?;
    let supervisor = Supervisor { channel: ours, witness: witness.cloned(), own_changes };
    Ok((Some(Supervised { filter, channel: theirs, is_required }), Some(supervisor)))
}

impl Prepare for Option<Supervised> {
    /// The kernel allows one listener above a process, and none to a process that can still gain privileges.
    fn before_program(&mut self) -> io::Result<()> {
        let Some(Supervised { filter, channel, is_required }) = self else { return Ok(()) };
        match filter.install_with_listener() {
            Ok(listener) => channel::send(channel, listener.as_fd()),
            Err(error) if *is_required => Err(error),
            Err(_) => Ok(()),
        }
    }
}

impl Supervisor {
    /// Call once the command has started.
    pub fn start(self) -> io::Result<()> {
        let Some(listener) = channel::receive(&self.channel) else {
            return self.witness.as_ref().map_or(Ok(()), Attendance::lose_sight);
        };
        // SAFETY: this request takes a number, and older kernels refuse it.
        unsafe { libc::ioctl(listener.as_raw_fd(), SET_FLAGS as _, SYNC_WAKE_UP) };
        let completions = Arc::new(Mutex::new(Completions::default()));
        if let Some(witness) = &self.witness {
            let unread = Arc::downgrade(&completions);
            witness
                .catch_up_before_leaving(move |witness| unread.upgrade().iter().for_each(|it| it.lock().tell(witness)));
        }
        std::thread::Builder::new().spawn(move || self.answer_calls(&listener, &completions)).map(drop)
    }

    /// Returns when the last process under the filter has gone.
    fn answer_calls(&self, listener: &OwnedFd, completions: &Mutex<Completions>) {
        loop {
            let queue = completions.lock().queue.clone();
            let sources = [listener].into_iter().chain(queue.as_deref());
            let mut waiting: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::IN)).collect();
            if rustix::io::retry_on_intr(|| poll(&mut waiting, None)).is_err() {
                return;
            }
            let (calls, has_completions) =
                (waiting[0].revents(), waiting.get(1).is_some_and(|it| !it.revents().is_empty()));
            // These came first, and must not be taken for the end of the call that is waiting.
            if let Some(witness) = self.witness.as_ref().filter(|_| has_completions) {
                completions.lock().tell(witness);
            }
            if calls == PollFlags::IN {
                self.answer_one(listener, &mut completions.lock());
            } else if !calls.is_empty() {
                return;
            }
        }
    }

    fn answer_one(&self, listener: &OwnedFd, completions: &mut Completions) {
        // SAFETY: the structure is plain data, valid when zeroed, and the one that this request takes.
        let call = unsafe {
            let mut call: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) != 0 {
                return;
            }
            call
        };
        let own_changes = self.own_changes.as_ref().filter(|_| metadata::is_changed_by(&call));
        let outcome = self.announce(&call, completions).and_then(|()| own_changes.map_or(Ok(()), |it| it.make(&call)));
        let (error, flags) = match outcome {
            Ok(()) if own_changes.is_none() => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Ok(()) => (0, 0),
            Err(error) => (-error.raw_os_error().unwrap_or(libc::EIO), 0),
        };
        let answer = libc::seccomp_notif_resp { id: call.id, val: 0, error, flags };
        // SAFETY: as above.
        unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &answer) };
    }

    /// A write that could not be noted must not be made.
    fn announce(&self, call: &libc::seccomp_notif, completions: &mut Completions) -> io::Result<()> {
        let Some(witness) = &self.witness else { return Ok(()) };
        match writes::decode(call) {
            Ok(Some(write)) => {
                write.announce(witness).map(|folders| folders.into_iter().for_each(|it| completions.watch(it)))
            }
            // A process can close its memory to others. With any other error, the call itself is going to fail.
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => witness.lose_sight(),
            Ok(None) | Err(_) => Ok(()),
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
