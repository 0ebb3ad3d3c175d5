//! The images in a request.

use serde_json::Value;

use super::json::list;

#[derive(Debug, Clone, Copy)]
pub struct SentImage<'a> {
    /// Ollama is told none.
    pub media_type: Option<&'a str>,
    pub base64: &'a str,
}

/// Those of a message or a block, in any dialect.
pub(super) fn within(item: &Value) -> Vec<SentImage<'_>> {
    if let Some(base64) = item["source"]["data"].as_str() {
        return vec![SentImage { media_type: item["source"]["media_type"].as_str(), base64 }];
    }
    if let Some(url) = item["image_url"].as_str().or(item["image_url"]["url"].as_str()) {
        let (media_type, base64) = url.trim_start_matches("data:").split_once(";base64,").unwrap_or_default();
        return vec![SentImage { media_type: Some(media_type), base64 }];
    }
    let bare = list(&item["images"]).iter().filter_map(Value::as_str);
    let nested = list(&item["content"]).iter().chain(list(&item["output"])).flat_map(within);
    bare.map(|base64| SentImage { media_type: None, base64 }).chain(nested).collect()
}
