//! Who may talk to the server, and what a browser may do with its answers.

use std::fmt;

use axum::extract::{Query, Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::uri::Authority;
use axum::http::{HeaderValue, StatusCode, Uri};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use subtle::ConstantTimeEq;

/// Nothing is loaded from elsewhere, and no string can become markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'";

/// A second policy, which browsers enforce as well.
const NO_FRAMING: &str = "frame-ancestors 'none'";

const POLICY: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    // The page's address holds the token.
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

/// It travels in the address and never in a cookie, which browsers would hand to every other port on this machine.
#[derive(Clone, Copy)]
pub struct Token([u8; 24]);

impl Token {
    pub fn random() -> Result<Self, getrandom::Error> {
        let mut bytes = [0; _];
        getrandom::fill(&mut bytes)?;
        Ok(Self(bytes))
    }

    fn matches(self, offered: &str) -> bool {
        self.to_string().as_bytes().ct_eq(offered.as_bytes()).into()
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

pub async fn require_token(State(token): State<Token>, request: Request, next: Next) -> Response {
    #[derive(Deserialize)]
    struct Offered {
        token: String,
    }
    if Query::<Offered>::try_from_uri(request.uri()).is_ok_and(|offered| token.matches(&offered.token)) {
        return next.run(request).await;
    }
    let why = "The token is missing or wrong. Use the address that `signoff serve` printed; it is new at each start.\n";
    (StatusCode::UNAUTHORIZED, why).into_response()
}

pub async fn require_own_origin(request: Request, next: Next) -> Response {
    let [host, origin] = [header::HOST, header::ORIGIN]
        .map(|name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default()));
    match check_origin(host.unwrap_or_default(), origin) {
        Ok(()) => next.run(request).await,
        Err(why) => (StatusCode::FORBIDDEN, why).into_response(),
    }
}

/// The port in `host` is free, so that a tunnel may use another. Scripts send no origin.
fn check_origin(host: &str, origin: Option<&str>) -> Result<(), &'static str> {
    let is_loopback = |authority: Authority| matches!(authority.host(), "127.0.0.1" | "localhost" | "[::1]");
    if !host.parse().is_ok_and(is_loopback) {
        return Err("The Host header must name 127.0.0.1 or localhost.\n");
    }
    if origin.is_some_and(|origin| origin.strip_prefix("http://") != Some(host)) {
        return Err("The Origin header names another site. Only Signoff's own page may use this server.\n");
    }
    Ok(())
}

/// An editor shows the page in a frame, and asks for that with `embedded`. It takes the token to get the page at all.
pub async fn add_policy(address: Uri, mut response: Response) -> Response {
    #[derive(Deserialize)]
    struct Asked {
        embedded: Option<String>,
    }
    response.headers_mut().extend(POLICY.map(|(name, value)| (name, HeaderValue::from_static(value))));
    if !Query::<Asked>::try_from_uri(&address).is_ok_and(|asked| asked.embedded.is_some()) {
        response.headers_mut().append(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(NO_FRAMING));
    }
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_and_this_page_get_in() {
        let check =
            |host, origin, allowed| assert_eq!(check_origin(host, origin).is_ok(), allowed, "{host} {origin:?}");
        check("127.0.0.1:80", None, true);
        check("localhost:9000", Some("http://localhost:9000"), true);
        check("", None, false);
        check("rebound.example:80", Some("http://rebound.example:80"), false);
        check("localhost.example", None, false);
        check("127.0.0.1:80", Some("http://127.0.0.1:81"), false);
        check("127.0.0.1:80", Some("null"), false);
        check("127.0.0.1:80", Some(""), false);
    }
}
