//! The wire formats that the scripted model speaks.

use serde_json::json;

use crate::Response;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Anthropic,
    Responses,
    Chat,
    Ollama,
}

impl Dialect {
    pub const ALL: [Self; 4] = [Self::Anthropic, Self::Responses, Self::Chat, Self::Ollama];

    /// As settings spell it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "anthropic",
            Self::Responses => "responses",
            Self::Chat => "chat",
            Self::Ollama => "ollama",
        }
    }

    pub(super) fn route(self) -> &'static str {
        match self {
            Self::Anthropic => "/v1/messages",
            Self::Responses => "/v1/responses",
            Self::Chat => "/v1/chat/completions",
            Self::Ollama => "/api/chat",
        }
    }

    pub(super) fn error(self, status: u16, code: Option<&str>, message: &str) -> Response {
        let kind = match status {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            429 => "rate_limit_error",
            529 => "overloaded_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        let body = match self {
            Self::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
            Self::Responses | Self::Chat => json!({"error": {"type": kind, "code": code, "message": message}}),
            Self::Ollama => json!({"error": message}),
        };
        Response::json(body).status(status)
    }

    pub(super) fn overflow(self, tokens: u64, window: u64) -> Response {
        let message = match self {
            Self::Anthropic => format!("prompt is too long: {tokens} tokens > {window} maximum"),
            Self::Responses | Self::Chat => format!("This model's maximum context length is {window} tokens."),
            Self::Ollama => "the input length exceeds the context length".to_owned(),
        };
        self.error(400, Some("context_length_exceeded"), &message)
    }
}
