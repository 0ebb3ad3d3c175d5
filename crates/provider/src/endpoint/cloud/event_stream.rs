//! AWS's binary event stream, read as the server-sent events that it stands for.

use std::io;

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use aws_smithy_types::event_stream::Message;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::{Bytes, BytesMut};
use futures_util::Stream;
use serde_json::{Value, json};
use tokio_util::codec::{Decoder, FramedRead};
use tokio_util::io::StreamReader;

use crate::json::text;

pub(crate) const CONTENT_TYPE: &str = "application/vnd.amazon.eventstream";

pub(crate) fn as_server_sent(
    body: impl Stream<Item = io::Result<Bytes>> + Send,
) -> impl Stream<Item = io::Result<Bytes>> + Send {
    FramedRead::new(StreamReader::new(body), Frames(MessageFrameDecoder::new()))
}

struct Frames(MessageFrameDecoder);

impl Decoder for Frames {
    type Item = Bytes;
    type Error = io::Error;

    fn decode(&mut self, received: &mut BytesMut) -> io::Result<Option<Bytes>> {
        let event = match self.0.decode_frame(received) {
            Ok(DecodedFrame::Incomplete) => return Ok(None),
            Ok(DecodedFrame::Complete(message)) => event(&message),
            Err(_) => None,
        };
        Ok(Some(format!("data: {}\n\n", event.ok_or(io::ErrorKind::InvalidData)?).into()))
    }
}

/// Nothing, if the message is garbled.
fn event(message: &Message) -> Option<Value> {
    let header = |name: &str| {
        let header = message.headers().iter().find(|header| header.name().as_str() == name)?;
        Some(header.value().as_string().ok()?.as_str())
    };
    let payload = serde_json::from_slice::<Value>(message.payload()).ok();
    if let Some(kind) = header(":exception-type").or(header(":error-code")) {
        let payload = payload.unwrap_or_default();
        let words = payload["message"].as_str().or(header(":error-message")).unwrap_or(kind);
        // The status that it has when it comes ahead of the stream.
        let code = match kind {
            "validationException" => 400,
            "throttlingException" => 429,
            _ => 500,
        };
        return Some(json!({"error": {"type": kind, "code": code, "message": words}}));
    }
    match header(":event-type")? {
        // The model's own event, in its maker's dialect.
        "chunk" => serde_json::from_slice(&BASE64_STANDARD.decode(text(&payload?["bytes"])).ok()?).ok(),
        kind => Some(json!({kind: payload?})),
    }
}
