//! One provider's server: its addresses, its credentials, and what its refusals mean.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION};
use reqwest::{Client, Response, redirect};
use serde_json::Value;
use signoff_config::{Dialect, Provider};
use signoff_protocol::ErrorCode;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use crate::fault::Fault;
use crate::{SetupError, retry};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// A launch may wait this long for a list of models.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(5);
/// As in the vendors' own clients.
const IDLE_TIMEOUT: Duration = Duration::from_secs(300);
/// A local server may send nothing while it loads a model and reads a long prompt.
const LOCAL_IDLE_TIMEOUT: Duration = Duration::from_secs(1800);
/// For bodies that are read whole. The longest list of models is about a megabyte.
const MAX_BODY_BYTES: usize = 16 << 20;

pub(crate) struct Endpoint {
    pub provider: Provider,
    base: Url,
    headers: HeaderMap,
    client: OnceCell<Client>,
    has_answered: AtomicBool,
}

impl Endpoint {
    pub fn new(provider: &Provider) -> Result<Self, SetupError> {
        let name = || provider.name.clone();
        let variable = || provider.api_key_env.clone().unwrap_or_default();
        let mut base = Url::parse(&provider.base_url).map_err(|_| SetupError::BadUrl { provider: name() })?;
        // These two put the version in their routes, but other tools' settings for them include it.
        if matches!(provider.dialect, Dialect::Anthropic | Dialect::Ollama) {
            base = without_version(&base);
        }
        let mut headers = HeaderMap::new();
        if provider.dialect == Dialect::Anthropic {
            headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
        }
        match provider.api_key.as_ref().map(|key| key.expose()) {
            Some(key) => {
                let bad_key = || SetupError::BadKey { provider: name(), variable: variable() };
                headers.insert(AUTHORIZATION, secret(&format!("Bearer {key}")).ok_or_else(bad_key)?);
                // Some gateways read only this header.
                if provider.dialect == Dialect::Anthropic && variable() != "ANTHROPIC_AUTH_TOKEN" {
                    headers.insert("x-api-key", secret(key).ok_or_else(bad_key)?);
                }
            }
            None if provider.needs_key => {
                return Err(SetupError::MissingKey { provider: name(), variable: variable() });
            }
            None => {}
        }
        Ok(Self { provider: provider.clone(), base, headers, client: OnceCell::new(), has_answered: false.into() })
    }

    pub fn url(&self, route: &str) -> Url {
        join(self.base.clone(), route)
    }

    /// A route outside `/v1`.
    pub fn url_beside(&self, route: &str) -> Url {
        join(without_version(&self.base), route)
    }

    pub fn is_local(&self) -> bool {
        signoff_http::is_loopback(&self.base)
    }

    pub fn idle_timeout(&self) -> Duration {
        let is_own_hardware = self.is_local() || self.provider.dialect == Dialect::Ollama;
        self.provider.idle_timeout.unwrap_or(if is_own_hardware { LOCAL_IDLE_TIMEOUT } else { IDLE_TIMEOUT })
    }

    /// A response with a successful status, whose body is still to be read.
    pub async fn open(&self, route: &str, body: Bytes) -> Result<Response, Fault> {
        let patience = self.idle_timeout();
        timeout(patience, self.send(self.url(route), Some(body))).await.unwrap_or(Err(Fault::stalled(patience)))
    }

    pub async fn look_up(&self, url: Url, question: Option<Value>) -> Result<Value, Fault> {
        let exchange = async {
            let response = self.send(url, question.map(|question| question.to_string().into())).await?;
            serde_json::from_slice(&read_whole(response).await).map_err(|_| self.not_an_api())
        };
        timeout(LOOK_UP_TIMEOUT, exchange).await.unwrap_or_else(|_| Err(self.unreachable("no answer in time")))
    }

    async fn send(&self, url: Url, body: Option<Bytes>) -> Result<Response, Fault> {
        // A redirect would carry `x-api-key` to another host.
        let builder = || signoff_http::builder(&self.base).redirect(redirect::Policy::none());
        let client = self.client.get_or_try_init(|| async { builder().connect_timeout(CONNECT_TIMEOUT).build() });
        let client = client.await.map_err(|error| self.failed_to_send(&error))?;
        let request = match body {
            Some(body) => client.post(url).header(CONTENT_TYPE, "application/json").body(body),
            None => client.get(url),
        };
        let response = request.headers(self.headers.clone()).send().await.map_err(|e| self.failed_to_send(&e))?;
        self.has_answered.store(true, Relaxed);
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if let Some(target) = response.headers().get(LOCATION).and_then(|target| target.to_str().ok()) {
            return Err(Fault::new(ErrorCode::Provider, format!("redirects to {target}")).fix(self.check_address()));
        }
        let (verdict, wait) = (retry::verdict(response.headers()), retry::wait_asked(response.headers()));
        let mut fault = Fault::reported(Some(status), &String::from_utf8_lossy(&read_whole(response).await));
        fault.is_transient = verdict.unwrap_or(fault.is_transient) && fault.code != ErrorCode::Billing;
        fault.wait = wait.or(fault.wait);
        if status == 404 && fault.code == ErrorCode::Provider {
            fault = fault.fix(self.check_address());
        }
        Err(fault)
    }

    fn failed_to_send(&self, error: &reqwest::Error) -> Fault {
        let cause = signoff_http::cause(error);
        if cause.to_lowercase().contains("certificate") {
            return self.unreachable(&cause).fix("set SSL_CERT_FILE to a file with the certificates to trust");
        }
        // Waiting does not start a local server, but one that was there may be restarting.
        let was_never_there = error.is_connect() && self.is_local() && !self.has_answered.load(Relaxed);
        Fault { is_transient: !was_never_there && !error.is_builder(), ..self.unreachable(&cause) }
    }

    fn unreachable(&self, cause: &str) -> Fault {
        let first = match self.provider.dialect {
            Dialect::Ollama if self.is_local() => "start it with `ollama serve`",
            _ if self.is_local() => "start the server",
            _ => "check the network and HTTPS_PROXY",
        };
        let fix = format!("{first}, or set provider.{}.base_url", self.provider.name);
        Fault::new(ErrorCode::Connection, format!("cannot be reached at {}: {cause}", self.address())).fix(fix)
    }

    pub fn not_an_api(&self) -> Fault {
        Fault::new(ErrorCode::Provider, "did not answer as a model server does").fix(self.check_address())
    }

    fn check_address(&self) -> String {
        let Provider { name, dialect, .. } = &self.provider;
        let lacks_version = matches!(dialect, Dialect::Chat | Dialect::Responses) && self.base.path() == "/";
        let hint = if lacks_version { ", which usually ends in /v1" } else { "" };
        format!("check that {} speaks the `{dialect}` dialect, or set provider.{name}.base_url{hint}", self.address())
    }

    /// Without the parts that may hold credentials.
    fn address(&self) -> String {
        format!("{}{}", self.base.origin().ascii_serialization(), self.base.path().trim_end_matches('/'))
    }

    /// One line that says what went wrong with `subject`, and what to do.
    pub fn explain(&self, subject: &str, fault: &Fault) -> String {
        let Provider { name, api_key_env, dialect, .. } = &self.provider;
        let fix = fault.fix.clone().or_else(|| match fault.code {
            ErrorCode::Authentication => Some(match api_key_env {
                Some(variable) => format!("set {variable} to a valid key"),
                None => format!("set provider.{name}.api_key_env to the variable that holds the key"),
            }),
            ErrorCode::Billing => Some("add credit or raise the spending limit, then continue".into()),
            ErrorCode::ModelNotFound if *dialect == Dialect::Ollama => {
                Some("get it with `ollama pull`, or choose one from `signoff models`".into())
            }
            ErrorCode::ModelNotFound => Some("choose one from `signoff models`".into()),
            ErrorCode::ContextOverflow => Some("send less, or use a model with a larger window".into()),
            _ => None,
        });
        format!("{subject} {}{}", fault.problem, fix.map(|fix| format!("; {fix}")).unwrap_or_default())
    }
}

fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}

fn without_version(base: &Url) -> Url {
    let mut url = base.clone();
    url.set_path(base.path().trim_end_matches("/v1"));
    url
}

/// Unlike `Url::join`, it keeps the query, where some gateways want a version.
fn join(mut url: Url, route: &str) -> Url {
    url.set_path(&format!("{}/{route}", url.path().trim_end_matches('/')));
    url
}

/// As much of the body as arrives, within the limit.
async fn read_whole(mut response: Response) -> Vec<u8> {
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    body
}
