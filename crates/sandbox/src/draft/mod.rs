//! A draft: a private, writable view of the workspace, for commands and file tools alike.
//!
//! It is an overlay at the workspace's own path where one can be mounted, and a copy elsewhere.

mod copy;
#[cfg(target_os = "linux")]
mod overlay;
mod put;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use signoff_protocol::Tier;
use signoff_workspace::{Lens, Opening, Workspace};

use crate::scratch::{self, claim, remove_tree};
use crate::session::Session;
use crate::view::Overlay;
use crate::{Hiding, PathRule, Policy, Sandbox, SandboxError};

/// Its content is deleted when it is dropped.
pub struct Draft {
    sandbox: Sandbox,
    workspace: Workspace,
    lens: Arc<dyn Lens>,
    /// The workspace that this is a draft of.
    real: PathBuf,
    folder: PathBuf,
    _claim: fs::File,
}

/// What a draft's commands stand on.
pub(crate) enum Footing {
    Overlay(Arc<dyn Mountable>),
    Copy,
}

/// An overlay that each command mounts for itself.
pub(crate) trait Mountable: Send + Sync {
    /// The overlays of the workspace and of `caches`, and something to hold until the command has ended.
    fn lend(self: Arc<Self>, caches: &[PathBuf]) -> io::Result<(Vec<Overlay>, Loan)>;
}

pub(crate) type Loan = Box<dyn Send + Sync>;

impl Sandbox {
    /// A draft of the workspace as it is now.
    pub async fn draft(&self) -> Result<Draft, SandboxError> {
        let session = self.session.clone();
        tokio::task::spawn_blocking(move || Draft::of(&session)).await.map_err(io::Error::other)?
    }
}

impl Draft {
    /// Its commands are confined wherever there is a sandbox, even those that ask not to be.
    pub fn sandbox(&self) -> &Sandbox {
        &self.sandbox
    }

    /// For file tools. It refuses to change anything outside the draft.
    pub fn workspace(&self) -> &Workspace {
        &self.workspace
    }

    /// If not, what names the workspace by its full path, such as an editable install, still reads the real tree.
    pub fn is_at_own_path(&self) -> bool {
        self.workspace.root() == self.real
    }

    /// Gives the file at the relative `path` this content, or removes it. Blocks.
    ///
    /// No link is followed, and the file looks new to build tools.
    pub fn put(&self, path: &str, content: Option<&[u8]>) -> Result<(), SandboxError> {
        let put = self.lens.open().and_then(|opening| put::put((*opening).as_ref(), &self.real, path, content));
        put.map_err(|source| SandboxError::Draft { path: path.into(), source })
    }

    /// Ends its commands, and waits until its content is deleted.
    pub async fn discard(mut self) {
        self.sandbox.shut_down().await;
        let folder = std::mem::take(&mut self.folder);
        let _ = tokio::task::spawn_blocking(move || remove_tree(&folder)).await;
    }

    fn of(session: &Arc<Session>) -> Result<Self, SandboxError> {
        let real = session.policy.workspace.clone();
        if session.draft.is_some() {
            return Err(SandboxError::Draft { path: real, source: io::Error::other("it is a draft already") });
        }
        let layers = session.scratch()?.layers();
        remove_abandoned(&layers);
        let made = fs::create_dir_all(&layers).and_then(|()| tempfile::Builder::new().prefix("d").tempdir_in(&layers));
        let folder = made.map_err(|source| SandboxError::Scratch { path: layers, source })?.keep();
        let draft = Self::in_folder(session, &folder);
        draft.inspect_err(|_| remove_tree(&folder))
    }

    fn in_folder(session: &Arc<Session>, folder: &Path) -> Result<Self, SandboxError> {
        let real = session.policy.workspace.clone();
        let failed = |source| SandboxError::Draft { path: real.clone(), source };
        let claim = claim(folder).map_err(failed)?;
        let (root, footing, lens) = match overlay_of(session, folder) {
            Some((footing, lens)) => (real.clone(), footing, lens),
            None => {
                // Tools take a project's name from its folder.
                let root = folder.join("copy").join(real.file_name().unwrap_or("workspace".as_ref()));
                copy::copy(&real, &root, &session.scratch()?.root).map_err(failed)?;
                (root.clone(), Footing::Copy, Arc::new(Folder(root)) as Arc<dyn Lens>)
            }
        };
        let workspace = Workspace::of_draft(&root, lens.clone());
        let mut own = Session::with_proxy(policy_for(session, &root, folder), session.proxy.clone());
        own.draft = Some(footing);
        let grants = session.grants.lock().clone();
        // Other folders that the session may write to are real, so a draft only reads them.
        let linked = Some(real.clone()).filter(|_| root != real);
        own.grants.lock().readable = grants.writable.into_iter().chain(grants.readable).chain(linked).collect();
        Ok(Self { sandbox: Sandbox::of(own), workspace, lens, real, folder: folder.into(), _claim: claim })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let folder = std::mem::take(&mut self.folder);
        if folder != Path::new("") {
            // Build output can take seconds to delete.
            std::thread::spawn(move || remove_tree(&folder));
        }
    }
}

/// Deletes the drafts of processes that were killed, in the scratch folders beside the one that holds `layers`.
fn remove_abandoned(layers: &Path) {
    let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let Some((all, name)) = layers.ancestors().nth(2).zip(layers.file_name()) else { return };
    scratch::remove_abandoned(inside(all).flat_map(|scratch| inside(&scratch.join(name)).collect::<Vec<_>>()));
}

fn overlay_of(session: &Arc<Session>, folder: &Path) -> Option<(Footing, Arc<dyn Lens>)> {
    if session.tier() != Tier::Isolated || !crate::layer::can_take_copies_from(&session.policy.workspace) {
        return None;
    }
    #[cfg(target_os = "linux")]
    if let Ok(overlaid) = overlay::Overlaid::new(session.clone(), folder.join("overlay")) {
        return Some((Footing::Overlay(overlaid.clone()), overlaid));
    }
    let _ = folder;
    None
}

/// The session's policy, for a workspace at `root`.
fn policy_for(session: &Session, root: &Path, folder: &Path) -> Policy {
    let policy = &session.policy;
    let by_real_name = |rule: &PathRule| -> PathRule {
        let (rule, root, real) = (rule.clone(), root.to_owned(), policy.workspace.clone());
        Arc::new(move |path| rule(&moved(path, &root, &real)))
    };
    let in_draft = |paths: &[PathBuf]| paths.iter().map(|path| moved(path, &policy.workspace, root)).collect();
    let grants = session.grants.lock();
    Policy {
        workspace: root.into(),
        scratch: folder.join("s"),
        ports: grants.ports.clone(),
        directories: Vec::new(),
        hiding: Hiding {
            env_files: in_draft(&grants.env_files),
            may_read: by_real_name(&policy.hiding.may_read),
            may_write: by_real_name(&policy.hiding.may_write),
            ..policy.hiding.clone()
        },
        ..policy.clone()
    }
}

fn moved(path: &Path, from: &Path, to: &Path) -> PathBuf {
    path.strip_prefix(from).map_or_else(|_| path.into(), |below| to.join(below))
}

/// A copy's content is simply where its name says.
#[derive(Debug)]
struct Folder(PathBuf);

impl Lens for Folder {
    fn open(&self) -> io::Result<Opening> {
        Ok(Arc::new(self.0.clone()))
    }
}
