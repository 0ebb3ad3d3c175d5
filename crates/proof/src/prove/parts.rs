//! The experiments on each changed part.

use signoff_protocol::{ProofCode, ProofFinding, counted};

use super::Trial;
use crate::change::{Attempt, Kind, MAX_PARTS, Part, Rewrite, Strength};
use crate::finding::finding_at;
use crate::known::assertions;
use crate::text::quoted;
use crate::trial::{Outcome, Stop, failed_tests, only_crashed};

/// What taking one part out showed.
enum Noticed {
    Yes(Strength),
    /// With what was taken out.
    No(Kind),
    /// The tests call that new function, and assert nothing.
    OnlyCalled(String),
    /// The test at this place notices a crash or a missing result, and no wrong one.
    AnyResult(String),
    /// The tests depend on its lines, and get the same results from the old ones.
    Restated,
    NeverBuilt,
}

impl Trial<'_> {
    /// Takes each part out, and returns the best evidence that any gave.
    pub(super) async fn parts(&mut self) -> Option<Strength> {
        let (parts, mut strongest) = (&self.study.parts, None);
        self.record.parts.total = parts.len();
        for (index, part) in parts.iter().enumerate() {
            self.announce(format!("without {}:{}", part.path, part.lines.start + 1));
            self.look_ahead(index + 1);
            let tried = match index < MAX_PARTS {
                true => self.try_part(part, &mut strongest).await,
                false => Err(Stop::Unable(format!("only {MAX_PARTS} are tried, and there may be more"))),
            };
            if let Err(stop) = tried {
                self.record.not_tried(&counted(parts.len() - index, "changed part"), &stop);
                break;
            }
        }
        strongest
    }

    /// Tells the bench what it will be asked next, from the part at `index` on.
    pub(super) fn look_ahead(&mut self, index: usize) {
        let parts = self.study.parts.iter().skip(index).take(2);
        let parts = parts.flat_map(|part| [part].into_iter().chain(part.statements.first()));
        let variants = parts.filter_map(|part| Some(self.study.change.without(part, part.attempts.first()?)));
        self.bench.upcoming = variants.map(|variant| self.as_tried(variant)).collect();
    }

    async fn try_part(&mut self, part: &Part, strongest: &mut Option<Strength>) -> Result<(), Stop> {
        let noticed = self.take_out(part).await;
        self.bench.deadline = Some(self.deadline);
        match noticed? {
            Noticed::Yes(strength) => {
                *strongest = Some(strength).max(*strongest);
                self.try_statements(part).await?;
                self.record.parts.tested += 1;
            }
            Noticed::No(kind) => {
                let found = unnoticed(part, &kind, self.study.work.refactor);
                // Parts that can only be taken out together are one.
                let is_same = |known: &ProofFinding| known.path == found.path && known.text == found.text;
                match kind != part.kind && self.record.findings.last().is_some_and(is_same) {
                    true => self.record.parts.total -= 1,
                    false => self.record.findings.push(found),
                }
            }
            Noticed::OnlyCalled(name) => {
                let text = format!("The tests call {}, but assert nothing about what it does.", quoted(&name));
                let found = finding_at(ProofCode::UnnoticedLines, text, &part.path, Some(part.lines.start));
                self.record.findings.push(found);
            }
            Noticed::AnyResult(test) => {
                let text = format!("The test at {test} accepts almost any result, so it would not notice a wrong one.");
                let found = finding_at(ProofCode::UnnoticedLines, text, &part.path, Some(part.lines.start));
                self.record.findings.push(found);
            }
            Noticed::Restated => {
                self.record.parts.total -= 1;
                self.record.parts.restated.push(place_of(part));
            }
            Noticed::NeverBuilt if part.may_be_needed => self.record.parts.total -= 1,
            Noticed::NeverBuilt => {
                let text = "This part could not be tried: the code does not build or load without it.";
                self.record.findings.push(finding_at(ProofCode::NotTried, text, &part.path, Some(part.lines.start)));
            }
        }
        Ok(())
    }

    /// A statement that no test notices counts as one more part.
    async fn try_statements(&mut self, part: &Part) -> Result<(), Stop> {
        let (mut found, mut restated) = (Vec::new(), Vec::new());
        for statement in &part.statements {
            match self.take_out(statement).await? {
                Noticed::No(kind) => found.push(unnoticed(statement, &kind, false)),
                Noticed::Restated => restated.push(place_of(statement)),
                Noticed::Yes(_) | Noticed::OnlyCalled(_) | Noticed::AnyResult(_) | Noticed::NeverBuilt => {}
            }
        }
        // The whole is needed. If none of its statements is, they stand in for each other.
        if found.len() + restated.len() < part.statements.len() {
            self.record.parts.restated.extend(restated);
            found.dedup();
            self.record.parts.total += found.len();
            self.record.findings.extend(found);
        }
        Ok(())
    }

    async fn take_out(&mut self, part: &Part) -> Result<Noticed, Stop> {
        for attempt in &part.attempts {
            match self.attempt(part, attempt).await? {
                Outcome::Broken => continue,
                Outcome::Passes if attempt.strength == Strength::Needed && self.is_restated(part).await? => {
                    return Ok(Noticed::Restated);
                }
                Outcome::Passes => return Ok(Noticed::No(attempt.wider.clone().unwrap_or(part.kind.clone()))),
                Outcome::Fails => {}
            }
            if let Kind::Function(name) = &part.kind
                && assertions::only_call(&self.study.change, name)
                && only_crashed(&self.output_without(part, attempt))
            {
                return Ok(Noticed::OnlyCalled(name.clone()));
            }
            // A test that only asks for some result notices an empty body, and no wrong one.
            let truthy = part.truthy.as_ref().filter(|_| assertions::adds_only_weak_assertions(&self.study.change));
            if let Some(truthy) = truthy
                && self.attempt(part, truthy).await? == Outcome::Passes
            {
                return Ok(Noticed::No(part.kind.clone()));
            }
            return Ok(self.vacuous_witness(part, attempt).map_or(Noticed::Yes(attempt.strength), Noticed::AnyResult));
        }
        Ok(Noticed::NeverBuilt)
    }

    /// The place of a test that failed without `part`, if all that failed would accept almost any result.
    fn vacuous_witness(&self, part: &Part, attempt: &Attempt) -> Option<String> {
        let tests = &self.study.vacuous_tests;
        let first = tests.first().filter(|_| attempt.strength == Strength::Needed && !self.study.work.refactor)?;
        let failed = failed_tests(&self.output_without(part, attempt));
        let named: Vec<_> = failed.iter().map(|name| tests.iter().find(|test| name.contains(&test.name))).collect();
        // Some runners name no test, and a hang names none. Then it is no old one, which passed on the old lines.
        let witness = named.iter().all(Option::is_some).then(|| named.first().copied().flatten().unwrap_or(first))?;
        Some(witness.place.clone())
    }

    fn output_without(&self, part: &Part, attempt: &Attempt) -> String {
        self.bench.output_on(&self.as_tried(self.study.change.without(part, attempt)))
    }

    /// For a part whose old lines pass too.
    async fn is_restated(&mut self, part: &Part) -> Result<bool, Stop> {
        let change = &self.study.change;
        let Some(Rewrite { together, breaking }) = change.rewrite(part).or_else(|| change.rewrite_around(part)) else {
            return Ok(false);
        };
        if let Some(together) = together
            && self.attempt(part, &together).await? != Outcome::Passes
        {
            return Ok(false);
        }
        for attempt in &breaking {
            match self.attempt(part, attempt).await? {
                Outcome::Broken => {}
                outcome => return Ok(outcome == Outcome::Fails),
            }
        }
        Ok(false)
    }

    async fn attempt(&mut self, part: &Part, attempt: &Attempt) -> Result<Outcome, Stop> {
        self.judge(self.study.change.without(part, attempt)).await
    }
}

fn place_of(part: &Part) -> String {
    format!("{}:{}", part.path, part.lines.start + 1)
}

fn unnoticed(part: &Part, kind: &Kind, is_refactor: bool) -> ProofFinding {
    let (first, last) = (part.lines.start + 1, part.lines.end);
    let lines = if last > first { format!("lines {first}-{last} are") } else { format!("line {first} is") };
    let text = match kind {
        Kind::Function(name) => format!("No test notices if {} skips its work.", quoted(name)),
        Kind::EditsTo(name) => format!("No test notices if the changes to {} are taken out.", quoted(name)),
        Kind::Import(name) if !is_refactor => {
            format!("No test notices if {} means what it did before this import.", quoted(name))
        }
        Kind::Removed(name) => format!("No test notices if {}, which was removed, is put back.", quoted(name)),
        Kind::Edit | Kind::Import(_) if is_refactor => format!("No test notices if {lines} removed."),
        Kind::Edit | Kind::Import(_) => {
            format!("No test notices if the change to {} is taken out.", lines.rsplit_once(' ').map_or("", |it| it.0))
        }
        Kind::Removal => "No test notices if the lines that were removed here are put back.".to_owned(),
    };
    finding_at(ProofCode::UnnoticedLines, text, &part.path, Some(part.lines.start))
}
