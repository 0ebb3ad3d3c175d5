//! Signoff's requests as permission requests, each option with the command that it stands for.

pub mod draft;
pub mod undo;

use std::path::Path;

use agent_client_protocol::v1::schema::{self as acp, PermissionOptionKind as Kind};
use signoff_protocol::{
    Access, Answer, AnswerChoice, ApprovalResponse, Command, FileDiff, Finding, Mode, Plan, PlanResponse, Question,
    Wording, counted,
};

use crate::cards;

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
    /// The next question about the same draft.
    Review(Box<draft::Review>),
    /// The same question again, with its diffs whole.
    ShowAll(Box<Abridged>),
    Nothing,
}

/// A request whose diffs were cut to fit its event.
#[derive(Clone)]
pub enum Abridged {
    Question(Box<Question>),
    Draft(Box<draft::Review>),
}

impl Abridged {
    pub fn option(self) -> (acp::PermissionOption, Choice) {
        let option = acp::PermissionOption::new("show-all", Wording::SHOW_ALL.label, Kind::RejectOnce);
        (option, Choice::ShowAll(Box::new(self)))
    }

    /// Without the `whole` diffs, it is asked as it was.
    pub fn permission(self, request_id: &str, whole: Option<Vec<FileDiff>>, workspace: &Path) -> Permission {
        match (self, whole) {
            (Self::Question(mut question), whole) => {
                if let (Question::Amendment { files, abridged, .. }, Some(whole)) = (&mut *question, whole) {
                    (*files, *abridged) = (whole, None);
                }
                Permission::for_question(request_id, &question, workspace)
            }
            (Self::Draft(review), Some(whole)) => review.with_whole_diffs(whole).permission(workspace),
            (Self::Draft(review), None) => review.permission(workspace),
        }
    }
}

#[derive(Clone)]
pub struct AwaitedText {
    pub request_id: String,
    /// From the request's id and the text.
    pub command: fn(&str, String) -> Command,
}

pub fn typed(
    id: &str,
    name: &str,
    kind: Kind,
    request_id: &str,
    command: fn(&str, String) -> Command,
) -> (acp::PermissionOption, Choice) {
    let awaited = AwaitedText { request_id: request_id.to_owned(), command };
    (acp::PermissionOption::new(id.to_owned(), name, kind), Choice::Type(awaited))
}

pub fn choice(
    id: impl ToString,
    name: impl Into<String>,
    kind: Kind,
    command: Command,
) -> (acp::PermissionOption, Choice) {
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
        let approve = |mode: Mode, kind| choice(mode, Wording::of_approval(mode).label, kind, respond(mode));
        Self {
            row: call_id.unwrap_or(request_id).to_owned().into(),
            title: format!("Plan: {}", plan.title),
            content: [cards::plan(plan, findings).into()]
                .into_iter()
                .chain(plan.diffs().flat_map(|diff| cards::diffs(diff, workspace)))
                .collect(),
            choices: vec![
                approve(Mode::Build, Kind::AllowOnce),
                approve(Mode::Ask, Kind::AllowOnce),
                approve(Mode::AcceptEdits, Kind::AllowAlways),
                approve(Mode::Full, Kind::AllowAlways),
                typed("reject", "Ask about it, or say what to change", Kind::RejectOnce, request_id, feedback),
                choice("drop", Wording::DROP_PLAN.label, Kind::RejectOnce, drop_plan),
            ],
        }
    }

    pub fn for_question(request_id: &str, question: &Question, workspace: &Path) -> Self {
        let offer = |(index, AnswerChoice { answer, label, detail, text }): (usize, AnswerChoice)| {
            // A folder is opened for the session by either answer, and editors know this one as `once`.
            let answer = if matches!((question, answer), (Question::Directory { .. }, Answer::Session)) {
                Answer::Once
            } else {
                answer
            };
            let id = if text.is_some() { format!("option-{index}") } else { answer.to_string() };
            // An option has only a name, and what a lasting answer covers must be seen.
            let name = if kind_of(answer) == Kind::AllowAlways && !detail.is_empty() {
                format!("{label}: {detail}")
            } else {
                label
            };
            let response = ApprovalResponse { text, ..answer.into() };
            choice(id, name, kind_of(answer), Command::ApprovalResponse { request_id: request_id.into(), response })
        };
        let mut choices: Vec<_> = question.view().choices.into_iter().enumerate().map(offer).collect();
        if let Question::Amendment { abridged: Some(_), .. } = question {
            choices.push(Abridged::Question(Box::new(question.clone())).option());
        }
        let (row, title, content) = match question {
            Question::Tool { call_id, summary, description, reason, command, access, diff, .. } => {
                let reach = match access {
                    Some(Access::Network) => " It would have the network.",
                    Some(Access::Host) => " It would run outside the sandbox.",
                    Some(Access::Sandbox) | None => "",
                };
                let mut content = vec![format!("{}{reach}", cards::plain(reason)).into()];
                content.extend(description.iter().map(|text| format!("The model says: {}", cards::plain(text)).into()));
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
                let type_answer = typed("text", "Answer in my next message", Kind::AllowOnce, request_id, typed_answer);
                choices.insert(options.len(), type_answer);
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

fn kind_of(answer: Answer) -> Kind {
    match answer {
        Answer::Once | Answer::Accept | Answer::Mine | Answer::Text => Kind::AllowOnce,
        Answer::Session | Answer::Always | Answer::AcceptFolder => Kind::AllowAlways,
        Answer::No | Answer::PutBack => Kind::RejectOnce,
    }
}
