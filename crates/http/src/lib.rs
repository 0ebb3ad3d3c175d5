//! HTTP clients that load the system's TLS roots only when an address needs them.
//!
//! Loading the roots takes longer than the rest of start-up, and fails on a machine that has none.

use std::error::Error;

use reqwest::{Client, ClientBuilder};
use url::{Host, Url};

/// A builder for a client that talks to `url`.
///
/// Proxies come from the usual variables, and are never used for this machine's own servers. `SSL_CERT_FILE` and
/// `SSL_CERT_DIR` name custom roots. A client for a plain `http` address trusts no certificate.
pub fn builder(url: &Url) -> ClientBuilder {
    // An error only means that it is installed already.
    #[expect(deprecated, reason = "`ring` lacks post-quantum key exchange, but is far smaller and quicker to build")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let builder = Client::builder().user_agent(concat!("signoff/", env!("CARGO_PKG_VERSION")));
    let builder = if is_loopback(url) { builder.no_proxy() } else { builder };
    if url.scheme() == "https" { builder } else { builder.tls_certs_only([]) }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

/// The innermost cause of a failed request, such as `Connection refused`. The outer ones only repeat the address.
pub fn cause(error: &reqwest::Error) -> String {
    let chain = std::iter::successors(Some(error as &dyn Error), |&error| error.source());
    chain.last().map(ToString::to_string).unwrap_or_default()
}
