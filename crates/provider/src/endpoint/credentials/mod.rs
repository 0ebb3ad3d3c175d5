//! How a request proves who sends it: with a fixed key, a token that expires, or a signature.
//!
//! A cloud is not signed in to before the first request needs it.

mod aws;
mod command;
mod entra;
mod google;

use std::sync::Arc;
use std::time::{Duration, SystemTime};

pub(crate) use aws::profile_region;
pub(crate) use google::project_of_credentials;
use parking_lot::Mutex;
use reqwest::header::HeaderValue;
use reqwest::{Client, Request, redirect};
use signoff_config::{ApiKey, Cloud, Dialect, Provider, Settings};
use signoff_protocol::ErrorCode;
use url::Url;

use crate::SetupError;
use crate::fault::Fault;

/// For one exchange with a service that issues tokens, or one run of a cloud's own program.
const SIGN_IN_TIMEOUT: Duration = Duration::from_secs(60);
/// A metadata service is on the machine's own link, so one that has not answered by now is not there.
const METADATA_CONNECT_TIMEOUT: Duration = Duration::from_secs(1);
/// A token is replaced this long before its end, so that none runs out on the way.
const MARGIN: Duration = Duration::from_secs(60);

/// A session looks its models up again and again, and each look must not cost a sign-in.
static IN_USE: Mutex<Vec<(Provider, Arc<Issuer>)>> = Mutex::new(Vec::new());

pub(crate) enum Credentials {
    None,
    Key(ApiKey),
    Issued(Arc<Issuer>),
}

/// Fetches what expires, and keeps it for as long as it is good.
pub(crate) struct Issuer {
    source: Source,
    /// Held during a fetch, so that requests side by side share one.
    current: tokio::sync::Mutex<Option<Arc<Grant>>>,
    /// Every secret so far, since one that was replaced may still be good.
    issued: Mutex<Vec<ApiKey>>,
}

enum Source {
    Command(command::Command),
    Aws(aws::Chain),
    Google(google::Chain),
    Entra(entra::Chain),
}

pub(crate) struct Grant {
    proof: Proof,
    /// `None`: until it is refused.
    good_until: Option<SystemTime>,
}

enum Proof {
    Token(ApiKey),
    Signature(aws::Signer),
}

impl Grant {
    /// A token that its issuer takes for `lifetime`.
    fn token(token: &str, lifetime: Duration) -> Self {
        let good_until = SystemTime::now().checked_add(lifetime.saturating_sub(MARGIN));
        Self { proof: Proof::Token(ApiKey::new(token)), good_until }
    }
}

impl Credentials {
    pub fn of(provider: &Provider, settings: &Settings) -> Result<Self, SetupError> {
        let (name, variable) = (provider.name.clone(), provider.api_key_env.clone().unwrap_or_default());
        let source = match (&provider.key_command, &provider.api_key, provider.cloud) {
            (Some(command), ..) => Source::Command(command::Command::new(command, settings)),
            (_, Some(key), _) if secret(key.expose()).is_some() => return Ok(Self::Key(key.clone())),
            (_, Some(_), _) => return Err(SetupError::BadKey { provider: name, variable }),
            _ if provider.headers.hold_credentials() => return Ok(Self::None),
            _ if provider.needs_key => return Err(SetupError::MissingKey { provider: name, variable }),
            (.., Some(Cloud::Bedrock)) => Source::Aws(aws::Chain::new(provider, settings)),
            (.., Some(Cloud::Vertex)) => Source::Google(google::Chain::new(settings)),
            (.., Some(Cloud::Azure)) => Source::Entra(entra::Chain::new(provider, settings)),
            (.., None) => return Ok(Self::None),
        };
        let mut in_use = IN_USE.lock();
        if let Some((_, issuer)) = in_use.iter().find(|(known, _)| known == provider) {
            return Ok(Self::Issued(Arc::clone(issuer)));
        }
        let issuer = Arc::new(Issuer { source, current: Default::default(), issued: Mutex::default() });
        in_use.push((provider.clone(), Arc::clone(&issuer)));
        Ok(Self::Issued(issuer))
    }

    /// Adds the proof to `request`, and returns it if it is of a kind that can be renewed.
    pub async fn authorize(&self, provider: &Provider, request: &mut Request) -> Result<Option<Arc<Grant>>, Fault> {
        match self {
            Self::None => Ok(None),
            Self::Key(key) => {
                let is_token =
                    provider.api_key_env.as_ref().is_some_and(|name| TOKEN_VARIABLES.contains(&name.as_str()));
                present(key, key_headers(provider, is_token), request).map(|()| None)
            }
            Self::Issued(issuer) => {
                let grant = issuer.grant().await?;
                match &grant.proof {
                    Proof::Token(token) => present(token, key_headers(provider, provider.cloud.is_some()), request)?,
                    Proof::Signature(signer) => signer.sign(request).await?,
                }
                Ok(Some(grant))
            }
        }
    }

    /// Gets a command's key ahead of a request, unless the last one is still good.
    pub async fn run_command(&self) -> Result<(), Fault> {
        match self {
            Self::Issued(issuer) if matches!(issuer.source, Source::Command(_)) => issuer.grant().await.map(drop),
            _ => Ok(()),
        }
    }

    /// Makes the next request fetch anew, unless another has already done so.
    pub async fn withdraw(&self, refused: &Arc<Grant>) {
        if let Self::Issued(issuer) = self {
            issuer.current.lock().await.take_if(|current| Arc::ptr_eq(current, refused));
        }
    }

    /// The secrets that were fetched, of which the settings know nothing.
    pub fn issued(&self) -> Vec<ApiKey> {
        match self {
            Self::Issued(issuer) => issuer.issued.lock().clone(),
            Self::None | Self::Key(_) => Vec::new(),
        }
    }

    /// What to do when the service refuses them, unless that is to set a variable.
    pub fn remedy(&self) -> Option<&'static str> {
        let Self::Issued(issuer) = self else { return None };
        Some(match issuer.source {
            Source::Command(_) => "check that the provider's api_key_command prints a valid key",
            Source::Aws(_) => {
                "check that your AWS credentials are current and allow bedrock:InvokeModelWithResponseStream on this model"
            }
            Source::Google(_) => "check that your Google account has the role roles/aiplatform.user in this project",
            Source::Entra(_) => {
                "check that your Azure identity has a role such as Cognitive Services User on this resource"
            }
        })
    }
}

impl Issuer {
    async fn grant(&self) -> Result<Arc<Grant>, Fault> {
        let mut current = self.current.lock().await;
        let is_good = |grant: &&Arc<Grant>| grant.good_until.is_none_or(|end| SystemTime::now() < end);
        if let Some(grant) = current.as_ref().filter(is_good) {
            return Ok(Arc::clone(grant));
        }
        // Boxed, since these futures are large and every request's would otherwise have room for them.
        let grant = match &self.source {
            Source::Command(command) => Box::pin(command.fetch()).await?,
            Source::Aws(chain) => Box::pin(chain.fetch()).await?,
            Source::Google(chain) => Box::pin(chain.fetch()).await?,
            Source::Entra(chain) => Box::pin(chain.fetch()).await?,
        };
        let secrets = match &grant.proof {
            Proof::Token(token) => vec![token.clone()],
            Proof::Signature(signer) => signer.secrets(),
        };
        let mut issued = self.issued.lock();
        issued.retain(|known| !secrets.contains(known));
        issued.extend(secrets);
        Ok(Arc::clone(current.insert(Arc::new(grant))))
    }
}

/// These hold a token for `Authorization`, where their siblings hold a key.
const TOKEN_VARIABLES: [&str; 2] = ["ANTHROPIC_AUTH_TOKEN", "AZURE_OPENAI_AD_TOKEN"];

/// The headers that a service reads its key from.
fn key_headers(provider: &Provider, is_token: bool) -> &'static [&'static str] {
    match (provider.cloud, provider.dialect) {
        _ if is_token => &["authorization"],
        (Some(Cloud::Azure), Dialect::Anthropic) => &["api-key", "x-api-key"],
        (Some(Cloud::Azure), _) => &["api-key"],
        // Some gateways read only the second.
        (None, Dialect::Anthropic) => &["authorization", "x-api-key"],
        (None, Dialect::Gemini) => &["x-goog-api-key"],
        _ => &["authorization"],
    }
}

fn present(key: &ApiKey, names: &[&'static str], request: &mut Request) -> Result<(), Fault> {
    for &name in names {
        let scheme = if name == "authorization" { "Bearer " } else { "" };
        let value = secret(&format!("{scheme}{}", key.expose()));
        let value = value.ok_or_else(|| cannot_sign_in("the key holds characters that no key has"))?;
        // A header of the user's own wins.
        request.headers_mut().entry(name).or_insert(value);
    }
    Ok(())
}

pub(crate) fn secret(text: &str) -> Option<HeaderValue> {
    let mut value = HeaderValue::from_str(text).ok().filter(|_| text.is_ascii())?;
    value.set_sensitive(true);
    Some(value)
}

fn cannot_sign_in(why: impl std::fmt::Display) -> Fault {
    Fault::new(ErrorCode::Authentication, format!("cannot sign in: {why}"))
}

/// A client for a service that issues tokens. Only metadata services speak plain HTTP, and no proxy can reach those.
fn sign_in_client(url: &Url) -> reqwest::Result<Client> {
    let builder = signoff_http::builder(url).redirect(redirect::Policy::none()).timeout(SIGN_IN_TIMEOUT);
    if url.scheme() == "http" { builder.no_proxy().connect_timeout(METADATA_CONNECT_TIMEOUT) } else { builder }.build()
}
