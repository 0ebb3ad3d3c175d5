//! Tool calls: live while they run, one quiet line afterwards, and the rest kept for Ctrl+O.

use std::time::Instant;

use serde_json::Value;
use signoff_protocol::{Decision, FileDiff, MAIN_AGENT, Question, Source, first_line};

use super::tail::keep_tail;
use super::{Last, Transcript};
use crate::text::style::{BAD, BOLD, CAUTION, DIM, PLAIN};
use crate::text::{Line, marked, marked_prose, verbatim};
use crate::view;

/// How many calls can still be expanded. Each holds no more than the model was told.
const MAX_DETAILS: usize = 100;
/// An edit shows this much of its diff unasked.
const DIFF_LINES: usize = 12;
pub const TAIL_LINES: usize = 5;
/// Of the reason for a failure: about five rows.
const REASON_CHARACTERS: usize = 400;
/// What the model is told of a command that succeeded and printed nothing.
const SILENT_SUCCESS: &str = "[Exit code 0]";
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
    body: Vec<Line>,
}

impl Detail {
    pub fn text(title: &str, text: &str) -> Self {
        Self::lines(title, verbatim(text, PLAIN).collect())
    }

    pub fn lines(title: &str, body: Vec<Line>) -> Self {
        Self { title: title.to_owned(), body }
    }

    pub fn view(self) -> Vec<Line> {
        [vec![Line::new(&self.title, BOLD).verbatim()], self.body].concat()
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

    /// What a shell is given to run.
    fn command(&self) -> Option<&str> {
        self.arguments["command"].as_str().filter(|_| self.tool == "run_shell")
    }

    fn agent(&self) -> String {
        if self.agent == MAIN_AGENT || self.agent == "user" { String::new() } else { format!("{}: ", self.agent) }
    }

    fn line(&self, mark: Line) -> Line {
        mark.and(self.agent(), DIM).and(&self.summary, DIM).clipped()
    }

    /// A command is shown whole, under the model's account of it, unless a question has just shown both.
    fn heading(&self, mark: Line) -> Vec<Line> {
        let Some(command) = self.command().filter(|_| !self.was_asked) else { return vec![self.line(mark)] };
        let mark = mark.margin().and(self.agent(), DIM);
        let description = self.arguments["description"].as_str().map(str::trim).filter(|text| !text.is_empty());
        let Some(description) = description else { return marked(mark, &self.summary, DIM) };
        let is_background = self.arguments["run_in_background"] == true;
        let heading = mark.and(description, DIM).and(if is_background { ", in the background" } else { "" }, DIM);
        [vec![heading], marked(Line::new("  $ ", DIM), command, PLAIN)].concat()
    }

    pub fn live(&self) -> Vec<Line> {
        let Some(started) = self.started.filter(|_| !SHOWN_OTHERWISE.contains(&&*self.tool)) else { return Vec::new() };
        let mut lines = self.heading(view::spinner(started.elapsed()));
        lines.truncate(TAIL_LINES);
        lines.extend(view::tail(&self.output, TAIL_LINES));
        lines
    }

    fn finished(&self, is_error: bool, output: &str, diff: Option<&FileDiff>) -> Vec<Line> {
        let under = |mark: &str, style, lines: Vec<Line>| [self.heading(Line::new(mark, style)), lines].concat();
        let why = |text: &str| marked_prose(Line::new("  ", PLAIN), text, DIM);
        match (&self.refusal, diff) {
            (Some((Source::User, _)), _) => Vec::new(),
            (Some((_, reason)), _) => under("⊘ ", CAUTION, why(reason)),
            _ if self.was_asked && SHOWN_OTHERWISE.contains(&&*self.tool) => Vec::new(),
            _ if is_error && self.command().is_some() => under("✗ ", BAD, view::tail(output, TAIL_LINES)),
            _ if is_error && self.tool == "propose_plan" && output.contains("\n- ") => {
                let faults = output.lines().filter_map(|line| line.strip_prefix("- "));
                under("✗ ", BAD, faults.flat_map(|fault| marked_prose(Line::new("  - ", DIM), fault, DIM)).collect())
            }
            _ if is_error => under("✗ ", BAD, why(&first_line(output, REASON_CHARACTERS))),
            _ if SHOWN_OTHERWISE.contains(&&*self.tool) => Vec::new(),
            _ if self.command().is_some() && output != SILENT_SUCCESS => {
                under("• ", DIM, view::excerpt(output, TAIL_LINES))
            }
            (None, None) => under("• ", DIM, Vec::new()),
            (None, Some(diff)) => {
                let counts = view::diff::counts(diff.lines_added, diff.lines_removed);
                let hunks = if self.was_asked { Vec::new() } else { view::diff::hunks(diff) };
                let shown = view::diff::shortened(hunks, DIFF_LINES).into_iter().map(Line::clipped);
                std::iter::once(self.line(Line::new("• ", DIM)).then(counts)).chain(shown).collect()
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
        let command = call.command().map(|command| format!("$ {command}\n")).unwrap_or_default();
        self.keep(match diff {
            Some(diff) => Detail::lines(&call.summary, view::diff::hunks(diff)),
            None => Detail::text(&call.summary, &(command + output)),
        });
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
