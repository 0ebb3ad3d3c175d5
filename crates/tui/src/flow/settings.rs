//! Changing the mode and the model.

use signoff_protocol::{Command, Mode, ModelEntry, Refusal, ask};

use super::{Done, Ui};
use crate::view;
use crate::widget::{Dialog, Item};

const CYCLE: [Mode; 6] = [Mode::Discuss, Mode::Plan, Mode::Ask, Mode::AcceptEdits, Mode::Draft, Mode::Build];

pub async fn cycle_mode(ui: Ui) -> Done {
    // Held throughout, so that a quick second press starts from the result of the first.
    let _in_order = ui.queue.lock().await;
    let status = ui.query_quietly(ask::Status).await?;
    let is_open = |mode: &Mode| match mode {
        Mode::Build => status.plan.is_some(),
        // A turn that has begun in the real tree cannot move into a draft.
        Mode::Draft => !status.running,
        _ => true,
    };
    let position = CYCLE.iter().position(|&mode| mode == status.mode);
    let next = position.and_then(|position| CYCLE.into_iter().cycle().skip(position + 1).find(is_open));
    let mode = next.unwrap_or(Mode::Plan);
    ui.session().await?.send(Command::SetMode { mode }).await?;
    ui.update(move |app| app.show_tip(mode.description()));
    Ok(())
}

pub async fn mode(ui: &Ui, name: &str) -> Done {
    let mode = if name.is_empty() {
        let status = ui.query(ask::Status).await?;
        let current = Mode::ALL.iter().position(|&mode| mode == status.mode).unwrap_or(0);
        let item = |mode: Mode| match mode {
            Mode::Build if status.plan.is_none() => Item::new(mode, "Entered by approving a plan", mode),
            _ => Item::new(mode, mode.description(), mode),
        };
        let dialog = Dialog::new("How much may the agent do?").selecting(current);
        let Some(mode) = ui.choose(dialog, Mode::ALL.map(item).into()).await else { return Ok(()) };
        mode
    } else {
        let names = Mode::ALL.map(|mode| mode.to_string()).join(", ");
        let unknown = |_| Refusal::invalid(format!("There is no mode `{name}`. The modes are {names}."));
        name.to_lowercase().parse().map_err(unknown)?
    };
    ui.send(Command::SetMode { mode }).await?;
    ui.update(move |app| app.show_tip(mode.description()));
    Ok(())
}

pub async fn model(ui: &Ui, name: &str) -> Done {
    let model = if name.is_empty() { choose_model(ui).await? } else { Some(name.to_owned()) };
    match model {
        Some(model) => ui.send(Command::SetModel { model }).await,
        None => Ok(()),
    }
}

pub async fn choose_model(ui: &Ui) -> Done<Option<String>> {
    let (models, problems) = ui.waiting("Listing models", ui.query_quietly(ask::Models)).await?;
    ui.print(problems.iter().flat_map(|problem| view::warning(problem)).collect());
    if models.is_empty() {
        return Err(Refusal::failed("No provider lists any model. Name one with /model PROVIDER/NAME."));
    }
    let current = ui.read(|app| app.footer.model.clone()).await?;
    Ok(choose_from(ui, models, Some(&current)).await)
}

pub async fn choose_from(ui: &Ui, models: Vec<ModelEntry>, selected: Option<&str>) -> Option<String> {
    let selected = models.iter().position(|entry| Some(entry.model.as_str()) == selected).unwrap_or(0);
    let item = |entry: ModelEntry| {
        let window = entry.context_window.map(|window| format!("{} context", view::tokens(window)));
        Item::new(&entry.model, window.unwrap_or_default(), entry.model.clone())
    };
    ui.choose(Dialog::search("Which model?").selecting(selected), models.into_iter().map(item).collect()).await
}
