//! What has happened in the running turn.

use std::collections::BTreeSet;
use std::ops::AddAssign;
use std::time::Duration;

use signoff_protocol::{
    CUT_SHORT, CheckPhase, Decision, DraftChoice, Event, Question, ReceiptCheck, Resolver, Task, Usage, Vouched,
    Waiver, first_line, head_and_tail,
};

use super::check_runs::{CheckOutcome, CheckRun, CheckRuns};
use super::drafting::Drafting;
use super::proof::ProofSoFar;

/// A receipt lists this many refusals and unconfined commands; the log has the rest.
const MAX_LISTED: usize = 50;
const LISTED_CHARS: usize = 200;
/// Enough of a command's output to see what went wrong, or how far it had come.
const KEPT_OUTPUT_BYTES: usize = 4_000;

/// The reasons of calls that were not run, though nobody refused them.
pub(crate) const INVALID_CALL: &str = "The call is not valid.";
pub(crate) const NOT_RUN: &str = "Not run: the turn ended first.";

/// In whose name a plan's own edits are made.
pub(crate) const PLAN_AGENT: &str = "plan";

#[derive(Default)]
pub(crate) struct Turn {
    /// Of its `turn_started`.
    pub seq: u64,
    pub task: Task,
    started_at: i64,
    pub tally: Tally,
    /// Every agent's calls that have no result yet.
    pub calls: Vec<OpenCall>,
    /// The checks that have run since the last call.
    pub checked: CheckRuns,
    /// Those that ran before the change: since the latest plan was proposed, if one was.
    pub baselines: CheckRuns,
    pub open_check: Option<OpenCheck>,
    pub proof: ProofSoFar,
    pub drafting: Drafting,
    /// Of the plan that was last approved.
    pub planned_edits_begun: usize,
    /// Changes outside the plan that were asked about, and that stay without having been accepted.
    pub left: BTreeSet<String>,
    /// Changes outside the plan were accepted, put back or left.
    pub ruled_on_changes: bool,
    /// The user has said something.
    pub(super) has_message: bool,
    /// The main agent has said something.
    pub has_reply: bool,
    /// A plan was approved outside a call of the main agent's, which has not spoken since.
    pub approval_is_untold: bool,
    pub has_fatal_error: bool,
    pub has_receipt: bool,
    pub plan_saved: bool,
    pub unanswered_amendment: bool,
    pub unanswered_question: bool,
    asking_amendment: bool,
}

#[derive(Clone)]
pub(crate) struct OpenCheck {
    pub command: String,
    pub phase: CheckPhase,
    revision: Option<u64>,
    started_at: i64,
}

pub(crate) struct OpenCall {
    pub id: String,
    pub stage: Stage,
    summary: String,
    /// The end of its live output. That is not logged, so only the process that ran the call has it.
    pub printed: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    Proposed,
    Decided,
    Started,
}

/// What a receipt reports besides files and checks.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    pub usage: Usage,
    pub refusals: Vec<String>,
    pub unconfined_commands: Vec<String>,
    pub hosts: Vec<String>,
    pub repair_rounds: u32,
    pub seconds: f64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, later: Self) {
        self.usage += later.usage;
        later.refusals.into_iter().for_each(|line| list_whole(&mut self.refusals, line));
        later.unconfined_commands.iter().for_each(|line| list(&mut self.unconfined_commands, line));
        later.hosts.iter().for_each(|host| list(&mut self.hosts, host));
        self.repair_rounds += later.repair_rounds;
        self.seconds += later.seconds;
    }
}

fn list(lines: &mut Vec<String>, line: &str) {
    list_whole(lines, first_line(line, LISTED_CHARS));
}

fn list_whole(lines: &mut Vec<String>, line: String) {
    const MORE: &str = "and more, which the session's log lists";
    let line = if lines.len() < MAX_LISTED { line } else { MORE.to_owned() };
    if !lines.contains(&line) {
        lines.push(line);
    }
}

impl Turn {
    pub(super) fn new(seq: u64, started_at: i64, task: Task) -> Self {
        Self { seq, task, started_at, ..Self::default() }
    }

    /// `now` is in milliseconds since the Unix epoch.
    pub fn tally_at(&self, now: i64) -> Tally {
        Tally { seconds: now.saturating_sub(self.started_at).max(0) as f64 / 1000.0, ..self.tally.clone() }
    }

    /// The user's own command and a compaction stand beside the work. Neither is taken up again after a crash.
    pub fn is_aside(&self) -> bool {
        matches!(self.task, Task::Shell { .. } | Task::Compact { .. })
    }

    /// One that was only found, and that failed before too, binds nobody for as long as it fails no worse.
    pub fn checks_of_draft(&self) -> Vec<(String, Option<Waiver>)> {
        let has_failed = |run: &&CheckRun| run.exit_code().is_some_and(|code| code != 0);
        let waiver = |check: &String| {
            let (before, after) =
                self.baselines.get(check).filter(has_failed).zip(self.checked.get(check).filter(has_failed))?;
            // Of a run in another log, only the exit code is known.
            let is_no_worse = before.output.is_empty()
                || after.output.is_empty()
                || signoff_proof::fails_no_worse(&before.output, &head_and_tail(&after.output, KEPT_OUTPUT_BYTES));
            (is_no_worse && before.outcome == after.outcome).then_some(Waiver::KnownToFail)
        };
        let found = self.drafting.found_checks.iter().map(|check| (check.clone(), waiver(check)));
        self.drafting.checks.iter().map(|check| (check.clone(), None)).chain(found).collect()
    }

    pub fn stage_of(&self, call_id: &str) -> Option<Stage> {
        self.calls.iter().find(|call| call.id == call_id).map(|call| call.stage)
    }

    pub fn note_output(&mut self, call_id: &str, text: &str) {
        let Some(OpenCall { printed, .. }) = self.calls.iter_mut().find(|call| call.id == call_id) else { return };
        printed.push_str(text);
        printed.drain(..printed.ceil_char_boundary(printed.len().saturating_sub(KEPT_OUTPUT_BYTES)));
    }

    /// What was found in a draft holds for the real tree only if that has become the same.
    fn take_over(&mut self, vouched: Option<&Vouched>) {
        (self.checked, self.proof) = Default::default();
        let Some(Vouched { revision, checks, proof }) = vouched else { return };
        self.checked
            .extend(checks.iter().filter_map(|it| Some((it.command.clone(), CheckRun::told(it.after?, *revision)))));
        if let Some(proof) = proof {
            self.proof.apply(&Event::ProofFinished { proof: proof.clone(), revision: *revision });
            self.proof.claim.clone_from(&proof.claim);
        }
    }

    pub(super) fn apply(&mut self, event: &Event, at: i64) {
        self.proof.apply(event);
        self.drafting.apply(event);
        match event {
            Event::ToolProposed { call_id, agent, summary, .. } => {
                self.planned_edits_begun += usize::from(agent == PLAN_AGENT && call_id.starts_with(PLAN_AGENT));
                let (id, summary) = (call_id.clone(), first_line(summary, LISTED_CHARS / 2));
                self.calls.push(OpenCall { id, stage: Stage::Proposed, summary, printed: String::new() });
            }
            Event::ToolDecided { call_id, decision, source, reason } => {
                let Some(call) = self.calls.iter_mut().find(|call| call.id == *call_id) else { return };
                call.stage = Stage::Decided;
                match decision {
                    _ if reason == INVALID_CALL || reason == NOT_RUN => {}
                    Decision::PlanBlocked => {
                        list(&mut self.tally.refusals, &format!("{} (read-only mode)", call.summary))
                    }
                    Decision::Deny => list(&mut self.tally.refusals, &format!("{} (denied: {source})", call.summary)),
                    Decision::Allow | Decision::Ask => {}
                }
            }
            Event::ToolStarted { call_id } => {
                self.calls.iter_mut().filter(|call| call.id == *call_id).for_each(|call| call.stage = Stage::Started);
                self.checked.clear();
            }
            Event::ToolFinished { call_id, .. } => self.calls.retain(|call| call.id != *call_id),
            Event::HostsReached { hosts } => hosts.iter().for_each(|host| list(&mut self.tally.hosts, host)),
            Event::RanUnconfined { command } => list(&mut self.tally.unconfined_commands, command),
            Event::ChangesPutBack { paths, saved_in } => {
                let line = format!("Changes to {} (put back", first_line(&paths.join(", "), LISTED_CHARS));
                list_whole(&mut self.tally.refusals, format!("{line}; kept in {})", saved_in.display()));
                self.ruled_on_changes = true;
            }
            Event::ChangesLeft { paths } => {
                self.left.extend(paths.iter().cloned());
                self.ruled_on_changes = true;
            }
            Event::ScopeAmended { .. } => self.ruled_on_changes = true,
            Event::ModelUsed { usage, .. } => self.tally.usage += *usage,
            Event::CheckStarted { command, phase, revision } => {
                if *phase == CheckPhase::After {
                    self.checked.remove(command);
                }
                self.open_check =
                    Some(OpenCheck { command: command.clone(), phase: *phase, revision: *revision, started_at: at });
            }
            Event::CheckFinished { exit_code: None, output, .. } if output == CUT_SHORT => self.open_check = None,
            Event::CheckFinished { command, phase, exit_code, output, skipped, unwritten } => {
                let without_code = if *skipped { CheckOutcome::Skipped } else { CheckOutcome::NotTried };
                let outcome = exit_code.map_or(without_code, CheckOutcome::Exited);
                let (revision, began) = self.open_check.take().map_or((None, at), |it| (it.revision, it.started_at));
                let took = Duration::from_millis(at.saturating_sub(began).try_into().unwrap_or_default());
                let (runs, output) = match phase {
                    CheckPhase::Before => (&mut self.baselines, head_and_tail(output, KEPT_OUTPUT_BYTES).into_owned()),
                    CheckPhase::After => (&mut self.checked, output.clone()),
                };
                runs.insert(
                    command.clone(),
                    CheckRun { revision, outcome, output, took, unwritten: unwritten.clone() },
                );
            }
            Event::AssistantMessage { .. } => (self.has_reply, self.approval_is_untold) = (true, false),
            Event::Error { recovered: false, .. } => self.has_fatal_error = true,
            Event::RepairStarted { .. } => self.tally.repair_rounds += 1,
            Event::Receipt(_) => self.has_receipt = true,
            Event::PlanResolved { response, .. } if response.approved => self.planned_edits_begun = 0,
            // Each attempt has made them in its own draft.
            Event::AttemptFinished(_) => self.planned_edits_begun = usize::MAX,
            Event::PlanSaved { .. } => self.plan_saved = true,
            // The work goes on, so it has its repairs and its answer to proof again.
            Event::DraftResolved { response, .. }
                if matches!(response.choice, DraftChoice::Revise | DraftChoice::Resolve) =>
            {
                (self.tally.repair_rounds, self.proof) = Default::default();
            }
            // Another log may have seen its checks run.
            Event::DraftProposed { card, .. } => {
                let before = |check: &ReceiptCheck| Some((check.command.clone(), CheckRun::told(check.before?, 0)));
                for (command, run) in card.receipt.checks.iter().filter_map(before) {
                    self.baselines.entry(command).or_insert(run);
                }
            }
            Event::DraftApplied { vouched, .. } => self.take_over(vouched.as_ref()),
            Event::ApprovalRequested { question, .. } => {
                self.asking_amendment = matches!(question, Question::Amendment { .. });
            }
            Event::ApprovalResolved { by: Resolver::Nobody, .. } => match self.asking_amendment {
                true => self.unanswered_amendment = true,
                false => self.unanswered_question = true,
            },
            _ => {}
        }
    }
}

/// Empty where the user's message will name the turn.
pub(super) fn title(task: &Task) -> String {
    match task {
        Task::Chat | Task::Architect => String::new(),
        Task::Apply { plan, .. } => plan.title.clone(),
        Task::Shell { command } => format!("!{command}"),
        Task::Compact { .. } => "/compact".into(),
        Task::Init => "/init".into(),
        Task::Check => "/check".into(),
        Task::Draft { draft_id, .. } => format!("Draft {draft_id}"),
        Task::KeepTests => "Keep the challenge's tests".into(),
    }
}
