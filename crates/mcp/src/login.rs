//! Logging in to a server with OAuth, through the user's browser.

use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::extract::RawQuery;
use axum::routing::get;
use rmcp::transport::auth::{AuthorizationRequest, AuthorizationSession};
use signoff_config::Settings;
use signoff_protocol::McpServer;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use crate::error::{Error, one_line};
use crate::stdio::GRACE;
use crate::tokens::Tokens;

/// Time to find a password and a second factor.
const LOGIN_TIMEOUT: Duration = Duration::from_secs(600);

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// For servers that do not let a client register itself.
#[derive(Debug, Clone, Default)]
pub struct LoginOptions {
    pub client_id: Option<String>,
    pub client_secret: Option<String>,
    /// The loopback port that the browser returns to; 0 for any.
    pub port: u16,
}

/// A login that waits for the user to approve it.
pub struct Login {
    server: String,
    session: AuthorizationSession,
    listener: TcpListener,
}

impl Login {
    pub async fn start(settings: &Settings, server: &str, options: LoginOptions) -> Result<Self, Error> {
        let entry = settings.mcp_servers.get(server).ok_or_else(|| Error::NoSuchServer(server.to_owned()))?;
        let McpServer::Http { url, .. } = &entry.server else {
            return Err(failed(server, "it is a program on this machine; give it its keys in `env`".into()));
        };
        let (session, listener) = begin(settings, url, options).await.map_err(|cause| failed(server, cause))?;
        Ok(Self { server: server.to_owned(), session, listener })
    }

    /// The page for the user to open. It is an http or https address.
    pub fn url(&self) -> &str {
        self.session.get_authorization_url()
    }

    /// Waits for the browser to come back, or for the address that it ended on to be `pasted`, and saves the tokens.
    pub async fn finish(self, pasted: impl Future<Output = String>) -> Result<(), Error> {
        let complete = async {
            let address = tokio::select! {
                query = callback(self.listener) => format!("{}?{query}", self.session.redirect_uri),
                address = pasted => address,
                () = tokio::time::sleep(LOGIN_TIMEOUT) => return Err("nobody approved it within 10 minutes".into()),
            };
            let address = Url::parse(address.trim()).map_err(|_| "paste the whole address from the browser")?;
            let field = |name| address.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value);
            if let Some(error) = field("error") {
                return Err(format!("it said {error} {}", field("error_description").unwrap_or_default()).into());
            }
            self.session.handle_callback_url(address.as_str()).await?;
            Ok(())
        };
        complete.await.map_err(|cause| failed(&self.server, cause))
    }
}

fn failed(server: &str, cause: Cause) -> Error {
    Error::Login { server: server.to_owned(), cause: one_line(&cause.to_string()) }
}

async fn begin(
    settings: &Settings,
    url: &str,
    options: LoginOptions,
) -> Result<(AuthorizationSession, TcpListener), Cause> {
    // It checks the address, and sets up TLS for the clients that `rmcp` makes.
    crate::http::client(url).map_err(|failure| format!("it {}", failure.describe("")))?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, options.port)).await?;
    let redirect = format!("http://{}/callback", listener.local_addr()?);
    let mut tokens = Tokens::of(&settings.dirs, url);
    let mut manager = tokens.manager().await?;
    manager.set_metadata(manager.resolve_metadata().await?.metadata);

    let (client_id, client_secret) = match options.client_id {
        Some(id) => (id, options.client_secret),
        None => {
            let scopes = manager.select_scopes(None, &[]);
            let scopes: Vec<&str> = scopes.iter().map(String::as_str).collect();
            let client = manager.register_client("Signoff", &redirect, &scopes).await;
            let client =
                client.map_err(|error| format!("{error}; if you have a client id, give it with --client-id"))?;
            (client.client_id, client.client_secret)
        }
    };
    let mut request = AuthorizationRequest::new(redirect).with_preregistered_client(client_id);
    request.client_secret = client_secret.clone();
    tokens.client_secret = client_secret;
    manager.set_credential_store(tokens);
    let session = AuthorizationSession::new(manager, request).await.map_err(|(_, error)| error)?;
    // The address goes to a program that opens files and apps too.
    match Url::parse(session.get_authorization_url())?.scheme() {
        "http" | "https" => Ok((session, listener)),
        scheme => Err(format!("its login page is a {scheme}: address, not a web page").into()),
    }
}

/// The query that the browser comes back with.
async fn callback(listener: TcpListener) -> String {
    let (sender, mut query) = watch::channel(String::new());
    let page = move |RawQuery(query): RawQuery| async move {
        sender.send_replace(query.unwrap_or_default());
        "You can close this tab. The terminal shows whether the login worked."
    };
    let mut arrival = query.clone();
    let serve = axum::serve(listener, Router::new().route("/callback", get(page)));
    let serving =
        tokio::spawn(serve.with_graceful_shutdown(async move { drop(arrival.changed().await) }).into_future());
    let _ = query.changed().await;
    // Lets the page reach the browser before the process ends.
    let _ = timeout(GRACE, serving).await;
    query.borrow().clone()
}
