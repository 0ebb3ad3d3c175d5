//! The queries about one session.

use signoff_protocol::{ContextShare, Message, Query, Refusal, Reply, Status, TurnSummary};
use signoff_store::Reader;

use super::Session;
use crate::queries::store_refusal;
use crate::state::{State, tokens_in, weight};
use crate::{blocking, export, queries};

impl Session {
    pub(super) async fn answer(&self, query: Query) -> Result<Reply, Refusal> {
        Ok(match query {
            Query::Status => {
                let running = self.control.lock().is_running();
                Reply::Status(self.read(|state| Status {
                    mode: state.mode,
                    model: state.model.clone(),
                    running,
                    plan: state.contract.as_ref().map(|contract| contract.plan.clone()),
                    usage: state.usage,
                    seq: state.seq,
                    opened_at: state.opened_at,
                }))
            }
            Query::Diff { receipt } => {
                let turns = self.read(|state| state.turns_of_receipt(receipt));
                let turns = turns.ok_or_else(|| Refusal::invalid("that event is not a receipt"))?;
                Reply::Diff { files: self.changes.with(move |tracker| tracker.changes(turns)).await? }
            }
            Query::UndoPreview { receipt } => {
                let undo = self.undo_target(receipt)?;
                Reply::UndoPreview(blocking(move || undo.preview()).await.map_err(queries::undo_refusal)?)
            }
            Query::FileVersions { path } => {
                let (before, after) = self.changes.with(move |tracker| tracker.versions(&path)).await?;
                Reply::FileVersions { before, after }
            }
            Query::Context => Reply::Context { window: self.model().context_window(), shares: self.read(shares) },
            Query::Turns => Reply::Turns { turns: self.turns().await? },
            Query::Tasks => Reply::Tasks { tasks: self.sandbox().tasks() },
            Query::McpServers => Reply::McpServers { servers: self.mcp.summaries() },
            Query::Commands => {
                Reply::Commands { commands: [self.settings.library.commands(), self.mcp.commands()].concat() }
            }
            Query::Permissions => Reply::Permissions { rules: self.gate.read().entries() },
            Query::StatusLine => self.status_line().await,
            Query::Export => {
                let log = Reader::open(self.ledger.path()).map_err(store_refusal)?;
                Reply::Export { markdown: blocking(move || export::markdown(log.records())).await }
            }
            query => queries::answer(self.settings.clone(), query).await?,
        })
    }

    async fn turns(&self) -> Result<Vec<TurnSummary>, Refusal> {
        let marks: Vec<_> = self.read(|state| state.marks.iter().map(|mark| (mark.turn, mark.title.clone())).collect());
        let summaries = self.changes.with(move |tracker| {
            let summary =
                |(turn, request)| Ok(TurnSummary { turn, request, files_changed: tracker.changes(turn..=turn)?.len() });
            marks.into_iter().map(summary).collect()
        });
        Ok(summaries.await?)
    }
}

fn shares(state: &State) -> Vec<ContextShare> {
    let messages =
        |is_kind: fn(&Message) -> bool| state.history.messages().iter().filter(|it| is_kind(it)).map(weight).sum();
    let (system, tools) = state.prefix.as_ref().map_or((0, 0), |prefix| (prefix.system.len(), prefix.tool_bytes()));
    let shares = [
        ("System prompt and instructions", system),
        ("Tools", tools),
        ("Your messages", messages(|message| matches!(message, Message::User { .. }))),
        ("Replies", messages(|message| matches!(message, Message::Assistant { .. }))),
        ("Tool results", messages(|message| matches!(message, Message::Tool { .. }))),
    ];
    shares.map(|(label, bytes)| ContextShare { label: label.into(), tokens: tokens_in(bytes) }).into()
}
