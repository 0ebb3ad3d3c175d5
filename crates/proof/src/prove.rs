//! The experiments, in their order.

use std::time::{Duration, Instant};

use signoff_protocol::{Proof, ProofCode, ProofFinding, counted};
use signoff_sandbox::{Draft, Sandbox};
use signoff_workspace::Workspace;
use tokio_util::sync::CancellationToken;

use crate::change::{Attempt, Change, Kind, MAX_PARTS, Part, Strength};
use crate::known::{self, expectations};
use crate::summary::{Parts, Shown, conclude};
use crate::syntax::Language;
use crate::trial::{Bench, Memory, Outcome, Stop, scripts_of, steps};
use crate::{Progress, Work, finding, finding_at, quoted};

/// Where the change lies.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub workspace: &'a Workspace,
    pub sandbox: &'a Sandbox,
    /// A draft in which the checks have just passed, if there is one. Otherwise one is made, and discarded after.
    pub draft: Option<&'a Draft>,
}

/// Changes nothing in the workspace. Once `skip` is cancelled, it gives what is known so far.
pub async fn prove(
    work: Work,
    place: Place<'_>,
    memory: &mut Memory,
    report: &mut (dyn FnMut(Progress) + Send),
    skip: &CancellationToken,
) -> Proof {
    let began = Instant::now();
    let workspace = place.workspace.clone();
    let mut record = Record { shown: Shown::CouldNotTell, parts: Parts::default(), findings: Vec::new(), runs: 0 };
    match tokio::task::spawn_blocking(move || Study::of(work, &workspace)).await {
        Ok(study) => record = study.experiment(place, memory, report, skip, began).await,
        Err(_) => record.findings.push(finding(ProofCode::NotTried, "The changed files could not be read as code.")),
    }
    let Record { shown, parts, mut findings, runs } = record;
    findings.sort_by_key(|finding| finding.code);
    let (verdict, summary) = conclude(shown, parts, &findings);
    Proof { verdict, summary, findings, runs, seconds: began.elapsed().as_secs_f64(), claim: None }
}

struct Record {
    shown: Shown,
    parts: Parts,
    findings: Vec<ProofFinding>,
    runs: u32,
}

/// All that is known before anything runs.
struct Study {
    work: Work,
    change: Change,
    parts: Vec<Part>,
    known: Vec<ProofFinding>,
    weakened: Vec<ProofFinding>,
}

impl Study {
    fn of(mut work: Work, workspace: &Workspace) -> Self {
        let change = Change::read(std::mem::take(&mut work.files), &scripts_of(&work.checks));
        let (known, weakened) = (known::findings(&work, &change, workspace), expectations::weakened(&change));
        Self { parts: change.parts(work.refactor), change, work, known, weakened }
    }

    async fn experiment(
        self,
        place: Place<'_>,
        memory: &mut Memory,
        report: &mut (dyn FnMut(Progress) + Send),
        skip: &CancellationToken,
        began: Instant,
    ) -> Record {
        let findings = [&self.known[..], &self.weakened].concat();
        let mut record = Record { shown: Shown::CouldNotTell, parts: Parts::default(), findings, runs: 0 };
        let (checks, has_source) = (&self.work.checks, self.change.sources().next().is_some());
        let edits_tests = !self.change.old_tests().files.is_empty();
        if checks.iter().any(|check| check.exit_code != Some(0)) {
            return Record { shown: Shown::ChecksFail, ..record };
        } else if !has_source {
            let concerns_tests = known::concerns_tests(&self.work, &self.change);
            record.shown = if concerns_tests { Shown::OnlyTests } else { Shown::NoSource };
        } else if checks.is_empty() {
            record.shown = Shown::NoChecks;
        }
        if checks.is_empty() || !(has_source || edits_tests) {
            return record;
        }

        let mut made = None;
        let draft = match place.draft {
            Some(draft) => draft,
            None => match place.sandbox.draft().await {
                Ok(draft) => made.insert(draft),
                Err(error) => {
                    record.not_tried("The experiments", &Stop::Unable(error.to_string()));
                    return record;
                }
            },
        };
        let steps = steps(checks, &self.change, place.workspace.root(), place.draft.is_some());
        let bench = Bench::new(draft, &self.change, steps, self.work.check_timeout, memory, skip);
        let total = usize::from(has_source && !self.work.refactor) + usize::from(edits_tests) + self.parts.len();
        let deadline = began.checked_add(self.work.budget).unwrap_or(began + Duration::from_secs(u32::MAX.into()));
        let mut trial = Trial { study: &self, bench, record, report, number: 0, total, deadline, draft };
        trial.run().await;
        let Trial { mut bench, record, .. } = trial;
        // A draft that cannot be put back is of no use to anyone, and its owner will find that out.
        let _ = bench.close();
        let runs = bench.runs;
        if let Some(draft) = made {
            draft.discard().await;
        }
        Record { runs, ..record }
    }
}

impl Record {
    fn not_tried(&mut self, what: &str, stop: &Stop) {
        let why = match stop {
            Stop::Skipped => "the experiments were skipped",
            Stop::OutOfTime => "time ran out; `proof_seconds` allows more",
            Stop::Unable(why) => why,
        };
        self.findings.push(finding(ProofCode::NotTried, format!("{what} could not be tried: {why}.")));
    }

    fn has(&self, code: ProofCode) -> bool {
        self.findings.iter().any(|finding| finding.code == code)
    }
}

struct Trial<'a> {
    study: &'a Study,
    draft: &'a Draft,
    bench: Bench<'a>,
    record: Record,
    report: &'a mut (dyn FnMut(Progress) + Send),
    number: usize,
    total: usize,
    deadline: Instant,
}

/// What taking one part out showed.
enum Noticed {
    Yes(Strength),
    /// With what was taken out.
    No(Kind),
    NeverBuilt,
}

impl Trial<'_> {
    async fn run(&mut self) {
        if matches!(self.record.shown, Shown::NoSource | Shown::OnlyTests) {
            return self.old_tests().await;
        }
        let first = if self.study.work.refactor { self.refactor().await } else { self.fix().await };
        if let Err(stop) = first {
            self.record.shown = Shown::CouldNotTell;
            self.record.findings.retain(|finding| finding.code != ProofCode::UnnoticedLines);
            self.record.not_tried("The change", &stop);
        }
    }

    fn announce(&mut self, text: String) {
        self.number += 1;
        (self.report)(Progress { text, number: self.number, total: self.total });
    }

    async fn fix(&mut self) -> Result<(), Stop> {
        let change = &self.study.change;
        self.announce("the tests on the old source".into());
        self.bench.open().await?;
        // What was compiled from a file may outlive the file, and stand in for it.
        let may_linger = change.sources().any(|file| !file.existed && file.new.language == Some(Language::Java));
        match self.bench.judge(&change.old_source()).await? {
            Outcome::Fails => {
                self.record.shown = Shown::FailsWithout;
                self.bench.deadline = Some(self.deadline);
            }
            Outcome::Passes if !may_linger => self.passes_without().await?,
            // The parts decide, so the first of them is still the first experiment.
            Outcome::Passes | Outcome::Broken => {}
        }
        if self.record.shown != Shown::Nothing {
            let strongest = self.parts().await;
            self.decide_by_parts(strongest);
        }
        self.bench.deadline = Some(self.deadline);
        self.old_tests().await;
        Ok(())
    }

    fn decide_by_parts(&mut self, strongest: Option<Strength>) {
        let has_unnoticed = self.record.has(ProofCode::UnnoticedLines);
        match strongest {
            _ if self.record.shown == Shown::FailsWithout => {}
            Some(Strength::Needed) => self.record.shown = Shown::FailsWithout,
            _ if has_unnoticed => {
                self.record.shown = Shown::Nothing;
                let text = "The tests need the new names, but pass when the new code gives a fixed answer or none.";
                self.record.findings.push(finding(ProofCode::PassesWithoutChange, text));
            }
            Some(Strength::Reached) => self.record.shown = Shown::FailsWithout,
            None if self.record.has(ProofCode::NotTried) => {}
            None => {
                let why = "the tests do not build or load on it, and no new code could be emptied";
                self.record.not_tried("The old source", &Stop::Unable(why.into()));
            }
        }
    }

    async fn passes_without(&mut self) -> Result<(), Stop> {
        let change = &self.study.change;
        let is_excused = self.record.has(ProofCode::CannotFail) || self.record.has(ProofCode::NoTestsRan);
        if !is_excused {
            self.require_sight().await?;
        }
        self.record.shown = Shown::Nothing;
        let skipped = expectations::added_tests_may_be_skipped(change);
        if !is_excused && (skipped.is_some() || known::ran_no_tests(&self.bench.narrow_output)) {
            let first_test = change.tests().find_map(|file| Some((&*file.path, file.test_hunks().first()?.at)));
            let text = "The tests that were added or changed are skipped, or the checks do not run them.";
            let at = skipped.or(first_test);
            self.record
                .findings
                .extend(at.map(|(path, line)| finding_at(ProofCode::NoTestsRan, text, path, Some(line))));
        }
        let text = "The checks pass on the old source too, so no test needs this change.";
        self.record.findings.push(match (self.study.parts.first(), change.sources().next()) {
            (Some(part), _) => finding_at(ProofCode::PassesWithoutChange, text, &part.path, Some(part.lines.start)),
            (None, Some(file)) => finding_at(ProofCode::PassesWithoutChange, text, &file.path, None),
            (None, None) => finding(ProofCode::PassesWithoutChange, text),
        });
        Ok(())
    }

    /// In a copy, the checks may still read the real tree, and then a pass means nothing.
    async fn require_sight(&mut self) -> Result<(), Stop> {
        match !self.draft.is_at_own_path() && self.is_never_loaded().await? {
            true => Err(Stop::Unable(
                "the checks pass even with the changed files ruined. Either no test loads them, or the checks read \
                 the real tree and not its copy, as an editable install does"
                    .into(),
            )),
            false => Ok(()),
        }
    }

    async fn is_never_loaded(&mut self) -> Result<bool, Stop> {
        let wrecked = self.study.change.wrecked();
        Ok(!wrecked.files.is_empty() && self.bench.judge_whole(&wrecked).await? == Outcome::Passes)
    }

    async fn refactor(&mut self) -> Result<(), Stop> {
        self.bench.open().await?;
        let old_tests = self.study.change.old_tests();
        if !old_tests.files.is_empty() {
            self.announce("the old tests on the new source".into());
            let is_kept = match self.bench.judge_whole(&old_tests).await? {
                Outcome::Passes => true,
                // After a rename the old tests cannot run, and their text is all that there is to go by.
                Outcome::Broken => expectations::keeps_all_values(&self.study.change),
                Outcome::Fails => false,
            };
            if !is_kept {
                self.record.shown = Shown::BehaviourChanged;
                self.add_replaced();
                return Ok(());
            }
            self.bench.deadline = Some(self.deadline);
        }
        let is_noticed = self.parts().await.is_some();
        let is_excused = self.record.has(ProofCode::CannotFail) || self.record.has(ProofCode::NoTestsRan);
        if !is_noticed && !is_excused && self.record.has(ProofCode::UnnoticedLines) {
            self.require_sight().await?;
        }
        if !is_noticed && self.record.findings.is_empty() && self.is_never_loaded().await? {
            self.record.shown = Shown::Nothing;
            let text = "The checks pass even with the changed files ruined, so no test loads them.";
            self.record.findings.push(finding(ProofCode::PassesWithoutChange, text));
            return Ok(());
        }
        self.record.shown = match (is_noticed, self.record.has(ProofCode::UnnoticedLines)) {
            (false, true) => Shown::Nothing,
            (false, _) if is_excused => Shown::Nothing,
            (false, _) if self.record.has(ProofCode::NotTried) => Shown::CouldNotTell,
            _ => Shown::BehaviourKept,
        };
        Ok(())
    }

    /// Takes each part out, and returns the best evidence that any gave.
    async fn parts(&mut self) -> Option<Strength> {
        let (parts, mut strongest) = (&self.study.parts, None);
        self.record.parts.total = parts.len();
        for (index, part) in parts.iter().enumerate() {
            self.announce(format!("without {}:{}", part.path, part.lines.start + 1));
            let noticed = match index < MAX_PARTS {
                true => self.take_out(part).await,
                false => Err(Stop::Unable(format!("only {MAX_PARTS} are tried, and there may be more"))),
            };
            self.bench.deadline = Some(self.deadline);
            match noticed {
                Ok(Noticed::Yes(strength)) => {
                    self.record.parts.tested += 1;
                    strongest = strongest.max(Some(strength));
                }
                Ok(Noticed::No(kind)) => {
                    let found = unnoticed(part, &kind, self.study.work.refactor);
                    // Parts that can only be taken out together are one.
                    let is_same = |known: &ProofFinding| known.path == found.path && known.text == found.text;
                    match kind != part.kind && self.record.findings.last().is_some_and(is_same) {
                        true => self.record.parts.total -= 1,
                        false => self.record.findings.push(found),
                    }
                }
                Ok(Noticed::NeverBuilt) if part.may_be_needed => self.record.parts.total -= 1,
                Ok(Noticed::NeverBuilt) => {
                    let text = "This part could not be tried: the code does not build or load without it.";
                    self.record.findings.push(finding_at(
                        ProofCode::NotTried,
                        text,
                        &part.path,
                        Some(part.lines.start),
                    ));
                }
                Err(stop) => {
                    self.record.not_tried(&counted(parts.len() - index, "changed part"), &stop);
                    break;
                }
            }
        }
        strongest
    }

    async fn take_out(&mut self, part: &Part) -> Result<Noticed, Stop> {
        for attempt in &part.attempts {
            match self.attempt(part, attempt).await? {
                Outcome::Broken => continue,
                Outcome::Passes => return Ok(Noticed::No(attempt.wider.clone().unwrap_or(part.kind.clone()))),
                Outcome::Fails => {}
            }
            // A test that only asks for some result notices an empty body, and no wrong one.
            let truthy = part.truthy.as_ref().filter(|_| expectations::adds_only_weak_assertions(&self.study.change));
            return Ok(match truthy {
                Some(truthy) if self.attempt(part, truthy).await? == Outcome::Passes => Noticed::No(part.kind.clone()),
                _ => Noticed::Yes(attempt.strength),
            });
        }
        Ok(Noticed::NeverBuilt)
    }

    async fn attempt(&mut self, part: &Part, attempt: &Attempt) -> Result<Outcome, Stop> {
        self.bench.judge(&self.study.change.without(part, attempt)).await
    }

    async fn old_tests(&mut self) {
        let variant = self.study.change.old_tests();
        if variant.files.is_empty() {
            return;
        }
        self.announce("the old tests on the new source".into());
        match self.bench.judge_whole(&variant).await {
            Ok(Outcome::Fails) => self.add_replaced(),
            // Where a name has changed, the old tests cannot run, and their text is all that there is to go by.
            Ok(Outcome::Passes | Outcome::Broken) => {}
            Err(stop) => self.record.not_tried("The old tests", &stop),
        }
    }

    fn add_replaced(&mut self) {
        let mut replaced = expectations::replaced(&self.study.change);
        if replaced.is_empty() && self.study.weakened.is_empty() {
            replaced.push(finding(ProofCode::ExpectationChanged, "The old tests fail on the new code."));
        }
        replaced.retain(|finding| self.study.weakened.iter().all(|known| known.path != finding.path));
        self.record.findings.extend(replaced);
    }
}

fn unnoticed(part: &Part, kind: &Kind, is_refactor: bool) -> ProofFinding {
    let (first, last) = (part.lines.start + 1, part.lines.end);
    let lines = if last > first { format!("lines {first}-{last} are") } else { format!("line {first} is") };
    let text = match kind {
        Kind::Function(name) => format!("No test notices if {} skips its work.", quoted(name)),
        Kind::EditsTo(name) => format!("No test notices if the changes to {} are taken out.", quoted(name)),
        Kind::Edit if is_refactor => format!("No test notices if {lines} removed."),
        Kind::Edit => {
            format!("No test notices if the change to {} is taken out.", lines.rsplit_once(' ').map_or("", |it| it.0))
        }
        Kind::Removal => "No test notices if the lines that were removed here are put back.".to_owned(),
    };
    finding_at(ProofCode::UnnoticedLines, text, &part.path, Some(part.lines.start))
}
