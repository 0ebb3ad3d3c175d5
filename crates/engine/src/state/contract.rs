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
            // A chore has no file in which a follow-up could be made.
            self.standing = if self.plan.target_files.is_empty() { Standing::Ended } else { Standing::Finished };
        }
    }

    /// The amendments since its last receipt belong to the work that ends it.
    pub(super) fn end(&mut self) {
        self.standing = Standing::Ended;
        let own = self.last_receipt.take().map_or(0, |(_, receipt)| receipt.amendments.len());
        self.amendments.drain(..own.min(self.amendments.len()));
    }
}
