//! Putting a session together, new or from its log.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::RwLock;
use signoff_config::Settings;
use signoff_gate::Gate;
use signoff_hooks::Occasion;
use signoff_mcp::Mcp;
use signoff_protocol::{Event, LOG_FORMAT, Mode, Open, Refusal, RuleOrigin, Which, first_line};
use signoff_provider::Model;
use signoff_workspace::Tracker;

use super::control::Session;
use super::moved::{catch_up, note_folder};
use super::parts::Parts;
use crate::background::blocking;
use crate::crew::Materials;
use crate::halt::Flow;
use crate::journal::{Damage, Journal};
use crate::models::find_model;
use crate::policy::Policy;
use crate::project::summarize_git;
use crate::queries::store_refusal;
use crate::stores::{sessions_of, state_of};
use crate::worksite::{Worksite, tool_context};

pub(super) const NO_PLAN_TO_BUILD: &str =
    "build mode is entered by approving a plan; use plan mode, or `signoff apply` for a saved plan";
/// Enough to recognise a message.
const QUOTED_CHARS: usize = 80;

pub(crate) struct Opening {
    pub settings: Arc<Settings>,
    pub gate: Gate,
    pub policy: Policy,
    /// The log to go on with.
    pub earlier: Option<PathBuf>,
    /// Replaces the session's own.
    pub mode: Option<Mode>,
    /// The settings' model replaces the session's own.
    pub overrides_model: bool,
}

/// A refusal leaves nothing new on disk.
pub(crate) async fn open(mut opening: Opening, open: &Open) -> Result<Arc<Session>, Refusal> {
    let fresh = || sessions_of(&opening.settings).fresh();
    let path = opening.earlier.clone().map_or_else(fresh, Ok).map_err(store_refusal)?;
    let secrets = opening.gate.secrets().clone();
    let (journal, damage) = blocking(move || Journal::open(&path, secrets)).await.map_err(store_refusal)?;
    let journal = Arc::new(journal);
    if opening.policy.checks.is_empty() {
        opening.policy.checks = journal.read(|state| state.given_checks.clone());
    }
    let started = async {
        let mode = starting_mode(&journal, &opening)?;
        let parts = assemble(opening, journal.clone(), open).await?;
        introduce(&parts, mode, &open.which, damage).await?;
        Ok(Session::new(parts))
    };
    let session = started.await.inspect_err(|_: &Refusal| journal.close())?;
    if session.parts.policy.attended && journal.read(|state| state.open_inquiry().is_some()) {
        session.take_up()?;
    }
    Ok(session)
}

async fn assemble(opening: Opening, journal: Arc<Journal>, open: &Open) -> Result<Parts, Refusal> {
    let Opening { settings, gate, policy, overrides_model, .. } = opening;
    let gate = Arc::new(RwLock::new(gate));
    let tools = tool_context(&settings, &gate, journal.id())?;
    let (exports, secrets) = (tools.sandbox.exports().clone(), tools.sandbox.secrets().clone());
    let hooks = signoff_hooks::Hooks::new(&settings, journal.id(), journal.path(), exports, secrets);
    let hooks = hooks.map_err(Refusal::invalid)?;
    // A person may take a while to type, and the status should be as of their first message.
    let is_needed_now = !policy.attended && journal.read(|state| state.prefix.is_none());
    let git_summary = is_needed_now.then(|| summarize_git(&tools.workspace));
    let canary = tools.sandbox.clone();
    let (tier, model) =
        tokio::join!(blocking(move || canary.tier()), starting_model(&journal, &settings, overrides_model));
    let (model, mcp) = (model?, Mcp::start(&settings, &open.mcp_servers));
    let tracker = Tracker::new(tools.workspace.clone(), &state_of(&settings), journal.id());
    let worksite = Worksite::new(tools, gate, tier, tracker, journal.clone());
    Ok(Parts::new(Materials { settings, policy, journal, worksite, model, hooks, mcp, git_summary }))
}

async fn introduce(parts: &Parts, mode: Mode, which: &Which, damage: Damage) -> Flow {
    let Parts { settings, policy, journal, worksite, project, hooks, .. } = parts;
    let model = parts.models.current();
    note_folder(&settings.dirs, &settings.workspace);
    journal.record(Event::SessionStarted {
        session_id: journal.id().to_owned(),
        mode,
        model: model.name().to_owned(),
        sandbox: worksite.tier,
        format: LOG_FORMAT,
        workspace: settings.workspace.clone(),
        context_window: model.context_window(),
        resumed: *which != Which::New,
        checks: policy.checks.clone(),
    })?;
    restore_grants(parts)?;
    journal.read(|state| worksite.tools.seen.restore(&state.seen));
    catch_up(parts)?;
    let of_files = [worksite.gate.read().warnings().to_vec(), project.instructions.lock().warnings()];
    for warning in [settings.warnings.clone(), of_files.concat(), warnings(parts, damage)].concat() {
        journal.warn(warning)?;
    }
    if let Some(text) = journal.read(|state| state.queued.front().map(|(text, _)| first_line(text, QUOTED_CHARS))) {
        journal.inform(format!("A message is waiting, and is sent when the session goes on: {text}"))?;
    }

    let source = match which {
        Which::New => "startup",
        Which::Latest | Which::Resume(_) => "resume",
        Which::Fork(_) => "fork",
    };
    let outcome = hooks.run(Occasion::SessionStart { source }).await?;
    if !outcome.context.is_empty() {
        journal.remind(&outcome.context)?;
    }
    journal.lock().log()?.keep_its_place();
    Ok(())
}

fn restore_grants(Parts { journal, worksite, skills, .. }: &Parts) -> Flow {
    let (rules, directories, openings) =
        journal.read(|state| (state.rules.clone(), state.directories.clone(), state.openings.clone()));
    directories.iter().for_each(|(folder, writable)| worksite.grant(folder, *writable));
    openings.iter().for_each(|hole| worksite.open_sandbox(hole));
    let added = worksite.gate.write().add_allow_rules(&rules, &RuleOrigin::Session);
    skills.apply_rules();
    added.or_else(|error| journal.warn(format!("this session's own rules were left out: {error}")))
}

fn warnings(Parts { settings, policy, journal, .. }: &Parts, Damage { lines, torn_line }: Damage) -> Vec<String> {
    let (log, mode) = (journal.path().display(), journal.mode());
    let damaged = lines.first().map(|first| {
        let more = if lines.len() > 1 { format!(" and {} more", lines.len() - 1) } else { String::new() };
        format!("{log}: line {first}{more} could not be read; the session goes on with the rest, in {mode} mode")
    });
    let torn = torn_line.map(|aside| format!("the log's last line was cut short; it is kept in {}", aside.display()));
    let untrusted = (!policy.attended && !settings.awaiting_trust.is_empty())
        .then(|| "this folder's own settings are not trusted, so some are off; `signoff trust` shows them".to_owned());
    [damaged, torn, untrusted].into_iter().flatten().collect()
}

fn starting_mode(journal: &Journal, opening: &Opening) -> Result<Mode, Refusal> {
    let own = if opening.earlier.is_some() { journal.mode() } else { opening.settings.mode };
    match opening.mode.unwrap_or(own) {
        Mode::Build if journal.read(|state| state.contract.is_none()) => Err(Refusal::invalid(NO_PLAN_TO_BUILD)),
        mode => Ok(mode),
    }
}

/// A resumed session keeps its model for as long as that is set up.
async fn starting_model(journal: &Journal, settings: &Settings, is_overridden: bool) -> Result<Model, Refusal> {
    let own = journal.read(|state| state.model.clone());
    if !is_overridden
        && !own.is_empty()
        && let Ok(model) = find_model(settings, Some(&own)).await
    {
        return Ok(model);
    }
    find_model(settings, settings.model.as_deref()).await
}
