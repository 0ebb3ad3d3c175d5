//! Where Bedrock answers, which models it has, and what its refusals mean.

use signoff_config::{Provider, Settings};
use signoff_protocol::ErrorCode;

use super::{checked_region, given_address, missing};
use crate::SetupError;
use crate::endpoint::Endpoint;
use crate::endpoint::credentials::profile_region;
use crate::fault::Fault;
use crate::fault::blame::Blame;
use crate::json::items;
use crate::listed::Listed;

pub(super) async fn locate(provider: &mut Provider, settings: &Settings) -> Result<(), SetupError> {
    let unreadable =
        |problem| SetupError::BadSetting(format!("{} cannot read its AWS profile: {problem}", provider.name));
    let region = match provider.region.clone() {
        None => profile_region(provider, settings).await.map_err(unreadable)?,
        named => named,
    };
    let region = region.ok_or_else(|| missing(provider, "a region", "region", "AWS_REGION"))?;
    let region = checked_region(provider, region, "us-east-1")?;
    let domain = match region.split('-').next() {
        Some("cn") => "amazonaws.com.cn",
        Some("eusc") => "amazonaws.eu",
        _ => "amazonaws.com",
    };
    let address =
        given_address(provider, &["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL"], settings);
    provider.base_url = address.unwrap_or_else(|| format!("https://bedrock-runtime.{region}.{domain}"));
    provider.region = Some(region);
    Ok(())
}

/// The prefix of the inference profiles that keep a request near the provider's region.
pub(super) fn geography(provider: &Provider) -> &'static str {
    let region = provider.region.as_deref().unwrap_or_default();
    ["us-gov", "us", "eu"].into_iter().find(|area| region.starts_with(&format!("{area}-"))).unwrap_or("global")
}

/// The inference profiles, and the models that answer without one.
pub(crate) async fn list(endpoint: &Endpoint) -> Result<Vec<Listed>, Fault> {
    let mut models = Vec::new();
    for (route, list, id) in [
        ("inference-profiles?maxResults=1000", "inferenceProfileSummaries", "inferenceProfileId"),
        ("foundation-models?byInferenceType=ON_DEMAND&byOutputModality=TEXT", "modelSummaries", "modelId"),
    ] {
        let mut url = endpoint.url(route);
        // The lists are at a host of their own. A gateway serves both.
        if let Some(rest) = url.host_str().and_then(|host| host.strip_prefix("bedrock-runtime.")) {
            let host = format!("bedrock.{rest}");
            url.set_host(Some(&host)).map_err(|_| endpoint.not_an_api())?;
        }
        let answer = endpoint.look_up(url, None).await?;
        models.extend(items(&answer[list]).iter().filter_map(|entry| entry[id].as_str()).map(Listed::named));
    }
    models.retain(|model| !model.id.contains("embed"));
    Ok(models)
}

/// Whether the model takes tools only where its reply comes whole.
pub(crate) fn refuses_to_stream(fault: &Fault) -> bool {
    fault.raw.contains("tool use in streaming mode")
}

/// Bedrock calls all of these a `ValidationException`.
pub(crate) fn interpret(provider: &Provider, fault: Fault) -> Fault {
    let says = |words: &str| fault.raw.contains(words);
    if says("on-demand throughput") {
        let fix = format!("name its inference profile, which has a prefix such as `{}.`", geography(provider));
        Fault { code: ErrorCode::ModelNotFound, ..fault.fix(fix) }
    } else if says("model identifier is invalid") {
        Fault { code: ErrorCode::ModelNotFound, ..fault }
    } else if says("outputConfig") {
        Fault { blame: Some(Blame::Schema), ..fault }
    } else {
        fault
    }
}
