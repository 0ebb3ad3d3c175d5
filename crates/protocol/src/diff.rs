//! How one file has changed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::Display;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    Created,
    Modified,
    Deleted,
    Untouched,
}

/// One file's change, for showing.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileDiff {
    /// Relative to the workspace, if inside it.
    pub path: String,
    /// Its earlier path. The change is then `modified`, even if no line differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub renamed_from: Option<String>,
    pub change: Change,
    /// Unified hunks without the file header, cut at a limit. A line that starts with `\` is a note. Empty for binary files.
    pub hunks: String,
    pub lines_added: u64,
    pub lines_removed: u64,
}
