//! What proof has shown in the running turn, and what the builder said to it.

use signoff_protocol::{Event, Proof, ProofFinding, calls_of, head_and_tail, text_of};

/// A few paragraphs. The conversation has the whole answer.
const MAX_CLAIM_BYTES: usize = 2_000;

#[derive(Default)]
pub(crate) struct ProofSoFar {
    /// The latest result, and the revision that it holds for.
    latest: Option<(Proof, u64)>,
    pub results: u32,
    pub findings_returned: bool,
    /// The builder has the findings, and has been asked nothing else since.
    pub is_being_answered: bool,
    pub claim: Option<String>,
}

impl ProofSoFar {
    pub fn at(&self, revision: u64) -> Option<&Proof> {
        self.latest.as_ref().filter(|(_, made_at)| *made_at == revision).map(|(proof, _)| proof)
    }

    pub(super) fn findings(&self) -> Vec<ProofFinding> {
        self.latest.as_ref().map(|(proof, _)| proof.findings.clone()).unwrap_or_default()
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::ProofFinished { proof, revision } => {
                self.latest = Some((proof.clone(), *revision));
                self.results += 1;
            }
            Event::FindingsReturned { .. } => (self.findings_returned, self.is_being_answered) = (true, true),
            Event::AssistantMessage { parts, .. } if self.is_being_answered && calls_of(parts).next().is_none() => {
                let answer = head_and_tail(text_of(parts).trim(), MAX_CLAIM_BYTES).into_owned();
                self.claim = Some(answer).filter(|answer| !answer.is_empty());
            }
            Event::UserMessage { .. } | Event::RepairStarted { .. } => self.is_being_answered = false,
            // Another plan has other checks, and its work begins from here.
            Event::PlanResolved { response, .. } if response.approved => {
                *self = Self { findings_returned: self.findings_returned, results: self.results, ..Self::default() };
            }
            _ => {}
        }
    }
}
