//! Signoff's requests as permission requests, each option with the command that it stands for.

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind as Kind};
use signoff_protocol::{
    Access, Answer, ApprovalResponse, Command, FileDiff, Finding, Mode, Plan, PlanResponse, Question, counted,
};

use crate::{cards, undo};

#[derive(Clone)]
pub struct Permission {
    /// The row in the editor that the options belong to.
    pub row: acp::ToolCallId,
    pub title: String,
    pub content: Vec<acp::ToolCallContent>,
    pub choices: Vec<(acp::PermissionOption, Choice)>,
}

#[derive(Clone)]
pub enum Choice {
    Send(Box<Command>),
    /// The protocol has no text field, so the next prompt is the answer.
    Type(AwaitedText),
    Undo(undo::Step),
    Nothing,
}

#[derive(Clone)]
pub struct AwaitedText {
    pub request_id: String,
    /// From the request's id and the text.
    pub command: fn(&str, String) -> Command,
}

fn typed(
    id: &str,
    name: &str,
    kind: Kind,
    request_id: &str,
    command: fn(&str, String) -> Command,
) -> (acp::PermissionOption, Choice) {
    let awaited = AwaitedText { request_id: request_id.to_owned(), command };
    (acp::PermissionOption::new(id.to_owned(), name, kind), Choice::Type(awaited))
}

fn choice(id: impl ToString, name: impl Into<String>, kind: Kind, command: Command) -> (acp::PermissionOption, Choice) {
    (acp::PermissionOption::new(id.to_string(), name, kind), Choice::Send(Box::new(command)))
}

fn feedback(request_id: &str, text: String) -> Command {
    let response = PlanResponse { feedback: Some(text), ..PlanResponse::default() };
    Command::PlanResponse { request_id: request_id.to_owned(), response }
}

fn typed_answer(request_id: &str, text: String) -> Command {
    let response = ApprovalResponse { text: Some(text), ..Answer::Text.into() };
    Command::ApprovalResponse { request_id: request_id.to_owned(), response }
}

impl Permission {
    pub fn for_plan(
        request_id: &str,
        call_id: Option<&str>,
        plan: &Plan,
        findings: &[Finding],
        workspace: &Path,
    ) -> Self {
        let respond = |mode: Mode| Command::PlanResponse {
            request_id: request_id.to_owned(),
            response: PlanResponse { approved: true, mode: Some(mode), ..PlanResponse::default() },
        };
        let drop_plan = Command::PlanResponse { request_id: request_id.to_owned(), response: PlanResponse::default() };
        let approve = |mode: Mode, name, kind| choice(mode, name, kind, respond(mode));
        Self {
            row: call_id.unwrap_or(request_id).to_owned().into(),
            title: format!("Plan: {}", plan.title),
            content: [cards::plan(plan, findings).into()]
                .into_iter()
                .chain(plan.diffs().flat_map(|diff| cards::diffs(diff, workspace)))
                .collect(),
            choices: vec![
                approve(Mode::Build, "Approve, within the plan", Kind::AllowOnce),
                approve(Mode::Ask, "Approve, asking at each step", Kind::AllowOnce),
                approve(Mode::AcceptEdits, "Approve, accepting any edit", Kind::AllowAlways),
                approve(Mode::Full, "Approve, with full access", Kind::AllowAlways),
                typed("reject", "Ask about it, or say what to change", Kind::RejectOnce, request_id, feedback),
                choice("drop", "Drop the plan", Kind::RejectOnce, drop_plan),
            ],
        }
    }

    pub fn for_question(request_id: &str, question: &Question, workspace: &Path) -> Self {
        let respond =
            |answer: Answer| Command::ApprovalResponse { request_id: request_id.into(), response: answer.into() };
        let offered = question.answers().iter().filter_map(|&answer| {
            let (name, kind) = label(question, answer)?;
            Some(choice(answer, name, kind, respond(answer)))
        });
        let mut choices: Vec<_> = offered.collect();
        let (row, title, content) = match question {
            Question::Tool { call_id, summary, reason, command, access, diff, .. } => {
                let reach = match access {
                    Some(Access::Network) => " It would have the network.",
                    Some(Access::Host) => " It would run outside the sandbox.",
                    Some(Access::Sandbox) | None => "",
                };
                let mut content = vec![format!("{}{reach}", cards::plain(reason)).into()];
                content.extend(command.iter().map(|command| cards::fenced(command).into()));
                content.extend(diff.iter().flat_map(|diff| cards::diffs(diff, workspace)));
                (call_id.as_str(), summary.clone(), content)
            }
            // A command's own row is finished by now, and keeps its output.
            Question::Amendment { made_by: Some(command), files, .. } => {
                let heading = format!("{} changed files outside the plan", cards::code(command));
                (request_id, outside_the_plan(files), listing(&heading, files, workspace))
            }
            Question::Amendment { call_id, files, .. } => {
                let content = listing("Not in the plan", files, workspace);
                (call_id.as_deref().unwrap_or(request_id), outside_the_plan(files), content)
            }
            Question::Directory { call_id, path, reason, writable } => {
                let title = format!("{} {path}", if *writable { "Read and change" } else { "Read" });
                (call_id.as_str(), title, vec![cards::plain(reason).into()])
            }
            Question::Question { call_id, question, options } => {
                let pick = |(index, option): (usize, &String)| {
                    choice(format!("option-{index}"), option, Kind::AllowOnce, typed_answer(request_id, option.clone()))
                };
                let type_answer = typed("text", "Answer in my next message", Kind::AllowOnce, request_id, typed_answer);
                choices.splice(..0, options.iter().enumerate().map(pick).chain([type_answer]));
                (call_id.as_str(), question.clone(), Vec::new())
            }
        };
        Self { row: row.to_owned().into(), title, content, choices }
    }

    pub fn request(&self, session_id: acp::SessionId) -> acp::RequestPermissionRequest {
        let fields = acp::ToolCallUpdateFields::new().title(self.title.clone()).content(self.content.clone());
        let options = self.choices.iter().map(|(option, _)| option.clone()).collect();
        acp::RequestPermissionRequest::new(session_id, acp::ToolCallUpdate::new(self.row.clone(), fields), options)
    }

    /// None if the editor withdrew the request, or named an option that was not offered.
    pub fn chosen(self, outcome: &acp::RequestPermissionOutcome) -> Option<Choice> {
        let acp::RequestPermissionOutcome::Selected(selected) = outcome else { return None };
        self.choices.into_iter().find(|(option, _)| option.option_id == selected.option_id).map(|(_, choice)| choice)
    }
}

fn outside_the_plan(files: &[FileDiff]) -> String {
    format!("Amend the plan with {}", counted(files.len(), "file"))
}

pub fn listing(heading: &str, files: &[FileDiff], workspace: &Path) -> Vec<acp::ToolCallContent> {
    let list = cards::section(heading, files.iter().map(|file| cards::code(&file.path)));
    [list.into()].into_iter().chain(files.iter().flat_map(|file| cards::diffs(file, workspace))).collect()
}

/// None for an answer that another option covers.
fn label(question: &Question, answer: Answer) -> Option<(String, Kind)> {
    Some(match (question, answer) {
        (Question::Directory { .. }, Answer::Once) => ("Allow for this session".into(), Kind::AllowOnce),
        (_, Answer::Once) => ("Allow once".into(), Kind::AllowOnce),
        (Question::Tool { rules, .. }, Answer::Session) => {
            (format!("Allow {} for this session", rules.join(", ")), Kind::AllowAlways)
        }
        (Question::Tool { rules, .. }, Answer::Always) => {
            (format!("Always allow {}", rules.join(", ")), Kind::AllowAlways)
        }
        (_, Answer::Accept) => ("Accept".into(), Kind::AllowOnce),
        (Question::Amendment { folders, .. }, Answer::AcceptFolder) if !folders.is_empty() => {
            (format!("Accept all that matches {}", folders.join(", ")), Kind::AllowAlways)
        }
        (_, Answer::PutBack) => ("Put back".into(), Kind::RejectOnce),
        (_, Answer::Mine) => ("That was me".into(), Kind::AllowOnce),
        (Question::Amendment { made_by: Some(_), .. }, Answer::No) => return None,
        (Question::Question { .. }, Answer::No) => ("Skip the question".into(), Kind::RejectOnce),
        (_, Answer::No) => ("Refuse".into(), Kind::RejectOnce),
        _ => return None,
    })
}
