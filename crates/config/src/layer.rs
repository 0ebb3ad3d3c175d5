//! One file of settings, and whose it is.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::Settings;
use crate::entry::{Entry, Item};

pub(crate) const MCP_FILE: &str = ".mcp.json";
pub(crate) const PROJECT_FILE: &str = ".signoff/config.toml";
pub(crate) const LOCAL_FILE: &str = ".signoff/config.local.toml";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Owner {
    User,
    /// The top of the repository that the workspace is a subfolder of. Its commands expect to run elsewhere.
    Above,
    Project,
}

/// What one file says, before trust is considered.
pub(crate) struct Layer {
    pub path: PathBuf,
    pub owner: Owner,
    /// It is another agent's file.
    pub is_shared: bool,
    pub entries: Vec<Entry>,
    pub switches: Switches,
}

impl Layer {
    /// Drops some entries, and lists each as not used. `reason` ends a sentence that starts with the entry.
    pub fn leave_out(&mut self, is_unwanted: impl Fn(&Item) -> bool, reason: &str, settings: &mut Settings) {
        for Entry { item, source } in self.entries.extract_if(.., |entry| is_unwanted(&entry.item)) {
            settings.note_unused(source, format_args!("{} {reason}", item.label()));
        }
    }
}

#[derive(Default)]
pub(crate) struct Switches {
    pub disables_hooks: Option<bool>,
    /// Whether each is enabled, by `NAME@MARKETPLACE`.
    pub plugins: BTreeMap<String, bool>,
    pub plugin_options: Map<String, Value>,
    /// Of those in `.mcp.json`.
    pub rejected_servers: Vec<String>,
    /// Of those in any shared file.
    pub disabled_servers: Vec<String>,
}
