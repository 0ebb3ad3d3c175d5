//! What can go wrong with a server, in words that name the cause and the fix.

use std::time::Duration;

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::transport::{AuthError, DynamicTransportError};
use signoff_protocol::{head_and_tail, printable};

/// Room for a server's own explanation, but not for an error page.
const MAX_CAUSE_BYTES: usize = 600;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no MCP server named `{0}`; `signoff mcp list` shows them")]
    NoSuchServer(String),
    #[error("the MCP server {server} has no tool `{tool}`; mcp_search finds those that it has")]
    NoSuchTool { server: String, tool: String },
    #[error("the MCP server {server} has no prompt `{prompt}`")]
    NoSuchPrompt { server: String, prompt: String },
    #[error("wrong arguments: {0}")]
    Arguments(String),
    #[error("the MCP server {server} {what}")]
    Server { server: String, what: String },
    #[error("cannot log in to the MCP server {server}: {cause}")]
    Login { server: String, cause: String },
}

/// A failure of one server, without its name.
#[derive(Debug, Clone, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Failure {
    NeedsLogin,
    /// It refused the `Authorization` header of its settings.
    Unauthorized,
    NoAnswer(Duration),
    CannotStart(String),
    Ended(String),
    Other(String),
}

impl Failure {
    pub fn other(cause: impl ToString) -> Self {
        Self::Other(one_line(&cause.to_string()))
    }

    /// The rest of a sentence that starts with the server's name.
    pub fn describe(&self, server: &str) -> String {
        match self {
            Self::NeedsLogin => format!("needs a login; run `signoff mcp login {server}`"),
            Self::Unauthorized => "refused the Authorization header; check the token in its `headers`".into(),
            Self::NoAnswer(limit) => format!("did not answer within {} s", limit.as_secs_f64()),
            Self::CannotStart(cause) => format!("cannot be started: {cause}"),
            Self::Ended(how) => format!("ended {how}"),
            Self::Other(cause) => format!("failed: {cause}"),
        }
    }
}

/// A server's words, made safe to show as one line.
pub(crate) fn one_line(text: &str) -> String {
    printable(&head_and_tail(text, MAX_CAUSE_BYTES)).split_whitespace().collect::<Vec<_>>().join(" ")
}

impl From<ClientInitializeError> for Failure {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::JsonRpcError(error) => Self::other(error.message),
            other => Self::other(other),
        }
    }
}

impl From<ServiceError> for Failure {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::McpError(error) => Self::other(error.message),
            ServiceError::TransportClosed => Self::other("the connection closed"),
            ServiceError::ResponseTooLarge { max_line_length } => {
                Self::other(format_args!("its answer is over the limit of {} MiB", max_line_length >> 20))
            }
            other => Self::other(other),
        }
    }
}

impl From<DynamicTransportError> for Failure {
    fn from(error: DynamicTransportError) -> Self {
        match error.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
            Some(
                StreamableHttpError::AuthRequired(_)
                | StreamableHttpError::InsufficientScope(_)
                | StreamableHttpError::Auth(AuthError::AuthorizationRequired),
            ) => Self::NeedsLogin,
            // `rmcp` gives a 401 without a challenge only as text.
            Some(StreamableHttpError::UnexpectedServerResponse(text)) if text.starts_with("HTTP 401") => {
                Self::NeedsLogin
            }
            // The whole error would repeat the address, which may hold a key.
            Some(StreamableHttpError::Client(error)) => Self::other(signoff_http::cause(error)),
            _ => Self::other(error.error),
        }
    }
}

impl From<AuthError> for Failure {
    fn from(error: AuthError) -> Self {
        match error {
            AuthError::AuthorizationRequired => Self::NeedsLogin,
            other => Self::other(other),
        }
    }
}
