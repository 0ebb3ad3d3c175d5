//! Gathering what proof is given: all that was done since the plan in force was approved, and what the checks said.

use std::time::Duration;

use signoff_proof::{ChangedFile, Check, IgnoredChange, NOT_COMPARED, Work, with_untried};
use signoff_protocol::{Proof, ProofVerdict};

use crate::checks::Checks;
use crate::halt::Flow;
use crate::state::State;
use crate::worksite::without_gits_part;

/// What proof is not shown, and so must not vouch for.
pub(super) struct Unseen {
    /// The agent's own changes that cannot be compared.
    passed_over: Vec<String>,
    /// What came with other commits, and what may be the user's.
    not_own: Vec<String>,
    lacks_a_result: bool,
}

/// Of the tree at `revision`.
pub(super) async fn gather(checks: &Checks, revision: u64, budget: Duration) -> Flow<(Work, Unseen)> {
    let Checks { journal, worksite, .. } = checks;
    let turns = journal.read(State::turns_to_report);
    let (report, difference) = (worksite.report(turns.clone()).await?, worksite.difference(turns).await?);
    let plan = journal.read(|state| state.contract_in_force().map(|contract| contract.plan.clone()));
    let is_chore = plan.as_ref().is_some_and(|plan| plan.target_files.is_empty());
    let plan = plan.map(|plan| without_gits_part(plan, &report));

    let check = |command: String| {
        let run = journal.read_turn(|turn| turn.checked.get(&command).cloned());
        let run = run.filter(|run| !run.is_outdated_at(revision));
        let exit_code = run.as_ref().and_then(|run| run.exit_code());
        let (output, took) = run.map(|run| (run.output, run.took)).unwrap_or_default();
        Check { confinement: checks.confinement(&command), command, exit_code, output, took }
    };
    let ran: Vec<Check> = checks.binding().into_iter().map(check).collect();
    let has_failed = ran.iter().any(|check| check.exit_code.is_some_and(|code| code != 0));
    let baselines = journal.read(State::baselines);
    let failed_before = baselines.into_iter().filter(|(_, run)| run.exit_code().is_some_and(|code| code != 0));
    let mut failed_before: Vec<String> = failed_before.map(|(command, _)| command).collect();
    // What git brings matters only where it may stand in for work that was asked for, by turning a check green.
    let may_stand_in = !is_chore && !failed_before.is_empty();
    if !report.brought_by_git.is_empty() {
        // Those files explain why a check passes now.
        failed_before.clear();
    }
    let brought = if may_stand_in { report.brought_by_git } else { Vec::new() };
    let unseen = Unseen {
        passed_over: difference.passed_over,
        not_own: [report.contested, brought].concat(),
        lacks_a_result: !has_failed && ran.iter().any(|check| check.exit_code.is_none()),
    };
    let ignored = |paths: Vec<String>, is_lost| paths.into_iter().map(move |path| IgnoredChange { path, is_lost });
    let mut work = Work {
        files: difference.files.into_iter().map(ChangedFile::from).collect(),
        checks: ran,
        refactor: plan.as_ref().is_some_and(|plan| plan.refactor),
        plan,
        ignored: ignored(report.ignored_changed, false).chain(ignored(report.ignored_deleted, true)).collect(),
        failed_before,
        budget,
        check_timeout: checks.timeout,
    };
    work.ignored.retain(|change| change.is_lost || !checks.own_data.lock().contains(&change.path));
    Ok((work, unseen))
}

impl Unseen {
    pub fn qualify(self, mut proof: Proof) -> Proof {
        if self.lacks_a_result {
            proof.summary = "Not every check has passed on the final tree.".into();
        }
        // Beside the agent's own source, the receipt names these elsewhere, and the verdict is not about them.
        let not_own = if proof.verdict == ProofVerdict::NotNeeded { self.not_own } else { Vec::new() };
        let proof = with_untried(proof, &self.passed_over, NOT_COMPARED);
        with_untried(proof, &not_own, "It is not known to be the agent's own work.")
    }
}
