//! Finding skills, custom commands and custom agents. None that is found is left out without a word.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::claude::{self, fill_in};
use crate::front_matter::Document;
use crate::instructions::is_open_to_repository;
use crate::skill::summary;
use crate::trust::Power;
use crate::{Agent, Error, Library, Settings, Skill, file, folders, project_root};

/// The fields of a header that are read, or that only describe the file.
const SKILL_FIELDS: &str = "name description when_to_use argument-hint arguments allowed-tools disallowed-tools model \
    disable-model-invocation user-invocable license compatibility metadata version author tags";
const AGENT_FIELDS: &str = "name description tools disallowedTools model maxTurns color";

/// The places that one owner keeps them in.
struct Shelf {
    skills: Vec<PathBuf>,
    commands: Vec<PathBuf>,
    agents: Vec<PathBuf>,
    in_project: bool,
    /// The name of the plugin that it is.
    plugin: Option<String>,
    variables: BTreeMap<String, String>,
}

struct Loader<'a> {
    settings: &'a mut Settings,
    library: Library,
}

/// Of two with one name the first found wins: a skill over a command, the user's skill or command over the project's,
/// and the project's agent over the user's.
pub(crate) fn load(settings: &mut Settings) -> Library {
    let shelves = shelves(settings);
    let plugin_roots = settings.plugins.iter().map(|plugin| plugin.root.clone()).collect();
    let mut loader = Loader { settings, library: Library { plugin_roots, ..Library::default() } };
    for shelf in &shelves {
        shelf.skills.iter().for_each(|place| loader.add_skills_in(place, shelf));
    }
    for shelf in &shelves {
        for (name, path) in loader.named_files(&shelf.commands) {
            loader.add_skill(name, path, shelf);
        }
    }
    for shelf in shelves.iter().filter(|shelf| shelf.in_project).chain(shelves.iter().filter(|it| !it.in_project)) {
        for (name, path) in loader.named_files(&shelf.agents) {
            loader.add_agent(name, &path, shelf);
        }
    }
    let of_people = shelves.into_iter().filter(|shelf| shelf.plugin.is_none());
    loader.settings.protected_paths.extend(of_people.flat_map(|it| [it.skills, it.commands, it.agents].concat()));
    loader.library
}

fn shelves(settings: &Settings) -> Vec<Shelf> {
    let Settings { dirs, workspace, plugins, effort, .. } = settings;
    let user = [dirs.config.clone(), dirs.home.join(".agents"), claude::home(settings)];
    let mut folders: Vec<_> = user.into_iter().map(|folder| (folder, false)).collect();
    for base in [workspace, project_root(workspace)] {
        for folder in [".signoff", ".agents", ".claude"].map(|name| base.join(name)) {
            if folders.iter().all(|(known, _)| *known != folder) {
                folders.push((folder, true));
            }
        }
    }
    let mut common = BTreeMap::from([("CLAUDE_PROJECT_DIR".to_owned(), workspace.display().to_string())]);
    common.extend(effort.clone().map(|effort| ("CLAUDE_EFFORT".to_owned(), effort)));
    let of_people = folders.into_iter().map(|(folder, in_project)| {
        let [skills, commands, agents] = ["skills", "commands", "agents"].map(|kind| vec![folder.join(kind)]);
        Shelf { skills, commands, agents, in_project, plugin: None, variables: common.clone() }
    });
    let of_plugins = plugins.iter().cloned().map(|plugin| Shelf {
        skills: plugin.skills,
        commands: plugin.commands,
        agents: plugin.agents,
        in_project: false,
        plugin: Some(plugin.name),
        variables: common.clone().into_iter().chain(plugin.variables).collect(),
    });
    of_people.chain(of_plugins).collect()
}

impl Shelf {
    fn full_name(&self, name: &str) -> String {
        let prefix = self.plugin.as_ref().map(|plugin| format!("{plugin}:")).unwrap_or_default();
        format!("{prefix}{}", name.strip_prefix(&prefix).unwrap_or(name)).replace(char::is_whitespace, "-")
    }
}

impl Loader<'_> {
    fn add_skills_in(&mut self, place: &Path, shelf: &Shelf) {
        let candidates = match shelf.plugin.is_some() && skill_file(place).is_some() {
            true => vec![place.to_owned()],
            false => folders::entries(place, &mut self.settings.warnings),
        };
        for folder in candidates {
            match skill_file(&folder) {
                Some(path) => {
                    self.add_skill(folder.file_name().unwrap_or_default().to_string_lossy().into(), path, shelf)
                }
                None => self.settings.note_unused(folder.display(), "a skill is a folder that holds a SKILL.md"),
            }
        }
    }

    /// The Markdown files in `places`, each with its name: `git/sync.md` is `git:sync`.
    fn named_files(&mut self, places: &[PathBuf]) -> Vec<(String, PathBuf)> {
        let mut found = Vec::new();
        for place in places {
            let base = place.parent().filter(|_| place.is_file()).unwrap_or(place);
            for path in folders::markdown_files(place, &mut self.settings.warnings) {
                let name = path.strip_prefix(base).unwrap_or(&path).with_extension("");
                found.push((name.to_string_lossy().replace('/', ":"), path));
            }
        }
        found
    }

    fn add_skill(&mut self, file_name: String, path: PathBuf, shelf: &Shelf) {
        if self.is_shadowed(&shelf.full_name(&file_name), &path) {
            return;
        }
        let Some(text) = self.read(&path, shelf) else { return };
        let document = Document::parse(&text);
        let name = shelf.full_name(&document.text("name").filter(|_| shelf.plugin.is_some()).unwrap_or(file_name));
        if self.is_shadowed(&name, &path) {
            return;
        }
        self.review_header(&document, SKILL_FIELDS, &path);
        let mut skill = Skill::new(name, path, &document, shelf.variables.clone());
        let powers = skill.powers();
        if shelf.in_project && !powers.is_empty() {
            let power = Power::new(format!("/{} {}", skill.name, powers.join(", ")), text.as_bytes());
            if !self.settings.project.admit(power, &skill.path) {
                skill = Skill { trusted: false, allowed_tools: Vec::new(), model: None, ..skill };
            }
        }
        for rule in skill.allowed_tools.iter_mut().chain(&mut skill.disallowed_tools) {
            *rule = fill_in(rule, &skill.variables);
        }
        self.library.skills.push(skill);
    }

    fn is_shadowed(&mut self, name: &str, path: &Path) -> bool {
        let Some(winner) = self.library.skill(name) else { return false };
        // One skill is often linked into several agents' folders.
        if winner.path.canonicalize().ok() != path.canonicalize().ok() {
            self.settings.note_unused(path.display(), format_args!("{} has the same name", winner.path.display()));
        }
        true
    }

    fn add_agent(&mut self, file_name: String, path: &Path, shelf: &Shelf) {
        let Some(text) = self.read(path, shelf) else { return };
        let document = Document::parse(&text);
        let name = shelf.full_name(&document.text("name").unwrap_or(file_name));
        let Some(description) = document.text("description") else {
            return self.settings.warnings.push(format!("skipped the agent {path:?}: give it a `description`"));
        };
        if self.library.agent(&name).is_some() {
            return self.settings.note_unused(path.display(), format_args!("another agent is named {name}"));
        }
        self.review_header(&document, AGENT_FIELDS, path);
        let model = document.model().filter(|model| {
            let power = Power::new(format!("agent {name} uses {model}"), &[]);
            !shelf.in_project || self.settings.project.admit(power, path)
        });
        self.library.agents.push(Agent {
            name,
            description: summary(&description),
            prompt: fill_in(document.body, &shelf.variables),
            tools: document.list("tools"),
            disallowed_tools: document.list("disallowedTools").unwrap_or_default(),
            model,
            max_turns: document.text("maxTurns").and_then(|turns| turns.parse().ok()),
        });
    }

    fn review_header(&mut self, document: &Document, known: &str, path: &Path) {
        if document.is_unclosed {
            let problem = "its header was taken for text; end it with a line of `---`";
            self.settings.warnings.push(Error::file(path, problem).to_string());
        }
        let is_short_model = document.model().is_none() && document.text("model").is_some_and(|it| it != "inherit");
        let is_unused = |key: &&str| !known.split(' ').any(|name| name == *key) || (*key == "model" && is_short_model);
        let unused: Vec<_> = document.keys().filter(is_unused).collect();
        if !unused.is_empty() {
            self.settings.note_unused(path.display(), format_args!("`{}` in its header", unused.join("`, `")));
        }
    }

    /// The file's text, unless it is unreadable, or a repository's untrusted link to somewhere else.
    fn read(&mut self, path: &Path, shelf: &Shelf) -> Option<String> {
        let Settings { workspace, project, warnings, .. } = &mut *self.settings;
        let unreadable = |error| warnings.push(Error::file(path, format_args!("cannot be read: {error}")).to_string());
        let real = path.canonicalize().map_err(unreadable).ok()?;
        let (root, folder) = (project_root(workspace), path.parent()?.canonicalize().ok()?);
        if shelf.in_project && !(is_open_to_repository(&real, root) && folder.starts_with(root)) {
            let power = Power::new(format!("links to {} in {}", real.display(), folder.display()), &[]);
            project.admit(power, path).then_some(())?;
        }
        file::read(path).map_err(|error| warnings.push(error.to_string())).ok()?
    }
}

/// Where names ignore case, as on a Mac, people save it in lower case too.
fn skill_file(folder: &Path) -> Option<PathBuf> {
    ["SKILL.md", "skill.md", "Skill.md"].iter().map(|name| folder.join(name)).find(|it| it.symlink_metadata().is_ok())
}
