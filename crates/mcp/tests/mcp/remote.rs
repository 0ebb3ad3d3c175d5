use std::collections::HashMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

use serde_json::json;
use signoff_mcp::{Login, LoginOptions, log_out};
use signoff_testkit::{Request, Response, Server, assert_contains};
use url::Url;

use crate::*;

/// A server of the stateless revision, with one tool.
fn stateless(request: &Request) -> Response {
    let message = request.json();
    assert_eq!(request.header("mcp-method"), message["method"].as_str());
    assert_eq!(request.header("mcp-protocol-version"), Some("2026-07-28"));
    let mut result = match message["method"].as_str().unwrap() {
        "server/discover" => json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } }),
        "tools/list" => json!({ "tools": [{ "name": "who", "inputSchema": { "type": "object" } }] }),
        _ if message["params"]["requestState"].is_null() => {
            json!({ "resultType": "input_required", "requestState": "s" })
        }
        _ => json!({ "content": [{ "type": "text", "text": request.header("authorization").unwrap_or("nobody") }] }),
    };
    for (key, value) in [("resultType", json!("complete")), ("ttlMs", json!(0)), ("cacheScope", json!("private"))] {
        result.as_object_mut().unwrap().entry(key).or_insert(value);
    }
    Response::json(json!({ "jsonrpc": "2.0", "id": message["id"], "result": result }))
}

fn at(server: &Server, headers: &[(&str, &str)]) -> (&'static str, McpServer) {
    let headers = headers.iter().map(|&(name, value)| (name.into(), value.into())).collect();
    ("a", McpServer::Http { url: format!("{}/mcp", server.url()), headers })
}

async fn who(mcp: &Mcp) -> String {
    call(mcp, "who", json!({})).await.map_or_else(|error| error, |content| content.text)
}

#[tokio::test]
async fn a_stateless_server_gets_its_headers_and_no_handshake() {
    let server = Server::start(stateless);
    let (settings, _folder) = settings([at(&server, &[("Authorization", "Bearer mine")])]);
    assert_eq!(who(&start(&settings)).await, "Bearer mine");
    let methods: Vec<_> = server.requests().iter().map(|request| request.json()["method"].clone()).collect();
    assert_eq!(methods, ["server/discover", "tools/list", "tools/call", "tools/call"]);
}

#[tokio::test]
async fn a_refusal_names_its_remedy() {
    let other = Server::start(stateless);
    let (unauthorized, moved) = (Response::text("no").status(401), Response::text("").status(307));
    for (response, headers, expected) in [
        (unauthorized.clone(), &[][..], "needs a login; run `signoff mcp login a`"),
        (unauthorized.clone(), &[("authorization", "x")], "refused the Authorization header"),
        (unauthorized, &[("a b", "x")], "the header `a b` is not valid"),
        (moved.header("location", other.url()), &[("x-key", "secret")], "it redirects to another site"),
    ] {
        let server = Server::start(move |_| response.clone());
        let (settings, _folder) = settings([at(&server, headers)]);
        assert_contains!(who(&start(&settings)).await, expected);
    }
    assert!(other.requests().is_empty());
}

/// A server and its issuer. Only the tokens numbered `current` work, and the refresh token works once.
fn protected(current: Arc<AtomicU32>, access_revoked: Arc<AtomicU32>) -> Server {
    Server::start(move |request| {
        let base = format!("http://{}", request.header("host").unwrap());
        let form: HashMap<_, _> = url::form_urlencoded::parse(&request.body).collect();
        let now = current.load(SeqCst);
        match request.path.as_str() {
            "/mcp"
                if request.header("authorization") == Some(&format!("Bearer a{now}"))
                    && access_revoked.load(SeqCst) != now =>
            {
                stateless(request)
            }
            "/mcp" => Response::text("").status(401).header(
                "www-authenticate",
                format!("Bearer resource_metadata=\"{base}/.well-known/oauth-protected-resource/mcp\""),
            ),
            "/.well-known/oauth-protected-resource/mcp" => {
                Response::json(json!({ "resource": format!("{base}/mcp"), "authorization_servers": [base] }))
            }
            "/.well-known/oauth-authorization-server" => Response::json(json!({
                "issuer": base, "authorization_endpoint": format!("{base}/authorize"),
                "token_endpoint": format!("{base}/token"), "registration_endpoint": format!("{base}/register"),
                "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"],
                "token_endpoint_auth_methods_supported": ["client_secret_post"],
            })),
            "/register" => Response::json(
                json!({ "client_id": "c", "client_secret": "s", "redirect_uris": request.json()["redirect_uris"] }),
            ),
            "/token" => {
                let has = |name: &str, value: &str| form.get(name).is_some_and(|given| given == value);
                let granted = (has("code", "yes") && form.contains_key("code_verifier"))
                    || has("refresh_token", &format!("r{now}"));
                if !granted || !has("client_secret", "s") {
                    return Response::json(json!({ "error": "invalid_grant" })).status(400);
                }
                let next = current.fetch_add(1, SeqCst) + 1;
                Response::json(json!({
                    "access_token": format!("a{next}"), "refresh_token": format!("r{next}"),
                    "token_type": "Bearer", "expires_in": 3600,
                }))
            }
            _ => Response::text("").status(404),
        }
    })
}

/// Where the browser would end up.
fn callback(login: &Login, answer: &str) -> Url {
    let query: HashMap<_, _> = Url::parse(login.url()).unwrap().query_pairs().into_owned().collect();
    format!("{}?state={}&{answer}", query["redirect_uri"], query["state"]).parse().unwrap()
}

#[tokio::test]
async fn a_login_is_saved_and_refreshed() {
    let (current, revoked) = (Arc::new(AtomicU32::new(0)), Arc::new(AtomicU32::new(0)));
    let server = protected(Arc::clone(&current), Arc::clone(&revoked));
    let (settings, _folder) = settings([at(&server, &[])]);
    let mcp = start(&settings);
    assert_contains!(who(&mcp).await, "needs a login");

    let login = Login::start(&settings, "a", LoginOptions::default()).await.unwrap();
    let address = callback(&login, "code=yes");
    let browser = signoff_http::builder(&address).build().unwrap().get(address).send();
    let (finished, page) = tokio::join!(login.finish(std::future::pending()), browser);
    assert_eq!((finished.unwrap(), page.unwrap().status().as_u16()), ((), 200));
    assert_eq!(who(&mcp).await, "Bearer a1", "the running session picks the login up");

    revoked.store(1, SeqCst);
    assert_eq!(who(&mcp).await, "Bearer a2", "a rejected token is refreshed");

    let mut files = fs::read_dir(&settings.dirs.tokens).unwrap().map(|entry| entry.unwrap().path());
    let file = files.find(|path| path.extension().unwrap() == "json").unwrap();
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
    fs::write(&file, fs::read_to_string(&file).unwrap().replace("\"expires_in\": 3600", "\"expires_in\": 0")).unwrap();
    assert_eq!(who(&start(&settings)).await, "Bearer a3", "the next session refreshes an expired token");

    current.store(9, SeqCst);
    assert_contains!(who(&mcp).await, "needs a login");
    assert!(log_out(&settings.dirs, &format!("{}/mcp", server.url())).unwrap() && !file.exists());
}

#[tokio::test]
async fn a_pasted_address_counts_only_if_it_answers_this_login() {
    let server = protected(Arc::default(), Arc::default());
    let (settings, _folder) = settings([at(&server, &[])]);
    let paste = async |answer: &str, tamper: &str| {
        let login = Login::start(&settings, "a", LoginOptions::default()).await.unwrap();
        let address = callback(&login, answer).as_str().replace("state=", &format!("state={tamper}"));
        login.finish(async { address }).await.map_err(|error| error.to_string())
    };
    assert_contains!(paste("error=access_denied", "").await.unwrap_err(), "it said access_denied");
    assert_contains!(paste("code=yes&iss=http://127.0.0.1:9", "").await.unwrap_err(), "issuer mismatch");
    assert!(paste("code=yes", "x").await.is_err() && !settings.dirs.tokens.exists());
    paste("code=yes", "").await.unwrap();
    assert_eq!(who(&start(&settings)).await, "Bearer a1");
}
