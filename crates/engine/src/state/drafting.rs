//! How far the running turn has come with drafts, attempts and the challenge.

use signoff_protocol::{Attempt, Event, ProofFinding};

#[derive(Default)]
pub(crate) struct Drafting {
    pub stage: DraftStage,
    /// Those that the draft was made under, in this session or another.
    pub checks: Vec<String>,
    /// Those that Signoff found in the project.
    pub found_checks: Vec<String>,
    /// In an attempt's own log: its number.
    pub attempt: Option<u32>,
    /// Those that are finished, in that order.
    pub attempts: Vec<Attempt>,
    pub has_written_challenge: bool,
    challenged: Option<(Vec<ProofFinding>, u64)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum DraftStage {
    #[default]
    None,
    Attempting,
    Open,
    Applied,
    Dropped,
}

impl Drafting {
    /// Whether the turn's work, if it did any, is elsewhere than in the real tree.
    pub fn is_apart(&self) -> bool {
        !matches!(self.stage, DraftStage::None | DraftStage::Applied)
    }

    /// What the challenge found on the tree at `revision`, if it ran there.
    pub fn challenged_at(&self, revision: u64) -> Option<&[ProofFinding]> {
        self.challenged.as_ref().filter(|(_, at)| *at == revision).map(|(findings, _)| findings.as_slice())
    }

    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::DraftOpened { checks, found_checks, .. } => {
                (self.stage, self.attempt) = (DraftStage::Open, None);
                (self.checks, self.found_checks) = (checks.clone(), found_checks.clone());
            }
            Event::DraftApplied { .. } => self.stage = DraftStage::Applied,
            Event::DraftDropped { .. } => self.stage = DraftStage::Dropped,
            Event::AttemptStarted { number, .. } => {
                (self.stage, self.attempt) = (DraftStage::Attempting, Some(*number))
            }
            Event::AttemptFinished(attempt) => self.attempts.push(attempt.clone()),
            Event::ChallengeWritten(_) => (self.has_written_challenge, self.challenged) = (true, None),
            Event::ChallengeFinished { findings, revision } => self.challenged = Some((findings.clone(), *revision)),
            _ => {}
        }
    }
}
