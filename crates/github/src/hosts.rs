//! Which hosts are GitHub, where their APIs are, and which token each may be sent.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use tokio::process::Command;

use crate::reference::{GITHUB_COM, canonical_host};

/// `gh` may be waiting for a locked keyring, and public repositories need no token.
const GH_DEADLINE: Duration = Duration::from_secs(5);
const CLOUD_TOKENS: [&str; 2] = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS: [&str; 2] = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/// What `gh` needs to find its settings and the keyring.
const GH_VARIABLES: [&str; 6] =
    ["PATH", "HOME", "GH_CONFIG_DIR", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR", "DBUS_SESSION_BUS_ADDRESS"];

pub(crate) struct Hosts {
    /// The host of references that name none.
    home: String,
    named: Option<String>,
    /// `GITHUB_API_URL`, which stands for the home host.
    api_url: Option<String>,
    variables: HashMap<&'static str, String>,
}

impl Hosts {
    pub fn new(remote_host: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Self {
        let variable = |name: &str| Some(variable(name)?.trim().to_owned()).filter(|value| !value.is_empty());
        let named = variable("GH_HOST").map(|host| canonical_host(&host));
        let api_url = variable("GITHUB_API_URL");
        let remote_host = remote_host.filter(|host| is_cloud(host) || api_url.is_some());
        let home = remote_host.or(named.as_deref()).unwrap_or(GITHUB_COM).to_owned();
        let names = CLOUD_TOKENS.into_iter().chain(SERVER_TOKENS).chain(GH_VARIABLES);
        Self { home, named, api_url, variables: names.filter_map(|name| Some((name, variable(name)?))).collect() }
    }

    pub fn home(&self) -> &str {
        &self.home
    }

    pub fn is_github(&self, host: &str) -> bool {
        host == self.home || is_cloud(host) || self.named.as_deref() == Some(host)
    }

    pub fn api_url(&self, host: &str) -> String {
        match self.chosen_api_url(host) {
            Some(url) => url.trim_end_matches('/').to_owned(),
            None if is_cloud(host) => format!("https://api.{host}"),
            None => format!("https://{host}/api/v3"),
        }
    }

    fn chosen_api_url(&self, host: &str) -> Option<&str> {
        self.api_url.as_deref().filter(|_| host == self.home)
    }

    pub async fn token(&self, host: &str) -> Option<String> {
        let first_of = |names: [&str; 2]| names.iter().find_map(|name| self.variables.get(name).cloned());
        let token = match (is_cloud(host), self.chosen_api_url(host)) {
            (true, _) => first_of(CLOUD_TOKENS),
            // Actions on an Enterprise Server sets the usual names.
            (false, Some(_)) => first_of(SERVER_TOKENS).or_else(|| first_of(CLOUD_TOKENS)),
            (false, None) => first_of(SERVER_TOKENS),
        };
        if token.is_some() { token } else { self.token_from_gh(host).await }
    }

    async fn token_from_gh(&self, host: &str) -> Option<String> {
        self.variables.get("PATH")?;
        let mut gh = Command::new("gh");
        // From the root, a relative entry in PATH cannot name a program in the workspace.
        gh.args(["auth", "token", "--hostname", host]).current_dir("/").stdin(Stdio::null()).kill_on_drop(true);
        gh.env_clear().envs(self.variables.iter().filter(|(name, _)| GH_VARIABLES.contains(name)));
        let output = tokio::time::timeout(GH_DEADLINE, gh.output()).await.ok()?.ok()?;
        let token = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        (output.status.success() && !token.is_empty()).then_some(token)
    }
}

fn is_cloud(host: &str) -> bool {
    host == GITHUB_COM || host.ends_with(".ghe.com")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn each_host_gets_its_own_address_and_token() {
        let variables = HashMap::from([("GH_HOST", "git.example"), ("GH_TOKEN", "a"), ("GH_ENTERPRISE_TOKEN", "b")]);
        let hosts = Hosts::new(Some("git.example"), |name| variables.get(name).map(|value| value.to_string()));
        for (host, url, token) in [
            ("github.com", "https://api.github.com", "a"),
            ("acme.ghe.com", "https://api.acme.ghe.com", "a"),
            ("git.example", "https://git.example/api/v3", "b"),
        ] {
            assert_eq!((hosts.api_url(host).as_str(), hosts.token(host).await.as_deref()), (url, Some(token)));
        }
        assert!(!hosts.is_github("other.example"));
    }
}
