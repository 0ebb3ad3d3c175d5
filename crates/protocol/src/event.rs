//! Events: one vocabulary for `--json`, the session log, the WebSocket and every front end.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    ApprovalResponse, Attempt, Challenge, CheckPhase, Decision, DraftCard, DraftResponse, ErrorCode, FileDiff, Finding,
    Image, Level, Message, Mode, Outcome, Part, Plan, PlanResponse, Proof, ProofFinding, Question, Receipt, ResetCause,
    Resolver, Source, Task, Tier, Todo, ToolSpec, Usage, Vouched,
};

/// The output of a check that an answer to its plan, an interrupt or a crash ended. It says nothing about the check.
pub const CUT_SHORT: &str = "It was ended before it finished.";

/// The version of the session log's format, which `session_started` records.
pub const LOG_FORMAT: u32 = 1;

/// The agent that talks to the user. Others are `explorer`, `architect` and custom agents.
pub const MAIN_AGENT: &str = "main";

/// An event as it travels. Stored events have a `seq`, counted from 1 without gaps; transient ones have none.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[serde(flatten)]
    pub event: Event,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seq: Option<u64>,
    /// Milliseconds since the Unix epoch.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    /// Starts the log, and marks each time that a process opened the session again.
    SessionStarted {
        session_id: String,
        mode: Mode,
        model: String,
        sandbox: Tier,
        format: u32,
        workspace: PathBuf,
        context_window: u64,
        resumed: bool,
        /// Given with `--check`. A resumed session keeps them, unless it is given others.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        checks: Vec<String>,
    },
    /// The system prompt and tools of every request from here on.
    ContextStarted {
        system: String,
        tools: Vec<ToolSpec>,
        /// A hash of the project's instructions, which `system` holds.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        instructions: Option<String>,
    },
    /// The model's history is replaced by `messages`. The log keeps what came before.
    ContextReset {
        cause: ResetCause,
        messages: Vec<Message>,
    },
    /// The conversation is back where it was before the event `to`; front ends drop that event and all since.
    Rewound {
        to: u64,
    },

    TurnStarted {
        task: Task,
    },
    /// `context` is what the program added for the model: fetched issues, attached files, hook output.
    UserMessage {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        context: String,
        /// A hash of each file that the model has just come to know, by its path.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        seen: BTreeMap<String, String>,
        /// It is the oldest of the queued messages.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        was_queued: bool,
    },
    /// The user spoke during a turn. It becomes a `user_message` at the next step, in this process or a later one.
    MessageQueued {
        text: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
    /// The oldest queued message will not be sent: it was refused, or the user stopped the turn. Front ends hand it back.
    QueuedMessageDropped,
    /// A skill's allow and deny rules hold until `skill_ended`, and so does its model, in the place of `own_model`.
    SkillStarted {
        rules: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        deny_rules: Vec<String>,
        own_model: Option<String>,
    },
    SkillEnded,
    /// Words of the program to the model. Front ends do not show them.
    Reminder {
        text: String,
    },
    /// A whole reply of the main agent. It replaces the deltas that led to it.
    AssistantMessage {
        model: String,
        parts: Vec<Part>,
    },
    /// One request to a model. The main agent's input and output tokens are how full the window is.
    ModelUsed {
        agent: String,
        model: String,
        usage: Usage,
    },
    TurnFinished {
        outcome: Outcome,
        usage: Usage,
        #[serde(default)]
        session_usage: Usage,
    },

    ToolProposed {
        call_id: String,
        agent: String,
        tool: String,
        /// A string, if the model's text was not JSON.
        arguments: Value,
        /// The call in one line, such as `Read src/main.rs`.
        summary: String,
    },
    ToolDecided {
        call_id: String,
        decision: Decision,
        source: Source,
        reason: String,
    },
    ToolStarted {
        call_id: String,
    },
    /// Ends every call, refused ones too. `output` is what the model is told.
    ToolFinished {
        call_id: String,
        is_error: bool,
        output: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        diff: Option<FileDiff>,
        /// A hash of each file that the model has just come to know, by its path.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        seen: BTreeMap<String, String>,
    },
    /// The hashes, by path, of files that the model knows and that have changed out of its sight. Empty for one that
    /// is gone. The next turn tells by these what the user has edited.
    FilesNoted {
        hashes: BTreeMap<String, String>,
    },
    /// Commands in the sandbox have reached these hosts.
    HostsReached {
        hosts: Vec<String>,
    },
    /// A command ran outside the sandbox.
    RanUnconfined {
        command: String,
    },

    /// A request that was open when the process ended is raised again under the same id.
    ApprovalRequested {
        request_id: String,
        #[serde(flatten)]
        question: Question,
    },
    ApprovalResolved {
        request_id: String,
        by: Resolver,
        #[serde(flatten)]
        response: ApprovalResponse,
    },
    PlanProposed {
        request_id: String,
        plan: Plan,
        findings: Vec<Finding>,
        /// The `propose_plan` call; null for the architect's plans and for plan files.
        call_id: Option<String>,
    },
    /// If approved, the plan (`response.plan`, else the proposed one) is in force from here on.
    PlanResolved {
        request_id: String,
        by: Resolver,
        #[serde(flatten)]
        response: PlanResponse,
    },
    /// Nobody could approve the plan, so it waits in this file for `signoff apply`.
    PlanSaved {
        path: PathBuf,
    },
    /// This turn is a follow-up to the plan that was built, so that plan's title and checks go with it.
    PlanExtended,
    /// This turn is other work. The last plan's files and checks no longer apply.
    PlanEnded,
    /// Paths or patterns that joined the plan's scope.
    ScopeAmended {
        patterns: Vec<String>,
    },
    /// Changes outside the plan were reverted. Their content is kept under `saved_in`.
    ChangesPutBack {
        paths: Vec<String>,
        saved_in: PathBuf,
    },
    /// Changes outside the plan stay in the tree, though nobody has accepted them. The next turn asks again.
    ChangesLeft {
        paths: Vec<String>,
    },
    /// Commands may reach this port on the machine or this other host, or read this `.env` file, for the rest of the session.
    SandboxOpened {
        port: Option<u16>,
        env_file: Option<PathBuf>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        host: Option<String>,
    },
    /// Allow rules that last for this session.
    RulesAdded {
        rules: Vec<String>,
    },
    DirectoryGranted {
        path: PathBuf,
        writable: bool,
    },

    /// The turn's work is done in this draft from here on, new or kept. The real tree is not touched.
    DraftOpened {
        draft_id: String,
        /// Those that it was made under, with `--check` or by a plan.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        checks: Vec<String>,
        /// Those that Signoff found in the project, since none were given.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        found_checks: Vec<String>,
    },
    /// A request, like `plan_proposed`. It takes a `draft_response`.
    DraftProposed {
        request_id: String,
        #[serde(flatten)]
        card: Box<DraftCard>,
    },
    DraftResolved {
        request_id: String,
        by: Resolver,
        #[serde(flatten)]
        response: DraftResponse,
    },
    /// It is in the real tree, and is gone as a draft. Unless it is `vouched` for, the checks run again. A receipt follows.
    DraftApplied {
        draft_id: String,
        paths: Vec<String>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        vouched: Option<Vouched>,
    },
    /// It was deleted: at a person's word, or because nothing in it was changed.
    DraftDropped {
        draft_id: String,
    },
    /// Its calls follow as those of the agent `attempt N`. Several may be under way at once.
    AttemptStarted {
        number: u32,
        of: u32,
        draft_id: String,
    },
    AttemptFinished(Attempt),
    ChallengeWritten(Challenge),
    /// Its tests ran on the change. With no findings, they passed.
    ChallengeFinished {
        findings: Vec<ProofFinding>,
        /// The state of the tree that it holds for.
        revision: u64,
    },

    CheckStarted {
        command: String,
        phase: CheckPhase,
        /// The state of the tree that it starts from. Every change but a by-product makes another.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        revision: Option<u64>,
    },
    /// `exit_code` is null if the check could not run; `output` then says why.
    CheckFinished {
        command: String,
        phase: CheckPhase,
        exit_code: Option<i32>,
        output: String,
        /// The user ended it with `skip_check`.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        skipped: bool,
        /// Before the change: the test file that the plan has yet to write, if the check failed for want of it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        unwritten: Option<String>,
    },
    RepairStarted {
        round: u32,
        of: u32,
    },
    /// The experiments begin. `skip_check` ends them. If the turn is cut short, no `proof_finished` follows.
    ProofStarted,
    ProofFinished {
        proof: Proof,
        /// The state of the tree that it holds for.
        revision: u64,
    },
    /// The builder is told of this many findings, once in a turn.
    FindingsReturned {
        count: usize,
    },
    Receipt(Receipt),
    /// `conflicts` were changed again since, and were left as they are.
    Undone {
        restored: Vec<String>,
        conflicts: Vec<String>,
        /// It took back an undo.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        redo: bool,
    },

    ModeChanged {
        mode: Mode,
    },
    ModelChanged {
        model: String,
        context_window: u64,
    },
    TodosChanged {
        todos: Vec<Todo>,
    },
    Notice {
        level: Level,
        text: String,
    },
    Error {
        code: ErrorCode,
        message: String,
        /// Whether the turn goes on.
        recovered: bool,
        /// The head and tail of the model's raw reply.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        response_text: Option<String>,
    },

    TextDelta {
        text: String,
    },
    ReasoningDelta {
        text: String,
    },
    /// The deltas since the last `assistant_message` are void.
    TextDiscarded,
    /// Live output of a call, or of a check (`call_id` is then `check`).
    ToolOutput {
        call_id: String,
        text: String,
    },
    /// What the session is waiting for, such as `Compacting the conversation`.
    Activity {
        text: String,
    },
    /// The experiment that is starting, counted from 1.
    ProofProgress {
        /// Such as `Experiment 2 of 5: without src/a.py:40`.
        text: String,
        number: usize,
        total: usize,
    },
    /// A failed request is sent again after `delay_ms`.
    Retrying {
        attempt: u32,
        of: u32,
        delay_ms: u64,
        reason: String,
    },
}

impl Event {
    /// Transient events reach those who are listening, and are never stored.
    pub fn is_transient(&self) -> bool {
        matches!(
            self,
            Self::TextDelta { .. }
                | Self::ReasoningDelta { .. }
                | Self::TextDiscarded
                | Self::ToolOutput { .. }
                | Self::Activity { .. }
                | Self::ProofProgress { .. }
                | Self::Retrying { .. }
        )
    }
}
