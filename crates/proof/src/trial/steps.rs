//! From the checks to the commands that experiments run.

use std::path::Path;
use std::time::Duration;

use signoff_protocol::Confinement;

use super::command::{chain, is_linter};
use super::narrow::{Chosen, narrow};
use crate::Check;
use crate::change::Change;
use crate::text::{file_name, is_among};

/// A check that runs nothing else looks at the text of the change. Beside a real test, that is no evidence either.
const READERS: &str = "grep egrep fgrep rg git diff cmp cat wc head tail test [";
const INTERPRETERS: &str = "sh bash zsh python python3 node ruby perl";

/// One form of one check.
pub(crate) struct Step {
    /// Steps with the same number are forms of the same check.
    pub(super) check: usize,
    /// The check, as it was written.
    pub(super) written: String,
    pub(super) command: String,
    pub(super) confinement: Confinement,
    /// It runs only the changed tests.
    pub(super) is_narrow: bool,
    pub(super) usual: Duration,
    /// On the unchanged draft.
    pub(super) has_passed: bool,
    /// Its failures have been shown to come from the variant.
    pub(super) is_trusted: bool,
    pub(super) is_dropped: bool,
    /// What it last said on the unchanged draft.
    pub(super) last_line: Option<String>,
}

/// The narrow forms first. `have_passed` says that the checks were run in the draft itself.
pub(crate) fn steps(checks: &[Check], change: &Change, root: &Path, have_passed: bool) -> Vec<Step> {
    let chosen = Chosen::of(change);
    let only_lints = checks.iter().all(|check| without_linters(&check.command).is_none());
    let is_last_resort = |check: &Check| only_lints && !asks_for_a_clean_tree(&check.command);
    let mut steps = Vec::new();
    for (number, check) in checks.iter().enumerate() {
        let Some(whole) =
            without_linters(&check.command).or_else(|| is_last_resort(check).then(|| check.command.clone()))
        else {
            continue;
        };
        let whole = without_readers(whole, change);
        let step = |command: String, is_narrow: bool| Step {
            check: number,
            written: check.command.clone(),
            command: signoff_plan::check_command(&command),
            confinement: check.confinement,
            is_narrow,
            usual: check.took,
            has_passed: have_passed && !is_narrow,
            is_trusted: false,
            is_dropped: false,
            last_line: None,
        };
        steps.extend(narrow(&whole, &chosen, root).map(|command| step(command, true)));
        steps.push(step(whole, false));
    }
    // A check that runs the changed tests is the likeliest to fail.
    let narrowed: Vec<usize> = steps.iter().filter(|step| step.is_narrow).map(|step| step.check).collect();
    steps.sort_by_key(|step| (!step.is_narrow, !narrowed.contains(&step.check)));
    steps
}

/// `None` if nothing is left.
fn without_linters(command: &str) -> Option<String> {
    let programs = signoff_gate::shell::programs(command).unwrap_or_default();
    if !programs.is_empty() && programs.iter().all(|program| is_among(program, READERS)) {
        return None;
    }
    let Some(links) = chain(command) else { return Some(command.to_owned()) };
    let kept: Vec<&str> = links.into_iter().filter(|link| !is_linter(link) && !asks_for_a_clean_tree(link)).collect();
    kept.iter().any(|link| !link.starts_with("cd ")).then(|| kept.join(" && "))
}

/// A chain without the commands that only look at a changed source file, if it has others.
fn without_readers(command: String, change: &Change) -> String {
    let reads_source = |link: &str| {
        let names = |path: &str| link.split_whitespace().any(|word| word.trim_start_matches("./") == path);
        !runs_code(link) && change.sources().any(|file| file.new.language.is_some() && names(&file.path))
    };
    let kept: Vec<&str> = chain(&command).into_iter().flatten().filter(|link| !reads_source(link)).collect();
    if kept.iter().any(|link| runs_code(link)) { kept.join(" && ") } else { command }
}

/// Whether it runs code, and does not only read it.
pub(crate) fn runs_code(check: &str) -> bool {
    without_linters(check).is_some()
}

/// Every variant differs from the last commit.
fn asks_for_a_clean_tree(command: &str) -> bool {
    ["git diff", "git status"].iter().any(|start| command.starts_with(start))
}

/// Programs that the checks run by their path, and scripts that they hand to an interpreter.
pub(crate) fn scripts_of(checks: &[Check]) -> Vec<String> {
    let mut scripts = Vec::new();
    for check in checks {
        scripts.extend(signoff_gate::shell::programs(&check.command).unwrap_or_default());
        let pieces = check.command.split([' ', ';', '\n', '"', '\'']);
        let pieces: Vec<&str> = pieces.filter(|word| !word.is_empty() && !word.starts_with('-')).collect();
        let handed = pieces.windows(2).filter(|pair| is_among(file_name(pair[0]), INTERPRETERS));
        scripts.extend(handed.map(|pair| pair[1].to_owned()));
    }
    scripts.iter().map(|script| script.trim_start_matches("./").to_owned()).collect()
}
