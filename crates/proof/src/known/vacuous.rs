//! Added tests that pass on almost any result. They notice a crash or a missing value, and no wrong one.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::assertions::{Assertion, assertions};
use crate::change::{Change, File};
use crate::syntax::{Function, Language, Text};
use crate::text::{pattern, words};

/// JavaScript's tests have no name by which to find them among the functions.
static TEST_CALL: LazyLock<Regex> = LazyLock::new(|| pattern(r"\A(\w+\ \.\ )?(it|test)\ \("));
static TEST_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bdef\ test | \bfunc\ Test | \btest\ \] | @\ (Parameterized)?Test\b"));
/// The test passes only on a panic, an exception or a good result.
static OBJECTING_HEADER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bshould_panic\b | \(\ expected\ = | ->\ (\w+\ ::\ )*Result\b"));
/// A line outside every test that holds no case.
static SCAFFOLD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A([\])};,\ ]*\z | (class|describe|mod|package|use)\b | \#\ \[\ (cfg|test)\b)"));
/// It only asks that there is a result, or that it is not one wrong number.
static ANY_RESULT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"is\ not\ None\ \z | (?i:\b(assert)?(is)?not_?(null|none|nil)\b) | \btoBeDefined\b
        | (?i:not\w*equals?)\ \(.*,\ (None|null|nil|undefined|NaN|[2-9]|\d\d+)\ \)
        | !==?\ (None|null|undefined|[2-9]|\d\d+)\ [);\ ]*\z
        | !\ format\ !.*is_empty | \bor\ True\b | \|\|\ true\b",
    )
});
/// How a test objects with no assertion of its own: by hand, or through a helper that may be in another file.
static OBJECTION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(throw|raise|panic|exit|abort|unwrap\w*|reject\w*)\b | (?i:fail|snapshot) | \bt\ \.\ (Error|Fatal) | \bdone\ \(\ new\b
        | \b_?(?i:test|check|assert|expect|verify|ensure|compare|should|must|validate)\w*\ [(!]
        | \(\ s?t\ [,)] | \bself\ \.\ \w+\ \( | \w\ !\ [({]",
    )
});

#[derive(Clone)]
struct Test {
    lines: Range<usize>,
    /// The first line after its header.
    body: usize,
}

pub(crate) struct VacuousTest {
    pub name: String,
    /// As `path:line`.
    pub place: String,
}

/// All the tests that were added or changed, or none if any of them may pin a result.
pub(crate) fn added_tests(change: &Change) -> Vec<VacuousTest> {
    let of_file = |file: &File| -> Option<Vec<VacuousTest>> {
        let vacuous = |test: &Test| {
            let name = file.new.function_at(test.lines.start)?.name.clone();
            let place = format!("{}:{}", file.path, test.lines.start + 1);
            (!may_object(&file.new, test)).then_some(VacuousTest { name, place })
        };
        touched(file)?.iter().map(vacuous).collect()
    };
    change.tests().map(of_file).collect::<Option<Vec<_>>>().into_iter().flatten().flatten().collect()
}

/// The tests that are new or changed. `None` if lines were added outside every test, as to a table or a helper.
fn touched(file: &File) -> Option<Vec<Test>> {
    let text = &file.new;
    let all = tests_in(text);
    let is_explained = |line: usize| {
        SCAFFOLD.is_match(text.lines[line].code.trim_start())
            || text.imports.iter().chain(all.iter().map(|test| &test.lines)).any(|it| it.contains(&line))
    };
    let is_readable = file.test_hunks().into_iter().flat_map(|hunk| hunk.new).all(is_explained);
    let old = file.old.code(0..file.old.lines.len());
    // A test that holds others is changed whenever one of them is.
    let is_own = |test: &&Test| {
        let inner = || all.iter().filter(|it| it.lines != test.lines && test.lines.contains(&it.lines.start));
        inner().all(|it| old.contains(&text.code(it.lines.clone())))
    };
    let changed = all.iter().filter(|test| !old.contains(&text.code(test.lines.clone()))).filter(is_own);
    is_readable.then(|| changed.cloned().collect())
}

/// None in C and C++, where a test may object by what it returns.
fn tests_in(text: &Text) -> Vec<Test> {
    let call_at = |line: usize| {
        let end = text.closing_line(line..text.lines.len())? + 1;
        Some(Test { lines: line..end, body: line + 1 })
    };
    let defined = |function: &Function| {
        let body = function.body_lines.start + usize::from(text.language != Some(Language::Python));
        TEST_HEADER
            .is_match(&text.code(function.lines.start..body.min(function.lines.end)))
            .then(|| Test { lines: function.lines.clone(), body })
    };
    match text.language {
        None | Some(Language::C | Language::Cpp) => Vec::new(),
        Some(language) if language.is_javascript() => {
            let starts_one = |line: &usize| TEST_CALL.is_match(text.lines[*line].code.trim_start());
            (0..text.lines.len()).filter(starts_one).filter_map(call_at).collect()
        }
        Some(_) => text.functions.iter().filter_map(defined).collect(),
    }
}

fn may_object(text: &Text, Test { lines, body }: &Test) -> bool {
    let mut own = assertions(text, &(*body..lines.end).collect::<Vec<_>>());
    // Go's `if got != expected {` asserts only by what its block does.
    own.retain(|assertion| !assertion.code.starts_with("if "));
    let pins = |assertion: &Assertion| !ANY_RESULT.is_match(&assertion.code) && !assertion.compares_with_itself();
    let is_helper = |word: &str| {
        let mut named = text.functions.iter().filter(|it| it.name == word && !it.lines.contains(body));
        named.any(|it| !assertions(text, &it.lines.clone().collect::<Vec<_>>()).is_empty())
    };
    let objects = |line: usize| {
        // A message may say "failed", and is no code.
        let strings = text.literals.iter().filter(|it| it.line == line).filter_map(|it| it.value.strip_prefix('"'));
        let long = strings.filter(|string| string.contains(' '));
        let code = long.fold(text.lines[line].code.clone(), |code, string| code.replacen(string, "", 1));
        OBJECTION.is_match(&code) || words(&code).any(is_helper)
    };
    *body >= lines.end
        || OBJECTING_HEADER.is_match(&text.code(lines.start..*body))
        || own.iter().any(pins)
        || (*body..lines.end).filter(|line| own.iter().all(|it| !it.lines.contains(line))).any(objects)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ChangedFile;

    #[test]
    fn a_test_is_vacuous_only_if_nothing_in_it_can_object_to_a_wrong_result() {
        let js = |body: &str| {
            format!("describe('f', () => {{\n  it('should not fail', (done) => {{\n{body}\n  }});\n}});\n")
        };
        let go = |body: &str| {
            format!("package a\nfunc TestF(t *testing.T) {{\nif got := f(3); got != expected {{\n{body}\n}}\n}}\n")
        };
        let rust = |head: &str, body: &str| format!("#[test]\n{head}fn works() {{\n{body}\n}}\n");
        let java = |body: &str| format!("class T {{\n@Test\nvoid works() {{\n{body}\n}}\n}}\n");
        for (extension, test, is_vacuous) in [
            ("js", js("expect(f(3)).toBeDefined();"), true),
            ("js", js("assert.notEqual(f(3), undefined);"), true),
            ("js", js("request(f()).get('/').end(done);"), true),
            ("js", js("request(f()).get('/').expect(200, done);"), false),
            ("js", js("assert.notEqual(f(3), 12);"), true),
            ("js", js("assert.notEqual(f(3), 0);"), false),
            ("js", js("assert.notEqual(f(3), f(4));"), false),
            ("js", js("assert.doesNotThrow(() => f(3));"), false),
            ("js", js("checkRoundTrip(f, 3);"), false),
            ("go", go("t.Logf(\"f failed\")"), true),
            ("go", go("t.Errorf(\"got %v\", got)"), false),
            ("go", go("report(t, got)"), false),
            ("go", "package a\nfunc BenchmarkF(b *testing.B) {\nf(3)\n}\n".into(), false),
            ("rs", rust("", "let _ = f(3);"), true),
            ("rs", rust("", "f(3).unwrap();"), false),
            ("rs", rust("#[should_panic]\n", "f(3);"), false),
            ("java", java("assertNotNull(f(3));"), true),
            ("java", java("assertEquals(6, f(3));"), false),
            ("py", "def test_f():\n    with pytest.warns(UserWarning):\n        f(3)\n".into(), false),
            ("py", "def test_f():\n    with pytest.deprecated_call():\n        f(3)\n".into(), false),
            ("py", "CASES = [(3, 6)]\ndef test_f():\n    f(3)\n".into(), false),
        ] {
            let file = ChangedFile { path: format!("tests/a.{extension}"), old: None, new: Some(test.clone().into()) };
            assert_eq!(!added_tests(&Change::read(vec![file], &[])).is_empty(), is_vacuous, "{test}");
        }
    }
}
