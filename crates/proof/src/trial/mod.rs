//! Running the checks on variants of the change, so that no chance result counts.

mod command;
mod confirm;
mod evidence;
mod narrow;
mod steps;

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};

use signoff_sandbox::{Draft, Job};
use tokio_util::sync::CancellationToken;

pub use self::evidence::fails_no_worse;
pub(crate) use self::evidence::{failed_tests, only_crashed};
pub(crate) use self::steps::{Step, runs_code, scripts_of, steps};
use crate::change::{Change, Role, Variant};
use crate::text::{quoted, uncoloured};

/// A run is a hang once it has taken this many times as long as usual, and at least `MIN_HANG`.
const HANG_FACTOR: u32 = 5;
const MIN_HANG: Duration = Duration::from_secs(20);
/// With 16 KB of output each. A turn makes far fewer runs.
const MAX_REMEMBERED: usize = 1_000;

/// Results that stay good while the code and tests behind them are unchanged. Keep one for a turn.
#[derive(Default)]
pub struct Memory {
    results: HashMap<blake3::Hash, Ran>,
}

#[derive(Clone)]
struct Ran {
    /// `None` if it hung.
    exit_code: Option<i32>,
    output: String,
}

impl Ran {
    fn outcome(&self, variant: &Variant) -> Outcome {
        evidence::weigh(self.exit_code, &self.output, &variant.lost_names)
    }
}

/// Which tests a variant is about.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tests {
    /// Those of the finished change, so the narrow forms apply.
    Changed,
    Other,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Outcome {
    Passes,
    Fails,
    /// It failed to build, or missed a file or a name. That is no evidence.
    Broken,
}

/// Why an experiment has no outcome.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Stop {
    Skipped,
    OutOfTime,
    /// The end of a sentence.
    Unable(String),
}

pub(crate) struct Bench<'a> {
    draft: &'a Draft,
    change: &'a Change,
    memory: &'a mut Memory,
    cancel: &'a CancellationToken,
    steps: Vec<Step>,
    check_timeout: Duration,
    /// Where the draft now differs from the finished change.
    laid: BTreeMap<String, Option<Vec<u8>>>,
    pub deadline: Option<Instant>,
    pub runs: u32,
    /// Variants that will be judged soon. A run on one of them can stand in for repeating a failure.
    pub upcoming: Vec<Variant>,
}

impl<'a> Bench<'a> {
    pub fn new(
        draft: &'a Draft,
        change: &'a Change,
        steps: Vec<Step>,
        check_timeout: Duration,
        memory: &'a mut Memory,
        cancel: &'a CancellationToken,
    ) -> Self {
        let (laid, upcoming) = Default::default();
        Self { draft, change, memory, cancel, steps, check_timeout, laid, deadline: None, runs: 0, upcoming }
    }

    /// Shows that the checks pass in the draft as it is, by the quickest form of each.
    pub async fn open(&mut self) -> Result<(), Stop> {
        for index in 0..self.steps.len() {
            let Step { check, is_narrow, .. } = self.steps[index];
            let is_shown = self.steps.iter().any(|step| step.check == check && step.has_passed);
            if !is_shown && !self.control(index).await? && !is_narrow {
                return Err(self.unsteady(index));
            }
        }
        Ok(())
    }

    /// What the checks say of `variant`. Once the changed tests are trusted, their failure alone settles it.
    pub async fn judge(&mut self, variant: &Variant) -> Result<Outcome, Stop> {
        self.judge_with(variant, Tests::Changed).await
    }

    /// The same by the whole checks alone, for tests that the narrow forms do not name.
    pub async fn judge_whole(&mut self, variant: &Variant) -> Result<Outcome, Stop> {
        self.judge_with(variant, Tests::Other).await
    }

    /// What the changed tests print by themselves, if they can be run so and pass.
    pub async fn output_of_changed_tests(&mut self, variant: &Variant) -> Result<Option<String>, Stop> {
        let Some(index) = self.steps.iter().rposition(|step| step.is_narrow && !step.is_dropped) else {
            return Ok(None);
        };
        let ran = self.run(index, variant, self.hang_limit(index)).await?;
        Ok((ran.exit_code == Some(0)).then_some(ran.output))
    }

    /// What the checks printed when they were run on `variant`.
    pub fn output_on(&self, variant: &Variant) -> String {
        let results = (0..self.steps.len()).filter_map(|index| self.memory.results.get(&self.key(index, variant)));
        results.map(|ran| uncoloured(&ran.output)).collect()
    }

    /// Leaves the draft as it was found.
    pub fn close(&mut self) -> Result<(), Stop> {
        self.lay(&Variant::default())
    }

    async fn judge_with(&mut self, variant: &Variant, tests: Tests) -> Result<Outcome, Stop> {
        let is_asked = |step: &Step| !step.is_narrow || (step.is_trusted && tests == Tests::Changed);
        let asked: Vec<usize> = (0..self.steps.len()).filter(|index| is_asked(&self.steps[*index])).collect();
        if asked.iter().any(|index| self.recall(*index, variant) == Some(Outcome::Fails)) {
            return Ok(Outcome::Fails);
        }
        let mut broken_checks = Vec::new();
        for index in asked {
            let check = self.steps[index].check;
            if broken_checks.contains(&check) {
                continue;
            }
            match self.judge_by(index, variant, tests).await? {
                Outcome::Fails => return Ok(Outcome::Fails),
                Outcome::Broken => broken_checks.push(check),
                Outcome::Passes => {}
            }
        }
        Ok(if broken_checks.is_empty() { Outcome::Passes } else { Outcome::Broken })
    }

    async fn judge_by(&mut self, index: usize, variant: &Variant, tests: Tests) -> Result<Outcome, Stop> {
        if let Some(outcome) = self.recall(index, variant) {
            return Ok(outcome);
        }
        let ran = self.run(index, variant, self.hang_limit(index)).await?;
        let outcome = ran.outcome(variant);
        if outcome == Outcome::Fails {
            self.confirm(index, variant, &ran, tests).await?;
        }
        self.remember(index, variant, ran);
        Ok(outcome)
    }

    fn recall(&self, index: usize, variant: &Variant) -> Option<Outcome> {
        self.memory.results.get(&self.key(index, variant)).map(|ran| ran.outcome(variant))
    }

    fn remember(&mut self, index: usize, variant: &Variant, ran: Ran) {
        if self.memory.results.len() < MAX_REMEMBERED {
            let key = self.key(index, variant);
            self.memory.results.insert(key, ran);
        }
    }

    /// Runs a step on the unchanged draft. A narrow one that does not pass is not used again.
    async fn control(&mut self, index: usize) -> Result<bool, Stop> {
        let began = Instant::now();
        let ran = self.run(index, &Variant::default(), self.check_timeout).await?;
        let (check, passed) = (self.steps[index].check, ran.exit_code == Some(0));
        for step in self.steps.iter_mut().filter(|step| passed && step.check == check) {
            step.usual = step.usual.max(began.elapsed());
        }
        let step = &mut self.steps[index];
        step.has_passed = passed;
        step.is_dropped = step.is_narrow && !passed;
        step.last_line = ran.output.lines().rfind(|line| !line.trim().is_empty()).map(quoted);
        Ok(passed)
    }

    fn unsteady(&self, index: usize) -> Stop {
        let Step { written, last_line, .. } = &self.steps[index];
        let ending = last_line.as_ref().map(|line| format!(", and ends with {line}")).unwrap_or_default();
        Stop::Unable(format!("{} does not pass again in an unchanged draft{ending}", quoted(written)))
    }

    fn hang_limit(&self, index: usize) -> Duration {
        self.steps[index].usual.saturating_mul(HANG_FACTOR).max(MIN_HANG)
    }

    async fn run(&mut self, index: usize, variant: &Variant, limit: Duration) -> Result<Ran, Stop> {
        let left = self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        if self.cancel.is_cancelled() {
            return Err(Stop::Skipped);
        } else if left.is_zero() {
            return Err(Stop::OutOfTime);
        }
        self.lay(variant)?;
        self.runs += 1;
        let finished = signoff_process::run(
            self.draft.sandbox(),
            self.steps[index].job(limit.min(left)),
            &mut |_| {},
            self.cancel,
        )
        .await;
        let finished = finished.map_err(|error| Stop::Unable(error.to_string()))?;
        match (finished.exit_code, finished.timed_out) {
            (None, None) => Err(Stop::Skipped),
            (None, Some(_)) if left < limit => Err(Stop::OutOfTime),
            (exit_code, _) => Ok(Ran { exit_code, output: finished.output }),
        }
    }

    /// Writes only the files that differ, so that builds stay small.
    fn lay(&mut self, variant: &Variant) -> Result<(), Stop> {
        let mut writes: Vec<(&str, Option<&[u8]>)> = Vec::new();
        for file in &self.change.files {
            let finished = file.exists.then_some(&file.new.bytes[..]);
            let now = self.laid.get(&file.path).map_or(finished, Option::as_deref);
            let wanted = variant.files.get(&file.path).map_or(finished, Option::as_deref);
            writes.extend((now != wanted).then_some((&*file.path, wanted)));
        }
        // Removals come first, since a file may take the name of a folder.
        writes.sort_by_key(|(_, content)| content.is_some());
        for (path, content) in writes {
            self.draft.put(path, content).map_err(|error| Stop::Unable(error.to_string()))?;
            self.laid.insert(path.to_owned(), content.map(<[u8]>::to_vec));
        }
        Ok(())
    }

    fn key(&self, index: usize, variant: &Variant) -> blake3::Hash {
        let mut hasher = blake3::Hasher::new();
        hasher.update(blake3::hash(self.steps[index].command.as_bytes()).as_bytes());
        for file in self.change.files.iter().filter(|file| file.role != Role::Neither) {
            let content = variant.files.get(&file.path).map_or(file.exists.then_some(&file.new.bytes), Option::as_ref);
            hasher.update(blake3::hash(file.path.as_bytes()).as_bytes());
            hasher.update(&content.map_or([0; 32], |content| blake3::hash(content).into()));
        }
        hasher.finalize()
    }
}

impl Step {
    fn job(&self, timeout: Duration) -> Job {
        Job { command: self.command.clone(), confinement: self.confinement, timeout }
    }
}
