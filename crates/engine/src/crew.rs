//! Wiring: the parts that work on one worksite, and those that all worksites of a conversation share.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use signoff_config::{HookEvent, Settings};
use signoff_hooks::Judge;
use signoff_mcp::Mcp;
use signoff_protocol::{Confinement, Mode};
use signoff_provider::Model;
use tokio::task::JoinHandle;

use crate::agent::{Agents, Logged, Staffing};
use crate::approver::Approver;
use crate::architect::{Architect, DirectBuilder};
use crate::challenge::Challenger;
use crate::checks::{Checks, RunningCheck};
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
use crate::worksite::{Origin, Worksite};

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

/// What belongs to one log, wherever its work is done.
pub(crate) struct Shared {
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub mcp: Arc<Mcp>,
    pub project: Arc<Project>,
    pub prefixes: Arc<Prefixes>,
    /// Asks in the session's log, since that is the one which a person sees.
    pub approver: Arc<Approver>,
    /// Asks in this log. In an attempt's, nobody answers.
    plan_approver: Arc<Approver>,
    running_check: Arc<Mutex<Option<RunningCheck>>>,
}

/// All that works on one worksite.
pub(crate) struct Crew {
    pub worksite: Arc<Worksite>,
    pub skills: Arc<Skills>,
    pub guard: Arc<ScopeGuard>,
    pub checks: Arc<Checks>,
    pub prover: Arc<Prover>,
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

impl Shared {
    /// With the real tree's worksite.
    pub fn new(materials: Materials) -> (Arc<Self>, Arc<Worksite>) {
        let Materials { settings, policy, journal, worksite, model, hooks, mcp, git_summary } = materials;
        let (policy, worksite, mcp) = (Arc::new(policy), Arc::new(worksite), Arc::new(mcp));
        let has_writing_hooks = hooks.has(HookEvent::PostToolUse) || hooks.has(HookEvent::Stop);
        let warm = warm_when_writing(journal.clone(), worksite.clone(), has_writing_hooks);
        let models = Models::new(settings.clone(), journal.clone(), model, warm);
        let configured = Arc::new(hooks);
        let hooks =
            Arc::new(sharing!(Hooks { journal, configured; judge: Arc::new(OnceLock::new()), is_in_draft: false }));
        let approver =
            Arc::new(sharing!(Approver { journal, hooks; attended: policy.attended, asking: Default::default() }));
        let project = Arc::new(sharing!(Project {
            settings, journal, worksite;
            instructions: Mutex::new(Instructions::load(&settings)), git_summary: Mutex::new(git_summary)
        }));
        let prefixes = Arc::new(sharing!(Prefixes { settings, journal, worksite, project, mcp }));
        let shared = sharing!(Self {
            settings, policy, journal, hooks, mcp, project, prefixes, approver;
            models: Arc::new(models), plan_approver: approver.clone(), running_check: Arc::default()
        });
        (Arc::new(shared), worksite)
    }

    /// The same, for an attempt whose log is `journal`.
    pub fn for_attempt(&self, journal: Arc<Journal>) -> Self {
        let Self { settings, mcp, project, approver, running_check, .. } = self;
        let policy = Policy { attended: false, approve: None, attempts: 1, ..Policy::clone(&self.policy) };
        let (hooks, worksite) = (Arc::new(self.hooks.in_draft(journal.clone())), &self.prefixes.worksite);
        sharing!(Self {
            settings, journal, hooks, mcp, project, approver, running_check;
            policy: Arc::new(policy),
            models: Arc::new(Models::new(settings.clone(), journal.clone(), self.models.current(), || {})),
            prefixes: Arc::new(sharing!(Prefixes { settings, journal, worksite, project, mcp })),
            plan_approver: Arc::new(sharing!(Approver { journal, hooks; attended: false, asking: Default::default() }))
        })
    }
}

impl Crew {
    pub fn new(shared: &Arc<Shared>, worksite: Arc<Worksite>) -> Self {
        let Shared { settings, policy, journal, models, mcp, project, prefixes, approver, .. } = &**shared;
        let hooks = match worksite.draft {
            Some(_) => Arc::new(shared.hooks.in_draft(journal.clone())),
            None => shared.hooks.clone(),
        };
        let guard =
            Arc::new(sharing!(ScopeGuard { policy, journal, worksite, approver; stashes_told: Mutex::default() }));
        let openings =
            Arc::new(sharing!(Openings { settings, journal, worksite, approver; offered: Mutex::default() }));
        let checks = Arc::new(sharing!(Checks {
            policy, journal, worksite, hooks, guard, openings;
            timeout: settings.check_timeout, own_data: Mutex::default(), running: shared.running_check.clone()
        }));
        let prover = Arc::new(sharing!(Prover {
            journal, worksite, checks;
            budget: settings.proof_time, drafting: Arc::default()
        }));
        let planner = Arc::new(sharing!(Planner {
            settings, policy, journal, worksite, checks; approver: shared.plan_approver.clone()
        }));

        let compactor = Arc::new(sharing!(Compactor { journal, models, hooks, project, prefixes }));
        let skills = Arc::new(sharing!(Skills { settings, journal, worksite, models, mcp }));
        let inbox = Arc::new(sharing!(Inbox { journal, worksite, models, hooks, mcp, skills }));
        let toolbox = sharing!(Toolbox { settings, journal, worksite, approver, planner, mcp, models });
        let agents = Arc::new(Agents {
            dispatch: sharing!(Dispatch { policy, models, hooks, guard, openings, project, prefixes; toolbox: toolbox }),
            conversation: sharing!(Logged { journal, models, inbox, prefixes, compactor }),
            staffing: shared.clone(),
            merging: Default::default(),
        });

        // The first crew is the real tree's, and lives as long as the session.
        let judge: Arc<dyn Judge + Send> = agents.clone();
        hooks.judge.get_or_init(|| Arc::downgrade(&judge));

        let turns = sharing!(TurnRunner {
            settings, journal, worksite, models, hooks, inbox, guard, checks, prover, planner, compactor, agents;
            architect: sharing!(Architect { settings, journal, worksite, models, project, planner, agents }),
            direct: sharing!(DirectBuilder { journal, worksite, models, agents }),
            init: sharing!(Init { journal, models, checks, planner, agents }),
            challenger: sharing!(Challenger { journal, worksite, checks, agents })
        });
        let ending = sharing!(Ending { policy, journal, worksite, models, skills, guard, checks, prover });
        Self { worksite, skills, guard, checks, prover, planner, turns, ending }
    }
}

impl Staffing for Shared {
    fn agents_on(self: Arc<Self>, worksite: Arc<Worksite>) -> Arc<Agents> {
        Crew::new(&self, worksite).turns.agents
    }
}

/// The first snapshot is taken while a model is asked, in the modes that will need it.
fn warm_when_writing(
    journal: Arc<Journal>,
    worksite: Arc<Worksite>,
    has_writing_hooks: bool,
) -> impl Fn() + Send + Sync + 'static {
    move || match journal.mode() {
        mode if mode.is_read_only() => {}
        _ if has_writing_hooks => worksite.warm(Origin::Hook),
        Mode::Full => worksite.warm(Origin::Command(Confinement::Unconfined)),
        _ => worksite.warm(Origin::Command(Confinement::Workspace)),
    }
}
