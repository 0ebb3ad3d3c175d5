//! A plugin of Claude Code's, as the rest of Signoff sees it.

use std::collections::BTreeMap;
use std::path::PathBuf;

/// One that is enabled here.
#[derive(Debug, Clone, Default)]
pub struct Plugin {
    /// What its skills', commands' and agents' names start with.
    pub name: String,
    pub root: PathBuf,
    /// What `${NAME}` stands for in its files.
    pub(crate) variables: BTreeMap<String, String>,
    /// Each a skill's folder, or a folder of those.
    pub(crate) skills: Vec<PathBuf>,
    /// Each a Markdown file, or a folder of those; likewise `agents`.
    pub(crate) commands: Vec<PathBuf>,
    pub(crate) agents: Vec<PathBuf>,
}
