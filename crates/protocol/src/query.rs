//! Queries: what a front end may ask, and the replies.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{DraftCard, DraftSummary, FileDiff, Mode, Plan, Usage};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "query", rename_all = "snake_case")]
pub enum Query {
    // These need no session.
    /// This workspace's sessions, newest first.
    Sessions {
        search: Option<String>,
    },
    Models,
    /// The built-in providers, set up or not.
    Providers,
    CompleteFile {
        text: String,
    },
    /// What a message can call as `/name`: skills, custom and built-in commands and, in a session, MCP prompts.
    Commands,
    Memories,
    /// What undoing the latest turn that still stands would do. With `receipt`, which needs its session, all the
    /// turns that the receipt at that event covers.
    UndoPreview {
        receipt: Option<u64>,
    },
    /// What taking back the latest undo or rewind would do.
    RedoPreview,
    /// A plan as the Markdown file that people edit, and back.
    PlanToText {
        plan: Box<Plan>,
    },
    PlanFromText {
        text: String,
    },
    /// What the user typed in earlier sessions here, oldest first.
    PromptHistory,
    /// This workspace's kept drafts, newest first.
    Drafts,
    /// A draft's card as it was last shown. The start of its id is enough; without one, it is the latest.
    Draft {
        draft_id: Option<String>,
    },
    /// The receipt at this event, as it stands now.
    Receipt {
        receipt: u64,
    },
    /// Both sides of a file that a draft changes.
    DraftFile {
        draft_id: String,
        path: String,
    },

    // These are about one session.
    Status,
    /// What the receipt at the event `receipt` covers; without one, all that the session changed.
    Diff {
        receipt: Option<u64>,
    },
    /// The files of an open request that is `abridged`, with their diffs whole.
    RequestDiff {
        request_id: String,
    },
    Context,
    Turns,
    Tasks,
    McpServers,
    Permissions,
    /// Runs the user's status line command, if there is one.
    StatusLine,
    /// The transcript as Markdown.
    Export,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "query", rename_all = "snake_case")]
pub enum Reply {
    Sessions {
        sessions: Vec<SessionSummary>,
    },
    /// `problems`: providers that are set up but did not answer.
    Models {
        models: Vec<ModelEntry>,
        problems: Vec<String>,
    },
    Providers {
        providers: Vec<ProviderEntry>,
    },
    CompleteFile {
        paths: Vec<String>,
    },
    Commands {
        commands: Vec<CommandEntry>,
    },
    Memories {
        memories: Vec<Memory>,
    },
    UndoPreview(UndoPreview),
    RedoPreview(UndoPreview),
    PlanToText {
        text: String,
    },
    PlanFromText {
        plan: Plan,
    },
    PromptHistory {
        prompts: Vec<String>,
    },
    Drafts {
        drafts: Vec<DraftSummary>,
    },
    Draft(Box<DraftCard>),
    Status(Status),
    Diff {
        files: Vec<FileDiff>,
    },
    RequestDiff {
        files: Vec<FileDiff>,
    },
    Receipt(Box<ReceiptStanding>),
    DraftFile {
        before: Option<String>,
        after: Option<String>,
    },
    Context {
        window: u64,
        shares: Vec<ContextShare>,
    },
    Turns {
        turns: Vec<TurnSummary>,
    },
    Tasks {
        tasks: Vec<TaskSummary>,
    },
    McpServers {
        servers: Vec<McpServerSummary>,
    },
    Permissions {
        rules: Vec<RuleEntry>,
    },
    /// `text` may hold colour sequences.
    StatusLine {
        text: Option<String>,
        refresh_seconds: Option<u64>,
    },
    Export {
        markdown: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct UndoPreview {
    /// They lead from what is on disk to what would be left. A path that ends in a slash is a whole folder.
    pub files: Vec<FileDiff>,
    /// What cannot be restored. Unless that is because it has changed since, the reason follows in brackets.
    pub conflicts: Vec<String>,
    /// Sent with the command, it makes sure that what was shown is what is done.
    pub token: String,
    /// Those of `files` that changed while an unwitnessed command ran, so that the change may be the user's.
    pub unsure: Vec<String>,
    /// What stays because it is not Signoff's, a sentence each.
    pub notes: Vec<String>,
    /// Nothing of this turn can be restored. `skip_undo` gets past it.
    pub blocked: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Status {
    pub mode: Mode,
    pub model: String,
    pub running: bool,
    /// The approved plan.
    pub plan: Option<Plan>,
    pub usage: Usage,
    /// The `seq` of the newest stored event.
    pub seq: u64,
    /// The `seq` of the newest `session_started`.
    #[serde(default)]
    pub opened_at: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct SessionSummary {
    pub session_id: String,
    /// The first line of the first request.
    pub title: String,
    pub workspace: PathBuf,
    /// Milliseconds since the Unix epoch.
    pub updated_at: i64,
    /// It has a request that nobody has answered.
    #[serde(default)]
    pub waiting: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReceiptStanding {
    /// It says what has been undone since.
    pub view: crate::ReceiptView,
    /// Some of its changes still stand.
    pub can_diff: bool,
    /// And no turn is running.
    pub can_undo: bool,
    /// And some of them are not committed.
    pub can_commit: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ModelEntry {
    /// `PROVIDER/NAME`.
    pub model: String,
    pub context_window: Option<u64>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ProviderEntry {
    pub name: String,
    /// The environment variable that holds its key. Null for servers that run locally.
    pub key_variable: Option<String>,
    /// A good first model, without the provider's name.
    pub suggested_model: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CommandEntry {
    /// Without the slash.
    pub name: String,
    pub description: String,
    pub argument_hint: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Memory {
    pub memory_id: i64,
    pub scope: MemoryScope,
    pub content: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MemoryScope {
    #[default]
    Workspace,
    Global,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ContextShare {
    pub label: String,
    /// An estimate.
    pub tokens: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TurnSummary {
    /// The `seq` of its `turn_started`.
    pub turn: u64,
    pub request: String,
    pub files_changed: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TaskSummary {
    pub task_id: String,
    pub command: String,
    /// Null while it runs.
    pub exit_code: Option<i32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct McpServerSummary {
    pub name: String,
    /// `connecting`, `ready`, or why it is neither.
    pub state: String,
    pub tools: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RuleEntry {
    pub decision: crate::Decision,
    pub rule: String,
    /// The file, flag or answer that it came from.
    pub origin: String,
}
