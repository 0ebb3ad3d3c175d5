//! The part of the transcript that is still changing, and what the turn is waiting for.

use std::time::{Duration, Instant};

use signoff_protocol::{DraftChoice, Event, Task, TodoStatus, first_line};

use super::calls::{Call, TAIL_LINES};
use super::card::Card;
use super::{Last, Transcript};
use crate::text::Line;
use crate::text::style::{CAUTION, DIM};
use crate::view::{self, Wait};
use crate::widget::MARKER;

const TODO_ROWS: usize = 6;
const WAITING_FOR_MODEL: &str = "Waiting for the model";

pub struct Turn {
    pub started: Instant,
    /// What it is waiting for now, with a clock of its own.
    wait: Wait,
    pub is_users_command: bool,
    pub check_output: String,
    /// A check or an experiment is running.
    can_skip: bool,
    retry: Option<Retry>,
}

struct Retry {
    at: Instant,
    attempt: u32,
    of: u32,
    reason: String,
}

impl Turn {
    pub fn new(task: &Task) -> Self {
        let is_users_command = matches!(task, Task::Shell { .. });
        Self {
            started: Instant::now(),
            wait: Wait::new(WAITING_FOR_MODEL),
            is_users_command,
            check_output: String::new(),
            can_skip: false,
            retry: None,
        }
    }

    pub fn apply(&mut self, event: &Event) {
        let label = match event {
            Event::Retrying { attempt, of, delay_ms, reason } => {
                let at = Instant::now() + Duration::from_millis(*delay_ms);
                self.retry = Some(Retry { at, attempt: *attempt, of: *of, reason: reason.clone() });
                return;
            }
            Event::Activity { text } | Event::ProofProgress { text, .. } => text.clone(),
            Event::ProofStarted => "Proving the change".into(),
            Event::ReasoningDelta { .. } => "Thinking".into(),
            Event::TextDelta { .. } => "Writing".into(),
            Event::ToolStarted { .. } => "Working".into(),
            Event::CheckStarted { command, .. } => format!("Checking {}", first_line(command, 60)),
            Event::ToolFinished { .. }
            | Event::CheckFinished { .. }
            | Event::ProofFinished { .. }
            | Event::ContextReset { .. }
            | Event::PlanResolved { .. } => WAITING_FOR_MODEL.into(),
            Event::ApprovalResolved { .. } => self.wait.label.clone(),
            Event::DraftResolved { response, .. } if response.choice == DraftChoice::Apply => {
                "Applying the draft".into()
            }
            Event::DraftResolved { .. } => WAITING_FOR_MODEL.into(),
            _ => return,
        };
        if label != self.wait.label || event.ends_request() {
            self.wait = Wait::new(label);
        }
        match event {
            Event::CheckStarted { .. } | Event::ProofStarted => self.can_skip = true,
            Event::CheckFinished { .. } | Event::ProofFinished { .. } => self.can_skip = false,
            _ => {}
        }
        self.retry = None;
        self.check_output.clear();
    }

    fn lines(&self) -> Vec<Line> {
        let skip = if self.can_skip { " · ctrl+t skips" } else { "" };
        let mut lines = vec![self.wait.line().and(skip, DIM).and(" · esc interrupts", DIM)];
        if let Some(Retry { at, attempt, of, reason }) = &self.retry {
            let when = match at.saturating_duration_since(Instant::now()).as_secs_f64().ceil() as u64 {
                0 => "now".to_owned(),
                seconds => format!("in {}", view::duration(seconds)),
            };
            let countdown = format!("Trying again {when} ({attempt} of {of}): ");
            lines.push(Line::new("  ", DIM).margin().and(countdown, CAUTION).and(first_line(reason, 160), DIM));
        }
        lines.extend(view::tail(&self.check_output, TAIL_LINES));
        lines
    }
}

impl Transcript {
    /// Whether anything on screen moves by itself. Nothing does while a person is being asked.
    pub fn is_animated(&self) -> bool {
        self.turn.is_some() && self.card.is_none() && self.question.is_none()
    }

    pub fn live(&self) -> Vec<Line> {
        let Some(turn) = self.turn.as_ref().filter(|_| self.is_animated()) else {
            let checks = self.card.iter().flat_map(Card::checks);
            return checks
                .chain(self.queued_lines("queued until you answer").filter(|_| self.turn.is_some()))
                .collect();
        };
        let mut lines = Vec::new();
        let calls = self.calls.iter().flat_map(Call::live).collect();
        for (kind, part) in [(Last::Reply, self.reply.markdown.preview(self.width)), (Last::Step, calls)] {
            if part.first().is_some_and(|first| !first.is_blank() && self.needs_gap(kind)) {
                lines.push(Line::default());
            }
            lines.extend(part);
        }
        lines.push(Line::default());
        lines.extend(turn.lines());
        lines.extend(view::tail(&self.reply.thought, 2));
        lines.extend(self.todo_lines());
        lines.extend(self.queued_lines("queued"));
        lines
    }

    fn queued_lines(&self, label: &str) -> impl Iterator<Item = Line> {
        let line = move |text: &str| Line::new(format!("  {label} {MARKER}{}", first_line(text, 200)), DIM).clipped();
        self.queue.waiting.iter().map(move |message| line(&message.text))
    }

    /// The items around the one in hand.
    fn todo_lines(&self) -> Vec<Line> {
        let done = self.todos.iter().take_while(|todo| todo.status == TodoStatus::Completed).count();
        let first = done.saturating_sub(1).min(self.todos.len().saturating_sub(TODO_ROWS));
        let mut lines: Vec<_> = self.todos[first..].iter().take(TODO_ROWS).map(view::reports::todo).collect();
        if self.todos.len() > TODO_ROWS {
            lines.push(Line::new(format!("    {done} of {} done", self.todos.len()), DIM));
        }
        lines
    }
}

#[cfg(test)]
mod tests {
    use signoff_protocol::CheckPhase;

    use super::*;

    #[test]
    fn each_wait_has_its_own_clock() {
        let mut turn = Turn::new(&Task::Chat);
        let an_hour_ago = turn.started.checked_sub(Duration::from_secs(3600)).unwrap_or(turn.started);
        (turn.started, turn.wait.since) = (an_hour_ago, an_hour_ago);
        let before_the_check = Instant::now();
        turn.apply(&Event::CheckStarted { command: "make test".into(), phase: CheckPhase::After, revision: None });
        assert_eq!((turn.wait.label.as_str(), turn.started), ("Checking make test", an_hour_ago));
        assert!(turn.wait.since >= before_the_check);
    }
}
