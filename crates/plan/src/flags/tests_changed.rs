//! Whether a change alters tests that were there before, as far as its diff tells. Added cases are no such change.

use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{Change, FileDiff};

use super::pattern;

/// Places and names that only tests and their data have.
static SURELY_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(tests?|__tests__|__snapshots__|testdata)/
        | _test\.go$ | _spec\.rb$ | \.(test|spec)\.[cm]?[jt]sx?$ | \.(snap|bats)$",
    )
});
/// Those that source can have too, such as `test_runner.py`, `ab_test.py` and `OpenApiSpec.java`.
static PERHAPS_TEST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(^|/)(specs?|e2e)/ | (^|/)(test[_-][^/]*|tests?\.\w+)$
        | [_.-](tests?|spec)\.\w+$ | [a-z](Tests?|Spec)\.\w+$",
    )
});
static NEVER_TEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|/)src/main/ | (^|/)(README|CHANGELOG)[^/]*$"));
static ASSERTION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)\b(assert|expect[(_.]|should\b|t\.(error|fatal)) | \b(REQUIRE|CHECK)\("));
static TEST_START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\bdef\ test | \bclass\ \w*Test | \bfunc\ Test | \bvoid\ \w+\( | \bfn\ \w+\( | \bTEST\w*\(
        | ^\s*x?(it|test|describe)\b[.\w]*[(\ ]",
    )
});
/// A line that keeps a test from running to its end.
static SWITCH_OFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)[@.](skip|xfail|expectedFailure|disabled|ignore) | \#\[(ignore|should_panic) | GTEST_SKIP
        | ^\s*(return;?\s*$ | (sys\.|process\.|os\._?)?exit\b)",
    )
});
/// Lines that hold no expectation.
static INERT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^\s*( $ | // | \#(\ |include|$) | (import|use|using)\ | from\ \S+\ import\ | .*=\ require\( )")
});

/// By its path alone.
pub fn is_test_file(path: &str) -> bool {
    !NEVER_TEST.is_match(path) && (SURELY_TEST.is_match(path) || PERHAPS_TEST.is_match(path))
}

pub(super) fn in_test_file(file: &FileDiff) -> bool {
    let holds_tests = || SURELY_TEST.is_match(&file.path) || ASSERTION.is_match(&file.hunks);
    match file.change {
        Change::Created | Change::Untouched => false,
        _ if !is_test_file(&file.path) || !holds_tests() => false,
        Change::Deleted => true,
        Change::Modified => !is_shown_whole(file) || edits(&file.hunks).iter().any(Edit::alters_a_test),
    }
}

/// Rust's test modules, and Python's doctests. An `assert!` elsewhere in a source file is no test.
pub(super) fn in_source_file(file: &FileDiff) -> bool {
    if file.change == Change::Created || is_test_file(&file.path) {
        return false;
    }
    let is_altered = |edit: &Edit<'_>| match file.path.rsplit('.').next() {
        Some("rs") => edit.follows_test_mark && edit.alters_a_test(),
        Some("py") => edit.lost_lines().any(|line| line.trim_start().starts_with(">>> ")),
        _ => false,
    };
    edits(&file.hunks).iter().any(is_altered)
}

/// The diff of a binary file is empty, and a long one is cut.
fn is_shown_whole(file: &FileDiff) -> bool {
    let removed = file.hunks.lines().filter(|line| line.starts_with('-')).count();
    !file.hunks.is_empty() && removed as u64 == file.lines_removed
}

/// Changed lines that lie together.
#[derive(Default)]
struct Edit<'a> {
    removed: Vec<&'a str>,
    added: Vec<&'a str>,
    /// The old file has a Rust test attribute in this edit or before it.
    follows_test_mark: bool,
}

fn edits(hunks: &str) -> Vec<Edit<'_>> {
    let mut edits = Vec::new();
    let mut edit = Edit::default();
    for (sign, text) in hunks.lines().filter_map(|line| line.split_at_checked(1)) {
        match sign {
            "-" => edit.removed.push(text),
            "+" => edit.added.push(text),
            " " | "@" => {
                let next = Edit { follows_test_mark: edit.follows_test_mark, ..Edit::default() };
                edits.push(std::mem::replace(&mut edit, next));
            }
            _ => {}
        }
        edit.follows_test_mark |= sign != "+" && text.trim_start().starts_with("#[") && text.contains("test]");
    }
    edits.push(edit);
    edits
}

impl Edit<'_> {
    fn alters_a_test(&self) -> bool {
        // A new case may have marks of its own, but `.only` turns the others off.
        let adds_a_case = self.added.iter().any(|line| TEST_START.is_match(line));
        let switches_off = |line: &&str| line.contains(".only(") || (!adds_a_case && SWITCH_OFF.is_match(line));
        self.lost_lines().next().is_some() || self.added.iter().any(switches_off)
    }

    fn lost_lines(&self) -> impl Iterator<Item = &str> {
        let is_kept = |old: &str| self.added.iter().any(|new| is_extended(old, new));
        self.removed.iter().copied().filter(move |old| !INERT.is_match(old) && !is_kept(old))
    }
}

/// Whether `new` is `old`, at most with further items in a list that is no assertion's.
fn is_extended(old: &str, new: &str) -> bool {
    let [old, new] = [old, new].map(|line| line.trim_end().trim_end_matches(','));
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let (old_rest, new_rest) = (&old.as_bytes()[shared..], &new.as_bytes()[shared..]);
    match new_rest.strip_suffix(old_rest) {
        Some([]) => true,
        Some([b',', ..]) => !ASSERTION.is_match(old),
        _ => false,
    }
}
