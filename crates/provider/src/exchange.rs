//! What goes to a model, and what comes back.

use std::time::Duration;

use serde_json::Value;
use signoff_protocol::{ErrorCode, Message, Part, Rejected, ToolSpec, Usage};

#[derive(Debug, Clone, Copy, Default)]
pub struct Request<'a> {
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    pub messages: &'a [Message],
    /// The tools stay listed, which keeps the cache. Ollama has no such switch, so there they are left out.
    pub forbid_calls: bool,
    /// Enforced where the server can.
    pub schema: Option<&'a Value>,
    /// Lowers the model's own limit.
    pub max_output_tokens: Option<u64>,
    /// Sent only to models that accept one.
    pub temperature: Option<f32>,
    /// The same for requests that share a prefix.
    pub cache_key: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress<'a> {
    Text(&'a str),
    Reasoning(&'a str),
    Call {
        name: &'a str,
    },
    /// What was streamed so far is void.
    Discard,
    /// The request was refused, and is sent again with less asked. This says why, for the user.
    Adjusted(&'a str),
    Retrying {
        attempt: u32,
        of: u32,
        delay: Duration,
        reason: &'a str,
    },
}

pub(crate) type Listener<'a> = dyn FnMut(Progress<'_>) + Send + 'a;

/// A reply that the model finished. It may be empty.
#[derive(Debug, Clone, PartialEq)]
pub struct Reply {
    pub parts: Vec<Part>,
    /// Of every attempt.
    pub usage: Usage,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
    /// What had arrived. A call in it must never run.
    pub partial: Vec<Part>,
    /// The head and tail of what the model wrote, or else of what the server sent.
    pub response_text: Option<String>,
    pub usage: Usage,
    /// What the service refused in the history. The same request may pass without it.
    pub rejected: Option<Rejected>,
    /// The reply was cut by the context window, so a shorter history helps and a shorter reply may not.
    pub window_full: bool,
}
