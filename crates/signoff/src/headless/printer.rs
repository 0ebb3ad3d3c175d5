//! A turn's events as lines: results on stdout, progress on stderr, and on a terminal a spinner for every wait.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use signoff_protocol::{
    CheckPhase, Event, Level, MAIN_AGENT, ResetCause, TodoStatus, calls_of, findings_returned, first_line,
    head_and_tail, text_of,
};

use super::cards::{self, Card};
use super::{draft, receipt};
use crate::output::{self, DIM, GREEN, RED, paint};

const TICK: Duration = Duration::from_millis(100);
const MAX_REASON_CHARS: usize = 300;
/// Of a failed check's output. The log has it all.
const MAX_FAILURE_BYTES: usize = 1_500;

#[derive(Clone, PartialEq, Eq)]
pub enum Purpose {
    Run,
    /// In a pipe, the plan is printed as a plan file.
    Plan,
    /// To answer the card of a draft that this session made.
    Draft {
        session_id: String,
    },
}

pub struct Printer {
    purpose: Purpose,
    spinner: Option<ProgressBar>,
    /// Held back until there is progress, so that a failure to start is one line.
    heading: Option<String>,
    /// The answer so far, which the output limit may have split.
    answer: String,
    /// Each open call's line.
    calls: HashMap<String, String>,
    card: Option<Card>,
    workspace: PathBuf,
}

impl Printer {
    pub fn new(purpose: Purpose) -> Self {
        let spinner = io::stderr().is_terminal().then(|| {
            let style =
                ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}").expect("the template is valid");
            ProgressBar::new_spinner().with_style(style)
        });
        spinner.iter().for_each(|spinner| spinner.enable_steady_tick(TICK));
        Self {
            purpose,
            spinner,
            heading: None,
            answer: String::new(),
            calls: HashMap::new(),
            card: None,
            workspace: PathBuf::new(),
        }
    }

    pub fn show(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::SessionStarted { session_id, mode, model, sandbox, workspace, .. } => {
                self.workspace.clone_from(workspace);
                self.heading =
                    Some(paint(DIM, format!("{model}, mode {mode}, sandbox {sandbox}, session {session_id}")));
            }
            Event::TurnStarted { .. } | Event::Reminder { .. } => self.wait_for("Waiting for the model"),
            Event::TextDelta { .. } => self.wait_for("Answering"),
            Event::ReasoningDelta { .. } => self.wait_for("Thinking"),
            Event::Activity { text } | Event::ProofProgress { text, .. } if self.spinner.is_some() => {
                self.wait_for(text)
            }
            Event::Activity { text } | Event::ProofProgress { text, .. } => self.note(&paint(DIM, text))?,
            Event::Retrying { attempt, of, delay_ms, reason } => {
                let seconds = delay_ms.div_ceil(1000);
                self.note(&output::warning(&format!("{reason}; retry {attempt} of {of} in {seconds} s")))?;
            }
            Event::AssistantMessage { parts, .. } => {
                self.answer += &text_of(parts);
                if calls_of(parts).next().is_some() && !self.answer.trim().is_empty() {
                    let remark = std::mem::take(&mut self.answer);
                    self.note(&output::plain(remark.trim()))?;
                }
            }
            Event::ToolProposed { .. } | Event::ToolFinished { .. } => self.show_call(event)?,
            Event::PlanProposed { .. } | Event::PlanResolved { .. } => self.show_plan(event)?,
            Event::CheckStarted { command, .. } => {
                self.flush_answer()?;
                self.wait_for(&format!("Checking: {command}"));
            }
            Event::CheckFinished { command, phase: CheckPhase::Before, exit_code, unwritten, .. } => {
                self.show_baseline(command, cards::before(*exit_code, unwritten.as_deref()))?
            }
            Event::CheckFinished { command, exit_code, output, .. } => self.show_check(command, *exit_code, output)?,
            // Whoever applies a kept draft has seen it, and is shown the receipt.
            Event::DraftProposed { .. } if matches!(self.purpose, Purpose::Draft { .. }) => {}
            Event::DraftProposed { card, .. } => self.print(&format!("\n{}", draft::text(card)))?,
            Event::FindingsReturned { count } => self.note(&findings_returned(*count))?,
            Event::RepairStarted { round, of } => self.note(&format!("Repair round {round} of {of}"))?,
            Event::Receipt(receipt) => self.print(&format!("\n{}", receipt::text(receipt, &self.workspace)))?,
            Event::TurnFinished { .. } => self.flush_answer()?,
            // The answer that it interrupts is about to be continued.
            Event::Error { message, recovered: true, .. } => self.progress(&output::warning(message)),
            Event::Error { message, .. } => {
                self.heading = None;
                self.note(&format!("{} {}", paint(RED, "signoff:"), output::plain(message)))?;
            }
            Event::Notice { level: Level::Warning, text } => self.note(&output::warning(text))?,
            event => remark_on(event).map_or(Ok(()), |remark| self.note(&output::plain(&remark)))?,
        }
        Ok(())
    }

    fn show_call(&mut self, event: &Event) -> io::Result<()> {
        match event {
            Event::ToolProposed { call_id, agent, summary, .. } => {
                let is_own = agent == MAIN_AGENT || agent == "writer";
                self.calls
                    .insert(call_id.clone(), if is_own { summary.clone() } else { format!("{agent}: {summary}") });
                self.wait_for(summary);
            }
            Event::ToolFinished { call_id, is_error, output, diff, .. } => {
                let Some(line) = self.calls.remove(call_id).map(|line| output::one_line(&line)) else { return Ok(()) };
                let lines =
                    diff.as_ref().map(|diff| paint(DIM, format!(" +{} -{}", diff.lines_added, diff.lines_removed)));
                self.note(&match is_error {
                    true => format!("{} {line}\n  {}", paint(RED, "✗"), paint(DIM, reason_in(output))),
                    false => format!("{} {line}{}", paint(DIM, "•"), lines.unwrap_or_default()),
                })?;
                self.wait_for("Waiting for the model");
            }
            _ => {}
        }
        Ok(())
    }

    /// The card is printed once its checks have been tried.
    fn show_plan(&mut self, event: &Event) -> io::Result<()> {
        if let Event::PlanProposed { plan, findings, .. } = event {
            self.card = Some(Card { plan: plan.clone(), findings: findings.clone(), tried: HashMap::new() });
            return Ok(());
        }
        let Some(card) = self.card.take() else { return Ok(()) };
        if self.purpose == Purpose::Plan && !io::stdout().is_terminal() {
            self.note(&card.evidence())?;
            return self.print(&output::plain(signoff_plan::to_markdown(&card.plan).trim_end()));
        }
        self.print(&format!("\n{}\n", card.text()))
    }

    fn show_baseline(&mut self, command: &str, result: String) -> io::Result<()> {
        if let Some(card) = &mut self.card {
            card.tried.insert(command.to_owned(), result);
            return Ok(());
        }
        self.note(&paint(DIM, format!("• Check {}: {result}", output::one_line(command))))
    }

    fn show_check(&mut self, command: &str, exit_code: Option<i32>, output: &str) -> io::Result<()> {
        let command = output::one_line(command);
        self.note(&match exit_code {
            Some(0) => format!("{} Check {command}", paint(GREEN, "✓")),
            _ => {
                let lines: String =
                    head_and_tail(output, MAX_FAILURE_BYTES).lines().map(|line| format!("\n  {line}")).collect();
                format!("{} Check {command}{}", paint(RED, "✗"), paint(DIM, lines))
            }
        })
    }

    fn wait_for(&self, what: &str) {
        if let Some(spinner) = self.spinner.as_ref().filter(|spinner| spinner.message() != what) {
            spinner.reset_elapsed();
            spinner.set_message(output::one_line(what));
        }
    }

    fn flush_answer(&mut self) -> io::Result<()> {
        match std::mem::take(&mut self.answer).trim() {
            "" => Ok(()),
            answer => self.print(&output::plain(answer)),
        }
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        self.flush_answer()?;
        self.progress("");
        self.beside_spinner(|| output::print(text))
    }

    fn note(&mut self, line: &str) -> io::Result<()> {
        self.flush_answer().map(|()| self.progress(line))
    }

    fn progress(&mut self, line: &str) {
        let heading = self.heading.take();
        let lines = heading.as_deref().into_iter().chain([line]).filter(|line| !line.is_empty());
        self.beside_spinner(|| lines.for_each(output::note));
    }

    fn beside_spinner<T>(&self, write: impl FnOnce() -> T) -> T {
        match &self.spinner {
            Some(spinner) => spinner.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Printer {
    fn drop(&mut self) {
        self.spinner.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// A command's verdict is its last line. Any other call's is its whole text.
fn reason_in(output: &str) -> String {
    let last = output.lines().next_back().filter(|line| line.starts_with('['));
    first_line(&last.unwrap_or(output).replace('\n', " "), MAX_REASON_CHARS)
}

fn remark_on(event: &Event) -> Option<String> {
    Some(match event {
        Event::Notice { text, .. } => text.clone(),
        Event::ModeChanged { mode } => format!("Mode: {mode}"),
        Event::ScopeAmended { patterns } => format!("Accepted beyond the plan: {}", patterns.join(", ")),
        Event::ChangesPutBack { paths, saved_in } => {
            format!(
                "Put back, since nobody accepted it: {}\n  The changed files are in {}",
                paths.join(", "),
                saved_in.display()
            )
        }
        Event::AttemptStarted { number, of, .. } => format!("Attempt {number} of {of}"),
        Event::AttemptFinished(attempt) => format!("Attempt {}: {}", attempt.number, attempt.summary()),
        Event::DraftApplied { draft_id, .. } => format!("Applied the draft {draft_id}. `signoff undo` takes it back."),
        Event::ContextReset { cause: ResetCause::Compaction, .. } => "The conversation was compacted.".into(),
        Event::TodosChanged { todos } => {
            let (index, todo) = todos.iter().enumerate().find(|(_, todo)| todo.status == TodoStatus::InProgress)?;
            format!("Step {} of {}: {}", index + 1, todos.len(), todo.content)
        }
        _ => return None,
    })
}
