//! Turns a response's bytes into events, and those into a draft.

use std::io;
use std::pin::pin;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::{self, BoxStream};
use futures_util::{Stream, StreamExt, TryStreamExt, future};
use serde_json::Value;
use signoff_config::Dialect;
use signoff_protocol::ErrorCode;
use sse_stream::SseByteStream;
use tokio::io::AsyncReadExt;
use tokio::time::timeout;
use tokio_util::codec::{FramedRead, LinesCodec, LinesCodecError};
use tokio_util::io::StreamReader;

use crate::dialect::{self, Flow};
use crate::draft::Draft;
use crate::fault::{self, Fault};

/// Twice what the longest reply of any model takes on the wire.
const MAX_STREAM_BYTES: usize = 128 << 20;
/// A connection can serve the next request only once its body has ended, which is due right after the last event.
const END_OF_BODY: Duration = Duration::from_millis(50);

/// The body's bytes. Any of them, a keep-alive too, shows that the server is still at work.
pub(crate) fn body(response: reqwest::Response, patience: Duration) -> impl Stream<Item = io::Result<Bytes>> + Send {
    stream::try_unfold((response, 0), move |(mut response, received)| async move {
        if received > MAX_STREAM_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let chunk = timeout(patience, response.chunk()).await?.map_err(io::Error::other)?;
        Ok(chunk.map(|chunk| (chunk.clone(), (response, received + chunk.len()))))
    })
}

pub(crate) struct Reader {
    pub dialect: Dialect,
    /// Some gateways answer with one JSON document though a stream was asked for.
    pub is_one_document: bool,
    pub patience: Duration,
    /// The last event that said anything, for the log.
    pub last_event: String,
}

impl Reader {
    /// Reads to the reply's end. Whether it had one is for [`Draft::judge`] to say.
    pub async fn read(
        &mut self,
        body: impl Stream<Item = io::Result<Bytes>> + Send,
        draft: &mut Draft<'_, '_>,
    ) -> Result<(), Fault> {
        let body = pin!(body);
        let mut events = self.events(body);
        let mut decoder = dialect::decoder(self.dialect);
        while let Some(event) = events.next().await {
            let text = match event {
                Ok(text) if text.trim().is_empty() => continue,
                Ok(text) if text.trim() != "[DONE]" => text,
                Err(error) if draft.stop.is_none() => return Err(self.broken(&error)),
                Ok(_) | Err(_) => break,
            };
            self.last_event = text;
            // Skipping it could leave a hole in a file.
            let event: Value = serde_json::from_str(&self.last_event).map_err(|_| garbled())?;
            if fault::is_error(&event) {
                return Err(Fault::reported(None, &self.last_event));
            }
            if decoder.take(&event, draft) == Flow::Done {
                break;
            }
        }
        let _ = timeout(END_OF_BODY, events.count()).await;
        Ok(())
    }

    fn events<'a>(
        &self,
        body: impl Stream<Item = io::Result<Bytes>> + Send + Unpin + 'a,
    ) -> BoxStream<'a, io::Result<String>> {
        if self.dialect == Dialect::Ollama {
            let lines = FramedRead::new(StreamReader::new(body), LinesCodec::new());
            let cause = |error| if let LinesCodecError::Io(error) = error { error } else { io::Error::other(error) };
            lines.map_err(cause).fuse().boxed()
        } else if self.is_one_document {
            let mut text = String::new();
            stream::once(async move { StreamReader::new(body).read_to_string(&mut text).await.map(|_| text) }).boxed()
        } else {
            let cause = |error| match error {
                sse_stream::Error::Body(error) => error.downcast().map_or_else(io::Error::other, |error| *error),
                _ => io::ErrorKind::InvalidData.into(),
            };
            SseByteStream::new(body).map_err(cause).try_filter_map(|event| future::ok(event.data)).boxed()
        }
    }

    fn broken(&self, error: &io::Error) -> Fault {
        match error.kind() {
            io::ErrorKind::TimedOut => Fault::stalled(self.patience),
            io::ErrorKind::InvalidData => garbled(),
            io::ErrorKind::FileTooLarge => {
                Fault::new(ErrorCode::Provider, format!("sent more than {} MiB in one reply", MAX_STREAM_BYTES >> 20))
            }
            _ => Fault::cut(),
        }
    }
}

fn garbled() -> Fault {
    Fault::transient(ErrorCode::Connection, "sent a broken stream")
}

#[cfg(test)]
mod tests;
