//! `$CLAUDE_ENV_FILE`: a script that a `SessionStart` hook writes, whose variables later commands and hooks get.
//!
//! It is run once, as the end of the hook, and only the variables that it changed are kept. So keys among them can be
//! withheld and masked, and the sandbox's own variables still win.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::Path;
use std::time::Duration;

use signoff_process::{Exports, Program};
use signoff_protocol::first_line;
use signoff_secrets::Secrets;
use tempfile::NamedTempFile;
use tokio::sync::Mutex;

pub(crate) const VARIABLE: &str = "CLAUDE_ENV_FILE";

/// Prints the environment, an empty record, and the environment again after the script on its input.
pub(crate) const EVALUATOR: &str =
    r#"signoff_script=$(cat); /usr/bin/env -0; printf '\0'; set -a; eval "$signoff_script" >&2; /usr/bin/env -0"#;
/// The shell keeps these itself.
const SHELLS_OWN: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];
/// Enough for a version manager to switch.
const TIMEOUT: Duration = Duration::from_secs(60);
/// Of the shell's complaint.
const MAX_QUOTED_CHARS: usize = 200;

pub(crate) fn create(folder: &Path) -> io::Result<NamedTempFile> {
    std::fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix("env-").suffix(".sh").tempfile_in(folder)
}

/// What a session's programs are given, and what is kept from them.
pub(crate) struct Environment {
    pub exports: Exports,
    pub secrets: Secrets,
    /// A hook that runs again, after compaction, adds nothing to `PATH` twice and sources no file that was edited since.
    scripts_run: Mutex<HashSet<String>>,
}

impl Environment {
    pub fn new(exports: Exports, secrets: Secrets) -> Self {
        Self { exports, secrets, scripts_run: Mutex::default() }
    }

    /// Takes up what `file` sets. The error ends a sentence that starts with the file.
    pub async fn adopt(&self, file: &Path, evaluator: impl FnOnce() -> Program) -> Result<(), String> {
        let bytes = std::fs::read(file).map_err(|error| format!("cannot be read: {error}"))?;
        let script = encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n");
        // Held to the end, so that each script starts from what the last one left.
        let mut scripts_run = self.scripts_run.lock().await;
        if script.trim().is_empty() || !scripts_run.insert(script.clone()) {
            return Ok(());
        }
        let ran = evaluator().run(script.as_bytes(), TIMEOUT).await.map_err(|error| format!("did not run: {error}"))?;
        let (before, after) = ran.stdout.split_once("\0\0").unwrap_or_default();
        let (before, after) = (variables(before), variables(after));
        if after.is_empty() || ran.timed_out {
            return Err("did not run to its end, so it set nothing".into());
        }
        for (name, value) in after.iter().filter(|(name, value)| before.get(*name) != Some(*value)) {
            self.secrets.learn(name, value);
            if !self.secrets.withheld_variables().iter().any(|withheld| withheld == name) {
                self.exports.set((*name).to_owned(), Some((*value).to_owned()));
            }
        }
        for name in before.keys().filter(|name| !after.contains_key(*name)) {
            self.exports.set((*name).to_owned(), None);
        }
        // The shell numbers the line in each complaint. Tools that the script calls print other things.
        match ran.stderr.lines().find(|line| line.contains(": line ")) {
            Some(complaint) => Err(format!("has a fault: {}", first_line(complaint, MAX_QUOTED_CHARS))),
            None => Ok(()),
        }
    }
}

fn variables(records: &str) -> BTreeMap<&str, &str> {
    records
        .split('\0')
        .filter_map(|record| record.split_once('='))
        .filter(|(name, _)| !SHELLS_OWN.contains(name))
        .collect()
}
