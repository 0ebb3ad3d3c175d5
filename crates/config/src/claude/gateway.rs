//! The gateway or cloud that the `env` of the user's own settings file sets up.
//!
//! A key belongs to the address beside it. So where Signoff's environment or settings give either, the file gives neither.

use crate::headers::ANTHROPIC_HEADERS;
use crate::{ApiKey, Env, Provider, Settings};

/// Claude Code takes the first of them that is set.
const KEYS: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
const BEDROCK_KEY: &str = "AWS_BEARER_TOKEN_BEDROCK";

/// `file` is that `env`.
pub(crate) fn set_up_providers(file: &Env, settings: &mut Settings) {
    let sources = Sources { file, real: &settings.env };
    for provider in &mut settings.providers {
        match provider.name.as_str() {
            "anthropic" => sources.anthropic(provider),
            "bedrock" if sources.turn_on("CLAUDE_CODE_USE_BEDROCK") => sources.bedrock(provider),
            "vertex" if sources.turn_on("CLAUDE_CODE_USE_VERTEX") => sources.vertex(provider),
            _ => {}
        }
    }
}

struct Sources<'a> {
    file: &'a Env,
    real: &'a Env,
}

impl Sources<'_> {
    fn anthropic(&self, provider: &mut Provider) {
        let url = self.file.get("ANTHROPIC_BASE_URL");
        let is_elsewhere =
            provider.base_url_set && url.map(|url| url.trim_end_matches('/')) != Some(provider.base_url.as_str());
        let names_own_key = provider.api_key_env.as_deref().is_some_and(|name| !KEYS.contains(&name));
        if is_elsewhere || names_own_key || provider.has_credentials() || self.is_really_set(&[ANTHROPIC_HEADERS]) {
            return;
        }
        let mut theirs = provider.clone();
        if let Some((name, key)) = KEYS.into_iter().find_map(|name| Some((name, self.file.get(name)?))) {
            (theirs.api_key_env, theirs.api_key) = (Some(name.to_owned()), Some(ApiKey::new(key)));
        }
        theirs.headers.add_lines(self.file.get(ANTHROPIC_HEADERS).unwrap_or_default());
        theirs.headers.values.extend(provider.headers.values.clone());
        move_to(&mut theirs, url);
        if theirs.has_credentials() {
            *provider = theirs;
        }
    }

    fn bedrock(&self, provider: &mut Provider) {
        provider.is_claude_codes = true;
        self.fill_in(&mut provider.region, &["AWS_REGION", "AWS_DEFAULT_REGION"]);
        if provider.has_credentials() || self.is_really_set(&["AWS_ACCESS_KEY_ID", "AWS_PROFILE"]) {
            return;
        }
        self.fill_in(&mut provider.profile, &["AWS_PROFILE"]);
        let addresses = ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "ANTHROPIC_BEDROCK_BASE_URL"];
        if !provider.base_url_set && !self.is_really_set(&addresses) {
            provider.api_key = self.file.get(BEDROCK_KEY).map(ApiKey::new);
            move_to(provider, self.first_of(&addresses));
        }
    }

    fn vertex(&self, provider: &mut Provider) {
        provider.is_claude_codes = true;
        self.fill_in(&mut provider.region, &["CLOUD_ML_REGION", "GOOGLE_CLOUD_LOCATION"]);
        self.fill_in(&mut provider.project, &["GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"]);
        let has_own_key = provider.has_credentials() || self.is_really_set(&["GOOGLE_APPLICATION_CREDENTIALS"]);
        if !provider.base_url_set && !has_own_key {
            move_to(provider, self.first_of(&["ANTHROPIC_VERTEX_BASE_URL"]));
        }
    }

    fn turn_on(&self, switch: &str) -> bool {
        let is_on = |env: &Env| env.get(switch).map(|value| matches!(value, "1" | "true"));
        is_on(self.file) == Some(true) && is_on(self.real) != Some(false)
    }

    fn fill_in(&self, setting: &mut Option<String>, names: &[&str]) {
        if setting.is_none() {
            *setting = self.first_of(names).map(str::to_owned);
        }
    }

    /// The file's value, unless the real environment has one.
    fn first_of(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.file.get(name)).filter(|_| !self.is_really_set(names))
    }

    fn is_really_set(&self, names: &[&str]) -> bool {
        names.iter().any(|name| self.real.get(name).is_some())
    }
}

fn move_to(provider: &mut Provider, url: Option<&str>) {
    if let Some(url) = url {
        (provider.base_url, provider.base_url_set) = (url.trim_end_matches('/').to_owned(), true);
    }
}
