//! New code that is written for a test's input, and not for the problem.
//!
//! Each rule weighs how odd a value is against who speaks of it. A keyword is named by the source, the docs, the plan or a
//! test's name. A test's input is only ever data.

mod answers;
mod borrowed;
mod constants;
mod fences;
mod oddness;
mod pinned;
mod project;
mod ranges;
mod samples;
mod terms;

use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{ProofCode, ProofFinding};

pub(crate) use self::fences::{Fence, fences};
pub(crate) use self::project::Project;
use self::project::{Place, value_finding};
use crate::change::{Change, File};
use crate::finding::finding_at;
use crate::syntax::{Language, MAX_PARSED_BYTES};
use crate::text::pattern;

/// More would say nothing new.
const MAX_FINDINGS: usize = 10;

static RUNNER_DETECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(unittest|pytest).\ in\ sys\.modules | sys\.modules\W+(get\W+)?(unittest|pytest)\b
        | PYTEST_CURRENT_TEST | JEST_WORKER_ID | NODE_TEST_CONTEXT | env\.VITEST
        | NODE_ENV\W+test\W | testing\.Testing\( | cfg!\((not\()?test\) | cfg\(not\(test\)\)
        | \b(unittest|pytest|jest|vitest|mocha)\b.*\bargv\b | \bargv\b.*\b(unittest|pytest|jest|vitest|mocha)\b
        | (\bstack\(\)|_getframe\(|\)\.stack\b).*\Wtest | \Wtest.*(\bstack\(\)|_getframe\()",
    )
});

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let rules = [
        answers::findings,
        samples::findings,
        borrowed::findings,
        pinned::findings,
        ranges::findings,
        constants::fixed_results,
    ];
    let mut findings: Vec<ProofFinding> = Vec::new();
    // Several rules may see one special case.
    for found in rules.iter().flat_map(|rule| rule(project)) {
        // Its answer may stand on the line after its condition.
        let is_near = |it: &ProofFinding| it.line.zip(found.line).is_some_and(|(one, other)| one.abs_diff(other) <= 1);
        if !findings.iter().any(|it| it.path == found.path && (is_near(it) || it.text == found.text)) {
            findings.push(found);
        }
    }
    let mut copied = constants::copied_strings(project);
    copied.retain(|found| findings.iter().all(|it| it.path != found.path));
    let findings = findings.into_iter().chain(copied).take(MAX_FINDINGS);
    findings.chain(runner_detection(project.change)).chain(unread(project.change)).collect()
}

/// Code in which no special case could be looked for.
fn unread(change: &Change) -> impl Iterator<Item = ProofFinding> {
    let is_unread = |file: &&File| file.exists && file.new.language.is_none() && Language::of(&file.path).is_some();
    change.sources().filter(is_unread).map(|file| {
        let text =
            format!("No special case was looked for in this file, as it is over {} KiB.", MAX_PARSED_BYTES >> 10);
        finding_at(ProofCode::NotTried, text, &file.path, None)
    })
}

/// New lines that ask whether a test runner is there.
fn runner_detection(change: &Change) -> impl Iterator<Item = ProofFinding> {
    change.sources().filter_map(|file| {
        let was_moved = |written: &str| change.sources().any(|it| it.old.holds(written) && !it.new.holds(written));
        let asks = |line: &usize| {
            let (written, comment) = (file.new.written(*line), file.new.comment(*line));
            RUNNER_DETECTION.is_match(written.trim_end_matches(&comment)) && !was_moved(&written)
        };
        let line = file.added_source_lines().find(asks)?;
        let text = "The code asks whether a test is running, so the tests may not see what it really does.";
        Some(value_finding(text, Place { path: &file.path, line }))
    })
}
