//! The phases of a turn, and which follows which.
//!
//! Each phase finds in the state how far it had come, so a turn that a crash cut short starts again from the top.

use signoff_protocol::{Mode, Plan, ProofFinding, Task};

use crate::checks::FailedChecks;
use crate::proof::Proved;
use crate::state::State;

/// A model that has not found the fault by then needs a new plan, not another try.
pub(super) const MAX_REPAIR_ROUNDS: u32 = 3;
/// One, one after the builder's cure, and one for a file that was saved meanwhile. Some trees never stop changing.
const MAX_PROOFS: u32 = 3;

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Phase {
    UsersCommand(String),
    Compact(Option<String>),
    Plan(Author),
    /// Whatever must come before the first edit.
    Prepare,
    Build(Builder),
    /// The model has answered what the user said at a card or after a saved plan, and proposed nothing new.
    ResumePlan,
    /// So that the checks of a finished plan count again.
    TakeUpPlan,
    /// Adds the challenge's tests to the tree.
    KeepTests,
    Check,
    Repair(FailedChecks),
    GiveUp(FailedChecks),
    /// Experiments in a draft, which show whether the checks cover the change.
    Prove,
    /// The builder cures these, or says why not.
    ReturnFindings(Vec<ProofFinding>),
    End,
}

/// Where a plan comes from, when the main agent does not propose it.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Author {
    Architect,
    Init,
    /// The user, who approved it into this mode by applying it.
    User(Box<Plan>, Mode),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Builder {
    /// It also talks, investigates and proposes plans.
    MainAgent,
    /// One plain request for each file, for models that cannot drive tools.
    Direct,
    /// The plan's text is the file.
    Instructions,
}

/// How the last phase ended.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Progress {
    Started,
    Planned,
    Prepared,
    Built,
    /// No card is left to answer.
    Settled,
    Failed(FailedChecks),
    /// No check failed.
    Checked,
    Proved(Proved),
}

/// `is_direct`: the model cannot drive tools.
pub(super) fn next(state: &State, is_direct: bool, progress: Progress) -> Phase {
    let Some(turn) = &state.turn else { return Phase::End };
    let builder = builder(state, is_direct);
    let needs_plan = builder == Builder::Direct && matches!(state.mode, Mode::Plan | Mode::Build);
    let has_waiting_plan = state.discussed.is_some() || (state.proposal_is_saved && !turn.plan_saved);
    let has_builder = !matches!(turn.task, Task::Check | Task::KeepTests);
    let may_repair = has_builder
        && turn.tally.repair_rounds < MAX_REPAIR_ROUNDS
        && state.mode != Mode::Discuss
        && builder != Builder::Instructions;
    // Only the main agent can choose to write a test, or give a reason.
    let may_answer =
        has_builder && builder == Builder::MainAgent && !turn.proof.findings_returned && !state.mode.is_read_only();
    match (progress, &turn.task) {
        (Progress::Started, Task::Shell { command }) => Phase::UsersCommand(command.clone()),
        (Progress::Started, Task::Compact { focus }) => Phase::Compact(focus.clone()),
        (Progress::Started | Progress::Planned, _) if state.was_approved_this_turn() => Phase::Prepare,
        (Progress::Started, Task::Check) => Phase::TakeUpPlan,
        (Progress::Started, Task::Init) => Phase::Plan(Author::Init),
        (Progress::Started, Task::Apply { plan, mode }) => Phase::Plan(Author::User(plan.clone(), *mode)),
        (Progress::Started, Task::Architect) => Phase::Plan(Author::Architect),
        (Progress::Started, Task::Chat) if needs_plan => Phase::Plan(Author::Architect),
        (Progress::Started, Task::Chat | Task::Draft { .. }) => Phase::Prepare,
        (Progress::Started, Task::KeepTests) => Phase::KeepTests,
        (Progress::Planned, _) => Phase::End,
        (Progress::Prepared, _) => Phase::Build(builder),
        (Progress::Built, _) if has_waiting_plan && matches!(state.mode, Mode::Plan | Mode::Build) => Phase::ResumePlan,
        (Progress::Built | Progress::Settled, _) => Phase::Check,
        (Progress::Failed(checks), _) if may_repair && checks.is_repairable => Phase::Repair(checks),
        (Progress::Failed(checks), _) => Phase::GiveUp(checks),
        (Progress::Checked, _) => Phase::Prove,
        (Progress::Proved(Proved::Outdated), _) if turn.proof.results < MAX_PROOFS => Phase::Check,
        (Progress::Proved(Proved::Current(findings)), _) if may_answer && !findings.is_empty() => {
            Phase::ReturnFindings(findings)
        }
        (Progress::Proved(_), _) => Phase::End,
    }
}

pub(super) fn builder(state: &State, is_direct: bool) -> Builder {
    match &state.contract {
        Some(contract) if contract.is_instructions && state.was_approved_this_turn() => Builder::Instructions,
        _ if is_direct && state.mode != Mode::Discuss => Builder::Direct,
        _ => Builder::MainAgent,
    }
}

#[cfg(test)]
mod tests {
    use signoff_protocol::{Event, PlanResponse, Proof, ProofCode, Record, Resolver};

    use super::*;

    fn after(events: impl IntoIterator<Item = Event>) -> State {
        let mut state = State::default();
        (1..).zip(events).for_each(|(seq, event)| state.apply(&Record { event, seq: Some(seq), at: None }));
        state
    }

    fn turn(mode: Mode, task: Task) -> Vec<Event> {
        vec![Event::ModeChanged { mode }, Event::TurnStarted { task }]
    }

    fn approved(task: Task) -> Vec<Event> {
        let (plan, response) = (Plan::default(), PlanResponse { approved: true, ..PlanResponse::default() });
        let proposed = Event::PlanProposed { request_id: "r".into(), plan, findings: Vec::new(), call_id: None };
        let resolved = Event::PlanResolved { request_id: "r".into(), by: Resolver::Person, response };
        [turn(Mode::Plan, task), vec![proposed, resolved]].concat()
    }

    #[test]
    fn each_phase_follows_from_the_state_and_the_last_one() {
        use Progress::{Built, Checked, Failed, Planned, Prepared, Started};
        let failed = |is_repairable| FailedChecks { report: String::new(), is_repairable };
        let repaired = |rounds| [approved(Task::Chat), vec![Event::RepairStarted { round: 1, of: 3 }; rounds]].concat();
        let finding = ProofFinding { code: ProofCode::UnnoticedLines, text: String::new(), path: None, line: None };
        let found = |count| Progress::Proved(Proved::Current(vec![finding.clone(); count]));
        let built = |then: Vec<Event>| [approved(Task::Chat), then].concat();
        let proved = |times| built(vec![Event::ProofFinished { proof: Proof::default(), revision: 1 }; times]);
        let cases = [
            (turn(Mode::Plan, Task::Shell { command: "ls".into() }), false, Started, Phase::UsersCommand("ls".into())),
            (turn(Mode::Plan, Task::Chat), false, Started, Phase::Prepare),
            (turn(Mode::Plan, Task::Chat), true, Started, Phase::Plan(Author::Architect)),
            (turn(Mode::Full, Task::Chat), true, Started, Phase::Prepare),
            (turn(Mode::Full, Task::Chat), true, Prepared, Phase::Build(Builder::Direct)),
            (turn(Mode::Discuss, Task::Chat), true, Prepared, Phase::Build(Builder::MainAgent)),
            (turn(Mode::Plan, Task::Init), false, Started, Phase::Plan(Author::Init)),
            (turn(Mode::Plan, Task::Architect), false, Planned, Phase::End),
            (approved(Task::Architect), false, Planned, Phase::Prepare),
            (approved(Task::Architect), false, Started, Phase::Prepare),
            (approved(Task::Init), true, Prepared, Phase::Build(Builder::Instructions)),
            (approved(Task::Chat), false, Built, Phase::Check),
            (repaired(2), false, Failed(failed(true)), Phase::Repair(failed(true))),
            (repaired(3), false, Failed(failed(true)), Phase::GiveUp(failed(true))),
            (repaired(0), false, Failed(failed(false)), Phase::GiveUp(failed(false))),
            (approved(Task::Init), false, Failed(failed(true)), Phase::GiveUp(failed(true))),
            (approved(Task::Chat), false, Checked, Phase::Prove),
            (approved(Task::Chat), true, Checked, Phase::Prove),
            (proved(1), false, found(0), Phase::End),
            (proved(1), false, found(1), Phase::ReturnFindings(vec![finding.clone()])),
            (proved(1), true, found(1), Phase::End),
            (approved(Task::Init), false, found(1), Phase::End),
            (built(vec![Event::FindingsReturned { count: 1 }]), false, found(1), Phase::End),
            (built(vec![Event::ModeChanged { mode: Mode::Discuss }]), false, found(1), Phase::End),
            (proved(2), false, Progress::Proved(Proved::Outdated), Phase::Check),
            (proved(3), false, Progress::Proved(Proved::Outdated), Phase::End),
        ];
        for (number, (events, is_direct, progress, expected)) in cases.into_iter().enumerate() {
            assert_eq!(next(&after(events), is_direct, progress), expected, "case {number}");
        }
    }
}
