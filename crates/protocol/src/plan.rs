//! The plan: one type, whoever wrote it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::FileDiff;

use crate::Access;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Plan {
    pub title: String,
    /// Markdown.
    pub instructions: String,
    pub target_files: Vec<Target>,
    /// The whole of a small change. The card shows them, and Signoff makes them upon approval.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<PlannedEdit>,
    /// Shell commands that must exit 0 once the plan is built.
    #[serde(default)]
    pub checks: Vec<String>,
    #[serde(default)]
    pub manual_checks: Vec<String>,
    /// Commands that approval covers, matched like rules. A plan that has commands needs no files.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<String>,
    /// Commands that may use the network, matched like rules.
    #[serde(default)]
    pub network_commands: Vec<String>,
    /// What those may reach besides the project's package registries, as in `sandbox_hosts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<String>,
    /// Commands that may run outside the sandbox, matched like rules.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub host_commands: Vec<String>,
    /// The plan claims that behaviour stays as it is, so no check is expected to fail before it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refactor: bool,
}

impl Plan {
    /// What its edits would change, once it has been vetted.
    pub fn diffs(&self) -> impl Iterator<Item = &FileDiff> {
        self.edits.iter().filter_map(|edit| edit.diff.as_ref())
    }

    /// What the plan's card must say besides its lists.
    pub fn claim(&self) -> Option<&'static str> {
        self.refactor.then_some("Refactoring: this plan claims that behaviour stays the same.")
    }

    /// Each command of the three lists once, with the widest access that the plan gives it.
    pub fn commands_with_access(&self) -> Vec<(&String, Access)> {
        let access = |command| match () {
            () if self.host_commands.contains(command) => Access::Host,
            () if self.network_commands.contains(command) => Access::Network,
            () => Access::Sandbox,
        };
        let mut all = Vec::new();
        for command in self.commands.iter().chain(&self.network_commands).chain(&self.host_commands) {
            let entry = (command, access(command));
            if !all.contains(&entry) {
                all.push(entry);
            }
        }
        all
    }

    /// The commands whose widest access is this one.
    pub fn commands_in(&self, access: Access) -> impl Iterator<Item = &String> {
        self.commands_with_access().into_iter().filter(move |(_, widest)| *widest == access).map(|(command, _)| command)
    }

    /// Whether it only runs commands, as a commit or a rebase does.
    pub fn is_chore(&self) -> bool {
        self.target_files.is_empty()
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// Relative to the workspace. A pattern if it holds `*` and no such file exists.
    pub path: String,
    pub action: Action,
    /// Where a `rename` leads.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// The content's hash when the plan was saved.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display, EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Action {
    Create,
    Modify,
    Delete,
    Rename,
}

/// As `edit_file` takes it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PlannedEdit {
    pub path: String,
    pub old_string: String,
    pub new_string: String,
    /// Vetting fills it in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub diff: Option<FileDiff>,
}

/// What vetting found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub severity: Severity,
    /// The rule, such as `missing_file`.
    pub code: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    /// The plan goes back to its author.
    Error,
    /// Shown on the plan card.
    Note,
}

impl Finding {
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// What a card says of a check that ran before the change.
pub fn result_before(exit_code: i32, unwritten: Option<&str>) -> String {
    match (exit_code, unwritten) {
        (0, _) => "passes already".to_owned(),
        (_, None) => "fails now".to_owned(),
        (_, Some(path)) => format!("cannot run until {path} is written"),
    }
}

/// Why a check vouches for nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Waiver {
    /// Not run.
    Skip,
    /// Run, but its failure does not fail the plan.
    KnownToFail,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CheckPhase {
    Before,
    After,
}
