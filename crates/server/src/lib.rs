//! `signoff serve`: the protocol over a WebSocket, and a page that speaks it.

mod access;
mod assets;
mod frame;
mod listen;
mod markdown;
mod sessions;
mod shown;
mod socket;

use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use axum::routing::get;
use axum::serve::ListenerExt;
use axum::{Router, middleware};
use signoff_protocol::Host;

pub use crate::frame::schema;
use crate::{access::Token, sessions::Sessions};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot listen on port {port}: {cause}. Choose another with --port, or leave it out to get a free one")]
    Listen { port: u16, cause: std::io::Error },
    #[error("cannot make a token, because the system gave no random bytes: {0}")]
    Random(getrandom::Error),
    #[error("the server stopped: {0}")]
    Io(#[from] std::io::Error),
}

/// Prints the page's address and serves it on loopback until `shutdown`. Port 0 is a free one, and if it can be the
/// same as last time for `workspace`.
pub async fn serve(
    host: Arc<dyn Host>,
    workspace: &Path,
    port: u16,
    shutdown: impl Future<Output = ()> + Send,
) -> Result<(), Error> {
    let token = Token::random().map_err(Error::Random)?;
    let listener = listen::listen(workspace, port).await.map_err(|cause| Error::Listen { port, cause })?;
    writeln!(std::io::stdout(), "http://{}/?token={token}", listener.local_addr()?)?;

    let sessions = Sessions::new(host);
    let app = Router::new()
        .route("/", get(assets::page))
        .route("/ws", get(socket::upgrade))
        .route_layer(middleware::from_fn_with_state(token, access::require_token))
        .route("/assets/{*name}", get(assets::asset))
        .layer(middleware::from_fn(access::require_own_origin))
        .layer(middleware::map_response(access::add_policy))
        .with_state(sessions.clone());
    // Frames are small, and each is wanted at once.
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));

    let served = tokio::select! {
        served = axum::serve(listener, app) => served,
        () = shutdown => Ok(()),
    };
    sessions.close_all().await;
    Ok(served?)
}
