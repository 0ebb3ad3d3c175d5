//! Vetting a plan by the disk, and by what this session knows.

use signoff_plan::Knowledge;
use signoff_protocol::{Finding, Message, Place, Plan, Severity, calls_of, some_of};

use super::planner::Planner;
use crate::halt::Flow;

impl Planner {
    /// The plan with its paths made plain and the `--check` commands added, and what was found.
    pub async fn vet(&self, mut plan: Plan) -> Flow<(Plan, Vec<Finding>)> {
        let (workspace, gate) = (self.worksite.workspace().clone(), self.worksite.gate.clone());
        let messages = self.journal.read(|state| state.history.messages().clone());
        let places = plan.target_files.iter().map(|target| workspace.resolve(&target.path));
        let seen: Vec<Place> = places.filter(|place| self.worksite.tools.seen.last(place).is_some()).collect();
        plan.checks.retain(|check| !self.policy.checks.contains(check));
        let vetted = self.worksite.ask_tracker(move |tracker| {
            let was_read = |place: &Place| {
                let path = workspace.display(&place.real);
                seen.iter().any(|seen| seen.real == place.real) || messages.iter().any(|it| has_shown(it, &path))
            };
            let may_read = |place: &Place| gate.read().may_read(place);
            // If the snapshots cannot tell, the note stays.
            let own_work = |paths: &[String]| tracker.changed_by_signoff_alone(paths).unwrap_or_default();
            let findings = signoff_plan::vet(
                &mut plan,
                &workspace,
                &Knowledge { may_read: &may_read, was_read: &was_read, own_work: &own_work },
            );
            Ok((plan, findings))
        });
        let (mut plan, mut findings) = vetted.await?;
        plan.checks.extend_from_slice(&self.policy.checks);
        findings.retain(|finding| finding.code != "no_checks" || plan.checks.is_empty());
        findings.extend(self.note_on_named_files(&plan));
        Ok((plan, findings))
    }

    /// The card must show all that approval permits.
    fn note_on_named_files(&self, plan: &Plan) -> Option<Finding> {
        let mut named = self.worksite.named_beside(plan);
        named.retain(|path| self.worksite.workspace().root().join(path).exists());
        let message = format!("Named in your request, so it may change too: {}", some_of(&named));
        (!named.is_empty()).then(|| Finding { severity: Severity::Note, code: "named".into(), message })
    }
}

/// Whether a call named the file, or a search gave lines of it.
fn has_shown(message: &Message, path: &str) -> bool {
    let is_match = |line: &str| line.trim_start_matches("./").strip_prefix(path).is_some_and(|it| it.starts_with(':'));
    match message {
        Message::Assistant { parts, .. } => {
            calls_of(parts).any(|call| call.name != "propose_plan" && call.arguments.contains(path))
        }
        Message::Tool { tool, output, .. } => matches!(&**tool, "grep" | "run_shell") && output.lines().any(is_match),
        Message::User { .. } => false,
    }
}
