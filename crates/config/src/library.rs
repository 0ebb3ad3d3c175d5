//! The skills, custom commands and custom agents that a session has.

use std::fmt::Write;
use std::path::PathBuf;

use signoff_protocol::{CommandEntry, first_line};

use crate::Skill;
use crate::skill::is_skill_file;

/// Descriptions are shortened so that, together, they take about this much of every request.
const DESCRIPTIONS_BYTES: usize = 6 << 10;
/// Shorter than this, a description no longer tells the model when to use the skill.
const MIN_DESCRIPTION_CHARS: usize = 60;

#[derive(Debug, Clone, Default)]
pub struct Library {
    /// Custom commands are among them.
    pub skills: Vec<Skill>,
    pub agents: Vec<Agent>,
    /// The plugins' folders, whose files their skills refer to.
    pub(crate) plugin_roots: Vec<PathBuf>,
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

impl Library {
    pub fn skill(&self, name: &str) -> Option<&Skill> {
        self.skills.iter().find(|skill| skill.name == name)
    }

    /// A plugin's skill, by its name without the plugin's.
    pub fn plugin_skill(&self, short_name: &str) -> Option<&Skill> {
        let mut of_plugins = self.skills.iter().filter(|skill| skill.variables.contains_key("CLAUDE_PLUGIN_ROOT"));
        of_plugins.find(|skill| skill.name.split_once(':').is_some_and(|(_, name)| name == short_name))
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
                let folder = path.ancestors().nth(1 + usize::from(is_skill_file(path))).unwrap_or(path);
                let _ = writeln!(text, "- {} more, in {} and the like", skills.len() - index, folder.display());
                break;
            }
            let _ = writeln!(text, "- {name} ({}): {}", path.display(), first_line(description, share));
        }
        if !self.agents.is_empty() {
            text += "\n# Agents\nGive one's name to `explore` as `agent`. Where you may edit, so may these.\n";
        }
        for Agent { name, description, .. } in &self.agents {
            let _ = writeln!(text, "- {name}: {}", first_line(description, share));
        }
        text.trim().to_owned()
    }

    /// The skills' folders, by both their names, which the model may read without asking.
    pub fn readable_folders(&self) -> Vec<PathBuf> {
        let files = self.skills.iter().map(|skill| &skill.path).filter(|path| is_skill_file(path));
        let folders = files.filter_map(|path| path.parent()).chain(self.plugin_roots.iter().map(PathBuf::as_path));
        folders.flat_map(|folder| folder.canonicalize().into_iter().chain([folder.to_owned()])).collect()
    }
}
