//! Replacing a long history by a summary. What must not be paraphrased is carried over by the program.

use signoff_hooks::Occasion;
use signoff_protocol::{Decision, ErrorCode, Event, Message, Part, ResetCause, TodoStatus, head_and_tail, text_of};
use signoff_provider::{Failure, Model, Request};

use crate::halt::Flow;
use crate::prompt;
use crate::session::Session;
use crate::state::State;

const FULL_AT_PERCENT: u64 = 80;
/// Fuller than this, the history itself leaves no room to ask for its summary.
const UNSENDABLE_AT_PERCENT: u64 = 90;
/// The summary may take an eighth of the window, up to this.
const MAX_SUMMARY_TOKENS: u64 = 8_000;
/// The latest steps are kept as they were, in a tenth of the window, up to this.
const MAX_RECENT_BYTES: u64 = 40_000;
/// Of one message, where the history is given as text.
const MAX_QUOTED_BYTES: usize = 2_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    Manual,
    Automatic,
    /// The server refused the request as too long.
    Overflow,
}

pub(crate) fn is_nearly_full(tokens: u64, model: &Model) -> bool {
    tokens.saturating_mul(100) >= model.context_window().saturating_mul(FULL_AT_PERCENT)
}

impl Session {
    /// With no reply since the last reset, there is nothing that a summary could shorten.
    pub fn can_compact(&self) -> bool {
        self.read(|state| state.history.messages().iter().any(|message| matches!(message, Message::Assistant { .. })))
    }

    pub async fn compact(&self, trigger: Trigger, focus: Option<&str>) -> Flow {
        let is_manual = trigger == Trigger::Manual;
        if !self.can_compact() {
            return if is_manual { self.inform("There is nothing to compact yet.") } else { Ok(()) };
        }
        let label = if is_manual { "manual" } else { "auto" };
        let before = self.hook(Occasion::PreCompact { trigger: label }).await?;
        if is_manual && before.decision == Some(Decision::Deny) {
            return self.warn(format!("A hook blocked the compaction: {}", before.reason));
        }

        self.show_activity("Compacting the conversation");
        let model = self.model();
        let ask = [prompt::COMPACT, focus.unwrap_or_default(), &before.context].join("\n");
        let summary = self.summarize(&model, ask.trim_end(), trigger).await?;
        let recent_bytes = (model.context_window() * 2 / 5).min(MAX_RECENT_BYTES) as usize;
        let recent = self.read(|state| latest_as_text(state.history.messages(), recent_bytes));
        let account = format!("{}\n# Summary\n{summary}\n\n# The latest steps\n{recent}", prompt::COMPACTED);
        let text = format!("{}\n\n{}", prompt::reminder(&account), self.carried_over());
        self.record(Event::ContextReset { cause: ResetCause::Compaction, messages: vec![Message::user(text)] })?;

        self.hook(Occasion::PostCompact { trigger: label, summary: &summary }).await?;
        let restarted = self.hook(Occasion::SessionStart { source: "compact" }).await?;
        if restarted.context.is_empty() { Ok(()) } else { self.remind(&restarted.context) }
    }

    /// First as one more message, which the provider's cache makes cheap. Then from an excerpt that is sure to fit.
    async fn summarize(&self, model: &Model, ask: &str, trigger: Trigger) -> Flow<String> {
        let window = model.context_window();
        let limits = Request { max_output_tokens: Some((window / 8).min(MAX_SUMMARY_TOKENS)), ..Request::default() };
        let fits = self.read(State::tokens).saturating_mul(100) < window.saturating_mul(UNSENDABLE_AT_PERCENT);
        if fits && trigger != Trigger::Overflow {
            let prefix = self.prefix_for(model).await?;
            let mut messages = self.read(|state| state.history.messages().to_vec());
            messages.push(Message::user(prompt::reminder(ask)));
            let request = Request {
                system: &prefix.system,
                tools: &prefix.tools,
                messages: &messages,
                forbid_calls: true,
                ..limits
            };
            if let Some(summary) = usable(self.ask_model("compactor", model, request).await?)? {
                return Ok(summary);
            }
        }
        let excerpt = self.read(|state| {
            let whole = latest_as_text(state.history.messages(), usize::MAX);
            head_and_tail(&whole, window.saturating_mul(3) as usize / 2).into_owned()
        });
        let request =
            Request { messages: &[Message::user(format!("{excerpt}\n\n{}", prompt::reminder(ask)))], ..limits };
        let summary = usable(self.ask_model("compactor", model, request).await?)?;
        Ok(summary
            .unwrap_or_else(|| "No summary could be made. Look at the files to see where the work stands.".into()))
    }

    /// Word for word. The project's own instructions are in the system prompt, which stays.
    pub fn carried_over(&self) -> String {
        let mut sections = vec![self.instructions.lock().nested_so_far(), self.carried_plan()];
        let (proposal, todos, request) =
            self.read(|state| (state.proposal.clone(), state.todos.clone(), state.latest_request()));
        sections.extend(proposal.map(|plan| format!("{}\n{}", prompt::UNAPPROVED, signoff_plan::to_markdown(&plan))));
        let todos = todos.iter().map(|todo| match todo.status {
            TodoStatus::Pending => format!("\n- [ ] {}", todo.content),
            TodoStatus::InProgress => format!("\n- [ ] {} (in progress)", todo.content),
            TodoStatus::Completed => format!("\n- [x] {}", todo.content),
        });
        sections.extend(
            Some(todos.collect::<String>()).filter(|list| !list.is_empty()).map(|list| format!("Your todos:{list}")),
        );
        sections.retain(|section| !section.is_empty());

        let state = (!sections.is_empty()).then(|| prompt::reminder(&sections.join("\n\n")));
        let request = (!request.is_empty()).then(|| format!("The user's latest request:\n{request}"));
        state.into_iter().chain(request).collect::<Vec<_>>().join("\n\n")
    }
}

/// A summary that was cut is still one. Failures that a shorter request would meet too are passed on.
fn usable(answer: Result<Vec<Part>, Failure>) -> Flow<Option<String>> {
    let parts = match answer {
        Ok(parts) => parts,
        Err(failure) => match failure.code {
            ErrorCode::Authentication | ErrorCode::Billing | ErrorCode::Connection | ErrorCode::RateLimit => {
                return Err(failure.into());
            }
            _ => failure.partial,
        },
    };
    Ok(Some(text_of(&parts).trim().to_owned()).filter(|summary| !summary.is_empty()))
}

/// As many of the last messages as fit, never starting with a result whose call is left out.
fn latest_as_text(messages: &[Message], mut room: usize) -> String {
    let mut kept = Vec::new();
    for (index, message) in messages.iter().enumerate().rev() {
        let text = match message {
            Message::User { text, .. } => format!("[user] {text}"),
            Message::Tool { tool, output, .. } => format!("[result of {tool}] {output}"),
            Message::Assistant { parts, .. } => {
                let calls =
                    signoff_protocol::calls_of(parts).map(|call| format!("\n[call] {} {}", call.name, call.arguments));
                format!("[you] {}{}", text_of(parts), calls.collect::<String>())
            }
        };
        // The first message holds the task, or the last summary.
        let text = if index == 0 { text } else { head_and_tail(&text, MAX_QUOTED_BYTES).into_owned() };
        let Some(left) = room.checked_sub(text.len()) else { break };
        room = left;
        kept.push((text, matches!(message, Message::Tool { .. })));
    }
    let whole = kept.into_iter().rev().skip_while(|(_, is_result)| *is_result);
    whole.map(|(text, _)| text).collect::<Vec<_>>().join("\n")
}
