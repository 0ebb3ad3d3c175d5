//! The system prompt and the tools. They stay the same until the model, the project's instructions or its place change.

mod cue;
mod opening;

use std::sync::Arc;

use signoff_config::Settings;
use signoff_mcp::Mcp;
use signoff_protocol::{Event, ResetCause};
use signoff_provider::Model;

use super::rewrite::drop_reasoning;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::models::builds_directly;
use crate::project::Project;
use crate::state::{Prefix, State};
use crate::tools::{self, is_worth_offering};
use crate::worksite::Worksite;

/// Below this, the full prompt and tools would take too much of the window.
const LEAN_WINDOW: u64 = 32_768;
/// MCP tools may take a twentieth of the window, counted at four bytes a token, up to this.
const MAX_MCP_BYTES: u64 = 24 << 10;

pub(crate) struct Prefixes {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub project: Arc<Project>,
    pub mcp: Arc<Mcp>,
}

impl Prefixes {
    pub async fn for_model(&self, model: &Model) -> Flow<Arc<Prefix>> {
        let instructions = self.project.instructions.lock().hash.clone();
        match self.journal.read(|state| state.prefix.clone()) {
            Some(prefix) if prefix.model != model.name() => self.drop_reasoning(ResetCause::ModelChange)?,
            Some(prefix) if self.project.has_moved_since(&prefix.system) => {
                self.drop_reasoning(ResetCause::InstructionsChange)?;
            }
            Some(prefix) if self.journal.read(|state| state.instructions == instructions) => return Ok(prefix),
            Some(_) => self.drop_reasoning(ResetCause::InstructionsChange)?,
            None => {}
        }
        let is_lean = model.context_window() <= LEAN_WINDOW;
        let mcp_bytes = (model.context_window() / 5).min(MAX_MCP_BYTES) as usize;
        let offer = self.mcp.offer(mcp_bytes, |tool| is_worth_offering(&self.worksite, tool)).await;
        self.mcp.problems().into_iter().try_for_each(|problem| self.journal.warn(problem))?;

        let search = Vec::from_iter(tools::search_on_offer(model, &self.worksite).filter(|_| !is_lean));
        let tools = match builds_directly(&self.settings, model) {
            true => Vec::new(),
            false => [tools::for_main(model, is_lean, !self.mcp.is_empty()), search, offer.tools].concat(),
        };
        // Last, since git has been running meanwhile.
        let git = self.project.git_state().await;
        let system = self.project.system_prompt(is_lean, (!is_lean).then_some(git.as_str()), &offer.guide)?;
        let prefix = Prefix::new(system.clone(), tools.clone(), model.name().to_owned());
        self.journal.record(Event::ContextStarted { system, tools, instructions })?;
        if is_lean && !prefix.tools.is_empty() {
            self.tell_of_the_project(git).await?;
        }
        Ok(Arc::new(prefix))
    }

    /// What must end the next request, if it goes to a small model that calls tools.
    pub fn cue(&self, model: &Model, state: &State) -> Option<String> {
        let has_tools = state.prefix.as_ref().is_some_and(|prefix| !prefix.tools.is_empty());
        (has_tools && tools::is_small(model)).then(|| cue::next(state, self.worksite.workspace().root()))?
    }

    async fn tell_of_the_project(&self, git: String) -> Flow {
        let task = self.journal.read(|state| (!state.history.has_reply()).then(|| state.latest_message.clone()));
        let files = match task {
            Some(task) => opening::survey(&self.worksite, task).await,
            None => String::new(),
        };
        let blocks = [git, files, self.journal.read(|state| opening::given_checks(&state.given_checks))];
        self.journal.remind(&blocks.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join("\n\n"))
    }

    fn drop_reasoning(&self, cause: ResetCause) -> Flow {
        let mut messages = self.journal.read(|state| state.history.messages().to_vec());
        drop_reasoning(&mut messages);
        self.journal.record(Event::ContextReset { cause, messages })
    }
}
