//! Model providers: the built-in ones and the user's.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use url::Url;

use crate::api_key::ApiKey;
use crate::dollars::amount;
use crate::headers::{ANTHROPIC_HEADERS, HeaderName};
use crate::{Dirs, Env, Error, Headers, file};

/// As Claude Code keeps its helper's key.
const KEY_LIFETIME: Duration = Duration::from_secs(300);
/// Long enough to touch a security key, or to confirm in a browser.
const KEY_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Dialect {
    Anthropic,
    Responses,
    #[default]
    Chat,
    Ollama,
    Gemini,
    /// Bedrock's.
    Converse,
}

/// A service with addresses and credentials of its own kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cloud {
    Bedrock,
    Vertex,
    Azure,
}

/// A command that prints a short-lived key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct KeyCommand {
    pub line: String,
    /// Where it runs.
    pub folder: PathBuf,
    /// How long its key is used.
    pub lifetime: Duration,
    pub timeout: Duration,
}

impl KeyCommand {
    pub(crate) fn new(line: &str) -> Self {
        Self { line: line.to_owned(), folder: PathBuf::new(), lifetime: KEY_LIFETIME, timeout: KEY_TIMEOUT }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Provider {
    pub name: String,
    pub dialect: Dialect,
    /// The user chose `dialect`. Otherwise a cloud's follows from the model.
    pub dialect_set: bool,
    /// A valid http(s) URL with no slash at its end. A cloud's is empty unless it was set.
    pub base_url: String,
    /// The user chose `base_url`, by a setting or a variable.
    pub base_url_set: bool,
    pub built_in: bool,
    /// It has a table in the settings.
    pub is_declared: bool,
    /// The user's Claude Code settings turn this cloud on.
    pub is_claude_codes: bool,
    pub cloud: Option<Cloud>,
    pub region: Option<String>,
    /// Google's.
    pub project: Option<String>,
    /// AWS's.
    pub profile: Option<String>,
    pub headers: Headers,
    /// Takes the place of `api_key`.
    pub key_command: Option<KeyCommand>,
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

impl Provider {
    /// Whether it has a key, or a way to get one, without a cloud's own sign-in.
    pub fn has_credentials(&self) -> bool {
        self.api_key.is_some() || self.key_command.is_some() || self.headers.hold_credentials()
    }

    /// Its key, and what its headers take from the environment.
    pub fn secrets(&self) -> impl Iterator<Item = &ApiKey> {
        self.api_key.iter().chain(&self.headers.secrets)
    }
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

pub(crate) struct BuiltIn {
    pub name: &'static str,
    dialect: Dialect,
    cloud: Option<Cloud>,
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
    BuiltIn { name, dialect, cloud: None, base_url, base_url_variable, key_variables }
}

/// Its address and dialect are worked out when it is used, so that variables meant for other programs stop nobody.
const fn cloud(name: &'static str, cloud: Cloud, key_variables: &'static [&'static str]) -> BuiltIn {
    BuiltIn { cloud: Some(cloud), ..built_in(name, Dialect::Chat, "", None, key_variables) }
}

/// In the order of discovery.
#[rustfmt::skip]
pub(crate) const BUILT_IN: [BuiltIn; 12] = {
    use Dialect::*;
    [
        built_in("anthropic", Anthropic, "https://api.anthropic.com", Some("ANTHROPIC_BASE_URL"), &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"]),
        built_in("openai", Responses, "https://api.openai.com/v1", Some("OPENAI_BASE_URL"), &["OPENAI_API_KEY"]),
        built_in("openrouter", Chat, "https://openrouter.ai/api/v1", Some("OPENROUTER_BASE_URL"), &["OPENROUTER_API_KEY"]),
        built_in("deepseek", Chat, "https://api.deepseek.com", None, &["DEEPSEEK_API_KEY"]),
        built_in("gemini", Gemini, "https://generativelanguage.googleapis.com/v1beta", None, &["GEMINI_API_KEY"]),
        built_in("ollama", Ollama, "http://127.0.0.1:11434", Some("OLLAMA_HOST"), &["OLLAMA_API_KEY"]),
        built_in("lmstudio", Chat, "http://127.0.0.1:1234/v1", None, &["LM_API_TOKEN"]),
        built_in("llamacpp", Chat, "http://127.0.0.1:8080/v1", None, &["LLAMA_API_KEY"]),
        built_in("vllm", Chat, "http://127.0.0.1:8000/v1", None, &["VLLM_API_KEY"]),
        cloud("bedrock", Cloud::Bedrock, &["AWS_BEARER_TOKEN_BEDROCK"]),
        cloud("vertex", Cloud::Vertex, &[]),
        cloud("azure", Cloud::Azure, &["AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"]),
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
    api_key_command: Option<String>,
    api_key_ttl_seconds: Option<u64>,
    api_key_timeout_seconds: Option<NonZeroU64>,
    headers: BTreeMap<HeaderName, String>,
    cloud: Option<Cloud>,
    region: Option<String>,
    project: Option<String>,
    profile: Option<String>,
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
    /// Nothing, if a provider that is not built in has neither `base_url` nor `cloud`.
    pub fn into_provider(self, name: &str, env: &Env, saved: &SavedKeys) -> Option<Provider> {
        let built_in = BUILT_IN.iter().find(|known| known.name == name);
        let variables = match &self.api_key_env {
            Some(VariableName(own)) => &[own.as_str()][..],
            None => built_in.map_or(&[][..], |known| known.key_variables),
        };
        let in_use = variables.iter().find(|variable| env.get(variable).is_some()).or(variables.first());
        let key = in_use.and_then(|variable| env.get(variable)).or(saved.keys.get(name).map(String::as_str));
        let (dialect, base_url) = self.address(built_in)?;
        let mut headers = Headers::default();
        if let Some(lines) = env.get(ANTHROPIC_HEADERS).filter(|_| name == "anthropic") {
            headers.add_lines(lines);
        }
        headers.add_table(name, self.headers, env);
        let key_command = self.api_key_command.as_deref().filter(|line| !line.trim().is_empty()).map(KeyCommand::new);
        let key_command = key_command.map(|usual| KeyCommand {
            lifetime: self.api_key_ttl_seconds.map_or(usual.lifetime, Duration::from_secs),
            timeout: self.api_key_timeout_seconds.map_or(usual.timeout, |seconds| Duration::from_secs(seconds.get())),
            ..usual
        });
        Some(Provider {
            name: name.to_owned(),
            dialect,
            dialect_set: self.dialect.is_some(),
            base_url_set: self.base_url.is_some(),
            base_url,
            built_in: built_in.is_some(),
            is_declared: false,
            is_claude_codes: false,
            cloud: self.cloud.or(built_in.and_then(|known| known.cloud)),
            region: self.region,
            project: self.project,
            profile: self.profile,
            headers,
            key_command,
            api_key_env: in_use.map(|variable| (*variable).to_owned()),
            api_key: key.map(ApiKey::new),
            needs_key: self.api_key_env.is_some() || built_in.is_some_and(|known| known.base_url.starts_with("https")),
            max_output_tokens: self.max_output_tokens.map(NonZeroU64::get),
            num_ctx: self.num_ctx.map(NonZeroU64::get),
            prices: self.prices,
            idle_timeout: self.idle_timeout_seconds.map(|seconds| Duration::from_secs(seconds.get())),
        })
    }

    fn address(&self, built_in: Option<&BuiltIn>) -> Option<(Dialect, String)> {
        let usual = built_in.map(|known| known.dialect);
        let url = match &self.base_url {
            Some(BaseUrl(url)) => url.as_str(),
            None => built_in.map(|known| known.base_url).or(self.cloud.map(|_| ""))?,
        };
        // Gemini speaks Chat too, below `/openai`, and so do most gateways in front of it.
        Some(match (usual, self.dialect, &self.base_url) {
            (Some(Dialect::Gemini), Some(Dialect::Chat), None) => (Dialect::Chat, format!("{url}/openai")),
            (Some(Dialect::Gemini), None, Some(_)) if !url.ends_with("/v1beta") => (Dialect::Chat, url.to_owned()),
            _ => (self.dialect.or(usual).unwrap_or_default(), url.to_owned()),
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
