//! Asks a server which models it has, and what it knows about them.

use serde_json::json;
use signoff_config::Dialect;

use crate::endpoint::Endpoint;
use crate::endpoint::cloud::bedrock;
use crate::fault::Fault;
use crate::json::{items, text};
use crate::listed::{Listed, holds};
use crate::profile::OLLAMA_WINDOW;

/// The models that can chat, in the server's order.
pub(crate) async fn list(endpoint: &Endpoint) -> Result<Vec<Listed>, Fault> {
    let url = match endpoint.provider.dialect {
        Dialect::Ollama => endpoint.url("api/tags"),
        Dialect::Anthropic => {
            let mut url = endpoint.url("v1/models");
            url.query_pairs_mut().append_pair("limit", "1000");
            url
        }
        Dialect::Responses | Dialect::Chat => endpoint.url("models"),
        Dialect::Gemini => endpoint.url("models?pageSize=1000"),
        Dialect::Converse => return bedrock::list(endpoint).await,
    };
    let answer = endpoint.look_up(url, None).await?;
    let entries = answer["data"].as_array().or(answer["models"].as_array()).ok_or_else(|| endpoint.not_an_api())?;
    Ok(entries.iter().filter_map(Listed::read).filter(|model| !model.id.contains("embed")).collect())
}

/// Nothing, if the server does not list `id`.
pub(crate) async fn describe(endpoint: &Endpoint, id: &str) -> Result<Option<Listed>, Fault> {
    if endpoint.provider.dialect == Dialect::Ollama {
        return describe_ollama(endpoint, id).await.map(Some);
    }
    if endpoint.provider.name == "lmstudio"
        && let Ok(answer) = endpoint.look_up(endpoint.url_beside("api/v1/models"), None).await
    {
        return Ok(items(&answer["models"]).iter().filter_map(Listed::read).find(|model| model.id == id));
    }
    let models = list(endpoint).await?;
    // With one model loaded, llama.cpp answers to any name.
    let is_it = |model: &&Listed| model.answers_to(id) || (model.by_llama_cpp && models.len() == 1);
    let Some(mut model) = models.iter().find(is_it).cloned() else { return Ok(None) };
    // It also drops the tools without a word when its template has no place for them.
    if model.by_llama_cpp
        && let Ok(properties) = endpoint.look_up(endpoint.url_beside("props"), None).await
    {
        model.tools = properties["chat_template_caps"]["supports_tools"].as_bool();
        model.images = properties["modalities"]["vision"].as_bool();
    }
    Ok(Some(Listed { id: id.to_owned(), ..model }))
}

async fn describe_ollama(endpoint: &Endpoint, id: &str) -> Result<Listed, Fault> {
    let shown = endpoint.look_up(endpoint.url("api/show"), Some(json!({"model": id}))).await?;
    let parameter = |name: &str| {
        let value = text(&shown["parameters"]).lines().find_map(|line| line.strip_prefix(name))?;
        value.trim().parse::<u64>().ok().filter(|&number| number > 0)
    };
    let info = &shown["model_info"];
    let trained = info[format!("{}.context_length", text(&info["general.architecture"]))].as_u64().filter(|&n| n > 0);
    let window = match (parameter("num_ctx"), trained) {
        (Some(chosen), _) => Some(chosen.min(trained.unwrap_or(chosen))),
        (None, Some(trained)) if trained > OLLAMA_WINDOW => {
            // A window that is loaded already fits the machine, and asking for another would reload the model.
            loaded_window(endpoint, id).await.max(Some(OLLAMA_WINDOW))
        }
        (None, trained) => trained,
    };
    let can = |ability: &str| holds(&shown["capabilities"], ability);
    let (tools, images, thinks) = (can("tools"), can("vision"), can("thinking"));
    Ok(Listed { window, max_output: parameter("num_predict"), tools, images, thinks, ..Listed::named(id) })
}

async fn loaded_window(endpoint: &Endpoint, id: &str) -> Option<u64> {
    let loaded = endpoint.look_up(endpoint.url("api/ps"), None).await.ok()?;
    items(&loaded["models"]).iter().filter_map(Listed::read).find(|model| model.answers_to(id))?.window
}
