//! AWS's credential chain, and Signature Version 4.

use bytes::Bytes;
use reqsign::aws::{
    Credential, DefaultCredentialProvider, PercentEncodingMode, ProcessCredentialProvider, RequestSigner, SharedConfig,
};
use reqsign::{
    CommandExecute, CommandOutput, Context, Error, FileRead, HttpSend, ProvideCredential, RustCryptoProvider,
    SignRequest, StaticEnv,
};
use reqwest::Request;
use reqwest::header::{HOST, HeaderValue};
use signoff_config::{ApiKey, Provider, Settings};
use signoff_process::Program;

use super::{Grant, MARGIN, Proof, SIGN_IN_TIMEOUT, cannot_sign_in, sign_in_client};
use crate::fault::Fault;

pub(super) struct Chain {
    context: Context,
    region: String,
}

impl Chain {
    pub fn new(provider: &Provider, settings: &Settings) -> Self {
        Self { context: context(provider, settings), region: provider.region.clone().unwrap_or_default() }
    }

    pub async fn fetch(&self) -> Result<Grant, Fault> {
        let fix = "run `aws sso login` or `aws configure`, or set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK";
        let credential = self.find().await.map_err(|error| cannot_sign_in(error).fix(fix))?;
        let credential = credential.ok_or_else(|| cannot_sign_in("no AWS credentials were found").fix(fix))?;
        let good_until = credential.expires_in.map(|end| end.as_system_time() - MARGIN);
        let signer = Signer { context: self.context.clone(), region: self.region.clone(), credential };
        Ok(Grant { proof: Proof::Signature(signer), good_until })
    }

    async fn find(&self) -> reqsign::Result<Option<Credential>> {
        let profile = SharedConfig::new().load(&self.context).await?;
        // The chain passes over a program that fails, and would go on as the machine's own role without a word.
        let has_only_a_program = profile.get("credential_process").is_some()
            && profile.get("role_arn").is_none()
            && self.context.env_var("AWS_ACCESS_KEY_ID").is_none();
        match has_only_a_program {
            true => ProcessCredentialProvider::new().provide_credential(&self.context).await,
            false => DefaultCredentialProvider::new().provide_credential(&self.context).await,
        }
    }
}

/// From the variables or the profile. It reads files, and asks no server.
pub(crate) async fn profile_region(provider: &Provider, settings: &Settings) -> Result<Option<String>, String> {
    SharedConfig::new().resolve_region(&context(provider, settings)).await.map_err(|error| error.to_string())
}

fn context(provider: &Provider, settings: &Settings) -> Context {
    let set = settings.env.iter().filter(|(_, value)| !value.is_empty());
    let envs = set.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let mut env = StaticEnv { home_dir: Some(settings.dirs.home.clone()), envs };
    // As with `aws --profile`, a profile that is asked for by name wins over keys in the environment.
    if let Some(profile) = &provider.profile {
        env.envs.remove("AWS_ACCESS_KEY_ID");
        env.envs.insert("AWS_PROFILE".into(), profile.clone());
    }
    let context = Context::new().with_env(env).with_crypto(RustCryptoProvider::new());
    context.with_file_read(Machine).with_http_send(Machine).with_command_execute(Machine)
}

pub(super) struct Signer {
    context: Context,
    region: String,
    credential: Credential,
}

impl Signer {
    pub fn secrets(&self) -> Vec<ApiKey> {
        self.credential.session_token.iter().chain([&self.credential.secret_access_key]).map(ApiKey::new).collect()
    }

    pub async fn sign(&self, request: &mut Request) -> Result<(), Fault> {
        let body = request.body().and_then(reqwest::Body::as_bytes).unwrap_or_default();
        let digest = reqsign::hash::hex_sha256(&RustCryptoProvider::new(), body).map_err(cannot_sign_in)?;
        let bare = http::Request::builder().method(request.method()).uri(request.url().as_str()).body(());
        let (mut parts, ()) = bare.map_err(cannot_sign_in)?.into_parts();
        // A gateway may drop the headers that are meant for it, so only AWS's own are signed.
        let own = request.headers().iter().filter(|(name, _)| name.as_str().starts_with("x-amz"));
        parts.headers.extend(own.map(|(name, value)| (name.clone(), value.clone())));
        // Without this the body goes unsigned, which only S3 allows. Only S3 encodes its paths once, too.
        parts.headers.insert("x-amz-content-sha256", HeaderValue::from_str(&digest).map_err(cannot_sign_in)?);
        let signer =
            RequestSigner::new("bedrock", &self.region).with_percent_encoding_mode(PercentEncodingMode::Double);
        signer.sign_request(&self.context, &mut parts, Some(&self.credential), None).await.map_err(cannot_sign_in)?;
        parts.headers.remove(HOST);
        request.headers_mut().extend(parts.headers);
        Ok(())
    }
}

/// Lets the chain use our own HTTP clients, with their proxies and roots, and our own way of ending a program.
#[derive(Debug)]
struct Machine;

impl FileRead for Machine {
    async fn file_read(&self, path: &str) -> reqsign::Result<Vec<u8>> {
        tokio::fs::read(path).await.map_err(|error| Error::unexpected(format!("cannot read {path}")).with_source(error))
    }
}

impl HttpSend for Machine {
    async fn http_send(&self, request: http::Request<Bytes>) -> reqsign::Result<http::Response<Bytes>> {
        let exchange = async {
            let request = Request::try_from(request)?;
            let answer = sign_in_client(request.url())?.execute(request).await?;
            let mut response = http::Response::new(Bytes::new());
            *response.status_mut() = answer.status();
            *response.headers_mut() = answer.headers().clone();
            *response.body_mut() = answer.bytes().await?;
            Ok(response)
        };
        exchange.await.map_err(|error: reqwest::Error| Error::unexpected(signoff_http::cause(&error)))
    }
}

impl CommandExecute for Machine {
    async fn command_execute(&self, program: &str, arguments: &[&str]) -> reqsign::Result<CommandOutput> {
        let ran = Program::new(program, arguments).run(&[], SIGN_IN_TIMEOUT).await;
        let ran = ran.map_err(|error| Error::unexpected(format!("cannot run {program}: {error}")))?;
        Ok(CommandOutput { status: ran.exit_code, stdout: ran.stdout.into(), stderr: ran.stderr.into() })
    }
}
