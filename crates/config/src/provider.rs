//! Model providers: the built-in ones and the user's.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use crate::schema::amount;
use crate::{Dirs, Env, Error, file};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Dialect {
    Anthropic,
    Responses,
    #[default]
    Chat,
    Ollama,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Provider {
    pub name: String,
    pub dialect: Dialect,
    /// A valid http(s) URL with no slash at its end.
    pub base_url: String,
    /// The user chose `base_url`, by a setting or a variable.
    pub base_url_set: bool,
    pub built_in: bool,
    /// The variable to name when the key is missing.
    pub api_key_env: Option<String>,
    /// From the variable, or else as saved by the first-run set-up.
    pub api_key: Option<ApiKey>,
    /// A hosted service, or one whose `api_key_env` the user set.
    pub needs_key: bool,
    /// The provider's own setting, or else the top-level one; likewise `num_ctx`.
    pub max_output_tokens: Option<u64>,
    pub num_ctx: Option<u64>,
    pub prices: Option<Prices>,
    pub idle_timeout: Option<Duration>,
}

/// US dollars for a million tokens.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    #[serde(deserialize_with = "amount")]
    pub input: f64,
    #[serde(deserialize_with = "amount")]
    pub output: f64,
    /// As `input` if not given; likewise `cache_write`.
    pub cached_input: Option<f64>,
    pub cache_write: Option<f64>,
}

/// A secret that stays out of logs and messages.
#[derive(Clone, PartialEq, Eq)]
pub struct ApiKey(String);

impl ApiKey {
    pub fn new(key: impl Into<String>) -> Self {
        Self(key.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("ApiKey(hidden)")
    }
}

pub(crate) struct BuiltIn {
    pub name: &'static str,
    dialect: Dialect,
    base_url: &'static str,
    pub base_url_variable: Option<&'static str>,
    pub key_variables: &'static [&'static str],
}

const fn built_in(
    name: &'static str,
    dialect: Dialect,
    base_url: &'static str,
    base_url_variable: Option<&'static str>,
    key_variables: &'static [&'static str],
) -> BuiltIn {
    BuiltIn { name, dialect, base_url, base_url_variable, key_variables }
}

/// In the order of discovery.
#[rustfmt::skip]
pub(crate) const BUILT_IN: [BuiltIn; 9] = {
    use Dialect::*;
    [
        built_in("anthropic", Anthropic, "https://api.anthropic.com", Some("ANTHROPIC_BASE_URL"), &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]),
        built_in("openai", Responses, "https://api.openai.com/v1", Some("OPENAI_BASE_URL"), &["OPENAI_API_KEY"]),
        built_in("openrouter", Chat, "https://openrouter.ai/api/v1", Some("OPENROUTER_BASE_URL"), &["OPENROUTER_API_KEY"]),
        built_in("deepseek", Chat, "https://api.deepseek.com", None, &["DEEPSEEK_API_KEY"]),
        built_in("gemini", Chat, "https://generativelanguage.googleapis.com/v1beta/openai", None, &["GEMINI_API_KEY"]),
        built_in("ollama", Ollama, "http://127.0.0.1:11434", Some("OLLAMA_HOST"), &["OLLAMA_API_KEY"]),
        built_in("lmstudio", Chat, "http://127.0.0.1:1234/v1", None, &["LM_API_TOKEN"]),
        built_in("llamacpp", Chat, "http://127.0.0.1:8080/v1", None, &["LLAMA_API_KEY"]),
        built_in("vllm", Chat, "http://127.0.0.1:8000/v1", None, &["VLLM_API_KEY"]),
    ]
};

/// `OLLAMA_HOST` may leave out the scheme, the host or the port.
pub(crate) fn ollama_url(host: &str) -> String {
    if host.contains("://") {
        return host.to_owned();
    }
    let (address, path) = host.split_at(host.find('/').unwrap_or(host.len()));
    let has_port = address.rsplit_once(':').is_some_and(|(_, port)| !port.ends_with(']'));
    let host = if address.starts_with(':') { "127.0.0.1" } else { "" };
    format!("http://{host}{address}{}{path}", if has_port { "" } else { ":11434" })
}

/// A `[provider.NAME]` table.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ProviderFields {
    dialect: Option<Dialect>,
    base_url: Option<BaseUrl>,
    api_key_env: Option<VariableName>,
    max_output_tokens: Option<NonZeroU64>,
    num_ctx: Option<NonZeroU64>,
    prices: Option<Prices>,
    idle_timeout_seconds: Option<NonZeroU64>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct BaseUrl(String);

impl TryFrom<String> for BaseUrl {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match Url::parse(&text) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(Self(text.trim().trim_end_matches('/').into())),
            _ => Err("must be a URL that starts with http:// or https://"),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct VariableName(String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            true => Ok(Self(text)),
            // The text is not repeated, since it is most likely the key.
            false => Err("must be the name of the variable that holds the key, such as WORK_KEY"),
        }
    }
}

impl ProviderFields {
    /// Nothing, if a provider that is not built in has no `base_url`.
    pub fn into_provider(self, name: &str, env: &Env, saved: &SavedKeys) -> Option<Provider> {
        let built_in = BUILT_IN.iter().find(|known| known.name == name);
        let variables = match &self.api_key_env {
            Some(VariableName(own)) => &[own.as_str()][..],
            None => built_in.map_or(&[][..], |known| known.key_variables),
        };
        let in_use = variables.iter().find(|variable| env.get(variable).is_some()).or(variables.first());
        let key = in_use.and_then(|variable| env.get(variable)).or(saved.keys.get(name).map(String::as_str));
        Some(Provider {
            name: name.to_owned(),
            dialect: self.dialect.or(built_in.map(|known| known.dialect)).unwrap_or_default(),
            base_url_set: self.base_url.is_some(),
            base_url: self.base_url.map(|url| url.0).or(built_in.map(|known| known.base_url.into()))?,
            built_in: built_in.is_some(),
            api_key_env: in_use.map(|variable| (*variable).to_owned()),
            api_key: key.map(ApiKey::new),
            needs_key: self.api_key_env.is_some() || built_in.is_some_and(|known| known.base_url.starts_with("https")),
            max_output_tokens: self.max_output_tokens.map(NonZeroU64::get),
            num_ctx: self.num_ctx.map(NonZeroU64::get),
            prices: self.prices,
            idle_timeout: self.idle_timeout_seconds.map(|seconds| Duration::from_secs(seconds.get())),
        })
    }
}

/// The keys that the user typed in, by provider.
#[derive(serde::Serialize, Deserialize)]
pub(crate) struct SavedKeys {
    version: u32,
    pub keys: BTreeMap<String, String>,
}

impl SavedKeys {
    pub fn path(dirs: &Dirs) -> PathBuf {
        dirs.tokens.join("providers.json")
    }

    pub fn load(dirs: &Dirs) -> Result<Self, Error> {
        let path = Self::path(dirs);
        let Some(text) = file::read(&path)? else { return Ok(Self { version: 1, keys: BTreeMap::new() }) };
        serde_json::from_str(&text).map_err(|_| Error::file(&path, "is damaged; delete it and enter your keys again"))
    }
}
