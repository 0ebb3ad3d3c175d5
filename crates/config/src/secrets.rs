//! What the settings know of where secrets are.

use std::path::{Path, PathBuf};

use signoff_protocol::McpServer;
use signoff_secrets::{Origins, Secrets};

use crate::Settings;

/// Of this workspace's state: temp files and saved output, plans, and the changes that were put back.
const OPEN_STATE: [&str; 3] = ["scratch", "plans", "put-back"];

/// Each names a file, anywhere, that signs in to a cloud.
const KEY_FILE_VARIABLES: [&str; 6] = [
    "GOOGLE_APPLICATION_CREDENTIALS",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
    "AZURE_FEDERATED_TOKEN_FILE",
    "AZURE_CLIENT_CERTIFICATE_PATH",
];

impl Settings {
    /// A new value, which has read nothing yet. The gate keeps the one that a session shares.
    pub fn secrets(&self) -> Secrets {
        let (dirs, own) = (&self.dirs, self.dirs.workspace_state(&self.workspace));
        Secrets::new(Origins {
            home: dirs.home.clone(),
            workspace: self.workspace.clone(),
            variables: self.named_values(),
            key_files: self.key_files().collect(),
            withheld: self.secret_variables.clone(),
            state: vec![
                (dirs.tokens.clone(), "tokens"),
                // Conversations, and snapshots with their copies of env files.
                (dirs.state.join("workspaces"), "workspaces"),
                (dirs.state.join("memory.db"), "memory.db"),
            ],
            open_state: OPEN_STATE.map(|name| own.join(name)).into(),
        })
    }

    fn key_files(&self) -> impl Iterator<Item = PathBuf> {
        let named = self.env.iter().filter(|(name, _)| KEY_FILE_VARIABLES.contains(name));
        named.filter_map(|(_, path)| Path::new(path).canonicalize().ok()).filter(|file| file.is_file())
    }

    fn named_values(&self) -> Vec<(String, String)> {
        let mut values: Vec<_> = self.env.iter().chain(self.variables.iter()).collect();
        let of_hooks = self.hooks.iter().flat_map(|hook| &hook.variables);
        values.extend(of_hooks.map(|(name, value)| (name.as_str(), value.as_str())));
        for provider in &self.providers {
            values.extend(provider.secrets().map(|key| ("API_KEY", key.expose())));
            values.extend(provider.headers.values.iter().map(|(name, value)| (name.as_str(), value.expose())));
            values.push(("base_url", &provider.base_url));
        }
        for entry in self.mcp_servers.values() {
            let named = match &entry.server {
                McpServer::Stdio { env, args, .. } => {
                    values.extend(args.iter().map(|argument| argument.split_once('=').unwrap_or(("url", argument))));
                    env
                }
                McpServer::Http { url, headers } => {
                    values.push(("url", url));
                    headers
                }
            };
            values.extend(named.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        }
        values.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
    }
}
