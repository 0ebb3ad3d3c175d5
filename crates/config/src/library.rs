//! Finding skills, custom commands and custom agents.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use signoff_protocol::{CommandEntry, first_line};

use crate::front_matter::Document;
use crate::instructions::is_open_to_repository;
use crate::skill::summary;
use crate::trust::Power;
use crate::{Settings, Skill, file, project_root};

/// Files of one kind in one place. It keeps start-up quick whatever a repository holds.
const MAX_FILES: usize = 500;
/// How deep `commands/` and `agents/` are searched.
const MAX_DEPTH: usize = 3;
/// Descriptions are shortened so that, together, they take about this much of every request.
const DESCRIPTIONS_BYTES: usize = 6 << 10;
/// Shorter than this, a description no longer tells the model when to use the skill.
const MIN_DESCRIPTION_CHARS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Library {
    /// Custom commands are among them.
    pub skills: Vec<Skill>,
    pub agents: Vec<Agent>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Agent {
    pub name: String,
    pub description: String,
    pub prompt: String,
    /// By our names or the common ones. Nothing means all that an agent may have.
    pub tools: Option<Vec<String>>,
    pub disallowed_tools: Vec<String>,
    pub model: Option<String>,
    pub max_turns: Option<u32>,
}

/// A folder that may hold `skills/`, `commands/` and `agents/`.
struct Shelf {
    folder: PathBuf,
    in_project: bool,
}

impl Library {
    /// Of two with one name the first found wins: a skill over a command, the user's skill or command over the
    /// project's, and the project's agent over the user's.
    pub(crate) fn load(settings: &mut Settings) -> Self {
        let shelves = shelves(settings);
        let mut library = Self::default();
        for shelf in &shelves {
            for folder in entries(&shelf.folder.join("skills")).into_iter().take(MAX_FILES) {
                let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                library.add_skill(name, folder.join("SKILL.md"), shelf, settings);
            }
        }
        for shelf in &shelves {
            for (name, path) in markdown_files(&shelf.folder.join("commands")) {
                library.add_skill(name, path, shelf, settings);
            }
        }
        for shelf in shelves.iter().filter(|shelf| shelf.in_project).chain(shelves.iter().filter(|s| !s.in_project)) {
            for (name, path) in markdown_files(&shelf.folder.join("agents")) {
                library.add_agent(name, &path, shelf, settings);
            }
        }
        let configuring =
            shelves.iter().flat_map(|shelf| ["skills", "commands", "agents"].map(|kind| shelf.folder.join(kind)));
        settings.protected_paths.extend(configuring);
        library
    }

    fn add_skill(&mut self, name: String, path: PathBuf, shelf: &Shelf, settings: &mut Settings) {
        let name = name.replace(char::is_whitespace, "-");
        let Some(text) = self.skill(&name).is_none().then(|| read(&path, shelf, settings)).flatten() else { return };
        let mut skill = Skill::new(name, path, &Document::parse(&text));
        let powers = skill.powers();
        if shelf.in_project && !powers.is_empty() {
            let power = Power::new(format!("/{} {}", skill.name, powers.join(", ")), text.as_bytes());
            if !settings.project.admit(power, &skill.path) {
                skill = Skill { trusted: false, allowed_tools: Vec::new(), model: None, ..skill };
            }
        }
        self.skills.push(skill);
    }

    fn add_agent(&mut self, file_name: String, path: &Path, shelf: &Shelf, settings: &mut Settings) {
        let Some(text) = read(path, shelf, settings) else { return };
        let document = Document::parse(&text);
        let name = document.text("name").unwrap_or(file_name).replace(char::is_whitespace, "-");
        let Some(description) = document.text("description") else {
            return settings.warnings.push(format!("skipped the agent {path:?}: give it a `description`"));
        };
        if self.agent(&name).is_some() {
            return;
        }
        let model = document.model().filter(|model| {
            !shelf.in_project || settings.project.admit(Power::new(format!("agent {name} uses {model}"), &[]), path)
        });
        self.agents.push(Agent {
            name,
            description: summary(&description),
            prompt: document.body.to_owned(),
            tools: document.list("tools"),
            disallowed_tools: document.list("disallowedTools").unwrap_or_default(),
            model,
            max_turns: document.text("maxTurns").and_then(|turns| turns.parse().ok()),
        });
    }

    pub fn skill(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    pub fn agent(&self, name: &str) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.name == name)
    }

    /// What the user can call as `/name`.
    pub fn commands(&self) -> Vec<CommandEntry> {
        let entry = |Skill { name, description, argument_hint, .. }: &Skill| CommandEntry {
            name: name.clone(),
            description: description.clone(),
            argument_hint: argument_hint.clone(),
        };
        self.skills.iter().filter(|skill| skill.for_user).map(entry).collect()
    }

    /// The part of the system prompt that says what there is. Empty if there is nothing.
    pub fn listing(&self, max_bytes: usize) -> String {
        let skills: Vec<_> = self.skills.iter().filter(|skill| skill.for_model).collect();
        let share = (DESCRIPTIONS_BYTES / (skills.len() + self.agents.len()).max(1)).max(MIN_DESCRIPTION_CHARS);
        let mut text = String::new();
        if !skills.is_empty() {
            text += "# Skills\nWhen one fits the task, read its file first and follow it.\n";
        }
        for (index, Skill { name, description, path, .. }) in skills.iter().enumerate() {
            if text.len() > max_bytes {
                let folder = path.ancestors().nth(1 + usize::from(path.ends_with("SKILL.md"))).unwrap_or(path);
                let _ = writeln!(text, "- {} more, in {} and the like", skills.len() - index, folder.display());
                break;
            }
            let _ = writeln!(text, "- {name} ({}): {}", path.display(), first_line(description, share));
        }
        if !self.agents.is_empty() {
            text += "\n# Agents\nGive one's name to `explore` as `agent`.\n";
        }
        for Agent { name, description, .. } in &self.agents {
            let _ = writeln!(text, "- {name}: {}", first_line(description, share));
        }
        text.trim().to_owned()
    }

    /// The skills' folders, by both their names, which the model may read without asking.
    pub fn readable_folders(&self) -> Vec<PathBuf> {
        let files = self.skills.iter().map(|skill| &skill.path).filter(|path| path.ends_with("SKILL.md"));
        let folders = files.filter_map(|path| path.parent());
        folders.flat_map(|folder| folder.canonicalize().into_iter().chain([folder.to_owned()])).collect()
    }
}

fn shelves(settings: &Settings) -> Vec<Shelf> {
    let Settings { dirs, workspace, .. } = settings;
    let user = [dirs.config.clone(), dirs.home.join(".agents"), dirs.home.join(".claude")];
    let mut shelves: Vec<_> = user.into_iter().map(|folder| Shelf { folder, in_project: false }).collect();
    for base in [workspace, project_root(workspace)] {
        for folder in [".signoff", ".agents", ".claude"].map(|name| base.join(name)) {
            if shelves.iter().all(|shelf| shelf.folder != folder) {
                shelves.push(Shelf { folder, in_project: true });
            }
        }
    }
    shelves
}

/// The file's text, unless it is missing, unreadable, or a repository's untrusted link to somewhere else.
fn read(path: &Path, shelf: &Shelf, settings: &mut Settings) -> Option<String> {
    let real = path.canonicalize().ok()?;
    let root = project_root(&settings.workspace);
    let folder = path.parent()?.canonicalize().ok()?;
    if shelf.in_project && !(is_open_to_repository(&real, root) && folder.starts_with(root)) {
        let power = Power::new(format!("links to {} in {}", real.display(), folder.display()), &[]);
        settings.project.admit(power, path).then_some(())?;
    }
    file::read(path).map_err(|error| settings.warnings.push(error.to_string())).ok()?
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// The Markdown files under `folder`, each with its name: `git/sync.md` is `git:sync`.
fn markdown_files(folder: &Path) -> Vec<(String, PathBuf)> {
    let (mut found, mut level) = (Vec::new(), vec![folder.to_owned()]);
    for _ in 0..MAX_DEPTH {
        let paths = level.iter().flat_map(|folder| entries(folder)).take(MAX_FILES - found.len());
        let (files, others) = paths.partition(|path| path.extension().is_some_and(|extension| extension == "md"));
        level = others;
        found.extend::<Vec<PathBuf>>(files);
    }
    let name =
        |path: &Path| path.strip_prefix(folder).unwrap_or(path).with_extension("").to_string_lossy().replace('/', ":");
    found.into_iter().map(|path| (name(&path), path)).collect()
}
