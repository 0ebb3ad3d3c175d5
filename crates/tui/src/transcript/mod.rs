//! The conversation, as a fold over events. Lines that can no longer change are handed over once, for the scrollback.

mod calls;
mod card;
mod draft;
mod live;
mod queue;
mod reply;
mod tail;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::Duration;

use signoff_protocol::{
    CheckPhase, DraftCard, Event, Level, Outcome, Receipt, ResetCause, Task, Todo, counted, findings_returned,
    patterns_in_words,
};

pub use calls::Detail;
pub use queue::Message;

use crate::text::style::DIM;
use crate::text::{Line, marked_prose};
use crate::view;
use calls::Call;
use card::Card;
use live::Turn;
use queue::Queue;
use reply::Reply;

#[derive(Default)]
pub struct Transcript {
    pub width: usize,
    /// Where links to files lead.
    pub workspace: PathBuf,
    pub queue: Queue,
    finished: Vec<Line>,
    last: Last,
    has_turns: bool,
    turn: Option<Turn>,
    reply: Reply,
    calls: Vec<Call>,
    details: VecDeque<Detail>,
    todos: Vec<Todo>,
    card: Option<Card>,
    /// The card that was last answered in words, to show what the next one changes.
    answered_card: Option<Card>,
    /// The id of the question or the draft's card that waits for an answer.
    question: Option<String>,
    /// The last one that this turn has shown.
    draft_card: Option<Box<DraftCard>>,
    /// It waits for the end of its turn, which decides how much of it is shown.
    receipt: Option<Box<Receipt>>,
}

/// What was printed last, which decides whether a blank line comes next.
#[derive(Default, Clone, Copy, PartialEq, Eq)]
enum Last {
    #[default]
    Nothing,
    Block,
    Step,
    Reply,
}

impl Transcript {
    pub fn new(width: usize) -> Self {
        Self { width, ..Self::default() }
    }

    /// An empty transcript that prints below `earlier`.
    pub fn following(earlier: &mut Self) -> Self {
        Self { finished: earlier.take_finished(), last: Last::Block, ..Self::new(earlier.width) }
    }

    pub fn take_finished(&mut self) -> Vec<Line> {
        std::mem::take(&mut self.finished)
    }

    pub fn has_turns(&self) -> bool {
        self.has_turns
    }

    /// How long the running turn has taken; None between turns.
    pub fn turn_time(&self) -> Option<Duration> {
        self.turn.as_ref().map(|turn| turn.started.elapsed())
    }

    pub fn print(&mut self, lines: impl IntoIterator<Item = Line>) {
        self.print_as(Last::Block, lines);
    }

    fn print_as(&mut self, kind: Last, lines: impl IntoIterator<Item = Line>) {
        let mut lines = lines.into_iter().peekable();
        let Some(first) = lines.peek() else { return };
        if self.needs_gap(kind) && !first.is_blank() {
            self.finished.push(Line::default());
        }
        self.finished.extend(lines);
        self.last = kind;
    }

    fn needs_gap(&self, next: Last) -> bool {
        self.last != Last::Nothing && (next == Last::Block || next != self.last)
    }

    fn print_step(&mut self, text: &str) {
        self.print_as(Last::Step, marked_prose(Line::new("• ", DIM), text, DIM));
    }

    pub fn apply(&mut self, event: &Event) {
        if let Some(turn) = &mut self.turn {
            turn.apply(event);
        }
        self.queue.apply(event);
        if !matches!(event, Event::TurnFinished { .. } | Event::QueuedMessageDropped) {
            self.print_receipt();
        }
        match event {
            Event::SessionStarted { workspace, .. } => self.workspace.clone_from(workspace),
            Event::TurnStarted { task } => self.start_turn(task),
            Event::TurnFinished { outcome, .. } => self.finish_turn(*outcome),
            Event::UserMessage { text, images, .. } => {
                self.print(view::said(text));
                if !images.is_empty() {
                    self.finished.push(Line::new(format!("  {} attached", counted(images.len(), "image")), DIM));
                }
            }
            Event::TextDelta { text } => self.stream(text),
            Event::ReasoningDelta { text } => self.reply.think(text),
            Event::TextDiscarded => self.discard_reply(),
            Event::AssistantMessage { parts, .. } => self.complete_reply(parts),

            Event::ToolProposed { call_id, agent, tool, arguments, summary } => {
                self.calls.push(Call::new(call_id, agent, tool, arguments, summary));
            }
            Event::ToolDecided { call_id, decision, source, reason } => {
                self.decide(call_id, *decision, *source, reason)
            }
            Event::ToolStarted { call_id } => self.start_call(call_id),
            Event::ToolOutput { call_id, text } => self.show_output(call_id, text),
            Event::ToolFinished { call_id, is_error, output, diff, .. } => {
                self.finish_call(call_id, *is_error, output, diff.as_ref());
            }

            Event::ApprovalRequested { request_id, question } => self.ask(request_id, question),
            Event::ApprovalResolved { by, response, .. } => {
                self.question = None;
                self.print_as(Last::Step, view::question::resolution(*by, response));
            }
            Event::PlanProposed { request_id, plan, findings, call_id } => {
                self.mark_as_asked(call_id.as_deref().unwrap_or_default());
                self.propose(request_id, plan, findings);
            }
            Event::PlanResolved { by, response, .. } => self.resolve_plan(*by, response),
            Event::CheckStarted { command, phase, .. } => self.start_check(command, *phase),
            Event::CheckFinished { command, phase: CheckPhase::Before, exit_code, output, unwritten, .. } => {
                self.finish_baseline(command, *exit_code, unwritten.as_deref(), output);
            }
            Event::CheckFinished { command, exit_code, output, .. } => self.finish_check(command, *exit_code, output),
            Event::Receipt(receipt) => self.receipt = Some(Box::new(receipt.clone())),
            Event::TodosChanged { todos } => self.todos.clone_from(todos),
            _ => self.remark(event),
        }
    }

    /// The events that only leave a line or two.
    fn remark(&mut self, event: &Event) {
        match event {
            Event::Notice { level: Level::Info, text } => self.print_step(text),
            Event::Notice { level: Level::Warning, text } => self.print(view::warning(text)),
            Event::Error { message, recovered, response_text, .. } => {
                self.end_reply();
                self.print(if *recovered { view::warning(message) } else { view::error(message) });
                if let Some(text) = response_text {
                    self.keep(Detail::text("The reply that failed", text));
                }
            }
            Event::ContextReset { cause: ResetCause::Compaction, .. } => self.print_step("Compacted the conversation"),
            Event::Rewound { .. } => {
                self.todos.clear();
                self.print(view::note("Rewound. The model has forgotten that turn and all after it."));
            }
            Event::ModelChanged { model, .. } => self.print_step(&format!("The model is now {model}")),
            Event::PlanSaved { path } => self.print_step(&format!("Saved the plan as {}", path.display())),
            Event::ScopeAmended { patterns } => {
                self.print_step(&format!("Added to the plan: {}", patterns_in_words(patterns)))
            }
            Event::RulesAdded { rules } => self.print_step(&format!("Now allowed: {}", rules.join(", "))),
            Event::RepairStarted { round, of } => self.print_step(&format!("Repair round {round} of {of}")),
            Event::FindingsReturned { count } => self.print_step(&findings_returned(*count)),
            Event::ChangesPutBack { paths, saved_in } => {
                self.print_step(&format!("Put back {}. A copy is in {}", paths.join(", "), saved_in.display()));
            }
            Event::Undone { restored, conflicts, redo } => self.print(view::undo::done(restored, conflicts, *redo)),
            _ => self.apply_to_draft(event),
        }
    }

    fn start_turn(&mut self, task: &Task) {
        self.settle();
        self.has_turns = true;
        self.turn = Some(Turn::new(task));
        match task {
            Task::Shell { command } => self.print(view::said(&format!("!{command}"))),
            Task::Apply { plan, .. } => self.print(view::plan::card(plan, None, &[], self.width)),
            Task::Chat | Task::Architect | Task::Compact { .. } | Task::Init | Task::Check => {}
            Task::Draft { .. } | Task::KeepTests => {}
        }
    }

    fn print_receipt(&mut self) {
        if let Some(receipt) = self.receipt.take() {
            self.print(view::receipt::card(&receipt, &self.workspace, self.width));
        }
    }

    fn finish_turn(&mut self, outcome: Outcome) {
        if let Some(receipt) = self.receipt.take_if(|_| outcome == Outcome::Interrupted) {
            self.print(view::receipt::short(&receipt, self.width));
            self.keep(Detail::lines("The receipt", view::receipt::card(&receipt, &self.workspace, self.width)));
        }
        self.settle();
        self.todos.retain(|_| outcome != Outcome::Done);
        match outcome {
            Outcome::Interrupted => self.print(view::note("Interrupted. Say what to do instead, or /continue.")),
            Outcome::LimitReached => self.print(view::note("/continue goes on from here.")),
            _ => {}
        }
    }

    /// Prints whatever is still live as it stands.
    pub fn settle(&mut self) {
        self.end_reply();
        self.close_card();
        self.print_receipt();
        self.calls.clear();
        self.draft_card = None;
        self.question = None;
        self.turn = None;
    }

    /// Call after replaying a log, which may stop in the middle of a turn.
    pub fn resume(&mut self, running: bool) {
        // They were handed back when that happened.
        self.queue.returned.clear();
        if running {
            self.turn.get_or_insert_with(|| Turn::new(&Task::Chat));
        } else if self.turn.is_some() {
            self.settle();
            self.print(view::note("The last turn did not finish. /continue takes it up."));
        }
    }
}
