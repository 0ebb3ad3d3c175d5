//! Running one check on a worksite.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use signoff_gate::Verdict;
use signoff_protocol::{CheckPhase, Confinement, Decision, Event, Mode, Refusal, RefusalCode, Waiver};
use signoff_sandbox::{Finished, Hole, Job};
use tokio_util::sync::CancellationToken;

use super::permission::{CALL_ID, judge_as_call, judge_check};
use crate::halt::Flow;
use crate::hooks::Hooks;
use crate::journal::Journal;
use crate::openings::Openings;
use crate::policy::Policy;
use crate::scope_guard::ScopeGuard;
use crate::worksite::{Origin, Worksite};

/// As `timeout` and a shell report these.
const TIMED_OUT: i32 = 124;
const CANNOT_RUN: i32 = 126;

pub(crate) struct Checks {
    pub policy: Arc<Policy>,
    pub timeout: Duration,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub hooks: Arc<Hooks>,
    pub guard: Arc<ScopeGuard>,
    pub openings: Arc<Openings>,
    pub running: Mutex<Option<RunningCheck>>,
}

pub(crate) struct RunningCheck {
    skip: CancellationToken,
    is_required: bool,
}

/// Takes the check off the list of what can be skipped, also when its future is dropped.
struct Listed<'a>(&'a Checks);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        *self.0.running.lock() = None;
    }
}

/// What the log does not keep of a run.
#[derive(Default)]
pub(crate) struct Ran {
    /// `None` if it was skipped.
    pub exit_code: Option<i32>,
    pub output: String,
    /// A rule refused it, or it could not be started.
    pub was_refused: bool,
    /// It changed files outside the plan, and they were put back.
    pub was_put_back: bool,
    hole: Option<Hole>,
}

impl Checks {
    /// Those of the plan in force and of `--check`, with their waivers.
    pub fn all(&self) -> Vec<(String, Option<Waiver>)> {
        let contract = self.journal.read(|state| state.contract_in_force().cloned());
        let planned = contract.iter().flat_map(|contract| &contract.plan.checks);
        let own = planned.filter(|check| !self.policy.requires(check));
        let own = own.map(|check| (check.clone(), contract.as_ref().and_then(|it| it.waivers.get(check).copied())));
        own.chain(self.policy.checks.iter().map(|check| (check.clone(), None))).collect()
    }

    /// Runs it on the real tree, and holds what it changes to the plan.
    pub async fn run(&self, command: &str, phase: CheckPhase) -> Flow<Ran> {
        loop {
            self.guard.review_background_tasks().await?;
            let cause = self.guard.cause(command, None);
            let is_unread = self.journal.read(|state| state.contract_in_force().is_some_and(|it| it.is_unread));
            let is_unread = is_unread && !self.policy.requires(command);
            let verdict = judge_check(&self.worksite, &self.hooks, cause.mode, command, is_unread).await?;

            let run = |revision| self.run_and_record(command, phase, &verdict, revision);
            let mut ran = match verdict.is_refusal() || verdict.confinement == Confinement::ReadOnly {
                true => run(self.worksite.revision().await?.number).await?,
                false => {
                    let ran = self.worksite.change(Origin::Command(verdict.confinement), run).await?;
                    Ran { was_put_back: self.guard.review(&cause).await?, ..ran }
                }
            };
            match ran.hole.take() {
                Some(hole) if self.openings.offer(CALL_ID, hole.clone()).await? => {}
                _ => return Ok(ran),
            }
        }
    }

    async fn run_and_record(&self, command: &str, phase: CheckPhase, verdict: &Verdict, revision: u64) -> Flow<Ran> {
        self.journal.record(Event::CheckStarted { command: command.to_owned(), phase, revision: Some(revision) })?;
        let ended = match verdict.is_refusal() {
            true => Err(verdict.reason.clone()),
            false => {
                self.worksite.note_confinement(command, verdict.confinement)?;
                self.run_skippably(command, verdict.confinement, self.timeout).await
            }
        };
        let ran = match ended {
            Ok(ended) => {
                Ran { exit_code: exit_code(&ended), output: ended.render(), hole: ended.hole, ..Ran::default() }
            }
            Err(why) => Ran { exit_code: Some(CANNOT_RUN), output: why, was_refused: true, ..Ran::default() },
        };
        let (command, exit_code, output) = (command.to_owned(), ran.exit_code, ran.output.clone());
        self.journal.record(Event::CheckFinished {
            command,
            phase,
            exit_code,
            output,
            skipped: exit_code.is_none(),
        })?;
        Ok(ran)
    }

    /// Runs a command that nobody has approved, if the model itself could in `plan`. The inner error says why not.
    pub async fn try_harmlessly(&self, command: &str, timeout: Duration) -> Flow<Result<Finished, String>> {
        let verdict = judge_as_call(&self.worksite, &self.hooks, Mode::Plan, command).await?;
        Ok(match verdict.decision {
            Decision::Allow => match self.run_skippably(command, Confinement::ReadOnly, timeout).await {
                Ok(Finished { denial: Some(denial), .. }) | Err(denial) => Err(denial),
                ran => ran,
            },
            Decision::PlanBlocked => Err("There is no sandbox here to try it in.".into()),
            _ => Err(verdict.reason),
        })
    }

    /// Tries a check before the change, without writing.
    pub async fn try_before(&self, command: &str) -> Flow {
        let (phase, command) = (CheckPhase::Before, command.to_owned());
        self.journal.record(Event::CheckStarted { command: command.clone(), phase, revision: None })?;
        let tried = self.try_harmlessly(&command, self.timeout).await?;
        let skipped = tried.as_ref().is_ok_and(|ran| exit_code(ran).is_none());
        let (exit_code, output) = tried.map_or_else(|why| (None, why), |ran| (exit_code(&ran), ran.render()));
        self.journal.record(Event::CheckFinished { command, phase, exit_code, output, skipped })
    }

    async fn run_skippably(
        &self,
        check: &str,
        confinement: Confinement,
        timeout: Duration,
    ) -> Result<Finished, String> {
        let skip = CancellationToken::new();
        *self.running.lock() = Some(RunningCheck { skip: skip.clone(), is_required: self.policy.requires(check) });
        let _listed = Listed(self);
        let mut show =
            |text: &str| self.journal.announce(Event::ToolOutput { call_id: CALL_ID.into(), text: text.into() });
        let job = Job { command: check.to_owned(), confinement, timeout };
        self.worksite.sandbox().run(job, &mut show, &skip).await.map_err(|error| error.to_string())
    }

    pub fn skip_running(&self) -> Result<(), Refusal> {
        match &*self.running.lock() {
            None => Err(Refusal::new(RefusalCode::NotFound, "no check is running")),
            Some(check) if check.is_required => {
                Err(Refusal::invalid("it was given with --check, so it cannot be skipped"))
            }
            Some(check) => {
                check.skip.cancel();
                Ok(())
            }
        }
    }
}

fn exit_code(finished: &Finished) -> Option<i32> {
    finished.exit_code.or(finished.timed_out.map(|_| TIMED_OUT))
}
