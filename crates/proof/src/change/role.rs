//! Whether a changed file is a test, source, or neither.

use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::Language;
use crate::text::{file_name, pattern};

/// A generator's mark stands at the top of its file, and so does a binary file's first NUL.
const HEAD_BYTES: usize = 1_024;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Source,
    Test,
    /// Says how the project is built or checked. Every experiment keeps its new version.
    Setup,
    /// Prose, release notes, examples, lockfiles and generated files.
    Neither,
}

static TEST_FOLDER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)([Tt]ests?|__tests__|__snapshots__|__mocks__|__fixtures__|testsuite)/ | _test\.go$ | \.(snap|bats)$
        | (^|/)test[_-]?(data|apps?|programs?|projects?|fixtures?|cases|files)/",
    )
});
/// Source may have such a name too, so the content decides.
static TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(specs?|e2e|t|testing)/ | (^|/)(test[_-]?[^/]*|tests\.\w+)$ | [_.-](tests?|spec|unittest)\.\w+$
        | \w(Tests?|Spec)\.\w+$ | [a-z0-9]IT\.\w+$ | (^|/)Test[A-Z][^/]*$",
    )
});
/// These names are a test's by convention, so an assertion is enough. `ab_test.py` and `testimonials.js` need more.
static USUAL_TEST_NAME: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(^|/)(test[_-][^/]*|tests?\d*\.\w+)$ | \.(test|spec)\.\w+$ | [_-](tests?|unittest)\.(c|cc|cpp|cxx)$")
});
/// A test's definition, the use of a framework, or an assertion that runs when the file does.
static TEST_DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^\s*(it|test|describe)(\.\w+)?\s*\(\s*["'`] | @Test | \#\[(\w+::)?test | ^\s*(TEST|SCENARIO)\w*\(
        | \b(def|function|func|fn|void)\s+[Tt]est[_A-Z\d(] | ^\s*(import|from)\ (unittest|pytest)\b
        | ^assert | \bassert(Equals?|That|True|False|Throws)\(
        | (require\(|from\ )["'](node:test|tape|tap|ava|chai|mocha|vitest|@jest/globals|@playwright/test)["']
        | \bmain\s*\([^)]*\)[^:;]*\{[\s\S]*\b(?i:assert|check)"#,
    )
});
static TEST_CONTENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\bassert | \bexpect\s*[({_] | \b(it|test|describe)(\.\w+)?\s*[(\x22'] | @Test | \#\[(\w+::)?test
        | \b(def|function|func|fn|void)\s+test | \b(unittest|pytest|doctest)\b | \b(TEST|CHECK|REQUIRE)\w*\(
        | \bexit\b | \.should\b",
    )
});
static SETUP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)( \.[^/]+ | (GNUm|[Mm])akefile | [Jj]ustfile | Taskfile\.ya?ml | Rakefile | Gemfile | Pipfile
            | Dockerfile[^/]* | CMakeLists\.txt | meson\.build | MANIFEST\.in | go\.(mod|work) | pom\.xml | py\.typed
            | (package|composer|deno|tsconfig[.\w]*|jsconfig|component|bower|renovate)\.json | setup\.(py|cfg) | noxfile\.py
            | (pyproject|Cargo|rustfmt|clippy|ruff|nextest|deny|rust-toolchain|pytest)\.toml | (pytest|tox|mypy)\.ini
            | (site|user)customize\.py | (build|settings)\.gradle(\.kts)? | gradle\.properties | phpunit\.xml[.\w]*
            | (requirements/[^/]+|[\w.-]*requirements[^/]*|constraints)\.(txt|in)
            | [\w-]+\.conf(ig)?\.[cm]?[jt]s | (mkdocs|codecov|appveyor)\.ya?ml )$
        | (^|/)\.(github|circleci|cargo|config|vscode|idea|signoff|claude|husky|devcontainer|ci)/",
    )
});
static NEITHER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\.(md|mdx|markdown|rst|adoc|lock|lockb|sum|pyi|svg|map|pot|log)$ | \.d\.[cm]?ts$ | \.min\.(js|css)$
        | [-.]lock\.(json|ya?ml)$ | npm-shrinkwrap\.json$ | \.pb\.(go|cc|h)$ | _pb2(_grpc)?\.py$
        | (^|/)(?i:readme|licen[cs]e(-\w+)?|copying|notice|notes|authors|contributors|changes|changelog|history|news|todo)(\.txt)?$
        | ^((crates|packages)/[^/]+/)?(docs?|examples?|bench(es|marks?)?|fuzz|test-d)/ | \.(bench(mark)?|test-d)\.\w+$
        | ^(bench(marks?)?\.\w+ | (oss-?)?fuzz[\w-]*\.sh | CITATION\.cff | CODEOWNERS)$
        | (^|/)(release-?notes|newsfragments|changelog\.d)/.*\.(ya?ml|txt|feature|bugfix|doc|removal|misc)$
        | ^(?i:changes|changelog|news)(\.d)?/.*\.(ya?ml|txt|feature|bugfix|doc|removal|misc)$ | ^changelog\.d/",
    )
});
static GENERATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"@generated | Code\ generated\ .*DO\ NOT\ EDIT"));
static CHECKER_NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)test|check|verify|^ci\b"));
static RUNNER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(pytest|unittest|jest|vitest|mocha|ctest|rspec)\b | \b(cargo|go|npm|make|mvn)\ test\b | --test\b")
});

impl Role {
    pub(super) fn of(path: &str, versions: [Option<&[u8]>; 2], scripts: &[String]) -> Self {
        let versions = || versions.iter().flatten();
        let head = |bytes: &[u8]| String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).into_owned();
        let needs_definition = Language::of(path).is_some() && !USUAL_TEST_NAME.is_match(path);
        let sign = if needs_definition { &TEST_DEFINITION } else { &TEST_CONTENT };
        let holds_tests = || versions().any(|bytes| sign.is_match(&String::from_utf8_lossy(bytes)));
        let starts_tests = || versions().any(|bytes| RUNNER.is_match(&String::from_utf8_lossy(bytes)));
        let is_run = scripts.iter().any(|script| script == path);
        let is_checker = is_run && (CHECKER_NAME.is_match(file_name(path)) || starts_tests());
        // Both versions must bear the mark, or adding it would hide an edit.
        let is_generated = || versions().all(|bytes| GENERATED.is_match(&head(bytes)));
        let is_application_code = || match file_name(path) {
            "setup.py" => !versions().any(|bytes| String::from_utf8_lossy(bytes).contains("setup(")),
            name => name.contains(".config.") && path.split('/').any(|folder| folder == "src"),
        };
        if TEST_FOLDER.is_match(path) || file_name(path) == "conftest.py" {
            Self::Test
        } else if SETUP.is_match(path) && !is_application_code() {
            Self::Setup
        } else if NEITHER.is_match(path) || is_generated() || versions().any(|bytes| head(bytes).contains('\0')) {
            Self::Neither
        } else if (TEST_NAME.is_match(path) && holds_tests()) || (is_checker && Language::of(path).is_some()) {
            Self::Test
        } else if is_checker {
            Self::Setup
        } else {
            Self::Source
        }
    }
}

/// By its path alone.
pub fn may_be_source(path: &str) -> bool {
    Role::of(path, [None, Some(b"")], &[]) == Role::Source
}

/// By its path alone.
pub(crate) fn looks_like_test(path: &str) -> bool {
    TEST_FOLDER.is_match(path) || TEST_NAME.is_match(path)
}
