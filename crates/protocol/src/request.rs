//! What Signoff asks a person, and what they can answer.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Access, FileDiff, Mode, Plan, Waiver};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Question {
    /// Takes `once`, `session`, `always` or `no`.
    Tool {
        call_id: String,
        tool: String,
        /// The call in one line.
        summary: String,
        /// The model's own account of the call.
        description: Option<String>,
        /// Why the gate asks.
        reason: String,
        command: Option<String>,
        access: Option<Access>,
        diff: Option<FileDiff>,
        /// The rules that `session` and `always` would add. Empty where no rule could allow this call.
        rules: Vec<String>,
    },
    /// Takes `accept`, `accept_folder` or `no`; for changes already made, `put_back` and `mine` too.
    Amendment {
        call_id: Option<String>,
        files: Vec<FileDiff>,
        /// The command that made the changes. Null for an edit that has not happened yet.
        made_by: Option<String>,
        /// The patterns that `accept_folder` would add to the plan's scope.
        folders: Vec<String>,
        /// Present if the diffs were cut to fit the event, and then a fingerprint of them. `request_diff` gives them whole.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        abridged: Option<String>,
    },
    /// Takes `once` or `session` (both last for the session), or `no`.
    Directory { call_id: String, path: String, reason: String, writable: bool },
    /// Takes `text` or `no`.
    Question { call_id: String, question: String, options: Vec<String> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Answer {
    Once,
    Session,
    Always,
    No,
    Accept,
    AcceptFolder,
    PutBack,
    /// "That was me": the changes stay, outside the scope and undo.
    Mine,
    Text,
}

impl Question {
    /// The answers that fit this question.
    pub fn answers(&self) -> &'static [Answer] {
        use Answer::*;
        match self {
            Self::Tool { rules, .. } if rules.is_empty() => &[Once, No],
            Self::Tool { .. } => &[Once, Session, Always, No],
            Self::Amendment { made_by: None, .. } => &[Accept, AcceptFolder, No],
            Self::Amendment { .. } => &[Accept, AcceptFolder, PutBack, Mine, No],
            Self::Directory { .. } => &[Once, Session, No],
            Self::Question { .. } => &[Text, No],
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ApprovalResponse {
    pub answer: Answer,
    /// With `no`, a reason for the model; with `text`, the answer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// With `session` or `always`, the rules as the person edited them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<Vec<String>>,
}

impl From<Answer> for ApprovalResponse {
    fn from(answer: Answer) -> Self {
        Self { answer, text: None, rules: None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlanResponse {
    pub approved: bool,
    /// `build` (the default), `ask`, `accept-edits` or `full`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mode: Option<Mode>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<LineComment>,
    /// The plan as the person edited it. It is vetted again, and the response is refused if it has errors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plan: Option<Plan>,
    /// Another model for the build, as `PROVIDER/NAME`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Build with the plan alone, without the conversation that led to it.
    #[serde(default)]
    pub fresh_context: bool,
    /// By check command. Checks given with `--check` cannot be waived.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub waivers: BTreeMap<String, Waiver>,
}

/// Feedback on one line of a plan's instructions, counted from 1.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineComment {
    pub line: usize,
    pub text: String,
}

/// Who settled a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resolver {
    Person,
    /// `--approve` or `--scope`.
    Flag,
    /// There was nobody to ask.
    Nobody,
    /// The turn was interrupted, or the mode changed and the call was judged again.
    Withdrawn,
}
