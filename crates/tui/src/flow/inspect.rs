//! Looking into the session: calls, the plan, memories, background tasks.

use std::io::Write;

use signoff_protocol::{Command, Mode, Query, Refusal, Reply, TaskSummary, ask};

use super::{Done, Ui};
use crate::text::style::DIM;
use crate::transcript::Detail;
use crate::view::{self, reports};
use crate::widget::{Dialog, Item};

pub async fn expand(ui: Ui) -> Done {
    let item = |detail: &Detail| Item::new(&detail.title, "", detail.clone());
    let items: Vec<_> = ui.read(move |app| app.transcript.details().map(item).collect()).await?;
    if items.is_empty() {
        ui.update(|app| app.show_tip("There is no call to expand yet"));
    } else if let Some(detail) = ui.choose(Dialog::search("Show which in full?"), items).await {
        ui.print(detail.view());
    }
    Ok(())
}

/// Shows the approved plan; with none, switches to planning.
pub async fn plan(ui: &Ui) -> Done {
    let status = ui.query(ask::Status).await?;
    let Some(plan) = status.plan else {
        ui.note("No plan is approved yet, so the mode is now plan. Describe a change.");
        return ui.send(Command::SetMode { mode: Mode::Plan }).await;
    };
    let mut lines = view::plan::card(&plan, None, &[], ui.read(|app| app.size.text_width()).await?);
    lines.extend(view::section("Checks", view::bullets("•", DIM, &plan.checks)));
    ui.print(lines);
    Ok(())
}

/// Prints the reply to a query that only looks.
pub async fn report(ui: &Ui, query: Query) -> Done {
    ui.print(match ui.query(query).await? {
        Reply::Context { shares, .. } if shares.iter().all(|share| share.tokens == 0) => {
            view::note("The window is empty until the first message.")
        }
        Reply::Context { window, shares } => reports::context(window, &shares),
        Reply::Status(status) => reports::cost(status.usage),
        Reply::McpServers { servers } => reports::mcp_servers(&servers),
        Reply::Permissions { rules } => reports::permissions(&rules),
        _ => Vec::new(),
    });
    Ok(())
}

pub async fn memories(ui: &Ui) -> Done {
    let memories = ui.query(ask::Memories).await?;
    if memories.is_empty() {
        ui.note("Nothing is remembered yet. Ask the model to remember something.");
        return Ok(());
    }
    let items = memories.into_iter().map(|memory| Item::new(memory.content.clone(), memory.scope, memory)).collect();
    let Some(memory) = ui.choose(Dialog::search("Memories: choose one to read or forget"), items).await else {
        return Ok(());
    };
    ui.print(view::bullets("•", DIM, [&memory.content]));
    let items = vec![Item::new("Keep it", "", false), Item::new("Forget it", "", true)];
    if ui.choose(Dialog::new(""), items).await == Some(true) {
        ui.send(Command::ForgetMemory { memory_id: memory.memory_id }).await?;
        ui.note("Forgotten.");
    }
    Ok(())
}

pub async fn tasks(ui: &Ui) -> Done {
    let tasks = ui.query(ask::Tasks).await?;
    let row = |task: &TaskSummary| {
        let state = task.exit_code.map_or("running".into(), |code| format!("exit {code}"));
        (format!("{} {state}", task.task_id), task.command.clone())
    };
    let rows: Vec<_> = tasks.iter().map(row).collect();
    ui.print(if rows.is_empty() { view::note("There are no background tasks.") } else { reports::glossary(&rows) });
    let running = tasks.into_iter().filter(|task| task.exit_code.is_none());
    let stop = |task: TaskSummary| Item::new(format!("Stop {}", task.task_id), task.command, Some(task.task_id));
    let items: Vec<_> = std::iter::once(Item::new("Leave them running", "", None)).chain(running.map(stop)).collect();
    if items.len() > 1
        && let Some(Some(task_id)) = ui.choose(Dialog::new(""), items).await
    {
        ui.send(Command::KillTask { task_id: task_id.clone() }).await?;
        ui.note(&format!("Stopped {task_id}."));
    }
    Ok(())
}

pub async fn export(ui: &Ui, path: &str) -> Done {
    let markdown = ui.query(ask::Export).await?;
    let path = if path.is_empty() { format!("signoff-{}.md", ui.session().await?.id()) } else { path.to_owned() };
    let written = std::fs::File::create_new(&path).and_then(|mut file| file.write_all(markdown.as_bytes()));
    written.map_err(|error| Refusal::failed(format!("Cannot write {path}: {error}")))?;
    ui.note(&format!("Wrote {path}"));
    Ok(())
}
