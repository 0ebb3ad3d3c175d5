//! Signature Version 4, worked out again from the request as it arrived.

use ring::{digest, hmac};

use super::{Rejection, require};
use crate::Request;

pub const AWS_KEY_ID: &str = "AKIADUMMYLASTING0001";
/// Good only with [`AWS_SESSION_TOKEN`].
pub const AWS_TEMPORARY_KEY_ID: &str = "ASIADUMMYPASSING0002";
pub const AWS_SECRET: &str = "dummy/Secret+4f7a91c3e5b2d806";
pub const AWS_SESSION_TOKEN: &str = "dummy-session-token-7c1e93a5";

pub(super) fn verify(request: &Request) -> Result<(), Rejection> {
    let header = |name: &str| request.header(name).unwrap_or_default();
    let fields = header("authorization").strip_prefix("AWS4-HMAC-SHA256 ");
    let fields = fields.ok_or((403, "Missing Authentication Token".to_owned()))?;
    let field = |name: &str| fields.split(',').find_map(|field| field.trim().strip_prefix(name)).unwrap_or_default();
    let (key_id, scope) = field("Credential=").split_once('/').unwrap_or_default();
    let session = request.header("x-amz-security-token");
    let is_known = [(AWS_KEY_ID, None), (AWS_TEMPORARY_KEY_ID, Some(AWS_SESSION_TOKEN))].contains(&(key_id, session));
    require(is_known, 403, "The security token included in the request is invalid.")?;
    let is_scoped = scope.ends_with("/bedrock/aws4_request") && header("x-amz-date").get(..8) == scope.get(..8);
    require(is_scoped, 403, "Credential should be scoped to correct service: 'bedrock'.")?;

    let signed: Vec<_> = field("SignedHeaders=").split(';').collect();
    let mut needed = request.headers.iter().filter(|(name, _)| name == "host" || name.starts_with("x-amz-"));
    require(needed.all(|(name, _)| signed.contains(&name.as_str())), 403, "A header must be a 'SignedHeader'.")?;
    let headers: String = signed.iter().map(|name| format!("{name}:{}\n", header(name).trim())).collect();
    let mut query: Vec<_> = request.query.split('&').collect();
    query.sort_unstable();
    // The path is encoded once more, and the body is hashed whatever a header says of it.
    let (method, path, body) = (&request.method, encoded(&request.path), sha256(&request.body));
    let canonical = format!("{method}\n{path}\n{}\n{headers}\n{}\n{body}", query.join("&"), signed.join(";"));
    let to_sign = format!("AWS4-HMAC-SHA256\n{}\n{scope}\n{}", header("x-amz-date"), sha256(canonical.as_bytes()));
    let mac = |key: Vec<u8>, data: &str| {
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &key), data.as_bytes()).as_ref().to_vec()
    };
    let signature = scope.split('/').chain([to_sign.as_str()]).fold(format!("AWS4{AWS_SECRET}").into_bytes(), mac);
    let mismatch = format!(
        "The request signature we calculated does not match the signature you provided. \
         The Canonical String for this request should have been\n'{canonical}'"
    );
    require(hex(&signature) == field("Signature="), 403, &mismatch)
}

fn encoded(path: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte);
    path.bytes()
        .map(|byte| if is_plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
        .collect()
}

fn sha256(bytes: &[u8]) -> String {
    hex(digest::digest(&digest::SHA256, bytes).as_ref())
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
