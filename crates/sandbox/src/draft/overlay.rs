//! A draft as an overlay. Each command mounts it, and Signoff's own reads and writes go through one more mount.
//!
//! A mount remembers what it has looked up, so Signoff's is given up whenever a command starts or ends.

use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rustix::net::{RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, recvmsg, sockopt};
use signoff_workspace::{Fingerprint, Lens, Opening};
use tokio::runtime::Handle;
use tokio::task::JoinSet;

use crate::footing::{Footing, Loan, Mountable};
use crate::keeper::Leftovers;
use crate::layer::cover;
use crate::limits::Ceiling;
use crate::process::Shell;
use crate::scratch::remove_tree;
use crate::session::Session;
use crate::view::{Overlay, View};

/// A shell that only says a word starts in milliseconds, even on a busy machine.
const MOUNT_DEADLINE: Duration = Duration::from_secs(30);
const EXIT_POLL: Duration = Duration::from_millis(1);

pub(super) struct Overlaid {
    /// The real workspace's session, whose backend makes Signoff's own mount.
    session: Arc<Session>,
    runtime: Handle,
    /// Its own, and then those of the drafts that it stands on.
    folders: Vec<PathBuf>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    window: Option<Arc<Window>>,
    commands: usize,
}

/// The top folder of a mount. The descriptor alone keeps the mount alive.
struct Window {
    path: PathBuf,
    _top: File,
    _work: Work,
}

/// The kernel's working folders for one mount, which no other may share.
struct Work(PathBuf);

struct Running {
    overlaid: Arc<Overlaid>,
    _work: Work,
}

impl Overlaid {
    /// Fails where no overlay can be mounted.
    pub fn new(session: Arc<Session>, folder: PathBuf) -> io::Result<Arc<Self>> {
        fs::create_dir_all(&folder)?;
        let mut folders = vec![folder];
        if let Some(Footing::Overlay(origin)) = &session.draft {
            folders.extend_from_slice(origin.folders());
        }
        let runtime = Handle::try_current().map_err(io::Error::other)?;
        let overlaid = Arc::new(Self { session, runtime, folders, state: Mutex::default() });
        overlaid.open().map(|_| overlaid.clone())
    }

    fn overlays(&self, caches: &[PathBuf]) -> io::Result<(Vec<Overlay>, Work)> {
        let work = Work(tempfile::Builder::new().prefix("work").tempdir_in(&self.folders[0])?.keep());
        let mut overlays = Vec::new();
        for lower in [&self.session.policy.workspace].into_iter().chain(caches) {
            let own = cover(lower, self.upper_in(&self.folders[0], lower), work.0.join(overlays.len().to_string()))?;
            let between = self.folders[1..].iter().map(|folder| self.upper_in(folder, lower));
            overlays.push(Overlay { between: between.filter(|upper| upper.exists()).collect(), ..own });
        }
        Ok((overlays, work))
    }

    /// The workspace's has a name that holds when the workspace is moved.
    fn upper_in(&self, folder: &Path, lower: &Path) -> PathBuf {
        match lower == self.session.policy.workspace {
            true => folder.join("tree"),
            false => folder.join(Fingerprint::of(lower.as_os_str().as_encoded_bytes()).to_hex()),
        }
    }

    /// Starts a shell in the overlay, and opens the folder that it stands in.
    fn mount(&self) -> io::Result<Window> {
        let backend = self.session.backend().ok_or_else(|| io::Error::other("there is no sandbox"))?;
        let (overlays, work) = self.overlays(&[])?;
        let view = View { workspace: self.session.policy.workspace.clone(), overlays, ..View::default() };
        let (ours, theirs) = UnixStream::pair()?;
        sockopt::set_socket_passcred(&ours, true)?;
        ours.set_read_timeout(Some(MOUNT_DEADLINE))?;
        let (mut command, ceiling) =
            (Command::new(crate::process::shell()), Ceiling::above(self.session.policy.limits));
        command.args(["-c", "echo; read -r _ <&1"]).env_clear();
        let shell = Shell { command, output: theirs.into(), leftovers: Leftovers::End, ceiling };

        let _runtime = self.runtime.enter();
        let mut process = backend.start(shell, &view, &mut JoinSet::new()).map_err(io::Error::other)?;
        let top = File::open(format!("/proc/{}/cwd", sender(&ours)?))?;
        ours.shutdown(Shutdown::Write)?;
        while process.keeper.try_wait()?.is_none() {
            std::thread::sleep(EXIT_POLL);
        }
        Ok(Window { path: format!("/proc/self/fd/{}/", top.as_raw_fd()).into(), _top: top, _work: work })
    }
}

/// The id of the process that next writes to `socket`, as this process knows it.
fn sender(socket: &UnixStream) -> io::Result<i32> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmCredentials(1))];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let mut byte = [0];
    let receive = || recvmsg(socket, &mut [IoSliceMut::new(&mut byte)], &mut control, RecvFlags::empty());
    if rustix::io::retry_on_intr(receive)?.bytes == 0 {
        return Err(io::Error::other("the shell in the draft ended at once"));
    }
    let sender = control.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmCredentials(sender) => Some(sender.pid.as_raw_nonzero().get()),
        _ => None,
    });
    sender.ok_or_else(|| io::Error::other("the shell in the draft could not be found"))
}

impl Lens for Overlaid {
    fn open(&self) -> io::Result<Opening> {
        let mut state = self.state.lock();
        if let Some(window) = &state.window {
            return Ok(window.clone());
        }
        let window = Arc::new(self.mount()?);
        state.window = (state.commands == 0).then(|| window.clone());
        Ok(window)
    }

    fn layer(&self) -> PathBuf {
        self.upper_in(&self.folders[0], &self.session.policy.workspace)
    }

    fn is_copy(&self) -> bool {
        false
    }
}

impl Mountable for Overlaid {
    fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    fn lend(self: Arc<Self>, caches: &[PathBuf]) -> io::Result<(Vec<Overlay>, Loan)> {
        let mut state = self.state.lock();
        state.window = None;
        let (overlays, work) = self.overlays(caches)?;
        state.commands += 1;
        Ok((overlays, Box::new(Running { overlaid: self.clone(), _work: work })))
    }
}

impl std::fmt::Debug for Overlaid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Overlaid").field(&self.folders).finish()
    }
}

impl AsRef<Path> for Window {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.overlaid.state.lock().commands -= 1;
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        remove_tree(&self.0);
    }
}
