//! The plugins that the user has installed in Claude Code: which are enabled here, and what each brings.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;
use signoff_protocol::McpServer;

use super::file::{Object, Reader, read_object};
use super::switches;
use crate::entry::Item;
use crate::file::Source;
use crate::layer::{Layer, Owner};
use crate::plugin::Plugin;
use crate::{Error, Handler, Settings, mcp, plain_server_name, project_root};

const MANIFEST: &str = ".claude-plugin/plugin.json";
const OPTION: &str = "user_config.";
/// The manifest's fields and the default places of what has no counterpart here.
const UNUSED_FIELDS: [&str; 6] = ["lspServers", "outputStyles", "workflows", "channels", "monitors", "experimental"];
const UNUSED_PARTS: [&str; 6] = [".lsp.json", "output-styles", "workflows", "monitors", "themes", "settings.json"];

/// An entry of `installed_plugins.json`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Installation {
    install_path: PathBuf,
    /// Nothing, if it is for every project.
    project_path: Option<PathBuf>,
}

pub(super) fn add_layers(layers: &mut Vec<Layer>, settings: &mut Settings) {
    let store = super::home(settings).join("plugins");
    let registry = store.join("installed_plugins.json");
    let installed = match read_object(&registry, settings).and_then(|(_, mut file)| file.remove("plugins")) {
        Some(Value::Object(installed)) => installed,
        _ => Object::new(),
    };
    for layer in layers.iter() {
        for (id, _) in layer.switches.plugins.iter().filter(|(id, is_on)| **is_on && !installed.contains_key(*id)) {
            settings.note_unused(layer.path.display(), format_args!("the plugin {id} is not installed"));
        }
    }
    settings.protected_paths.push(registry.clone());

    let mut added = Vec::new();
    for (id, installations) in installed {
        match installation(installations, &settings.project.folder) {
            Ok(Some(root)) => added.extend(load(&id, root, &store, layers, settings).unwrap_or_default()),
            Ok(None) => settings.note_unused(registry.display(), format_args!("the plugin {id} is another project's")),
            Err(problem) => skip(&registry, &format!("the plugin {id}"), problem, settings),
        }
    }
    // Rules name the server that the user declared, and would miss its twin.
    let declared: Vec<_> = layers.iter().flat_map(|layer| &layer.entries).filter_map(|it| endpoint(&it.item)).collect();
    for layer in &mut added {
        let is_twin = |item: &Item| endpoint(item).is_some_and(|endpoint| declared.contains(&endpoint));
        layer.leave_out(is_twin, "is declared under another name too", settings);
    }
    layers.splice(0..0, added);
}

/// The folder of the one that was installed for this project, or else for all.
fn installation(entry: Value, folder: &Path) -> Result<Option<PathBuf>, &'static str> {
    let all: Vec<Installation> =
        serde_json::from_value(one_or_many(entry).into()).map_err(|_| "its entry has no `installPath`")?;
    let is_here = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path == folder || path == project_root(folder));
    let own = all.iter().find(|it| it.project_path.as_ref().is_some_and(is_here));
    let found = own.or_else(|| all.iter().find(|it| it.project_path.is_none()));
    Ok(found.map(|it| it.install_path.clone()))
}

fn load(id: &str, root: PathBuf, store: &Path, layers: &[Layer], settings: &mut Settings) -> Option<Vec<Layer>> {
    let (name, marketplace) = id.split_once('@').unwrap_or((id, ""));
    let manifest_path = root.join(MANIFEST);
    let listed = (!manifest_path.exists()).then(|| marketplace_entry(name, marketplace, store, settings)).flatten();
    let manifest = read_object(&manifest_path, settings).map(|(_, fields)| fields.into()).or(listed);
    let manifest: Value = manifest.unwrap_or_default();

    let (switch, by_default) = (format!("enabledPlugins.{id}"), manifest["defaultEnabled"] != false);
    if !switches::in_force(&switch, by_default, |it| it.plugins.get(id).copied(), layers, settings) {
        settings.note_unused(root.display(), format_args!("the plugin {id} is turned off"));
        return None;
    }
    if !(root.is_absolute() && root.is_dir()) {
        skip(&root, &format!("the plugin {id}"), "there is no such folder; install it again", settings);
        return None;
    }

    let name = manifest["name"].as_str().unwrap_or(name).to_owned();
    let mut plugin =
        Plugin { name, variables: variables(id, &root, store, &manifest, layers), root, ..Plugin::default() };
    plugin.skills = plugin.skill_folders(&manifest, settings);
    plugin.commands = plugin.places(&manifest, "commands", settings);
    plugin.agents = plugin.places(&manifest, "agents", settings);
    let mut added = plugin.layers(&manifest, "hooks", "hooks/hooks.json", settings);
    added.extend(plugin.layers(&manifest, "mcpServers", ".mcp.json", settings));

    let fields = UNUSED_FIELDS.into_iter().filter(|field| !manifest[field].is_null());
    for part in fields.chain(UNUSED_PARTS.into_iter().filter(|part| plugin.root.join(part).exists())) {
        settings.note_unused(plugin.root.display(), format_args!("`{part}` of the plugin {id}"));
    }
    settings.protected_paths.push(plugin.root.clone());
    settings.plugins.push(plugin);
    Some(added)
}

/// It stands in for the manifest of a plugin that has none.
fn marketplace_entry(name: &str, marketplace: &str, store: &Path, settings: &mut Settings) -> Option<Value> {
    let known = read_object(&store.join("known_marketplaces.json"), settings).map(|(_, known)| known);
    let moved = known.as_ref().and_then(|known| known.get(marketplace)?["installLocation"].as_str());
    let folder = moved.map_or_else(|| store.join("marketplaces").join(marketplace), PathBuf::from);
    let (_, listing) = read_object(&folder.join(".claude-plugin/marketplace.json"), settings)?;
    listing.get("plugins")?.as_array()?.iter().find(|entry| entry["name"] == name).cloned()
}

fn variables(id: &str, root: &Path, store: &Path, manifest: &Value, layers: &[Layer]) -> BTreeMap<String, String> {
    let data = store.join("data").join(id.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-"));
    let folders = [("CLAUDE_PLUGIN_ROOT", root), ("CLAUDE_PLUGIN_DATA", data.as_path())];
    let chosen = layers.iter().find_map(|layer| layer.switches.plugin_options.get(id));
    let options = manifest["userConfig"].as_object().into_iter().flatten().filter_map(|(key, declared)| {
        let value = chosen.and_then(|chosen| chosen["options"].get(key)).or(declared.get("default"))?;
        Some((format!("{OPTION}{key}"), value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
    });
    folders.into_iter().map(|(name, path)| (name.to_owned(), path.display().to_string())).chain(options).collect()
}

impl Plugin {
    fn skill_folders(&self, manifest: &Value, settings: &mut Settings) -> Vec<PathBuf> {
        let (mut folders, usual) = (self.places(manifest, "skills", settings), self.root.join("skills"));
        // Plugins that share their marketplace's top folder each name their own skills in it.
        let shares_root = matches!(manifest["source"].as_str(), Some("." | "./"));
        if manifest["skills"].is_null() && !usual.exists() && self.root.join("SKILL.md").exists() {
            folders = vec![self.root.clone()];
        } else if !shares_root && !folders.contains(&usual) {
            folders.push(usual);
        }
        folders
    }

    /// Those that the manifest gives for `field`, or else the folder of that name.
    fn places(&self, manifest: &Value, field: &str, settings: &mut Settings) -> Vec<PathBuf> {
        match &manifest[field] {
            Value::Null => vec![self.root.join(field)],
            given => one_or_many(given.clone()).iter().filter_map(|it| self.inside(it, field, settings)).collect(),
        }
    }

    fn inside(&self, given: &Value, field: &str, settings: &mut Settings) -> Option<PathBuf> {
        let path = given.as_str().map(|path| path_clean::clean(self.root.join(fill_in(path, &self.variables))));
        let path = path.filter(|path| path.starts_with(&self.root) && path.exists());
        if path.is_none() {
            skip(&self.root.join(MANIFEST), &format!("{given} in `{field}`"), "the plugin has no such file", settings);
        }
        path
    }

    /// Its hooks or its servers: those in the `usual` file, and those that the manifest holds or points to.
    fn layers(&self, manifest: &Value, field: &str, usual: &str, settings: &mut Settings) -> Vec<Layer> {
        let (mut files, mut tables) = (vec![self.root.join(usual)], Vec::new());
        for given in one_or_many(manifest[field].clone()) {
            match given {
                Value::Object(table) => tables.push((self.root.join(MANIFEST), table)),
                path => files.extend(self.inside(&path, field, settings).filter(|path| *path != self.root.join(usual))),
            }
        }
        let read = |path: &PathBuf| Some((path.clone(), read_object(path, settings)?.1));
        let in_files: Vec<_> = files.iter().filter_map(read).collect();

        let (workspace, mut layers) = (settings.workspace.clone(), Vec::new());
        for (path, mut table) in in_files.into_iter().chain(tables) {
            let name = path.display().to_string();
            let source = Source { name, text: String::new(), is_file: false, anchor: &workspace };
            let mut reader = Reader::new(&source, Owner::User, settings);
            // Both are written with the outer key and without it.
            let table = table.remove(field).unwrap_or_else(|| table.into());
            if field == "hooks" {
                reader.hooks(table)
            } else {
                reader.servers(table)
            }
            let mut layer = reader.layer;
            layer.entries.retain_mut(|entry| {
                let adopted = self.adopt(&mut entry.item, &workspace);
                adopted.map_err(|problem| skip(&path, &entry.item.label(), problem, settings)).is_ok()
            });
            layers.push(layer);
        }
        layers
    }

    /// Gives a hook or a server the plugin's name and variables.
    fn adopt(&self, item: &mut Item, workspace: &Path) -> Result<(), &'static str> {
        let fill = |text: &mut String| *text = fill_in(text, &self.variables);
        match item {
            Item::Hook(hook) => {
                if let Handler::Command { command, args } = &mut hook.handler {
                    if args.is_none() && command.contains(&format!("${{{OPTION}")) {
                        return Err("a shell would run the text of the option that it names; give it `args`");
                    }
                    [command].into_iter().chain(args.iter_mut().flatten()).for_each(fill);
                }
                hook.variables = self.environment().collect();
            }
            Item::Server(name, entry) => {
                *name = plain_server_name(&format!("plugin_{}_{name}", self.name));
                let project = BTreeMap::from([("CLAUDE_PROJECT_DIR".to_owned(), workspace.display().to_string())]);
                for text in mcp::texts(&mut entry.server) {
                    *text = fill_in(&fill_in(text, &self.variables), &project);
                }
                if let McpServer::Stdio { env, .. } = &mut entry.server {
                    env.extend(self.environment());
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn environment(&self) -> impl Iterator<Item = (String, String)> {
        self.variables.iter().map(|(name, value)| {
            let option = name.strip_prefix(OPTION).map(|key| format!("CLAUDE_PLUGIN_OPTION_{}", key.to_uppercase()));
            (option.unwrap_or_else(|| name.clone()), value.clone())
        })
    }
}

/// `text` with each `${NAME}` that `variables` has replaced.
pub(crate) fn fill_in(text: &str, variables: &BTreeMap<String, String>) -> String {
    variables.iter().fold(text.to_owned(), |text, (name, value)| text.replace(&format!("${{{name}}}"), value))
}

/// A server's command line, or its address.
fn endpoint(item: &Item) -> Option<(&str, &[String])> {
    let Item::Server(_, entry) = item else { return None };
    Some(match &entry.server {
        McpServer::Stdio { command, args, .. } => (command.as_str(), args.as_slice()),
        McpServer::Http { url, .. } => (url.as_str(), &[][..]),
    })
}

fn one_or_many(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(many) => many,
        one => vec![one],
    }
}

fn skip(file: &Path, what: &str, problem: &str, settings: &mut Settings) {
    settings.warnings.push(Error::file(file, format_args!("skipped {what}: {problem}")).to_string());
}
