//! OAuth tokens on disk. They are kept by a server's address, so another server of the same name never gets them.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use async_trait::async_trait;
use rmcp::transport::auth::{
    AuthError, AuthorizationManager, CredentialRefreshGuard, CredentialStore, OAuthClientConfig, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use signoff_config::Dirs;

const FORMAT: u32 = 1;

#[derive(Clone)]
pub(crate) struct Tokens {
    url: String,
    path: PathBuf,
    /// Some servers hand one out at registration, and want it again at each refresh.
    pub client_secret: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Saved {
    version: u32,
    client_secret: Option<String>,
    credentials: StoredCredentials,
}

/// Forgets the tokens for the server at `url`, and says whether there were any.
pub fn log_out(dirs: &Dirs, url: &str) -> io::Result<bool> {
    Tokens::of(dirs, url).remove()
}

impl Tokens {
    pub fn of(dirs: &Dirs, url: &str) -> Self {
        let name = format!("mcp-{}.json", &blake3::hash(url.as_bytes()).to_hex()[..32]);
        Self { url: url.to_owned(), path: dirs.tokens.join(name), client_secret: None }
    }

    pub async fn manager(&self) -> Result<AuthorizationManager, AuthError> {
        // A company's sign-in service often has a private address.
        AuthorizationManager::new_allowing_private_addresses(&self.url).await
    }

    /// What signs requests and refreshes the tokens, if the user has logged in and the issuer is still the same.
    pub async fn restore(&self) -> Result<Option<AuthorizationManager>, AuthError> {
        let Some(Saved { client_secret, credentials, .. }) = self.read()? else { return Ok(None) };
        let mut manager = self.manager().await?;
        manager.set_credential_store(Self { client_secret: client_secret.clone(), ..self.clone() });
        if !manager.initialize_from_store().await? {
            return Ok(None);
        }
        if let Some(secret) = client_secret {
            let client = OAuthClientConfig::new(credentials.client_id, &self.url);
            manager.configure_client(client.with_client_secret(secret))?;
        }
        Ok(Some(manager))
    }

    /// A damaged file counts as none: the remedy is the same login.
    fn read(&self) -> Result<Option<Saved>, AuthError> {
        match fs::read(&self.path) {
            Ok(bytes) => Ok(serde_json::from_slice(&bytes).ok()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.failed(error)),
        }
    }

    fn remove(&self) -> io::Result<bool> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
            other => other.map(|()| true),
        }
    }

    fn failed(&self, error: io::Error) -> AuthError {
        AuthError::CredentialStoreError(format!("{}: {error}", self.path.display()))
    }
}

#[async_trait]
impl CredentialStore for Tokens {
    async fn load(&self) -> Result<Option<StoredCredentials>, AuthError> {
        Ok(self.read()?.map(|saved| saved.credentials))
    }

    async fn save(&self, credentials: StoredCredentials) -> Result<(), AuthError> {
        let saved =
            serde_json::json!(Saved { version: FORMAT, client_secret: self.client_secret.clone(), credentials });
        signoff_config::write_private(&self.path, &format!("{saved:#}\n"))
            .map_err(|error| AuthError::CredentialStoreError(error.to_string()))
    }

    async fn clear(&self) -> Result<(), AuthError> {
        self.remove().map(drop).map_err(|error| self.failed(error))
    }

    /// A refresh token may work only once, so two sessions must not use it at the same time.
    async fn acquire_refresh_guard(&self) -> Result<Option<CredentialRefreshGuard>, AuthError> {
        let path = self.path.with_extension("lock");
        let lock = move || File::create(path).and_then(|file| file.lock().map(|()| file));
        let file = tokio::task::spawn_blocking(lock).await.unwrap_or_else(|error| Err(io::Error::other(error)));
        Ok(Some(CredentialRefreshGuard::new(file.map_err(|error| self.failed(error))?)))
    }
}
