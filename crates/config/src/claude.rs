//! Files in the formats that other agents share: `.claude/settings*.json` and `.mcp.json`.
//!
//! They belong to other programs too, so what Signoff has no use for is passed over, not refused.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use crate::entry::{Entry, Item};
use crate::error::explain;
use crate::file::Source;
use crate::hook::HookFields;
use crate::mcp::{self, ServerFields};
use crate::schema::Permissions;
use crate::{Error, Hook, McpEntry};

type Object = Map<String, Value>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SharedFile {
    permissions: SharedPermissions,
    hooks: BTreeMap<String, Vec<HookGroup>>,
    disable_all_hooks: bool,
    status_line: Option<SharedStatusLine>,
    mcp_servers: BTreeMap<String, Object>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SharedPermissions {
    allow: Vec<String>,
    ask: Vec<String>,
    deny: Vec<String>,
    additional_directories: Vec<String>,
}

#[derive(Deserialize)]
struct HookGroup {
    matcher: Option<String>,
    hooks: Vec<Object>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SharedStatusLine {
    command: String,
    refresh_interval: Option<f64>,
}

pub(crate) fn entries(source: &Source, warnings: &mut Vec<String>) -> Result<Vec<Entry>, Error> {
    let file = parse(source)?;
    let SharedPermissions { allow, ask, deny, additional_directories } = file.permissions;
    let mut entries = Permissions { allow, ask, deny }.entries(source, true);
    let mut add = |item| entries.push(Entry::new(source, item));
    let mut skip = |name: &str, what: String, problem: String| {
        warnings.push(Error::new(source.place_of(name), format_args!("skipped {what}: {problem}")).to_string());
    };

    for directory in additional_directories {
        add(Item::value(&["additional_directories"], [directory]));
    }
    if let Some(SharedStatusLine { command, refresh_interval }) = file.status_line {
        let refresh_seconds = refresh_interval.map(|seconds| seconds.ceil() as u64);
        add(Item::value(&["status_line"], json!({ "command": command, "refresh_seconds": refresh_seconds })));
    }
    for (event, groups) in file.hooks.iter().filter(|_| !file.disable_all_hooks) {
        for (group, handler) in groups.iter().flat_map(|group| group.hooks.iter().map(move |hook| (group, hook))) {
            match hook(event, group, handler, source) {
                Ok(hook) => add(Item::Hook(hook)),
                Err(problem) => skip(event, format!("a {event} hook"), problem),
            }
        }
    }
    for (name, fields) in &file.mcp_servers {
        let plain_name = mcp::plain_server_name(name);
        match mcp::check_name(&plain_name).and_then(|()| server(fields, source)) {
            Ok(_) if fields.get("disabled") == Some(&Value::Bool(true)) => {}
            Ok(entry) => add(Item::Server(plain_name, entry)),
            Err(problem) => skip(name, format!("the MCP server {name}"), problem),
        }
    }
    Ok(entries)
}

fn parse(source: &Source) -> Result<SharedFile, Error> {
    if source.text.trim().is_empty() {
        return Ok(SharedFile::default());
    }
    let mut document = serde_json::Deserializer::from_str(&source.text);
    let invalid = |key: &str, error: &serde_json::Error| {
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(message, _)| message);
        let problem = if error.is_data() { explain(key, message) } else { format!("not valid JSON: {message}") };
        Error::new(format_args!("{}:{}", source.name, error.line()), problem)
    };
    let file = serde_path_to_error::deserialize(&mut document)
        .map_err(|error| invalid(&error.path().to_string(), error.inner()))?;
    document.end().map_err(|error| invalid(".", &error))?;
    Ok(file)
}

fn hook(event: &str, group: &HookGroup, handler: &Object, source: &Source) -> Result<Hook, String> {
    let event = event.parse().map_err(|_| "Signoff has no such event")?;
    let mut fields: HookFields = pick(handler, HookFields::COMMON_NAMES)?;
    fields.matcher = group.matcher.clone();
    let blocks_on_failure = handler.get("onFailure").is_some_and(|action| action == "block");
    Ok(Hook { from_claude: true, blocks_on_failure, ..fields.into_hook(event, source)? })
}

fn server(fields: &Object, source: &Source) -> Result<McpEntry, String> {
    let timeout = fields.get("timeout").and_then(Value::as_u64).filter(|ms| *ms > 0).map(Duration::from_millis);
    Ok(McpEntry { timeout, ..pick::<ServerFields>(fields, ServerFields::COMMON_NAMES)?.into_entry(source)? })
}

/// Reads only the fields that `names` lists.
fn pick<T: DeserializeOwned>(object: &Object, names: &str) -> Result<T, String> {
    let known = names.split(' ').filter_map(|name| Some((name, object.get(name)?.clone())));
    serde_path_to_error::deserialize(Value::from_iter(known))
        .map_err(|error| explain(&error.path().to_string(), &error.inner().to_string()))
}
