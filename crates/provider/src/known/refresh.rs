//! Making the catalogue from LiteLLM's list of models.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::time::Duration;

use serde_json::{Map, Value, json};
use signoff_config::Dirs;
use url::Url;

use super::plain_name;
use super::table::{Catalogue, Facts, HEADER, Rates, VENDORS};

pub const CATALOGUE_SOURCE: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";

const TIMEOUT: Duration = Duration::from_secs(120);
/// Ten times the list's size.
const MAX_BYTES: usize = 64 << 20;
/// The list leaves out `supports_reasoning` both for no and for unknown. Of these vendors it knows.
const FULLY_DESCRIBED: [&str; 2] = ["anthropic", "openai"];

#[derive(Debug, thiserror::Error)]
pub enum RefreshError {
    #[error("the list of models could not be had: {0}; the catalogue stays as it was")]
    Unavailable(String),
    #[error("that is not LiteLLM's list of models: {0}; the catalogue stays as it was")]
    NotTheList(String),
    #[error(transparent)]
    Unsaved(#[from] signoff_config::Error),
}

/// Replaces the catalogue in the state folder, whole or not at all, and says how many models it has. `source` is an
/// address or a file.
pub async fn refresh_catalogue(dirs: &Dirs, source: &str) -> Result<usize, RefreshError> {
    let bytes = match Url::parse(source).ok().filter(|url| matches!(url.scheme(), "http" | "https")) {
        Some(url) => download(url).await,
        None => std::fs::read(source).map_err(|error| format!("{source}: {error}")),
    };
    let bytes = bytes.map_err(RefreshError::Unavailable)?;
    let list = serde_json::from_str(&encoding_rs::UTF_8.decode(&bytes).0);
    let offers = offers(&list.map_err(|error| RefreshError::NotTheList(error.to_string()))?);
    if offers.is_empty() {
        return Err(RefreshError::NotTheList("it describes no model".into()));
    }
    let mut text = HEADER.to_owned();
    for ((name, vendor, _, id), facts) in &offers {
        let _ = writeln!(text, "{name}\t{vendor}\t{id}\t{}", json!(facts));
    }
    signoff_config::write_private(&Catalogue::path(dirs), &text)?;
    Ok(offers.len())
}

async fn download(url: Url) -> Result<Vec<u8>, String> {
    let cause = |error| signoff_http::cause(&error);
    let client = signoff_http::builder(&url).timeout(TIMEOUT).build().map_err(cause)?;
    let mut response = client.get(url).send().await.map_err(cause)?;
    if !response.status().is_success() {
        return Err(format!("the server answered {}", response.status()));
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(cause)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_BYTES {
            return Err(format!("it is over {} MiB", MAX_BYTES >> 20));
        }
    }
    Ok(body)
}

/// By plain name, vendor, the id's length and the id, which is the order of the lines.
fn offers(list: &Map<String, Value>) -> BTreeMap<(String, &'static str, usize, String), Facts> {
    let mut entries: Vec<_> = list.iter().filter(|(key, _)| !key.contains(char::is_control)).collect();
    // A longer path to the same id is a region's or a contract's own price.
    entries.sort_by_key(|&(key, _)| (key.matches('/').count(), key));
    let mut offers = BTreeMap::new();
    for (key, entry) in entries {
        let listed_as = entry["litellm_provider"].as_str().unwrap_or_default();
        let Some(vendor) = VENDORS.iter().find(|vendor| listed_as.starts_with(vendor.listed_as)) else { continue };
        let id = key.rsplit('/').next().unwrap_or(key);
        if let Some(facts) = facts(entry, vendor.name).filter(|_| !id.starts_with("ft:")) {
            offers.entry((plain_name(id), vendor.name, id.len(), id.to_owned())).or_insert(facts);
        }
    }
    offers
}

/// Nothing, unless it is a model that chats and has a window.
fn facts(entry: &Value, vendor: &str) -> Option<Facts> {
    matches!(entry["mode"].as_str()?, "chat" | "responses").then_some(())?;
    let tokens = |field: &str| entry[field].as_f64().filter(|tokens| *tokens >= 1.0).map(|tokens| tokens as u64);
    let raised = entry.as_object()?.keys().filter_map(|field| {
        let suffix = field.strip_prefix("input_cost_per_token")?;
        let thousands: u64 = suffix.strip_prefix("_above_")?.strip_suffix("k_tokens")?.parse().ok()?;
        Some((thousands.checked_mul(1000)?, rates(entry, suffix)?))
    });
    Some(Facts(
        tokens("max_input_tokens")?,
        tokens("max_output_tokens"),
        entry["supports_vision"].as_bool(),
        entry["supports_reasoning"].as_bool().or(FULLY_DESCRIBED.contains(&vendor).then_some(false)),
        rates(entry, ""),
        raised.min_by_key(|(from, _)| *from),
        entry["search_context_cost_per_query"]["search_context_size_medium"].as_f64().filter(|price| *price >= 0.0),
    ))
}

fn rates(entry: &Value, suffix: &str) -> Option<Rates> {
    let rate = |field: &str| {
        let for_a_token = entry[format!("{field}{suffix}")].as_f64().filter(|price| (0.0..1.0).contains(price))?;
        // Rounded, or 4e-7 would become 0.39999999999999997.
        Some((for_a_token * 1e12).round() / 1e6)
    };
    let (cached, written) = (rate("cache_read_input_token_cost"), rate("cache_creation_input_token_cost"));
    Some((rate("input_cost_per_token")?, rate("output_cost_per_token")?, cached, written))
}
