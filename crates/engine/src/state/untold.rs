//! What has happened out of the model's sight, until it is told with its next request.

use signoff_protocol::{Event, Receipt, ReceiptStatus, head_and_tail, result_before, some_of};

use super::check_runs::CheckRuns;
use super::contract::Standing;
use crate::prompt;

/// For the output of all failing checks together. The model can run one to see the rest.
const MAX_OUTPUT_BYTES: usize = 4_000;

#[derive(Default)]
pub(crate) struct Untold {
    /// How checks did before the change.
    pub(super) baselines: CheckRuns,
    amendments: Vec<String>,
    /// What the last receipt said of the checks.
    verdict: Option<String>,
    /// How the last turn left the plan.
    pub(super) standing: Option<Standing>,
}

impl Untold {
    pub(super) fn apply(&mut self, event: &Event) {
        match event {
            Event::Reminder { text } if text.lines().nth(1) == Some(prompt::NEWS) => *self = Self::default(),
            Event::Rewound { .. } => *self = Self::default(),
            Event::PlanResolved { response, .. } if response.approved => *self = Self::default(),
            Event::ScopeAmended { patterns } => self.amendments.extend_from_slice(patterns),
            Event::Receipt(receipt) => self.verdict = verdict(receipt),
            Event::AssistantMessage { .. } => (self.verdict, self.standing) = (None, None),
            Event::PlanEnded => self.standing = Some(Standing::Ended),
            Event::TurnFinished { .. } => self.baselines.clear(),
            _ => {}
        }
    }

    pub fn news(&self) -> Option<String> {
        let share = MAX_OUTPUT_BYTES / self.baselines.len().max(1);
        let baselines = self.baselines.iter().filter_map(|(check, run)| {
            let code = run.exit_code()?;
            let output = if code == 0 { String::new() } else { format!(":\n{}", head_and_tail(&run.output, share)) };
            Some(format!(
                "Before any change, the check `{check}` {}{output}",
                result_before(code, run.unwritten.as_deref())
            ))
        });
        let amendments = (!self.amendments.is_empty())
            .then(|| format!("The user accepted changes beyond the plan, to: {}", some_of(&self.amendments)));
        let standing = self.standing.and_then(|standing| match standing {
            Standing::Open => None,
            Standing::Finished => Some(prompt::PLAN_FINISHED.to_owned()),
            Standing::Ended => Some(prompt::PLAN_ENDED.to_owned()),
        });
        let news: Vec<String> =
            self.verdict.iter().cloned().chain(standing).chain(amendments).chain(baselines).collect();
        (!news.is_empty()).then(|| format!("{}\n- {}", prompt::NEWS, news.join("\n- ")))
    }
}

/// A failure is told at once, with its output.
fn verdict(receipt: &Receipt) -> Option<String> {
    let checks = |passed: bool| {
        let binding = receipt.checks.iter().filter(|check| check.waiver.is_none());
        let wanted = binding.filter(|check| (check.after == Some(0)) == passed);
        wanted.map(|check| format!("`{}`", check.command)).collect::<Vec<_>>()
    };
    match receipt.status {
        ReceiptStatus::Passed => Some(format!("The checks passed: {}", some_of(&checks(true)))),
        ReceiptStatus::Unverified if !checks(false).is_empty() => {
            Some(format!("These checks did not run on your final work: {}", some_of(&checks(false))))
        }
        ReceiptStatus::Unverified | ReceiptStatus::Failed => None,
    }
}
