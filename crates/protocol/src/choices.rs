//! The words for what a person can choose. Every front end uses these, so that one choice has one name.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::{Access, Answer, DraftCard, DraftChoice, Event, Mode, Question, Waiver, counted};

/// A choice's name, and what it does.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Wording {
    pub label: &'static str,
    /// May be empty.
    pub detail: &'static str,
}

const fn wording(label: &'static str, detail: &'static str) -> Wording {
    Wording { label, detail }
}

impl Wording {
    pub const EDIT_PLAN: Self = wording("Edit the plan", "");
    pub const DROP_PLAN: Self = wording("Drop the plan", "");
    pub const LEAVE_OUT: Self = wording("Leave files out", "Applies only the others");
    pub const SHOW_ALL: Self = wording("Show all lines", "The longest diffs were cut short");
    pub const KEEP_TESTS: Self = wording("Keep the challenge's tests", "Applies them too");

    /// Approving a plan into one of [`Mode::AFTER_APPROVAL`].
    pub fn of_approval(mode: Mode) -> Self {
        match mode {
            Mode::Ask => wording("Approve, step by step", "Asks before each edit and command"),
            Mode::AcceptEdits => wording("Approve, any file", "Edits freely; keeps the sandbox"),
            Mode::Full => wording("Approve, full access", "No limits and no sandbox"),
            _ => wording("Approve and build", "These files, then the checks"),
        }
    }

    pub fn of_draft(choice: DraftChoice) -> Self {
        let detail = match choice {
            DraftChoice::Apply => "Merges it into your files",
            DraftChoice::Revise | DraftChoice::Resolve => "You see the draft again",
            DraftChoice::Switch => "",
            DraftChoice::Keep => "Your files stay as they are",
            DraftChoice::Drop => "Its changes are lost",
        };
        wording(choice.label(), detail)
    }

    pub fn of_waiver(waiver: Option<Waiver>) -> Self {
        match waiver {
            None => wording("Required", "It must pass"),
            Some(Waiver::KnownToFail) => wording("Known to fail", "It runs, but cannot fail the plan"),
            Some(Waiver::Skip) => wording("Skip", "It does not run"),
        }
    }
}

impl Waiver {
    pub const CHOICES: [Option<Self>; 3] = [None, Some(Self::KnownToFail), Some(Self::Skip)];
}

/// All the words that depend on no request, for front ends that are not written in Rust.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Words {
    /// What is said once an answer has been given, by that answer.
    pub outcomes: BTreeMap<String, &'static str>,
    pub approvals: Vec<ApprovalWords>,
    pub waivers: Vec<WaiverWords>,
    pub actions: ActionWords,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ApprovalWords {
    pub mode: Mode,
    #[serde(flatten)]
    pub wording: Wording,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct WaiverWords {
    pub waiver: Option<Waiver>,
    #[serde(flatten)]
    pub wording: Wording,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ActionWords {
    pub edit_plan: Wording,
    pub drop_plan: Wording,
    pub apply_draft: Wording,
    pub leave_out: Wording,
    pub keep_tests: Wording,
    pub keep_draft: Wording,
    pub drop_draft: Wording,
    pub resolve_conflicts: Wording,
}

impl Words {
    pub fn all() -> Self {
        use Answer::*;
        let answers = [Once, Session, Always, No, Accept, AcceptFolder, PutBack, Mine, Text];
        Self {
            outcomes: answers.map(|answer| (answer.to_string(), answer.outcome())).into(),
            approvals: Mode::AFTER_APPROVAL
                .map(|mode| ApprovalWords { mode, wording: Wording::of_approval(mode) })
                .into(),
            waivers: Waiver::CHOICES.map(|waiver| WaiverWords { waiver, wording: Wording::of_waiver(waiver) }).into(),
            actions: ActionWords {
                edit_plan: Wording::EDIT_PLAN,
                drop_plan: Wording::DROP_PLAN,
                apply_draft: Wording::of_draft(DraftChoice::Apply),
                leave_out: Wording::LEAVE_OUT,
                keep_tests: Wording::KEEP_TESTS,
                keep_draft: Wording::of_draft(DraftChoice::Keep),
                drop_draft: Wording::of_draft(DraftChoice::Drop),
                resolve_conflicts: Wording::of_draft(DraftChoice::Resolve),
            },
        }
    }
}

impl Answer {
    pub fn outcome(self) -> &'static str {
        match self {
            Self::Once => "Allowed",
            Self::Session => "Allowed for this session",
            Self::Always => "Always allowed",
            Self::No => "Refused",
            Self::Accept => "Accepted",
            Self::AcceptFolder => "Accepted, with the folder",
            Self::PutBack => "Put back",
            Self::Mine => "Kept as your own change",
            Self::Text => "Answered",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct QuestionView {
    /// What kind of thing is asked about.
    pub heading: &'static str,
    /// What the choices answer. Empty for the model's own question.
    pub prompt: &'static str,
    pub choices: Vec<AnswerChoice>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct AnswerChoice {
    pub answer: Answer,
    pub label: String,
    /// What it covers or does. May be empty.
    pub detail: String,
    /// The `text` to send with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Question {
    pub fn view(&self) -> QuestionView {
        let (heading, prompt) = match self {
            Self::Tool { access: Some(Access::Host), .. } => ("Command, outside the sandbox", "Run this command?"),
            Self::Tool { access: Some(Access::Network), .. } => ("Command, with the network", "Run this command?"),
            Self::Tool { access: Some(Access::Sandbox), .. } => ("Command", "Run this command?"),
            Self::Tool { diff: Some(_), .. } => ("Edit", "Make this edit?"),
            Self::Tool { .. } => ("Permission", "Allow this?"),
            Self::Amendment { .. } => ("Outside the plan", "Add this to the plan?"),
            Self::Directory { writable: true, .. } => ("Folder, to read and write", "Open this folder to the agent?"),
            Self::Directory { .. } => ("Folder, to read", "Open this folder to the agent?"),
            Self::Question { .. } => ("Question", ""),
        };
        QuestionView { heading, prompt, choices: self.choices() }
    }

    fn choices(&self) -> Vec<AnswerChoice> {
        let choice = |answer, label: &str, detail: &str| AnswerChoice {
            answer,
            label: label.to_owned(),
            detail: detail.to_owned(),
            text: None,
        };
        let (once, refuse) = (choice(Answer::Once, "Allow once", ""), choice(Answer::No, "Refuse", ""));
        let for_the_session = |detail: &str| choice(Answer::Session, "Allow for this session", detail);
        match self {
            Self::Tool { rules, .. } if rules.is_empty() => vec![once, refuse],
            Self::Tool { rules, .. } => {
                let rules = rules.join(", ");
                vec![once, for_the_session(&rules), choice(Answer::Always, "Always allow", &rules), refuse]
            }
            Self::Amendment { made_by, folders, .. } => {
                let mut choices = vec![choice(Answer::Accept, "Accept", "")];
                if !folders.is_empty() {
                    choices.push(choice(Answer::AcceptFolder, "Accept the folder too", &patterns_in_words(folders)));
                }
                choices.extend(match made_by {
                    None => vec![refuse],
                    Some(_) => vec![
                        choice(Answer::PutBack, "Put back", "A copy is saved first"),
                        choice(Answer::Mine, "That was me", "Kept, and left out of undo"),
                    ],
                });
                choices
            }
            Self::Directory { .. } => vec![for_the_session(""), refuse],
            Self::Question { options, .. } => {
                let pick =
                    |option: &String| AnswerChoice { text: Some(option.clone()), ..choice(Answer::Text, option, "") };
                options.iter().map(pick).chain([choice(Answer::No, "Skip the question", "")]).collect()
            }
        }
    }
}

/// The pattern of a plan's scope that would mean nothing to a reader, and what is said in its place.
pub(crate) const TOP_FOLDER: (&str, &str) = ("*", "Any file in the top folder");

/// Paths and patterns of a plan's scope, on one line.
pub fn patterns_in_words(patterns: &[String]) -> String {
    let words = patterns.iter().map(|pattern| if pattern == TOP_FOLDER.0 { TOP_FOLDER.1 } else { pattern });
    words.collect::<Vec<_>>().join(", ")
}

impl DraftCard {
    /// All that can be left out.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().map(|file| &file.path).chain(&self.dependencies)
    }
}

/// What front ends say, in one line, of a step on the way to a draft's card. Backticks mark code.
pub fn draft_remark(event: &Event) -> Option<String> {
    Some(match event {
        Event::DraftOpened { found_checks, .. } if found_checks.is_empty() => "Working in a draft".to_owned(),
        Event::DraftOpened { found_checks, .. } => {
            format!("Working in a draft, to be checked with `{}`", found_checks.join("`, `"))
        }
        Event::DraftDropped { .. } => "The draft is dropped".to_owned(),
        Event::AttemptStarted { number, of, .. } => format!("Attempt {number} of {of} begins"),
        Event::AttemptFinished(attempt) => format!("Attempt {}: {}", attempt.number, attempt.summary()),
        Event::ChallengeWritten(challenge) if challenge.tests.is_empty() => "The challenge wrote no tests".to_owned(),
        Event::ChallengeWritten(challenge) => {
            format!("The challenge wrote {}, without seeing the change", counted(challenge.tests.len(), "test file"))
        }
        Event::ChallengeFinished { findings, .. } if findings.is_empty() => "The challenge's tests pass".to_owned(),
        Event::ChallengeFinished { findings, .. } => {
            format!("The challenge has {}", counted(findings.len(), "finding"))
        }
        _ => return None,
    })
}

impl Event {
    /// From here on the session waits for a person.
    pub fn raises_request(&self) -> bool {
        matches!(self, Self::ApprovalRequested { .. } | Self::PlanProposed { .. } | Self::DraftProposed { .. })
    }

    /// From here on it no longer does.
    pub fn ends_request(&self) -> bool {
        matches!(
            self,
            Self::ApprovalResolved { .. }
                | Self::PlanResolved { .. }
                | Self::DraftResolved { .. }
                | Self::TurnFinished { .. }
        )
    }
}
