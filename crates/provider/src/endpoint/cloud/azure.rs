//! Where an Azure resource answers.

use signoff_config::{Dialect, Provider, Settings};
use url::Url;

use super::{given_address, missing};
use crate::SetupError;

const ENDPOINT: &str = "AZURE_OPENAI_ENDPOINT";

pub(super) fn locate(provider: &mut Provider, settings: &Settings) -> Result<(), SetupError> {
    let address = given_address(provider, &[ENDPOINT], settings).and_then(|address| Url::parse(&address).ok());
    let mut url = address.ok_or_else(|| missing(provider, "its resource's https:// address", "base_url", ENDPOINT))?;
    // The portal offers whole addresses to copy, with a route and a dated version that the v1 API does not take.
    let path = format!("{}/", url.path().trim_end_matches('/'));
    let route = ["/openai/", "/anthropic/", "/api/projects/"].iter().filter_map(|start| path.rfind(start)).max();
    let api = if provider.dialect == Dialect::Anthropic { "anthropic" } else { "openai/v1" };
    url.set_path(&format!("{}/{api}", &path[..route.unwrap_or(path.len() - 1)]));
    let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
    let query = pairs.filter(|pair| !pair.starts_with("api-version=")).collect::<Vec<_>>().join("&");
    url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
    provider.base_url = url.into();
    Ok(())
}
