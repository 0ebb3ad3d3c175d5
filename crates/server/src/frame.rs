//! What travels on the WebSocket: the protocol's commands and events, and the few frames that only a socket needs.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RemoveRefSiblings;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use signoff_protocol::{
    Command, DraftCard, Event, Mode, Query, Question, QuestionView, Receipt, ReceiptView, Record, Refusal, Reply,
    Words, first_line,
};
use strum::VariantNames;

use crate::markdown::Markup;
use crate::sessions::SessionState;

/// Room for a long paste and a screenshot or two.
pub const MAX_MESSAGE_BYTES: usize = 8 << 20;

/// A parser's complaint quotes the input, which may be long. This is enough for its list of known types.
const MAX_COMPLAINT_CHARS: usize = 500;

/// What a client sends.
#[derive(JsonSchema)]
pub struct ClientFrame {
    /// Any value; the answer repeats it.
    pub id: Option<Value>,
    #[serde(flatten)]
    pub ask: Ask,
}

#[derive(JsonSchema)]
#[serde(untagged)]
#[allow(clippy::large_enum_variant, reason = "a frame is handled as soon as it is read")]
pub enum Ask {
    Command(Box<Command>),
    Request(Request),
}

/// What a client may ask besides commands. None of these opens a session.
#[derive(Deserialize, JsonSchema, VariantNames)]
#[serde(tag = "type", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Request {
    Query(Query),
    About,
    /// Trusts the workspace's own settings, for sessions opened from here on.
    Trust,
    /// Asks for `session_states` now and at every change.
    WatchSessions,
    /// Asks for `text` as `markup`.
    Markdown {
        text: String,
    },
}

/// What the server sends.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum ServerFrame {
    Event(Arc<Record>),
    Response {
        #[serde(flatten)]
        response: Box<Response>,
        /// The `id` of the frame that this answers.
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<Value>,
    },
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Response {
    /// Sent only if the frame had an `id`.
    Accepted,
    /// The frame was refused, and nothing changed. It has the fields of the event `error`, and is never stored.
    Error {
        #[serde(flatten)]
        refusal: Refusal,
        /// Always true.
        refused: bool,
        /// False if the socket closes next.
        recovered: bool,
    },
    Reply(Reply),
    About {
        version: &'static str,
        /// Ordered by how much the agent may do.
        modes: Vec<ModeEntry>,
        /// What the workspace's own settings would turn on if it were trusted.
        awaiting_trust: Vec<String>,
        max_message_bytes: usize,
        /// The names of choices, as every front end has them.
        words: Box<Words>,
    },
    /// By session id. Sessions that are not listed are idle.
    SessionStates {
        states: BTreeMap<String, SessionState>,
    },
    Markup {
        markup: Vec<Markup>,
    },
    /// The event `receipt`, which on a socket also has `view`: its headings and words, ready to draw.
    Receipt {
        #[serde(flatten)]
        receipt: Box<Receipt>,
        seq: Option<u64>,
        at: Option<i64>,
        view: ReceiptView,
    },
    /// The event `draft_proposed`, with the `view` of its receipt.
    DraftProposed {
        request_id: String,
        #[serde(flatten)]
        card: Box<DraftCard>,
        seq: Option<u64>,
        at: Option<i64>,
        view: ReceiptView,
    },
    /// The event `approval_requested`, with a `view` that names its choices.
    ApprovalRequested {
        request_id: String,
        #[serde(flatten)]
        question: Box<Question>,
        seq: Option<u64>,
        at: Option<i64>,
        view: QuestionView,
    },
}

#[derive(Serialize, JsonSchema)]
pub struct ModeEntry {
    mode: Mode,
    label: &'static str,
    description: &'static str,
}

impl ClientFrame {
    /// A frame that is not understood gives the refusal to send back.
    pub fn parse(bytes: &[u8]) -> Result<Self, ServerFrame> {
        let refuse = |id, why: String| ServerFrame::answer(id, Err(Refusal::invalid(why)));
        let complaint = |error: serde_json::Error| first_line(&error.to_string(), MAX_COMPLAINT_CHARS);
        if bytes.len() > MAX_MESSAGE_BYTES {
            return Err(refuse(None, too_large()));
        }
        let frame: Value = serde_json::from_slice(bytes)
            .map_err(|error| refuse(None, format!("The message is not JSON: {}.", complaint(error))))?;
        let id = frame.get("id").cloned();
        let ask = match frame.get("type").and_then(Value::as_str) {
            None => return Err(refuse(id, "A message must be a JSON object with a `type`.".into())),
            Some(kind) if Request::VARIANTS.contains(&kind) => serde_json::from_value(frame).map(Ask::Request),
            Some(_) => serde_json::from_value(frame).map(Ask::Command),
        };
        match ask {
            Ok(ask) => Ok(Self { id, ask }),
            Err(error) => Err(refuse(id, format!("The message is malformed: {}.", complaint(error)))),
        }
    }
}

pub fn too_large() -> String {
    format!("The message is too large: the limit is {} MiB.", MAX_MESSAGE_BYTES >> 20)
}

impl ServerFrame {
    /// A view is made as its event is sent and never stored, so the events of old logs have one too.
    pub fn event(record: Arc<Record>) -> Self {
        let (seq, at) = (record.seq, record.at);
        let viewed = match &record.event {
            Event::Receipt(receipt) => {
                let view = ReceiptView::new(receipt, usize::MAX);
                Response::Receipt { receipt: Box::new(Receipt::clone(receipt)), seq, at, view }
            }
            Event::DraftProposed { request_id, card } => {
                let view = ReceiptView::new(&card.receipt, usize::MAX);
                Response::DraftProposed { request_id: request_id.clone(), card: card.clone(), seq, at, view }
            }
            Event::ApprovalRequested { request_id, question } => {
                let (view, question) = (question.view(), Box::new(question.clone()));
                Response::ApprovalRequested { request_id: request_id.clone(), question, seq, at, view }
            }
            _ => return Self::Event(record),
        };
        Self::answer(None, Ok(viewed))
    }

    pub fn answer(id: Option<Value>, result: Result<Response, Refusal>) -> Self {
        let response = result.unwrap_or_else(|refusal| Response::Error { refusal, refused: true, recovered: true });
        Self::Response { response: Box::new(response), id }
    }

    /// The last words of a socket that cannot go on.
    pub fn farewell(refusal: Refusal) -> Self {
        Self::answer(None, Ok(Response::Error { refusal, refused: true, recovered: false }))
    }
}

impl Response {
    pub fn about(awaiting_trust: Vec<String>) -> Self {
        let entry = |mode: Mode| ModeEntry { mode, label: mode.label(), description: mode.description() };
        Self::About {
            version: env!("CARGO_PKG_VERSION"),
            modes: Mode::ALL.map(entry).into(),
            awaiting_trust,
            max_message_bytes: MAX_MESSAGE_BYTES,
            words: Box::new(Words::all()),
        }
    }
}

/// The JSON Schema of every frame, and so of every command, query and event.
pub fn schema() -> Value {
    // Many code generators ignore whatever stands beside a `$ref`.
    let mut generator = SchemaSettings::draft2020_12().with_transform(RemoveRefSiblings::default()).into_generator();
    let frames = [generator.subschema_for::<ClientFrame>(), generator.subschema_for::<ServerFrame>()];
    serde_json::json!({
        "$schema": generator.settings().meta_schema,
        "title": "Frame",
        "description": "One message of Signoff's WebSocket API.",
        "anyOf": frames,
        "$defs": generator.take_definitions(true),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check_refused(frame: &str, cause: &str) -> Value {
        let refusal = serde_json::to_value(ClientFrame::parse(frame.as_bytes()).err().unwrap()).unwrap();
        let message = refusal["message"].as_str().unwrap();
        assert!(message.contains(cause) && message.len() < 600, "{message}");
        assert_eq!((&refusal["type"], &refusal["code"]), (&"error".into(), &"invalid".into()));
        refusal
    }

    #[test]
    fn a_bad_frame_is_told_why() {
        check_refused("hello", "not JSON");
        check_refused(&"[".repeat(100_000), "not JSON");
        check_refused("[1]", "object with a `type`");
        check_refused(r#"{"type":"say"}"#, "`user_message`");
        check_refused(&format!(r#"{{"type":"{}"}}"#, "x".repeat(10_000)), "unknown variant");
        check_refused(r#"{"type":"set_mode","mode":"yolo"}"#, "`accept-edits`");
        check_refused(r#"{"type":"query","query":"weather"}"#, "`sessions`");
        check_refused(&" ".repeat(MAX_MESSAGE_BYTES + 1), "8 MiB");
        assert_eq!(check_refused(r#"{"type":"user_message","id":"a"}"#, "missing field `text`")["id"], "a");
    }

    #[test]
    fn the_published_schema_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/protocol.schema.json");
        let current = format!("{:#}\n", schema());
        if std::env::var_os("UPDATE_SCHEMA").is_some() {
            std::fs::write(path, &current).unwrap();
        }
        let published = std::fs::read_to_string(path).unwrap();
        assert!(published == current, "the protocol changed: run `UPDATE_SCHEMA=1 cargo test -p signoff-server`");
    }
}
