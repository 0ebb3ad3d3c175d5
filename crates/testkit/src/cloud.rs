//! The clouds and Gemini's own API, as one server in front of the scripted model.
//!
//! It checks a request's address, credentials and body as the service does. Bodies in a dialect that the scripted model
//! speaks are passed on to it. For the others it takes the script's next step, and writes that in their dialect.

mod bedrock;
mod gemini;
mod google;
mod relay;
mod sigv4;
mod upstream;

use std::sync::{Arc, Mutex};

pub use google::{GOOGLE_REFRESH_TOKEN, Google};
pub use relay::{Socks, Tls};
use serde_json::{Value, json};
pub use sigv4::{AWS_KEY_ID, AWS_SECRET, AWS_SESSION_TOKEN, AWS_TEMPORARY_KEY_ID};
use upstream::Upstream;

use crate::{API_KEY, Model, Request, Response, Server};

/// What every mock issuer's tokens start with. The clouds take any that does.
pub const ACCESS_TOKEN: &str = "dummy-access-token-4f7a91c3";

pub struct Cloud {
    server: Server,
    rejections: Arc<Mutex<Vec<String>>>,
}

/// A status, and the service's words.
type Rejection = (u16, String);

impl Cloud {
    pub fn before(model: &Model) -> Self {
        let (upstream, rejections) = (Upstream(model.url()), Arc::<Mutex<Vec<String>>>::default());
        let noted = Arc::clone(&rejections);
        let server = Server::start(move |request| {
            let is_aws =
                ["/model/", "/inference-profiles", "/foundation-models"].iter().any(|it| request.path.starts_with(it));
            let answer = if is_aws { bedrock::answer(request, &upstream) } else { answer(request, &upstream) };
            answer.unwrap_or_else(|(status, message)| {
                noted.lock().unwrap().push(message.clone());
                let error = if is_aws {
                    json!({"message": message})
                } else {
                    json!({"error": {"code": status, "message": message}})
                };
                Response::json(error).status(status)
            })
        });
        Self { server, rejections }
    }

    pub fn url(&self) -> String {
        self.server.url()
    }

    pub fn requests(&self) -> Vec<Request> {
        self.server.requests()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.requests().pop().expect("the cloud got no request")
    }

    pub fn rejections(&self) -> Vec<String> {
        self.rejections.lock().unwrap().clone()
    }
}

fn answer(request: &Request, upstream: &Upstream) -> Result<Response, Rejection> {
    let (path, mut body) = (request.path.as_str(), request.json());
    let has_token = request.header("authorization").is_some_and(|it| it.starts_with(&format!("Bearer {ACCESS_TOKEN}")));
    if let Some(route) = path.strip_prefix("/v1beta/") {
        require(request.header("authorization").is_none(), 401, "Expected OAuth 2 access token.")?;
        require(
            request.header("x-goog-api-key") == Some(API_KEY),
            400,
            "API key not valid. Please pass a valid API key.",
        )?;
        return gemini::answer(request, route, gemini::Host::Own, upstream);
    }
    if let Some(place) = path.strip_prefix("/v1/projects/") {
        require(has_token, 401, "Request had invalid authentication credentials.")?;
        let route = place.splitn(4, '/').nth(3).unwrap_or_default();
        if let Some(route) = route.strip_prefix("publishers/google/") {
            return gemini::answer(request, route, gemini::Host::Vertex, upstream);
        }
        let model =
            route.strip_prefix("publishers/anthropic/models/").and_then(|it| it.strip_suffix(":streamRawPredict"));
        let model = model.ok_or((404, format!("Publisher Model `{route}` not found.")))?;
        as_messages(&mut body, model, "vertex-2023-10-16", &["model"])?;
        return upstream.pass_on("/v1/messages", &body);
    }
    let is_claude = path == "/anthropic/v1/messages";
    require(is_claude || path == "/openai/v1/responses", 404, "Resource not found")?;
    require(!request.query.contains("api-version=20"), 400, "API version not supported")?;
    let has_key = request.header(if is_claude { "x-api-key" } else { "api-key" }) == Some(API_KEY);
    require(has_key || has_token, 401, "Access denied due to invalid subscription key or wrong API endpoint.")?;
    require(!is_claude || request.header("anthropic-version").is_some(), 400, "anthropic-version: header is required")?;
    if body["model"] == "absent" {
        let error =
            json!({"code": "DeploymentNotFound", "message": "The API deployment for this resource does not exist."});
        return Ok(Response::json(json!({"error": error})).status(404));
    }
    require(is_claude || body.get("input").is_some(), 400, "Missing required parameter: 'input'.")?;
    upstream.pass_on(if is_claude { "/v1/messages" } else { "/v1/responses" }, &body)
}

/// Checks a Messages request as Bedrock and Vertex take it, and turns it into one that Anthropic would.
fn as_messages(body: &mut Value, model: &str, version: &str, refused: &[&str]) -> Result<(), Rejection> {
    require(body["anthropic_version"] == version, 400, "anthropic_version: Field required")?;
    require(body["messages"].is_array(), 400, "messages: Field required")?;
    for field in refused {
        require(body.get(field).is_none(), 400, &format!("{field}: Extra inputs are not permitted"))?;
    }
    body.as_object_mut().unwrap().remove("anthropic_version");
    (body["model"], body["stream"]) = (model.into(), true.into());
    Ok(())
}

fn require(holds: bool, status: u16, otherwise: &str) -> Result<(), Rejection> {
    if holds { Ok(()) } else { Err((status, otherwise.to_owned())) }
}

/// The services read their bodies into typed messages, and refuse any field that those lack.
fn only_has(value: &Value, known: &str) -> Result<(), Rejection> {
    let mut fields = value.as_object().into_iter().flat_map(|fields| fields.keys());
    match fields.find(|field| !known.split(' ').any(|name| name == *field)) {
        Some(field) => {
            Err((400, format!("Invalid JSON payload received. Unknown name \"{field}\": Cannot find field.")))
        }
        None => Ok(()),
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
