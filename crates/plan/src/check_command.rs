//! From a check as it was written to the command that runs it.
//!
//! A shell takes a pipeline's exit code from its last command, so `pytest | tail` passes whatever the tests do.
//! `set -o pipefail` alone would fail sound checks, such as `yes | head -1` and `pytest | grep FAILED | head`.

use signoff_gate::shell::{self, Pipeline, Stage};

/// The exit code of a command whose reader went away.
const BROKEN_PIPE: u8 = 141;
/// After `head` has had enough, its source may write this much more. A source that does is taken to be endless.
const MAX_DRAINED_BYTES: usize = 8 << 20;
/// These may never end, so `head` does not wait for them.
const ENDLESS_SOURCES: [&str; 5] = ["yes", "tail", "ping", "while", "until"];
/// Their exit code 1 only says that no line matched.
const LINE_FILTERS: [&str; 4] = ["grep", "egrep", "fgrep", "rg"];

/// The command to run for `check`, in which a pipeline fails if any of its commands does.
///
/// A pipeline keeps the shell's meaning if it starts with `!`, or ends in `grep -q`, `diff` or `cmp`: it then tests
/// the output, and may expect a failure. So does a check that uses `pipefail` or `PIPESTATUS` itself.
pub fn check_command(check: &str) -> String {
    if !check.contains('|') || check.contains("pipefail") || check.contains("PIPESTATUS") {
        return check.to_owned();
    }
    let pipelines = shell::pipelines(check).unwrap_or_default();
    let hiding = pipelines.iter().filter(|pipeline| !pipeline.is_negated && !tests_output(pipeline));
    let mut insertions: Vec<(usize, String)> = hiding.flat_map(insertions).collect();
    if insertions.is_empty() {
        return check.to_owned();
    }
    insertions.sort_by_key(|(at, _)| *at);
    let mut command = check.to_owned();
    for (at, text) in insertions.iter().rev() {
        command.insert_str(*at, text);
    }
    match shell::programs(&command) {
        Ok(_) => format!("{}{command}", functions()),
        // The braces can take a check past the parser's limits. A false failure is better than a false pass.
        Err(_) => format!("${{BASH_VERSION:+set -o pipefail}}; {check}"),
    }
}

/// On one line, so that the shell's messages keep the check's own line numbers.
fn functions() -> String {
    // Takes exit codes from the last command back. All that comes before a broken pipe was cut off by its reader.
    let judge = format!(
        "signoff_pipeline() {{ for signoff_code in \"$@\"; do case $signoff_code in \
         0) ;; {BROKEN_PIPE}) return 0;; *) return \"$signoff_code\";; esac; done; }}"
    );
    // Lets the tests run to their end, since a runner that is cut off has no verdict.
    let drain = format!(
        "signoff_drain() {{ \"$@\" || return; \
         [ $(head -c {MAX_DRAINED_BYTES} | wc -c) -lt {MAX_DRAINED_BYTES} ] || return {BROKEN_PIPE}; }}"
    );
    format!("{judge}; {drain}; ")
}

/// What to put into the check's text, and where.
fn insertions(pipeline: &Pipeline) -> Vec<(usize, String)> {
    let Some((_, earlier)) = pipeline.stages.split_last() else { return Vec::new() };
    let counted = earlier.iter().enumerate().rev().filter(|(_, stage)| !LINE_FILTERS.contains(&program(stage)));
    let codes: Vec<String> = counted.map(|(index, _)| format!("${{PIPESTATUS[{index}]}}")).collect();
    // Only bash keeps the earlier exit codes.
    let ending = format!("; signoff_pipeline $? ${{BASH_VERSION:+{}}}; }}", codes.join(" "));
    let mut insertions = vec![(pipeline.range.start, "{ ".to_owned()), (pipeline.range.end, ending)];

    if !earlier.first().is_some_and(|source| ENDLESS_SOURCES.contains(&program(source))) {
        let heads = pipeline.stages.iter().skip(1).filter(|stage| program(stage) == "head");
        insertions.extend(heads.map(|stage| (stage.start, "signoff_drain ".to_owned())));
    }
    insertions
}

fn tests_output(pipeline: &Pipeline) -> bool {
    let is_quiet = |word: &String| match word.strip_prefix("--") {
        Some(name) => matches!(name, "quiet" | "silent"),
        None => word.starts_with('-') && word.contains('q'),
    };
    pipeline.stages.last().is_some_and(|last| match program(last) {
        "diff" | "cmp" => true,
        program => LINE_FILTERS.contains(&program) && last.words.iter().any(is_quiet),
    })
}

fn program(stage: &Stage) -> &str {
    stage.words.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
}
