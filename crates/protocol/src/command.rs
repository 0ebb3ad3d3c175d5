//! Commands: what a front end tells a session to do.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{ApprovalResponse, DraftResponse, Image, Mode, Plan, PlanResponse};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// Starts a turn, or steers the running one at its next step.
    ///
    /// `@path` attaches a file or image. A leading `/name` that names a skill, a custom command or an MCP prompt is
    /// expanded; so are the built-in prompts `/review`, `/commit` and `/pr`, and `/init` drafts `AGENTS.md`.
    /// `/check` runs the checks again.
    UserMessage {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// Takes up the turn that a crash, an interrupt or a limit left unfinished.
    Continue,
    Interrupt,
    SetMode {
        mode: Mode,
    },
    /// `PROVIDER/NAME`; it takes effect at the next request.
    SetModel {
        model: String,
    },
    ApprovalResponse {
        request_id: String,
        #[serde(flatten)]
        response: ApprovalResponse,
    },
    PlanResponse {
        request_id: String,
        #[serde(flatten)]
        response: PlanResponse,
    },
    DraftResponse {
        request_id: String,
        #[serde(flatten)]
        response: DraftResponse,
    },
    /// Starts a turn that puts the card of a kept draft. The start of its id is enough; without one, it is the latest.
    /// With `response`, the card is answered so at once.
    OpenDraft {
        draft_id: Option<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        response: Option<DraftResponse>,
    },
    /// Adds the tests of the latest challenge to the tree, for work that was not done in a draft.
    KeepChallengeTests,
    /// Has the architect plan `task`.
    DraftPlan {
        task: String,
    },
    /// Approves `plan`, vets it and builds it.
    ApplyPlan {
        plan: Plan,
        mode: Option<Mode>,
    },
    /// Runs the user's own command, unconfined, and shows the model its output.
    RunShell {
        command: String,
    },
    Compact {
        focus: Option<String>,
    },
    /// Reverts what the query `undo_preview` shows, but for the paths in `except`.
    Undo {
        receipt: Option<u64>,
        token: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        except: Vec<String>,
    },
    /// Does what the query `redo_preview` shows.
    Redo {
        token: Option<String>,
    },
    /// Leaves the turn that `undo_preview` shows as it is, so that undo reaches the one before.
    SkipUndo {
        token: Option<String>,
    },
    /// Goes back to just before the turn that started at the event `turn`.
    Rewind {
        turn: u64,
        conversation: bool,
        files: bool,
    },
    /// Ends the check that is running; it then vouches for nothing. During proof, it ends the experiments.
    SkipCheck,
    KillTask {
        task_id: String,
    },
    ForgetMemory {
        memory_id: i64,
    },
}
