//! One provider's server: its addresses, its credentials, and what its refusals mean.

pub(crate) mod cloud;
mod credentials;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue, LOCATION};
use reqwest::{Client, Response, StatusCode, redirect};
use serde_json::{Value, json};
use signoff_config::{ApiKey, Cloud, Dialect, Provider, Settings};
use signoff_protocol::ErrorCode;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use url::Url;

use self::cloud::bedrock;
use self::credentials::{Credentials, secret};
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
    credentials: Credentials,
    client: OnceCell<Client>,
    has_answered: AtomicBool,
    /// Some of Bedrock's models take tools only where their reply comes whole.
    cannot_stream: AtomicBool,
}

impl Endpoint {
    /// For the model `id`, or for no model in particular if that is empty. It asks no server.
    pub async fn new(provider: &Provider, id: &str, settings: &Settings) -> Result<Self, SetupError> {
        let provider = cloud::settle(provider.clone(), id, settings).await?;
        let bad_url = || SetupError::BadUrl { provider: provider.name.clone() };
        let mut base = Url::parse(&provider.base_url).map_err(|_| bad_url())?;
        match provider.dialect {
            // These two put the version in their routes, but other tools' settings for them include it.
            Dialect::Anthropic | Dialect::Ollama => base = without_version(&base),
            Dialect::Gemini if base.path() == "/" => base.set_path("v1beta"),
            _ => {}
        }
        Ok(Self {
            headers: headers(&provider)?,
            credentials: Credentials::of(&provider, settings)?,
            provider,
            base,
            client: OnceCell::new(),
            has_answered: false.into(),
            cannot_stream: false.into(),
        })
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

    pub fn is_on_own_hardware(&self) -> bool {
        self.is_local() || self.provider.dialect == Dialect::Ollama
    }

    pub fn idle_timeout(&self) -> Duration {
        self.provider.idle_timeout.unwrap_or(if self.is_on_own_hardware() { LOCAL_IDLE_TIMEOUT } else { IDLE_TIMEOUT })
    }

    pub async fn fetch_key(&self) -> Result<(), Fault> {
        self.credentials.run_command().await
    }

    /// The secrets that were fetched for it, of which the settings know nothing.
    pub fn issued_keys(&self) -> Vec<ApiKey> {
        self.credentials.issued()
    }

    /// Sends a request in the provider's dialect to the model `id`. The response's body is still to be read.
    pub async fn ask(&self, id: &str, body: Bytes) -> Result<Response, Fault> {
        let (route, body) = (cloud::route(&self.provider, id), cloud::adapt(&self.provider, body));
        if !self.cannot_stream.load(Relaxed) {
            match self.open(&route, body.clone()).await {
                Err(fault) if self.provider.dialect == Dialect::Converse && bedrock::refuses_to_stream(&fault) => {
                    self.cannot_stream.store(true, Relaxed);
                }
                answer => return answer,
            }
        }
        self.open(route.trim_end_matches("-stream"), body).await
    }

    /// The same for a request whose reply is not streamed.
    pub async fn ask_whole(&self, id: &str, body: Bytes) -> Result<Value, Fault> {
        let route = cloud::route(&self.provider, id);
        // Gemini says in its route whether to stream.
        let route = route
            .split_once(":streamGenerateContent")
            .map_or(route.clone(), |(model, _)| format!("{model}:generateContent"));
        let (response, patience) = (self.open(&route, body).await?, self.idle_timeout());
        let bytes = timeout(patience, read_whole(response)).await.map_err(|_| Fault::stalled(patience))?;
        let reply: Value = serde_json::from_slice(&bytes).map_err(|_| self.not_an_api())?;
        if reply["error"].is_null() { Ok(reply) } else { Err(Fault::reported(None, &reply.to_string())) }
    }

    /// Sends a request without messages, for which nothing is charged. A cloud gets as far as refusing that only if it
    /// takes the credentials and has the model.
    pub async fn knock(&self, id: &str) -> Result<(), Fault> {
        let is_in_the_route = matches!(self.provider.dialect, Dialect::Gemini | Dialect::Converse);
        let body = if is_in_the_route { json!({}) } else { json!({"model": id}) };
        let body = cloud::adapt(&self.provider, body.to_string().into());
        let url = self.url(&cloud::route(&self.provider, id));
        let response = self.exchange(url, Some(body), self.idle_timeout()).await?;
        let is_invalid = response.status() == StatusCode::BAD_REQUEST;
        match self.accepted(response).await {
            Err(fault) if is_invalid && fault.code == ErrorCode::Provider => Ok(()),
            answer => answer.map(drop),
        }
    }

    /// A response with a successful status, whose body is still to be read.
    async fn open(&self, route: &str, body: Bytes) -> Result<Response, Fault> {
        self.accepted(self.exchange(self.url(route), Some(body), self.idle_timeout()).await?).await
    }

    pub async fn look_up(&self, url: Url, question: Option<Value>) -> Result<Value, Fault> {
        let late = || self.unreachable("no answer in time");
        let response = self.exchange(url, question.map(|question| question.to_string().into()), LOOK_UP_TIMEOUT).await;
        let response =
            response.map_err(|fault| if fault == Fault::stalled(LOOK_UP_TIMEOUT) { late() } else { fault })?;
        let read = async {
            serde_json::from_slice(&read_whole(self.accepted(response).await?).await).map_err(|_| self.not_an_api())
        };
        timeout(LOOK_UP_TIMEOUT, read).await.unwrap_or_else(|_| Err(late()))
    }

    /// The server's answer, whatever its status. `patience` does not cover signing in, which has a limit of its own.
    async fn exchange(&self, url: Url, body: Option<Bytes>, patience: Duration) -> Result<Response, Fault> {
        // A redirect would carry `x-api-key` to another host.
        let builder = || signoff_http::builder(&self.base).redirect(redirect::Policy::none());
        let client = self.client.get_or_try_init(|| async { builder().connect_timeout(CONNECT_TIMEOUT).build() });
        let client = client.await.map_err(|error| self.failed_to_send(&error))?;
        let mut may_renew = true;
        loop {
            let request = match body.clone() {
                Some(body) => client.post(url.clone()).header(CONTENT_TYPE, "application/json").body(body),
                None => client.get(url.clone()),
            };
            let mut request = request.build().map_err(|error| self.failed_to_send(&error))?;
            // `build` turns a login in the address into `Authorization`, which a key replaces.
            let login = request.headers_mut().remove(AUTHORIZATION);
            request.headers_mut().extend(self.headers.clone());
            let grant = self.credentials.authorize(&self.provider, &mut request).await?;
            if let Some(login) = login {
                request.headers_mut().entry(AUTHORIZATION).or_insert(login);
            }
            let sent = Instant::now();
            let response = timeout(patience, client.execute(request)).await.map_err(|_| Fault::stalled(patience))?;
            let response = response.map_err(|error| self.failed_to_send(&error))?;
            // The rest of an address may hold a token.
            tracing::debug!(
                provider = self.provider.name,
                host = url.host_str(),
                bytes_sent = body.as_ref().map(Bytes::len),
                status = response.status().as_u16(),
                waited = ?sent.elapsed(),
                "response"
            );
            self.has_answered.store(true, Relaxed);
            // AWS, and some gateways, answer 403 to credentials that have run out.
            let is_refused = matches!(response.status(), StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN);
            let Some(refused) = grant.filter(|_| is_refused) else { return Ok(response) };
            self.credentials.withdraw(&refused).await;
            if !std::mem::take(&mut may_renew) {
                return Ok(response);
            }
        }
    }

    async fn accepted(&self, response: Response) -> Result<Response, Fault> {
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        if let Some(target) = response.headers().get(LOCATION).and_then(|target| target.to_str().ok()) {
            return Err(Fault::new(ErrorCode::Provider, format!("redirects to {target}")).fix(self.check_address()));
        }
        let (verdict, wait) = (retry::verdict(response.headers()), retry::wait_asked(response.headers()));
        let body = timeout(self.idle_timeout(), read_whole(response)).await.unwrap_or_default();
        let mut fault = Fault::reported(Some(status), &String::from_utf8_lossy(&body));
        if self.provider.cloud == Some(Cloud::Bedrock) {
            fault = bedrock::interpret(&self.provider, fault);
        } else if fault.raw.contains("DeploymentNotFound") {
            fault.code = ErrorCode::ModelNotFound;
        }
        let is_hopeless = matches!(fault.code, ErrorCode::Billing | ErrorCode::ContextOverflow);
        fault.is_transient = verdict.unwrap_or(fault.is_transient) && !is_hopeless;
        fault.wait = wait.or(fault.wait);
        if status == 404 && fault.code == ErrorCode::Provider {
            fault = fault.fix(self.check_address());
        }
        Err(fault)
    }

    fn failed_to_send(&self, error: &reqwest::Error) -> Fault {
        let cause = signoff_http::cause(error);
        tracing::warn!(provider = self.provider.name, host = self.base.host_str(), cause, "request not sent");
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
            _ => "check the network, HTTPS_PROXY and ALL_PROXY",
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
        let Provider { name, api_key_env, dialect, cloud, .. } = &self.provider;
        let fix = fault.fix.clone().or_else(|| match fault.code {
            ErrorCode::Authentication => Some(match (self.credentials.remedy(), api_key_env) {
                (Some(remedy), _) => remedy.into(),
                _ if self.provider.headers.hold_credentials() => format!("check the headers of provider.{name}"),
                (None, Some(variable)) => format!("set {variable} to a valid key"),
                (None, None) => format!("set provider.{name}.api_key_env to the variable that holds the key"),
            }),
            ErrorCode::Billing => Some("add credit or raise the spending limit, then continue".into()),
            ErrorCode::ModelNotFound if *dialect == Dialect::Ollama => {
                Some("get it with `ollama pull`, or choose one from `signoff models`".into())
            }
            ErrorCode::ModelNotFound if *cloud == Some(Cloud::Azure) => {
                Some(format!("write {name}/DEPLOYMENT, with the name that you gave the deployment"))
            }
            ErrorCode::ModelNotFound if *cloud == Some(Cloud::Vertex) => {
                Some("check its name, that it is enabled in Model Garden, and that your region has it".into())
            }
            ErrorCode::ModelNotFound => Some("choose one from `signoff models`".into()),
            ErrorCode::ContextOverflow => Some("send less, or use a model with a larger window".into()),
            _ => None,
        });
        format!("{subject} {}{}", fault.problem, fix.map(|fix| format!("; {fix}")).unwrap_or_default())
    }
}

/// The dialect's, and over them the user's.
fn headers(provider: &Provider) -> Result<HeaderMap, SetupError> {
    if let Some(problem) = &provider.headers.problem {
        return Err(SetupError::BadSetting(problem.clone()));
    }
    let mut headers = HeaderMap::new();
    if provider.dialect == Dialect::Anthropic && matches!(provider.cloud, None | Some(Cloud::Azure)) {
        headers.insert("anthropic-version", HeaderValue::from_static("2023-06-01"));
    }
    for (name, value) in &provider.headers.values {
        let invalid = || SetupError::BadSetting(format!("provider.{}.headers.{name} cannot be sent", provider.name));
        let name = HeaderName::try_from(name.as_str()).map_err(|_| invalid())?;
        headers.insert(name, secret(value.expose()).ok_or_else(invalid)?);
    }
    Ok(headers)
}

fn without_version(base: &Url) -> Url {
    let mut url = base.clone();
    url.set_path(base.path().trim_end_matches("/v1"));
    url
}

/// Unlike `Url::join`, it keeps the query, where some gateways want a version.
fn join(mut url: Url, route: &str) -> Url {
    let (path, query) = route.split_once('?').unwrap_or((route, ""));
    url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(url::form_urlencoded::parse(query.as_bytes()));
    }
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
