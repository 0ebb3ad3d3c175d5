//! Wiring: every part of a session, made in the order in which they depend on each other.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use signoff_config::Settings;
use signoff_hooks::Judge;
use signoff_mcp::Mcp;
use signoff_provider::Model;
use tokio::task::JoinHandle;

use crate::agent::{Agents, Logged};
use crate::approver::Approver;
use crate::architect::{Architect, DirectBuilder};
use crate::checks::Checks;
use crate::context::{Compactor, Prefixes};
use crate::dispatch::Dispatch;
use crate::hooks::Hooks;
use crate::input::{Inbox, Skills};
use crate::journal::Journal;
use crate::models::Models;
use crate::openings::Openings;
use crate::planning::Planner;
use crate::policy::Policy;
use crate::project::{Instructions, Project};
use crate::proof::Prover;
use crate::scope_guard::ScopeGuard;
use crate::tools::Toolbox;
use crate::turn::{Ending, Init, TurnRunner};
use crate::worksite::Worksite;

/// What takes I/O to make, or can be refused.
pub(crate) struct Materials {
    pub settings: Arc<Settings>,
    pub policy: Policy,
    pub journal: Arc<Journal>,
    pub worksite: Worksite,
    pub model: Model,
    pub hooks: signoff_hooks::Hooks,
    pub mcp: Mcp,
    pub git_summary: Option<JoinHandle<Option<String>>>,
}

/// Those that a front end's commands and queries reach. No part knows this type.
pub(crate) struct Parts {
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub mcp: Arc<Mcp>,
    pub project: Arc<Project>,
    pub skills: Arc<Skills>,
    pub checks: Arc<Checks>,
    pub planner: Arc<Planner>,
    pub turns: TurnRunner,
    pub ending: Ending,
}

/// A struct whose plain fields are clones of the variables that have their names.
macro_rules! sharing {
    ($part:ident { $($shared:ident),* $(; $($field:ident: $value:expr),*)? }) => {
        $part { $($shared: $shared.clone(),)* $($($field: $value),*)? }
    };
}

impl Parts {
    pub fn new(Materials { settings, policy, journal, worksite, model, hooks, mcp, git_summary }: Materials) -> Self {
        let (policy, worksite, mcp) = (Arc::new(policy), Arc::new(worksite), Arc::new(mcp));
        let models =
            Arc::new(Models::new(settings.clone(), journal.clone(), model, warm_when_writing(&journal, &worksite)));
        let configured = hooks.beside(worksite.sandbox());
        let hooks = Arc::new(sharing!(Hooks { journal; configured: configured, judge: OnceLock::new() }));
        let approver =
            Arc::new(sharing!(Approver { journal, hooks; attended: policy.attended, asking: Default::default() }));

        let guard =
            Arc::new(sharing!(ScopeGuard { policy, journal, worksite, approver; stashes_told: Mutex::default() }));
        let openings =
            Arc::new(sharing!(Openings { settings, journal, worksite, approver; offered: Mutex::default() }));
        let checks = Arc::new(sharing!(Checks {
            policy, journal, worksite, hooks, guard, openings;
            timeout: settings.check_timeout, own_data: Mutex::default(), running: Mutex::default()
        }));
        let prover = Arc::new(sharing!(Prover {
            journal, worksite, checks;
            budget: settings.proof_time, drafting: Arc::default()
        }));
        let planner = Arc::new(sharing!(Planner { settings, policy, journal, worksite, approver, checks }));

        let project = Arc::new(sharing!(Project {
            settings, journal, worksite;
            instructions: Mutex::new(Instructions::load(&settings)), git_summary: Mutex::new(git_summary)
        }));
        let prefixes = Arc::new(sharing!(Prefixes { settings, journal, worksite, project, mcp }));
        let compactor = Arc::new(sharing!(Compactor { journal, models, hooks, project, prefixes }));
        let skills = Arc::new(sharing!(Skills { settings, journal, worksite, models, mcp }));
        let inbox = Arc::new(sharing!(Inbox { journal, worksite, models, hooks, mcp, skills }));

        let toolbox = sharing!(Toolbox { settings, journal, worksite, approver, planner, mcp });
        let agents = Arc::new(Agents {
            dispatch: sharing!(Dispatch { policy, models, hooks, guard, openings, project, prefixes; toolbox: toolbox }),
            conversation: sharing!(Logged { journal, models, inbox, prefixes, compactor }),
        });
        let judge: Arc<dyn Judge + Send> = agents.clone();
        hooks.judge.get_or_init(|| Arc::downgrade(&judge));

        let turns = sharing!(TurnRunner {
            settings, journal, worksite, models, hooks, inbox, guard, checks, prover, planner, compactor, agents;
            architect: sharing!(Architect { settings, journal, worksite, models, project, planner, agents }),
            direct: sharing!(DirectBuilder { journal, worksite, models, agents }),
            init: sharing!(Init { journal, models, checks, planner, agents })
        });
        let ending = sharing!(Ending { policy, journal, worksite, models, skills, guard, checks, prover });
        Self {
            settings,
            policy,
            journal,
            worksite,
            models,
            hooks,
            mcp,
            project,
            skills,
            checks,
            planner,
            turns,
            ending,
        }
    }
}

/// The first snapshot is taken while a model is asked, in the modes that will need it.
fn warm_when_writing(journal: &Arc<Journal>, worksite: &Arc<Worksite>) -> impl Fn() + Send + Sync + 'static {
    let (journal, worksite) = (journal.clone(), worksite.clone());
    move || {
        if !journal.mode().is_read_only() {
            worksite.warm();
        }
    }
}
