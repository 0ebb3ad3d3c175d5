//! Seeing what each step changes, and holding it to the approved plan.

use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::SystemTime;

use signoff_config::HookEvent;
use signoff_gate::{PathPattern, Scope};
use signoff_protocol::{Action, Answer, Change, Event, FileDiff, Mode, Question, Resolver};
use signoff_workspace::{Changed, Class, Reach, Tracker};

use crate::halt::Flow;
use crate::session::Session;
use crate::state::Subject;
use crate::{blocking, prompt};

pub(crate) struct Changes {
    pub tracker: Tracker,
    warmed: Once,
    /// A background task that can write has run since the last look.
    needs_sweep: AtomicBool,
    /// Files changed each time that the checks ran, so they have not seen the final tree. The receipt takes this.
    pub outran_checks: AtomicBool,
}

impl Changes {
    pub fn new(tracker: Tracker, sandbox: &signoff_sandbox::Sandbox) -> Self {
        sandbox.report_writes_to(tracker.witness());
        Self { tracker, warmed: Once::new(), needs_sweep: false.into(), outran_checks: false.into() }
    }

    pub async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tracker) -> signoff_workspace::Result<T> + Send + 'static,
    ) -> Flow<T> {
        let tracker = self.tracker.clone();
        Ok(blocking(move || work(&tracker)).await?)
    }

    pub fn is_warm(&self) -> bool {
        self.warmed.is_completed()
    }

    /// Starts the first snapshot, once it is likely to be needed.
    pub fn warm(&self) {
        self.warmed.call_once(|| self.tracker.warm());
    }
}

/// A step that is under way.
pub(crate) struct Watch<'a> {
    session: &'a Session,
    /// As it stood when the step began, if the mode held to it.
    scope: Option<Scope>,
    began: SystemTime,
}

/// What a step changed.
pub(crate) struct Seen<'a> {
    watch: Watch<'a>,
    changed: Vec<Changed>,
}

impl<'a> Watch<'a> {
    fn new(session: &'a Session) -> Self {
        Self { session, scope: session.scope().filter(|_| session.mode() == Mode::Build), began: SystemTime::now() }
    }

    pub async fn end(self) -> Flow<Seen<'a>> {
        let changes = &self.session.changes;
        changes.needs_sweep.fetch_or(self.session.sandbox().has_writing_tasks(), Relaxed);
        let turn = self.session.turn_seq();
        let changed = changes.with(move |tracker| tracker.end(turn)).await?;
        Ok(Seen { changed, watch: self })
    }
}

impl Seen<'_> {
    /// Raises one question about all that the plan does not cover. Says whether any change of substance remains.
    pub async fn hold_to_plan(self, made_by: &str, call_id: Option<&str>) -> Flow<bool> {
        let Watch { session, scope, began } = self.watch;
        let all = self.changed.clone();
        let is_covered = |file: &Changed| {
            scope.as_ref().is_none_or(|scope| scope.covers(&file.path, file.change) || scope.is_by_product(&file.path))
        };
        let (covered, strays): (Vec<_>, Vec<_>) =
            self.changed.into_iter().filter(|it| it.class == Class::Source).partition(is_covered);
        let (given, strays): (Vec<_>, Vec<_>) =
            strays.into_iter().partition(|file| session.is_in_given_scope(&file.path));
        if !given.is_empty() {
            session.amend(paths_of(&given))?;
        }
        let are_kept = !strays.is_empty() && session.settle_strays(strays, made_by, call_id, began).await?;
        session.changes.with(move |tracker| tracker.accept(&all)).await?;
        Ok(are_kept || !covered.is_empty() || !given.is_empty())
    }
}

fn paths_of(files: &[Changed]) -> Vec<String> {
    files.iter().map(|file| file.path.clone()).collect()
}

impl Session {
    pub async fn watch(&self, reach: Reach) -> Flow<Watch<'_>> {
        self.require_workspace()?;
        self.sweep_after_tasks().await?;
        let turn = self.turn_seq();
        self.changes.with(move |tracker| tracker.begin(turn, reach)).await?;
        Ok(Watch::new(self))
    }

    /// Says whether background tasks have changed anything of substance since the last look.
    pub async fn sweep_after_tasks(&self) -> Flow<bool> {
        if !self.changes.needs_sweep.swap(self.sandbox().has_writing_tasks(), Relaxed) {
            return Ok(false);
        }
        let (watch, turn) = (Watch::new(self), self.turn_seq());
        let changed = self.changes.with(move |tracker| tracker.end(turn)).await?;
        Seen { watch, changed }.hold_to_plan("a background task", None).await
    }

    /// Hooks are the user's own and are not held to the plan, but what they change is checked, reported and undone.
    pub async fn watching_hooks<T>(&self, event: HookEvent, hooks: impl Future<Output = Flow<T>>) -> Flow<T> {
        if !self.hooks.has(event) || self.mode().is_read_only() {
            return hooks.await;
        }
        let watch = self.watch(Reach::Everything).await?;
        let outcome = hooks.await;
        let changed = watch.end().await?.changed;
        self.changes.with(move |tracker| tracker.accept(&changed)).await.and(outcome)
    }

    /// After an interrupt. A person sees strays on the receipt and has undo; without one they are put back.
    pub async fn end_unfinished_step(&self) -> Flow {
        let seen = Watch::new(self).end().await?;
        if !self.policy.attended {
            seen.hold_to_plan("an interrupted command", None).await?;
        } else if !seen.changed.is_empty() {
            self.changes.with(move |tracker| tracker.accept(&seen.changed)).await?;
        }
        Ok(())
    }

    /// After a crash, which may have come between a step and the question about it.
    pub async fn review_whole_turn(&self) -> Flow {
        let (mut seen, turn) = (Watch::new(self).end().await?, self.turn_seq());
        seen.changed = self.changes.with(move |tracker| tracker.changed_in(turn)).await?;
        let (made_by, call_id) = match self.read(|state| state.request.as_ref().map(|request| request.subject.clone()))
        {
            Some(Subject::Question(Question::Amendment { made_by: Some(made_by), call_id, .. })) => (made_by, call_id),
            _ => ("an interrupted command".to_owned(), None),
        };
        seen.hold_to_plan(&made_by, call_id.as_deref()).await.map(drop)
    }

    /// Says whether they stay as the agent's.
    async fn settle_strays(
        &self,
        strays: Vec<Changed>,
        made_by: &str,
        call_id: Option<&str>,
        began: SystemTime,
    ) -> Flow<bool> {
        let paths = paths_of(&strays);
        let (folders, shown) = (Scope::folders_for(&paths), strays.clone());
        let question = Question::Amendment {
            call_id: call_id.map(str::to_owned),
            files: self.changes.with(move |tracker| Ok(tracker.diffs(&shown))).await?,
            made_by: Some(made_by.to_owned()),
            folders: folders.clone(),
        };
        let (by, response) = self.ask(question).await?;
        match response.answer {
            Answer::Accept => return self.amend(paths).map(|()| true),
            Answer::AcceptFolder => return self.amend(folders).map(|()| true),
            Answer::Mine => self.changes.with(move |tracker| tracker.disown(&strays)).await?,
            _ => {
                let (git, listed) = (self.workspace().git(), paths.clone());
                let commit = blocking(move || git?.commit_that_holds(&listed, began)).await;
                let saved_in = self.changes.with(move |tracker| tracker.put_back(&strays)).await?.saved_in;
                self.sandbox().discard_kept_output();
                let who =
                    if by == Resolver::Nobody { "Nobody is there to accept them" } else { "The user declined them" };
                let told = format!(
                    "`{made_by}` changed files outside the approved plan: {}. {who}, so they were put back. {}",
                    prompt::some_of(&paths),
                    response.text.unwrap_or_default()
                );
                self.record(Event::ChangesPutBack { paths, saved_in })?;
                self.remind(&told)?;
                if let Some(commit) = commit {
                    let warning = format!("The commit {commit} still holds changes that were put back.");
                    self.remind(&warning).and_then(|()| self.warn(warning))?;
                }
            }
        }
        Ok(false)
    }

    pub fn amend(&self, patterns: Vec<String>) -> Flow {
        self.record(Event::ScopeAmended { patterns })
    }

    /// Whether `--scope` accepts an amendment here.
    pub fn is_in_given_scope(&self, path: &str) -> bool {
        self.policy.scope.iter().any(|pattern| PathPattern::new(pattern).matches(path))
    }

    /// What the plan in force permits.
    pub fn scope(&self) -> Option<Scope> {
        let (contract, turns) =
            self.read(|state| Some((state.contract_in_force()?.clone(), state.turns_to_report())))?;
        let mut scope = Scope::new(&contract.plan, &|path| self.workspace().root().join(path).exists());
        contract.amendments.iter().for_each(|pattern| scope.amend(pattern));
        if contract.plan.target_files.iter().any(|target| target.action == Action::Create && target.path.contains('*'))
        {
            let files = self.changes.tracker.changes(turns).unwrap_or_default();
            files.iter().filter(|file| file.change == Change::Created).for_each(|file| scope.note_created(&file.path));
        }
        Some(scope)
    }

    pub async fn turn_changed_files(&self) -> Flow<bool> {
        let turn = self.turn_seq();
        let changed = self.changes.with(move |tracker| tracker.changed_in(turn)).await?;
        Ok(changed.iter().any(|file| file.class == Class::Source))
    }

    pub async fn changes_to_report(&self) -> Flow<Vec<FileDiff>> {
        let turns = self.read(|state| state.turns_to_report());
        self.changes.with(move |tracker| tracker.changes(turns)).await
    }
}
