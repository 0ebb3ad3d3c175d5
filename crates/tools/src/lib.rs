//! The tools that a model can call, a file each.
//!
//! A tool says what a call would do and does it. It never decides whether it may: that is the gate's business.

mod canonical;
mod context;
mod definition;
mod edit_file;
mod github_read;
mod grep;
mod list_files;
mod memory;
mod own_writes;
mod patch;
mod read_file;
mod run_shell;
mod seen;
mod shell_task;
mod unmask;
mod web_fetch;
mod write_file;

use async_trait::async_trait;
use signoff_protocol::{Confinement, Effect, FileDiff, Image};
use signoff_sandbox::{Finished, Hole};

pub use canonical::{Canonical, Surroundings, correct_call, own_name};
pub use context::{Context, PathArgument};
pub use definition::{Definition, parameters, parse};
pub use own_writes::OwnWrites;
pub use patch::{FileEdit, Patch};

/// A call whose arguments have been parsed.
#[async_trait]
pub trait Tool: Send + Sync {
    /// The call in one line, for people.
    fn summary(&self, context: &Context) -> String;

    /// What running the call would do. Looks at no file's content, since the gate has not spoken yet.
    async fn effect(&self, context: &Context) -> Result<Effect, ToolError>;

    /// The change that a write would make, for the person who is asked about it.
    fn preview(&self, _context: &Context) -> Result<Option<FileDiff>, ToolError> {
        Ok(None)
    }

    async fn run(&self, context: &Context, permit: Permit<'_>) -> Result<Output, ToolError>;
}

/// The terms on which the gate let a call through.
pub struct Permit<'a> {
    pub confinement: Confinement,
    /// Whether the gate allows a further effect that the call runs into, such as a redirect, without asking.
    pub allows: &'a (dyn Fn(&Effect) -> bool + Sync),
    pub show_output: &'a mut (dyn FnMut(&str) + Send),
    /// How much text the model's window has room for.
    pub max_bytes: usize,
    pub takes_images: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Output {
    pub text: String,
    pub is_error: bool,
    pub images: Vec<Image>,
    pub diff: Option<FileDiff>,
    /// For the user.
    pub warnings: Vec<String>,
    /// What the user could open to let a command through.
    pub hole: Option<Hole>,
}

impl From<Finished> for Output {
    fn from(finished: Finished) -> Self {
        let (text, is_error) = (finished.render(), !finished.succeeded());
        Self { is_error, warnings: finished.put_back, hole: finished.hole, ..Self::text(text) }
    }
}

impl Output {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn error(error: impl ToString) -> Self {
        Self { text: error.to_string(), is_error: true, ..Self::default() }
    }
}

/// Each message is written for the model: what went wrong, and what to do.
#[derive(Debug, thiserror::Error)]
pub enum ToolError {
    #[error("Wrong arguments: {0}")]
    Arguments(String),
    #[error("{0} may not be read, so a patch cannot move or delete it")]
    Unreadable(String),
    #[error("Cannot fetch {url}: {cause}")]
    Fetch { url: String, cause: String },
    #[error(transparent)]
    Workspace(#[from] signoff_workspace::Error),
    #[error(transparent)]
    Sandbox(#[from] signoff_sandbox::SandboxError),
    #[error(transparent)]
    Mask(#[from] signoff_secrets::MaskWritten),
    #[error(transparent)]
    Store(#[from] signoff_store::StoreError),
    #[error(transparent)]
    Github(#[from] signoff_github::Error),
    #[error("The call ended abnormally: {0}")]
    Aborted(#[from] tokio::task::JoinError),
}

pub const BUILT_IN: &[Definition<dyn Tool>] = &[
    definition!("read_file", read_file::ReadFile),
    definition!("list_files", list_files::ListFiles),
    definition!("grep", grep::Grep),
    definition!("edit_file", edit_file::EditFile),
    definition!("write_file", write_file::WriteFile),
    definition!("run_shell", run_shell::RunShell),
    definition!("shell_task_output", shell_task::TaskOutput),
    definition!("shell_task_kill", shell_task::TaskKill),
    definition!("remember", memory::Remember),
    definition!("memory_update", memory::Update),
    definition!("memory_forget", memory::Forget),
    definition!("github_read", github_read::GithubRead),
    definition!("web_fetch", web_fetch::WebFetch),
];

pub const PATCHES: &[Definition<dyn Patch>] =
    &[definition!("apply_patch", patch::ApplyPatch), definition!("multi_edit", patch::MultiEdit)];
