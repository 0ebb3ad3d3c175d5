//! The plan's card, and the approver's ruling.

use std::sync::Arc;

use signoff_config::Settings;
use signoff_protocol::{
    Confinement, ErrorCode, Event, Finding, Mode, Outcome, Plan, PlanResponse, Resolver, Waiver, some_of,
};

use crate::approver::Approver;
use crate::checks::Checks;
use crate::halt::{Flow, Halt};
use crate::journal::Journal;
use crate::policy::Policy;
use crate::prompt;
use crate::state::{Response, Standing, State, Subject};
use crate::worksite::{Origin, Worksite};

pub(crate) enum PlanDecision {
    Approved,
    /// With the feedback, which may be empty.
    Rejected(String),
    /// Nobody could approve it.
    Saved,
}

impl PlanDecision {
    pub fn unless_saved(self) -> Flow<Self> {
        if matches!(self, Self::Saved) { Err(Outcome::AwaitingApproval.into()) } else { Ok(self) }
    }
}

/// A line each.
pub(crate) fn errors_in(findings: &[Finding]) -> String {
    let errors = findings.iter().filter(|finding| finding.is_error());
    errors.map(|finding| format!("- {}", finding.message)).collect::<Vec<_>>().join("\n")
}

pub(crate) struct Planner {
    pub settings: Arc<Settings>,
    pub policy: Arc<Policy>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub approver: Arc<Approver>,
    pub checks: Arc<Checks>,
}

impl Planner {
    /// The plan that this call, or with `None` the program, had already put to the approver when the process ended.
    pub fn plan_in_question(&self, call: Option<&str>) -> Option<(Plan, Vec<Finding>)> {
        let inquiry = self.journal.read(|state| state.inquiry.clone())?;
        match inquiry.subject {
            Subject::Plan { plan, findings, call_id } if call_id.as_deref() == call => {
                (call.is_some() || inquiry.response.is_none()).then_some((plan, findings))
            }
            _ => None,
        }
    }

    pub async fn seek_approval(
        &self,
        mut plan: Plan,
        findings: Vec<Finding>,
        call_id: Option<&str>,
    ) -> Flow<PlanDecision> {
        // Under the flag, a second plan would otherwise be a way round the first one's failing checks.
        if self.policy.approve.is_some() && self.journal.read(State::was_approved_this_turn) {
            let owed =
                self.checks.all().into_iter().map(|(check, _)| check).filter(|check| !plan.checks.contains(check));
            plan.checks.extend(owed.collect::<Vec<_>>());
        }
        let by_flag = self.policy.approve.map(|mode| {
            // A flag approves what it has not seen, so it opens neither the network nor the host.
            let (network_commands, hosts, host_commands) = Default::default();
            let confined = Plan { network_commands, hosts, host_commands, ..plan.clone() };
            let offline = (confined != plan).then_some(confined);
            PlanResponse { approved: true, mode: Some(mode), plan: offline, ..PlanResponse::default() }
        });
        let subject = Subject::Plan { plan: plan.clone(), findings, call_id: call_id.map(str::to_owned) };
        let (by, response) = self.present(subject, by_flag).await?;
        if response.approved {
            if by == Resolver::Flag && response.plan.is_some() {
                self.journal.warn(
                    "--approve does not cover the plan's network_commands, hosts or host_commands; \
                     allow each with --allow 'Network(...)', sandbox_hosts or --allow 'Host(...)'.",
                )?;
            }
            return Ok(PlanDecision::Approved);
        }
        if by != Resolver::Nobody {
            return Ok(PlanDecision::Rejected(feedback_on(&plan, response)));
        }
        // Among the main checkout's plans, since a worktree that holds no work is removed.
        let state = self.settings.dirs.workspace_state(&self.settings.project.folder);
        let saved = signoff_plan::save(&plan, self.worksite.workspace(), &state);
        self.journal
            .record(Event::PlanSaved { path: saved.map_err(|error| Halt::failed(ErrorCode::Storage, error))? })?;
        Ok(PlanDecision::Saved)
    }

    /// Puts in force a plan that a person has approved by applying it.
    pub async fn adopt(&self, plan: Plan, mode: Mode) -> Flow {
        let (plan, mut findings) = self.vet(plan).await?;
        if findings.iter().any(Finding::is_error) {
            let errors: Vec<_> =
                findings.iter().filter(|finding| finding.is_error()).map(|error| &*error.message).collect();
            let message = format!("the plan cannot be applied, and nothing was changed. {}", errors.join(" "));
            return Err(Halt::failed(ErrorCode::InvalidPlan, message));
        }
        findings.retain(|finding| finding.code != "not_read");
        let response = PlanResponse { approved: true, mode: Some(mode), ..PlanResponse::default() };
        self.present(Subject::Plan { plan, findings, call_id: None }, Some(response)).await.map(drop)
    }

    /// The card appears at once, and the checks' results follow. A person need not wait for them.
    async fn present(&self, subject: Subject, by_flag: Option<PlanResponse>) -> Flow<(Resolver, PlanResponse)> {
        let _asking = self.approver.asking.lock().await;
        let id = self.journal.lock().raise(subject)?;
        if by_flag.is_some() || self.policy.attended {
            self.worksite.warm(Origin::Check(Confinement::Workspace));
        }
        if !self.policy.attended {
            self.journal.until(|state| state.checks_to_try().is_empty().then_some(())).await;
        }
        match by_flag {
            Some(response) => self.journal.lock().resolve_plan(id.clone(), Resolver::Flag, response)?,
            None if self.policy.attended => {}
            None => self.journal.lock().settle_unanswered(Resolver::Nobody)?,
        }
        match self.approver.response_to(&id, "A plan is ready for your approval").await {
            (by, Response::Plan(response)) => Ok((by, response)),
            (by, _) => Ok((by, PlanResponse::default())),
        }
    }

    /// What must follow approval at once. With a person waiting, the model starts before the checks have been tried.
    pub async fn prepare_to_build(&self) -> Flow {
        if !self.worksite.changes_to_report().await?.is_empty() {
            return Ok(());
        }
        self.worksite.pin_ignored().await?;
        if self.policy.attended { Ok(()) } else { self.checks.finish_baselines().await }
    }

    /// With `--attempts`, an approved plan is built in drafts. So the work on the real tree ends here, as done.
    pub fn hand_over_to_attempts(&self) -> Flow {
        let is_due = |state: &State| {
            state.was_approved_this_turn()
                && state.contract.as_ref().is_some_and(|it| !it.plan.target_files.is_empty() && !it.is_instructions)
        };
        let wants_attempts = self.policy.attempts > 1 && self.worksite.draft.is_none();
        if wants_attempts && self.journal.read(is_due) { Err(Outcome::Done.into()) } else { Ok(()) }
    }

    /// For the model whose plan it was.
    pub fn approval_notice(&self) -> String {
        let was_edited =
            self.journal.read(|state| match state.inquiry.as_ref().and_then(|inquiry| inquiry.response.as_ref()) {
                Some((_, Response::Plan(response))) => response.plan.is_some(),
                _ => false,
            });
        if was_edited {
            self.journal.read(carried_plan)
        } else {
            self.journal.read(|state| format!("{}{}", prompt::APPROVED.trim_end(), waivers(state)))
        }
    }
}

/// The approved plan, for a model that has not seen it as it stands.
pub(crate) fn carried_plan(state: &State) -> String {
    let Some(contract) = &state.contract else { return String::new() };
    let preface = match contract.standing {
        Standing::Open => prompt::APPROVED,
        Standing::Finished => prompt::PLAN_FINISHED,
        Standing::Ended => return prompt::PLAN_ENDED.to_owned(),
    };
    let mut text = format!("{preface}\n{}", signoff_plan::to_markdown(&contract.plan));
    if !contract.amendments.is_empty() {
        text += &format!("\nThe user has also accepted changes to: {}", some_of(&contract.amendments));
    }
    text + &waivers(state)
}

/// Each on a line of its own, after a line end.
fn waivers(state: &State) -> String {
    let sentence = |(check, waiver): (&String, &Waiver)| match waiver {
        Waiver::Skip => {
            format!("\nThe user waived the check `{check}`: it is skipped, so do not work to make it pass.")
        }
        Waiver::KnownToFail => {
            format!("\nThe user waived the check `{check}`: it is known to fail, so do not work to make it pass.")
        }
    };
    state.contract.iter().flat_map(|contract| &contract.waivers).map(sentence).collect()
}

fn feedback_on(plan: &Plan, response: PlanResponse) -> String {
    let plan = response.plan.as_ref().unwrap_or(plan);
    let comments = response.comments.iter().map(|comment| {
        let line = plan.instructions.lines().nth(comment.line.saturating_sub(1)).unwrap_or_default();
        format!("On line {} ({:?}): {}", comment.line, line.trim(), comment.text)
    });
    let edited = response.plan.as_ref().map(|plan| format!("Their own version:\n{}", signoff_plan::to_markdown(plan)));
    response.feedback.into_iter().chain(comments).chain(edited).collect::<Vec<_>>().join("\n").trim().to_owned()
}
