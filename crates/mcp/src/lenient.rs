//! Keeps the rest of an answer when one of its blocks is of a kind that the protocol's library cannot read.

use std::borrow::Cow;

use rmcp::RoleClient;
use rmcp::model::{ContentBlock, JsonRpcMessage, ServerResult};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use signoff_protocol::first_line;

const MAX_KIND_CHARS: usize = 40;

pub(crate) struct Lenient<T>(pub T);

impl<T: Transport<RoleClient>> Transport<RoleClient> for Lenient<T> {
    type Error = T::Error;

    fn name() -> Cow<'static, str> {
        T::name()
    }

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleClient>,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.0.send(message)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleClient>> {
        let mut message = self.0.receive().await?;
        if let JsonRpcMessage::Response(response) = &mut message
            && let ServerResult::CustomResult(unread) = &response.result
            && let Some(result) = with_readable_blocks(unread.0.clone())
        {
            response.result = result;
        }
        Some(message)
    }

    fn close(&mut self) -> impl Future<Output = Result<(), Self::Error>> + Send {
        self.0.close()
    }
}

/// A tool's result or a prompt, with a note in the place of each block that cannot be read.
fn with_readable_blocks(mut result: Value) -> Option<ServerResult> {
    let blocks: Vec<&mut Value> = match result.get("content") {
        Some(_) => result.get_mut("content")?.as_array_mut()?.iter_mut().collect(),
        None => result.get_mut("messages")?.as_array_mut()?.iter_mut().filter_map(|it| it.get_mut("content")).collect(),
    };
    for block in blocks {
        if ContentBlock::deserialize(&*block).is_err() {
            let kind = first_line(block["type"].as_str().unwrap_or("unknown"), MAX_KIND_CHARS);
            *block = json!({"type": "text", "text": format!("[{kind} content that cannot be read, left out]")});
        }
    }
    serde_json::from_value(result).ok()
}
