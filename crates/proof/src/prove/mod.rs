//! The experiments, in their order.

mod parts;
mod whole;

use std::time::{Duration, Instant};

use signoff_protocol::{Proof, ProofCode, ProofFinding};
use signoff_sandbox::{Draft, Sandbox};
use signoff_workspace::Workspace;
use tokio_util::sync::CancellationToken;

use crate::change::{Change, Part, Variant};
use crate::finding::finding;
use crate::known::special::{self, Fence, Project};
use crate::known::vacuous::{self, VacuousTest};
use crate::known::{self, expectations};
use crate::summary::{Parts, Shown, conclude};
use crate::trial::{Bench, Memory, Outcome, Stop, runs_code, scripts_of, steps};
use crate::{Progress, Work};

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
    let (verdict, summary) = conclude(shown, &parts, &findings);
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
    /// A source file whose text a test may read.
    read_as_text: Option<String>,
    vacuous_tests: Vec<VacuousTest>,
    fences: Vec<Fence>,
}

impl Study {
    fn of(mut work: Work, workspace: &Workspace) -> Self {
        let change = Change::read(std::mem::take(&mut work.files), &scripts_of(&work.checks));
        let project = Project::new(&work, &change, workspace);
        let (known, weakened) = (known::findings(&work, &project), expectations::weakened(&change));
        let read_as_text = known::read_as_text(&change, &work.checks, workspace).map(str::to_owned);
        let vacuous_tests = vacuous::added_tests(&change);
        let fences = if work.refactor { Vec::new() } else { special::fences(&project) };
        Self { parts: change.parts(work.refactor), change, work, known, weakened, read_as_text, vacuous_tests, fences }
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
        let are_only_read = !self.work.checks.iter().any(|check| runs_code(&check.command));
        let parts = Parts { are_only_read, ..Parts::default() };
        let mut record = Record { shown: Shown::CouldNotTell, parts, findings, runs: 0 };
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
        let mut trial =
            Trial { study: &self, bench, record, report, number: 0, total, deadline, draft, keeps_both_texts: false };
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
    /// Whether each variant holds the old and the new lines as comments.
    keeps_both_texts: bool,
}

impl Trial<'_> {
    fn announce(&mut self, text: String) {
        self.number += 1;
        (self.report)(Progress { text, number: self.number, total: self.total });
    }

    async fn judge(&mut self, variant: Variant) -> Result<Outcome, Stop> {
        let variant = self.as_tried(variant);
        self.bench.judge(&variant).await
    }

    fn as_tried(&self, variant: Variant) -> Variant {
        if self.keeps_both_texts { self.study.change.with_both_texts(&variant) } else { variant }
    }
}
