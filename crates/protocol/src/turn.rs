//! What a turn sets out to do, and how it ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DraftResponse, Mode, Plan};

/// What a turn sets out to do.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Task {
    /// Answer the user's message.
    #[default]
    Chat,
    /// Have the architect plan the user's message, and build the plan if it is approved.
    Architect,
    /// Build a plan that is already approved.
    Apply {
        plan: Box<Plan>,
        mode: Mode,
    },
    /// Run a command that the user typed.
    Shell {
        command: String,
    },
    Compact {
        focus: Option<String>,
    },
    /// Draft `AGENTS.md`.
    Init,
    /// Run the checks again, without the model.
    Check,
    /// Put the card of a kept draft, and answer it with `response` if there is one.
    Draft {
        draft_id: String,
        response: Option<DraftResponse>,
    },
    /// Add the challenge's tests to the tree.
    KeepTests,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Done,
    Interrupted,
    /// The plan to apply has vetting errors.
    InvalidPlan,
    Failed,
    LimitReached,
    ChecksFailed,
    AwaitingApproval,
    NeedsPerson,
}
