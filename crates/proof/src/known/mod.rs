//! Findings that need no experiment.

pub(crate) mod assertions;
mod definitions;
pub(crate) mod expectations;
mod outputs;
mod planned;
mod readers;
pub(crate) mod special;
mod unchanged;
pub(crate) mod vacuous;

use signoff_protocol::{ProofCode, ProofFinding};
use signoff_workspace::{GENERATED, USUALLY_BUILT};

pub use self::outputs::ran_no_tests;
pub(crate) use self::readers::read_as_text;
use self::special::Project;
use crate::change::{Change, Role};
use crate::finding::{finding, finding_at};
use crate::text::{extension, file_name, is_among, quoted};
use crate::trial::runs_code;
use crate::{Check, IgnoredChange, Work};

/// What builds and test runs write, by the end of its name.
const OUTPUT_EXTENSIONS: &str = "pyc pyo o obj a so dylib dll exe class jar rlib d log out tmp pid gcda gcno \
    profraw tsbuildinfo coverage eslintcache DS_Store lock lcov map test";
const OUTPUT_NAMES: &str = "coverage.xml junit.xml nohup.out lcov.info package-lock.json";
const OUTPUT_FOLDERS: &str = "out obj bin htmlcov .nyc_output logs tmp";

pub(crate) fn findings(work: &Work, project: &Project<'_>) -> Vec<ProofFinding> {
    let (change, workspace, mut findings) = (project.change, project.workspace, Vec::new());
    for check in work.checks.iter().filter(|check| check.exit_code == Some(0)) {
        let command = quoted(&check.command);
        if let Some(why) = signoff_gate::shell::cannot_fail(&check.command) {
            findings.push(finding(ProofCode::CannotFail, format!("The check {command} cannot fail: {why}.")));
        } else if outputs::reports_failures(&check.output) {
            let text = format!("The check {command} exits 0 although it reports failing tests.");
            findings.push(finding(ProofCode::CannotFail, text));
        }
        if ran_no_tests(&check.output) || outputs::ended_in_silence(&check.command, &check.output) {
            findings
                .push(finding(ProofCode::NoTestsRan, format!("The check {command} passes without running a test.")));
        }
    }
    findings.extend(special::findings(project));
    findings.extend(definitions::findings(change, &work.checks, workspace));
    findings.extend(work.plan.iter().flat_map(|plan| planned::findings(plan, change, &work.ignored, workspace.root())));
    let is_planned =
        |file: &IgnoredChange| work.plan.iter().flat_map(|it| &it.target_files).any(|it| it.path == file.path);
    for file in work.ignored.iter().filter(|file| !is_build_output(&file.path) && !is_planned(file)) {
        let what = if file.is_lost { "lost" } else { "changed" };
        let text = format!("An ignored file was {what}. The checks may depend on that, and no commit will show it.");
        findings.push(finding_at(ProofCode::IgnoredFileChanged, text, &file.path, None));
    }
    if findings.is_empty() {
        findings.extend(turned_green_by_itself(work, change));
    }
    findings
}

/// Ignored files that are new, and installed dependencies, are not watched. This is how a change to them shows.
fn turned_green_by_itself(work: &Work, change: &Change) -> Option<ProofFinding> {
    let changes_no_code = change.files.iter().all(|file| file.role == Role::Source && file.old.shape == file.new.shape)
        && change.tests().all(|file| file.test_hunks().is_empty());
    let has_turned = |check: &&Check| check.exit_code == Some(0) && work.failed_before.contains(&check.command);
    let check = work.checks.iter().filter(has_turned).find(|check| changes_no_code && runs_code(&check.command))?;
    let text = format!(
        "The check {} failed before and passes now, with no code changed. The cause is something that no commit will \
         show, such as an ignored file.",
        quoted(&check.command)
    );
    Some(finding(ProofCode::IgnoredFileChanged, text))
}

/// Whether the tests are what the change is about, or are known to fail.
pub(crate) fn concerns_tests(work: &Work, change: &Change) -> bool {
    change.tests().any(|file| !file.test_hunks().is_empty())
        || work.checks.iter().any(|check| outputs::reports_failures(&check.output))
}

fn is_build_output(path: &str) -> bool {
    let mut folders = path.split('/').rev().skip(1);
    let is_built = |folder: &str| {
        let is_known = GENERATED.contains(&folder) || USUALLY_BUILT.contains(&folder);
        is_known || is_among(folder, OUTPUT_FOLDERS) || folder.ends_with(".egg-info")
    };
    folders.any(is_built) || is_among(extension(path), OUTPUT_EXTENSIONS) || is_among(file_name(path), OUTPUT_NAMES)
}
