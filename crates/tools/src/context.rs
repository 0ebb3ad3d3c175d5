//! What the tools of one session share.

use std::collections::HashSet;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use signoff_github::{Github, Repository};
use signoff_process::Tasks;
use signoff_protocol::Place;
use signoff_sandbox::Sandbox;
use signoff_store::Memories;
use signoff_workspace::Workspace;

use crate::seen::Seen;

type MayRead = Arc<dyn Fn(&Place) -> bool + Send + Sync>;

pub struct Context {
    pub workspace: Workspace,
    pub sandbox: Sandbox,
    pub tasks: Tasks,
    pub memories: Memories,
    /// The rules on reading, for tools that come across files which the call did not name.
    pub may_read: MayRead,
    pub seen: Seen,
    github: Arc<OnceLock<Github>>,
    named_repositories: Arc<Mutex<HashSet<Repository>>>,
}

impl Context {
    pub fn new(workspace: Workspace, sandbox: Sandbox, memories: Memories, may_read: MayRead) -> Self {
        let (github, named_repositories, seen, tasks) = Default::default();
        Self { workspace, sandbox, tasks, memories, may_read, seen, github, named_repositories }
    }

    /// The same, for an agent beside the main one.
    pub fn for_helper(&self) -> Self {
        Self {
            workspace: self.workspace.clone(),
            sandbox: self.sandbox.clone(),
            tasks: self.tasks.clone(),
            memories: self.memories.clone(),
            may_read: self.may_read.clone(),
            seen: self.seen.for_helper(),
            github: self.github.clone(),
            named_repositories: self.named_repositories.clone(),
        }
    }

    /// The same in a draft, where no file has been read yet.
    pub fn in_draft(&self, workspace: Workspace, sandbox: Sandbox) -> Self {
        Self { workspace, sandbox, tasks: Tasks::default(), seen: Seen::default(), ..self.for_helper() }
    }

    /// A path means to a file tool what it means to a command, whose `/tmp` may be a folder of the session's own.
    fn resolve(&self, text: &str) -> Place {
        let place = self.workspace.resolve(text);
        let as_given = if text.starts_with('$') { Path::new(text) } else { &place.named };
        self.sandbox.in_temp_folder(as_given).map_or(place, |own| self.workspace.resolve(own))
    }

    pub fn github(&self) -> &Github {
        self.github.get_or_init(|| {
            let mut remotes = self.workspace.git().and_then(|git| git.remotes().ok()).unwrap_or_default();
            // In a fork, issues live upstream.
            remotes.sort_by_key(|remote| (remote.name != "upstream", remote.name != "origin"));
            let remote = remotes.iter().find(|remote| Repository::from_remote(&remote.url).is_some());
            Github::new(remote.map(|remote| remote.url.as_str()), |name| std::env::var(name).ok())
        })
    }

    pub fn note_named(&self, repositories: Vec<Repository>) {
        self.named_repositories.lock().extend(repositories);
    }

    pub(crate) fn is_familiar(&self, repository: &Repository) -> bool {
        self.github().own_repository() == Some(repository) || self.named_repositories.lock().contains(repository)
    }
}

// A path as the model gave it. It is resolved once, so the place that the gate judged is the place that is used.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PathArgument {
    text: String,
    #[serde(skip)]
    place: OnceLock<Place>,
}

impl From<String> for PathArgument {
    fn from(text: String) -> Self {
        Self { text, place: OnceLock::new() }
    }
}

impl PathArgument {
    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub fn place(&self, context: &Context) -> &Place {
        self.place.get_or_init(|| context.resolve(&self.text))
    }

    pub fn display(&self, context: &Context) -> String {
        context.workspace.display(&self.place(context).named)
    }
}
