//! An approved plan, from its approval to its end.

use std::collections::BTreeMap;
use std::sync::Arc;

use signoff_protocol::{Outcome, Plan, ProofFinding, Receipt, Waiver};

use super::check_runs::CheckRuns;
use super::turn::Tally;

#[derive(Clone)]
pub(crate) struct Contract {
    pub plan: Plan,
    /// The turn in which it was approved.
    pub turn: u64,
    pub standing: Standing,
    /// It has been taken up again since it was built.
    pub is_followed_up: bool,
    /// Its latest receipt, and the turn that gave it.
    pub last_receipt: Option<(u64, Arc<Receipt>)>,
    pub waivers: BTreeMap<String, Waiver>,
    pub amendments: Vec<String>,
    pub baselines: CheckRuns,
    /// Its instructions are the text of `AGENTS.md`.
    pub is_instructions: bool,
    /// Its checks are due even in a turn that changes nothing.
    pub owes_checks: bool,
    /// At its latest receipt.
    pub checks_failed: bool,
    /// A flag approved it, and no person has read it.
    pub is_unread: bool,
    /// What proof had found when the builder last heard of it. A later turn does not ask about these again.
    pub findings_heard: Vec<ProofFinding>,
    /// Of the finished turns since approval.
    pub tally: Tally,
    /// For a chore: the plan that stood when it was approved, and that stands again afterwards.
    pub set_aside: Option<Arc<Contract>>,
    /// Those of its checks that it took over from a chore, until it is built.
    pub(super) chores_checks: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// Its title and checks go with whatever is done.
    Open,
    /// Its files may still change, and a turn that changes one opens it again.
    Finished,
    /// Other work has followed. It permits nothing, but for the amendments of that work.
    Ended,
}

impl Contract {
    /// What it still permits.
    pub fn live_plan(&self) -> Option<&Plan> {
        (self.standing != Standing::Ended).then_some(&self.plan)
    }

    /// For a turn in which it was open.
    pub(super) fn close_turn(&mut self, outcome: Outcome, has_receipt: bool) {
        if has_receipt {
            self.owes_checks = !matches!(outcome, Outcome::Done | Outcome::ChecksFailed | Outcome::NeedsPerson);
            self.checks_failed = outcome == Outcome::ChecksFailed;
        }
        if outcome == Outcome::Done && !self.owes_checks && !self.checks_failed {
            let chores_checks = std::mem::take(&mut self.chores_checks);
            self.plan.checks.retain(|check| !chores_checks.contains(check));
            // A chore has no file in which a follow-up could be made.
            self.standing = if self.plan.target_files.is_empty() { Standing::Ended } else { Standing::Finished };
        }
    }

    /// What a chore that is approved now sets aside.
    pub(super) fn kept_through_a_chore(self: &Arc<Self>) -> Option<Arc<Self>> {
        let has_files = self.live_plan().is_some_and(|plan| !plan.target_files.is_empty());
        if has_files { Some(self.clone()) } else { self.set_aside.clone() }
    }

    /// A chore gives way to the plan that it set aside, and hands on its checks and amendments.
    pub(super) fn extend(&mut self) {
        if let Some(earlier) = self.set_aside.take() {
            let chore = std::mem::replace(self, Arc::unwrap_or_clone(earlier));
            let checks: Vec<_> = chore.plan.checks.into_iter().filter(|it| !self.plan.checks.contains(it)).collect();
            self.is_unread |= chore.is_unread && !checks.is_empty();
            self.waivers.extend(chore.waivers.into_iter().filter(|(check, _)| checks.contains(check)));
            self.baselines.extend(chore.baselines.into_iter().filter(|(check, _)| checks.contains(check)));
            self.plan.checks.extend_from_slice(&checks);
            self.chores_checks.extend(checks);
            self.amendments.extend(chore.amendments);
            // They were made upon its approval.
            self.plan.edits.clear();
        }
        (self.standing, self.is_followed_up) = (Standing::Open, true);
    }

    /// The amendments since its last receipt belong to the work that ends it. A chore goes on, and it is the plan that
    /// it set aside that ends.
    pub(super) fn end(&mut self) {
        if self.set_aside.take().is_some() {
            return;
        }
        self.standing = Standing::Ended;
        let own = self.last_receipt.take().map_or(0, |(_, receipt)| receipt.amendments.len());
        self.amendments.drain(..own.min(self.amendments.len()));
    }
}
