//! Amazon Bedrock, Google Vertex and Azure. Each serves several makers' models, in their makers' dialects, at
//! addresses of its own.

mod azure;
pub(crate) mod bedrock;
pub(crate) mod event_stream;
mod vertex;

use std::collections::BTreeMap;

use bytes::Bytes;
use serde_json::value::{RawValue, to_raw_value};
use signoff_config::{Cloud, Dialect, Provider, Settings};

use crate::SetupError;
use crate::dialect::{self, path_segment};

/// `provider` as it serves the model `id`: with the dialect, address and region that the settings left open.
pub(crate) async fn settle(mut provider: Provider, id: &str, settings: &Settings) -> Result<Provider, SetupError> {
    let Some(cloud) = provider.cloud else { return Ok(provider) };
    if !provider.dialect_set {
        provider.dialect = match cloud {
            _ if id.contains("claude") => Dialect::Anthropic,
            Cloud::Bedrock => Dialect::Converse,
            // Open models are named with their publisher.
            Cloud::Vertex if id.contains('/') => Dialect::Chat,
            Cloud::Vertex => Dialect::Gemini,
            Cloud::Azure => Dialect::Responses,
        };
    }
    match cloud {
        Cloud::Bedrock => bedrock::locate(&mut provider, settings).await?,
        Cloud::Vertex => vertex::locate(&mut provider, settings).await?,
        Cloud::Azure => azure::locate(&mut provider, settings)?,
    }
    Ok(provider)
}

/// Whether the user has asked for this cloud. Credentials that happen to be on the machine do not count.
pub(crate) fn is_wanted(provider: &Provider, settings: &Settings) -> bool {
    provider.is_declared || provider.api_key.is_some() || runs_claude_code(provider, settings)
}

fn runs_claude_code(provider: &Provider, settings: &Settings) -> bool {
    let switch = match provider.cloud {
        Some(Cloud::Bedrock) => "CLAUDE_CODE_USE_BEDROCK",
        Some(Cloud::Vertex) => "CLAUDE_CODE_USE_VERTEX",
        Some(Cloud::Azure) | None => return false,
    };
    provider.is_claude_codes || matches!(settings.env.get(switch), Some("1" | "true"))
}

/// The model to start with. On Azure the user names each deployment, so there is none.
pub(crate) fn suggested_model(provider: &Provider, settings: &Settings) -> Option<String> {
    let of = |maker| crate::known::suggested_model(maker).map(str::to_owned);
    match provider.cloud? {
        Cloud::Bedrock => Some(format!("{}.anthropic.{}", bedrock::geography(provider), of("anthropic")?)),
        Cloud::Vertex if runs_claude_code(provider, settings) => of("anthropic"),
        Cloud::Vertex => of("gemini"),
        Cloud::Azure => None,
    }
}

/// Where, below the provider's address, the model `id` answers.
pub(crate) fn route(provider: &Provider, id: &str) -> String {
    let (usual, segment) = (dialect::route(provider.dialect, id), path_segment(id));
    match (provider.cloud, provider.dialect) {
        (Some(Cloud::Bedrock), Dialect::Anthropic) => format!("model/{segment}/invoke-with-response-stream"),
        (Some(Cloud::Vertex), Dialect::Anthropic) => {
            format!("publishers/anthropic/models/{}:streamRawPredict", segment.replace("%40", "@"))
        }
        (Some(Cloud::Vertex), Dialect::Gemini) => format!("publishers/google/{usual}"),
        (Some(Cloud::Vertex), _) => format!("endpoints/openapi/{usual}"),
        (Some(Cloud::Bedrock), Dialect::Chat | Dialect::Responses) => format!("openai/v1/{usual}"),
        _ => usual,
    }
}

/// Bedrock and Vertex take a Messages request with the version inside it, and refuse what the route already says.
pub(crate) fn adapt(provider: &Provider, body: Bytes) -> Bytes {
    let (version, in_the_route): (_, &[&str]) = match (provider.cloud, provider.dialect) {
        (Some(Cloud::Bedrock), Dialect::Anthropic) => ("bedrock-2023-05-31", &["model", "stream"]),
        (Some(Cloud::Vertex), Dialect::Anthropic) => ("vertex-2023-10-16", &["model"]),
        _ => return body,
    };
    let rewrite = || {
        let version = to_raw_value(version)?;
        let mut fields: BTreeMap<&str, &RawValue> = serde_json::from_slice(&body)?;
        fields.retain(|name, _| !in_the_route.contains(name));
        fields.insert("anthropic_version", &version);
        serde_json::to_vec(&fields)
    };
    rewrite().expect("a body is a JSON object of our own making").into()
}

/// A setting, or else the first of `variables` that is set.
fn given(setting: Option<&str>, variables: &[&str], settings: &Settings) -> Option<String> {
    setting.or_else(|| variables.iter().find_map(|name| settings.env.get(name))).map(str::to_owned)
}

fn given_address(provider: &Provider, variables: &[&str], settings: &Settings) -> Option<String> {
    let address = given(provider.base_url_set.then_some(provider.base_url.as_str()), variables, settings)?;
    Some(address.trim_end_matches('/').to_owned())
}

fn missing(provider: &Provider, what: &str, key: &str, variable: &str) -> SetupError {
    let name = &provider.name;
    SetupError::BadSetting(format!("{name} needs {what}; set {variable} or provider.{name}.{key}"))
}

/// A region becomes part of a host's name, where anything else would send the credentials elsewhere.
fn checked_region(provider: &Provider, region: String, example: &str) -> Result<String, SetupError> {
    if !region.is_empty() && region.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-')) {
        return Ok(region);
    }
    Err(SetupError::BadSetting(format!("{region:?} is no region of {}; write one such as {example}", provider.name)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_model_has_its_address() {
        let project = ("GOOGLE_CLOUD_PROJECT", "p");
        let portal = "https://r.openai.azure.com/openai/deployments/d/chat/completions?api-version=2024-10-21";
        #[rustfmt::skip]
        let cases = [
            (Cloud::Bedrock, ("AWS_REGION", "eu-west-1"), "eu.amazon.nova-pro-v1:0", "bedrock-runtime.eu-west-1.amazonaws.com/model/eu.amazon.nova-pro-v1%3A0/converse-stream"),
            (Cloud::Bedrock, ("AWS_REGION", "cn-north-1"), "anthropic.claude-opus-5", "bedrock-runtime.cn-north-1.amazonaws.com.cn/model/anthropic.claude-opus-5/invoke-with-response-stream"),
            (Cloud::Vertex, project, "gemini-3.8-flash", "aiplatform.googleapis.com/v1/projects/p/locations/global/publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse"),
            (Cloud::Vertex, ("CLOUD_ML_REGION", "us-east5"), "claude-haiku-4-5@20251001", "us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"),
            (Cloud::Vertex, ("GOOGLE_CLOUD_LOCATION", "eu"), "openai/gpt-oss-20b-maas", "aiplatform.eu.rep.googleapis.com/v1/projects/p/locations/eu/endpoints/openapi/chat/completions"),
            (Cloud::Azure, ("AZURE_OPENAI_ENDPOINT", portal), "d", "r.openai.azure.com/openai/v1/responses"),
            (Cloud::Azure, ("AZURE_OPENAI_ENDPOINT", "https://r.services.ai.azure.com/"), "claude-opus-5", "r.services.ai.azure.com/anthropic/v1/messages"),
        ];
        for (cloud, variable, id, address) in cases {
            let settings = Settings { env: [project, variable].into_iter().collect(), ..Settings::default() };
            let provider = settle(Provider { cloud: Some(cloud), ..Provider::default() }, id, &settings).await.unwrap();
            assert_eq!(format!("{}/{}", provider.base_url, route(&provider, id)), format!("https://{address}"));
        }
    }
}
