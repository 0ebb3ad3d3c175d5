//! Google's application default credentials: a file, or else the machine's own service account.
//!
//! `gcp_auth` only signs. Its own requests go round every proxy, and keep the reason for a refusal to themselves.

use std::io;
use std::path::PathBuf;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use gcp_auth::CustomServiceAccount;
use reqwest::{Client, RequestBuilder};
use serde_json::{Value, json};
use signoff_config::Settings;
use signoff_process::Program;
use url::Url;

use super::command::printed_key;
use super::{Grant, SIGN_IN_TIMEOUT, cannot_sign_in, sign_in_client};
use crate::fault::Fault;
use crate::json::text;

const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";
/// The longest that Google allows an assertion.
const ASSERTION_SECONDS: u64 = 3600;
/// `gcloud` does not say how long its token lasts.
const GCLOUD_LIFETIME: Duration = Duration::from_secs(600);
const LOG_IN: &str = "run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS";

pub(super) struct Chain {
    file: PathBuf,
    /// A file that the user named must be there.
    is_named: bool,
    /// `None` if the user turned this step off.
    metadata_host: Option<String>,
}

impl Chain {
    pub fn new(settings: &Settings) -> Self {
        let Settings { env, dirs, .. } = settings;
        let named = env.get("GOOGLE_APPLICATION_CREDENTIALS").map(PathBuf::from);
        let gcloud = env.get("CLOUDSDK_CONFIG").map_or_else(|| dirs.home.join(".config/gcloud"), PathBuf::from);
        let is_off = env.get("NO_GCE_CHECK").is_some_and(|value| value.eq_ignore_ascii_case("true"));
        Self {
            is_named: named.is_some(),
            file: named.unwrap_or_else(|| gcloud.join("application_default_credentials.json")),
            metadata_host: (!is_off).then(|| env.get("GCE_METADATA_HOST").unwrap_or("metadata.google.internal").into()),
        }
    }

    pub async fn fetch(&self) -> Result<Grant, Fault> {
        let grant = match self.read().await {
            Ok(Some(account)) => from_file(&account).await,
            Ok(None) => self.ask_the_machine().await,
            Err(problem) => Err(cannot_sign_in(problem)),
        };
        grant.map_err(|fault| if fault.is_transient { fault } else { fault.fix(LOG_IN) })
    }

    async fn read(&self) -> Result<Option<Value>, String> {
        let file = self.file.display();
        match tokio::fs::read(&self.file).await {
            Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| format!("{file} is not JSON")),
            Err(error) if error.kind() == io::ErrorKind::NotFound && !self.is_named => Ok(None),
            Err(error) => Err(format!("cannot read {file}: {error}")),
        }
    }

    async fn ask_the_machine(&self) -> Result<Grant, Fault> {
        let none = || cannot_sign_in("no Google credentials were found");
        let host = self.metadata_host.as_ref().ok_or_else(none)?;
        let url = format!("http://{host}/computeMetadata/v1/instance/service-accounts/default/token");
        exchange(&url, |client, url| client.get(url).header("metadata-flavor", "Google")).await.map_err(|_| none())
    }
}

/// The project that the credentials' file names, if there is one.
pub(crate) async fn project_of_credentials(settings: &Settings) -> Option<String> {
    let account = Chain::new(settings).read().await.ok()??;
    account["project_id"].as_str().or(account["quota_project_id"].as_str()).map(str::to_owned)
}

async fn from_file(account: &Value) -> Result<Grant, Fault> {
    let url = account["token_uri"].as_str().unwrap_or(TOKEN_URL);
    let form = match text(&account["type"]) {
        "service_account" => {
            json!({"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": assertion(account, url)?})
        }
        "authorized_user" => json!({
            "grant_type": "refresh_token",
            "client_id": text(&account["client_id"]),
            "client_secret": text(&account["client_secret"]),
            "refresh_token": text(&account["refresh_token"]),
        }),
        "" => return Err(cannot_sign_in("the credentials' file has no `type`")),
        // Federation and impersonation come in many kinds, and Google's own program knows them all.
        kind => {
            let gcloud = Program::new("gcloud", ["auth", "application-default", "print-access-token", "--quiet"]);
            let failed = |problem| cannot_sign_in(format_args!("`{kind}` credentials need gcloud, which {problem}"));
            return Ok(Grant::token(&printed_key(&gcloud, SIGN_IN_TIMEOUT).await.map_err(failed)?, GCLOUD_LIFETIME));
        }
    };
    exchange(url, |client, url| client.post(url).form(&form)).await
}

/// A signed JWT that asks `audience` for a token.
fn assertion(account: &Value, audience: &str) -> Result<String, Fault> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let head = json!({"alg": "RS256", "typ": "JWT", "kid": text(&account["private_key_id"])});
    let claims = json!({
        "iss": account["client_email"], "scope": SCOPE, "aud": audience, "iat": now, "exp": now + ASSERTION_SECONDS,
    });
    let signed = [head, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    let key = CustomServiceAccount::from_json(&account.to_string()).map_err(cannot_sign_in)?;
    let signature = key.signer().sign(signed.as_bytes()).map_err(cannot_sign_in)?;
    Ok(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
}

async fn exchange(url: &str, request: impl FnOnce(&Client, Url) -> RequestBuilder) -> Result<Grant, Fault> {
    let url = Url::parse(url).map_err(|_| cannot_sign_in("the credentials' `token_uri` is not a URL"))?;
    let host = url.host_str().unwrap_or_default().to_owned();
    let unreachable = |error: reqwest::Error| Fault {
        is_transient: true,
        ..cannot_sign_in(format_args!("{host} cannot be reached: {}", signoff_http::cause(&error)))
    };
    let response = request(&sign_in_client(&url).map_err(unreachable)?, url).send().await.map_err(unreachable)?;
    let status = response.status();
    let answer: Value = response.json().await.unwrap_or_default();
    let Some(token) = answer["access_token"].as_str() else {
        let why = answer["error_description"].as_str().or(answer["error"].as_str()).unwrap_or("no token");
        let fault = cannot_sign_in(format_args!("{host} answered {}: {}", status.as_u16(), why.trim_end_matches('.')));
        return Err(Fault { is_transient: status.is_server_error(), ..fault });
    };
    Ok(Grant::token(token, Duration::from_secs(answer["expires_in"].as_u64().unwrap_or_default())))
}
