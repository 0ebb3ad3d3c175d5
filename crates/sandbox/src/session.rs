//! What one session's commands share.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;
use signoff_protocol::Tier;
use signoff_proxy::{Proxy, Registries};
use signoff_secrets::Granted;
use signoff_workspace::Witness;
use tokio::sync::RwLock;

use crate::backend::Backend;
use crate::canary::Found;
use crate::footing::Footing;
use crate::layer::{self, Layer};
use crate::network::Listeners;
use crate::protected::Baseline;
use crate::scratch::{Scratch, remove_tree};
use crate::survey::{Findings, Survey};
use crate::untracked::Untracked;
use crate::{Policy, SandboxError, canary};

pub(crate) struct Session {
    pub policy: Policy,
    pub began: SystemTime,
    /// Files in the machine's own `/tmp` that a file tool was let at. The gate does not open them to later calls.
    pub shown: Mutex<Vec<PathBuf>>,
    /// What is hidden from this session's commands alone.
    pub hidden: Mutex<Vec<PathBuf>>,
    pub hider: Hider,
    /// A draft shares its session's.
    pub proxy: Arc<Proxy>,
    pub listeners: Listeners,
    /// Each foreground command holds a share until it has been cleaned up after.
    pub foreground: Arc<RwLock<()>>,
    /// A throwaway view could not be mounted here, so read-only commands go without.
    pub lacks_overlay: AtomicBool,
    /// Only a draft's session has one.
    pub draft: Option<Footing>,
    /// The copies that it is or stands on. They lie in the state folder, which is otherwise hidden.
    pub copies: Vec<PathBuf>,
    /// The trees that those are copies of, nearest first.
    pub originals: Vec<PathBuf>,
    pub witness: OnceLock<Witness>,
    found: OnceLock<Found>,
    short_folder: OnceLock<Option<PathBuf>>,
    scratch: Mutex<Option<Arc<Scratch>>>,
    /// Alive while any command that can write is.
    baseline: Mutex<Weak<Mutex<Baseline>>>,
    kept: Mutex<Kept>,
}

/// Build output of read-only commands.
#[derive(Default)]
struct Kept {
    layer: Option<Layer>,
    /// Counts discards, so that a layer which was in use during one is not taken back.
    generation: u64,
    /// The generation that the output in the temp folder belongs to.
    redirected: u64,
}

impl Session {
    pub fn new(policy: Policy) -> Self {
        let proxy = Proxy::new(policy.hosts.clone(), Registries::read(&policy.home, &policy.workspace));
        Self::with_proxy(policy, Arc::new(proxy))
    }

    pub fn with_proxy(policy: Policy, proxy: Arc<Proxy>) -> Self {
        let (hider, foreground, lacks_overlay, witness, found, scratch, baseline, kept) = Default::default();
        Self {
            policy,
            began: SystemTime::now(),
            shown: Mutex::default(),
            hidden: Mutex::default(),
            hider,
            proxy,
            listeners: Listeners::default(),
            foreground,
            lacks_overlay,
            draft: None,
            copies: Vec::new(),
            originals: Vec::new(),
            witness,
            found,
            short_folder: OnceLock::new(),
            scratch,
            baseline,
            kept,
        }
    }

    fn found(&self) -> &Found {
        self.found.get_or_init(|| canary::find(&self.policy.workspace, self.policy.preference))
    }

    pub fn backend(&self) -> Option<&dyn Backend> {
        self.found().backend.as_deref()
    }

    /// `None` too if no command has made it look for one.
    pub fn backend_in_use(&self) -> Option<&dyn Backend> {
        self.found.get()?.backend.as_deref()
    }

    pub fn tier(&self) -> Tier {
        self.backend().map_or(Tier::None, Backend::tier)
    }

    /// With the sandbox off, nothing stands above a command.
    pub fn can_witness(&self) -> bool {
        #[cfg(target_os = "linux")]
        return self.tier() != Tier::None && crate::linux::can_listen();
        #[cfg(not(target_os = "linux"))]
        false
    }

    pub fn gaps(&self) -> Vec<String> {
        let mut gaps = self.found().passed_over.clone();
        let Some(backend) = self.backend() else {
            gaps.push("Commands run unconfined: read-only modes run known readers only, and other modes ask.".into());
            return gaps;
        };
        gaps.extend(backend.gaps());
        let lacks_overlay = || !self.may_overlay() || !backend.can_overlay(&self.policy);
        if backend.tier() == Tier::Isolated && lacks_overlay() {
            gaps.push(
                "No throwaway view can be mounted here, so writes fail in read-only modes. It needs a workspace \
                 of your own user and primary group with no mounts inside, and a state folder outside it that is \
                 not on overlayfs or NFS."
                    .into(),
            );
        }
        gaps
    }

    pub fn scratch(&self) -> Result<Arc<Scratch>, SandboxError> {
        let mut scratch = self.scratch.lock();
        match &*scratch {
            Some(open) => Ok(open.clone()),
            None => Ok(scratch.insert(Arc::new(Scratch::open(&self.policy.scratch, self.short_folder())?)).clone()),
        }
    }

    fn short_folder(&self) -> Option<&Path> {
        self.short_folder.get_or_init(|| Scratch::short_name(&self.policy.workspace)).as_deref()
    }

    /// Where the temp folder is, or will be.
    pub fn temp_folder(&self) -> PathBuf {
        Scratch::temp_in(self.short_folder().unwrap_or(&self.policy.scratch))
    }

    /// What the user has opened so far, as it applies to this session's commands.
    pub fn granted(&self) -> Granted {
        let mut granted = self.policy.grants.current();
        granted.readable.extend(self.shown.lock().iter().cloned());
        if self.draft.is_some() {
            // Other folders that the session may write to are real, so a draft only reads them.
            granted.readable.append(&mut granted.writable);
            granted.readable.extend(self.originals.iter().cloned());
            granted.env_files = granted.env_files.iter().map(|file| self.own_name_of(file)).collect();
        }
        granted
    }

    /// Where a copy has the file that is at `path` in a tree that it was made from.
    fn own_name_of(&self, path: &Path) -> PathBuf {
        let workspace = &self.policy.workspace;
        let below = [workspace].into_iter().chain(&self.originals).find_map(|tree| path.strip_prefix(tree).ok());
        below.map_or_else(|| path.into(), |below| workspace.join(below))
    }

    /// What commands see at its own path, even if that is under a folder which is private to them.
    pub fn shown_to_commands(&self) -> Vec<PathBuf> {
        let (policy, grants) = (&self.policy, self.granted());
        let repositories =
            policy.git_folders.iter().map(|git| git.parent().filter(|_| git.ends_with(".git")).unwrap_or(git));
        let own =
            [&*policy.workspace, &policy.home, &policy.scratch].into_iter().chain(repositories).map(Path::to_owned);
        // To read, commands keep their own `/tmp`, and are shown the files of the real one singly.
        let readable = grants.readable.iter().filter(|folder| *folder != Path::new("/tmp"));
        own.chain(grants.writable.iter().chain(readable).chain(&grants.env_files).cloned()).collect()
    }

    /// Whether writes to the workspace can go to an overlay.
    pub fn may_overlay(&self) -> bool {
        !self.lacks_overlay.load(Ordering::Relaxed) && layer::can_take_copies_from(&self.policy.workspace)
    }

    pub fn clear(&self) {
        if let Some(scratch) = self.scratch.lock().take() {
            scratch.clear();
        }
    }

    /// Commands that overlap share one, so that what one of them changed is never taken for how things should be.
    pub fn baseline(&self, take: impl FnOnce() -> Baseline) -> Arc<Mutex<Baseline>> {
        let mut current = self.baseline.lock();
        let baseline = current.upgrade().unwrap_or_else(|| Arc::new(Mutex::new(take())));
        *current = Arc::downgrade(&baseline);
        baseline
    }

    pub fn accept_protected(&self) {
        if let Some(baseline) = self.baseline.lock().upgrade() {
            baseline.lock().accept();
        }
    }

    pub fn discard_kept_output(&self) {
        let mut kept = self.kept.lock();
        kept.generation += 1;
        kept.layer = None;
    }

    /// The kept layer if it can be trusted, or else a new one; and the generation to give it back with.
    pub fn lend_layer(&self, scratch: &Scratch, findings: &Findings) -> std::io::Result<(Layer, u64)> {
        let mut kept = self.kept.lock();
        let layer = kept.layer.take().filter(|layer| !layer.is_stale(findings.last_change));
        Ok((layer.map_or_else(|| Layer::new(&scratch.layers()), Ok)?, kept.generation))
    }

    pub fn take_back(&self, layer: Layer, generation: u64) {
        let mut kept = self.kept.lock();
        if kept.generation == generation && kept.layer.is_none() {
            kept.layer = Some(layer);
        }
    }

    /// Carries out a discard for the output that was pointed at the temp folder.
    pub fn refresh_redirected_output(&self, scratch: &Scratch) {
        let mut kept = self.kept.lock();
        if kept.redirected != kept.generation {
            kept.redirected = kept.generation;
            remove_tree(&scratch.temp().join(Scratch::BUILT));
        }
    }
}

/// What one command's search leaves for the next.
#[derive(Default)]
pub(crate) struct Hider {
    pub survey: Mutex<Survey>,
    pub untracked: Mutex<Untracked>,
}
