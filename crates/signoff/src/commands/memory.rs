//! `signoff memory`.

use clap::Subcommand;
use signoff_engine::store_refusal;
use signoff_protocol::{MemoryScope, Reply};
use signoff_store::Memories;

use crate::exit::{Exit, Failure};
use crate::launch::Launch;
use crate::output::{self, DIM};

#[derive(Subcommand)]
pub enum Action {
    /// List this folder's memories and the global ones
    List,
    /// Add one
    Add {
        content: String,
        /// For every folder
        #[arg(long)]
        global: bool,
    },
    /// Replace one's text
    Edit { id: i64, content: String },
    /// Delete one
    Forget { id: i64 },
}

pub fn run(launch: &Launch, action: Option<Action>) -> Result<Exit, Failure> {
    let store = Memories::new(&launch.settings.dirs.state, &launch.settings.project.folder);
    match action.unwrap_or(Action::List) {
        Action::List => {}
        Action::Add { content, global } => {
            let scope = if global { MemoryScope::Global } else { MemoryScope::Workspace };
            store.add(&content, scope).map_err(store_refusal)?;
            signoff_engine::Engine::note_folder(&launch.settings.dirs, &launch.settings.project.folder);
        }
        Action::Edit { id, content } => store.update(id, &content).map_err(store_refusal)?,
        Action::Forget { id } => store.forget(id).map_err(store_refusal)?,
    }
    let memories = store.list().map_err(store_refusal)?;
    if launch.json {
        output::print_json(&Reply::Memories { memories })?;
    } else if memories.is_empty() {
        output::note("Nothing is remembered here.");
    } else {
        for memory in memories {
            let scope = output::paint(DIM, format!("({})", memory.scope));
            output::print(&format!("[#{}] {} {scope}", memory.memory_id, output::one_line(&memory.content)))?;
        }
    }
    Ok(Exit::Done)
}
