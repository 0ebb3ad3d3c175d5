//! Replacing a long history by a summary. What must not be paraphrased is carried over by the program.

use std::sync::Arc;

use signoff_hooks::Occasion;
use signoff_protocol::{
    Decision, ErrorCode, Event, Message, Part, ResetCause, TaskSummary, TodoStatus, calls_of, head_and_tail, text_of,
};
use signoff_provider::{Failure, Model, Request};

use super::prefix::Prefixes;
use crate::budget::batch_budget;
use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::models::{Models, room_for_reply};
use crate::planning::carried_plan;
use crate::project::Project;
use crate::prompt;
use crate::state::State;

const FULL_AT_PERCENT: u64 = 80;
/// Where the last summary left the window nearly full, another after less growth than this would free nothing.
const MIN_GROWTH_PERCENT: u64 = 10;
/// Fuller than this, the history itself leaves no room to ask for its summary.
const UNSENDABLE_AT_PERCENT: u64 = 90;
/// The summary may take an eighth of the window, up to this.
const MAX_SUMMARY_TOKENS: u64 = 8_000;
/// The latest steps are kept as they were, in a tenth of the window, up to this.
const MAX_RECENT_BYTES: u64 = 40_000;
/// Of one message, where the history is given as text.
const MAX_QUOTED_BYTES: usize = 2_000;
/// Of the background tasks: enough to know them again.
const MAX_ENDED_TASKS: usize = 5;
const MAX_COMMAND_BYTES: usize = 300;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    Manual,
    Automatic,
    /// The server refused the request as too long.
    Overflow,
}

pub(crate) fn is_nearly_full(tokens: u64, model: &Model) -> bool {
    fills(tokens, model, FULL_AT_PERCENT)
}

pub(crate) fn needs_compacting(state: &State, model: &Model) -> bool {
    is_nearly_full(state.tokens(), model)
        && state.history.growth().is_none_or(|new| fills(new, model, MIN_GROWTH_PERCENT))
}

fn fills(tokens: u64, model: &Model, percent: u64) -> bool {
    tokens.saturating_mul(100) >= model.context_window().saturating_mul(percent)
}

pub(crate) struct Compactor {
    pub journal: Arc<Journal>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub project: Arc<Project>,
    pub prefixes: Arc<Prefixes>,
}

impl Compactor {
    /// The request in hand is never summarised, so there must be a reply, or an earlier request that got none.
    pub fn can_compact(&self, trigger: Trigger) -> bool {
        self.journal
            .read(|state| state.history.has_reply() || (trigger != Trigger::Manual && state.history.has_earlier_turn()))
    }

    pub async fn compact(&self, trigger: Trigger, focus: Option<&str>) -> Flow {
        let is_manual = trigger == Trigger::Manual;
        if !self.can_compact(trigger) {
            return if is_manual { self.journal.inform("There is nothing to compact yet.") } else { Ok(()) };
        }
        let label = if is_manual { "manual" } else { "auto" };
        let before = self.hooks.run(Occasion::PreCompact { trigger: label }).await?;
        if is_manual && before.decision == Some(Decision::Deny) {
            return self.journal.warn(format!("A hook blocked the compaction: {}", before.reason));
        }

        self.journal.show_activity("Compacting the conversation");
        let model = self.models.current();
        let ask = [prompt::COMPACT, focus.unwrap_or_default(), &before.context].join("\n");
        let summary = self.summarize(&model, ask.trim_end(), trigger).await?;
        let recent_bytes = (model.context_window() * 2 / 5).min(MAX_RECENT_BYTES) as usize;
        // After an overflow the window is smaller than was thought, and those results may be the cause.
        let unread_bytes = if trigger == Trigger::Overflow { 0 } else { batch_budget(&model) };
        let recent = self.journal.read(|state| latest_steps(state.history.messages(), recent_bytes, unread_bytes));
        let account = format!("{}\n# Summary\n{summary}\n\n# The latest steps\n{recent}", prompt::COMPACTED);
        let text = format!("{}\n\n{}", prompt::reminder(&account), self.carried_over());
        self.journal
            .record(Event::ContextReset { cause: ResetCause::Compaction, messages: vec![Message::user(text)] })?;

        self.hooks.run(Occasion::PostCompact { trigger: label, summary: &summary }).await?;
        let restarted = self.hooks.run(Occasion::SessionStart { source: "compact" }).await?;
        if restarted.context.is_empty() { Ok(()) } else { self.journal.remind(&restarted.context) }
    }

    /// First as one more message, which the provider's cache makes cheap. Then from an excerpt that is sure to fit.
    async fn summarize(&self, model: &Model, ask: &str, trigger: Trigger) -> Flow<String> {
        let tokens = self.journal.read(State::tokens);
        if !fills(tokens, model, UNSENDABLE_AT_PERCENT) && trigger != Trigger::Overflow {
            let prefix = self.prefixes.for_model(model).await?;
            let mut messages = self.journal.read(|state| state.history.messages().to_vec());
            messages.push(Message::user(prompt::reminder(ask)));
            let request = Request {
                system: &prefix.system,
                tools: &prefix.tools,
                messages: &messages,
                forbid_calls: true,
                max_output_tokens: Some(room_for_summary(model).min(room_for_reply(tokens, model))),
                ..Request::default()
            };
            match usable(self.models.ask("compactor", model, request).await?) {
                Ok(Some(summary)) => return Ok(summary),
                Err(failure) if is_beyond_a_shorter_request(&failure) => return Err((*failure).into()),
                _ => {}
            }
        }
        self.summarize_excerpt(model, ask).await
    }

    async fn summarize_excerpt(&self, model: &Model, ask: &str) -> Flow<String> {
        let whole = self.journal.read(|state| latest_as_text(state.history.messages(), usize::MAX));
        loop {
            let window = model.context_window();
            let excerpt = head_and_tail(&whole, window.saturating_mul(3) as usize / 2);
            let request = Request {
                messages: &[Message::user(format!("{excerpt}\n\n{}", prompt::reminder(ask)))],
                max_output_tokens: Some(room_for_summary(model)),
                ..Request::default()
            };
            match usable(self.models.ask("compactor", model, request).await?) {
                Ok(Some(summary)) => return Ok(summary),
                Ok(None) => {
                    self.journal.warn(
                        "The model gave no summary, so only the start and the end of the conversation are kept.",
                    )?;
                    return Ok(head_and_tail(&excerpt, (window / 2).min(MAX_RECENT_BYTES) as usize).into_owned());
                }
                // The refusal has stated the real window.
                Err(_) if model.context_window() < window => {}
                Err(failure) => return Err((*failure).into()),
            }
        }
    }

    /// Word for word. The project's own instructions are in the system prompt, which stays.
    pub fn carried_over(&self) -> String {
        let seen: Vec<_> = self.journal.read(|state| state.seen.keys().cloned().collect());
        let nested = self.project.instructions.lock().nested_so_far(&seen);
        let mut sections = vec![nested, self.journal.read(carried_plan)];
        let (proposal, todos, request) =
            self.journal.read(|state| (state.proposal.clone(), state.todos.clone(), state.latest_request()));
        sections.extend(proposal.map(|plan| format!("{}\n{}", prompt::UNAPPROVED, signoff_plan::to_markdown(&plan))));
        let todos = todos.iter().map(|todo| match todo.status {
            TodoStatus::Pending => format!("\n- [ ] {}", todo.content),
            TodoStatus::InProgress => format!("\n- [ ] {} (in progress)", todo.content),
            TodoStatus::Completed => format!("\n- [x] {}", todo.content),
        });
        sections.extend(
            Some(todos.collect::<String>()).filter(|list| !list.is_empty()).map(|list| format!("Your todos:{list}")),
        );
        sections.push(background_tasks(&self.project.worksite.tools.tasks.summaries()));
        sections.retain(|section| !section.is_empty());

        let state = (!sections.is_empty()).then(|| prompt::reminder(&sections.join("\n\n")));
        let request = (!request.is_empty()).then(|| format!("The user's latest request:\n{request}"));
        state.into_iter().chain(request).collect::<Vec<_>>().join("\n\n")
    }
}

/// Those that run, and the latest that have ended, whose output may be unread.
fn background_tasks(tasks: &[TaskSummary]) -> String {
    let first_recent = tasks.len().saturating_sub(MAX_ENDED_TASKS);
    let lines = tasks.iter().enumerate().filter_map(|(index, task)| {
        let state = match task.exit_code {
            None => "is running".to_owned(),
            Some(code) if index >= first_recent => format!("exited with code {code}"),
            Some(_) => return None,
        };
        Some(format!("\n- {} {state}: {}", task.task_id, head_and_tail(&task.command, MAX_COMMAND_BYTES)))
    });
    let list: String = lines.collect();
    if list.is_empty() { list } else { format!("Your background tasks, which shell_task_output reads:{list}") }
}

fn room_for_summary(model: &Model) -> u64 {
    (model.context_window() / 8).min(MAX_SUMMARY_TOKENS)
}

/// A summary that was cut is still one.
fn usable(answer: Result<Vec<Part>, Failure>) -> Result<Option<String>, Box<Failure>> {
    let parts = match answer {
        Ok(parts) => parts,
        Err(failure) if matches!(failure.code, ErrorCode::Truncated | ErrorCode::UnusableReply) => failure.partial,
        Err(failure) => return Err(Box::new(failure)),
    };
    Ok(Some(text_of(&parts).trim().to_owned()).filter(|summary| !summary.is_empty()))
}

fn is_beyond_a_shorter_request(failure: &Failure) -> bool {
    use ErrorCode::{Authentication, Billing, Connection, RateLimit};
    matches!(failure.code, Authentication | Billing | Connection | RateLimit)
}

/// The last reply's results have not been read yet. They get room of their own, or the model would only ask again.
fn latest_steps(messages: &[Message], room: usize, room_for_unread: usize) -> String {
    let reply = messages.iter().rposition(|message| matches!(message, Message::Assistant { .. }));
    let has_results = |reply: &usize| matches!(messages.get(reply + 1), Some(Message::Tool { .. }));
    let (earlier, last) = messages.split_at(reply.filter(has_results).unwrap_or(messages.len()));
    let quoted = last.iter().map(|message| match message {
        Message::Tool { .. } => as_text(message),
        _ => head_and_tail(&as_text(message), MAX_QUOTED_BYTES).into_owned(),
    });
    let unread = quoted.collect::<Vec<_>>().join("\n");
    format!("{}\n{}", latest_as_text(earlier, room), head_and_tail(&unread, room_for_unread + room))
}

fn as_text(message: &Message) -> String {
    match message {
        Message::User { text, .. } => format!("[user] {text}"),
        Message::Tool { tool, output, .. } => format!("[result of {tool}] {output}"),
        Message::Assistant { parts, .. } => {
            let calls = calls_of(parts).map(|call| format!("\n[call] {} {}", call.name, call.arguments));
            format!("[you] {}{}", text_of(parts), calls.collect::<String>())
        }
    }
}

/// As many of the last messages as fit, never starting with a result whose call is left out.
fn latest_as_text(messages: &[Message], mut room: usize) -> String {
    let mut kept = Vec::new();
    for (index, message) in messages.iter().enumerate().rev() {
        let text = as_text(message);
        // The first message holds the task, or the last summary.
        let text = if index == 0 { text } else { head_and_tail(&text, MAX_QUOTED_BYTES).into_owned() };
        let Some(left) = room.checked_sub(text.len()) else { break };
        room = left;
        kept.push((text, matches!(message, Message::Tool { .. })));
    }
    let whole = kept.into_iter().rev().skip_while(|(_, is_result)| *is_result);
    whole.map(|(text, _)| text).collect::<Vec<_>>().join("\n")
}
