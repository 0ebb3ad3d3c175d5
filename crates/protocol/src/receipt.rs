//! What a turn did, computed from snapshots and exit codes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

use crate::{Change, FileDiff, Proof, Usage, Waiver};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Receipt {
    pub status: ReceiptStatus,
    /// The plan's title, if there was a plan.
    pub title: Option<String>,
    pub files: Vec<ReceiptFile>,
    /// Which of the deleted and the created files are one file that has moved.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub renames: Vec<ReceiptRename>,
    pub checks: Vec<ReceiptCheck>,
    /// What happened in git, a sentence each: commits, moves of `HEAD`, stashes left, an operation in progress.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub git: Vec<String>,
    /// Things that a reviewer should know, a sentence each.
    pub flags: Vec<String>,
    /// Paths and patterns accepted beyond the plan.
    pub amendments: Vec<String>,
    /// Calls that were refused and changes that were put back, a line each.
    pub refusals: Vec<String>,
    pub manual_checks: Vec<String>,
    /// Commands that ran outside the sandbox, whose effects elsewhere undo cannot reach.
    pub unconfined_commands: Vec<String>,
    /// Those that commands in the sandbox reached.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    pub repair_rounds: u32,
    pub usage: Usage,
    pub seconds: f64,
    /// Absent where proof is turned off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// The test files that the challenge wrote, and that `keep_challenge_tests` would add.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub challenge_tests: Vec<String>,
    /// For a follow-up: what is new since the plan's last receipt. That is what is shown, and what undo takes back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub news: Option<Box<Receipt>>,
}

impl Receipt {
    pub fn shown(&self) -> &Self {
        self.news.as_deref().unwrap_or(self)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReceiptStatus {
    Passed,
    Failed,
    /// No check vouches for the change.
    #[default]
    Unverified,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptFile {
    pub path: String,
    pub change: Change,
    pub planned: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub admitted: Option<Admitted>,
    #[serde(default)]
    pub lines_added: u64,
    #[serde(default)]
    pub lines_removed: u64,
}

/// Why a file that the plan did not name could be changed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Admitted {
    Amendment,
    /// It goes with a manifest that the plan names.
    Lockfile,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptRename {
    pub from: String,
    pub to: String,
    pub lines_added: u64,
    pub lines_removed: u64,
}

impl ReceiptRename {
    pub fn of(file: &FileDiff) -> Option<Self> {
        let FileDiff { lines_added, lines_removed, .. } = *file;
        Some(Self { from: file.renamed_from.clone()?, to: file.path.clone(), lines_added, lines_removed })
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptCheck {
    pub command: String,
    /// Exit codes; null where the check did not run.
    pub before: Option<i32>,
    pub after: Option<i32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub waiver: Option<Waiver>,
    /// The test file for want of which it failed before, so that `before` says nothing about the old code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unwritten: Option<String>,
}
