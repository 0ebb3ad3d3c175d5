//! The open plan card and the checks. A card is printed at once, but its checks stay live until it is answered.

use signoff_protocol::{CUT_SHORT, CheckPhase, Finding, Plan, PlanResponse, Resolver, result_before};

use super::calls::TAIL_LINES;
use super::{Detail, Last, Transcript};
use crate::text::Line;
use crate::text::style::{BAD, CAUTION, DIM, GOOD};
use crate::view;
use crate::view::plan::Baseline;

pub struct Card {
    request_id: String,
    plan: Plan,
    /// Those of the plan, then those that `--check` added.
    checks: Vec<(String, Baseline)>,
}

impl Card {
    pub fn checks(&self) -> Vec<Line> {
        view::plan::checks(self.checks.iter().map(|(command, baseline)| (command.as_str(), baseline)))
    }

    fn record(&mut self, command: &str, baseline: Baseline) {
        match self.checks.iter_mut().find(|(known, _)| known == command) {
            Some(check) => check.1 = baseline,
            None => self.checks.push((command.to_owned(), baseline)),
        }
    }
}

impl Transcript {
    pub(super) fn propose(&mut self, request_id: &str, plan: &Plan, findings: &[Finding]) {
        // A resumed session raises its open plan again.
        if self.card.as_ref().is_some_and(|card| card.request_id == request_id) {
            return;
        }
        self.close_card();
        let earlier = self.answered_card.take();
        self.print(view::plan::card(plan, earlier.as_ref().map(|card| &card.plan), findings, self.width));
        let checks = match earlier.filter(|card| card.plan == *plan) {
            Some(same) => same.checks,
            None => plan.checks.iter().map(|command| (command.clone(), Baseline::NotRun)).collect(),
        };
        self.card = Some(Card { request_id: request_id.to_owned(), plan: plan.clone(), checks });
    }

    /// Shows the open plan as the user edited it.
    pub fn revise_plan(&mut self, plan: &Plan) {
        let Some(mut card) = self.card.take() else { return };
        self.print(view::plan::card(plan, Some(&card.plan), &[], self.width));
        let baseline = |command| card.checks.iter().find(|(known, _)| known == command).map(|check| check.1.clone());
        let check = |command| (String::clone(command), baseline(command).unwrap_or(Baseline::NotRun));
        card.checks = plan.checks.iter().map(check).collect();
        card.plan = plan.clone();
        self.card = Some(card);
    }

    pub(super) fn resolve_plan(&mut self, by: Resolver, response: &PlanResponse) {
        let has_words = response.feedback.is_some() || !response.comments.is_empty();
        match self.card.take_if(|_| response.approved) {
            // A check that is running goes on, and its result is printed as a step.
            Some(card) => self.print(card.checks()),
            None => self.answered_card = self.close_card().filter(|_| has_words),
        }
        self.print(view::plan::resolution(by, response));
    }

    pub(super) fn close_card(&mut self) -> Option<Card> {
        let mut card = self.card.take()?;
        for (_, baseline) in card.checks.iter_mut().filter(|check| check.1 == Baseline::Running) {
            *baseline = Baseline::NotRun;
        }
        self.print(card.checks());
        Some(card)
    }

    pub(super) fn start_check(&mut self, command: &str, phase: CheckPhase) {
        if let Some(card) = self.card.as_mut().filter(|_| phase == CheckPhase::Before) {
            card.record(command, Baseline::Running);
        }
    }

    pub(super) fn finish_baseline(
        &mut self,
        command: &str,
        exit_code: Option<i32>,
        unwritten: Option<&str>,
        output: &str,
    ) {
        if output == CUT_SHORT {
            return self.card.iter_mut().for_each(|card| card.record(command, Baseline::NotRun));
        }
        match (&mut self.card, exit_code) {
            (None, None) => return self.finish_check(command, None, output),
            (None, Some(code)) => self.print_step(&format!("Check {command}: {}", result_before(code, unwritten))),
            (Some(card), None) => card.record(command, Baseline::CouldNotRun),
            (Some(card), Some(exit_code)) => {
                card.record(command, Baseline::Ran { exit_code, unwritten: unwritten.map(str::to_owned) });
            }
        }
        self.keep(Detail::text(&format!("Check {command}"), output));
    }

    pub(super) fn finish_check(&mut self, command: &str, exit_code: Option<i32>, output: &str) {
        let title = format!("Check {command}");
        self.keep(Detail::text(&title, output));
        let (mark, style) = match exit_code {
            Some(0) => ("✓ ", GOOD),
            Some(_) => ("✗ ", BAD),
            None => ("⊘ ", CAUTION),
        };
        let mut lines = vec![Line::new(mark, style).margin().and(title, DIM)];
        if exit_code != Some(0) {
            lines.extend(view::tail(output, TAIL_LINES));
        }
        self.print_as(Last::Step, lines);
    }
}
