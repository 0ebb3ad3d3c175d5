//! One file in a format that other agents share: `settings*.json`, `.mcp.json`, or a part of a plugin.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use signoff_protocol::{Decision, RuleOrigin, WrittenRule};

use crate::entry::{Entry, Item, KEY_HELPER};
use crate::error::explain;
use crate::file::{self, Source};
use crate::hook::HookFields;
use crate::layer::{Layer, Owner, Switches};
use crate::mcp::{self, ServerFields};
use crate::{Error, Hook, McpEntry, Settings};

pub(super) type Object = Map<String, Value>;

/// The part of a settings file that must be readable, or the whole file is refused.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Strict {
    permissions: Option<Denials>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Denials {
    deny: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct HookGroup {
    matcher: Option<String>,
    hooks: Vec<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StatusLine {
    command: String,
    refresh_interval: Option<f64>,
}

pub(crate) fn read_settings(source: &Source, owner: Owner, settings: &mut Settings) -> Result<Layer, Error> {
    let Strict { permissions } = parse(source)?;
    let mut reader = Reader::new(source, owner, settings);
    for text in permissions.and_then(|permissions| permissions.deny).unwrap_or_default() {
        if text.contains(char::REPLACEMENT_CHARACTER) {
            return Err(Error::new(source.place_of(&text), file::NOT_UTF_8));
        }
        reader.rule(Decision::Deny, text);
    }
    for (key, value) in parse::<Object>(source)?.into_iter().filter(|(_, value)| !value.is_null()) {
        reader.setting(&key, value);
    }
    Ok(reader.layer)
}

/// A `.mcp.json` holds no rules, so one that cannot be read costs only its servers.
pub(crate) fn read_servers(path: &Path, owner: Owner, settings: &mut Settings) -> Option<Layer> {
    let (source, object) = read_object(path, settings)?;
    let mut reader = Reader::new(&source, owner, settings);
    for (key, value) in object {
        match key.as_str() {
            "mcpServers" => reader.servers(value),
            _ => reader.unused(&key),
        }
    }
    Some(reader.layer)
}

/// Nothing if there is no such file, and nothing but a warning if it cannot be read.
pub(super) fn read_object<'a>(path: &'a Path, settings: &mut Settings) -> Option<(Source<'a>, Object)> {
    let read = file::read(path).transpose()?.and_then(|text| {
        let source =
            Source { name: path.display().to_string(), text, is_file: true, anchor: path.parent().unwrap_or(path) };
        parse(&source).map(|object| (source, object))
    });
    read.map_err(|error| settings.warnings.push(format!("skipped {error}"))).ok()
}

pub(super) fn parse<'a, T: Default + Deserialize<'a>>(source: &'a Source) -> Result<T, Error> {
    if source.text.trim().is_empty() {
        return Ok(T::default());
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

/// Gathers a layer entry by entry, so that a faulty one takes no other with it.
pub(super) struct Reader<'a> {
    source: &'a Source<'a>,
    settings: &'a mut Settings,
    pub layer: Layer,
}

impl<'a> Reader<'a> {
    pub fn new(source: &'a Source<'a>, owner: Owner, settings: &'a mut Settings) -> Self {
        let (path, switches) = (source.name.clone().into(), Switches::default());
        Self { source, settings, layer: Layer { path, owner, is_shared: true, entries: Vec::new(), switches } }
    }

    fn setting(&mut self, key: &str, value: Value) {
        match key {
            "permissions" => self.permissions(value),
            "hooks" => self.hooks(value),
            "mcpServers" => self.servers(value),
            "env" => self.variables(value),
            KEY_HELPER => {
                if let Some(line) = self.typed::<String>(key, value).filter(|line| !line.trim().is_empty()) {
                    self.add(Item::value(&[key], line));
                }
            }
            "statusLine" => self.status_line(value),
            "disableAllHooks" => self.layer.switches.disables_hooks = self.typed(key, value),
            "disabledMcpjsonServers" => self.layer.switches.rejected_servers = self.texts(key, value),
            "enabledPlugins" => {
                for (id, value) in self.table(key, value) {
                    let is_enabled = self.typed(&id, value);
                    self.layer.switches.plugins.extend(is_enabled.map(|is_enabled| (id, is_enabled)));
                }
            }
            // These reach programs that the user installed, so no repository may set them.
            "pluginConfigs" if self.layer.owner == Owner::User => {
                self.layer.switches.plugin_options = self.table(key, value);
            }
            _ => self.unused(key),
        }
    }

    fn permissions(&mut self, value: Value) {
        let mut table = self.table("permissions", value);
        for (key, decision) in [("ask", Decision::Ask), ("allow", Decision::Allow)] {
            for text in self.texts(key, table.shift_remove(key).unwrap_or_default()) {
                self.rule(decision, text);
            }
        }
        for (key, value) in table {
            match key.as_str() {
                "deny" => {}
                "additionalDirectories" => {
                    for directory in self.texts(&key, value) {
                        self.add(Item::value(&["additional_directories"], [directory]));
                    }
                }
                _ => self.unused(&format!("permissions.{key}")),
            }
        }
    }

    fn rule(&mut self, decision: Decision, text: String) {
        let origin = RuleOrigin::ClaudeFile { path: self.source.name.clone().into(), line: self.source.line_of(&text) };
        self.add(Item::Rule(WrittenRule { decision, text, anchor: self.source.anchor.to_owned(), origin }));
    }

    fn variables(&mut self, value: Value) {
        for (name, value) in self.table("env", value) {
            let text = match value {
                Value::String(text) => Some(text),
                Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
                _ => None,
            };
            let is_name = !name.is_empty() && !name.contains(['=', '\0']);
            match text.filter(|text| is_name && !text.contains('\0')) {
                Some(text) => self.add(Item::Variable(name, text)),
                None => self.skip(&name, &format!("the variable {name}"), "it needs a name, and text for its value"),
            }
        }
    }

    fn status_line(&mut self, value: Value) {
        if let Some(StatusLine { command, refresh_interval }) = self.typed("statusLine", value) {
            let refresh_seconds = refresh_interval.map(|seconds| seconds.ceil() as u64);
            self.add(Item::value(&["status_line"], json!({ "command": command, "refresh_seconds": refresh_seconds })));
        }
    }

    pub fn hooks(&mut self, value: Value) {
        for (event, groups) in self.table("hooks", value) {
            for group in self.typed::<Vec<Value>>(&event, groups).unwrap_or_default() {
                let hooks = match from_value::<HookGroup>(group) {
                    Ok(HookGroup { matcher, hooks }) => {
                        hooks.into_iter().map(|handler| self.hook(&event, matcher.clone(), handler)).collect()
                    }
                    Err(problem) => vec![Err(problem)],
                };
                for hook in hooks {
                    match hook {
                        Ok(hook) => self.add(Item::Hook(hook)),
                        Err(problem) => self.skip(&event, &format!("a {event} hook"), &problem),
                    }
                }
            }
        }
    }

    fn hook(&mut self, event: &str, matcher: Option<String>, handler: Value) -> Result<Hook, String> {
        let what = format!("a {event} hook");
        let event = event.parse().map_err(|_| "Signoff has no such event")?;
        let mut handler: Object = from_value(handler)?;
        let blocks_on_failure = handler.shift_remove("onFailure").is_some_and(|action| action == "block");
        let mut fields: HookFields = self.pick(handler, HookFields::COMMON_NAMES, &what)?;
        fields.matcher = matcher;
        let hook = Hook { from_claude: true, blocks_on_failure, ..fields.into_hook(event, self.source)? };
        if let Some(pattern) = hook.pattern() {
            fancy_regex::Regex::new(pattern).map_err(|error| format!("its matcher {pattern:?} is faulty: {error}"))?;
        }
        Ok(hook)
    }

    pub fn servers(&mut self, value: Value) {
        for (name, fields) in self.table("mcpServers", value) {
            let (plain_name, what) = (mcp::plain_server_name(&name), format!("the MCP server {name}"));
            if fields["disabled"] == true {
                self.settings.note_unused(&self.source.name, format_args!("{what} is turned off"));
                continue;
            }
            match mcp::check_name(&plain_name).and_then(|()| self.server(fields, &what)) {
                Ok(entry) => self.add(Item::Server(plain_name, entry)),
                Err(problem) => self.skip(&name, &what, &problem),
            }
        }
    }

    fn server(&mut self, fields: Value, what: &str) -> Result<McpEntry, String> {
        let mut fields: Object = from_value(fields)?;
        fields.shift_remove("disabled");
        let milliseconds = fields.shift_remove("timeout").and_then(|timeout| timeout.as_u64()).filter(|ms| *ms > 0);
        let entry = self.pick::<ServerFields>(fields, ServerFields::COMMON_NAMES, what)?.into_entry(self.source)?;
        Ok(McpEntry { timeout: milliseconds.map(Duration::from_millis), ..entry })
    }

    /// Reads only the fields that `names` lists.
    fn pick<T: DeserializeOwned>(&mut self, object: Object, names: &str, what: &str) -> Result<T, String> {
        let given = object.into_iter().filter(|(_, value)| !value.is_null());
        let (known, others): (Object, Object) = given.partition(|(key, _)| names.split(' ').any(|name| name == key));
        for key in others.keys() {
            self.settings.note_unused(&self.source.name, format_args!("`{key}` of {what}"));
        }
        from_value(known.into())
    }

    pub fn texts(&mut self, key: &str, value: Value) -> Vec<String> {
        let mut texts = Vec::new();
        for item in self.typed::<Vec<Value>>(key, value).unwrap_or_default() {
            match from_value(item) {
                Ok(text) => texts.push(text),
                Err(problem) => self.skip(key, &format!("an entry of `{key}`"), &problem),
            }
        }
        texts
    }

    fn table(&mut self, key: &str, value: Value) -> Object {
        self.typed(key, value).unwrap_or_default()
    }

    fn typed<T: DeserializeOwned>(&mut self, key: &str, value: Value) -> Option<T> {
        from_value::<Option<T>>(value).map_err(|problem| self.skip(key, &format!("`{key}`"), &problem)).ok()?
    }

    fn add(&mut self, item: Item) {
        match item.describe().contains(char::REPLACEMENT_CHARACTER) {
            true => self.skip("", &item.label(), &format!("the file {}", file::NOT_UTF_8)),
            false => self.layer.entries.push(Entry::new(self.source, item)),
        }
    }

    /// `key` finds the line.
    fn skip(&mut self, key: &str, what: &str, problem: &str) {
        let warning = Error::new(self.source.place_of(key), format_args!("skipped {what}: {problem}"));
        self.settings.warnings.push(warning.to_string());
    }

    fn unused(&mut self, key: &str) {
        if key != "$schema" {
            self.settings.note_unused(&self.source.name, format_args!("`{key}`"));
        }
    }
}

fn from_value<T: DeserializeOwned>(value: Value) -> Result<T, String> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let message = error.inner().to_string();
        // Text in the wrong place may be a key, so it is not repeated.
        let message = match message.strip_prefix("invalid type: string ").and_then(|it| it.rsplit_once(", expected ")) {
            Some((_, expected)) => format!("invalid type: text, expected {expected}"),
            None => message,
        };
        explain(&error.path().to_string(), &message)
    })
}
