//! Google's token service, with a service account whose key is made for the test.

use std::collections::HashMap;
use std::process::Command;
use std::time::{SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use ring::signature::{KeyPair, RSA_PKCS1_2048_8192_SHA256, RsaKeyPair, UnparsedPublicKey};
use serde_json::{Value, json};

use super::{ACCESS_TOKEN, text};
use crate::{Request, Response, Server};

pub const GOOGLE_REFRESH_TOKEN: &str = "dummy-refresh-token-82d4b6f0";
const ACCOUNT: &str = "tests@own-project.iam.example.invalid";

pub struct Google {
    pub server: Server,
    private_key: String,
}

impl Google {
    /// Its tokens last for `seconds`.
    pub fn start(seconds: u64) -> Self {
        let made = Command::new("openssl").args(["genpkey", "-algorithm", "RSA"]).output().unwrap();
        let private_key = String::from_utf8(made.stdout).unwrap();
        let der = BASE64_STANDARD.decode(private_key.lines().filter(|it| !it.starts_with('-')).collect::<String>());
        let public_key = RsaKeyPair::from_pkcs8(&der.unwrap()).unwrap().public_key().as_ref().to_vec();
        let server = Server::start(move |request| match check(request, &public_key) {
            Ok(()) => Response::json(json!({"access_token": ACCESS_TOKEN, "expires_in": seconds})),
            Err(why) => Response::json(json!({"error": "invalid_grant", "error_description": why})).status(400),
        });
        Self { server, private_key }
    }

    /// A key file.
    pub fn service_account(&self) -> Value {
        json!({
            "type": "service_account",
            "project_id": "own-project",
            "private_key_id": "1",
            "private_key": self.private_key,
            "client_email": ACCOUNT,
            "token_uri": self.server.url() + "/token",
        })
    }
}

fn check(request: &Request, public_key: &[u8]) -> Result<(), &'static str> {
    let require = |holds: bool, otherwise: &'static str| if holds { Ok(()) } else { Err(otherwise) };
    let form: HashMap<_, _> = url::form_urlencoded::parse(&request.body).into_owned().collect();
    let field = |name: &str| form.get(name).map_or("", String::as_str);
    if field("grant_type") == "refresh_token" {
        let is_known = field("refresh_token") == GOOGLE_REFRESH_TOKEN && !field("client_secret").is_empty();
        return require(is_known, "Token has been expired or revoked.");
    }
    require(field("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer", "Invalid grant_type.")?;
    let decoded = |part: &str| BASE64_URL_SAFE_NO_PAD.decode(part).unwrap_or_default();
    let (signed, signature) = field("assertion").rsplit_once('.').unwrap_or_default();
    let verified =
        UnparsedPublicKey::new(&RSA_PKCS1_2048_8192_SHA256, public_key).verify(signed.as_bytes(), &decoded(signature));
    require(verified.is_ok(), "Invalid JWT Signature.")?;
    let parts: Vec<Value> = signed.split('.').map(|part| serde_json::from_slice(&decoded(part)).unwrap()).collect();
    let (head, claims) = (&parts[0], &parts[1]);
    require(head["alg"] == "RS256" && claims["iss"] == ACCOUNT, "Invalid grant: account not found.")?;
    let audience = format!("http://{}{}", request.header("host").unwrap(), request.path);
    require(claims["aud"] == audience, "Invalid JWT: Failed audience check.")?;
    require(text(&claims["scope"]).ends_with("/auth/cloud-platform"), "Invalid OAuth scope.")?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    let (issued, ends) = (claims["iat"].as_u64().unwrap_or(0), claims["exp"].as_u64().unwrap_or(0));
    require((issued..ends).contains(&now) && ends - issued <= 3600, "Invalid JWT: Token must be a short-lived token.")
}
