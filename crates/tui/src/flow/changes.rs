//! Seeing what changed, and going back to before a message.

use signoff_protocol::{Command, Refusal, RefusalCode, TurnSummary, ask, counted, first_line};

use super::{Done, Ui};
use crate::view;
use crate::widget::{Dialog, Item};

/// Without a receipt, all that the session changed.
pub async fn diff(ui: Ui, receipt: Option<u64>) -> Done {
    let files = ui.query(ask::Diff { receipt }).await?;
    ui.print(if files.is_empty() {
        view::note("This session has changed no files.")
    } else {
        view::diff::files(&files)
    });
    Ok(())
}

/// Prints the diffs that an open request holds only in part.
pub async fn show_all_lines(ui: &Ui, request_id: &str) {
    ui.print(match ui.query(ask::RequestDiff { request_id: request_id.to_owned() }).await {
        Ok(files) => view::diff::files(&files),
        Err(refusal) => view::error(&refusal.message),
    });
}

pub async fn offer_receipt_keys(ui: Ui, receipt: u64) -> Done {
    // The keys are only shortcuts, and their commands say what is wrong.
    if let Ok(standing) = ui.query(ask::Receipt { receipt }).await {
        ui.update(move |app| app.note_standing(receipt, &standing));
    }
    Ok(())
}

/// Said before the user is made to read and choose.
pub async fn require_idle(ui: &Ui) -> Done {
    let status = ui.query(ask::Status).await?;
    match status.running {
        true => Err(Refusal::new(RefusalCode::Busy, "A turn is running. Esc interrupts it.")),
        false => Ok(()),
    }
}

pub async fn rewind(ui: &Ui) -> Done {
    require_idle(ui).await?;
    let turns = ui.query(ask::Turns).await?;
    if turns.is_empty() {
        ui.note("There is no turn to go back to.");
        return Ok(());
    }
    let item = |turn: TurnSummary| {
        let files = if turn.files_changed == 0 { "no files".into() } else { counted(turn.files_changed, "file") };
        Item::new(first_line(&turn.request, 200), format!("{files} changed"), turn)
    };
    let items = turns.into_iter().rev().map(item).collect();
    let Some(turn) = ui.choose(Dialog::search("Go back to before which message?"), items).await else { return Ok(()) };
    let items = vec![
        Item::new("Conversation and files", "", (true, true)),
        Item::new("Conversation only", "The files stay as they are", (true, false)),
        Item::new("Files only", "The model remembers everything", (false, true)),
    ];
    let Some((conversation, files)) = ui.choose(Dialog::new("What goes back?"), items).await else { return Ok(()) };
    ui.send(Command::Rewind { turn: turn.turn, conversation, files }).await?;
    if conversation {
        ui.update(move |app| app.composer.restore(&turn.request));
    }
    Ok(())
}
