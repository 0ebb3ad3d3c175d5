//! What commands may not read or inherit, and what is masked in their output.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Tier, counted};

use crate::environment::{self, Variables};
use crate::redact::{self, Redactor};
use crate::scratch::Scratch;
use crate::session::{Grants, Session};
use crate::survey::{Findings, MAX_OTHER_FOLDERS, MAX_WORKSPACE_FOLDERS, Survey};
use crate::untracked::{self, MAX_HIDDEN, Untracked};
use crate::view::{View, existing, is_under, outermost};
use crate::{Policy, SandboxError};

/// Asked about real, absolute paths, and once for each file of the workspace, so it should do no I/O.
pub type PathRule = Arc<dyn Fn(&Path) -> bool + Send + Sync>;

/// The part of a [`Policy`] that keeps things from commands. By default it keeps nothing.
#[derive(Clone)]
pub struct Hiding {
    /// Commands may read these; their values are redacted from output.
    pub env_files: Vec<PathBuf>,
    /// No command inherits these.
    pub secret_variables: Vec<String>,
    /// Hidden whatever the rules say.
    pub secret_paths: Vec<PathBuf>,
    pub may_read: PathRule,
    pub may_write: PathRule,
    /// Where, outside the workspace, `may_read` may say no.
    pub denied_roots: Vec<PathBuf>,
}

impl Default for Hiding {
    fn default() -> Self {
        Self {
            env_files: Vec::new(),
            secret_variables: Vec::new(),
            secret_paths: Vec::new(),
            may_read: Arc::new(|_| true),
            may_write: Arc::new(|_| true),
            denied_roots: Vec::new(),
        }
    }
}

impl Hiding {
    pub(crate) fn withhold_variables(&self, shell: &mut Command) {
        for name in &self.secret_variables {
            shell.env_remove(name);
        }
    }
}

/// What one command's search leaves for the next.
#[derive(Default)]
pub(crate) struct Hider {
    survey: Mutex<Survey>,
    untracked: Mutex<Untracked>,
}

pub(crate) fn search(session: &Session, grants: &Grants) -> Findings {
    let (policy, mut survey, mut findings) = (&session.policy, session.hider.survey.lock(), Findings::default());
    survey.search(&policy.workspace, MAX_WORKSPACE_FOLDERS, policy, &mut findings);
    let last_change = findings.last_change;
    for root in policy.hiding.denied_roots.iter().chain(&grants.writable).chain(&grants.readable) {
        if !root.starts_with(&policy.workspace) && root.exists() {
            survey.search(root, MAX_OTHER_FOLDERS, policy, &mut findings);
        }
    }
    Findings { last_change, ..findings }
}

/// Completes a view that is otherwise ready, and returns the variables that go with it.
pub(crate) fn hide(
    session: &Session,
    scratch: &Scratch,
    findings: &Findings,
    view: &mut View,
) -> Result<Variables, SandboxError> {
    let allowed = existing(&session.grants.lock().env_files);
    let mut denied = existing(&findings.unreadable);
    denied.retain(|path| !allowed.contains(path));
    if session.tier() != Tier::Isolated && cfg!(target_os = "linux") {
        // Landlock cannot take away inside a folder what it grants on the folder.
        denied.retain(|path| !path.starts_with(&view.workspace) && !is_under(path, &view.writable));
    }
    let mut untracked = session.hider.untracked.lock();
    untracked.update(denied, &view.workspace, scratch)?;
    view.hidden = outermost([untracked.hidden.clone(), existing(&session.policy.hiding.secret_paths)].concat());
    view.visible.extend(allowed);
    Ok(untracked.git_excludes.iter().flat_map(|file| environment::git_setting("core.excludesFile", file)).collect())
}

/// What cannot be hidden can still be kept out of the conversation.
pub(crate) fn redactor(session: &Session, findings: &Findings, view: Option<&View>) -> Redactor {
    let mut env_files = existing(&session.grants.lock().env_files);
    if let Some(view) = view {
        let readable = findings.unreadable.iter().filter(|path| path.starts_with(&view.workspace));
        env_files.extend(readable.filter(|path| is_env_file(path) && !view.hidden.contains(path)).cloned());
    }
    Redactor::new(env_files.iter().flat_map(|file| redact::assignments(file)))
}

/// What stays readable here, a sentence each.
pub(crate) fn gaps(session: &Session) -> Vec<String> {
    if session.tier() != Tier::Isolated {
        return Vec::new();
    }
    let (policy, mut findings): (&Policy, _) = (&session.policy, Findings::default());
    session.hider.survey.lock().search(&policy.workspace, MAX_WORKSPACE_FOLDERS, policy, &mut findings);
    let tracked = untracked::tracked(&policy.workspace, &findings.unreadable).len();
    let found = [
        (tracked > 0)
            .then(|| format!("Commands can read {} that rules deny but git tracks.", counted(tracked, "file"))),
        (findings.cut_short || findings.unreadable.len() > MAX_HIDDEN).then(|| {
            format!("At most {MAX_HIDDEN} denied paths in the top {MAX_WORKSPACE_FOLDERS} folders are hidden.")
        }),
    ];
    found.into_iter().flatten().collect()
}

pub(crate) fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || name.ends_with(".env")
}

/// The names that an env file sets.
pub(crate) fn variables_in(file: &Path) -> Vec<String> {
    redact::assignments(file).into_iter().map(|(name, _)| name).collect()
}
