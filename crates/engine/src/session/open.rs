//! Putting a session together, new or from its log.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use parking_lot::{Mutex, RwLock};
use signoff_config::{Overrides, Settings};
use signoff_gate::Gate;
use signoff_hooks::{Hooks, Occasion};
use signoff_mcp::Mcp;
use signoff_protocol::{Event, LOG_FORMAT, Mode, Open, Refusal, RefusalCode, Which};
use signoff_provider::{Model, SetupError};
use signoff_workspace::Tracker;

use super::{Session, tool_context};
use crate::changes::Changes;
use crate::halt::Flow;
use crate::ledger::{Damage, Ledger};
use crate::queries::{sessions_of, state_of, store_refusal};
use crate::system_prompt::{Instructions, summarize_git};
use crate::{Policy, blocking};

pub(crate) const NO_PLAN_TO_BUILD: &str =
    "build mode is entered by approving a plan; use plan mode, or `signoff apply` for a saved plan";

pub(crate) async fn find_model(settings: &Settings, name: Option<&str>) -> Result<Model, Refusal> {
    Model::find(settings, name).await.map_err(|error| match error {
        SetupError::NoProvider => Refusal::new(RefusalCode::NoProvider, error),
        SetupError::Unavailable(_) if name.is_none() => Refusal::new(RefusalCode::NoProvider, error),
        _ => Refusal::invalid(error),
    })
}

impl Session {
    /// `earlier` is the log to go on with. A refusal leaves nothing new on disk.
    pub async fn open(
        settings: Arc<Settings>,
        gate: Gate,
        overrides: &Overrides,
        mut policy: Policy,
        earlier: Option<PathBuf>,
        open: &Open,
    ) -> Result<Arc<Self>, Refusal> {
        let resumed = earlier.is_some();
        let path = earlier.map_or_else(|| sessions_of(&settings).fresh(), Ok).map_err(store_refusal)?;
        let (ledger, damage) = blocking(move || Ledger::open(&path)).await.map_err(store_refusal)?;
        let ledger = Arc::new(ledger);
        if policy.checks.is_empty() {
            policy.checks.clone_from(&ledger.lock().state.given_checks);
        }
        let opening = async {
            let mode = starting_mode(&ledger, &settings, overrides, resumed)?;
            let session = Self::assemble(settings, gate, overrides, policy, ledger.clone(), open).await?;
            session.introduce(mode, &open.which, damage).await?;
            Ok(session)
        };
        let session = opening.await.inspect_err(|_: &Refusal| ledger.close())?;
        if session.policy.attended && session.read(|state| state.open_request().is_some()) {
            session.take_up()?;
        }
        Ok(session)
    }

    async fn assemble(
        settings: Arc<Settings>,
        gate: Gate,
        overrides: &Overrides,
        policy: Policy,
        ledger: Arc<Ledger>,
        open: &Open,
    ) -> Result<Arc<Self>, Refusal> {
        let hooks = Hooks::new(&settings, ledger.id(), ledger.path()).map_err(Refusal::invalid)?;
        let gate = Arc::new(RwLock::new(gate));
        let tools = tool_context(&settings, &gate, ledger.id())?;
        // A person may take a while to type, and the status should be as of their first message.
        let is_needed_now = !policy.attended && ledger.lock().state.prefix.is_none();
        let git_summary = Mutex::new(is_needed_now.then(|| summarize_git(&tools.workspace)));
        let canary = tools.sandbox.clone();
        let (tier, model) =
            tokio::join!(blocking(move || canary.tier()), starting_model(&ledger, &settings, overrides));
        let tracker = Tracker::new(tools.workspace.clone(), &state_of(&settings), ledger.id());
        Ok(Arc::new(Self {
            model: Mutex::new(model?),
            mcp: Mcp::start(&settings, &open.mcp_servers),
            instructions: Mutex::new(Instructions::load(&settings)),
            git_summary,
            opened: Instant::now(),
            changes: Changes::new(tracker, &tools.sandbox),
            tools,
            settings,
            policy,
            ledger,
            gate,
            hooks,
            tier,
            control: Mutex::default(),
            borrowed: Mutex::default(),
            offered_holes: Mutex::default(),
            streamed: Mutex::default(),
            running_check: Mutex::default(),
            skipped_trials: Mutex::default(),
            floor: Default::default(),
        }))
    }

    async fn introduce(&self, mode: Mode, which: &Which, damage: Damage) -> Flow {
        let model = self.model();
        self.record(Event::SessionStarted {
            session_id: self.ledger.id().to_owned(),
            mode,
            model: model.name().to_owned(),
            sandbox: self.tier,
            format: LOG_FORMAT,
            workspace: self.settings.workspace.clone(),
            context_window: model.context_window(),
            resumed: *which != Which::New,
            checks: self.policy.checks.clone(),
        })?;
        self.restore_grants()?;
        self.read(|state| self.tools.seen.restore(&state.seen));
        let of_files = [self.gate.read().warnings().to_vec(), self.instructions.lock().warnings()];
        for warning in [self.settings.warnings.clone(), of_files.concat(), self.warnings(damage)].concat() {
            self.warn(warning)?;
        }

        let source = match which {
            Which::New => "startup",
            Which::Latest | Which::Resume(_) => "resume",
            Which::Fork(_) => "fork",
        };
        let outcome = self.hook(Occasion::SessionStart { source }).await?;
        if !outcome.context.is_empty() {
            self.remind(&outcome.context)?;
        }
        self.ledger.lock().log()?.keep_its_place();
        Ok(())
    }

    fn restore_grants(&self) -> Flow {
        let (rules, directories) = self.read(|state| (state.rules.clone(), state.directories.clone()));
        for (folder, writable) in directories {
            self.grant(&folder, writable);
        }
        let added = self.gate.write().add_allow_rules(&rules, "this session");
        added.or_else(|error| self.warn(format!("this session's own rules were left out: {error}")))
    }

    pub fn grant(&self, folder: &Path, writable: bool) {
        self.gate.write().grant(folder, writable);
        self.sandbox().grant(folder, writable);
    }

    fn warnings(&self, Damage { lines, torn_line }: Damage) -> Vec<String> {
        let log = self.ledger.path().display();
        let damaged = lines.first().map(|first| {
            let more = if lines.len() > 1 { format!(" and {} more", lines.len() - 1) } else { String::new() };
            format!(
                "{log}: line {first}{more} could not be read; the session goes on with the rest, in {} mode",
                self.mode()
            )
        });
        let torn =
            torn_line.map(|aside| format!("the log's last line was cut short; it is kept in {}", aside.display()));
        let untrusted = (!self.policy.attended && !self.settings.awaiting_trust.is_empty()).then(|| {
            "this folder's own settings are not trusted, so some are off; `signoff trust` shows them".to_owned()
        });
        [damaged, torn, untrusted].into_iter().flatten().collect()
    }
}

fn starting_mode(ledger: &Ledger, settings: &Settings, overrides: &Overrides, resumed: bool) -> Result<Mode, Refusal> {
    let state = &ledger.lock().state;
    match overrides.mode.unwrap_or(if resumed { state.mode } else { settings.mode }) {
        Mode::Build if state.contract.is_none() => Err(Refusal::invalid(NO_PLAN_TO_BUILD)),
        mode => Ok(mode),
    }
}

/// A resumed session keeps its model for as long as that is set up, unless a flag names another.
async fn starting_model(ledger: &Ledger, settings: &Settings, overrides: &Overrides) -> Result<Model, Refusal> {
    let own = ledger.lock().state.model.clone();
    if overrides.model.is_none()
        && !own.is_empty()
        && let Ok(model) = find_model(settings, Some(&own)).await
    {
        return Ok(model);
    }
    find_model(settings, settings.model.as_deref()).await
}
