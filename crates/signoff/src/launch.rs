//! From flags to settings, a worktree if one is wanted, and an engine.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use signoff_config::{Dirs, Overrides, Settings};
use signoff_engine::{Engine, KeptDrafts, Policy, forget_worktree, tidy_state};
use signoff_process::Program;
use signoff_protocol::head_and_tail;
use signoff_workspace::git::{Left, Repository, Worktree};
use tokio::signal::unix::{SignalKind, signal};

use crate::debug_log;
use crate::exit::Failure;
use crate::flags::{Flags, General};
use crate::output::{self, DIM};

/// Long enough to install a large project's dependencies.
const SETUP_TIMEOUT: Duration = Duration::from_secs(1800);
const MAX_SETUP_OUTPUT_BYTES: usize = 2_000;

pub struct Launch {
    pub settings: Settings,
    pub flags: Flags,
    pub json: bool,
    pub overrides: Overrides,
}

/// What is done when the engine has had its last session: the worktree is left, and the state folder is tidied.
pub struct Leaving {
    dirs: Dirs,
    /// It is removed only if it holds nothing new and has no draft.
    worktree: Option<Worktree>,
    drafts: Option<KeptDrafts>,
}

impl Launch {
    pub fn new(general: &General, flags: Flags) -> Result<Self, Failure> {
        let limits = [
            flags.max_steps.map(|steps| format!("max_steps={steps}")),
            flags.max_cost.map(|cost| format!("max_cost={cost:?}")),
        ];
        let overrides = Overrides {
            model: flags.model.clone(),
            mode: flags.mode,
            allow: flags.allow.clone(),
            deny: flags.deny.clone(),
            add_dirs: flags.add_dir.clone(),
            trust: general.trust,
            assignments: flags.settings.iter().cloned().chain(limits.into_iter().flatten()).collect(),
        };
        let folder = general.folder.as_deref().unwrap_or(Path::new("."));
        let dirs = Dirs::find().map_err(Failure::usage)?;
        Engine::follow_rename(&dirs, folder).map_err(Failure::failed)?;
        // The error may quote a value, so it goes to stderr alone.
        let settings =
            Settings::load(&dirs, folder, &overrides).inspect_err(|_| tracing::error!("settings cannot be loaded"))?;
        debug_log::note_settings(&settings);
        Ok(Self { settings, flags, json: general.json, overrides })
    }

    /// This workspace's sessions, plans and snapshots are there.
    pub fn state(&self) -> PathBuf {
        self.settings.dirs.workspace_state(&self.settings.workspace)
    }

    /// `attended`: a person is there to answer questions.
    pub async fn engine(self, attended: bool) -> Result<(Engine, Leaving), Failure> {
        let mut leaving = Leaving { dirs: self.settings.dirs.clone(), worktree: None, drafts: None };
        let settings = match self.flags.worktree {
            true => self.enter_worktree(&mut leaving).await?,
            false => self.settings,
        };
        let Flags { approve, scope, check: checks, attempts, challenge, .. } = self.flags;
        let policy = Policy { attended, approve, scope, checks, attempts: attempts.unwrap_or(1), challenge };
        Ok((Engine::new(settings, self.overrides, policy)?, leaving))
    }

    async fn enter_worktree(&self, leaving: &mut Leaving) -> Result<Settings, Failure> {
        let Settings { dirs, workspace, worktree: wanted, .. } = &self.settings;
        let repository = Repository::discover(workspace);
        let repository =
            repository.ok_or_else(|| Failure::usage("--worktree needs a git repository; run `git init`"))?;
        let name = format!("{:08x}", fastrand::u32(..));
        let worktree = repository.add_worktree(&dirs.worktrees(), &name, &wanted.copy).map_err(Failure::failed)?;
        output::note(&output::paint(
            DIM,
            format!("Working on the branch {} in {}", worktree.branch, worktree.path.display()),
        ));
        let folder = leaving.worktree.insert(worktree).workspace.clone();

        if let Some(command) = &wanted.setup {
            output::note(&output::paint(DIM, format!("Setting it up: {command}")));
            let program = Program::shell(command).cwd(&folder).without(&self.settings.secret_variables);
            let ran = program.run(&[], SETUP_TIMEOUT).await.map_err(Failure::failed)?;
            if ran.exit_code != 0 {
                let said = head_and_tail(&(ran.stdout + &ran.stderr), MAX_SETUP_OUTPUT_BYTES).into_owned();
                return Err(Failure::failed(format!("worktree.setup exited with {}: {}", ran.exit_code, said.trim())));
            }
        }
        let settings = Settings::load_for_worktree(dirs, workspace, &folder, &self.overrides)?;
        leaving.drafts = Some(KeptDrafts::of(Arc::new(settings.clone())));
        Ok(settings)
    }
}

impl Drop for Leaving {
    fn drop(&mut self) {
        if let Some(worktree) = self.worktree.take() {
            self.leave(worktree);
        }
        if let Some(advice) = tidy_state(&self.dirs) {
            output::note(&output::plain(&advice));
        }
    }
}

impl Leaving {
    fn leave(&self, worktree: Worktree) {
        let (branch, workspace) = (worktree.branch.clone(), worktree.workspace.clone());
        let folder = workspace.display();
        if self.drafts.as_ref().is_some_and(|drafts| !drafts.list().is_empty()) {
            return output::note(&output::plain(&format!(
                "The draft belongs to the worktree, so give `signoff drafts` -C {folder}"
            )));
        }
        output::note(&output::plain(&match worktree.leave() {
            Left::Removed => {
                forget_worktree(&self.dirs, &workspace);
                "The worktree held nothing new, and was removed.".into()
            }
            Left::Kept => format!("The work is on the branch {branch}, in {folder}"),
        }));
    }
}

/// Listens from now on, so a signal that comes before the first poll is not lost.
pub fn stop_signal() -> Result<impl Future<Output = ()> + Send + use<>, Failure> {
    let listen = |kind| signal(kind).map_err(Failure::failed);
    let (mut interrupt, mut terminate) = (listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?);
    // Under `nohup` it is ignored, and must stay so.
    let mut hang_up = (!signoff_sandbox::ignores_hang_up()).then(|| listen(SignalKind::hangup())).transpose()?;
    Ok(async move {
        tokio::select! {
            Some(()) = async { hang_up.as_mut()?.recv().await } => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
