//! Folds the entries of all layers into the settings in force.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};
use url::Url;

use crate::entry::{Entry, Item, KEY_HELPER};
use crate::error::one_line;
use crate::headers::ANTHROPIC_HEADERS;
use crate::paths::{absolute, folder_for};
use crate::provider::{BUILT_IN, SavedKeys};
use crate::schema::{ADDITIVE, ConfigFile};
use crate::{Error, InForce, Provider, Settings, claude, key_helper, mcp};

/// Long enough for a large project's whole test suite.
const DEFAULT_CHECK_TIMEOUT_SECONDS: u64 = 1800;
/// About as long as a person waits for a receipt.
const DEFAULT_PROOF_SECONDS: u64 = 60;
/// Enough to search, read and follow one lead.
const DEFAULT_ARCHITECT_TOOL_TURNS: u32 = 4;

const USUAL_PATH: &str = "/usr/local/bin:/usr/bin:/bin";

const GITHUB_TOKENS: [&str; 4] = ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

pub(crate) fn apply(entries: Vec<Entry>, settings: &mut Settings) -> Result<(), Error> {
    let (mut merged, mut variables) = (Value::Object(Map::new()), BTreeMap::new());
    let (users_file, mut users_variables) = (claude::home(settings).join("settings.json"), Vec::new());
    for Entry { item, source } in entries {
        // These run outside the sandbox for as long as the session lasts, so changing one is changing a setting.
        if !matches!(item, Item::Server(..)) {
            settings.protected_paths.extend(item.scripts(&settings.workspace));
        }
        match item {
            Item::Value { key, value } => {
                let slot = key.iter().fold(&mut merged, |table, part| &mut table[part]);
                merge(slot, &key.join("."), value, &source, &mut settings.in_force);
            }
            Item::Rule(rule) => settings.rules.push(rule),
            Item::Hook(hook) => settings.hooks.push(hook),
            Item::Server(name, entry) => drop(settings.mcp_servers.insert(name, entry)),
            Item::Variable(name, value) => {
                if Path::new(&source) == users_file {
                    users_variables.push((name.clone(), value.clone()));
                }
                variables.insert(name, (value, source));
            }
        }
    }

    let helper = merged.as_object_mut().and_then(|table| table.shift_remove(KEY_HELPER));
    let declared = merged["provider"].as_object().into_iter().flat_map(|table| table.keys().cloned()).collect();
    let mut file: ConfigFile = serde_json::from_value(merged).map_err(|error| Error::new("settings", error))?;
    providers(&mut file, declared, settings)?;
    claude::set_up_providers(&users_variables.into_iter().collect(), settings);
    if let Some(Value::String(line)) = helper {
        key_helper::apply(&line, &mut variables, settings);
    }
    values(file, settings);
    set_variables(variables, settings);
    expand_servers(settings);
    Ok(())
}

/// `variables` has each one's value and file.
fn set_variables(variables: BTreeMap<String, (String, String)>, settings: &mut Settings) {
    let mut values = BTreeMap::new();
    for (name, (value, source)) in variables {
        if settings.secret_variables.contains(&name) {
            let is_given = |key: &str| !key.is_empty() && value.trim_end().ends_with(key);
            if !settings.providers.iter().flat_map(Provider::secrets).any(|key| is_given(key.expose())) {
                let note = format!("the key {name} is kept from commands, and Signoff does not take it from here");
                settings.note_unused(&source, note);
            }
        } else if BUILT_IN.iter().any(|known| known.base_url_variable == Some(name.as_str()))
            && settings.providers.iter().all(|provider| provider.base_url != value.trim_end_matches('/'))
        {
            settings
                .note_unused(&source, format_args!("{name} reaches commands, but does not move Signoff's provider"));
        }
        values.insert(name, value);
    }
    let programs = settings.plugins.iter().map(|plugin| plugin.root.join("bin")).filter(|folder| folder.is_dir());
    for folder in programs {
        let path = values.entry("PATH".into()).or_insert_with(|| settings.env.get("PATH").unwrap_or(USUAL_PATH).into());
        *path = format!("{path}:{}", folder.display());
    }
    settings.variables = values.into_iter().collect();
}

fn expand_servers(settings: &mut Settings) {
    let env = settings.env_with_variables();
    let Settings { mcp_servers, warnings, .. } = settings;
    mcp_servers.retain(|name, entry| {
        if let Err(variable) = mcp::expand_variables(&mut entry.server, &env) {
            let problem = format!("skipped the MCP server {name}: set the variable {variable}");
            warnings.push(Error::new(&entry.origin, problem).to_string());
            return false;
        }
        true
    });
}

fn merge(slot: &mut Value, key: &str, value: Value, source: &str, in_force: &mut Vec<InForce>) {
    match value {
        Value::Object(table) => {
            for (name, value) in table {
                merge(&mut slot[&name], &format!("{key}.{name}"), value, source, in_force);
            }
        }
        Value::Null => {}
        value => {
            // A header may hold a key that was written out.
            let is_header = key.starts_with("provider.") && key.contains(".headers.");
            let shown = if is_header { "(hidden)".into() } else { shown(&value) };
            let shown = InForce { key: one_line(key), value: shown, source: source.to_owned() };
            match (slot, value) {
                (Value::Array(list), Value::Array(more)) if ADDITIVE.contains(&key) => list.extend(more),
                (slot, value) => {
                    in_force.retain(|earlier| earlier.key != key);
                    *slot = value;
                }
            }
            in_force.push(shown);
        }
    }
}

/// A value as `doctor` shows it: a URL loses its password.
fn shown(value: &Value) -> String {
    let Some(text) = value.as_str() else { return one_line(&value.to_string()) };
    if let Ok(mut url) = Url::parse(text)
        && url.password().is_some()
        && url.set_password(Some("hidden")).is_ok()
    {
        return url.into();
    }
    one_line(text)
}

fn providers(file: &mut ConfigFile, mut names: Vec<String>, settings: &mut Settings) -> Result<(), Error> {
    let saved = SavedKeys::load(&settings.dirs)?;
    names.retain(|name| BUILT_IN.iter().all(|known| known.name != name));
    names.extend(BUILT_IN.iter().map(|known| known.name.to_owned()));
    for name in names {
        let is_declared = file.provider.contains_key(&name);
        let fields = file.provider.remove(&name).unwrap_or_default();
        let Some(mut provider) = fields.into_provider(&name, &settings.env, &saved) else {
            let prefix = format!("provider.{name}.");
            let given = settings.in_force.iter().find(|setting| setting.key.starts_with(&prefix));
            let built_in = BUILT_IN.map(|known| known.name).join(", ");
            let problem = format!("`provider.{name}` needs a `base_url`, since it is not built in ({built_in})");
            return Err(Error::new(given.map_or("settings", |setting| &setting.source), problem));
        };
        provider.max_output_tokens = provider.max_output_tokens.or(file.max_output_tokens.map(NonZeroU64::get));
        provider.num_ctx = provider.num_ctx.or(file.num_ctx.map(NonZeroU64::get));
        provider.is_declared = is_declared;
        if let Some(command) = &mut provider.key_command {
            command.folder = folder_for(&format!("provider.{name}.api_key_command"), settings);
        }
        settings.providers.push(provider);
    }

    let usual = BUILT_IN.iter().flat_map(|known| known.key_variables).chain(&GITHUB_TOKENS).chain(&[ANTHROPIC_HEADERS]);
    let in_use = settings.providers.iter().flat_map(|it| it.api_key_env.iter().chain(&it.headers.variables)).cloned();
    settings.secret_variables = usual.map(|name| (*name).to_owned()).chain(in_use).collect();
    settings.secret_variables.sort();
    settings.secret_variables.dedup();
    Ok(())
}

fn values(file: ConfigFile, settings: &mut Settings) {
    let absolute = |path: &String| absolute(path, &settings.workspace, &settings.dirs.home);
    settings.sandbox_env_files = file.sandbox_env_files.iter().map(absolute).collect();
    for directory in file.additional_directories.iter().map(absolute) {
        match directory.canonicalize() {
            Ok(real) => settings.additional_directories.push(real),
            Err(error) => settings.warnings.push(format!("skipped the additional directory {directory:?}: {error}")),
        }
    }
    settings.model = file.model;
    settings.plan_model = file.plan_model;
    settings.classifier_model = file.classifier_model;
    settings.effort = file.effort.map(|effort| effort.to_string());
    settings.mode = file.mode;
    settings.strategy = file.strategy;
    settings.sandbox = file.sandbox;
    settings.sandbox_ports = file.sandbox_ports.iter().map(|port| port.get()).collect();
    settings.sandbox_ports.sort_unstable();
    settings.sandbox_ports.dedup();
    settings.sandbox_hosts = file.sandbox_hosts;
    settings.sandbox_max_processes = file.sandbox_max_processes.map(NonZeroU64::get);
    settings.sandbox_max_memory_mb = file.sandbox_max_memory_mb.map(NonZeroU64::get);
    settings.check_timeout =
        Duration::from_secs(file.check_timeout_seconds.map_or(DEFAULT_CHECK_TIMEOUT_SECONDS, NonZeroU64::get));
    let proof_seconds = file.proof_seconds.unwrap_or(DEFAULT_PROOF_SECONDS);
    settings.proof_time = (proof_seconds > 0).then(|| Duration::from_secs(proof_seconds));
    settings.max_architect_tool_turns = file.max_architect_tool_turns.unwrap_or(DEFAULT_ARCHITECT_TOOL_TURNS);
    settings.verify_checks = file.verify_checks;
    settings.auto_allow = file.auto_allow;
    settings.max_steps = file.max_steps.map(NonZeroU64::get);
    settings.max_cost = file.max_cost.map(|cost| cost.0);
    settings.worktree = file.worktree;
    settings.status_line = file.status_line;

    let Settings { dirs, workspace, project, .. } = &*settings;
    let own = [dirs.config.clone(), dirs.tokens.clone(), dirs.workspace_state(&project.folder).join("trust.json")];
    // Worktrees live under the state folder, which may be the settings folder too.
    let own = own.into_iter().filter(|path| !workspace.starts_with(path)).chain([workspace.join(".signoff")]);
    let own: Vec<_> = own.collect();
    settings.protected_paths.extend(own);
}
