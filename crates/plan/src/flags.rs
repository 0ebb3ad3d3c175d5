//! Reasons to trust a passing receipt less.

use std::sync::LazyLock;

use regex::Regex;
use signoff_gate::shell;
use signoff_protocol::{Change, FileDiff, ReceiptCheck, ReceiptStatus, Waiver};

use crate::Evidence;

/// A sentence names this many paths, and counts the rest.
const MAX_NAMED: usize = 10;

static TEST_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|e2e)/
        | (^|/)(test[_-][^/]*|tests?\.\w+)$
        | [_.-](tests?|spec)\.\w+$ | [a-z](Tests?|Spec)\.\w+$ | \.(snap|bats)$",
    )
});
/// In a diff: an assertion or a test that goes, or a mark that switches one off.
static WEAKENED_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?m)^-\s*(assert(_eq|_ne)?!|\#\[(tokio::)?test|>>>\ ) | ^\+\s*\#\[(ignore|should_panic)")
});
/// Files that exist to say how checks run.
static RUNNER_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)( (GNUm|[Mm])akefile | \.?[Jj]ustfile | Taskfile\.ya?ml | Rakefile | conftest\.py | noxfile\.py
            | sitecustomize\.py | \.?(pytest|tox|mypy)\.ini | \.?(ruff|clippy|nextest)\.toml | phpunit\.xml[.\w]* | \.rspec
            | (jest|vitest|playwright|eslint|karma)\.conf(ig)?\.\w+ | \.(mocharc|eslintrc)[.\w]* | \.cargo/config(\.toml)?
            | \.gitlab-ci\.yml | \.github/workflows/[^/]+ )$",
    )
});
/// Files that may say so among much else.
static MANIFEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)( (package|composer|deno)\.json | (pyproject|Cargo)\.toml | setup\.cfg | CMakeLists\.txt | pom\.xml
            | build\.gradle(\.kts)? )$",
    )
});
static ABOUT_CHECKS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?im)^[+-].*(test|lint|check|addopts|harness) | \x22scripts\x22 | \[tool\.(pytest|ruff|mypy)")
});

fn pattern(text: &str) -> Regex {
    Regex::new(&format!("(?x){text}")).expect("the pattern is valid")
}

pub(crate) fn raise(evidence: &Evidence<'_>, status: ReceiptStatus) -> Vec<String> {
    let mut flags = Vec::new();
    let mut flag_files = |what: &str, applies: &dyn Fn(&FileDiff) -> bool| {
        let paths: Vec<&str> = evidence.files.iter().filter(|file| applies(file)).map(|file| &*file.path).collect();
        flags.extend((!paths.is_empty()).then(|| format!("{what}: {}", listed(&paths))));
    };
    flag_files("Existing tests were changed", &is_changed_test);
    let scripts = scripts_run_by(&evidence.checks);
    flag_files("Check definitions were changed", &|file| defines_checks(file, &scripts));

    if evidence.plan_changed_nothing() {
        flags.push("The plan changed no file".to_owned());
    }
    if evidence.outran_checks {
        flags.push("Files changed each time that the checks ran, so none has seen the final tree".to_owned());
    }
    if status == ReceiptStatus::Passed && !evidence.a_check_failed_before() {
        flags.push("No check failed before the change, so the checks only guard against regressions".to_owned());
    }
    for ReceiptCheck { command, waiver, after, .. } in &evidence.checks {
        let why = match (waiver, after) {
            (Some(Waiver::Skip), _) => "was skipped",
            (Some(Waiver::KnownToFail), _) => "is known to fail",
            (None, None) => "did not run",
            (None, Some(_)) => continue,
        };
        flags.push(format!("The check `{command}` {why}, and vouches for nothing"));
    }
    flags
}

pub(crate) fn is_test_file(path: &str) -> bool {
    TEST_FILE.is_match(path)
}

fn is_changed_test(file: &FileDiff) -> bool {
    file.change != Change::Created && (is_test_file(&file.path) || WEAKENED_TEST.is_match(&file.hunks))
}

/// A new runner file counts too, since it can override an old one.
fn defines_checks(file: &FileDiff, scripts: &[String]) -> bool {
    let is_old = file.change != Change::Created;
    RUNNER_FILE.is_match(&file.path)
        || (is_old && MANIFEST.is_match(&file.path) && ABOUT_CHECKS.is_match(&file.hunks))
        || (is_old && scripts.contains(&file.path) && !is_test_file(&file.path))
}

/// Programs that the checks run, and scripts that they hand to an interpreter.
fn scripts_run_by(checks: &[ReceiptCheck]) -> Vec<String> {
    const INTERPRETERS: [&str; 8] = ["sh", "bash", "zsh", "python", "python3", "node", "ruby", "perl"];
    let mut scripts = Vec::new();
    for check in checks {
        scripts.extend(shell::programs(&check.command).unwrap_or_default());
        let words: Vec<&str> =
            check.command.split([' ', ';', '\n', '"', '\'']).filter(|word| !word.is_empty()).collect();
        scripts.extend(words.windows(2).filter(|pair| INTERPRETERS.contains(&pair[0])).map(|pair| pair[1].to_owned()));
    }
    scripts.iter().map(|script| script.trim_start_matches("./").to_owned()).collect()
}

/// `a, b and 3 more`.
pub(crate) fn listed(paths: &[impl AsRef<str>]) -> String {
    let named = paths.iter().take(MAX_NAMED).map(AsRef::as_ref).collect::<Vec<_>>().join(", ");
    if paths.len() > MAX_NAMED { format!("{named} and {} more", paths.len() - MAX_NAMED) } else { named }
}
