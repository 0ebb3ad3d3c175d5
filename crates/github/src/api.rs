//! Bounded requests to one repository's REST API.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::header::{ACCEPT, HeaderMap, LINK};
use reqwest::{Client, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use signoff_protocol::first_line;
use url::Url;

use crate::hosts::Hosts;
use crate::{Error, Repository};

/// GitHub itself gives up on a request after 10 seconds.
const DEADLINE: Duration = Duration::from_secs(20);
/// A full page of the longest comments is about 7 MB.
const MAX_BODY_BYTES: usize = 8_000_000;
/// 1,000 comments or files are more than any prompt holds.
const MAX_PAGES: usize = 10;
const MAX_MESSAGE_CHARS: usize = 200;
const JSON: &str = "application/vnd.github+json";

pub(crate) struct Api {
    client: Client,
    /// Ends in `repos/OWNER/NAME/`.
    base: Url,
    token: Option<String>,
}

pub(crate) struct Pages<T> {
    pub items: Vec<T>,
    pub has_more: bool,
}

impl Api {
    pub async fn connect(hosts: &Hosts, repository: &Repository) -> Result<Self, Error> {
        let address = hosts.api_url(&repository.host);
        let base = Url::parse(&format!("{address}/repos/{}/", repository.path)).ok();
        let base = base.filter(|base| base.scheme().starts_with("http")).ok_or(Error::BadAddress(address))?;
        let client = signoff_http::builder(&base).timeout(DEADLINE).build()?;
        Ok(Self { client, base, token: hosts.token(&repository.host).await })
    }

    pub async fn object<T: DeserializeOwned>(&self, path: &str) -> Result<T, Error> {
        Ok(serde_json::from_slice(&self.get(&format!("{}{path}", self.base), JSON).await?.1)?)
    }

    pub async fn diff(&self, path: &str) -> Result<String, Error> {
        let (_, body) = self.get(&format!("{}{path}", self.base), "application/vnd.github.diff").await?;
        Ok(String::from_utf8_lossy(&body).into_owned())
    }

    pub async fn pages<T: DeserializeOwned>(&self, path: &str) -> Result<Pages<T>, Error> {
        let mut items = Vec::new();
        let mut next = Some(format!("{}{path}?per_page=100", self.base));
        for _ in 0..MAX_PAGES {
            let Some(url) = next.take() else { break };
            let (headers, body) = self.get(&url, JSON).await?;
            items.extend(serde_json::from_slice::<Vec<T>>(&body)?);
            // The token goes with each request, so a link to another server is not followed.
            next = next_page(&headers).filter(|url| url.origin() == self.base.origin()).map(String::from);
        }
        Ok(Pages { items, has_more: next.is_some() })
    }

    async fn get(&self, url: &str, accept: &str) -> Result<(HeaderMap, Vec<u8>), Error> {
        let mut request = self.client.get(url).header(ACCEPT, accept).header("x-github-api-version", "2022-11-28");
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        let mut response = request.send().await?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_BODY_BYTES {
                return Err(Error::TooLarge);
            }
        }
        if !response.status().is_success() {
            return Err(self.refusal(response.status(), response.headers(), &body));
        }
        Ok((std::mem::take(response.headers_mut()), body))
    }

    fn refusal(&self, status: StatusCode, headers: &HeaderMap, body: &[u8]) -> Error {
        let body: Value = serde_json::from_slice(body).unwrap_or_default();
        let message = body["message"].as_str().or(status.canonical_reason()).unwrap_or_default();
        let has_token = self.token.is_some();
        let wait = seconds_to_wait(headers);
        match status.as_u16() {
            status @ (403 | 429) if status == 429 || wait.is_some() || message.contains("rate limit") => {
                Error::RateLimit { minutes: wait.unwrap_or_default().div_ceil(60).max(1), has_token }
            }
            status @ (401 | 404) if !has_token => Error::NoToken(status),
            401 => Error::BadToken,
            404 => Error::NotFound,
            406 => Error::TooLarge,
            status => Error::Status { status, message: first_line(message, MAX_MESSAGE_CHARS) },
        }
    }
}

fn seconds_to_wait(headers: &HeaderMap) -> Option<u64> {
    let number = |name: &str| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let until_reset = || number("x-ratelimit-reset").unwrap_or_default().saturating_sub(now);
    number("retry-after").or_else(|| (number("x-ratelimit-remaining") == Some(0)).then(until_reset))
}

fn next_page(headers: &HeaderMap) -> Option<Url> {
    let link = headers.get(LINK)?.to_str().ok()?.split('<').find(|link| link.contains("rel=\"next\""))?;
    Url::parse(link.split_once('>')?.0).ok()
}
