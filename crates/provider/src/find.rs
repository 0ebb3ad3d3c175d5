//! Which model to use: the one that was named, or the first that is at hand.

use futures_util::future::join_all;
use signoff_config::{Cloud, Dialect, Provider, Settings};
use signoff_protocol::{ModelEntry, ProviderEntry};

use crate::catalog;
use crate::endpoint::{Endpoint, cloud};
use crate::known::{Catalogue, suggested_model};
use crate::listed::Listed;
use crate::profile::Profile;
use crate::quoting::one_line;
use crate::setup_error::SetupError;

pub(crate) async fn model(settings: &Settings, name: Option<&str>) -> Result<(Endpoint, Profile), SetupError> {
    let (endpoint, id) = match name {
        Some(name) => named(settings, name.trim()).await?,
        None => discover(settings).await?,
    };
    let provider = &endpoint.provider;
    let is_free = is_own_server(provider) && endpoint.is_local() && !id.ends_with("cloud");
    // What a hosted model can do says nothing of a local one with its name.
    let is_local = is_free || provider.dialect == Dialect::Ollama;
    let known = if is_local { None } else { Catalogue::open(&settings.dirs).find(provider, &id) };
    // At a vendor's own address the catalogue holds what the server would say, and saves a round trip at each launch.
    // A gateway in front of the vendor may have another window, unless the settings give that.
    let is_window_known = !provider.base_url_set || provider.num_ctx.is_some();
    let is_settled = (provider.num_ctx.is_some() && provider.max_output_tokens.is_some())
        || (is_hosted(provider) && is_window_known && known.is_some_and(|known| known.tariff.is_some()));
    // The clouds' lists say nothing of limits.
    let is_settled = is_settled || provider.cloud.is_some();
    // A server that fails here fails the first request too, which says why.
    let listed = match is_settled && provider.dialect != Dialect::Ollama {
        true => None,
        false => catalog::describe(&endpoint, &id).await.ok().flatten(),
    };
    let profile =
        Profile::new(provider, listed.unwrap_or(Listed::named(&id)), known, settings.effort.as_deref(), is_free);
    Ok((endpoint, profile))
}

async fn named(settings: &Settings, name: &str) -> Result<(Endpoint, String), SetupError> {
    let (provider, id) = name.split_once('/').unwrap_or((name, ""));
    let provider = settings.provider(provider).ok_or_else(|| {
        let known: Vec<&str> = settings.providers.iter().map(|provider| provider.name.as_str()).collect();
        SetupError::UnknownProvider { name: name.to_owned(), known: known.join(", ") }
    })?;
    match id {
        "" => first_model(provider, settings).await,
        id => Ok((Endpoint::new(provider, id, settings).await?, id.to_owned())),
    }
}

async fn discover(settings: &Settings) -> Result<(Endpoint, String), SetupError> {
    let mut first_problem = None;
    for provider in candidates(settings) {
        match first_model(provider, settings).await {
            Ok(found) => return Ok(found),
            Err(problem) if was_set_up(provider) => first_problem = first_problem.or(Some(problem)),
            Err(_) => {}
        }
    }
    Err(first_problem.unwrap_or(SetupError::NoProvider))
}

async fn first_model(provider: &Provider, settings: &Settings) -> Result<(Endpoint, String), SetupError> {
    // A cloud is chosen without a request, so that no look around ever starts a credential chain.
    if provider.cloud.is_some() {
        let located = cloud::settle(provider.clone(), "", settings).await?;
        let id = cloud::suggested_model(&located, settings).ok_or_else(|| unlisted(provider))?;
        return Ok((Endpoint::new(provider, &id, settings).await?, id));
    }
    let endpoint = Endpoint::new(provider, "", settings).await?;
    if let Some(id) = suggested_model(&provider.name).filter(|_| is_hosted(provider)) {
        return Ok((endpoint, id.to_owned()));
    }
    let first = offered(&endpoint).await?.into_iter().next().ok_or_else(|| {
        let fix = if provider.dialect == Dialect::Ollama { "run `ollama pull qwen3-coder`" } else { "load one" };
        SetupError::Unavailable(format!("{} has no models; {fix}", provider.name))
    })?;
    Ok((endpoint, first.id))
}

async fn offered(endpoint: &Endpoint) -> Result<Vec<Listed>, SetupError> {
    let provider = &endpoint.provider;
    let listed = match provider.cloud {
        None => catalog::list(endpoint).await,
        Some(Cloud::Bedrock) => cloud::bedrock::list(endpoint).await,
        Some(Cloud::Vertex | Cloud::Azure) => return Err(unlisted(provider)),
    };
    listed.map_err(|mut fault| {
        let issued = endpoint.issued_keys();
        fault.problem = one_line(&fault.problem, provider.secrets().chain(&issued));
        SetupError::Unavailable(endpoint.explain(&endpoint.provider.name, &fault))
    })
}

fn unlisted(provider: &Provider) -> SetupError {
    let (name, what) = (&provider.name, if provider.cloud == Some(Cloud::Azure) { "DEPLOYMENT" } else { "MODEL" });
    SetupError::Unavailable(format!("{name} does not list what you can use; name it, as in --model {name}/{what}"))
}

/// The providers worth asking. `SIGNOFF_NO_DISCOVERY` keeps Signoff away from the usual ports of local servers.
fn candidates(settings: &Settings) -> impl Iterator<Item = &Provider> {
    let may_look_around = settings.env.get("SIGNOFF_NO_DISCOVERY").is_none();
    settings.providers.iter().filter(move |provider| match is_hosted(provider) {
        _ if provider.cloud.is_some() => cloud::is_wanted(provider, settings),
        true => provider.has_credentials(),
        false => provider.base_url_set || may_look_around,
    })
}

fn is_hosted(provider: &Provider) -> bool {
    provider.built_in && provider.needs_key && provider.dialect != Dialect::Ollama
}

fn is_own_server(provider: &Provider) -> bool {
    provider.built_in && !provider.needs_key && provider.cloud.is_none()
}

/// Trouble with such a provider is news. That nothing listens on some usual port is not.
fn was_set_up(provider: &Provider) -> bool {
    provider.base_url_set || is_hosted(provider) || provider.cloud.is_some()
}

/// The models of every provider that has a key or is running, and a line for each that was set up but did not answer.
pub async fn list_models(settings: &Settings) -> (Vec<ModelEntry>, Vec<String>) {
    let asked = candidates(settings).map(|provider| async move {
        let listed = async { offered(&Endpoint::new(provider, "", settings).await?).await };
        (provider, listed.await)
    });
    let (mut entries, mut problems, catalogue) = (Vec::new(), Vec::new(), Catalogue::open(&settings.dirs));
    let known_window = |provider: &Provider, id: &str| {
        catalogue.find(provider, id).filter(|_| provider.dialect != Dialect::Ollama).map(|known| known.window)
    };
    for (provider, listed) in join_all(asked).await {
        match listed {
            Ok(models) => entries.extend(models.into_iter().map(|model| ModelEntry {
                model: format!("{}/{}", provider.name, model.id),
                context_window: provider.num_ctx.or(model.window).or_else(|| known_window(provider, &model.id)),
            })),
            Err(problem) if was_set_up(provider) => problems.push(problem.to_string()),
            Err(_) => {}
        }
    }
    (entries, problems)
}

/// Those that a key or a running server is enough for.
pub fn built_in_providers(settings: &Settings) -> Vec<ProviderEntry> {
    let entry = |provider: &Provider| ProviderEntry {
        name: provider.name.clone(),
        key_variable: provider.api_key_env.clone().filter(|_| provider.needs_key),
        suggested_model: suggested_model(&provider.name).map(str::to_owned),
    };
    settings.providers.iter().filter(|provider| provider.built_in && provider.cloud.is_none()).map(entry).collect()
}
