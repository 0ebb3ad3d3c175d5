//! What commands may not read or inherit, and what is masked in their output.

#[cfg(target_os = "linux")]
mod guard;

use std::path::Path;
use std::sync::Arc;

use signoff_protocol::counted;
use signoff_secrets::Granted;
pub(crate) use signoff_secrets::{is_env_file, variables_in};

use crate::SandboxError;
use crate::environment::{self, Variables};
use crate::paths::{existing, is_under, outermost};
use crate::policy::Hiding;
use crate::redact::Redactor;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::survey::{Findings, MAX_OTHER_FOLDERS, MAX_WORKSPACE_FOLDERS};
use crate::untracked::{self, MAX_HIDDEN};
use crate::view::View;
#[cfg(target_os = "linux")]
pub(crate) use guard::Guard;

/// Whether env files are refused as they are opened. If not, other projects have to be searched for theirs.
const HAS_GUARD: bool = cfg!(target_os = "linux");

const OUTPUT_FOLDERS: [&str; 6] = ["build", "dist", "out", "output", "target", "tmp"];

pub(crate) fn search(session: &Session, grants: &Granted) -> Findings {
    let (policy, mut survey, mut findings) = (&session.policy, session.hider.survey.lock(), Findings::default());
    survey.search(&policy.workspace, MAX_WORKSPACE_FOLDERS, policy, &mut findings);
    let Findings { last_change, cut_short, .. } = findings;
    for root in policy.hiding.denied_roots.iter().chain(&grants.writable).chain(&grants.readable) {
        if !root.starts_with(&policy.workspace) && root.exists() {
            survey.search(root, MAX_OTHER_FOLDERS, policy, &mut findings);
        }
    }
    let Hiding { secrets, may_read, .. } = &policy.hiding;
    secrets.search();
    for file in findings.with_secrets.iter().chain(&grants.env_files) {
        secrets.watch(file);
        if is_env_file(file) && may_read(file) {
            secrets.note_readable(file);
        }
    }
    if !HAS_GUARD {
        findings.unreadable.extend(survey.neighbours(policy).unreadable);
    }
    Findings { last_change, cut_short, ..findings }
}

/// Completes a view that is otherwise ready, and returns the variables that go with it.
pub(crate) fn hide(
    session: &Session,
    scratch: &Scratch,
    findings: &Findings,
    view: &mut View,
) -> Result<Variables, SandboxError> {
    let (hiding, allowed) = (&session.policy.hiding, existing(session.granted().env_files));
    let state = existing(hiding.secrets.hidden_state().iter().map(|(path, _)| path));
    let mut denied = existing(&findings.unreadable);
    let is_hidden_anyway = |path: &Path| state.iter().any(|it| path.starts_with(it) && !view.workspace.starts_with(it));
    denied.retain(|path| !allowed.contains(path) && !is_hidden_anyway(path) && !is_needed(path, session, view));
    let mut untracked = session.hider.untracked.lock();
    untracked.update(denied, &view.workspace, scratch)?;
    // A draft lies in what is shown of the state, so these may lie in each other.
    view.hidden = [outermost(state), untracked.hidden.clone()].concat();
    view.shown = outermost([existing(hiding.secrets.open_state()), session.copies.clone()].concat());
    view.visible.extend(allowed.clone());

    #[cfg(target_os = "linux")]
    {
        let is_isolated = session.tier() == signoff_protocol::Tier::Isolated;
        // Landlock hides a file by granting all that is beside it, which would leave out what the command makes there.
        let unhidden = untracked.hidden.iter().filter(|path| !is_isolated && is_under(path, &view.writable));
        let overlaid = view.overlays.iter().map(|overlay| &overlay.lower);
        let orders = guard::Orders {
            workspace: view.workspace.clone(),
            writable: view.writable.iter().chain(overlaid).cloned().collect(),
            is_workspace_searched: !findings.cut_short && untracked.hidden.len() < MAX_HIDDEN,
            temp: view.temp.iter().cloned().chain(is_isolated.then(|| "/tmp".into())).collect(),
            paths: unhidden.cloned().collect(),
            allowed,
        };
        view.guard = Some(Arc::new(Guard::new(hiding, orders)));
    }
    Ok(untracked.git_excludes.iter().flat_map(|file| environment::git_setting("core.excludesFile", file)).collect())
}

/// Whether tools need a file that the model may not read. Its values are masked all the same.
fn is_needed(path: &Path, session: &Session, view: &View) -> bool {
    // pip, Go and curl log in to registries with it.
    let is_login =
        path == session.policy.home.join(".netrc") && view.exit.as_ref().is_some_and(|it| it.pass.leads_anywhere());
    // Builds and tests make their own env files there, and must be able to make them again.
    let is_output = |inside: &Path| inside.iter().any(|step| OUTPUT_FOLDERS.iter().any(|built| step == *built));
    is_login || (is_env_file(path) && path.strip_prefix(&view.workspace).is_ok_and(is_output))
}

/// The view of a command that has ended, with the files that it was refused on the way among the hidden ones.
pub(crate) fn with_refusals(view: View) -> View {
    #[cfg(target_os = "linux")]
    if let Some(guard) = &view.guard {
        return View { hidden: [view.hidden.clone(), guard.refused()].concat(), ..view };
    }
    view
}

/// What nothing hides from a command can still be kept out of the conversation.
pub(crate) fn redactor(session: &Session, view: Option<&View>) -> Redactor {
    let secrets = &session.policy.hiding.secrets;
    if view.is_none() {
        secrets.watch_private_keys();
        let neighbours = session.hider.survey.lock().neighbours(&session.policy);
        neighbours.with_secrets.iter().for_each(|file| secrets.watch(file));
    }
    Redactor::new(secrets.clone())
}

/// What stays readable here, a sentence each.
pub(crate) fn gaps(session: &Session) -> Vec<String> {
    let (policy, mut findings) = (&session.policy, Findings::default());
    session.hider.survey.lock().search(&policy.workspace, MAX_WORKSPACE_FOLDERS, policy, &mut findings);
    let tracked = untracked::tracked(&policy.workspace, &findings.unreadable).len();
    let found = [
        (tracked > 0).then(|| format!("Commands can read {} that rules deny but git tracks.", counted(tracked, "file"))),
        (findings.cut_short || findings.unreadable.len() > MAX_HIDDEN).then(|| {
            format!("Of what your rules deny, at most {MAX_HIDDEN} paths in the top {MAX_WORKSPACE_FOLDERS} folders are hidden.")
        }),
    ];
    found.into_iter().flatten().collect()
}
