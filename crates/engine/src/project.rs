//! The system prompt: fixed text, then what is particular to this project. It is made once for a context.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_config::Settings;
use signoff_protocol::Memory;
use signoff_workspace::{Fingerprint, Workspace};
use tokio::task::JoinHandle;

use crate::halt::Flow;
use crate::journal::Journal;
use crate::prompt;
use crate::worksite::Worksite;

/// Memories are in every request. Past this, the oldest are left out.
const MAX_MEMORY_BYTES: usize = 8 << 10;
/// So is the list of skills. Past this, the model is told only where the rest are.
const MAX_SKILLS_BYTES: usize = 16 << 10;

/// The project's `AGENTS.md` files, and the nested ones that the model has met.
pub(crate) struct Instructions {
    files: signoff_config::Instructions,
    nested: Vec<String>,
    pub hash: Option<String>,
}

impl Instructions {
    pub fn load(settings: &Settings) -> Self {
        let files = signoff_config::Instructions::load(settings);
        let hash = (!files.text().is_empty()).then(|| Fingerprint::of(files.text().as_bytes()).to_hex());
        Self { files, nested: Vec::new(), hash }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.files.warnings().to_vec()
    }

    /// Those that bear on `path` and have not been given yet.
    pub fn nested(&mut self, path: &Path) -> Option<String> {
        self.files.nested(path).inspect(|text| self.nested.push(text.clone()))
    }

    /// `seen` brings back those that an earlier process gave.
    pub fn nested_so_far(&mut self, seen: &[String]) -> String {
        seen.iter().for_each(|path| _ = self.nested(Path::new(path)));
        self.nested.join("\n\n")
    }
}

/// It takes a few milliseconds, so a new session starts it while the sandbox is being tried.
pub(crate) fn summarize_git(workspace: &Workspace) -> JoinHandle<Option<String>> {
    let git = workspace.git();
    tokio::task::spawn_blocking(move || git.map(|git| git.summary()))
}

/// What models are told of the project.
pub(crate) struct Project {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub instructions: Mutex<Instructions>,
    pub git_summary: Mutex<Option<JoinHandle<Option<String>>>>,
}

impl Project {
    pub async fn git_state(&self) -> String {
        let started = self.git_summary.lock().take();
        let git = started.unwrap_or_else(|| summarize_git(self.worksite.workspace())).await.unwrap_or_default();
        git.unwrap_or_else(|| "Not a git repository".to_owned())
    }

    pub fn system_prompt(&self, is_lean: bool, git: Option<&str>, mcp_guide: &str) -> Flow<String> {
        let memories = self
            .worksite
            .tools
            .memories
            .list()
            .or_else(|error| self.journal.warn(error.to_string()).map(|()| Vec::new()))?;
        let sections = [
            prompt::SYSTEM.to_owned(),
            if is_lean { String::new() } else { prompt::SYSTEM_FULL.to_owned() },
            format!("{}\nSandbox: {}\n{}", self.environment(), self.worksite.tier, git.unwrap_or_default()),
            self.titled_instructions(),
            titled("Memories", &listed(&memories)),
            self.settings.library.listing(if is_lean { MAX_SKILLS_BYTES / 4 } else { MAX_SKILLS_BYTES }),
            titled("MCP servers", mcp_guide),
        ];
        let sections: Vec<_> = sections.iter().map(|section| section.trim()).filter(|it| !it.is_empty()).collect();
        Ok(sections.join("\n\n"))
    }

    /// What helpers are told of the project.
    pub fn brief(&self) -> String {
        format!("{}\n\n{}", self.environment(), self.titled_instructions()).trim_end().to_owned()
    }

    pub fn titled_instructions(&self) -> String {
        titled("Project instructions", self.instructions.lock().files.text())
    }

    /// Whether a system prompt was made before the workspace was moved to where it is.
    pub fn has_moved_since(&self, system: &str) -> bool {
        !system.contains(&format!("\nWorkspace: {}\n", self.settings.workspace.display()))
    }

    fn environment(&self) -> String {
        let (folder, today) = (self.settings.workspace.display(), jiff::Timestamp::now().strftime("%F"));
        format!("# Environment\nWorkspace: {folder}\nPlatform: {}\nDate: {today} (UTC)", std::env::consts::OS)
    }
}

fn titled(title: &str, text: &str) -> String {
    if text.is_empty() { String::new() } else { format!("# {title}\n{text}") }
}

fn listed(memories: &[Memory]) -> String {
    let mut room = MAX_MEMORY_BYTES;
    let lines = memories.iter().rev().map(|memory| format!("- [#{}] {}\n", memory.memory_id, memory.content));
    let kept: Vec<_> =
        lines.take_while(|line| room.checked_sub(line.len()).map(|left| room = left).is_some()).collect();
    kept.into_iter().rev().collect()
}
