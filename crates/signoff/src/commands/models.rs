//! `signoff models`.

use signoff_protocol::Reply;
use signoff_provider::SetupError;

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, DIM};

pub async fn refresh(launch: Launch, source: &str) -> Result<Exit, Failure> {
    let count = signoff_provider::refresh_catalogue(&launch.settings.dirs, source).await.map_err(Failure::failed)?;
    match launch.json {
        true => output::print_json(&serde_json::json!({ "models": count }))?,
        false => output::print(&format!("The catalogue is refreshed. Models in it: {count}."))?,
    }
    Ok(Exit::Done)
}

pub async fn run(launch: Launch) -> Result<Exit, Failure> {
    let (models, problems) = signoff_provider::list_models(&launch.settings).await;
    if models.is_empty() {
        return Err(if problems.is_empty() {
            Failure::usage(SetupError::NoProvider)
        } else {
            Failure::failed(problems.join("\n"))
        });
    }
    if launch.json {
        output::print_json(&Reply::Models { models, problems })?;
        return Ok(Exit::Done);
    }
    let width = models.iter().map(|entry| entry.model.chars().count()).max().unwrap_or_default();
    for entry in models {
        let name = output::one_line(&entry.model);
        output::print(&match entry.context_window {
            Some(window) => format!("{name:width$}  {}", output::paint(DIM, format!("{window} tokens"))),
            None => name,
        })?;
    }
    problems.iter().for_each(|problem| output::note(&output::warning(problem)));
    Ok(Exit::Done)
}
