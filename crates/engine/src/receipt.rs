//! Gathering the evidence for a turn's receipt. It covers all that was done since the plan in force was approved.

use std::sync::atomic::Ordering::Relaxed;

use signoff_plan::Evidence;
use signoff_protocol::{Event, ReceiptCheck, ReceiptStatus};

use crate::halt::Flow;
use crate::session::Session;
use crate::state::{State, Tally};

impl Session {
    /// `None` for a turn that neither built a plan, changed a file nor ran a check.
    pub async fn issue_receipt(&self) -> Flow<Option<ReceiptStatus>> {
        let ran_checks = self.read_turn(|turn| !turn.checked.is_empty());
        if !(ran_checks || self.read(State::was_approved_this_turn) || self.turn_changed_files().await?) {
            return Ok(None);
        }
        let files = self.changes_to_report().await?;
        let gaps = self.changes.with(|tracker| Ok(tracker.gaps())).await?;
        let (contract, scope) = (self.read(|state| state.contract_in_force().cloned()), self.scope());

        let mut tally = contract.as_ref().map(|contract| contract.tally.clone()).unwrap_or_default();
        tally += self.read_turn(|turn| turn.tally_at(jiff::Timestamp::now().as_millisecond()));
        let Tally { usage, refusals, unconfined_commands, repair_rounds, seconds } = tally;
        let (before, after) = self.read_turn(|turn| (turn.before.clone(), turn.checked.clone()));
        let check = |(command, waiver): (String, _)| ReceiptCheck {
            before: match &contract {
                Some(contract) => contract.before.get(&command).copied(),
                None => before.get(&command).copied().flatten(),
            },
            after: after.get(&command).copied().flatten(),
            waiver,
            command,
        };

        let receipt = signoff_plan::receipt(Evidence {
            plan: contract.as_ref().map(|contract| &contract.plan),
            scope: scope.as_ref(),
            files: &files,
            checks: self.checks().into_iter().map(check).collect(),
            outran_checks: self.changes.outran_checks.swap(false, Relaxed),
            amendments: contract.as_ref().map(|contract| contract.amendments.clone()).unwrap_or_default(),
            refusals,
            unconfined_commands,
            gaps,
            repair_rounds,
            usage,
            seconds,
        });
        let status = receipt.status;
        self.record(Event::Receipt(receipt))?;
        Ok(Some(status))
    }
}
