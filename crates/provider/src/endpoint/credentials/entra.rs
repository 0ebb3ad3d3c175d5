//! Tokens from Microsoft Entra ID.

use std::sync::Arc;
use std::time::SystemTime;

use azure_core::credentials::{Secret, TokenCredential};
use azure_core::http::{ClientOptions, Transport};
use azure_identity::{
    ClientAssertionCredentialOptions, ClientSecretCredential, ClientSecretCredentialOptions, DeveloperToolsCredential,
    ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId, WorkloadIdentityCredential,
    WorkloadIdentityCredentialOptions,
};
use signoff_config::{Dialect, Env, Provider, Settings};
use tokio::time::timeout;
use url::Url;

use super::{Grant, SIGN_IN_TIMEOUT, cannot_sign_in, sign_in_client};
use crate::fault::Fault;

const AUTHORITY: &str = "https://login.microsoftonline.com";
const METADATA: &str = "http://169.254.169.254";
const LOG_IN: &str = "run `az login`, or set AZURE_OPENAI_API_KEY";

pub(super) struct Chain {
    env: Env,
    scope: &'static str,
}

impl Chain {
    pub fn new(provider: &Provider, settings: &Settings) -> Self {
        let scope = match provider.dialect {
            Dialect::Anthropic => "https://ai.azure.com/.default",
            _ => "https://cognitiveservices.azure.com/.default",
        };
        Self { env: settings.env.clone(), scope }
    }

    pub async fn fetch(&self) -> Result<Grant, Fault> {
        let credential = self.choose()?;
        let answer = timeout(SIGN_IN_TIMEOUT, credential.get_token(&[self.scope], None)).await;
        let token = answer.map_err(|_| cannot_sign_in("Entra ID gave no token in time").fix(LOG_IN))?;
        let token = token.map_err(|error| cannot_sign_in(error).fix(LOG_IN))?;
        let lifetime = SystemTime::from(token.expires_on).duration_since(SystemTime::now()).unwrap_or_default();
        Ok(Grant::token(token.token.secret(), lifetime))
    }

    /// The variables say which identity is meant, so one that fails is never replaced by another.
    fn choose(&self) -> Result<Arc<dyn TokenCredential>, Fault> {
        let get = |name: &str| self.env.get(name);
        let authority = get("AZURE_AUTHORITY_HOST").unwrap_or(AUTHORITY);
        let client = get("AZURE_CLIENT_ID").map(str::to_owned);
        let wants_the_machines = get("AZURE_TOKEN_CREDENTIALS")
            .is_some_and(|kind| ["ManagedIdentityCredential", "prod"].iter().any(|it| kind.eq_ignore_ascii_case(it)));

        if let (Some(tenant), Some(client), Some(secret)) =
            (get("AZURE_TENANT_ID"), &client, get("AZURE_CLIENT_SECRET"))
        {
            let options = ClientSecretCredentialOptions { client_options: talking_to(authority)? };
            let secret = Secret::new(secret.to_owned());
            Ok(ClientSecretCredential::new(tenant, client.clone(), secret, Some(options)).map_err(cannot_sign_in)?)
        } else if get("AZURE_FEDERATED_TOKEN_FILE").is_some() {
            let credential_options = ClientAssertionCredentialOptions { client_options: talking_to(authority)? };
            let options = WorkloadIdentityCredentialOptions { credential_options, ..Default::default() };
            Ok(WorkloadIdentityCredential::new(Some(options)).map_err(cannot_sign_in)?)
        } else if wants_the_machines || get("IDENTITY_ENDPOINT").zip(get("IDENTITY_HEADER")).is_some() {
            let client_options = talking_to(get("IDENTITY_ENDPOINT").unwrap_or(METADATA))?;
            let user_assigned_id = client.map(UserAssignedId::ClientId);
            let options = ManagedIdentityCredentialOptions { user_assigned_id, client_options };
            Ok(ManagedIdentityCredential::new(Some(options)).map_err(cannot_sign_in)?)
        } else {
            Ok(DeveloperToolsCredential::new(None).map_err(cannot_sign_in)?)
        }
    }
}

fn talking_to(address: &str) -> Result<ClientOptions, Fault> {
    let url = Url::parse(address).map_err(|_| cannot_sign_in(format_args!("`{address}` is not a URL")))?;
    let client = sign_in_client(&url).map_err(|error| cannot_sign_in(signoff_http::cause(&error)))?;
    Ok(ClientOptions { transport: Some(Transport::new(Arc::new(client))), ..ClientOptions::default() })
}
