//! A server that is reached over HTTP.

use std::collections::{BTreeMap, HashMap};

use reqwest::header::{HeaderName, HeaderValue};
use reqwest::redirect::Policy;
use rmcp::service::ClientLifecycleMode;
use rmcp::transport::StreamableHttpClientTransport as Transport;
use rmcp::transport::auth::AuthClient;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use signoff_config::Dirs;
use url::Url;

use crate::client::{Client, handshake};
use crate::error::{Failure, one_line};
use crate::tokens::Tokens;

/// Enough for a server that adds a slash or moves a path.
const MAX_REDIRECTS: usize = 5;

pub(crate) struct Remote {
    url: String,
    headers: BTreeMap<String, String>,
    tokens: Tokens,
}

impl Remote {
    pub fn new(url: String, headers: BTreeMap<String, String>, dirs: &Dirs) -> Self {
        Self { tokens: Tokens::of(dirs, &url), url, headers }
    }

    pub fn has_own_token(&self) -> bool {
        self.headers.keys().any(|name| name.eq_ignore_ascii_case("authorization"))
    }

    pub async fn connect(&self, lifecycle: ClientLifecycleMode) -> Result<Client, Failure> {
        let client = client(&self.url)?;
        let config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str()).custom_headers(self.headers()?);
        if !self.has_own_token()
            && let Some(manager) = self.tokens.restore().await?
        {
            return handshake(Transport::with_client(AuthClient::new(client, manager), config), lifecycle).await;
        }
        handshake(Transport::with_client(client, config), lifecycle).await
    }

    fn headers(&self) -> Result<HashMap<HeaderName, HeaderValue>, Failure> {
        let header = |(name, value): (&String, &String)| {
            let invalid = || Failure::CannotStart(one_line(&format!("the header `{name}` is not valid in HTTP")));
            let mut value = HeaderValue::from_str(value.trim()).map_err(|_| invalid())?;
            value.set_sensitive(true);
            Ok((name.parse().map_err(|_| invalid())?, value))
        };
        self.headers.iter().map(header).collect()
    }
}

pub(crate) fn client(url: &str) -> Result<reqwest::Client, Failure> {
    let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or_else(|| Failure::CannotStart("its `url` must start with http:// or https://".into()))?;
    // The headers hold keys, which are for this server alone.
    let origin = url.origin();
    let redirects = Policy::custom(move |attempt| match attempt.url().origin() == origin {
        true if attempt.previous().len() <= MAX_REDIRECTS => attempt.follow(),
        true => attempt.error("it redirects without end"),
        false => attempt.error("it redirects to another site; put that address in its `url`"),
    });
    let client = signoff_http::builder(&url).redirect(redirects).build();
    client.map_err(|error| Failure::CannotStart(signoff_http::cause(&error)))
}
