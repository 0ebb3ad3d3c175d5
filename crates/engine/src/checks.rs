//! Running checks: harmlessly before a change, and on the final tree after it.

use std::time::Duration;

use signoff_gate::{Proposal, Situation};
use signoff_hooks::{Occasion, ToolCall};
use signoff_protocol::{
    Access, CheckPhase, Confinement, Decision, Effect, Event, Mode, Refusal, RefusalCode, Waiver, head_and_tail,
};
use signoff_sandbox::{Finished, Job};
use signoff_workspace::Reach;
use tokio_util::sync::CancellationToken;

use crate::dispatch::result_budget;
use crate::halt::Flow;
use crate::ledger::Book;
use crate::session::Session;
use crate::state::CUT_SHORT;

/// As `timeout` and a shell report these.
const TIMED_OUT: i32 = 124;
const CANNOT_RUN: i32 = 126;
const CALL_ID: &str = "check";

pub(crate) struct RunningCheck {
    skip: CancellationToken,
    is_required: bool,
}

/// Takes the check off the list of what can be skipped, also when its future is dropped.
struct Listed<'a>(&'a Session);

impl Drop for Listed<'_> {
    fn drop(&mut self) {
        *self.0.running_check.lock() = None;
    }
}

pub(crate) struct Failure {
    /// For the model.
    pub report: String,
    /// No edit helps a check that the sandbox or a rule stopped.
    pub is_repairable: bool,
}

struct Ran {
    /// `None` if it was skipped.
    exit_code: Option<i32>,
    output: String,
    was_stopped: bool,
    changed_files: bool,
}

fn exit_code(finished: &Finished) -> Option<i32> {
    finished.exit_code.or(finished.timed_out.map(|_| TIMED_OUT))
}

impl Session {
    /// Runs a command that nobody has approved, if the model itself could in `plan`. The inner error says why not.
    pub async fn try_harmlessly(&self, command: &str, timeout: Duration) -> Flow<Result<Finished, String>> {
        let effect = Effect::Shell { command: command.to_owned(), access: Access::Sandbox, expose_ports: Vec::new() };
        let (tool, arguments, effect) = ("run_shell", &serde_json::json!({"command": command}), &effect);
        let mut verdict = self.judge(Mode::Plan, &Proposal { tool, arguments, effect });
        if verdict.decision == Decision::Allow {
            let call = ToolCall { id: CALL_ID, tool, arguments, effect };
            let outcome = self.hook_in(Mode::Plan, Occasion::PreToolUse(call)).await?;
            verdict = verdict.after_hooks(outcome.decision, &outcome.reason);
        }
        Ok(match verdict.decision {
            Decision::Allow => match self.run_listed(command, Confinement::ReadOnly, timeout).await {
                Ok(Finished { denial: Some(denial), .. }) | Err(denial) => Err(denial),
                ran => ran,
            },
            Decision::PlanBlocked => Err("There is no sandbox here to try it in.".into()),
            _ => Err(verdict.reason),
        })
    }

    /// Says whether a result could be had without writing.
    pub async fn try_check(&self, command: &str) -> Flow<bool> {
        let (phase, command) = (CheckPhase::Before, command.to_owned());
        self.record(Event::CheckStarted { command: command.clone(), phase })?;
        let tried = self.try_harmlessly(&command, self.settings.check_timeout).await?;
        let had_result = tried.is_ok();
        let (exit_code, output) = tried.map_or_else(|why| (None, why), |ran| (exit_code(&ran), ran.render()));
        self.record(Event::CheckFinished { command, phase, exit_code, output })?;
        Ok(had_result)
    }

    /// After approval: the results that the card did not get.
    pub async fn take_missing_baselines(&self) -> Flow {
        let Some(contract) = self.read(|state| state.contract.clone()) else { return Ok(()) };
        for check in contract.plan.checks.iter().filter(|check| !contract.before.contains_key(*check)) {
            let was_tried = self.read_turn(|turn| turn.before.get(check) == Some(&None));
            let is_skipped = contract.waivers.get(check) == Some(&Waiver::Skip);
            if !is_skipped && (was_tried || !self.try_check(check).await?) {
                self.run_check(check, CheckPhase::Before).await?;
            }
        }
        Ok(())
    }

    /// Without a plan, `--check` commands are tried as the work begins.
    pub async fn try_given_checks(&self) -> Flow {
        if self.read(|state| state.mode.is_read_only() || state.contract.is_some()) {
            return Ok(());
        }
        for check in &self.policy.checks {
            if self.read_turn(|turn| !turn.has_reply && !turn.before.contains_key(check)) {
                self.try_check(check).await?;
            }
        }
        Ok(())
    }

    /// Those of the plan in force and of `--check`, with their waivers.
    pub fn checks(&self) -> Vec<(String, Option<Waiver>)> {
        let contract = self.read(|state| state.contract_in_force().cloned());
        let planned = contract.iter().flat_map(|contract| &contract.plan.checks);
        let given = self.policy.checks.iter();
        let own = planned.filter(|check| !self.policy.checks.contains(check));
        let own = own.map(|check| (check.clone(), contract.as_ref().and_then(|it| it.waivers.get(check).copied())));
        own.chain(given.map(|check| (check.clone(), None))).collect()
    }

    /// `None` if they pass, or none are due.
    pub async fn run_due_checks(&self) -> Flow<Option<Failure>> {
        self.sweep_after_tasks().await?;
        let checks = self.checks();
        let is_owed = self.read(|state| state.contract_in_force().is_some_and(|contract| contract.owes_checks));
        let is_demanded = !self.policy.attended && !self.policy.checks.is_empty();
        if checks.is_empty() || !(is_owed || is_demanded || self.turn_changed_files().await?) {
            return Ok(None);
        }
        let (failure, changed_files) = self.run_all_checks(&checks).await?;
        // A check that rewrote files, such as a formatter, leaves a tree that the others have not seen.
        if failure.is_none() && changed_files && checks.len() > 1 {
            return Ok(self.run_all_checks(&checks).await?.0);
        }
        Ok(failure)
    }

    async fn run_all_checks(&self, checks: &[(String, Option<Waiver>)]) -> Flow<(Option<Failure>, bool)> {
        self.sandbox().discard_kept_output();
        let (mut failed, mut changed_files) = (Vec::new(), false);
        for (command, waiver) in checks.iter().filter(|(_, waiver)| *waiver != Some(Waiver::Skip)) {
            let ran = self.run_check(command, CheckPhase::After).await?;
            changed_files |= ran.changed_files;
            if waiver.is_none() && ran.exit_code.is_some_and(|code| code != 0) {
                failed.push((command, ran));
            }
        }
        let share = result_budget(&self.model()) / failed.len().max(1);
        let reports = failed.iter().map(|(command, ran)| format!("$ {command}\n{}", head_and_tail(&ran.output, share)));
        let report = reports.collect::<Vec<_>>().join("\n\n");
        let is_repairable = failed.iter().all(|(_, ran)| !ran.was_stopped);
        Ok(((!failed.is_empty()).then_some(Failure { report, is_repairable }), changed_files))
    }

    async fn run_check(&self, command: &str, phase: CheckPhase) -> Flow<Ran> {
        loop {
            let (mode, scope) = (self.mode(), self.scope());
            let situation = Situation { mode, tier: self.tier, scope: scope.as_ref() };
            let verdict = self.gate.read().judge_check(&situation, command);
            let watch = match verdict.is_refusal() || verdict.confinement == Confinement::ReadOnly {
                true => None,
                false => Some(self.watch(Reach::Everything).await?),
            };
            self.record(Event::CheckStarted { command: command.to_owned(), phase })?;
            let ended = match verdict.is_refusal() {
                true => Err(verdict.reason),
                false => {
                    self.note_confinement(command, verdict.confinement)?;
                    self.run_listed(command, verdict.confinement, self.settings.check_timeout).await
                }
            };
            let (exit_code, output, was_stopped) = match &ended {
                Ok(finished) => (exit_code(finished), finished.render(), finished.denial.is_some()),
                Err(why) => (Some(CANNOT_RUN), why.clone(), true),
            };
            self.record(Event::CheckFinished {
                command: command.to_owned(),
                phase,
                exit_code,
                output: output.clone(),
            })?;

            let mut changed_files = false;
            if let Some(watch) = watch {
                changed_files = watch.end().await?.hold_to_plan(command, None).await?;
            }
            let hole = ended.ok().and_then(|finished| finished.hole);
            match hole {
                Some(hole) if self.offer_hole(CALL_ID, hole.clone()).await? => {}
                _ => return Ok(Ran { exit_code, output, was_stopped, changed_files }),
            }
        }
    }

    async fn run_listed(&self, command: &str, confinement: Confinement, timeout: Duration) -> Result<Finished, String> {
        let (skip, is_required) = (CancellationToken::new(), self.policy.checks.iter().any(|check| check == command));
        *self.running_check.lock() = Some(RunningCheck { skip: skip.clone(), is_required });
        let _listed = Listed(self);
        let mut show = |text: &str| self.announce(Event::ToolOutput { call_id: CALL_ID.into(), text: text.into() });
        let job = Job { command: command.to_owned(), confinement, timeout };
        self.sandbox().run(job, &mut show, &skip).await.map_err(|error| error.to_string())
    }

    pub fn skip_check(&self) -> Result<(), Refusal> {
        match &*self.running_check.lock() {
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

impl Book {
    /// Ends the record of a check whose run is dropped, by an early approval, an interrupt or a crash.
    pub fn close_open_check(&mut self) -> Flow {
        let Some((command, phase)) = self.state.turn.as_ref().and_then(|turn| turn.open_check.clone()) else {
            return Ok(());
        };
        self.record(Event::CheckFinished { command, phase, exit_code: None, output: CUT_SHORT.into() })
    }
}
