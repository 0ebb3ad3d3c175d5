//! The engine as front ends see it: a way to open sessions.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use signoff_config::{ApiKey, Dirs, Overrides, Settings};
use signoff_gate::Gate;
use signoff_protocol::{ErrorCode, Host, Open, Query, Refusal, Reply, SessionSummary, Which};
use signoff_store::{Owner, Sessions, StoreError};

use crate::background::blocking;
use crate::models::find_model;
use crate::policy::Policy;
use crate::queries::{self, store_refusal};
use crate::session::{self, Handle, Opening, Session, moved};
use crate::stores::sessions_of;
use crate::worksite::new_gate;

pub struct Engine {
    overrides: Overrides,
    policy: Policy,
    settings: Mutex<Arc<Settings>>,
    /// The first session uses the settings that were just read. Later ones read them again.
    unused: Mutex<Option<(Arc<Settings>, Gate)>>,
    open: tokio::sync::Mutex<Vec<Weak<Session>>>,
    /// The earlier session that the command line names, until it has been opened.
    named: Mutex<Option<Which>>,
    /// The logs of the sessions that were started with the flags.
    started_here: Mutex<HashSet<PathBuf>>,
}

impl Engine {
    /// Refuses bad settings. It writes nothing and starts nothing.
    pub fn new(settings: Settings, overrides: Overrides, policy: Policy) -> Result<Self, Refusal> {
        for check in &policy.checks {
            let programs = signoff_gate::shell::programs(check);
            programs.map_err(|error| Refusal::invalid(format!("--check {check:?} is not valid shell: {error}")))?;
            if check.trim().is_empty() {
                return Err(Refusal::invalid("--check is empty, and would vouch for anything; give a command"));
            }
            if let Some(program) = signoff_plan::not_installed(check, &settings.workspace) {
                return Err(Refusal::invalid(format!("--check {check:?} runs `{program}`, which is not installed")));
            }
        }
        let settings = Arc::new(settings);
        let unused = Mutex::new(Some((settings.clone(), new_gate(&settings)?)));
        let (open, named, started_here) = Default::default();
        Ok(Self { overrides, policy, settings: Mutex::new(settings), unused, open, named, started_here })
    }

    /// Fetches the state that `folder` had under an earlier name. Call it before its settings are loaded.
    pub fn follow_rename(dirs: &Dirs, folder: &Path) -> Result<(), StoreError> {
        moved::follow_rename(dirs, folder)
    }

    /// For whoever stores something about `folder` without a session, so that it follows a rename too.
    pub fn note_folder(dirs: &Dirs, folder: &Path) {
        moved::note_folder(dirs, folder);
    }

    /// The flags hold for new sessions and for this one. Any other keeps what its user chose.
    pub fn resuming(self, named: Which) -> Self {
        Self { named: Mutex::new(Some(named)), ..self }
    }

    fn opening(&self, settings: Arc<Settings>, gate: Gate, earlier: Option<PathBuf>, which: &Which) -> Opening {
        let is_named = self.named.lock().as_ref() == Some(which);
        let takes_flags = earlier.is_none() || is_named;
        let policy = match takes_flags || earlier.as_ref().is_some_and(|log| self.started_here.lock().contains(log)) {
            true => self.policy.clone(),
            false => Policy { attended: self.policy.attended, ..Policy::default() },
        };
        let mode = self.overrides.mode.filter(|_| takes_flags);
        Opening {
            settings,
            gate,
            policy,
            earlier,
            mode,
            overrides_model: takes_flags && self.overrides.model.is_some(),
        }
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.settings.lock().clone()
    }

    fn dirs(&self) -> Dirs {
        self.settings().dirs.clone()
    }

    fn reload(&self) -> Result<Arc<Settings>, Refusal> {
        let settings = Arc::new(self.settings().reload(&self.overrides).map_err(Refusal::invalid)?);
        *self.unused.lock() = None;
        *self.settings.lock() = settings.clone();
        Ok(settings)
    }

    fn settings_for(&self, workspace: Option<PathBuf>) -> Result<(Arc<Settings>, Gate), Refusal> {
        let settings = match workspace.filter(|workspace| *workspace != self.settings().workspace) {
            Some(other) => {
                moved::follow_rename(&self.dirs(), &other).map_err(store_refusal)?;
                Arc::new(Settings::load(&self.dirs(), &other, &self.overrides).map_err(Refusal::invalid)?)
            }
            None => {
                if let Some(unused) = self.unused.lock().take() {
                    return Ok(unused);
                }
                self.reload()?
            }
        };
        let gate = new_gate(&settings)?;
        Ok((settings, gate))
    }
}

fn sessions_in(settings: &Settings, workspace: Option<PathBuf>) -> Result<Vec<SessionSummary>, StoreError> {
    let workspaces: BTreeSet<PathBuf> = match workspace {
        Some(folder) => folder.canonicalize().into_iter().collect(),
        None => {
            let owners = moved::all_states(&settings.dirs).filter_map(|state| Owner::of(&state));
            owners.map(|owner| owner.path).filter(|path| path.is_dir()).chain([settings.workspace.clone()]).collect()
        }
    };
    let mut sessions = Vec::new();
    for workspace in workspaces {
        sessions.extend(Sessions::new(&settings.dirs.workspace_state(&workspace)).list(&workspace, None)?);
    }
    sessions.sort_by_key(|session| Reverse(session.updated_at));
    Ok(sessions)
}

#[async_trait]
impl Host for Engine {
    async fn open(&self, open: Open) -> Result<Arc<dyn signoff_protocol::Session>, Refusal> {
        let (settings, gate) = self.settings_for(open.workspace.clone())?;
        let sessions = sessions_of(&settings);
        let path = match &open.which {
            Which::New => None,
            Which::Latest => Some(sessions.latest().map_err(|error| match error {
                StoreError::NoSessions => moved::no_sessions(&settings),
                error => error,
            })),
            Which::Resume(id) => Some(sessions.find(id).or_else(|error| match error {
                StoreError::NoSuchSession(_) => moved::fetch_session(&settings, id),
                error => Err(error),
            })),
            Which::Fork(id) => Some(sessions.find(id).and_then(|original| sessions.fork(&original))),
        };
        let path = path.transpose().map_err(store_refusal)?;

        // Held throughout, so that two tabs which open one session at once get the same one.
        let mut known = self.open.lock().await;
        known.retain(|session| session.upgrade().is_some_and(|session| !session.is_closed()));
        let joined = known.iter().filter_map(Weak::upgrade).find(|it| Some(it.parts.journal.path()) == path.as_deref());
        let session = match joined {
            Some(session) => session,
            None => {
                let is_new = path.is_none();
                let session = session::open(self.opening(settings, gate, path, &open.which), &open).await?;
                if self.named.lock().take_if(|named| *named == open.which).is_some() || is_new {
                    self.started_here.lock().insert(session.parts.journal.path().to_owned());
                }
                known.push(Arc::downgrade(&session));
                session
            }
        };
        Ok(Arc::new(Handle(session)))
    }

    async fn query(&self, query: Query) -> Result<Reply, Refusal> {
        queries::answer(self.settings(), query).await
    }

    async fn sessions_in(&self, workspace: Option<PathBuf>) -> Result<Vec<SessionSummary>, Refusal> {
        let settings = self.settings();
        blocking(move || sessions_in(&settings, workspace)).await.map_err(store_refusal)
    }

    fn awaiting_trust(&self) -> Vec<String> {
        self.settings().awaiting_trust.clone()
    }

    fn trust(&self) -> Result<(), Refusal> {
        self.settings().trust().map_err(Refusal::failed)?;
        self.reload().map(drop)
    }

    fn add_provider(&self, name: &str, base_url: &str) -> Result<(), Refusal> {
        signoff_config::save_provider(&self.dirs(), name, base_url).map_err(Refusal::invalid)?;
        self.reload().map(drop)
    }

    async fn set_up(&self, model: &str, api_key: Option<&str>) -> Result<(), Refusal> {
        let (name, _) = model.split_once('/').unwrap_or((model, ""));
        let mut trial = Settings::clone(&*self.reload()?);
        if let Some((provider, key)) = trial.providers.iter_mut().find(|provider| provider.name == name).zip(api_key) {
            provider.api_key = Some(ApiKey::new(key.trim()));
        }
        match find_model(&trial, Some(model)).await?.probe().await {
            // The key works, and hosted services do not list every name that they answer to.
            Err(failure) if failure.code == ErrorCode::ModelNotFound && api_key.is_some() => {}
            probed => probed.map_err(Refusal::failed)?,
        }
        if let Some(key) = api_key {
            signoff_config::save_api_key(&self.dirs(), name, key).map_err(Refusal::failed)?;
        }
        signoff_config::save_model(&self.dirs(), model).map_err(Refusal::failed)?;
        self.reload().map(drop)
    }
}
