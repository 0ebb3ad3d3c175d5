//! Model providers: the built-in ones and the user's.

use std::fmt;
use std::time::Duration;

use serde::Deserialize;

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
    /// A request without a key is sure to fail.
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
    pub input: f64,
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
