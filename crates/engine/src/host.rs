//! The engine as front ends see it: a way to open sessions.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use signoff_config::{ApiKey, Dirs, Overrides, Settings};
use signoff_gate::Gate;
use signoff_protocol::{ErrorCode, Host, Mode, Open, Query, Refusal, Reply, Which};

use crate::queries::{self, sessions_of, store_refusal};
use crate::session::{Handle, Session, find_model, new_gate};

/// What the command line has settled ahead of time.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    /// A person is there to answer questions.
    pub attended: bool,
    /// Proposed plans are approved into this mode, without their `network_commands`.
    pub approve: Option<Mode>,
    /// Amendments that match these patterns are accepted.
    pub scope: Vec<String>,
    /// Checks that no plan can drop.
    pub checks: Vec<String>,
}

pub struct Engine {
    overrides: Overrides,
    policy: Policy,
    settings: Mutex<Arc<Settings>>,
    /// The first session uses the settings that were just read. Later ones read them again.
    unused: Mutex<Option<(Arc<Settings>, Gate)>>,
    open: tokio::sync::Mutex<Vec<Weak<Session>>>,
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
        Ok(Self { overrides, policy, settings: Mutex::new(settings), unused, open: Default::default() })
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
            Some(other) => Arc::new(Settings::load(&self.dirs(), &other, &self.overrides).map_err(Refusal::invalid)?),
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

#[async_trait]
impl Host for Engine {
    async fn open(&self, open: Open) -> Result<Arc<dyn signoff_protocol::Session>, Refusal> {
        let (settings, gate) = self.settings_for(open.workspace.clone())?;
        let sessions = sessions_of(&settings);
        let path = match &open.which {
            Which::New => None,
            Which::Latest => Some(sessions.latest()),
            Which::Resume(id) => Some(sessions.find(id)),
            Which::Fork(id) => Some(sessions.find(id).and_then(|original| sessions.fork(&original))),
        };
        let path = path.transpose().map_err(store_refusal)?;

        // Held throughout, so that two tabs which open one session at once get the same one.
        let mut known = self.open.lock().await;
        known.retain(|session| session.upgrade().is_some_and(|session| !session.is_closed()));
        let joined = known.iter().filter_map(Weak::upgrade).find(|it| Some(it.ledger.path()) == path.as_deref());
        let session = match joined {
            Some(session) => session,
            None => {
                let session = Session::open(settings, gate, &self.overrides, self.policy.clone(), path, &open).await?;
                known.push(Arc::downgrade(&session));
                session
            }
        };
        Ok(Arc::new(Handle(session)))
    }

    async fn query(&self, query: Query) -> Result<Reply, Refusal> {
        queries::answer(self.settings(), query).await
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
