//! Changing settings on the user's behalf, leaving the rest of each file as they wrote it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use serde_json::json;
use signoff_protocol::{Decision, McpServer, RuleOrigin, WrittenRule};
use toml_edit::{Array, DocumentMut, InlineTable, Table, TableLike, value};

use crate::entry::Item;
use crate::layer::{LOCAL_FILE, MCP_FILE, PROJECT_FILE};
use crate::provider::SavedKeys;
use crate::{Dirs, Error, McpEntry, Settings, file, mcp};

/// Which file a change goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    User,
    /// Shared with everyone who clones the repository.
    Project,
    /// This workspace alone, and ignored by git.
    Local,
}

/// Makes `model` the user's default.
pub fn save_model(dirs: &Dirs, model: &str) -> Result<(), Error> {
    let _lock = lock(dirs)?;
    edit(&dirs.config_file(), |document| {
        let mut new = toml_edit::Value::from(model);
        if let Some(old) = document.get("model").and_then(|item| item.as_value()) {
            *new.decor_mut() = old.decor().clone();
        }
        document["model"] = value(new);
        Ok(())
    })
}

pub fn save_provider(dirs: &Dirs, name: &str, base_url: &str) -> Result<(), Error> {
    if !url::Url::parse(base_url).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
        return Err(Error::new(format_args!("`{base_url}`"), "give a URL that starts with http:// or https://"));
    }
    let _lock = lock(dirs)?;
    edit(&dirs.config_file(), |document| {
        let provider = table(document, "provider")?.entry(name).or_insert(Table::new().into());
        let provider = provider.as_table_like_mut().ok_or_else(|| format!("`provider.{name}` must be a table"))?;
        provider.insert("base_url", value(base_url));
        Ok(())
    })
}

pub fn save_api_key(dirs: &Dirs, provider: &str, key: &str) -> Result<(), Error> {
    let _lock = lock(dirs)?;
    let mut saved = SavedKeys::load(dirs)?;
    saved.keys.insert(provider.to_owned(), key.trim().to_owned());
    file::write_private(&SavedKeys::path(dirs), &format!("{:#}\n", json!(saved)))
}

/// Each of these returns the file that it changed. What it adds is trusted, and nothing else becomes so.
impl Settings {
    /// Trusts the workspace's files as they stood when these settings were loaded. Load again to see the effect.
    pub fn trust(&self) -> Result<(), Error> {
        self.project.grant_all_asked(&self.dirs)
    }

    pub fn revoke_trust(&self) -> Result<(), Error> {
        self.project.revoke_all(&self.dirs)
    }

    pub fn add_allow_rules(&self, rules: &[String]) -> Result<PathBuf, Error> {
        let item = |text: &String| {
            let (anchor, origin) = (PathBuf::new(), RuleOrigin::Answer);
            Item::Rule(WrittenRule { decision: Decision::Allow, text: text.clone(), anchor, origin })
        };
        self.change(Scope::Local, &rules.iter().map(item).collect::<Vec<_>>(), |document| {
            let permissions = table(document, "permissions")?;
            rules.iter().try_for_each(|rule| append(permissions, "allow", rule.into()))
        })
    }

    pub fn add_sandbox_port(&self, port: u16) -> Result<PathBuf, Error> {
        self.change(Scope::Local, &[Item::value(&["sandbox_ports"], [port])], |document| {
            append(document.as_table_mut(), "sandbox_ports", i64::from(port).into())
        })
    }

    pub fn add_sandbox_host(&self, host: &str) -> Result<PathBuf, Error> {
        self.add_to_list("sandbox_hosts", host)
    }

    pub fn add_sandbox_env_file(&self, path: &str) -> Result<PathBuf, Error> {
        self.add_to_list("sandbox_env_files", path)
    }

    fn add_to_list(&self, key: &str, text: &str) -> Result<PathBuf, Error> {
        self.change(Scope::Local, &[Item::value(&[key], [text])], |document| {
            append(document.as_table_mut(), key, text.into())
        })
    }

    pub fn add_mcp_server(&self, scope: Scope, name: &str, server: &McpServer) -> Result<PathBuf, Error> {
        mcp::check_name(name).map_err(|problem| Error::new(format_args!("`{name}`"), problem))?;
        let entry = McpEntry { server: server.clone(), timeout: None, origin: String::new() };
        self.change(scope, &[Item::Server(name.to_owned(), entry)], |document| {
            let servers = table(document, "mcp_servers")?;
            if servers.contains_key(name) {
                return Err(format!("already has a server named {name}; run `signoff mcp remove {name}` first"));
            }
            servers.insert(name, server_table(server).into());
            Ok(())
        })
    }

    /// Removes the server from the strongest file that declares it.
    pub fn remove_mcp_server(&self, name: &str) -> Result<PathBuf, Error> {
        let _lock = lock(&self.dirs)?;
        let folder = &self.project.folder;
        for path in [folder.join(LOCAL_FILE), folder.join(PROJECT_FILE), folder.join(MCP_FILE), self.dirs.config_file()]
        {
            let Some(text) = file::read_verbatim(&path)? else { continue };
            let without = if path.ends_with(MCP_FILE) { json_without(&text, name) } else { toml_without(&text, name) };
            let Some(without) = without else { continue };
            if path != self.dirs.config_file() {
                self.refuse_link_out(&path)?;
            }
            file::replace(&path, &with_line_ends_of(&text, without))?;
            return Ok(path);
        }
        Err(Error::new(format_args!("`{name}`"), "no such MCP server; `signoff mcp list` shows them"))
    }

    fn change(
        &self,
        scope: Scope,
        items: &[Item],
        change: impl FnOnce(&mut DocumentMut) -> Result<(), String>,
    ) -> Result<PathBuf, Error> {
        let _lock = lock(&self.dirs)?;
        if scope == Scope::User {
            return edit(&self.dirs.config_file(), change).map(|()| self.dirs.config_file());
        }
        let path = self.project.folder.join(if scope == Scope::Local { LOCAL_FILE } else { PROJECT_FILE });
        self.refuse_link_out(&path)?;
        edit(&path, change)?;
        if scope == Scope::Local {
            self.ignore_local_file(&path.with_file_name(".gitignore"))?;
        }
        self.project.grant(&self.dirs, items)?;
        Ok(path)
    }

    /// A repository must not be able to aim Signoff's writes at another file.
    fn refuse_link_out(&self, path: &Path) -> Result<(), Error> {
        let mut within = path.ancestors().take_while(|ancestor| *ancestor != self.project.folder);
        match within.find(|ancestor| ancestor.is_symlink()) {
            Some(link) => Err(Error::file(link, "is a link, so Signoff will not write there; edit it yourself")),
            None => Ok(()),
        }
    }

    fn ignore_local_file(&self, ignore_file: &Path) -> Result<(), Error> {
        const NAME: &str = "config.local.toml";
        self.refuse_link_out(ignore_file)?;
        match file::read_verbatim(ignore_file)? {
            // It ignores itself too, so that `git status` stays clean.
            None => file::replace(ignore_file, &format!("/.gitignore\n/{NAME}\n")),
            Some(text) if text.lines().any(|line| line == "*" || line.trim_start_matches('/') == NAME) => Ok(()),
            Some(text) => file::replace(ignore_file, &format!("{}\n/{NAME}\n", text.trim_end())),
        }
    }
}

/// Keeps two Signoff processes from losing each other's changes.
fn lock(dirs: &Dirs) -> Result<File, Error> {
    let path = dirs.state.join("settings.lock");
    let file = fs::create_dir_all(&dirs.state).and_then(|()| File::create(&path));
    file.and_then(|file| file.lock().map(|()| file)).map_err(|error| file::unwritable(&path, error))
}

fn edit(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<(), String>) -> Result<(), Error> {
    let text = file::read_verbatim(path)?.unwrap_or_default();
    let mut document = text.parse().map_err(|error: toml_edit::TomlError| {
        Error::file(path, format_args!("not valid TOML, so it was left as it is: {}", error.message()))
    })?;
    change(&mut document).map_err(|problem| Error::file(path, problem))?;
    file::replace(path, &with_line_ends_of(&text, document.to_string()))
}

fn with_line_ends_of(old: &str, new: String) -> String {
    if old.contains("\r\n") { new.replace("\r\n", "\n").replace('\n', "\r\n") } else { new }
}

fn table<'a>(document: &'a mut DocumentMut, key: &str) -> Result<&'a mut dyn TableLike, String> {
    let mut new = Table::new();
    new.set_implicit(true);
    document.entry(key).or_insert(new.into()).as_table_like_mut().ok_or_else(|| format!("`{key}` must be a table"))
}

/// Adds `new` to the list unless it is there, on a line of its own if the list is written that way.
fn append(table: &mut dyn TableLike, key: &str, mut new: toml_edit::Value) -> Result<(), String> {
    let list = table.entry(key).or_insert(value(Array::new()));
    let list = list.as_array_mut().ok_or_else(|| format!("`{key}` must be a list"))?;
    if list.iter().any(|old| (old.as_str(), old.as_integer()) == (new.as_str(), new.as_integer())) {
        return Ok(());
    }
    if !list.is_empty() && !list.to_string().trim().contains('\n') {
        list.push(new);
        return Ok(());
    }
    // What follows the last item, such as its comment, must stay with it.
    let mut after_last = String::new();
    if let Some(last) = list.iter_mut().last() {
        after_last.extend(last.decor().suffix().and_then(|suffix| suffix.as_str()));
        last.decor_mut().set_suffix("");
    }
    after_last.extend(list.trailing().as_str());
    new.decor_mut().set_prefix(format!("{}\n    ", after_last.trim_end()));
    list.push_formatted(new);
    list.set_trailing_comma(true);
    list.set_trailing("\n");
    Ok(())
}

fn server_table(server: &McpServer) -> Table {
    let pairs = |map: &BTreeMap<String, String>| (!map.is_empty()).then(|| value(InlineTable::from_iter(map)));
    let fields = match server {
        McpServer::Stdio { command, args, env } => vec![
            ("command", Some(value(command))),
            ("args", (!args.is_empty()).then(|| value(Array::from_iter(args)))),
            ("env", pairs(env)),
        ],
        McpServer::Http { url, headers } => vec![("url", Some(value(url))), ("headers", pairs(headers))],
    };
    fields.into_iter().filter_map(|(key, item)| Some((key, item?))).collect()
}

fn toml_without(text: &str, server: &str) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    document.get_mut("mcp_servers")?.as_table_like_mut()?.remove(server)?;
    Some(document.to_string())
}

fn json_without(text: &str, server: &str) -> Option<String> {
    let mut document: serde_json::Value = serde_json::from_str(text).ok()?;
    let servers = document.get_mut("mcpServers")?.as_object_mut()?;
    let name = servers.keys().find(|name| *name == server || mcp::plain_server_name(name) == server)?.clone();
    servers.shift_remove(&name);
    Some(format!("{document:#}\n"))
}
