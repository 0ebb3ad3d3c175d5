//! A draft: a private, writable view of the workspace, for commands and file tools alike.
//!
//! It is an overlay at the workspace's own path where one can be mounted, and a copy elsewhere.

mod copy;
#[cfg(target_os = "linux")]
mod overlay;
mod put;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::{fs, io};

use signoff_protocol::Tier;
use signoff_workspace::{Lens, Opening, Workspace};

use crate::footing::Footing;
use crate::scratch::{self, claim, remove_tree};
use crate::session::Session;
use crate::{Hiding, PathRule, Policy, Preference, Sandbox, SandboxError};

const OVERLAY: &str = "overlay";
const COPY: &str = "copy";

/// Its content is deleted when it is dropped, unless it is a kept one.
pub struct Draft {
    sandbox: Sandbox,
    workspace: Workspace,
    lens: Arc<dyn Lens>,
    /// The workspace that this is a draft of.
    real: PathBuf,
    /// Of one that is thrown away, with the claim on it.
    folder: Option<(PathBuf, fs::File)>,
}

impl Sandbox {
    /// A draft of the workspace as it is now.
    pub async fn draft(&self) -> Result<Draft, SandboxError> {
        let session = self.session.clone();
        tokio::task::spawn_blocking(move || Draft::of(&session)).await.map_err(io::Error::other)?
    }

    /// The draft that lives in `folder`, which is made if there is none. It stays there when it is dropped. Blocks.
    pub fn kept_draft(&self, folder: &Path) -> Result<Draft, SandboxError> {
        let Session { policy, proxy, .. } = &*self.session;
        let scratch =
            policy.scratch.with_file_name(format!("draft-{}", folder.file_name().unwrap_or_default().display()));
        if folder.join(OVERLAY).exists() && self.tier() != Tier::Isolated {
            // An overlay can be read only through a mount, whatever tier is asked for now.
            let best = Session::with_proxy(Policy { preference: Preference::Best, ..policy.clone() }, proxy.clone());
            return Draft::in_folder(&Arc::new(best), folder, scratch);
        }
        Draft::in_folder(&self.session, folder, scratch)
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

    pub fn lens(&self) -> Arc<dyn Lens> {
        self.lens.clone()
    }

    /// Runs the user's own `command` in the draft, unconfined and on their terminal. Blocks.
    pub fn visit(&self, mut command: Command) -> Result<ExitStatus, SandboxError> {
        let root = self.workspace.root();
        let mut visit = || {
            #[cfg(target_os = "linux")]
            let _loan = match &self.sandbox.session.draft {
                Some(Footing::Overlay(overlaid)) => {
                    let (overlays, loan) = overlaid.clone().lend(&[])?;
                    crate::linux::visit::start_in(&mut command, &overlays, root).map(|()| Some(loan))?
                }
                _ => None,
            };
            command.current_dir(root).env("PWD", root).status()
        };
        visit().map_err(SandboxError::Start)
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
        if let Some((folder, _claim)) = self.folder.take() {
            let _ = tokio::task::spawn_blocking(move || remove_tree(&folder)).await;
        }
    }

    /// Deletes the folder of a kept one, with all that is in it. Blocks.
    pub fn remove_kept(folder: &Path) {
        remove_tree(folder);
    }

    fn of(session: &Arc<Session>) -> Result<Self, SandboxError> {
        let layers = session.scratch()?.layers();
        remove_abandoned(&layers);
        let made = fs::create_dir_all(&layers).and_then(|()| tempfile::Builder::new().prefix("d").tempdir_in(&layers));
        let claimed = made.map(tempfile::TempDir::keep).and_then(|folder| Ok((claim(&folder)?, folder)));
        let (claim, folder) = claimed.map_err(|source| SandboxError::Scratch { path: layers, source })?;
        let mut draft = Self::in_folder(session, &folder, folder.join("s")).inspect_err(|_| remove_tree(&folder))?;
        draft.folder = Some((folder, claim));
        Ok(draft)
    }

    fn in_folder(session: &Arc<Session>, folder: &Path, scratch: PathBuf) -> Result<Self, SandboxError> {
        let real = session.policy.workspace.clone();
        let failed = |source| SandboxError::Draft { path: real.clone(), source };
        let (root, footing, lens) = match overlay_of(session, folder).map_err(failed)? {
            Some((footing, lens)) => (real.clone(), footing, lens),
            None => {
                let root = copy_of(session, folder).map_err(failed)?;
                (root.clone(), Footing::Copy, Arc::new(Folder(root)) as Arc<dyn Lens>)
            }
        };
        let workspace = Workspace::of_draft(&root, lens.clone());
        let mut own = Session::with_proxy(policy_for(session, &root, scratch), session.proxy.clone());
        let copy = Some(root.clone()).filter(|root| *root != real);
        (own.draft, own.copies) = (Some(footing), session.copies.iter().cloned().chain(copy).collect());
        let original = Some(real.clone()).filter(|_| root != real);
        own.originals = original.into_iter().chain(session.originals.iter().cloned()).collect();
        own.shown.get_mut().clone_from(&session.shown.lock());
        Ok(Self { sandbox: Sandbox::of(own), workspace, lens, real, folder: None })
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if let Some((folder, _claim)) = self.folder.take() {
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

type Overlaid = (Footing, Arc<dyn Lens>);

/// `None` where a copy is to serve. None can for a draft that is an overlay already, or that stands on one.
fn overlay_of(session: &Arc<Session>, folder: &Path) -> io::Result<Option<Overlaid>> {
    let (layers, workspace) = (folder.join(OVERLAY), &session.policy.workspace);
    let is_needed = layers.exists() || matches!(session.draft, Some(Footing::Overlay(_)));
    let may_mount = session.tier() == Tier::Isolated && (is_needed || crate::layer::can_take_copies_from(workspace));
    if folder.join(COPY).exists() {
        return Ok(None);
    }
    let mounted = if may_mount { mount(session, &layers) } else { Err(io::Error::other("it needs the isolated tier")) };
    match mounted {
        Err(_) if !is_needed => {
            remove_tree(&layers);
            Ok(None)
        }
        mounted => mounted.map(Some),
    }
}

#[cfg(target_os = "linux")]
fn mount(session: &Arc<Session>, layers: &Path) -> io::Result<Overlaid> {
    let overlaid = overlay::Overlaid::new(session.clone(), layers.into())?;
    Ok((Footing::Overlay(overlaid.clone()), overlaid))
}

#[cfg(not(target_os = "linux"))]
fn mount(_: &Arc<Session>, _: &Path) -> io::Result<Overlaid> {
    Err(io::ErrorKind::Unsupported.into())
}

/// The copy that `folder` holds, which is made if there is none.
fn copy_of(session: &Session, folder: &Path) -> io::Result<PathBuf> {
    let (copies, real) = (folder.canonicalize()?.join(COPY), &session.policy.workspace);
    if let Some(made) = fs::read_dir(&copies).into_iter().flatten().flatten().next() {
        return Ok(made.path());
    }
    // Tools take a project's name from its folder.
    let root = copies.join(real.file_name().unwrap_or("workspace".as_ref()));
    // Signoff's state may lie inside the workspace.
    let own =
        [session.scratch().map_err(io::Error::other)?.root.clone(), folder.parent().unwrap_or(folder).canonicalize()?];
    copy::copy(real, &root, &own).map(|()| root)
}

/// The session's policy, for a workspace at `root`.
fn policy_for(session: &Session, root: &Path, scratch: PathBuf) -> Policy {
    let policy = &session.policy;
    let by_real_name = |rule: &PathRule| -> PathRule {
        let (rule, root, real) = (rule.clone(), root.to_owned(), policy.workspace.clone());
        Arc::new(move |path| rule(&moved(path, &root, &real)))
    };
    Policy {
        workspace: root.into(),
        scratch,
        hiding: Hiding {
            may_read: by_real_name(&policy.hiding.may_read),
            may_write: by_real_name(&policy.hiding.may_write),
            has_rules_for: by_real_name(&policy.hiding.has_rules_for),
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

    fn layer(&self) -> PathBuf {
        self.0.clone()
    }

    fn is_copy(&self) -> bool {
        true
    }
}
