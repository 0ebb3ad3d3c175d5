//! From a job to everything that its command is started with.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use signoff_protocol::{Confinement, Tier};
use signoff_proxy::{Pass, Reach};
use signoff_secrets::Granted;
use signoff_workspace::{Attendance, Workspace};

use crate::caches::{self, Places, SharedCache, Writes};
use crate::environment::{self, Variables};
use crate::exit::Exit;
use crate::footing::{Footing, Loan};
use crate::layer::Layer;
use crate::network::{self, LentListener};
use crate::paths::{existing, is_under, outermost};
use crate::protected::{self, Baseline};
use crate::redact::Redactor;
use crate::scratch::Scratch;
use crate::session::Session;
use crate::survey::Findings;
use crate::view::View;
use crate::{Job, Policy, SandboxError, hiding};

#[derive(Default)]
pub(crate) struct Setup {
    /// `None` for a command that is not confined.
    pub view: Option<View>,
    pub variables: Variables,
    pub redactor: Redactor,
    /// With the generation that it was lent in.
    pub layer: Option<(Layer, u64)>,
    pub baseline: Option<Arc<Mutex<Baseline>>>,
    /// The mount of a draft, until the command has ended.
    pub loan: Option<Loan>,
    pub attendance: Leaves,
    /// To be served for as long as the command runs.
    pub listener: Option<LentListener>,
}

/// Tells the witness that the command is over, when it is dropped.
#[derive(Default)]
pub(crate) struct Leaves(pub Option<Attendance>);

impl Drop for Leaves {
    fn drop(&mut self) {
        self.0.iter().for_each(Attendance::leave);
    }
}

struct Planner<'a> {
    session: &'a Session,
    scratch: &'a Scratch,
    job: &'a Job,
    grants: Granted,
    findings: Findings,
    is_isolated: bool,
    /// The temp folder as the command sees it.
    temp: PathBuf,
    setup: Setup,
}

impl Setup {
    pub fn new(session: &Session, scratch: &Scratch, job: &Job, exposed: &[u16]) -> Result<Self, SandboxError> {
        // Unconfined, a draft's command would reach the real tree.
        let wants_confining = job.confinement != Confinement::Unconfined || session.draft.is_some();
        let is_confined = wants_confining && session.tier() != Tier::None;
        let is_isolated = is_confined && session.tier() == Tier::Isolated;
        let grants = session.granted();
        let mut planner = Planner {
            findings: hiding::search(session, &grants),
            temp: if is_isolated { "/tmp".into() } else { scratch.temp() },
            setup: Self { variables: environment::unattended(), ..Self::default() },
            session,
            scratch,
            job,
            grants,
            is_isolated,
        };
        if environment::is_bytecode_doubtful(&planner.findings.bytecode, session.began) {
            planner.setup.variables.push(environment::bytecode_elsewhere(&planner.temp));
        }
        if is_confined {
            planner.setup.view = Some(planner.view(exposed)?);
        } else if job.confinement == Confinement::ReadOnly {
            // A clone can hold a bare repository as plain files, with settings that name programs.
            planner.setup.variables.extend(environment::git_setting("safe.bareRepository", "explicit"));
            planner.setup.variables.push(("GIT_OPTIONAL_LOCKS".into(), "0".into()));
        }
        if session.draft.is_some() && !is_confined {
            // A cache that is shared with the real tree must not take what was built from a draft.
            planner.caches(Writes::Fail);
        }
        planner.setup.redactor = hiding::redactor(session, planner.setup.view.as_ref());
        Ok(planner.setup)
    }
}

impl Planner<'_> {
    fn view(&mut self, exposed: &[u16]) -> Result<View, SandboxError> {
        let mut view = View {
            workspace: self.session.policy.workspace.clone(),
            temp: Some(self.scratch.temp()),
            visible: self.session.shown_to_commands(),
            network: self.job.confinement == Confinement::Unconfined,
            ports: self.grants.ports.clone(),
            exposed: exposed.into(),
            ..View::default()
        };
        self.lead_to_proxy(&mut view)?;
        self.setup.variables.push(("TMPDIR".into(), self.temp.clone().into()));
        // Java ignores that variable.
        let java_temp = (!self.is_isolated).then(|| format!("-Djava.io.tmpdir=\"{}\"", self.temp.display()));
        let java = java_temp.into_iter().chain(view.exit.iter().flat_map(Exit::java_options));
        self.setup.variables.extend(environment::java(java.collect()));
        match (&self.session.draft, self.job.confinement) {
            (None | Some(Footing::Copy), Confinement::ReadOnly) => self.keep_unchanged(&mut view)?,
            (Some(footing), _) => self.write_to_draft(footing, &mut view)?,
            _ => self.allow_writes(&mut view),
        }
        self.setup.variables.extend(hiding::hide(self.session, self.scratch, &self.findings, &mut view)?);
        view.hidden.extend(self.scratch.other_temp_folders());
        view.hidden.extend(existing(self.session.hidden.lock().iter()));
        Ok(view)
    }

    fn lead_to_proxy(&mut self, view: &mut View) -> Result<(), SandboxError> {
        let Some(backend) = self.session.backend().filter(|_| !view.network) else { return Ok(()) };
        let (proxy, reach) = (&self.session.proxy, network::reach(self.job.confinement));
        let (exit, listener) = self.session.listeners.lend(backend, Pass::new(proxy.clone(), reach))?;
        view.ports.extend(network::ports_of(&proxy.loopback_hosts(Reach::OpenHosts), backend));
        view.passing_ports = network::ports_of(&proxy.loopback_hosts(reach), backend);
        self.setup.variables.extend(exit.variables());
        (view.exit, self.setup.listener) = (Some(exit), Some(listener));
        Ok(())
    }

    fn caches(&mut self, writes: Writes) -> Vec<SharedCache> {
        let (Policy { home, workspace, .. }, real_temp) = (&self.session.policy, &self.scratch.temp());
        let places = Places { home, workspace, temp: &self.temp, real_temp, session_began: self.session.began };
        let caches = caches::find(&places, writes);
        self.setup.variables.extend(caches.variables);
        caches.shared
    }

    fn caches_to_overlay(&mut self) -> Vec<PathBuf> {
        outermost(self.caches(Writes::Dropped).into_iter().map(|cache| cache.path).collect())
    }

    fn keep_unchanged(&mut self, view: &mut View) -> Result<(), SandboxError> {
        self.setup.variables.push(("GIT_OPTIONAL_LOCKS".into(), "0".into()));
        if !self.is_isolated || !self.session.may_overlay() {
            self.caches(Writes::Fail);
            self.session.refresh_redirected_output(self.scratch);
            self.setup.variables.extend(environment::output_elsewhere(&self.temp, &self.job.command));
            return Ok(());
        }
        let failed = |source| SandboxError::Scratch { path: self.scratch.layers(), source };
        let (mut layer, generation) = self.session.lend_layer(self.scratch, &self.findings).map_err(failed)?;
        for lower in [view.workspace.clone()].into_iter().chain(self.caches_to_overlay()) {
            view.overlays.push(layer.cover(&lower).map_err(failed)?);
        }
        self.setup.layer = Some((layer, generation));
        Ok(())
    }

    /// Nothing but the draft is written to: not the git folders, and not the caches that real builds share.
    fn write_to_draft(&mut self, footing: &Footing, view: &mut View) -> Result<(), SandboxError> {
        let Footing::Overlay(overlaid) = footing else {
            self.caches(Writes::Fail);
            view.writable = vec![view.workspace.clone()];
            return Ok(());
        };
        let caches = self.caches_to_overlay();
        let lent = overlaid.clone().lend(&caches);
        let (overlays, loan) = lent.map_err(|source| SandboxError::Draft { path: view.workspace.clone(), source })?;
        view.overlays = overlays;
        self.setup.loan = Some(loan);
        if self.job.confinement == Confinement::ReadOnly {
            view.read_only = vec![view.workspace.clone()];
            self.setup.variables.extend(environment::output_elsewhere(&self.temp, &self.job.command));
        }
        Ok(())
    }

    fn allow_writes(&mut self, view: &mut View) {
        let policy = &self.session.policy;
        let own = existing(policy.git_folders.iter().chain(&self.grants.writable).chain([&policy.workspace]));
        let caches = self.caches(Writes::Last);
        view.writable = outermost(own.iter().chain(caches.iter().map(|cache| &cache.path)).cloned().collect());
        // One that the user has opened for writing is theirs to change.
        view.caches = caches.into_iter().filter(|cache| !is_under(&cache.path, &own)).collect();

        let mut protected = protected::paths(policy, &view.writable);
        let runs_git = protected::runs_git(&self.job.command);
        let open: Vec<_> =
            protected.iter().filter(|it| runs_git && protected::is_open_to_git(it, policy)).cloned().collect();
        let closed = protected.iter().filter(|path| !open.contains(path));
        let mountable = closed.filter(|path| path.symlink_metadata().is_ok_and(|found| !found.is_symlink()));
        let denied = existing(&self.findings.unwritable).into_iter().filter(|path| is_under(path, &view.writable));
        view.read_only = outermost(mountable.cloned().chain(denied).collect());
        // Signoff itself writes to the folder that holds its state.
        protected.retain(|path| !self.scratch.root.starts_with(path));
        let take = || Baseline::take(Workspace::open(&policy.workspace).ok(), protected, self.is_isolated);
        let baseline = self.setup.baseline.insert(self.session.baseline(take));
        if runs_git {
            baseline.lock().open_to_git(open);
        }
    }
}
