//! Tool calls: live while they run, one quiet line afterwards, and the rest kept for Ctrl+O.

use std::time::Instant;

use serde_json::Value;
use signoff_protocol::{Decision, FileDiff, MAIN_AGENT, Question, Source, first_line};

use super::live::keep_tail;
use super::{Last, Transcript};
use crate::text::style::{BAD, BOLD, CAUTION, DIM, PLAIN};
use crate::text::{Line, verbatim};
use crate::view;

/// How many calls can still be expanded. Each holds no more than the model was told.
const MAX_DETAILS: usize = 100;
/// An edit shows this much of its diff unasked.
const DIFF_LINES: usize = 12;
pub const TAIL_LINES: usize = 5;
/// Of the reason for a failure: about two rows.
const REASON_CHARACTERS: usize = 200;
/// These show as the todo list, the plan card and a question.
const SHOWN_OTHERWISE: [&str; 3] = ["todo_write", "propose_plan", "ask_user"];

pub struct Call {
    id: String,
    agent: String,
    tool: String,
    arguments: Value,
    summary: String,
    started: Option<Instant>,
    /// The end of its live output.
    output: String,
    refusal: Option<(Source, String)>,
    /// Whether a question has already shown what it does.
    was_asked: bool,
}

/// What a line of the transcript leaves out.
#[derive(Clone)]
pub struct Detail {
    pub title: String,
    text: String,
    diff: Option<FileDiff>,
}

impl Detail {
    pub fn text(title: &str, text: &str) -> Self {
        Self { title: title.to_owned(), text: text.to_owned(), diff: None }
    }

    pub fn lines(&self) -> Vec<Line> {
        let mut lines = vec![Line::new(&self.title, BOLD).verbatim()];
        match &self.diff {
            Some(diff) => lines.extend(view::diff::hunks(diff)),
            None => lines.extend(verbatim(&self.text, PLAIN)),
        }
        lines
    }
}

impl Call {
    pub fn new(id: &str, agent: &str, tool: &str, arguments: &Value, summary: &str) -> Self {
        Self {
            id: id.to_owned(),
            agent: agent.to_owned(),
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            summary: summary.to_owned(),
            started: None,
            output: String::new(),
            refusal: None,
            was_asked: false,
        }
    }

    fn line(&self, mark: Line) -> Line {
        let agent = if self.agent == MAIN_AGENT { String::new() } else { format!("{}: ", self.agent) };
        mark.and(agent, DIM).and(&self.summary, DIM).clipped()
    }

    pub fn live(&self) -> Vec<Line> {
        let Some(started) = self.started.filter(|_| !SHOWN_OTHERWISE.contains(&&*self.tool)) else { return Vec::new() };
        let mut lines = vec![self.line(view::spinner(started.elapsed()))];
        lines.extend(view::tail(&self.output, TAIL_LINES));
        lines
    }

    fn finished(&self, is_error: bool, output: &str, diff: Option<&FileDiff>) -> Vec<Line> {
        let why = |text: &str| Line::new("  ", PLAIN).margin().and(first_line(text, REASON_CHARACTERS), DIM);
        match (&self.refusal, diff) {
            (Some((Source::User, _)), _) => Vec::new(),
            (Some((_, reason)), _) => vec![self.line(Line::new("⊘ ", CAUTION)), why(reason)],
            _ if self.was_asked && SHOWN_OTHERWISE.contains(&&*self.tool) => Vec::new(),
            _ if is_error && self.tool == "run_shell" => {
                [vec![self.line(Line::new("✗ ", BAD))], view::tail(output, TAIL_LINES)].concat()
            }
            _ if is_error => vec![self.line(Line::new("✗ ", BAD)), why(output)],
            _ if SHOWN_OTHERWISE.contains(&&*self.tool) => Vec::new(),
            (None, None) => vec![self.line(Line::new("• ", DIM))],
            (None, Some(diff)) => {
                let counts = view::diff::counts(diff.lines_added, diff.lines_removed);
                let hunks = if self.was_asked { Vec::new() } else { view::diff::hunks(diff) };
                let hidden = hunks.len().saturating_sub(DIFF_LINES);
                let more = (hidden > 0).then(|| Line::new(format!("      … {hidden} more; ctrl+o shows all"), DIM));
                let shown = hunks.into_iter().take(DIFF_LINES).map(Line::clipped);
                std::iter::once(self.line(Line::new("• ", DIM)).then(counts)).chain(shown).chain(more).collect()
            }
        }
    }
}

impl Transcript {
    /// Newest first.
    pub fn details(&self) -> impl Iterator<Item = &Detail> {
        self.details.iter()
    }

    pub(super) fn keep(&mut self, detail: Detail) {
        self.details.push_front(detail);
        self.details.truncate(MAX_DETAILS);
    }

    fn call(&mut self, id: &str) -> Option<&mut Call> {
        self.calls.iter_mut().find(|call| call.id == id)
    }

    pub(super) fn decide(&mut self, id: &str, decision: Decision, source: Source, reason: &str) {
        if let Some(call) = self.call(id).filter(|_| decision != Decision::Allow) {
            call.refusal = Some((source, reason.to_owned()));
        }
    }

    pub(super) fn start_call(&mut self, id: &str) {
        if let Some(call) = self.call(id) {
            call.started = Some(Instant::now());
        }
    }

    pub(super) fn show_output(&mut self, id: &str, text: &str) {
        if let Some(call) = self.call(id) {
            keep_tail(&mut call.output, text);
        } else if let Some(turn) = &mut self.turn {
            keep_tail(&mut turn.check_output, text);
        }
    }

    pub(super) fn finish_call(&mut self, id: &str, is_error: bool, output: &str, diff: Option<&FileDiff>) {
        let Some(index) = self.calls.iter().position(|call| call.id == id) else { return };
        let call = self.calls.remove(index);
        if self.turn.as_ref().is_some_and(|turn| turn.is_users_command) {
            return self.print_as(Last::Step, verbatim(output, PLAIN));
        }
        self.print_as(Last::Step, call.finished(is_error, output, diff));
        let command = call.arguments["command"].as_str().map(|command| format!("$ {command}\n")).unwrap_or_default();
        self.keep(Detail { title: call.summary, text: command + output, diff: diff.cloned() });
    }

    pub(super) fn ask(&mut self, request_id: &str, question: &Question) {
        // A resumed session raises its open question again.
        if self.question.replace(request_id.to_owned()).as_deref() == Some(request_id) {
            return;
        }
        let call_id = match question {
            Question::Tool { call_id, .. }
            | Question::Question { call_id, .. }
            | Question::Amendment { call_id: Some(call_id), .. } => call_id.as_str(),
            _ => "",
        };
        let arguments = self.mark_as_asked(call_id);
        self.print(view::question::card(question, arguments.as_ref(), self.width));
    }

    /// Gives the call's arguments.
    pub(super) fn mark_as_asked(&mut self, id: &str) -> Option<Value> {
        let call = self.call(id)?;
        call.was_asked = true;
        Some(call.arguments.clone())
    }
}
