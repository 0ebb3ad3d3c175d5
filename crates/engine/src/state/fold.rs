//! The state, and what each event does to it.

use std::collections::{BTreeMap, VecDeque};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use signoff_protocol::{
    Challenge, CheckPhase, Event, Image, MAIN_AGENT, Message, Mode, Outcome, Plan, PlanResponse, Receipt, Record,
    Resolver, Task, Todo, ToolSpec, Usage, Waiver, first_line,
};
use signoff_sandbox::Hole;

use super::check_runs::CheckRuns;
use super::contract::{Contract, Standing};
use super::history::History;
use super::inquiry::{Inquiry, Subject};
use super::turn::{self, Tally, Turn};
use super::untold::Untold;
use crate::{named_files, prompt};

/// The title of the plan that `/init` makes. Once that is saved as a plan file, nothing else marks it.
pub(crate) const INSTRUCTIONS_TITLE: &str = "Write this text to AGENTS.md";
/// Enough to recognise a turn in a list.
const TURN_TITLE_CHARS: usize = 120;

#[derive(Default)]
pub(crate) struct State {
    pub seq: u64,
    pub opened_at: u64,
    pub mode: Mode,
    pub model: String,
    pub prefix: Option<Arc<Prefix>>,
    /// The hash of the project's instructions in `prefix`.
    pub instructions: Option<String>,
    pub history: History,
    /// The model has been told the mode since it last changed and since the user last spoke.
    pub knows_mode: bool,
    /// The approver asked to build from the plan alone, and the history has not been reset yet.
    pub wants_fresh_context: bool,
    pub latest_message: String,
    /// What the program added to it, such as the issues that it names.
    latest_context: String,
    /// What may be names of files, from the latest turn in which the user spoke.
    pub named: Vec<String>,
    /// The latest plan, while it is not approved.
    pub proposal: Option<Plan>,
    /// It was saved for want of an approver, and has been neither replaced nor dropped.
    pub proposal_is_saved: bool,
    /// The user answered this plan's card with words, and has not yet approved or dropped it.
    pub discussed: Option<Plan>,
    pub untold: Untold,
    /// What `--check` gave.
    pub given_checks: Vec<String>,
    pub todos: Vec<Todo>,
    /// The approved plan.
    pub contract: Option<Arc<Contract>>,
    /// The draft that the session last worked in, until it is applied or dropped.
    pub draft: Option<String>,
    /// The model has not been told that it has left it.
    pub believes_in_draft: bool,
    /// How the checks did before that draft was changed, as of its last turn.
    pub draft_baselines: CheckRuns,
    /// The latest one.
    pub challenge: Option<Challenge>,
    /// What a person was last asked in this turn, open or answered.
    pub inquiry: Option<Inquiry>,
    /// What the user said during a turn, and the model has not been told yet.
    pub queued: VecDeque<(String, Vec<Image>)>,
    pub skill: Option<SkillInUse>,
    /// The turn that has started and not finished.
    pub turn: Option<Turn>,
    pub marks: Vec<Mark>,
    /// The turns that each receipt covers, by its `seq`.
    receipts: BTreeMap<u64, RangeInclusive<u64>>,
    pub usage: Usage,
    /// The hash of each file as the model last knew it.
    pub seen: BTreeMap<String, String>,
    /// The hash of each file that the model knows or has changed, as its last turn left it. Empty for one that is gone.
    pub left_as: BTreeMap<String, String>,
    /// Where the workspace was when the session was last opened.
    workspace: Option<PathBuf>,
    pub rules: Vec<String>,
    pub directories: Vec<(PathBuf, bool)>,
    pub openings: Vec<Hole>,
}

#[derive(Clone, Default)]
pub(crate) struct SkillInUse {
    pub rules: Vec<String>,
    pub deny_rules: Vec<String>,
    /// The session's own model, while the skill's stands in its place.
    pub own_model: Option<String>,
}

/// What every request starts with.
pub(crate) struct Prefix {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    /// The model that it was made for.
    pub model: String,
    tool_bytes: usize,
}

impl Prefix {
    pub fn new(system: String, tools: Vec<ToolSpec>, model: String) -> Self {
        let tool_bytes = serde_json::to_string(&tools).map_or(0, |json| json.len());
        Self { system, tools, model, tool_bytes }
    }

    pub fn bytes(&self) -> usize {
        self.system.len() + self.tool_bytes
    }

    pub fn tool_bytes(&self) -> usize {
        self.tool_bytes
    }
}

/// Where a turn began: what a rewind restores besides the history, which is read from the log again.
pub(crate) struct Mark {
    pub turn: u64,
    pub title: String,
    mode: Mode,
    contract: Option<Arc<Contract>>,
    todos: Vec<Todo>,
}

impl State {
    /// Nothing was ever asked of this session.
    pub fn is_unused(&self) -> bool {
        self.marks.is_empty() && self.usage.requests == 0 && !self.history.has_been_reset()
    }

    /// The approved plan, unless it has ended or a read-only mode suspends it.
    pub fn live_contract(&self) -> Option<&Arc<Contract>> {
        self.contract.as_ref().filter(|contract| contract.standing != Standing::Ended && !self.mode.is_read_only())
    }

    /// The same, if the work in hand belongs to it.
    pub fn contract_in_force(&self) -> Option<&Arc<Contract>> {
        self.live_contract().filter(|contract| contract.standing == Standing::Open)
    }

    /// The plan that a turn may extend or end: the live one, or the one that it has set aside.
    pub fn plan_to_follow(&self) -> Option<&Arc<Contract>> {
        self.live_contract().map(|contract| contract.set_aside.as_ref().unwrap_or(contract))
    }

    pub fn was_approved_this_turn(&self) -> bool {
        self.contract.as_ref().zip(self.turn.as_ref()).is_some_and(|(contract, turn)| contract.turn == turn.seq)
    }

    /// The user's latest message, as the model got it.
    pub fn latest_request(&self) -> String {
        format!("{}\n\n{}", self.latest_message, self.latest_context).trim().to_owned()
    }

    /// What a receipt would cover now: all since the plan in force was approved, or else the latest turn.
    pub fn turns_to_report(&self) -> RangeInclusive<u64> {
        let latest = self.marks.last().map_or(0, |mark| mark.turn);
        self.contract_in_force().map_or(latest, |contract| contract.turn)..=latest
    }

    /// Without a receipt, the whole session.
    pub fn turns_of_receipt(&self, receipt: Option<u64>) -> Option<RangeInclusive<u64>> {
        receipt.map_or(Some(0..=self.seq), |seq| self.receipts.get(&seq).cloned())
    }

    /// The size of the main agent's next request.
    pub fn tokens(&self) -> u64 {
        self.history.tokens(self.prefix.as_ref().map_or(0, |prefix| prefix.bytes()))
    }

    /// The challenge to this turn's work.
    pub fn challenge_in_force(&self) -> Option<Challenge> {
        self.challenge.clone().filter(|_| self.turn.as_ref().is_some_and(|turn| turn.drafting.has_written_challenge))
    }

    pub fn open_inquiry(&self) -> Option<&Inquiry> {
        self.inquiry.as_ref().filter(|inquiry| inquiry.response.is_none())
    }

    /// How the checks did before the change.
    pub fn baselines(&self) -> CheckRuns {
        let of_turn = || self.turn.as_ref().map(|turn| turn.baselines.clone()).unwrap_or_default();
        self.contract_in_force().map_or_else(of_turn, |contract| contract.baselines.clone())
    }

    /// The checks of the plan on the card, or else of the one just approved, that have no result from before the change.
    pub fn checks_to_try(&self) -> Vec<&String> {
        let Some(turn) = &self.turn else { return Vec::new() };
        if let Some(Subject::Plan { plan, .. }) = self.open_inquiry().map(|inquiry| &inquiry.subject) {
            return plan.checks.iter().filter(|check| !turn.baselines.contains_key(*check)).collect();
        }
        let Some(contract) = self.contract_in_force().filter(|_| self.was_approved_this_turn()) else {
            return Vec::new();
        };
        let is_skipped = |check: &String| contract.waivers.get(check) == Some(&Waiver::Skip);
        contract
            .plan
            .checks
            .iter()
            .filter(|check| !is_skipped(check) && !contract.baselines.contains_key(*check))
            .collect()
    }

    /// An event was lost. It may have been a switch to a stricter mode, so the strictest working one is assumed.
    pub fn distrust(&mut self) {
        if !self.mode.is_read_only() {
            self.set_mode(Mode::Plan);
        }
        self.history.mark_reset();
    }

    pub fn apply(&mut self, record: &Record) {
        self.seq = record.seq.unwrap_or(self.seq);
        if let Some(turn) = &mut self.turn {
            if let Event::PlanProposed { request_id, plan, .. } = &record.event
                && self.discussed.as_ref() != Some(plan)
                && self.inquiry.as_ref().is_none_or(|earlier| earlier.id != *request_id)
            {
                turn.baselines.clear();
            }
            turn.apply(&record.event, record.at.unwrap_or_default());
        }
        Inquiry::apply(&mut self.inquiry, &record.event);
        self.apply_to_history(&record.event);
        self.untold.apply(&record.event);

        match &record.event {
            Event::SessionStarted { mode, model, checks, workspace, .. } => {
                self.follow_workspace(workspace);
                self.opened_at = self.seq;
                self.given_checks.clone_from(checks);
                self.set_mode(*mode);
                self.model.clone_from(model);
            }
            Event::ModeChanged { mode } => self.set_mode(*mode),
            Event::ModelChanged { model, .. } => self.model.clone_from(model),
            Event::ContextStarted { system, tools, instructions } => {
                self.prefix = Some(Arc::new(Prefix::new(system.clone(), tools.clone(), self.model.clone())));
                self.instructions.clone_from(instructions);
            }
            Event::TurnStarted { task } => {
                self.turn = Some(Turn::new(self.seq, record.at.unwrap_or_default(), task.clone()));
                let (mode, contract, todos) = (self.mode, self.contract.clone(), self.todos.clone());
                self.marks.push(Mark { turn: self.seq, title: turn::title(task), mode, contract, todos });
            }
            Event::MessageQueued { text, images } => self.queued.push_back((text.clone(), images.clone())),
            Event::QueuedMessageDropped => _ = self.queued.pop_front(),
            Event::SkillStarted { rules, deny_rules, own_model } => {
                let skill = self.skill.get_or_insert_default();
                skill.rules.extend_from_slice(rules);
                skill.deny_rules.extend_from_slice(deny_rules);
                skill.own_model = skill.own_model.take().or_else(|| own_model.clone());
            }
            Event::SkillEnded => self.skill = None,
            Event::SandboxOpened { port, env_file, host } => {
                self.openings.extend(host.iter().filter_map(|host| host.parse().ok()).map(Hole::Host));
                self.openings.extend(port.map(Hole::Port).into_iter().chain(env_file.clone().map(Hole::EnvFile)));
            }
            Event::UserMessage { text, context, seen, was_queued, .. } => {
                if *was_queued {
                    self.queued.pop_front();
                }
                self.note_seen(seen);
                if self.turn.as_mut().is_none_or(|turn| !std::mem::replace(&mut turn.has_message, true)) {
                    self.named.clear();
                }
                named_files::note(&mut self.named, text);
                (self.latest_message, self.latest_context) = (text.clone(), context.clone());
                if let Some(mark) = self.marks.last_mut().filter(|mark| mark.title.is_empty()) {
                    mark.title = first_line(text, TURN_TITLE_CHARS);
                }
            }
            Event::ToolFinished { seen, .. } => self.note_seen(seen),
            Event::FilesNoted { hashes } => self.left_as.extend(hashes.clone()),
            Event::TurnFinished { outcome, .. } => self.finish_turn(*outcome, record.at.unwrap_or_default()),
            Event::Rewound { to } => self.rewind(*to),
            Event::ModelUsed { usage, .. } => self.usage += *usage,
            Event::PlanProposed { plan, .. } => {
                self.proposal_is_saved &= self.proposal.as_ref() == Some(plan);
                self.proposal = Some(plan.clone());
            }
            Event::Reminder { text } if *text == prompt::reminder(prompt::PLAN_IS_GONE) => {
                self.proposal_is_saved = false
            }
            Event::PlanSaved { .. } => self.proposal_is_saved = true,
            Event::PlanResolved { by, response, .. } if response.approved => self.approve(*by, response),
            Event::PlanResolved { by, response, .. } => {
                self.discussed = self.plan_discussed_in(response);
                self.proposal_is_saved &= *by != Resolver::Person;
            }
            Event::ScopeAmended { patterns } => self.amend(|contract| contract.amendments.extend_from_slice(patterns)),
            Event::CheckFinished { command, phase: CheckPhase::Before, .. }
                if !self.inquiry.as_ref().is_some_and(Inquiry::is_open_plan) =>
            {
                self.note_baseline(command);
            }
            Event::FindingsReturned { .. } => {
                let findings = self.turn.as_ref().map(|turn| turn.proof.findings()).unwrap_or_default();
                self.amend(|contract| contract.findings_heard = findings);
            }
            Event::DraftOpened { draft_id, .. } => self.enter_draft(draft_id),
            Event::DraftApplied { .. } | Event::DraftDropped { .. } => {
                (self.draft, self.believes_in_draft) = (None, false)
            }
            Event::Reminder { text } if *text == prompt::reminder(prompt::DRAFT_SET_ASIDE) => {
                self.believes_in_draft = false
            }
            Event::Reminder { text } if *text == prompt::reminder(prompt::DRAFT_GONE) => {
                (self.draft, self.believes_in_draft) = (None, false)
            }
            Event::ChallengeWritten(challenge) => self.challenge = Some(challenge.clone()),
            Event::Receipt(receipt) => self.note_receipt(receipt),
            Event::PlanExtended => self.amend(Contract::extend),
            Event::PlanEnded => self.amend(Contract::end),
            Event::TodosChanged { todos } => self.todos.clone_from(todos),
            Event::RulesAdded { rules } => self.rules.extend_from_slice(rules),
            Event::DirectoryGranted { path, writable } => self.directories.push((path.clone(), *writable)),
            _ => {}
        }
    }

    fn apply_to_history(&mut self, event: &Event) {
        match event {
            Event::UserMessage { text, images, context, .. } => {
                let text = if context.is_empty() { text.clone() } else { format!("{text}\n\n{context}") };
                self.history.say(Message::User { text, images: images.clone() });
                self.knows_mode = false;
            }
            Event::Reminder { text } => {
                self.history.say(Message::user(text));
                self.knows_mode |= *text == prompt::mode_reminder(self.mode);
            }
            Event::AssistantMessage { model, parts } => self.history.reply(model, parts),
            Event::ToolFinished { call_id, is_error, output, images, .. } => {
                self.history.answer(call_id, output, *is_error, images);
            }
            Event::ModelUsed { agent, usage, .. } if agent == MAIN_AGENT => self.history.measured(usage.input_tokens),
            Event::TurnStarted { .. } => self.history.start_turn(),
            Event::ContextReset { messages, .. } => {
                self.history.replace(messages.clone());
                (self.knows_mode, self.wants_fresh_context) = (false, false);
            }
            _ => {}
        }
    }

    fn enter_draft(&mut self, id: &str) {
        self.believes_in_draft = true;
        let is_the_same = self.draft.replace(id.to_owned()).is_some_and(|earlier| earlier == id);
        if let Some(turn) = self.turn.as_mut().filter(|_| is_the_same) {
            turn.baselines.extend(std::mem::take(&mut self.draft_baselines));
        }
    }

    fn set_mode(&mut self, mode: Mode) {
        self.knows_mode &= self.mode == mode;
        self.mode = mode;
    }

    fn amend(&mut self, change: impl FnOnce(&mut Contract)) {
        if let Some(contract) = &mut self.contract {
            change(Arc::make_mut(contract));
        }
    }

    /// The files that the model knows move with their folder.
    fn follow_workspace(&mut self, now: &Path) {
        let Some(earlier) = self.workspace.replace(now.to_owned()).filter(|earlier| earlier != now) else { return };
        let moved = |(path, hash): (String, String)| match Path::new(&path).strip_prefix(&earlier) {
            Ok(inside) => (now.join(inside).to_string_lossy().into_owned(), hash),
            Err(_) => (path, hash),
        };
        self.left_as = std::mem::take(&mut self.left_as).into_iter().map(moved).collect();
    }

    fn note_seen(&mut self, hashes: &BTreeMap<String, String>) {
        self.seen.extend(hashes.clone());
        self.left_as.extend(hashes.clone());
    }

    fn note_baseline(&mut self, command: &str) {
        let Some(run) = self.turn.as_ref().and_then(|turn| turn.baselines.get(command).cloned()) else { return };
        self.untold.baselines.insert(command.to_owned(), run.clone());
        if self.was_approved_this_turn() {
            self.amend(|contract| _ = contract.baselines.insert(command.to_owned(), run));
        }
    }

    /// A card that is refused without a word is dropped. Only the main agent answers questions.
    fn plan_discussed_in(&self, response: &PlanResponse) -> Option<Plan> {
        let Subject::Plan { plan, .. } = &self.inquiry.as_ref()?.subject else { return None };
        let has_words = response.feedback.as_ref().is_some_and(|text| !text.trim().is_empty());
        let says_something = has_words || !response.comments.is_empty() || response.plan.is_some();
        (says_something && self.turn.as_ref()?.task == Task::Chat)
            .then(|| response.plan.as_ref().unwrap_or(plan).clone())
    }

    /// One event both puts the plan in force and switches the mode, so a crash cannot part the two.
    fn approve(&mut self, by: Resolver, response: &PlanResponse) {
        let Some(Inquiry { subject: Subject::Plan { plan, call_id, .. }, .. }) = &self.inquiry else { return };
        if let Some(turn) = &mut self.turn {
            turn.approval_is_untold = call_id.is_none();
            self.untold.baselines = turn.baselines.clone();
        }
        let is_init = self.turn.as_ref().is_some_and(|turn| turn.task == Task::Init);
        let is_applied = self.turn.as_ref().is_some_and(|turn| matches!(turn.task, Task::Apply { .. }));
        let approved = response.plan.as_ref().unwrap_or(plan);
        let earlier = self.contract.as_ref().filter(|_| approved.target_files.is_empty());
        self.contract = Some(Arc::new(Contract {
            plan: approved.clone(),
            set_aside: earlier.and_then(Contract::kept_through_a_chore),
            chores_checks: Vec::new(),
            turn: self.turn.as_ref().map_or(self.seq, |turn| turn.seq),
            standing: Standing::Open,
            is_followed_up: false,
            last_receipt: None,
            waivers: response.waivers.clone(),
            amendments: Vec::new(),
            baselines: self.turn.as_ref().map(|turn| turn.baselines.clone()).unwrap_or_default(),
            is_instructions: is_init || plan.title == INSTRUCTIONS_TITLE,
            owes_checks: true,
            checks_failed: false,
            is_unread: by == Resolver::Flag && !is_applied,
            findings_heard: Vec::new(),
            tally: Tally::default(),
        }));
        self.set_mode(response.mode.unwrap_or(Mode::Build));
        (self.wants_fresh_context, self.proposal, self.discussed) = (response.fresh_context, None, None);
        self.proposal_is_saved = false;
    }

    fn note_receipt(&mut self, receipt: &Receipt) {
        // Work that was done without the saved plan replaces it.
        self.proposal_is_saved &= receipt.files.is_empty() || self.turn.as_ref().is_some_and(|turn| turn.plan_saved);
        let latest = self.marks.last().map_or(0, |mark| mark.turn);
        let mut first = latest;
        if receipt.title.is_some() {
            self.amend(|contract| {
                let earlier = contract.last_receipt.replace((latest, Arc::new(receipt.clone())));
                first = earlier.filter(|_| receipt.news.is_some()).map_or(contract.turn, |(turn, _)| turn + 1);
                contract.standing = Standing::Open;
            });
        }
        self.receipts.insert(self.seq, first..=latest);
    }

    fn finish_turn(&mut self, outcome: Outcome, at: i64) {
        let Some(turn) = self.turn.take() else { return };
        if turn.drafting.is_apart() {
            self.draft_baselines.clone_from(&turn.baselines);
        }
        let is_concluded = outcome == Outcome::Done && !turn.is_aside();
        if is_concluded {
            self.discussed = None;
        }
        if self.contract_in_force().is_some() {
            self.amend(|contract| {
                contract.tally += turn.tally_at(at);
                contract.close_turn(outcome, turn.has_receipt);
            });
            let finished_chore = self.contract.as_ref().filter(|contract| contract.standing == Standing::Ended);
            if let Some(earlier) = finished_chore.and_then(|chore| chore.set_aside.clone()) {
                self.contract = Some(earlier);
            }
            self.untold.standing = self.contract.as_ref().map(|contract| contract.standing);
        }
        if is_concluded && self.contract.as_ref().is_some_and(|contract| contract.standing == Standing::Ended) {
            self.amend(|contract| contract.amendments.clear());
        }
    }

    fn rewind(&mut self, to: u64) {
        let kept = self.marks.partition_point(|mark| mark.turn < to);
        let Some(mark) = self.marks.drain(kept..).next() else { return };
        // The approval that opened the present mode is gone.
        if self.contract.as_ref().is_some_and(|contract| contract.turn >= to) {
            self.set_mode(mark.mode);
        }
        (self.contract, self.todos, self.proposal, self.discussed) = (mark.contract, mark.todos, None, None);
        self.proposal_is_saved = false;
    }
}
