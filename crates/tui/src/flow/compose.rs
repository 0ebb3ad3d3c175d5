//! Help with writing a message.

use signoff_protocol::{ask, first_line};

use super::{Done, Ui};
use crate::widget::{Dialog, Item};

/// Of an earlier message, this much is searched.
const SEARCHED_CHARACTERS: usize = 500;

pub async fn complete_file(ui: Ui, text: String) -> Done {
    let paths = ui.query_quietly(ask::CompleteFile { text: text.clone() }).await?;
    ui.update(move |app| app.composer.offer_files(&text, paths));
    Ok(())
}

pub async fn edit_draft(ui: Ui) -> Done {
    let draft = ui.read(|app| app.composer.editor.text().to_owned()).await?;
    let edited = ui.edit(draft).await?;
    ui.update(move |app| app.composer.set(edited.trim_end()));
    Ok(())
}

pub async fn search_history(ui: Ui) -> Done {
    let item = |text: &String| Item::new(first_line(&text.replace('\n', " "), SEARCHED_CHARACTERS), "", text.clone());
    let read =
        ui.read(move |app| (app.composer.history.newest_first().map(item).collect(), app.composer.editor.take()));
    let (items, draft) = read.await?;
    let chosen = ui.choose(Dialog::search("Earlier messages").holding(&draft), items).await;
    ui.update(move |app| app.composer.set(&chosen.unwrap_or(draft)));
    Ok(())
}
