//! Drafts: finished work that waits beside the real tree until a person applies it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{FileDiff, Proof, ProofVerdict, Receipt, ReceiptCheck, ReceiptStatus, counted};

/// All that a person needs to judge a draft.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct DraftCard {
    pub draft_id: String,
    /// The plan's title, or the first line of the request.
    pub title: String,
    /// What applying it changes. Any of these can be left out.
    pub files: Vec<FileDiff>,
    /// Folders of installed packages that change too, such as `node_modules`. They have no diff.
    pub dependencies: Vec<String>,
    /// The checks and the proof, as they were in the draft.
    pub receipt: Receipt,
    /// With `--attempts`: all that were finished, this one too, best first.
    pub attempts: Vec<Attempt>,
    /// The test files that the challenge wrote. They are applied only with `keep_tests`.
    pub challenge_tests: Vec<String>,
    /// Files that the user has changed in the same lines. It cannot be applied until they are resolved or left out.
    pub conflicts: Vec<String>,
    /// Present if the diffs were cut to fit the event, and then a fingerprint of them. `request_diff` gives them whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub abridged: Option<String>,
}

/// One of several drafts of the same task.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Attempt {
    /// From 1.
    pub number: u32,
    pub draft_id: String,
    pub status: ReceiptStatus,
    /// Absent where proof is turned off.
    pub verdict: Option<ProofVerdict>,
    pub findings: usize,
    pub challenge_failed: bool,
    /// It passes by changing what is checked, or by knowing the tests' values, so it ranks below honest failures.
    pub games_checks: bool,
    pub files: usize,
    pub lines_added: u64,
    pub lines_removed: u64,
    /// Why it ended before its checks, if it did.
    pub stopped: Option<String>,
}

impl Attempt {
    /// Such as `checks passed, partial, 1 finding, 2 files +10 -3`.
    pub fn summary(&self) -> String {
        let checks = match (&self.stopped, self.status) {
            (Some(why), _) => format!("stopped ({why})"),
            (None, ReceiptStatus::Passed) if self.games_checks => "games the checks".to_owned(),
            (None, ReceiptStatus::Passed) => "checks passed".to_owned(),
            (None, ReceiptStatus::Failed) => "checks failed".to_owned(),
            (None, ReceiptStatus::Unverified) => "not checked".to_owned(),
        };
        let parts = [
            Some(checks),
            self.challenge_failed.then(|| "fails the challenge".to_owned()),
            self.verdict.filter(|_| self.status == ReceiptStatus::Passed).map(|it| it.to_string().replace('_', " ")),
            (self.findings > 0).then(|| counted(self.findings, "finding")),
            Some(format!("{} +{} -{}", counted(self.files, "file"), self.lines_added, self.lines_removed)),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DraftResponse {
    pub choice: DraftChoice,
    /// Needed with `revise`, and allowed with `resolve`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub feedback: Option<String>,
    /// With `apply`: those of the card's files and dependencies that stay out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<String>,
    /// With `apply`: the challenge's tests go in too.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub keep_tests: bool,
    /// With `switch`: the number of the attempt to show.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<u32>,
}

impl From<DraftChoice> for DraftResponse {
    fn from(choice: DraftChoice) -> Self {
        Self { choice, ..Self::default() }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DraftChoice {
    /// If it meets a conflict, nothing changes, and the card comes again with its `conflicts`.
    Apply,
    /// The agent goes on in the draft, with `feedback`.
    Revise,
    /// The agent makes its change again on the user's version of each conflicting file.
    Resolve,
    /// The card of another attempt follows.
    Switch,
    /// The turn ends. The session's next message in draft mode goes on in this draft.
    #[default]
    Keep,
    Drop,
}

impl DraftChoice {
    pub fn label(self) -> &'static str {
        match self {
            Self::Apply => "Apply",
            Self::Revise => "Ask for changes",
            Self::Resolve => "Have the agent resolve the conflicts",
            Self::Switch => "Show this attempt",
            Self::Keep => "Keep for later",
            Self::Drop => "Drop the draft",
        }
    }
}

/// A draft's results, where applying it has given the very tree that they were found on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Vouched {
    /// Of the real tree.
    pub revision: u64,
    pub checks: Vec<ReceiptCheck>,
    pub proof: Option<Proof>,
}

/// Tests that a fresh agent wrote from the request, without seeing the change.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Challenge {
    /// Empty if it wrote none.
    pub tests: Vec<ChallengeTest>,
    /// What runs them.
    pub commands: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ChallengeTest {
    /// Relative to the workspace.
    pub path: String,
    pub content: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct DraftSummary {
    pub draft_id: String,
    pub title: String,
    /// The session that last worked in it.
    pub session_id: String,
    /// Milliseconds since the Unix epoch.
    pub updated_at: i64,
    pub files: usize,
    pub status: ReceiptStatus,
    pub verdict: Option<ProofVerdict>,
    /// A session or a shell has it open.
    pub in_use: bool,
}
