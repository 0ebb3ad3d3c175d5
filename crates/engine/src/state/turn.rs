//! What has happened in the running turn.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use signoff_protocol::{CUT_SHORT, CheckPhase, Decision, Event, Question, Resolver, Task, Usage, first_line};

/// A receipt lists this many refusals and unconfined commands; the log has the rest.
const MAX_LISTED: usize = 50;
const LISTED_CHARS: usize = 200;

/// The reasons of calls that were not run, though nobody refused them.
pub(crate) const INVALID_CALL: &str = "The call is not valid.";
pub(crate) const NOT_RUN: &str = "Not run: the turn ended first.";

/// By check command.
pub(crate) type ExitCodes = BTreeMap<String, i32>;

#[derive(Default)]
pub(crate) struct Turn {
    /// Of its `turn_started`.
    pub seq: u64,
    pub task: Task,
    started_at: i64,
    pub tally: Tally,
    /// Every agent's calls that have no result yet.
    pub calls: Vec<OpenCall>,
    /// The checks that have run since the last call; `None` for one that could not, or was skipped.
    pub checked: BTreeMap<String, Option<i32>>,
    /// The same, before the change.
    pub before: BTreeMap<String, Option<i32>>,
    pub open_check: Option<(String, CheckPhase)>,
    /// The main agent has said something.
    pub has_reply: bool,
    pub has_fatal_error: bool,
    pub has_receipt: bool,
    pub plan_saved: bool,
    pub unanswered_amendment: bool,
    pub unanswered_question: bool,
    asking_amendment: bool,
}

pub(crate) struct OpenCall {
    pub id: String,
    pub stage: Stage,
    summary: String,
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
    pub repair_rounds: u32,
    pub seconds: f64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, later: Self) {
        self.usage += later.usage;
        later.refusals.iter().for_each(|line| list(&mut self.refusals, line));
        later.unconfined_commands.iter().for_each(|line| list(&mut self.unconfined_commands, line));
        self.repair_rounds += later.repair_rounds;
        self.seconds += later.seconds;
    }
}

fn list(lines: &mut Vec<String>, line: &str) {
    const MORE: &str = "and more, which the session's log lists";
    let line = if lines.len() < MAX_LISTED { first_line(line, LISTED_CHARS) } else { MORE.to_owned() };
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

    pub fn stage_of(&self, call_id: &str) -> Option<Stage> {
        self.calls.iter().find(|call| call.id == call_id).map(|call| call.stage)
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::ToolProposed { call_id, summary, .. } => {
                let (id, summary) = (call_id.clone(), first_line(summary, LISTED_CHARS / 2));
                self.calls.push(OpenCall { id, stage: Stage::Proposed, summary });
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
            Event::RanUnconfined { command } => list(&mut self.tally.unconfined_commands, command),
            Event::ChangesPutBack { paths, .. } => {
                list(&mut self.tally.refusals, &format!("Changes to {} (put back)", paths.join(", ")));
            }
            Event::ModelUsed { usage, .. } => self.tally.usage += *usage,
            Event::CheckStarted { command, phase, .. } => self.open_check = Some((command.clone(), *phase)),
            Event::CheckFinished { exit_code: None, output, .. } if output == CUT_SHORT => self.open_check = None,
            Event::CheckFinished { command, phase, exit_code, .. } => {
                self.open_check = None;
                let results = if *phase == CheckPhase::After { &mut self.checked } else { &mut self.before };
                results.insert(command.clone(), *exit_code);
            }
            Event::AssistantMessage { .. } => self.has_reply = true,
            Event::Error { recovered: false, .. } => self.has_fatal_error = true,
            Event::RepairStarted { .. } => self.tally.repair_rounds += 1,
            Event::Receipt(_) => self.has_receipt = true,
            Event::PlanSaved { .. } => self.plan_saved = true,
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
    }
}
