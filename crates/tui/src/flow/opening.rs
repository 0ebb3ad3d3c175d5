//! What happens as the interface opens: trust, the first session, the first message and the status line.

use std::time::Duration;

use signoff_protocol::{RefusalCode, Which, ask};

use super::sessions::{open, show};
use super::{Done, Ui, commands, setup};
use crate::Options;

/// Changes that come faster than this run the status line command once.
const STATUS_DEBOUNCE: Duration = Duration::from_millis(300);

pub async fn start(ui: Ui, options: Options) -> Done {
    if let Some(prompt) = options.prompt {
        ui.update(|app| {
            app.composer.history.add(&prompt);
            app.start(|ui| commands::submit(ui, prompt));
        });
    }
    if let Err(refusal) = open_first(&ui, options.which).await {
        ui.leave(Err(refusal));
        return Ok(());
    }
    ui.update(|app| drop(app.start(follow_status_line)));
    let prompts = ui.query_quietly(ask::PromptHistory).await?;
    ui.update(|app| app.composer.history.load(prompts));
    Ok(())
}

async fn open_first(ui: &Ui, which: Which) -> Done {
    setup::ask_for_trust(ui).await?;
    loop {
        match open(ui, which.clone()).await {
            Ok(session) => return show(ui, session).await,
            Err(refusal) if refusal.code == RefusalCode::NoProvider && setup::find_provider(ui).await? => {}
            Err(refusal) => return Err(refusal),
        }
    }
}

async fn follow_status_line(ui: Ui) -> Done {
    loop {
        let (text, refresh_seconds) = ui.query_quietly(ask::StatusLine).await?;
        ui.update(|app| app.footer.status_line = text.filter(|text| !text.trim().is_empty()));
        let changed = async {
            ui.status_changed.notified().await;
            tokio::time::sleep(STATUS_DEBOUNCE).await;
        };
        match refresh_seconds {
            Some(seconds) => drop(tokio::time::timeout(Duration::from_secs(seconds.max(1)), changed).await),
            None => changed.await,
        }
    }
}
