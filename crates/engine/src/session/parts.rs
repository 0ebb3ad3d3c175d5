//! The parts of a session that a front end's commands and queries reach. No part knows this type.

use std::sync::Arc;

use signoff_config::Settings;
use signoff_mcp::Mcp;

use crate::checks::Checks;
use crate::crew::{Crew, Materials, Shared};
use crate::drafts::Drafter;
use crate::hooks::Hooks;
use crate::input::Skills;
use crate::journal::Journal;
use crate::models::Models;
use crate::planning::Planner;
use crate::policy::Policy;
use crate::project::Project;
use crate::worksite::Worksite;

pub(crate) struct Parts {
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    /// The real tree.
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub mcp: Arc<Mcp>,
    pub project: Arc<Project>,
    pub skills: Arc<Skills>,
    pub checks: Arc<Checks>,
    pub planner: Arc<Planner>,
    pub turns: Drafter,
}

impl Parts {
    pub fn new(materials: Materials) -> Self {
        let (shared, worksite) = Shared::new(materials);
        let home = Crew::new(&shared, worksite.clone());
        Self {
            settings: shared.settings.clone(),
            policy: shared.policy.clone(),
            journal: shared.journal.clone(),
            worksite,
            models: shared.models.clone(),
            hooks: shared.hooks.clone(),
            mcp: shared.mcp.clone(),
            project: shared.project.clone(),
            skills: home.skills.clone(),
            checks: home.checks.clone(),
            planner: home.planner.clone(),
            turns: Drafter::new(shared, home),
        }
    }
}
