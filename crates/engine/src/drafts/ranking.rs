//! Which attempt is the best.

use signoff_protocol::{Attempt, DraftCard, ProofCode, ProofVerdict, ReceiptStatus};

pub(super) fn attempt(number: u32, card: &DraftCard, games_checks: bool, stopped: Option<String>) -> Attempt {
    let findings = card.receipt.proof.iter().flat_map(|proof| &proof.findings);
    Attempt {
        number,
        draft_id: card.draft_id.clone(),
        status: card.receipt.status,
        verdict: card.receipt.proof.as_ref().map(|proof| proof.verdict),
        findings: findings.clone().count(),
        challenge_failed: findings.clone().any(|finding| finding.code == ProofCode::ChallengeFailed),
        games_checks,
        files: card.files.len() + card.dependencies.len(),
        lines_added: card.files.iter().map(|file| file.lines_added).sum(),
        lines_removed: card.files.iter().map(|file| file.lines_removed).sum(),
        stopped,
    }
}

/// No later attempt could be shown to be better.
pub(super) fn is_good_enough(attempt: &Attempt) -> bool {
    let is_proven = attempt.verdict.map_or(attempt.status == ReceiptStatus::Passed, ProofVerdict::is_enough);
    is_proven
        && attempt.status != ReceiptStatus::Failed
        && attempt.findings == 0
        && !attempt.games_checks
        && attempt.stopped.is_none()
}

/// By checks, then the challenge, then the verdict, then fewer findings, then the smaller diff.
pub(super) fn best_first(mut attempts: Vec<Attempt>) -> Vec<Attempt> {
    attempts.sort_by_key(|attempt| {
        let checks = match attempt.status {
            _ if attempt.files == 0 => 4,
            _ if attempt.games_checks => 3,
            ReceiptStatus::Passed => 0,
            ReceiptStatus::Unverified if attempt.stopped.is_none() => 1,
            ReceiptStatus::Unverified | ReceiptStatus::Failed => 2,
        };
        let verdict = match attempt.verdict {
            Some(ProofVerdict::Proven) => 0,
            Some(ProofVerdict::Partial) => 1,
            Some(ProofVerdict::NotNeeded) => 2,
            Some(ProofVerdict::Unproven) | None => 3,
        };
        let size = attempt.lines_added + attempt.lines_removed;
        (checks, attempt.challenge_failed, verdict, attempt.findings, size, attempt.number)
    });
    attempts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_criterion_outweighs_all_that_follow_it() {
        let passed = Attempt {
            status: ReceiptStatus::Passed,
            verdict: Some(ProofVerdict::Partial),
            files: 1,
            ..Attempt::default()
        };
        let in_order = [
            Attempt { verdict: Some(ProofVerdict::Proven), lines_added: 90, ..passed.clone() },
            Attempt { findings: 1, lines_added: 5, ..passed.clone() },
            Attempt { findings: 1, lines_added: 50, ..passed.clone() },
            Attempt { findings: 2, ..passed.clone() },
            Attempt { verdict: Some(ProofVerdict::Unproven), ..passed.clone() },
            Attempt { challenge_failed: true, ..passed.clone() },
            Attempt { status: ReceiptStatus::Failed, ..passed.clone() },
            Attempt { games_checks: true, ..passed.clone() },
            Attempt { files: 0, ..passed },
        ];
        assert_eq!(best_first(in_order.iter().rev().cloned().collect()), in_order);
    }
}
