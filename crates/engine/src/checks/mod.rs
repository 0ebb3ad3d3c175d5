//! Running checks on the final tree.

mod before;
mod permission;

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use signoff_protocol::{CUT_SHORT, CheckPhase, Confinement, Event, Refusal, RefusalCode, Waiver, head_and_tail};
use signoff_sandbox::{Finished, Job};
use signoff_workspace::Reach;
use tokio_util::sync::CancellationToken;

use crate::dispatch::result_budget;
use crate::halt::Flow;
use crate::ledger::Book;
use crate::session::Session;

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
        let contract = self.read(|state| state.contract_in_force().cloned());
        let is_owed = contract.as_ref().is_some_and(|contract| contract.owes_checks);
        // A script goes by the exit code, which must not turn to 0 by doing nothing.
        let is_demanded = !self.policy.attended
            && (!self.policy.checks.is_empty() || contract.is_some_and(|contract| contract.checks_failed));
        if checks.is_empty() || !(is_owed || is_demanded || self.turn_changed_files().await?) {
            return Ok(None);
        }
        let (failure, changed_files) = self.run_all_checks(&checks).await?;
        if failure.is_some() || !changed_files {
            return Ok(failure);
        }
        // A formatter among them, or a background task, has left a tree that they have not seen.
        let (failure, changed_again) = self.run_all_checks(&checks).await?;
        if failure.is_none() && changed_again {
            self.changes.outran_checks.store(true, Relaxed);
        }
        Ok(failure)
    }

    async fn run_all_checks(&self, checks: &[(String, Option<Waiver>)]) -> Flow<(Option<Failure>, bool)> {
        self.sandbox().discard_kept_output();
        let (mut failed, mut changed_files) = (Vec::new(), false);
        for (command, waiver) in checks.iter().filter(|(_, waiver)| *waiver != Some(Waiver::Skip)) {
            let ran = self.run_check(command, CheckPhase::After).await?;
            changed_files |= ran.changed_files | self.sweep_after_tasks().await?;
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
            let verdict = self.judge_check(command).await?;
            let watch = match verdict.is_refusal() || verdict.confinement == Confinement::ReadOnly {
                true => None,
                false => Some(self.watch(Reach::Commands).await?),
            };
            self.record(Event::CheckStarted { command: command.to_owned(), phase, revision: None })?;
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
