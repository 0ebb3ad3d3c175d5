//! The worksite, and the one way to change its files.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};
use signoff_gate::{Gate, PathPattern, Proposal, Scope, Situation, Verdict};
use signoff_protocol::{Action, Change, Confinement, Effect, Event, Mode, Plan, Target, Tier};
use signoff_sandbox::{Hole, Sandbox};
use signoff_tools::Context;
use signoff_workspace::{Changed, Planned, Reach, Tracker, Workspace};

use super::open_draft::OpenDraft;
use super::origin::Origin;
use super::warming::Warming;
use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::named_files;
use crate::shelf::Slot;

/// How often a step that waits for another session's asks again.
const TURN_POLL: Duration = Duration::from_millis(50);

pub(crate) struct Worksite {
    pub tools: Context,
    /// Shared with the sandbox and the search tools, which ask it about paths.
    pub gate: Arc<RwLock<Gate>>,
    pub tier: Tier,
    /// `None` for the real tree.
    pub draft: Option<Arc<OpenDraft>>,
    pub(super) journal: Arc<Journal>,
    /// A draft's is never written to, so it has nothing to rule on, to undo or to tell of git.
    pub(super) tracker: Tracker,
    /// Held by blocking work until that ends, so that nothing overtakes the work of a future that was dropped.
    tracker_in_use: Arc<tokio::sync::Mutex<()>>,
    warming: Warming,
    /// Held during an unwitnessed step.
    turn: Mutex<Option<File>>,
    /// As of the last step's end.
    open_changes: Mutex<Vec<Changed>>,
}

impl Worksite {
    pub fn new(tools: Context, gate: Arc<RwLock<Gate>>, tier: Tier, tracker: Tracker, journal: Arc<Journal>) -> Self {
        tools.sandbox.report_writes_to(tracker.witness());
        let (tracker_in_use, turn, open_changes, draft) = Default::default();
        Self {
            tools,
            gate,
            tier,
            draft,
            journal,
            tracker,
            tracker_in_use,
            warming: Warming::default(),
            turn,
            open_changes,
        }
    }

    /// A second worksite, in the draft of this one that `slot` holds or is to hold.
    pub async fn draft_in(&self, slot: Slot, journal: Arc<Journal>) -> Flow<(Arc<Self>, Arc<OpenDraft>)> {
        self.open_draft(slot, self.workspace().clone(), self.sandbox().clone(), journal).await
    }

    /// The same, of the tree without this one's changes if this is a draft itself.
    pub async fn draft_of_origin(&self, slot: Slot) -> Flow<(Arc<Self>, Arc<OpenDraft>)> {
        let origin = self.draft.as_ref().map_or(self.workspace(), |draft| &draft.origin);
        self.open_draft(slot, origin.clone(), self.origins_sandbox().clone(), self.journal.clone()).await
    }

    async fn open_draft(
        &self,
        slot: Slot,
        origin: Workspace,
        sandbox: Sandbox,
        journal: Arc<Journal>,
    ) -> Flow<(Arc<Self>, Arc<OpenDraft>)> {
        let open = move || OpenDraft::open(slot, &origin, &sandbox).map(|draft| (draft.view.sandbox().tier(), draft));
        let (tier, draft) = blocking(open).await?;
        let tools = self.tools.in_draft(draft.workspace.clone(), draft.view.sandbox().clone());
        self.gate.write().admit_own_folder(&tools.sandbox.output_folder(), false);
        self.gate.write().admit_own_folder(&tools.sandbox.temp_folder(), true);
        let tracker = Tracker::new(draft.workspace.clone(), &draft.slot.folder, journal.id());
        let (tracker_in_use, turn, open_changes) = Default::default();
        let (gate, warming, own) = (self.gate.clone(), Warming::default(), Some(draft.clone()));
        let site =
            Self { tools, gate, tier, draft: own, journal, tracker, tracker_in_use, warming, turn, open_changes };
        Ok((Arc::new(site), draft))
    }

    /// Of the tree that this is a draft of, or else its own.
    pub fn origins_sandbox(&self) -> &Sandbox {
        self.draft.as_ref().map_or(self.sandbox(), |draft| &draft.origins_sandbox)
    }

    pub fn workspace(&self) -> &Workspace {
        &self.tools.workspace
    }

    pub fn sandbox(&self) -> &Sandbox {
        &self.tools.sandbox
    }

    /// Starts in the background what a change of this `origin` would wait for.
    pub fn warm(&self, origin: Origin) {
        if self.draft.is_none() {
            self.warming.start(origin, &self.tracker, self.sandbox(), &self.journal);
        }
    }

    /// Runs `work` between two looks at the tree, and books what it changed. It is given the revision that it starts
    /// from. If this future is dropped, [`Self::finish_step`] or the next change does the booking.
    pub async fn change<T, F: Future<Output = Flow<T>>>(&self, origin: Origin, work: impl FnOnce(u64) -> F) -> Flow<T> {
        if let Some(draft) = &self.draft {
            let writes = if let Origin::FileTool(paths) = &origin { paths.clone() } else { Vec::new() };
            return draft.change(writes, matches!(origin, Origin::Check(_)), work).await;
        }
        let (reach, is_witnessed) = match &origin {
            Origin::FileTool(paths) => (Reach::Paths(paths.clone()), true),
            Origin::Command(confinement) => (Reach::Commands, self.sandbox().witnesses(*confinement)),
            Origin::Check(confinement) => (Reach::Check, self.sandbox().witnesses(*confinement)),
            Origin::McpServer | Origin::Hook => (Reach::Everything, false),
        };
        if !is_witnessed {
            self.wait_for_turn().await?;
        }
        self.tracker.set_planned(self.planned());
        let turn = self.journal.turn_seq();
        let began = Instant::now();
        let revision = self.with_tracker(move |tracker| tracker.begin(turn, reach)).await?;
        tracing::debug!(is_witnessed, revision = revision.number, took = ?began.elapsed(), "snapshot before a step");

        if !is_witnessed {
            self.warming.warn_once(&self.journal, self.ask_tracker(Tracker::beyond_reach).await?)?;
        }
        let result = work(revision.number).await;
        if matches!(origin, Origin::FileTool(_)) {
            self.note_own_write();
        }
        let open_before = self.open_changes();
        self.finish_step().await?;
        if matches!(origin, Origin::Hook) {
            let is_hooks = |file: &Changed| open_before.iter().all(|earlier| earlier.path != file.path);
            self.settle(self.open_changes().into_iter().filter(is_hooks).collect(), Tracker::accept).await?;
        }
        result
    }

    /// Books what a step that was cut short, or a background task, has changed.
    pub async fn finish_step(&self) -> Flow {
        // The step may be one that an earlier process began.
        self.tracker.set_planned(self.planned());
        let turn = self.journal.turn_seq();
        let began = Instant::now();
        let ended = self.with_tracker(move |tracker| tracker.end(turn)).await;
        let open_changes = ended.as_ref().ok().map(Vec::len);
        tracing::debug!(open_changes, took = ?began.elapsed(), "snapshot after a step");
        *self.turn.lock() = None;
        *self.open_changes.lock() = ended?;
        Ok(())
    }

    /// What has been changed and not yet accepted, disowned or put back.
    pub fn open_changes(&self) -> Vec<Changed> {
        self.open_changes.lock().clone()
    }

    /// Rules on some of the open changes.
    pub async fn settle<T: Send + 'static>(
        &self,
        changes: Vec<Changed>,
        ruling: fn(&Tracker, &[Changed]) -> signoff_workspace::Result<T>,
    ) -> Flow<T> {
        let settled: std::collections::HashSet<String> = changes.iter().map(|file| file.path.clone()).collect();
        let result = self.with_tracker(move |tracker| ruling(tracker, &changes)).await?;
        self.open_changes.lock().retain(|file| !settled.contains(&file.path));
        Ok(result)
    }

    pub fn has_background_writers(&self) -> bool {
        self.tracker.is_watching_tasks()
    }

    pub async fn with_tracker<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tracker) -> signoff_workspace::Result<T> + Send + 'static,
    ) -> Flow<T> {
        let (tracker, in_use) = (self.tracker.clone(), self.tracker_in_use.clone().lock_owned().await);
        Ok(blocking(move || (work(&tracker), drop(in_use)).0).await?)
    }

    /// For questions about what is booked, which wait for no look.
    pub async fn ask_tracker<T: Send + 'static>(
        &self,
        question: impl FnOnce(&Tracker) -> signoff_workspace::Result<T> + Send + 'static,
    ) -> Flow<T> {
        let tracker = self.tracker.clone();
        Ok(blocking(move || question(&tracker)).await?)
    }

    /// Signoff itself has changed files, so kept build output is stale, and protected files are as they should be.
    pub fn note_own_write(&self) {
        self.sandbox().discard_kept_output();
        self.sandbox().accept_protected();
    }

    pub fn judge(&self, mode: Mode, call: &Proposal<'_>) -> Verdict {
        // What draft mode allows must never reach the real tree.
        let mode = if mode == Mode::Draft && self.draft.is_none() { Mode::Plan } else { mode };
        let scope = match call.effect {
            _ if mode.is_read_only() => None,
            Effect::Write { .. } => self.scope(),
            Effect::Shell { .. } => self.scope_for_commands(),
            // The plan has no say in any other call, so none pays for the plan's size or for what has changed.
            _ => None,
        };
        self.gate.read().judge(&Situation { mode, tier: self.tier, scope: scope.as_ref() }, call)
    }

    /// A command is judged by the plan's commands alone. What it changes is held to the plan afterwards.
    fn scope_for_commands(&self) -> Option<Scope> {
        let contract = self.journal.read(|state| state.contract.clone())?;
        let mut scope = contract.live_plan().map(|plan| Scope::new(plan, &|_| false)).unwrap_or_default();
        scope.is_unread = contract.is_unread;
        Some(scope)
    }

    /// What the approved plan permits, with the files that the user has named.
    pub fn scope(&self) -> Option<Scope> {
        let contract = self.journal.read(|state| state.contract.clone())?;
        let mut plan = contract.live_plan().cloned().unwrap_or_default();
        let named = self.named_beside(&plan).into_iter();
        plan.target_files.extend(named.map(|path| Target { path, action: Action::Modify, to: None, hash: None }));
        let (request, seen) = self.journal.read(|state| (state.latest_message.clone(), state.seen.clone()));
        plan.target_files.extend(named_files::moves(&request, self.workspace(), &seen));
        let mut scope = Scope::new(&plan, &|path| self.workspace().root().join(path).exists());
        scope.is_unread = contract.is_unread;
        self.tracker.conflicted_files().iter().for_each(|path| scope.note_conflict(path));
        contract.amendments.iter().for_each(|pattern| scope.amend(pattern));
        let targets = &plan.target_files;
        if targets.iter().any(|target| target.action == Action::Create && target.path.contains('*')) {
            let created = self.tracker.created_files(contract.turn..=u64::MAX).unwrap_or_default();
            created.iter().for_each(|path| scope.note_created(path));
        }
        Some(scope)
    }

    /// The files that the user's request names and `plan` does not. One that a check runs was named as the judge.
    pub fn named_beside(&self, plan: &Plan) -> Vec<String> {
        let (names, seen) = self.journal.read(|state| (state.named.clone(), state.seen.clone()));
        let planned = Scope::new(plan, &|_| false);
        let mut paths = named_files::resolve(&names, self.workspace(), &seen);
        paths.retain(|path| !planned.is_planned(path) && plan.checks.iter().all(|check| !check.contains(path)));
        paths
    }

    /// Lets tools and commands into a folder.
    pub fn grant(&self, folder: &Path, writable: bool) {
        self.sandbox().grants().open_folder(folder, writable);
    }

    pub fn open_sandbox(&self, hole: &Hole) {
        match hole {
            Hole::Port(port) => self.sandbox().grants().open_port(*port),
            Hole::Host(host) => self.sandbox().allow_host(host.clone()),
            Hole::EnvFile(path) => self.sandbox().grants().open_env_file(path),
        }
    }

    /// Undo cannot reach what a command does outside the workspace, so the receipt names those that could.
    pub fn note_confinement(&self, command: &str, confinement: Confinement) -> Flow {
        match (confinement, self.tier) {
            (Confinement::ReadOnly, _) => Ok(()),
            (Confinement::Unconfined, _) | (_, Tier::None) => {
                self.journal.record(Event::RanUnconfined { command: command.to_owned() })
            }
            _ => Ok(()),
        }
    }

    /// Background tasks reach hosts at any time, so this follows each command and precedes each receipt.
    pub fn note_reached_hosts(&self) -> Flow {
        let hosts = self.sandbox().take_reached_hosts();
        if hosts.is_empty() { Ok(()) } else { self.journal.record(Event::HostsReached { hosts }) }
    }

    async fn wait_for_turn(&self) -> Flow {
        let mut has_said_so = false;
        while self.turn.lock().is_none() {
            match self.with_tracker(Tracker::try_take_turn).await? {
                Some(turn) => *self.turn.lock() = Some(turn),
                None if std::mem::replace(&mut has_said_so, true) => tokio::time::sleep(TURN_POLL).await,
                None => self.journal.show_activity("Waiting for another session's command to end"),
            }
        }
        Ok(())
    }

    pub(super) fn plan_in_force(&self) -> Option<Plan> {
        self.journal.read(|state| state.contract_in_force().map(|contract| contract.plan.clone()))
    }

    fn planned(&self) -> Planned {
        self.journal.read(|state| state.live_contract().map(|it| planned_by(&it.plan))).unwrap_or_default()
    }
}

/// A target singles an ignored file out if it says something of the file's name: `local.ini` or `*.db`, but not `src/**`.
fn planned_by(plan: &Plan) -> Planned {
    let targets = plan.target_files.iter().flat_map(|target| {
        let destination = target.to.iter().map(|to| (to.as_str(), Action::Create));
        [(target.path.as_str(), target.action)].into_iter().chain(destination)
    });
    let targets: Vec<(&str, Action)> = targets.collect();
    let roots = targets.iter().map(|(path, _)| match path.find('*') {
        Some(wildcard) => path[..wildcard].rsplit_once('/').map_or("", |(folder, _)| folder),
        None => path.trim_end_matches('/'),
    });
    let named: Vec<_> =
        (targets.iter().filter(|(path, _)| !path.ends_with("/*") && !path.ends_with("**") && *path != "*"))
            .map(|&(path, action)| (path.to_owned(), path.contains('*').then(|| PathPattern::new(path)), action))
            .collect();
    Planned::new(roots, move |path, change| {
        named.iter().any(|(text, pattern, action)| match pattern {
            Some(pattern) => pattern.matches(path) && (change == Change::Created) == (*action == Action::Create),
            None => text == path,
        })
    })
}
