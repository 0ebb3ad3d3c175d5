//! Undo and redo: show what would change, ask, and do that or nothing.

use std::collections::BTreeSet;

use signoff_protocol::{Command, Refusal, RefusalCode, UndoPreview, Wording, ask, counted};

use super::changes::require_idle;
use super::{Done, Ui};
use crate::view;
use crate::widget::{Dialog, Item};

const CHANGED_MEANWHILE: &str = "That has changed since it was shown, so nothing was done. This is how it stands now.";

#[derive(Clone, Copy)]
enum Decision {
    Undo,
    ChooseFiles,
    Cancel,
}

/// Takes back all that the receipt at that event covers. Without one, the latest turn that still stands.
pub async fn undo(ui: Ui, receipt: Option<u64>) -> Done {
    require_idle(&ui).await?;
    loop {
        let preview = ui.query(ask::UndoPreview { receipt }).await?;
        ui.print(view::undo::preview(&preview));
        let token = Some(preview.token.clone());
        if preview.blocked {
            let question = "This turn cannot be undone. Leave it, and go on to the one before?";
            if !ui.confirm(question, "Pass over it").await {
                return Ok(());
            }
            send_unless_stale(&ui, Command::SkipUndo { token }).await?;
        } else if preview.files.is_empty() {
            ui.note(if has_remarks(&preview) { "Nothing of this can be undone." } else { "There is nothing to undo." });
            return Ok(());
        } else {
            let Some(except) = ask_what_to_undo(&ui, &preview).await else { return Ok(()) };
            if send_unless_stale(&ui, Command::Undo { receipt, token, except }).await? {
                return Ok(());
            }
        }
    }
}

pub async fn redo(ui: &Ui) -> Done {
    require_idle(ui).await?;
    loop {
        let preview = ui.query(ask::RedoPreview).await?;
        ui.print(view::undo::preview(&preview));
        if preview.files.is_empty() {
            ui.note(if has_remarks(&preview) { "Nothing of this can be redone." } else { "There is nothing to redo." });
            return Ok(());
        }
        let question = format!("Redo the changes to {} as shown?", counted(preview.files.len(), "file"));
        if !ui.confirm(&question, "Redo").await {
            return Ok(());
        }
        if send_unless_stale(ui, Command::Redo { token: Some(preview.token) }).await? {
            return Ok(());
        }
    }
}

fn has_remarks(preview: &UndoPreview) -> bool {
    !preview.conflicts.is_empty() || !preview.notes.is_empty()
}

/// Says whether the command was carried out.
async fn send_unless_stale(ui: &Ui, command: Command) -> Done<bool> {
    match ui.send(command).await {
        Err(Refusal { code: RefusalCode::StaleRequest, .. }) => {
            ui.print(view::warning(CHANGED_MEANWHILE));
            Ok(false)
        }
        sent => sent.map(|()| true),
    }
}

/// Gives the paths to leave out, or `None` if nothing is to be undone.
async fn ask_what_to_undo(ui: &Ui, preview: &UndoPreview) -> Option<Vec<String>> {
    let mut left_out = BTreeSet::new();
    loop {
        let (all, chosen) = (preview.files.len(), preview.files.len() - left_out.len());
        let share = if chosen < all { format!("{chosen} of ") } else { String::new() };
        let question = format!("Restore {share}{} as shown?", counted(all, "file"));
        let mut items = vec![Item::new("Undo", "", Decision::Undo), Item::new("Cancel", "", Decision::Cancel)];
        items.extend((all > 1).then(|| Item::new(Wording::LEAVE_OUT.label, "", Decision::ChooseFiles)));
        match ui.choose(Dialog::new(question).yes_and_no(0, Some(1)), items).await? {
            Decision::Undo if chosen > 0 => return Some(left_out.into_iter().collect()),
            Decision::Undo | Decision::Cancel => return None,
            Decision::ChooseFiles => choose_files(ui, preview, &mut left_out).await,
        }
    }
}

/// Each file that is chosen changes sides, until the user is done.
async fn choose_files(ui: &Ui, preview: &UndoPreview, left_out: &mut BTreeSet<String>) {
    loop {
        let item = |path: &String| {
            let fate = if left_out.contains(path) { "left out" } else { "to be restored" };
            let doubt = if preview.unsure.contains(path) { ", may hold a change of yours" } else { "" };
            Item::new(path, format!("{fate}{doubt}"), Some(path.clone()))
        };
        let files = preview.files.iter().map(|file| item(&file.path));
        let items = [Item::new("Done", "", None)].into_iter().chain(files).collect();
        let dialog = Dialog::search("Choose a file to leave it out, or to take it in again");
        let Some(Some(path)) = ui.choose(dialog, items).await else { return };
        if !left_out.remove(&path) {
            left_out.insert(path);
        }
    }
}
