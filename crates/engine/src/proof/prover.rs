//! Making proof's experiments in a draft, and keeping each result to the tree that it holds for.

use std::sync::Arc;
use std::time::Duration;

use signoff_proof::{Memory, Place, Progress, Work, untried};
use signoff_protocol::{Event, Proof, ProofFinding};
use tokio_util::sync::CancellationToken;

use super::work::gather;
use crate::checks::Checks;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::state::State;
use crate::worksite::Worksite;

pub(crate) struct Prover {
    /// `None` turns proof off.
    pub budget: Option<Duration>,
    pub journal: Arc<Journal>,
    pub worksite: Arc<Worksite>,
    pub checks: Arc<Checks>,
    /// Held until a draft is gone, also where nobody waits for its result.
    pub drafting: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Proved {
    /// With those that the builder could cure, and has not heard yet.
    Current(Vec<ProofFinding>),
    /// The tree changed during the experiments, so the checks have not seen it either.
    Outdated,
}

impl Prover {
    /// Experiments only once every check has passed on the tree as it is.
    pub async fn prove(&self) -> Flow<Proved> {
        let has_run_checks = self.journal.read_turn(|turn| !turn.checked.is_empty());
        let Some(budget) = self.budget.filter(|_| has_run_checks) else { return Ok(Proved::Current(Vec::new())) };
        let revision = self.worksite.revision().await?.number;
        if !self.checks.have_passed_at(revision) {
            return Ok(Proved::Current(Vec::new()));
        }
        if self.journal.read_turn(|turn| turn.proof.at(revision).is_none()) {
            let skippable = self.checks.skippable(false);
            self.journal.record(Event::ProofStarted)?;
            let (work, unseen) = gather(&self.checks, revision, budget).await?;
            let proof = unseen.qualify(self.run(work, &skippable.token).await);
            let was_skipped = skippable.token.is_cancelled();
            drop(skippable);
            self.journal.record(Event::ProofFinished { proof, revision })?;
            if self.worksite.revision().await?.number != revision {
                return Ok(Proved::Outdated);
            } else if was_skipped {
                return Ok(Proved::Current(Vec::new()));
            }
        }
        Ok(Proved::Current(self.journal.read(|state| news_for_builder(state, revision))))
    }

    /// For a receipt of the tree at `revision`. It makes no experiment.
    pub async fn result_at(&self, revision: u64) -> Flow<Option<Proof>> {
        let Some(budget) = self.budget else { return Ok(None) };
        let (logged, claim) =
            self.journal.read_turn(|turn| (turn.proof.at(revision).cloned(), turn.proof.claim.clone()));
        let proof = match (self.checks.have_passed_at(revision), logged) {
            (true, Some(proof)) => proof,
            (true, None) => untried("the turn ended first"),
            // Without passing checks, proof only reads the change.
            (false, _) => {
                let (work, unseen) = gather(&self.checks, revision, budget).await?;
                unseen.qualify(self.run(work, &CancellationToken::new()).await)
            }
        };
        Ok(Some(Proof { claim: claim.filter(|_| proof.findings.iter().any(signoff_proof::is_curable)), ..proof }))
    }

    /// Waits until the experiments of a future that was dropped have ended, and their draft is gone.
    pub async fn settle(&self) {
        drop(self.drafting.lock().await);
    }

    /// Runs in a task of its own, which ends its commands and discards its draft even if this future is dropped.
    async fn run(&self, work: Work, skip: &CancellationToken) -> Proof {
        let (journal, worksite, stop) = (self.journal.clone(), self.worksite.clone(), skip.child_token());
        let _stops_when_dropped = stop.clone().drop_guard();
        let drafting = self.drafting.clone().lock_owned().await;
        let task = tokio::spawn(async move {
            let _drafting = drafting;
            let place = Place { workspace: worksite.workspace(), sandbox: worksite.sandbox(), draft: None };
            let mut report = |progress: Progress| {
                let (text, Progress { number, total, .. }) = (progress.to_string(), progress);
                journal.announce(Event::ProofProgress { text, number, total });
            };
            signoff_proof::prove(work, place, &mut Memory::default(), &mut report, &stop).await
        });
        task.await.unwrap_or_else(|_| untried("Signoff has a bug"))
    }
}

fn news_for_builder(state: &State, revision: u64) -> Vec<ProofFinding> {
    let heard = state.contract_in_force().map_or(&[][..], |contract| &contract.findings_heard);
    let findings = state.turn.iter().filter_map(|turn| turn.proof.at(revision)).flat_map(|proof| &proof.findings);
    findings.filter(|finding| signoff_proof::is_curable(finding) && !heard.contains(finding)).cloned().collect()
}
