//! The codes by which events say why something happened, so that nobody has to read their sentences.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ResetCause {
    Compaction,
    Rewind,
    ModelChange,
    /// The project's instructions were edited since the session was last open.
    InstructionsChange,
    /// The approver chose to build from the plan alone.
    FreshContext,
    /// The conversation is now that of the attempt whose draft is offered.
    Attempt,
    /// The service rejected its own earlier reasoning.
    ReasoningRejected,
    /// The service refused images, which were scaled down or left out.
    ImagesRejected,
    /// The service refused the history without saying why, and took a reduced one.
    HistoryRejected,
    /// The service declined a turn on its policy, and that turn was taken out.
    Refusal,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    Info,
    Warning,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ErrorCode {
    Truncated,
    ContextOverflow,
    RateLimit,
    Authentication,
    Billing,
    /// The server could not be reached, or its stream was cut or stalled.
    Connection,
    /// Any other failure that the server reported.
    Provider,
    ModelNotFound,
    Refusal,
    /// The model stopped for a reason that is neither an end nor a limit.
    Unfinished,
    InvalidJson,
    /// The reply was empty, or held a call as text.
    UnusableReply,
    RepeatedCall,
    PlanGenerationFailed,
    InvalidPlan,
    MaxSteps,
    MaxCost,
    /// A hook blocked the message, or the prompt that it calls could not be had.
    InputRefused,
    Hook,
    Storage,
    Workspace,
    /// A fault in Signoff itself.
    Internal,
}
