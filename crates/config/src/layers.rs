//! The layers of settings, weakest first, and which of their entries count.

use std::path::{Path, PathBuf};

use signoff_protocol::{Decision, RuleOrigin, WrittenRule};

use crate::entry::{Entry, Item};
use crate::file::{self, Source};
use crate::layer::{LOCAL_FILE, Layer, MCP_FILE, Owner, PROJECT_FILE, Switches};
use crate::provider::{BUILT_IN, ollama_url};
use crate::trust::Power;
use crate::{
    Dirs, Env, Error, Instructions, Overrides, Project, Settings, claude, project_root, resolve, schema, shelves,
};

const PROJECT_FILES: [&str; 5] =
    [MCP_FILE, ".claude/settings.json", ".claude/settings.local.json", PROJECT_FILE, LOCAL_FILE];

impl Settings {
    /// Reads every layer. It writes nothing and starts nothing.
    pub fn load(dirs: &Dirs, workspace: &Path, overrides: &Overrides) -> Result<Self, Error> {
        Self::load_with(dirs, workspace, overrides, Env::of_process())
    }

    pub fn load_with(dirs: &Dirs, workspace: &Path, overrides: &Overrides, env: Env) -> Result<Self, Error> {
        let workspace = folder(workspace)?;
        load(dirs, workspace.clone(), workspace, overrides, env)
    }

    /// Reads the same layers again.
    pub fn reload(&self, overrides: &Overrides) -> Result<Self, Error> {
        load(&self.dirs, self.project.folder.clone(), folder(&self.workspace)?, overrides, self.env.clone())
    }

    /// The settings and trust of the checkout `main`, for work in `worktree`.
    pub fn load_for_worktree(dirs: &Dirs, main: &Path, worktree: &Path, overrides: &Overrides) -> Result<Self, Error> {
        load(dirs, folder(main)?, folder(worktree)?, overrides, Env::of_process())
    }
}

fn load(dirs: &Dirs, main: PathBuf, workspace: PathBuf, overrides: &Overrides, env: Env) -> Result<Settings, Error> {
    let project = Project::open(dirs, main, overrides.trust);
    let mut settings = Settings { dirs: dirs.clone(), workspace, env, project, ..Settings::default() };
    let mut entries = files(&mut settings)?;
    entries.extend(variables(&settings)?);
    entries.extend(flags(overrides, &settings.workspace)?);
    resolve::apply(entries, &mut settings)?;
    settings.library = shelves::load(&mut settings);
    for (power, source) in Instructions::load(&settings).powers {
        settings.project.admit(power, &source);
    }
    settings.awaiting_trust = std::mem::take(&mut settings.project.awaiting);
    Ok(settings)
}

fn folder(path: &Path) -> Result<PathBuf, Error> {
    match path.canonicalize() {
        Ok(real) if real.is_dir() => Ok(real),
        Ok(_) => Err(Error::file(path, "is a file; name a folder")),
        Err(error) => Err(Error::file(path, format_args!("cannot be opened as a folder: {error}"))),
    }
}

fn files(settings: &mut Settings) -> Result<Vec<Entry>, Error> {
    let mut layers = read_layers(settings)?;
    claude::complete(&mut layers, settings);
    let (folder, mut entries) = (settings.project.folder.clone(), Vec::new());
    for mut layer in layers {
        match layer.owner {
            Owner::User => {}
            Owner::Above => layer.leave_out(Item::needs_trust, "applies only in the repository's top folder", settings),
            Owner::Project => layer.entries.retain(|Entry { item, .. }| {
                !item.needs_trust() || settings.project.admit(Power::of(item, &folder), &layer.path)
            }),
        }
        entries.extend(layer.entries);
    }
    Ok(entries)
}

fn read_layers(settings: &mut Settings) -> Result<Vec<Layer>, Error> {
    let (dirs, workspace, folder) =
        (settings.dirs.clone(), settings.workspace.clone(), settings.project.folder.clone());
    let (root, claude_home) = (project_root(&folder), claude::home(settings));
    let mut files = vec![
        (claude_home.join("settings.json"), claude_home.as_path(), Owner::User),
        (dirs.config_file(), dirs.config.as_path(), Owner::User),
    ];
    if root != folder {
        files.extend(PROJECT_FILES.map(|name| (root.join(name), project_root(&workspace), Owner::Above)));
    }
    files.extend(PROJECT_FILES.map(|name| (folder.join(name), workspace.as_path(), Owner::Project)));

    let mut layers = Vec::new();
    for (path, anchor, owner) in files {
        // In the home folder, the user's files are the project's too.
        if settings.protected_paths.contains(&path) {
            continue;
        }
        settings.protected_paths.push(path.clone());
        if path.ends_with(MCP_FILE) {
            layers.extend(claude::read_servers(&path, owner, settings));
        } else if let Some(text) = file::read(&path)? {
            let source = Source { name: path.display().to_string(), text, is_file: true, anchor };
            layers.push(match path.extension().is_some_and(|extension| extension == "json") {
                true => claude::read_settings(&source, owner, settings)?,
                false => own_layer(path, &source, owner)?,
            });
        }
    }
    Ok(layers)
}

fn own_layer(path: PathBuf, source: &Source, owner: Owner) -> Result<Layer, Error> {
    let entries = schema::entries(source)?;
    // A deny rule with a letter missing would deny nothing.
    if entries.iter().any(|entry| entry.item.describe().contains(char::REPLACEMENT_CHARACTER)) {
        return Err(Error::new(source.place_at(source.text.rfind(char::REPLACEMENT_CHARACTER)), file::NOT_UTF_8));
    }
    Ok(Layer { path, owner, is_shared: false, entries, switches: Switches::default() })
}

fn variables(settings: &Settings) -> Result<Vec<Entry>, Error> {
    let fixed = [("SIGNOFF_MODEL", "model"), ("MAX_ARCHITECT_TOOL_TURNS", "max_architect_tool_turns")];
    let urls = BUILT_IN
        .iter()
        .filter_map(|known| Some((known.base_url_variable?, format!("provider.{}.base_url", known.name))));
    let mut entries = Vec::new();
    for (variable, key) in fixed.map(|(variable, key)| (variable, key.to_owned())).into_iter().chain(urls) {
        let Some(value) = settings.env.get(variable) else { continue };
        let value = if variable == "OLLAMA_HOST" { &ollama_url(value) } else { value };
        entries.extend(assignment(variable.into(), &key, value, &settings.workspace)?);
    }
    Ok(entries)
}

fn flags(overrides: &Overrides, workspace: &Path) -> Result<Vec<Entry>, Error> {
    let mut entries = Vec::new();
    for text in &overrides.assignments {
        let (key, value) = text
            .split_once('=')
            .ok_or_else(|| Error::new(format_args!("-c {text}"), "has no value; write -c KEY=VALUE"))?;
        entries.extend(assignment(format!("-c {}", key.trim()), key, value.trim(), workspace)?);
    }
    let mut add = |flag: &str, item| entries.push(Entry { item, source: flag.into() });
    if let Some(model) = &overrides.model {
        add("--model", Item::value(&["model"], model.as_str()));
    }
    if let Some(mode) = overrides.mode {
        add("--mode", Item::value(&["mode"], mode.to_string()));
    }
    for directory in &overrides.add_dirs {
        let directory = folder(&workspace.join(directory))?;
        add("--add-dir", Item::value(&["additional_directories"], [directory.to_string_lossy()]));
    }
    for (flag, decision, list) in
        [("--allow", Decision::Allow, &overrides.allow), ("--deny", Decision::Deny, &overrides.deny)]
    {
        for text in list {
            add(
                flag,
                Item::Rule(WrittenRule {
                    decision,
                    text: text.clone(),
                    anchor: workspace.into(),
                    origin: RuleOrigin::Flag(flag.into()),
                }),
            );
        }
    }
    Ok(entries)
}

/// Reads `key = value` as a file of one line, so that it is checked like any other. A value that is not TOML is text.
fn assignment(name: String, key: &str, value: &str, anchor: &Path) -> Result<Vec<Entry>, Error> {
    let value = value.parse::<toml_edit::Value>().unwrap_or_else(|_| value.into());
    schema::entries(&Source { name, text: format!("{key} = {value}"), is_file: false, anchor })
}
