//! Running a turn's phases, one after another.

use std::sync::Arc;

use signoff_config::{HookEvent, Settings};
use signoff_hooks::Occasion;
use signoff_protocol::{Decision, ErrorCode, Event, Outcome, Plan, ProofCode, ProofFinding, Task};

use super::ending::close_calls_of_helpers;
use super::init::Init;
use super::phase::{self, Author, Builder, MAX_REPAIR_ROUNDS, Phase, Progress};
use super::users_edits::tell_of_users_edits;
use crate::agent::Agents;
use crate::architect::{Architect, DirectBuilder, Originals};
use crate::budget::result_budget;
use crate::challenge::{self, Challenger};
use crate::checks::{Checks, FailedChecks};
use crate::context::{Compactor, Trigger};
use crate::follow_up::end_plan_if_its_work_is_gone;
use crate::halt::{Flow, Halt};
use crate::hooks::{Hooks, MAX_STOP_OBJECTIONS};
use crate::input::{Inbox, Input};
use crate::journal::Journal;
use crate::masking::fetch_key;
use crate::models::{Models, builds_directly};
use crate::planning::{PlanDecision, Planner, carried_plan};
use crate::prompt;
use crate::proof::{self, Proved, Prover};
use crate::scope_guard::ScopeGuard;
use crate::state::{State, Turn};
use crate::user_command::run_users_command;
use crate::worksite::{Origin, Worksite};

/// How a turn's task comes by its turn.
pub(crate) enum Start {
    New(Option<Input>),
    /// A new one, for the oldest queued message.
    Queued,
    /// The log holds one that an earlier process left unfinished.
    Resumed,
    /// A new one, with nothing new said.
    Again,
}

pub(crate) struct TurnRunner {
    pub settings: Arc<Settings>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub models: Arc<Models>,
    pub hooks: Arc<Hooks>,
    pub inbox: Arc<Inbox>,
    pub guard: Arc<ScopeGuard>,
    pub checks: Arc<Checks>,
    pub prover: Arc<Prover>,
    pub planner: Arc<Planner>,
    pub compactor: Arc<Compactor>,
    pub agents: Arc<Agents>,
    pub architect: Architect,
    pub direct: DirectBuilder,
    pub init: Init,
    pub challenger: Challenger,
}

/// What the direct builder carries from one round to the next.
#[derive(Default)]
struct DirectRounds {
    plan: Option<Plan>,
    failed: Option<FailedChecks>,
    originals: Originals,
}

impl TurnRunner {
    pub async fn run(&self, start: Start) -> Flow {
        tokio::select! {
            biased;
            ended = self.run_phases(start) => ended,
            Err(halt) = self.checks.try_as_wanted() => Err(halt),
        }
    }

    /// The checks and proof with no builder, so nothing is repaired.
    pub async fn check_alone(&self) -> Flow {
        match self.checks.run_due(result_budget(&self.models.current())).await? {
            Some(failed) => self.give_up(&failed),
            None => self.prove().await.map(drop),
        }
    }

    async fn run_phases(&self, start: Start) -> Flow {
        self.open(start).await?;
        let (mut progress, mut rounds) = (Progress::Started, DirectRounds::default());
        loop {
            let is_direct = self.is_direct();
            progress = match self.journal.read(|state| phase::next(state, is_direct, progress)) {
                Phase::UsersCommand(command) => {
                    return run_users_command(&self.journal, self.worksite.sandbox(), &command).await;
                }
                Phase::Compact(focus) => return self.compactor.compact(Trigger::Manual, focus.as_deref()).await,
                Phase::Plan(author) => self.plan(author).await?,
                Phase::Prepare => self.prepare().await?,
                Phase::Build(builder) => self.build(builder, &mut rounds).await?,
                Phase::ResumePlan => self.resume_plan().await?,
                Phase::TakeUpPlan => self.take_up_plan()?,
                Phase::KeepTests => self.keep_tests().await?,
                Phase::Check => self.unless_spoken_to(self.check(), |turn| turn.open_check.is_some()).await?,
                Phase::Repair(failed) => self.begin_repair(rounds.failed.insert(failed))?,
                Phase::GiveUp(failed) => return self.give_up(&failed),
                Phase::Prove => self.unless_spoken_to(self.prove(), |_| true).await?,
                Phase::ReturnFindings(findings) => self.return_findings(&findings)?,
                Phase::End => return Ok(()),
            };
        }
    }

    fn is_direct(&self) -> bool {
        builds_directly(&self.settings, &self.models.current())
    }

    /// Takes in what starts the turn, and settles what earlier turns and processes left half done.
    pub async fn open(&self, start: Start) -> Flow {
        // If it fails, so does the first request, which says why once the message is safe in the log.
        _ = fetch_key(&self.models.current(), &self.journal.secrets).await;
        let is_first = !matches!(start, Start::Resumed) && self.journal.read(|state| state.marks.len() == 1);
        if !matches!(start, Start::Resumed) {
            self.inbox.skills.end().await?;
        }
        let is_again = matches!(start, Start::Again);
        match start {
            Start::New(Some(input)) => self.inbox.receive(input).await?,
            Start::Queued => self.inbox.receive_queued().await?,
            Start::Resumed => close_calls_of_helpers(&self.journal)?,
            Start::New(None) | Start::Again => {}
        }
        self.worksite.workspace().require_in_place()?;
        if !is_first && !self.journal.read_turn(|turn| turn.is_aside()) {
            if !self.journal.read_turn(|turn| turn.has_reply) {
                tell_of_users_edits(&self.journal, &self.worksite).await?;
            }
            self.guard.review_what_was_left().await?;
            if !self.journal.read_turn(|turn| turn.has_reply) {
                end_plan_if_its_work_is_gone(&self.journal, &self.worksite).await?;
            }
        }
        if is_again && !self.planner.approve_saved_plan().await? && !self.journal.read(|it| it.history.awaits_reply()) {
            self.journal.remind(prompt::GO_ON)?;
        }
        Ok(())
    }

    async fn plan(&self, author: Author) -> Flow<Progress> {
        match author {
            Author::Architect => self.architect.plan_until_decided().await?,
            Author::Init => self.init.plan_until_decided().await?,
            Author::User(plan, mode) => self.planner.adopt(*plan, mode).await?,
        }
        Ok(Progress::Planned)
    }

    async fn prepare(&self) -> Flow<Progress> {
        let has_reply = self.journal.read_turn(|turn| turn.has_reply);
        if self.journal.read(State::was_approved_this_turn) {
            self.planner.prepare_to_build().await?;
            self.planner.hand_over_to_attempts()?;
            let is_direct = self.is_direct();
            if self.journal.read(|state| phase::builder(state, is_direct)) != Builder::MainAgent {
                self.checks.finish_baselines().await?;
            } else if self.journal.read_turn(|turn| turn.approval_is_untold) {
                self.journal.remind(&self.journal.read(carried_plan))?;
            }
        } else if !has_reply && self.journal.read(|state| state.live_contract().is_none() && !state.mode.is_read_only())
        {
            self.checks.take_baselines().await?;
        }
        Ok(Progress::Prepared)
    }

    async fn build(&self, builder: Builder, rounds: &mut DirectRounds) -> Flow<Progress> {
        match builder {
            Builder::MainAgent => match self.converse().await {
                // The work had passed its checks, and a limit or an outage that only cuts the answer short does not fail it.
                Err(halt)
                    if (halt.outcome == Outcome::LimitReached || halt.is_the_models())
                        && self.journal.read_turn(|turn| turn.proof.is_being_answered) =>
                {
                    self.journal.record_recovered(halt)?;
                }
                conversed => conversed?,
            },
            Builder::Instructions => self.init.write_instructions().await?,
            Builder::Direct => {
                let approved = |state: &State| state.contract.clone().filter(|_| state.was_approved_this_turn());
                let plan = match (self.journal.read(approved), rounds.plan.take()) {
                    (Some(contract), _) => contract.plan.clone(),
                    (None, Some(drafted)) => drafted,
                    // In the modes that need no approval, the plan only says which files to write.
                    (None, None) => self.architect.draft_plan("").await?.0,
                };
                let DirectRounds { plan: kept, failed, originals } = rounds;
                self.direct.write_targets(kept.insert(plan), failed.as_ref(), originals).await?;
            }
        }
        Ok(Progress::Built)
    }

    async fn resume_plan(&self) -> Flow<Progress> {
        match self.planner.resume_discussed_plan().await? {
            Some(PlanDecision::Approved) => Ok(Progress::Planned),
            Some(PlanDecision::Rejected(said)) if !said.is_empty() => {
                self.journal.remind(&prompt::reply_to_plan(&said)).map(|()| Progress::Prepared)
            }
            Some(PlanDecision::Saved) => Ok(Progress::Settled),
            _ => self.journal.remind(prompt::PLAN_IS_GONE).map(|()| Progress::Settled),
        }
    }

    /// Runs the main agent until it stops and no hook objects.
    async fn converse(&self) -> Flow {
        for objections in 0.. {
            let answer = self.agents.main().run().await?;
            let hooks = self.hooks.run(Occasion::Stop { active: objections > 0, last_message: &answer });
            let outcome = match self.hooks.may_write_at(HookEvent::Stop) {
                true => {
                    self.guard.review_background_tasks().await?;
                    let own_writes = signoff_tools::OwnWrites::before_hook(&self.worksite.tools);
                    let outcome = self.worksite.change(Origin::Hook, |_| hooks).await?;
                    own_writes.after_hook(&self.worksite.tools).map_or(Ok(()), |note| self.journal.remind(&note))?;
                    outcome
                }
                false => hooks.await?,
            };
            match outcome.decision {
                Some(Decision::Deny) if objections < MAX_STOP_OBJECTIONS => {
                    self.journal.inform(format!("A hook asks for more: {}", outcome.reason))?;
                    self.journal.remind(&outcome.reason)?;
                }
                Some(Decision::Deny) => {
                    return self.journal.warn("A Stop hook still objects, and the turn ends all the same.");
                }
                _ => break,
            }
        }
        Ok(())
    }

    fn take_up_plan(&self) -> Flow<Progress> {
        // The plan may have ended as this turn began.
        self.checks.require_some().map_err(|refusal| Halt::failed(ErrorCode::InvalidPlan, refusal.message))?;
        if self.journal.read(|state| state.live_contract().is_some()) {
            self.journal.record(Event::PlanExtended)?;
        }
        Ok(Progress::Settled)
    }

    /// A follow-up's checks and experiments give way to the user's next message, and run again once it is answered.
    async fn unless_spoken_to(
        &self,
        work: impl Future<Output = Flow<Progress>>,
        may_stop: fn(&Turn) -> bool,
    ) -> Flow<Progress> {
        let is_direct = self.is_direct();
        let is_spoken_to = |state: &State| {
            let is_follow_up = state.contract_in_force().is_some_and(|contract| contract.is_followed_up);
            let can_answer = |turn: &Turn| turn.task == Task::Chat && !is_direct && may_stop(turn);
            (is_follow_up && !state.queued.is_empty() && state.turn.as_ref().is_some_and(can_answer)).then_some(())
        };
        tokio::select! {
            biased;
            progress = work => return progress,
            () = self.journal.until(is_spoken_to) => {}
        }
        self.worksite.sandbox().settle().await;
        self.prover.settle().await;
        self.journal.lock().close_open_check()?;
        self.guard.review_what_was_left().await?;
        Ok(Progress::Prepared)
    }

    async fn prove(&self) -> Flow<Progress> {
        let Proved::Current(findings) = self.prover.prove().await? else {
            return Ok(Progress::Proved(Proved::Outdated));
        };
        let challenged = self.challenger.run().await?.into_iter().filter(signoff_proof::is_curable);
        Ok(Progress::Proved(Proved::Current(challenged.chain(findings).collect())))
    }

    async fn keep_tests(&self) -> Flow<Progress> {
        let kept = challenge::keep_tests(&self.journal, &self.worksite).await?;
        if !kept.is_empty() && self.journal.read(|state| state.live_contract().is_some()) {
            self.journal.record(Event::PlanExtended)?;
            self.guard.amend(kept)?;
        }
        Ok(Progress::Settled)
    }

    async fn check(&self) -> Flow<Progress> {
        self.challenger.write_if_due().await?;
        let failed = self.checks.run_due(result_budget(&self.models.current())).await?;
        Ok(failed.map_or(Progress::Checked, Progress::Failed))
    }

    fn begin_repair(&self, failed: &FailedChecks) -> Flow<Progress> {
        let round = self.journal.read_turn(|turn| turn.tally.repair_rounds) + 1;
        self.journal.record(Event::RepairStarted { round, of: MAX_REPAIR_ROUNDS })?;
        let told = format!("{}\nThis is round {round} of {MAX_REPAIR_ROUNDS}.\n\n{}", prompt::REPAIR, failed.report);
        self.journal.remind(&told).map(|()| Progress::Prepared)
    }

    fn return_findings(&self, findings: &[ProofFinding]) -> Flow<Progress> {
        self.journal.record(Event::FindingsReturned { count: findings.len() })?;
        let is_challenged = findings.iter().any(|finding| finding.code == ProofCode::ChallengeFailed);
        let tests = is_challenged.then(|| format!("\n\n{}", self.journal.read(challenge::for_builder)));
        self.journal.remind(&(proof::for_builder(findings) + &tests.unwrap_or_default())).map(|()| Progress::Prepared)
    }

    fn give_up(&self, failed: &FailedChecks) -> Flow {
        self.journal.remind(&format!("{}\n{}", prompt::CHECKS_FAILED, failed.report))?;
        Err(Outcome::ChecksFailed.into())
    }
}
