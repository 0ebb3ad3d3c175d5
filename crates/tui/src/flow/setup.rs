//! What may come before the first session: trusting the folder, and finding a model.

use signoff_protocol::{ModelEntry, ProviderEntry, ask};

use super::{Done, Ui, settings};
use crate::text::Line;
use crate::text::style::{ACCENT, CAUTION, DIM, PLAIN};
use crate::view;
use crate::widget::{Choice, Dialog, Item};

/// The name that a server of the user's own gets in the settings.
const OWN_PROVIDER: &str = "server";

pub async fn ask_for_trust(ui: &Ui) -> Done {
    let waiting = ui.host.awaiting_trust();
    if waiting.is_empty() {
        return Ok(());
    }
    let width = ui.read(|app| app.size.text_width()).await?;
    let mut lines = vec![view::rule("This folder has settings of its own", CAUTION, width)];
    lines.push(Line::new("They can run programs as you, so they stay off until you trust them:", PLAIN));
    lines.extend(view::bullets("•", DIM, &waiting));
    ui.print(lines);
    let items = vec![
        Item::new("Not now", "Go on without them", false),
        Item::new("Trust them", "Asks again if they change", true),
    ];
    let dialog = Dialog::new("Trust these settings?").request("not now").yes_and_no(1, Some(0));
    if ui.choose(dialog, items).await == Some(true) {
        ui.host.trust()?;
        ui.note("Trusted.");
    } else {
        ui.note("Going on without this folder's settings.");
    }
    Ok(())
}

/// Returns whether it is worth trying to open a session again.
pub async fn find_provider(ui: &Ui) -> Done<bool> {
    let width = ui.read(|app| app.size.text_width()).await?;
    let welcome = "Signoff needs a model, and found none that it can use.";
    ui.print(vec![view::rule("Set-up", ACCENT, width), Line::new(welcome, PLAIN)]);
    list_models(ui).await?;
    let providers = ui.host.ask(ask::Providers).await?;
    loop {
        let item = |provider| Item::new(&ProviderEntry::clone(provider).name, needs(provider), Some(provider));
        let mut items: Vec<_> = providers.iter().map(item).collect();
        items.push(Item::new("another server", "Any with the Chat Completions API", None));
        let attempt = match ui.choose(Dialog::new("Where is your model?").request("leave"), items).await {
            Some(Some(provider)) => set_up(ui, provider).await,
            Some(None) => set_up_own_server(ui).await,
            None => return Ok(false),
        };
        match attempt {
            Ok(true) => return Ok(true),
            Ok(false) => {}
            Err(refusal) => ui.print(view::error(&refusal.message)),
        }
    }
}

fn needs(provider: &ProviderEntry) -> &'static str {
    if provider.key_variable.is_some() { "With an API key" } else { "On this machine" }
}

/// Returns whether `provider` now works.
async fn set_up(ui: &Ui, provider: &ProviderEntry) -> Done<bool> {
    let prefix = format!("{}/", provider.name);
    let suggested = provider.suggested_model.as_ref().map(|model| format!("{prefix}{model}"));
    if let Some(variable) = &provider.key_variable {
        let title = format!("Your {} API key (or leave, and set {variable})", provider.name);
        let Some(key) = ui.ask_text(Dialog::secret(title, "Paste it here; only you can read it")).await else {
            return Ok(false);
        };
        let model = match suggested.clone() {
            Some(model) => model,
            None => match ui.ask::<()>(Dialog::new("Which model?").or_text("Its name", "save"), Vec::new()).await {
                Choice::Typed(name) => format!("{prefix}{}", name.trim_start_matches(&prefix)),
                _ => return Ok(false),
            },
        };
        ui.waiting("Trying the key", ui.host.set_up(&model, Some(&key))).await?;
        ui.note(&format!("Saved. You are using {model}; /model lists the others."));
        return Ok(true);
    }
    let if_none = format!("{} has no model running. {}", provider.name, how_to_start(provider));
    choose_model(ui, &provider.name, suggested.as_deref(), &if_none).await
}

async fn set_up_own_server(ui: &Ui) -> Done<bool> {
    let dialog = Dialog::new("Its address").or_text("Such as http://127.0.0.1:8000/v1", "save");
    let Some(base_url) = ui.ask_text(dialog).await else { return Ok(false) };
    ui.host.add_provider(OWN_PROVIDER, &base_url)?;
    let if_none =
        format!("It lists no model. For a key or another API, edit [provider.{OWN_PROVIDER}] in config.toml.");
    choose_model(ui, OWN_PROVIDER, None, &if_none).await
}

/// Also shows what is wrong with the providers that the user has set up.
async fn list_models(ui: &Ui) -> Done<Vec<ModelEntry>> {
    let (models, problems) = ui.waiting("Looking for models", ui.host.ask(ask::Models)).await?;
    ui.print(problems.iter().flat_map(|problem| view::warning(problem)).collect());
    Ok(models)
}

async fn choose_model(ui: &Ui, provider: &str, suggested: Option<&str>, if_none: &str) -> Done<bool> {
    let mut models = list_models(ui).await?;
    models.retain(|entry| entry.model.starts_with(&format!("{provider}/")));
    if models.is_empty() {
        ui.print(view::warning(if_none));
        return Ok(false);
    }
    let Some(model) = settings::choose_from(ui, models, suggested).await else { return Ok(false) };
    ui.waiting("Saving", ui.host.set_up(&model, None)).await?;
    Ok(true)
}

fn how_to_start(provider: &ProviderEntry) -> String {
    let model = provider.suggested_model.as_deref().unwrap_or("MODEL");
    let steps = match provider.name.as_str() {
        "ollama" => format!("Run `ollama serve` and `ollama pull {model}`"),
        "llamacpp" => "Run `llama-server --jinja -m MODEL.gguf`".to_owned(),
        "vllm" => format!("Run `vllm serve {model}`"),
        _ => "Start its server and load a model".to_owned(),
    };
    format!("{steps}, then choose it again.")
}
