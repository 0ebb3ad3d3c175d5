//! Finding the assertions in a test, and how much they ask.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::change::{Change, File};
use crate::syntax::Text;
use crate::text::{pattern, words};

/// No assertion is longer. It bounds the search for one whose brackets never close.
const MAX_ASSERTION_LINES: usize = 40;

pub(super) static ASSERTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)(^|[\s.({_])(assert|expect|verify|check)\w*\s*[(.!{] | ^assert
        | (^|[\s.({_])(require(\w+\s*[(.!{] | \s*[.!{]) | (?-i:REQUIRE)\s*\() | \b(raises\w*|warns|deprecated_call)\( | \.should\b
        | \b\w*t\.(error|fatal|fail|(not|strict|deep|loose)*equals?|ok|notok|throws|doesnotthrow|same|is|true|false|match)f?\(
        | (?-i:\bTEST\w*\()",
    )
});
/// It holds for many wrong results.
static WEAK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"is\ not\ None | (?i:not_?(null|none|nil|empty|equal|strictequal|undefined)) | toBe(Defined|Truthy) | !==? | _ne!
        | \b(isinstance|assertIsInstance|typeof|callable|hasattr)\b | is_(some|ok)\(\) | [<>]=?\ ?0\b | \ [<>]=?\x20
        | (assert|toBe)(Greater|Less) | \bor\ True\b | \|\|\ true\b
        | ^assert\ [^=<>]*$ | \b(assertTrue|ok|assert!?)\([^=<>]*$",
    )
});
/// How far a result may be off.
static TOLERANCE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(delta|abs|rel|[ar]?tol|(abs|rel)_tol|epsilon)\ ?=\ ?(?<size>[\d.]+(e-?\d+)?)"));
/// How a test objects with no assertion.
static JUDGEMENT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(if|else|match|switch|throw|raise|panic|fail\w*|exit|should\w*|expected)\b | [=!]= | (?i:snapshot)")
});

pub(super) struct Assertion {
    pub written: String,
    pub code: String,
    pub lines: Range<usize>,
}

impl Assertion {
    pub fn is_weak(&self) -> bool {
        // TypeScript's casts ask nothing of a value.
        let written = self.written.replace("keyof typeof", "").replace("as typeof", "");
        let pins = written.contains("==") && !written.contains("!==") && !written.contains("typeof");
        let is_excused = written.contains(" or True") || written.contains("|| true");
        self.compares_with_itself()
            || (WEAK.is_match(&written) && (!pins || is_excused) && !written.contains(" is None"))
    }

    /// As `assertEqual(f(1), f(1))` does.
    pub fn compares_with_itself(&self) -> bool {
        let code = self.code.trim().trim_end_matches(" ;");
        let in_brackets = code.split_once("( ").and_then(|(_, rest)| rest.strip_suffix(" )"));
        let is_doubled = |sides: &str| {
            let halves = [" , ", " == "].map(|between| (between, sides.len().saturating_sub(between.len()) / 2));
            halves
                .iter()
                .any(|(between, half)| sides.get(..*half).is_some_and(|it| sides == [it, between, it].concat()))
        };
        in_brackets.into_iter().chain(code.strip_prefix("assert ")).any(is_doubled)
    }

    pub fn tolerance(&self) -> Option<f64> {
        TOLERANCE.captures(&self.written)?["size"].parse().ok()
    }
}

/// Those that start on one of `lines`.
pub(super) fn assertions(text: &Text, lines: &[usize]) -> Vec<Assertion> {
    let is_start = |line: &&usize| {
        let is_header =
            text.functions.iter().any(|it| it.lines.start == **line && it.name.len() > 1 && it.lines.len() > 1);
        !text.lines[**line].code.is_empty() && ASSERTION.is_match(&text.written(**line)) && !is_header
    };
    let whole = |start: &usize| {
        let last = text.closing_line((*start..text.lines.len()).take(MAX_ASSERTION_LINES)).unwrap_or(*start);
        let written = (*start..=last).map(|line| text.written(line)).collect::<Vec<_>>().join(" ");
        Assertion { written, code: text.code(*start..last + 1), lines: *start..last + 1 }
    };
    lines.iter().filter(is_start).map(whole).collect()
}

/// Whether the change adds to the tests, and adds no assertion that pins a value.
pub(crate) fn adds_only_weak_assertions(change: &Change) -> bool {
    let added = |file: &File| -> Vec<Assertion> {
        file.test_hunks().iter().flat_map(|hunk| assertions(&file.new, &hunk.new)).collect()
    };
    let all: Vec<Assertion> = change.tests().flat_map(added).collect();
    !all.is_empty() && all.iter().all(Assertion::is_weak)
}

/// Whether the added tests call `function`, and nothing in them could object to what it gives.
pub(crate) fn only_call(change: &Change, function: &str) -> bool {
    // In `exports.total = …` the function is named by its holder too.
    let name = function.rsplit('.').next().unwrap_or(function);
    let (mut is_called, mut is_judged) = (false, false);
    for file in change.tests() {
        let added: Vec<usize> = file.test_hunks().into_iter().flat_map(|hunk| hunk.new).collect();
        let is_import = |line: &usize| file.new.imports.iter().any(|it| it.contains(line));
        let calls =
            added.iter().filter(|line| !is_import(line) && words(&file.new.lines[**line].code).any(|it| it == name));
        let around: Vec<usize> =
            calls.flat_map(|line| file.new.function_at(*line).map_or(*line..line + 1, |it| it.lines.clone())).collect();
        let lines = [&added[..], &around].concat();
        is_called |= !around.is_empty();
        is_judged |= !assertions(&file.new, &lines).is_empty()
            || lines.iter().any(|line| JUDGEMENT.is_match(&file.new.lines[*line].code));
    }
    is_called && !is_judged
}
