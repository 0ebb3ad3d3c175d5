//! The tools that a model can call, a file each.
//!
//! A tool says what a call would do and does it. It never decides whether it may: that is the gate's business.

mod canonical;
mod context;
mod definition;
mod edit_file;
mod error;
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
mod tool;
mod unmask;
mod web_fetch;
mod write_file;

pub use canonical::{Canonical, Surroundings, built_in_name, correct_call, own_name};
pub use context::{Context, PathArgument};
pub use definition::{Definition, parameters, parse};
pub use error::ToolError;
pub use own_writes::OwnWrites;
pub use patch::{FileEdit, Patch};
pub use tool::{Output, Permit, Tool};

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
