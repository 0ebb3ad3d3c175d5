//! The queries about one session.

use signoff_protocol::{ContextShare, Message, Query, Refusal, Reply, Status, TurnSummary};
use signoff_store::Reader;

use super::control::Session;
use super::parts::Parts;
use super::rewind::undo_target;
use super::standing::{not_a_receipt, standing};
use super::status_line::status_line;
use crate::background::blocking;
use crate::queries::store_refusal;
use crate::state::{State, tokens_in, weight};
use crate::{export, queries};

pub(super) async fn answer(session: &Session, query: Query) -> Result<Reply, Refusal> {
    let parts @ Parts { settings, journal, worksite, models, mcp, .. } = &session.parts;
    let reply = match query {
        Query::Status => {
            let running = session.is_running();
            Reply::Status(journal.read(|state| Status {
                mode: state.mode,
                model: state.model.clone(),
                running,
                plan: state.contract.as_ref().and_then(|contract| contract.live_plan().cloned()),
                usage: state.usage,
                seq: state.seq,
                opened_at: state.opened_at,
            }))
        }
        Query::Diff { receipt } => {
            let turns = journal.read(|state| state.turns_of_receipt(receipt)).ok_or_else(not_a_receipt)?;
            Reply::Diff { files: worksite.ask_tracker(move |tracker| tracker.changes_with_renames(turns)).await? }
        }
        Query::RequestDiff { request_id } => Reply::RequestDiff { files: journal.lock().whole_diffs_of(&request_id)? },
        Query::Receipt { receipt } => Reply::Receipt(Box::new(standing(session, receipt).await?)),
        Query::UndoPreview { receipt } => {
            let undo = undo_target(parts, receipt).await?;
            Reply::UndoPreview(blocking(move || undo.preview()).await.map_err(queries::undo_refusal)?)
        }
        Query::DraftFile { draft_id, path } => match parts.turns.draft_in_hand().filter(|it| it.slot.id == draft_id) {
            Some(draft) => queries::draft_file(draft.read(move |files| files.contents(&path)).await?),
            None => queries::answer(settings.clone(), Query::DraftFile { draft_id, path }).await?,
        },
        Query::Context => Reply::Context { window: models.current().context_window(), shares: journal.read(shares) },
        Query::Turns => Reply::Turns { turns: turns(parts).await? },
        Query::Tasks => Reply::Tasks { tasks: worksite.tools.tasks.summaries() },
        Query::McpServers => Reply::McpServers { servers: mcp.summaries() },
        Query::Commands => {
            let settings = settings.clone();
            Reply::Commands {
                commands: [blocking(move || queries::commands(&settings)).await, mcp.commands()].concat(),
            }
        }
        Query::Permissions => Reply::Permissions { rules: worksite.gate.read().entries() },
        Query::StatusLine => status_line(parts, session.opened).await,
        Query::Export => {
            let log = Reader::open(journal.path()).map_err(store_refusal)?;
            Reply::Export { markdown: blocking(move || export::markdown(log.records())).await }
        }
        query => return queries::answer(settings.clone(), query).await,
    };
    Ok(journal.secrets.masker().mask_data(&reply).unwrap_or(reply))
}

async fn turns(Parts { journal, worksite, .. }: &Parts) -> Result<Vec<TurnSummary>, Refusal> {
    let marks: Vec<_> = journal.read(|state| state.marks.iter().map(|mark| (mark.turn, mark.title.clone())).collect());
    let summaries = worksite.ask_tracker(move |tracker| {
        let summary =
            |(turn, request)| Ok(TurnSummary { turn, request, files_changed: tracker.changes(turn..=turn)?.len() });
        marks.into_iter().map(summary).collect()
    });
    Ok(summaries.await?)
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
