//! Events as `session/update` notifications.

use std::collections::{HashMap, VecDeque};
use std::mem::take;
use std::path::PathBuf;

use agent_client_protocol::v1::schema::{self as acp, SessionUpdate as Update, ToolCallStatus as Status};
use serde_json::Value;
use signoff_protocol::{
    CheckPhase, DraftChoice, Event, MAIN_AGENT, Part, Record, Todo, TodoStatus, Usage, counted, draft_remark,
    findings_returned, result_before, text_of,
};

use crate::cards;
use crate::permission::Permission;

const PROOF_TITLE: &str = "Proving the change (/skip ends this)";
/// An editor's row is replaced whole with each piece of live output, so only its end is sent.
const LIVE_OUTPUT_BYTES: usize = 2000;

#[derive(Default)]
pub struct Translator {
    pub workspace: PathBuf,
    /// What the editor has of the reply that is being written.
    streamed: String,
    streamed_reasoning: bool,
    /// Rows that are not finished, by id.
    rows: HashMap<acp::ToolCallId, Row>,
    /// The commands among them, by id.
    commands: HashMap<String, Running>,
    /// The messages that wait to steer the turn, oldest first.
    queued: VecDeque<String>,
    /// The row of each check that is running, by command.
    checks: HashMap<String, String>,
    /// The row of the experiments, while they run.
    proof: Option<String>,
    window: u64,
    usage: Usage,
}

struct Running {
    /// The model's account of the command, and the command whole. A row's title may be cut.
    heading: String,
    output: String,
}

#[derive(PartialEq)]
enum Row {
    Call,
    /// A call that shows a plan, which its result must not replace.
    Plan,
}

impl Translator {
    pub fn translate(&mut self, record: &Record) -> Vec<Update> {
        let update = match &record.event {
            Event::SessionStarted { workspace, context_window, .. } => {
                (self.workspace, self.window) = (workspace.clone(), *context_window);
                self.proof.take().map(|id| row_update(&id, Status::Failed, None))
            }
            Event::ModelChanged { context_window, .. } => {
                self.window = *context_window;
                None
            }
            Event::ModelUsed { agent, usage, .. } => self.usage_update(agent, *usage),
            Event::ModeChanged { mode } => {
                Some(Update::CurrentModeUpdate(acp::CurrentModeUpdate::new(mode.to_string())))
            }
            Event::TodosChanged { todos } => Some(Update::Plan(acp::Plan::new(todos.iter().map(plan_entry).collect()))),

            Event::TextDelta { text } => {
                self.streamed += text;
                Some(Update::AgentMessageChunk(chunk(text)))
            }
            Event::ReasoningDelta { text } => {
                self.streamed_reasoning = true;
                Some(Update::AgentThoughtChunk(chunk(text)))
            }
            Event::TextDiscarded => (!take(&mut self.streamed).is_empty()).then(|| aside("That reply was dropped.")),
            Event::AssistantMessage { parts, .. } => return self.rest_of_reply(parts),

            Event::ToolProposed { call_id, tool, arguments, summary, .. } => {
                Some(self.call(call_id, tool, arguments, summary))
            }
            Event::ToolStarted { call_id } => Some(row_update(call_id, Status::InProgress, None)),
            Event::ToolOutput { call_id, text } => self.commands.get_mut(call_id).map(|Running { heading, output }| {
                output.push_str(text);
                output.drain(..output.ceil_char_boundary(output.len().saturating_sub(LIVE_OUTPUT_BYTES)));
                row_update(
                    call_id,
                    Status::InProgress,
                    Some(vec![heading.clone().into(), cards::fenced(output).into()]),
                )
            }),
            Event::ToolFinished { call_id, is_error, output, diff, .. } => {
                let heading = self.commands.remove(call_id).map(|command| acp::ToolCallContent::from(command.heading));
                let content = match diff {
                    Some(diff) => cards::diffs(diff, &self.workspace),
                    None => heading.into_iter().chain([cards::fenced(output).into()]).collect(),
                };
                let keeps_plan = self.rows.remove(&call_id.clone().into()) == Some(Row::Plan);
                Some(row_update(call_id, finished(!is_error), (!keeps_plan).then_some(content)))
            }
            Event::ApprovalResolved { request_id, .. } => self.close_own_row(request_id, true),
            Event::PlanResolved { request_id, response, .. } => self.close_own_row(request_id, response.approved),
            Event::DraftResolved { request_id, response, .. } => {
                let row = self.close_own_row(request_id, response.choice != DraftChoice::Drop);
                let kept =
                    (response.choice == DraftChoice::Keep).then(|| aside("The draft is kept. `/drafts` lists it."));
                return row.into_iter().chain(kept).collect();
            }

            Event::MessageQueued { text, .. } => {
                self.queued.push_back(text.clone());
                None
            }
            // An editor's message box cannot be written to, so the text is given to be copied.
            Event::QueuedMessageDropped => self
                .queued
                .pop_front()
                .map(|text| paragraph(&format!("This was not sent:\n\n{}", cards::fenced(&text)))),

            Event::CheckStarted { command, phase, .. } => {
                let id = format!("check-{}", record.seq.unwrap_or_default());
                self.checks.insert(command.clone(), id.clone());
                let when = if *phase == CheckPhase::Before { " before the change" } else { "" };
                let call = acp::ToolCall::new(id, format!("Check{when}: {command}"));
                Some(Update::ToolCall(call.kind(acp::ToolKind::Execute).status(Status::InProgress)))
            }
            Event::CheckFinished { command, exit_code, output, unwritten, .. } => {
                self.checks.remove(command).map(|id| {
                    let result = match (exit_code, unwritten) {
                        (Some(code), Some(path)) => cards::plain(&result_before(*code, Some(path))),
                        _ => cards::result(*exit_code),
                    };
                    let report = format!("{result}\n\n{}", cards::fenced(output));
                    row_update(
                        &id,
                        finished(*exit_code == Some(0) || unwritten.is_some() || output == signoff_protocol::CUT_SHORT),
                        Some(vec![report.into()]),
                    )
                })
            }
            Event::ProofStarted => {
                let id = self.proof.insert(format!("proof-{}", record.seq.unwrap_or_default()));
                let call = acp::ToolCall::new(id.clone(), PROOF_TITLE);
                Some(Update::ToolCall(call.kind(acp::ToolKind::Execute).status(Status::InProgress)))
            }
            Event::ProofProgress { text, .. } => {
                self.proof.as_ref().map(|id| row_update(id, Status::InProgress, Some(vec![cards::plain(text).into()])))
            }
            Event::ProofFinished { proof, .. } => {
                let summary = vec![cards::plain(&proof.summary).into()];
                self.proof.take().map(|id| row_update(&id, Status::Completed, Some(summary)))
            }
            Event::TurnFinished { .. } | Event::UserMessage { .. } => {
                if let Event::UserMessage { was_queued: true, .. } = record.event {
                    self.queued.pop_front();
                }
                self.proof.take().map(|id| row_update(&id, Status::Failed, None))
            }
            Event::Receipt(receipt) => {
                let has_tests = !receipt.challenge_tests.is_empty();
                let offer = if has_tests { "\n\n`/keep-tests` adds the challenge's tests to your files." } else { "" };
                Some(paragraph(&(cards::receipt(receipt, &self.workspace) + offer)))
            }
            event => remark(event).map(|text| aside(&text)),
        };
        update.into_iter().collect()
    }

    /// Puts a request on its row, making the row if no call has.
    pub fn show(&mut self, permission: &Permission, is_plan: bool) -> Update {
        let Permission { row, title, content, .. } = permission.clone();
        let kind = if is_plan { Row::Plan } else { Row::Call };
        if self.rows.insert(row.clone(), kind).is_some() {
            let fields = acp::ToolCallUpdateFields::new().title(title).content(content);
            return Update::ToolCallUpdate(acp::ToolCallUpdate::new(row, fields));
        }
        Update::ToolCall(acp::ToolCall::new(row, title).content(content))
    }

    /// A request that belongs to no call has a row under its own id.
    pub fn close_own_row(&mut self, id: &str, went_well: bool) -> Option<Update> {
        self.rows.remove(&id.to_owned().into()).map(|_| row_update(id, finished(went_well), None))
    }

    /// Editors cannot replace text, so they get whatever the deltas did not bring.
    fn rest_of_reply(&mut self, parts: &[Part]) -> Vec<Update> {
        let (text, streamed, has_reasoning) =
            (text_of(parts), take(&mut self.streamed), take(&mut self.streamed_reasoning));
        let thoughts = parts.iter().filter_map(|part| match part {
            Part::Reasoning { text, .. } if !has_reasoning && !text.is_empty() => {
                Some(Update::AgentThoughtChunk(chunk(text)))
            }
            _ => None,
        });
        let rest = match text.strip_prefix(&streamed) {
            _ if text.trim() == streamed.trim() => None,
            Some(rest) => Some(Update::AgentMessageChunk(chunk(rest))),
            None => Some(paragraph(&text)),
        };
        thoughts.chain(rest).collect()
    }

    fn call(&mut self, call_id: &str, tool: &str, arguments: &Value, summary: &str) -> Update {
        let path = arguments.get("path").and_then(Value::as_str);
        let locations = path.map(|path| acp::ToolCallLocation::new(self.workspace.join(path))).into_iter().collect();
        let call = acp::ToolCall::new(call_id.to_owned(), summary).kind(kind_of(tool)).locations(locations);
        self.rows.insert(call.tool_call_id.clone(), Row::Call);
        if let Some(command) = arguments["command"].as_str().filter(|_| tool == "run_shell") {
            let description = arguments["description"].as_str().map(|text| cards::plain(text) + "\n\n");
            let heading = description.unwrap_or_default() + &cards::fenced(command);
            self.commands.insert(call_id.to_owned(), Running { heading, output: String::new() });
        }
        Update::ToolCall(call.name(tool).raw_input(arguments.clone()))
    }

    fn usage_update(&mut self, agent: &str, usage: Usage) -> Option<Update> {
        self.usage += usage;
        let used = usage.input_tokens.saturating_add(usage.output_tokens);
        let cost = self.usage.cost_usd.map(|amount| acp::Cost::new(amount, "USD"));
        (agent == MAIN_AGENT).then(|| Update::UsageUpdate(acp::UsageUpdate::new(used, self.window).cost(cost)))
    }
}

/// The program's own words about an event, if it has any.
fn remark(event: &Event) -> Option<String> {
    Some(match event {
        Event::Notice { text, .. } => text.clone(),
        Event::Error { message, recovered: true, .. } => message.clone(),
        // Its stop reason has no room for words.
        Event::Error { code: signoff_protocol::ErrorCode::Refusal, message, .. } => message.clone(),
        Event::Retrying { attempt, of, delay_ms, reason } => {
            format!("{reason} Trying again in {} s ({attempt} of {of}).", delay_ms.div_ceil(1000))
        }
        Event::RepairStarted { round, of } => format!("A check fails. Repair round {round} of {of}."),
        Event::FindingsReturned { count } => format!("{}.", findings_returned(*count)),
        Event::ChangesPutBack { paths, saved_in } => {
            format!(
                "Put back {}. The changed content is kept in `{}`.",
                counted(paths.len(), "file"),
                saved_in.display()
            )
        }
        Event::Undone { restored, conflicts, redo } => {
            let files = counted(restored.len(), "file");
            let done =
                if *redo { format!("Redone: the changes to {files} are back.") } else { format!("Restored {files}.") };
            if conflicts.is_empty() {
                done
            } else {
                format!("{done} Conflicts, left as they are: {}.", conflicts.join(", "))
            }
        }
        Event::DraftApplied { paths, .. } => format!("Applied the draft to {}.", counted(paths.len(), "file")),
        _ => draft_remark(event)? + ".",
    })
}

fn kind_of(tool: &str) -> acp::ToolKind {
    match tool {
        "read_file" | "list_files" | "shell_task_output" => acp::ToolKind::Read,
        "grep" | "explore" => acp::ToolKind::Search,
        "edit_file" | "write_file" => acp::ToolKind::Edit,
        "run_shell" | "shell_task_kill" => acp::ToolKind::Execute,
        "web_fetch" | "web_search" | "github_read" => acp::ToolKind::Fetch,
        "propose_plan" => acp::ToolKind::SwitchMode,
        "todo_write" => acp::ToolKind::Think,
        _ => acp::ToolKind::Other,
    }
}

fn plan_entry(todo: &Todo) -> acp::PlanEntry {
    let status = match todo.status {
        TodoStatus::Pending => acp::PlanEntryStatus::Pending,
        TodoStatus::InProgress => acp::PlanEntryStatus::InProgress,
        TodoStatus::Completed => acp::PlanEntryStatus::Completed,
    };
    acp::PlanEntry::new(&todo.content, acp::PlanEntryPriority::Medium, status)
}

fn finished(went_well: bool) -> Status {
    if went_well { Status::Completed } else { Status::Failed }
}

fn row_update(id: &str, status: Status, content: Option<Vec<acp::ToolCallContent>>) -> Update {
    let fields = acp::ToolCallUpdateFields::new().status(status).content(content);
    Update::ToolCallUpdate(acp::ToolCallUpdate::new(id.to_owned(), fields))
}

pub fn chunk(text: &str) -> acp::ContentChunk {
    acp::ContentChunk::new(text.into())
}

pub fn paragraph(markdown: &str) -> Update {
    Update::AgentMessageChunk(chunk(&format!("\n\n{}\n\n", markdown.trim())))
}

pub fn aside(text: &str) -> Update {
    paragraph(&format!("> {}", cards::plain(text)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(deltas: &[&str], whole: &str, expected: &str) {
        let reply = Event::AssistantMessage { model: String::new(), parts: vec![Part::text(whole)] };
        let events = deltas.iter().map(|text| Event::TextDelta { text: text.to_string() }).chain([reply]);
        let mut translator = Translator::default();
        let updates = events.flat_map(|event| translator.translate(&Record { event, seq: None, at: None }));
        let text = |update| serde_json::to_value(update).unwrap()["content"]["text"].as_str().unwrap().to_owned();
        assert_eq!(updates.map(text).collect::<String>(), expected);
    }

    #[test]
    fn the_editor_gets_a_whole_reply_however_many_deltas_were_missed() {
        check(&["a", "b", "c"], "abc", "abc");
        check(&["a"], "abc", "abc");
        check(&[], "abc", "abc");
        check(&["a", "c"], "abc", "ac\n\nabc\n\n");
    }
}
