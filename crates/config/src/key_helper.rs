//! Claude Code's `apiKeyHelper`, which gives `anthropic` its key where nothing else does.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::entry::KEY_HELPER;
use crate::headers::ANTHROPIC_HEADERS;
use crate::paths::folder_for;
use crate::{KeyCommand, Settings};

/// With one of these, the helper's key is meant for a cloud.
const CLOUD_SWITCHES: [&str; 3] = ["CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_FOUNDRY"];

/// `variables` is the `env` of the same files, each with its value and file.
pub(crate) fn apply(line: &str, variables: &mut BTreeMap<String, (String, String)>, settings: &mut Settings) {
    let folder = folder_for(KEY_HELPER, settings);
    let Settings { providers, env, .. } = settings;
    let value =
        |name: &str| variables.get(name).map(|(value, _)| value.trim()).filter(|it| !it.is_empty()).or(env.get(name));
    let is_for_a_cloud = CLOUD_SWITCHES.iter().any(|switch| matches!(value(switch), Some("1" | "true")));
    let lacking = providers.iter_mut().find(|it| it.name == "anthropic" && !it.has_credentials() && !is_for_a_cloud);
    let Some(provider) = lacking else {
        settings.in_force.retain(|setting| setting.key != KEY_HELPER);
        return settings.note_unused(KEY_HELPER, "anthropic has another key, or this one is meant for a cloud");
    };
    let mut command = KeyCommand { folder, ..KeyCommand::new(line) };
    if let Some(milliseconds) = value("CLAUDE_CODE_API_KEY_HELPER_TTL_MS").and_then(|it| it.parse().ok()) {
        command.lifetime = Duration::from_millis(milliseconds);
    }
    provider.key_command = Some(command);
    // The key is most likely a gateway's, and must go there and not to Anthropic.
    if let Some(url) = value("ANTHROPIC_BASE_URL").filter(|_| !provider.base_url_set) {
        (provider.base_url, provider.base_url_set) = (url.trim_end_matches('/').to_owned(), true);
    }
    if let Some((lines, _)) = variables.remove(ANTHROPIC_HEADERS) {
        provider.headers.add_lines(&lines);
    }
}
