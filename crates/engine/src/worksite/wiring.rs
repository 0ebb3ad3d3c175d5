//! Making the gate, the sandbox and the tools' context from the settings.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::RwLock;
use signoff_config::{Hook, SandboxSetting, Settings};
use signoff_gate::Gate;
use signoff_protocol::{Place, Refusal};
use signoff_sandbox::{Limits, Preference, Sandbox};
use signoff_secrets::{Granted, Grants};
use signoff_tools::Context;
use signoff_workspace::Workspace;

use crate::stores::{memories_of, state_of};

pub(crate) fn new_gate(settings: &Settings) -> Result<Gate, Refusal> {
    let workspace = Workspace::open(&settings.workspace).map_err(Refusal::invalid)?;
    let git = workspace.git();
    let mut gate = Gate::new(&gate_config(settings), Arc::new(move |path: &Path| workspace.resolve(path)))
        .map_err(Refusal::invalid)?;
    if let Some(git) = git {
        if git.may_run_programs() {
            gate.distrust_git();
        }
        let root = settings.workspace.clone();
        gate.secrets().set_repository(git.common_dir.join("config"), move |file| {
            let name = file.strip_prefix(&root).ok().and_then(Path::to_str);
            name.is_some_and(|name| git.tracked(&[name]).is_ok_and(|found| !found.is_empty()))
        });
    }
    Ok(gate)
}

/// It makes the session's one `Secrets` and one `Grants`, which everything else takes from the gate.
fn gate_config(settings: &Settings) -> signoff_gate::Config {
    signoff_gate::Config {
        workspace: settings.workspace.clone(),
        home: settings.dirs.home.clone(),
        secrets: settings.secrets(),
        grants: Grants::new(Granted {
            writable: settings.additional_directories.clone(),
            readable: Vec::new(),
            env_files: settings.sandbox_env_files.clone(),
            ports: settings.sandbox_ports.clone(),
        }),
        protected_paths: settings.protected_paths.clone(),
        rules: settings.rules.clone(),
        hook_conditions: settings.hooks.iter().filter_map(Hook::condition_as_rule).collect(),
        auto_allow: settings.auto_allow.clone(),
        always_sandboxed: settings.sandbox == SandboxSetting::Always,
    }
}

pub(crate) fn tool_context(
    settings: &Settings,
    gate: &Arc<RwLock<Gate>>,
    session_id: &str,
) -> Result<Context, Refusal> {
    let workspace = Workspace::open(&settings.workspace).map_err(Refusal::invalid)?;
    let sandbox = new_sandbox(settings, &workspace, gate, state_of(settings).join("scratch").join(session_id));
    for folder in settings.library.readable_folders().into_iter().chain([sandbox.output_folder()]) {
        gate.write().admit_own_folder(&folder, false);
    }
    gate.write().admit_own_folder(&sandbox.temp_folder(), true);
    let gate = gate.clone();
    Ok(Context::new(workspace, sandbox, memories_of(settings), Arc::new(move |place| gate.read().may_read(place))))
}

/// Confines as a session's sandbox does, for commands that run outside any session.
pub fn lone_sandbox(settings: &Settings, workspace: &Workspace, scratch: &Path) -> Result<Sandbox, Refusal> {
    Ok(new_sandbox(settings, workspace, &Arc::new(RwLock::new(new_gate(settings)?)), scratch.into()))
}

fn new_sandbox(settings: &Settings, workspace: &Workspace, gate: &Arc<RwLock<Gate>>, scratch: PathBuf) -> Sandbox {
    let asking = |question: fn(&Gate, &Place) -> bool| {
        let gate = gate.clone();
        Arc::new(move |path: &Path| question(&gate.read(), &Place { named: path.into(), real: path.into() }))
    };
    Sandbox::new(signoff_sandbox::Policy {
        workspace: settings.workspace.clone(),
        git_folders: workspace.git().map(|git| vec![git.git_dir, git.common_dir]).unwrap_or_default(),
        home: settings.dirs.home.clone(),
        scratch,
        preference: match settings.sandbox {
            SandboxSetting::Auto | SandboxSetting::Always => Preference::Best,
            SandboxSetting::Restricted => Preference::Restricted,
            SandboxSetting::Off => Preference::Off,
        },
        grants: gate.read().grants().clone(),
        hosts: settings.sandbox_hosts.clone(),
        limits: Limits { processes: settings.sandbox_max_processes, memory_mb: settings.sandbox_max_memory_mb },
        protected_paths: settings.protected_paths.clone(),
        exports: settings.exported_variables().collect(),
        hiding: signoff_sandbox::Hiding {
            secrets: gate.read().secrets().clone(),
            may_read: asking(Gate::may_read),
            may_write: asking(Gate::may_write),
            has_rules_for: asking(Gate::may_deny_in),
            denied_roots: gate.read().denied_roots(),
        },
    })
}
