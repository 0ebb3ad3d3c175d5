//! Help with writing a message.

use signoff_protocol::{Refusal, ask, first_line};

use super::{Done, Ui};
use crate::clipboard::{self, Clipping};
use crate::view;
use crate::widget::{Dialog, Item};

/// Of an earlier message, this much is searched.
const SEARCHED_CHARACTERS: usize = 500;

pub async fn complete_file(ui: Ui, text: String) -> Done {
    let paths = ui.query_quietly(ask::CompleteFile { text: text.clone() }).await?;
    ui.update(move |app| {
        if let Some((completion, _)) = app.completion() {
            completion.offer_files(&text, paths);
        }
    });
    Ok(())
}

pub async fn paste_clipboard(ui: Ui) -> Done {
    let read = ui.waiting("Reading the clipboard", tokio::task::spawn_blocking(clipboard::read)).await;
    let clipping = read.map_err(Refusal::failed)?.map_err(Refusal::failed)?;
    ui.update(|app| match clipping {
        Clipping::Text(text) => app.paste(&text),
        Clipping::Image(_) if app.is_in_dialog() => {
            app.transcript.print(view::note("An image can go with a message, but not with an answer."));
        }
        Clipping::Image(image) => app.composer.paste_image(image),
    });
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
