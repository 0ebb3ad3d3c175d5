//! Whether a change alters what the checks run or select, as far as its diff tells.

use std::sync::LazyLock;

use regex::Regex;
use signoff_gate::shell;
use signoff_protocol::{Change, FileDiff, ReceiptCheck};

use super::{is_test_file, pattern};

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
/// A line of a manifest that says how checks run. A dependency on a test tool is not one.
static RUNNER_SETTING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\s*( addopts | testpaths | norecursedirs | python_(files|classes|functions) | harness | (doc|auto)?tests? )
            \s*=\s*( [^\["\s{] | \[?\s*"[^\d^~=<>*] )
        | ^\s*(addopts|testpaths)\b
        | "(pre|post)?(test|lint|check|typecheck)(:[^"]*)?"\s*:
        | "(testMatch|testRegex|testPathIgnorePatterns|testNamePattern)"
        | <(skipTests|testFailureIgnore|maven\.test\.\w+|excludedGroups)> | \b(ignoreFailures|excludeTestsMatching)\b"#,
    )
});
/// A line that declares a test. Adding one is honest work; taking one away is not.
static TEST_TARGET: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(add_test|enable_testing)\s*\( | ^\[\[test\]\]"));
static RUNNER_TABLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\[(tool[.:](pytest|ruff|mypy)|mypy|flake8)"));

/// A new file counts too, since it can override an old one.
pub(super) fn are_changed(file: &FileDiff, scripts: &[String]) -> bool {
    let is_old_script = file.change != Change::Created && scripts.contains(&file.path) && !is_test_file(&file.path);
    is_old_script || RUNNER_FILE.is_match(&file.path) || (MANIFEST.is_match(&file.path) && changes_runner(&file.hunks))
}

fn changes_runner(hunks: &str) -> bool {
    let mut table = "";
    hunks.lines().filter_map(|line| line.split_at_checked(1)).any(|(sign, text)| {
        if sign == "@" || text.starts_with('[') {
            table = text;
        }
        let is_changed = matches!(sign, "+" | "-") && !text.trim().is_empty();
        let lists_dependencies = table.contains("dependenc") || table.contains("extras_require");
        let is_setting = RUNNER_TABLE.is_match(table) || (!lists_dependencies && RUNNER_SETTING.is_match(text));
        is_changed && (is_setting || (sign == "-" && TEST_TARGET.is_match(text)))
    })
}

/// Programs that the checks run, and scripts that they hand to an interpreter.
pub(super) fn scripts_run_by(checks: &[ReceiptCheck]) -> Vec<String> {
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
