//! Opening a new session or an earlier one.

use std::sync::Arc;

use futures_util::{StreamExt, stream};
use signoff_protocol::{Command, Mode, Refusal, RefusalCode, Session, SessionSummary, Which, ask, counted};

use super::{Done, Ui};
use crate::app::Errand;
use crate::view;
use crate::widget::{Dialog, Item};

pub(crate) async fn open(ui: &Ui, which: Which) -> Done<Arc<dyn Session>> {
    ui.waiting("Opening the session", ui.host.open(which.into())).await
}

/// Puts `session` on screen in place of the current one.
pub(crate) async fn show(ui: &Ui, session: Arc<dyn Session>) -> Done {
    let status = session.ask(ask::Status).await?;
    let mut events = session.events(0);
    let mut past = Vec::new();
    while (past.len() as u64) < status.seq {
        let Some(record) = events.next().await else { break };
        past.extend(record.seq.map(|_| record));
    }
    ui.read(move |app| app.attach(&past, status.running, events)).await?;
    let id = session.id().to_owned();
    if let Some(earlier) = ui.session.send_replace(Some(session)).filter(|earlier| earlier.id() != id) {
        earlier.close().await;
    }
    Ok(())
}

/// Leaving a session ends what runs in it.
async fn may_leave(ui: &Ui) -> Done<bool> {
    let status = ui.query(ask::Status).await?;
    let tasks = ui.query(ask::Tasks).await?;
    let tasks = tasks.iter().filter(|task| task.exit_code.is_none()).count();
    let running = [status.running.then(|| "the turn".into()), (tasks > 0).then(|| counted(tasks, "background task"))];
    let running = running.into_iter().flatten().collect::<Vec<_>>().join(" and ");
    Ok(running.is_empty() || ui.confirm(&format!("This stops {running}. Go on?"), "Stop, and go on").await)
}

/// A new session, with the same model and mode.
pub async fn clear(ui: &Ui) -> Done {
    if !may_leave(ui).await? {
        return Ok(());
    }
    let _in_order = ui.queue.lock().await;
    let earlier = ui.query_quietly(ask::Status).await?;
    let session = open(ui, Which::New).await?;
    ui.update(|app| {
        app.events = stream::pending().boxed();
        app.transcript.settle();
        app.transcript.take_finished();
        app.errands.push(Errand::ClearScreen);
        app.transcript.print(view::note("A new session. /resume brings back the last one."));
    });
    show(ui, session.clone()).await?;
    let status = session.ask(ask::Status).await?;
    if status.model != earlier.model {
        session.send(Command::SetModel { model: earlier.model }).await?;
    }
    // The new session has no plan to build.
    let mode = if earlier.mode == Mode::Build { Mode::Plan } else { earlier.mode };
    if status.mode != mode {
        session.send(Command::SetMode { mode }).await?;
    }
    Ok(())
}

pub async fn resume(ui: &Ui, id: &str) -> Done {
    let id = if id.is_empty() { choose_session(ui).await? } else { Some(id.to_owned()) };
    let Some(id) = id else { return Ok(()) };
    if !may_leave(ui).await? {
        return Ok(());
    }
    let _in_order = ui.queue.lock().await;
    let session = open(ui, Which::Resume(id)).await?;
    ui.note(&format!("Session {}", session.id()));
    show(ui, session).await
}

async fn choose_session(ui: &Ui) -> Done<Option<String>> {
    let current = ui.session().await?;
    let sessions = ui.query(ask::Sessions { search: None }).await?;
    let others = sessions.into_iter().filter(|session| session.session_id != current.id());
    let item = |other: SessionSummary| {
        let waiting = if other.waiting { ", waiting for you" } else { "" };
        Item::new(other.title, view::age(other.updated_at) + waiting, other.session_id)
    };
    let items: Vec<_> = others.map(item).collect();
    if items.is_empty() {
        return Err(Refusal::new(RefusalCode::NotFound, "There is no other session in this folder."));
    }
    Ok(ui.choose(Dialog::search("Resume which session?"), items).await)
}
