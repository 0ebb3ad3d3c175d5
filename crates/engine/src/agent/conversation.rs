//! What the loop needs of a conversation.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use signoff_protocol::{Call, Message, Part, ResetCause, ToolSpec};
use signoff_provider::{Failure, Model};

use crate::dispatch::Done;
use crate::halt::Flow;
use crate::state::{History, Prefix};

#[async_trait]
pub(crate) trait Conversation: Send + Sync {
    fn history<T>(&self, look: impl FnOnce(&History) -> T) -> T;

    /// The model that reads the next results.
    fn model(&self) -> Model;

    /// Adds what has come from outside since the last step.
    async fn catch_up(&mut self) -> Flow;

    async fn next_request(&mut self) -> Flow<NextRequest>;

    /// What the final answer must look like.
    fn schema(&self) -> Option<&Value>;

    fn add_reply(&mut self, model: &Model, parts: Vec<Part>) -> Flow;

    fn add_results(&mut self, calls: &[Call], results: &[Done]) -> Flow;

    fn remind(&mut self, text: &str) -> Flow;

    /// What was streamed will not become a message.
    fn discard_text(&self);

    /// Shortens a history that was refused as too long. Says whether it could.
    async fn compact(&mut self, failure: &Failure) -> Flow<bool>;

    /// Asks with `messages` in the history's place, and tells the user `how` they differ. `None` if it holds no trials.
    async fn try_history(&self, messages: &[Message], how: &str) -> Flow<Option<Result<Vec<Part>, Failure>>>;

    fn tools(&self) -> Vec<ToolSpec>;

    fn replace_history(&mut self, cause: ResetCause, messages: Vec<Message>) -> Flow;

    /// What the model must know word for word, whatever becomes of the history.
    fn carried_over(&self) -> String;
}

pub(crate) struct NextRequest {
    pub model: Model,
    pub prefix: Arc<Prefix>,
    /// It is the last, and may call no tools.
    pub is_closing: bool,
}
