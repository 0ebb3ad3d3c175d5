//! The shape of `config.toml`, and how one is read into entries.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU64};

use serde::Deserialize;
use serde_json::{Map, Value};
use signoff_protocol::{Decision, HostPattern, Mode, RuleOrigin, WrittenRule};

use crate::dollars::Dollars;
use crate::entry::{Entry, Item};
use crate::error::explain;
use crate::file::Source;
use crate::hook::HookFields;
use crate::mcp::{self, ServerFields};
use crate::provider::ProviderFields;
use crate::{Error, HookEvent, SandboxSetting, StatusLine, Strategy, Worktree};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct ConfigFile {
    pub model: Option<String>,
    pub plan_model: Option<String>,
    pub classifier_model: Option<String>,
    pub effort: Option<Effort>,
    pub mode: Mode,
    pub strategy: Strategy,
    pub sandbox: SandboxSetting,
    pub sandbox_ports: Vec<NonZeroU16>,
    pub sandbox_hosts: Vec<HostPattern>,
    pub sandbox_max_processes: Option<NonZeroU64>,
    pub sandbox_max_memory_mb: Option<NonZeroU64>,
    pub sandbox_env_files: Vec<String>,
    pub additional_directories: Vec<String>,
    pub check_timeout_seconds: Option<NonZeroU64>,
    pub proof_seconds: Option<u64>,
    pub verify_checks: Vec<String>,
    pub max_architect_tool_turns: Option<u32>,
    pub auto_allow: Vec<String>,
    pub max_steps: Option<NonZeroU64>,
    pub max_cost: Option<Dollars>,
    pub max_output_tokens: Option<NonZeroU64>,
    pub num_ctx: Option<NonZeroU64>,
    pub worktree: Worktree,
    pub status_line: Option<StatusLine>,
    pub provider: BTreeMap<String, ProviderFields>,
    permissions: Permissions,
    hooks: BTreeMap<HookEvent, Vec<HookFields>>,
    mcp_servers: BTreeMap<String, ServerFields>,
}

/// The lists that add up across layers, rules aside.
pub(crate) const ADDITIVE: [&str; 4] =
    ["sandbox_ports", "sandbox_hosts", "sandbox_env_files", "additional_directories"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Permissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
}

impl Permissions {
    fn entries(self, source: &Source) -> Vec<Entry> {
        let lists = [(Decision::Deny, self.deny), (Decision::Ask, self.ask), (Decision::Allow, self.allow)];
        let rules = lists.into_iter().flat_map(|(decision, list)| list.into_iter().map(move |text| (decision, text)));
        let entry = |(decision, text): (Decision, String)| {
            let origin = match source.is_file {
                true => RuleOrigin::File { path: source.name.clone().into(), line: source.line_of(&text) },
                false => RuleOrigin::Flag(source.name.clone()),
            };
            Entry::new(source, Item::Rule(WrittenRule { decision, text, anchor: source.anchor.to_owned(), origin }))
        };
        rules.map(entry).collect()
    }
}

#[derive(Clone, Copy, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

pub(crate) fn entries(source: &Source) -> Result<Vec<Entry>, Error> {
    let place = |error: &toml::de::Error| source.place_at(error.span().map(|span| span.start));
    let not_toml = |error| Error::new(place(&error), format_args!("not valid TOML: {}", error.message()));
    let document = toml::Deserializer::parse(&source.text).map_err(not_toml)?;
    let file: ConfigFile = serde_path_to_error::deserialize(document).map_err(|error| {
        Error::new(place(error.inner()), explain(&error.path().to_string(), error.inner().message()))
    })?;

    let mut entries = Vec::new();
    let mut add = |key: &[&str], value| entries.push(Entry::new(source, Item::value(key, value)));
    for (key, value) in toml::from_str::<Map<String, Value>>(&source.text).map_err(not_toml)? {
        match (key.as_str(), value) {
            ("permissions" | "hooks" | "mcp_servers", _) => {}
            ("provider" | "worktree", Value::Object(table)) => {
                table.into_iter().for_each(|(name, value)| add(&[&key, &name], value));
            }
            (key, Value::Array(list)) if ADDITIVE.contains(&key) => {
                list.into_iter().for_each(|value| add(&[key], Value::Array(vec![value])));
            }
            (key, value) => add(&[key], value),
        }
    }
    entries.extend(file.permissions.entries(source));
    for (event, hooks) in file.hooks {
        for (index, fields) in hooks.into_iter().enumerate() {
            let header = source.text.match_indices(&format!("[hooks.{event}]")).nth(index).map(|(offset, _)| offset);
            let invalid = |problem| Error::new(source.place_at(header), format_args!("`hooks.{event}`: {problem}"));
            entries.push(Entry::new(source, Item::Hook(fields.into_hook(event, source).map_err(invalid)?)));
        }
    }
    for (name, fields) in file.mcp_servers {
        let header = source.text.find(&format!("mcp_servers.{name}"));
        let invalid = |problem| Error::new(source.place_at(header), format_args!("`mcp_servers.{name}`: {problem}"));
        mcp::check_name(&name).map_err(invalid)?;
        let entry = fields.into_entry(source).map_err(invalid)?;
        entries.push(Entry::new(source, Item::Server(name, entry)));
    }
    Ok(entries)
}
