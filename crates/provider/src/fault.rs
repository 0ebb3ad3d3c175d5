//! Why one attempt failed, and whether another may pass.

pub(crate) mod blame;

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;
use signoff_protocol::{ErrorCode, Rejected};

use self::blame::{Blame, Window, Words};
use crate::retry;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Fault {
    pub code: ErrorCode,
    /// Follows the name of the model or provider in a sentence.
    pub problem: String,
    pub fix: Option<String>,
    pub is_transient: bool,
    /// How long the server asked us to wait.
    pub wait: Option<Duration>,
    /// What the server sent.
    pub raw: Box<str>,
    pub blame: Option<Blame>,
    /// How much a request may hold, where a refusal says.
    pub window: Option<Box<Window>>,
}

// Servers agree on neither codes nor wording, so these are sought in the whole error, in lower case.
const BILLING: &[&str] =
    &["insufficient_quota", "credit_balance", "credit balance", "spend_limit", "billing_error", "insufficient balance"];
const OVERFLOW: &[&str] = &[
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input token count",
    "request_too_large",
    "maximum prompt length",
    "input is too long",
    "exceeded model token limit",
    "prompt exceeds max length",
    "prompt token count of",
    "range of input length",
    "reduce the length of the messages",
    "longer than the maximum model length",
];
const BAD_KEY: &[&str] = &["authentication_error", "invalid_api_key", "api key not valid", "valid api key"];
const RATE_LIMIT: &[&str] = &["rate_limit", "slow_down"];
const POLICY: &[&str] =
    &["cyber_policy", "bio_policy", "policy_violation", "invalid_prompt", "content_filter", "input was flagged"];
const FIREWALL: &[&str] = &["request blocked", "firewall", "content safety", "guardrail"];
const BLOCKED_FIX: &str = "a gateway or its firewall blocked the request, for what it holds or for who sent it";
const ABSENT: &[&str] = &["not found", "not_found", "not exist", "not a valid model"];
const CUT_CALL: &[&str] = &["unexpected end of json", "unexpected eof"];
const OUR_MISTAKE: &[&str] = &["invalid_request", "permission_error", "not_found_error"];

impl Fault {
    pub fn new(code: ErrorCode, problem: impl Into<String>) -> Self {
        let problem = problem.into();
        let raw = Box::default();
        Self { code, problem, fix: None, is_transient: false, wait: None, raw, blame: None, window: None }
    }

    pub fn transient(code: ErrorCode, problem: impl Into<String>) -> Self {
        Self { is_transient: true, ..Self::new(code, problem) }
    }

    pub fn cut() -> Self {
        Self::transient(ErrorCode::Connection, "closed the connection before the reply was complete")
    }

    pub fn stalled(patience: Duration) -> Self {
        let problem = format!("sent nothing for {}", retry::spoken(patience));
        Self::transient(ErrorCode::Connection, problem).fix("if it is only slow, raise its idle_timeout_seconds")
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// An error that the server reported: with a status, or without one from inside a stream.
    pub fn reported(status: Option<StatusCode>, raw: &str) -> Self {
        let body: Value = serde_json::from_str(raw).unwrap_or_default();
        let error = error_in(&body);
        let words = if error.is_null() { raw.to_lowercase() } else { error.to_string().to_lowercase() };
        let words = Words(&words);
        let says = |phrases: &[&str]| words.says(phrases);
        let number = status.map(|status| u64::from(status.as_u16())).or(error["code"].as_u64());
        let is_page = raw.trim_start().starts_with('<');
        let is_blocked = number == Some(403) && (is_page || says(FIREWALL)) && !says(BAD_KEY);
        let quota = words.exceeded_quota();
        // An invalid request may lack any other thing, and mention the model in passing.
        let lacks_model = match number {
            Some(400 | 422) => words.call_the_model_absent(),
            _ => says(&["model"]) && says(ABSENT),
        };

        let code = match number {
            _ if number == Some(402) || says(BILLING) => ErrorCode::Billing,
            _ if quota.is_some() => ErrorCode::ContextOverflow,
            _ if number == Some(429) || says(RATE_LIMIT) => ErrorCode::RateLimit,
            _ if number == Some(413) || says(OVERFLOW) => ErrorCode::ContextOverflow,
            _ if says(POLICY) => ErrorCode::Refusal,
            _ if is_blocked => ErrorCode::Provider,
            _ if lacks_model => ErrorCode::ModelNotFound,
            _ if matches!(number, Some(401 | 403)) || says(BAD_KEY) => ErrorCode::Authentication,
            // Ollama parses calls itself, and fails on those that are cut or malformed.
            _ if says(&["parsing tool call"]) && says(CUT_CALL) => ErrorCode::Truncated,
            _ if says(&["parsing tool call"]) => ErrorCode::UnusableReply,
            _ => ErrorCode::Provider,
        };
        let may_pass = match number {
            Some(status @ ..600) => matches!(status, 408 | 409 | 500..),
            _ => !says(OUR_MISTAKE),
        };
        let blame = match code {
            ErrorCode::RateLimit | ErrorCode::Authentication | ErrorCode::Truncated | ErrorCode::UnusableReply => None,
            _ if quota.is_some() => None,
            ErrorCode::Provider if is_blocked => Some(Blame::History(Rejected::Unknown)),
            _ if number == Some(413) => Some(Blame::History(Rejected::Bytes)),
            ErrorCode::Provider if !may_pass && matches!(number, None | Some(400 | 422 | 600..)) => {
                Some(words.plain_blame().unwrap_or_else(|| words.likely_blame()))
            }
            _ => words.plain_blame(),
        };
        let message = message_of(error).or(Some(raw).filter(|_| !is_page)).unwrap_or("");
        let problem = match (status, message.trim().trim_end_matches('.')) {
            (Some(status), "") => format!("answered {status}"),
            (Some(status), message) => format!("answered {}: {message}", status.as_u16()),
            (None, message) => format!("failed while replying: {message}"),
        };
        Self {
            is_transient: code == ErrorCode::RateLimit || (code == ErrorCode::Provider && may_pass && blame.is_none()),
            wait: retry::wait_mentioned(message).max(retry::wait_detailed(error)),
            raw: raw.into(),
            blame,
            window: quota.or_else(|| words.window().filter(|_| code == ErrorCode::ContextOverflow)).map(Box::new),
            fix: (is_blocked && code == ErrorCode::Provider).then(|| BLOCKED_FIX.to_owned()),
            ..Self::new(code, problem)
        }
    }
}

/// Whether an event of any dialect reports an error.
pub(crate) fn is_error(event: &Value) -> bool {
    !std::ptr::eq(error_in(event), event) || matches!(event["type"].as_str(), Some("error" | "response.failed"))
}

/// The error's own fields, wherever this server nests them.
fn error_in(body: &Value) -> &Value {
    let nests = [&body["error"], &body["response"]["error"], &body[0]["error"], &body["choices"][0]["error"]];
    nests.into_iter().find(|error| error.is_object() || error.is_string()).unwrap_or(body)
}

fn message_of(error: &Value) -> Option<&str> {
    // OpenRouter keeps the upstream service's words in `raw`.
    [error, &error["metadata"]["raw"], &error["message"], &error["detail"]].into_iter().find_map(Value::as_str)
}

#[cfg(test)]
mod tests {
    use ErrorCode::*;

    use super::*;

    #[test]
    fn errors_are_told_apart_in_every_shape() {
        #[rustfmt::skip]
        let cases = [
            (429, r#"{"error":{"type":"rate_limit_error","message":"Slow down"}}"#, RateLimit, true),
            (429, r#"{"error":{"type":"rate_limit_error","details":{"error_code":"org_spend_limit_reached"}}}"#, Billing, false),
            (429, r#"{"error":{"code":"insufficient_quota","message":"No"}}"#, Billing, false),
            (429, r#"{"error":{"code":"project_spend_limit_exceeded"}}"#, Billing, false),
            (400, r#"{"error":{"message":"Your credit balance is too low"}}"#, Billing, false),
            (529, r#"{"type":"error","error":{"type":"overloaded_error"}}"#, Provider, true),
            (502, "<html>Bad gateway</html>", Provider, true),
            (408, "", Provider, true),
            (401, "Unauthorized", Authentication, false),
            (403, r#"{"error":{"type":"permission_error","message":"This key may not"}}"#, Authentication, false),
            (429, "Rate limit reached on tokens per min (TPM): Limit 30000, Used 25000, Requested 9000", RateLimit, true),
            (400, r#"{"error":{"message":"Model Not Exist"}}"#, ModelNotFound, false),
            (400, r#"{"error":{"message":"The model `a/b` does not exist."}}"#, ModelNotFound, false),
            (400, r#"{"error":{"message":"a/b is not a valid model ID"}}"#, ModelNotFound, false),
            (413, "", ContextOverflow, false),
            (400, r#"[{"error":{"code":400,"message":"The input token count (9) is too large"}}]"#, ContextOverflow, false),
            (400, r#"{"error":{"metadata":{"error_type":"context_length_exceeded"}}}"#, ContextOverflow, false),
            (404, r#"{"error":{"type":"not_found_error","message":"model: nope"}}"#, ModelNotFound, false),
            (400, r#"{"code":"Client specified an invalid argument","error":"This model's maximum prompt length is 131072 but the request contains 537812 tokens."}"#, ContextOverflow, false),
            (400, r#"{"message":"Input is too long for requested model."}"#, ContextOverflow, false),
            (400, r#"{"error":{"message":"Invalid request: Your request exceeded model token limit: 262144"}}"#, ContextOverflow, false),
            (500, r#"{"error":{"message":"image input is not supported - hint: provide the mmproj"}}"#, Provider, false),
            (404, "404 page not found", Provider, false),
            (0, r#"{"type":"error","code":"server_is_overloaded","message":"Busy"}"#, Provider, true),
            (0, r#"{"type":"error","error":{"code":"slow_down"}}"#, RateLimit, true),
            (0, r#"{"response":{"instructions":"context window","error":{"code":"cyber_policy"}}}"#, Refusal, false),
            (0, r#"{"response":{"error":{"code":"context_length_exceeded"}}}"#, ContextOverflow, false),
            (0, r#"{"error":{"type":"invalid_request_error"}}"#, Provider, false),
            (0, r#"{"error":{"code":502,"message":"Upstream"}}"#, Provider, true),
            (0, r#"{"error":{"code":400,"message":"Upstream"}}"#, Provider, false),
            (500, r#"{"error":"error parsing tool call: raw='{', err=unexpected end of JSON input"}"#, Truncated, false),
            (0, r#"{"error":"error parsing tool call: invalid character"}"#, UnusableReply, false),
        ];
        for (status, body, code, is_transient) in cases {
            let fault = Fault::reported(StatusCode::from_u16(status).ok(), body);
            assert_eq!((fault.code, fault.is_transient), (code, is_transient), "{body}");
        }
    }
}
