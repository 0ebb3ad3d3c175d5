//! A session as front ends hold it.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::BoxStream;
use signoff_hooks::Occasion;
use signoff_protocol::{Command, Query, Record, Refusal, Reply};

use super::commands::carry_out;
use super::control::Session;
use super::parts::Parts;
use super::queries::answer;
use crate::journal;

pub(crate) struct Handle(pub Arc<Session>);

#[async_trait]
impl signoff_protocol::Session for Handle {
    fn id(&self) -> &str {
        self.0.parts.journal.id()
    }

    fn events(&self, after: u64) -> BoxStream<'static, Arc<Record>> {
        journal::events(self.0.parts.journal.clone(), after)
    }

    async fn send(&self, command: Command) -> Result<(), Refusal> {
        carry_out(&self.0, command).await
    }

    async fn query(&self, query: Query) -> Result<Reply, Refusal> {
        answer(&self.0, query).await
    }

    async fn close(&self) {
        if !self.0.stop_for_good().await {
            return;
        }
        let Parts { journal, worksite, hooks, mcp, turns, .. } = &self.0.parts;
        // The session ends whatever the hook says.
        _ = hooks.run(Occasion::SessionEnd { reason: "other" }).await;
        tokio::join!(hooks.configured.finish(), worksite.sandbox().shut_down(), mcp.shut_down(), turns.close());
        if worksite.has_background_writers() {
            // What fails to be booked now is booked by the next look.
            _ = worksite.finish_step().await;
        }
        journal.close();
    }
}
