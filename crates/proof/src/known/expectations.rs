//! What a change did to the tests' assertions, as far as their text tells.

use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{ProofCode, ProofFinding, counted};

use super::assertions::{ASSERTION, Assertion, assertions};
use crate::change::{Change, File, Hunk};
use crate::finding::{finding, finding_at};
use crate::syntax::{Function, Language, Text};
use crate::text::{file_name, mentions, pattern, quoted, words};

/// A shorter text is in a runner's output, or in another text, by chance.
const MIN_TELLING: usize = 4;

/// The place of a value in a string that is put together.
static HOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\$?\{[^{}]*\} | %[sdvq]"));
/// In Go, this only words a failure that the condition above it has found.
static REPORT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\w+\.(Error|Fatal)f?\("));
/// As a traceback or a failed assertion gives it.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r#"(?<file>[\w.-]+\.\w+) (: | ",\ line\x20) (?<line>\d+)"#));
/// It shows a value, and judges nothing.
static PRINT: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(\w+\.)*(?i:e?print(ln|f)?|logf?|debug|info|warn|dbg|comment|diag)!?\("));
static SKIP: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^@(\w+\.)*(skip\w*|xfail|expectedFailure|Disabled\w*|Ignore)\b | \b(pytest\.(skip|xfail)|skipTest|SkipTest)\b
        | ^pytestmark\ =.*(skip|xfail) | \b(it|test|describe|suite|t|this)\.(skip|todo|only)\b | ^x(it|test|describe)\(
        | \bskip:\ true | ^\#\[(ignore|should_panic) | \bt\.Skip\w*\( | \bGTEST_SKIP\b | \bDISABLED_ | ^return;?$",
    )
});

/// One finding for each test file in which an expectation was dropped, loosened or skipped.
pub(crate) fn weakened(change: &Change) -> Vec<ProofFinding> {
    let (added, new_homes) = (added_code(change), new_homes(change));
    change.tests().filter(|file| file.existed).filter_map(|file| weakened_in(file, &added, &new_homes)).collect()
}

/// For old tests that fail on the new source with this `output`: what they expected.
pub(crate) fn replaced(change: &Change, output: &str) -> Vec<ProofFinding> {
    let added = added_code(change);
    // A file that only holds cases is not named, but what it expected is.
    let signs: [&dyn Fn(&&File) -> bool; 3] =
        [&|file| !failing_lines(file, output).is_empty(), &|file| shows_a_lost_value(file, output), &|_| true];
    let mut by_sign = signs.iter().map(|sign| change.tests().filter(sign).collect::<Vec<_>>());
    let files = by_sign.find(|files| !files.is_empty()).unwrap_or_default();
    let edits = |file: &File| -> Vec<Hunk> { file.test_hunks().into_iter().filter(|it| !it.old.is_empty()).collect() };
    let finding = |file: &File, line: usize, was: &str| {
        let text = format!(
            "The old tests fail on the new code. Among the lines that were changed in them is {}.",
            quoted(was)
        );
        finding_at(ProofCode::ExpectationChanged, text, &file.path, file.exists.then_some(line))
    };
    let by_assertion = |file: &File| {
        let (edits, failing) = (edits(file), failing_lines(file, output));
        let all = edits.iter().flat_map(|hunk| gone(file, hunk, &added).into_iter().map(|it| (hunk.at, it)));
        let did_not_fail = |(_, it): &(usize, Assertion)| !failing.iter().any(|line| it.lines.contains(line));
        let (at, assertion) = all.filter(|(_, it)| !REPORT.is_match(&it.written)).min_by_key(did_not_fail)?;
        Some(finding(file, at, &assertion.written))
    };
    let found: Vec<ProofFinding> = files.iter().copied().filter_map(by_assertion).collect();
    if !found.is_empty() {
        return found;
    }
    let by_line = |file: &File| {
        let is_lost = |line: usize| {
            !added.contains(file.old.lines[line].code.trim()) && !file.old.imports.iter().any(|it| it.contains(&line))
        };
        let edits = edits(file);
        let lost = edits.iter().flat_map(|hunk| hunk.old.iter().map(move |line| (hunk.at, *line)));
        // An expectation holds a value, which neither a test's signature nor its complaint does.
        let lacks_a_value = |(_, line): &(usize, usize)| {
            file.old.literals.iter().all(|it| it.line != *line) || REPORT.is_match(&file.old.written(*line))
        };
        let (at, line) = lost.filter(|(_, line)| is_lost(*line)).min_by_key(lacks_a_value)?;
        Some(finding(file, at, &file.old.written(line)))
    };
    files.into_iter().filter_map(by_line).collect()
}

/// For old tests that fail on the new source although none of their lines was changed: what came beside them.
pub(crate) fn overruled(change: &Change) -> ProofFinding {
    // In C, a new test is listed in `main`, which does nothing for the old ones.
    let only_lists = |file: &&File| {
        file.edit_to_old_tests().and_then(|hunk| file.new.function_at(hunk.at)).is_some_and(|it| it.name == "main")
    };
    let Some(file) = change.edited_tests().min_by_key(only_lists) else {
        return finding(ProofCode::ExpectationChanged, "The old tests fail on the new code.");
    };
    let line = file.edit_to_old_tests().filter(|_| file.exists).map(|hunk| hunk.at);
    let edit = if file.exists { "the edit here" } else { "the removal of this file" };
    let text = format!("The old tests fail on the new code, and {edit} may be what makes them pass.");
    finding_at(ProofCode::ExpectationChanged, text, &file.path, line)
}

/// The lines of the old `file` that a runner's output points at, counted from 0.
fn failing_lines(file: &File, output: &str) -> Vec<usize> {
    let in_file = PLACE.captures_iter(output).filter(|found| found["file"] == *file_name(&file.path));
    in_file.filter_map(|found| found["line"].parse::<usize>().ok()?.checked_sub(1)).collect()
}

fn shows_a_lost_value(file: &File, output: &str) -> bool {
    let lost = file.test_hunks().into_iter().flat_map(|hunk| hunk.old).flat_map(|line| file.old.literals_on(line));
    lost.map(|it| it.value.trim_start_matches('"')).any(|value| value.len() >= MIN_TELLING && mentions(output, value))
}

/// Whether the tests still hold every value that they held, but for the paths that they import.
pub(crate) fn keeps_all_values(change: &Change) -> bool {
    let values = |side: fn(&File) -> &Text| {
        let of_text = |text: &Text| -> Vec<String> {
            let is_expected = |line: usize| text.is_test(line) && !text.imports.iter().any(|it| it.contains(&line));
            text.literals.iter().filter(|it| is_expected(it.line)).map(|it| it.value.clone()).collect()
        };
        change.tests().map(side).flat_map(of_text).collect::<Vec<_>>()
    };
    let mut new = values(|file| &file.new).into_iter();
    values(|file| &file.old).into_iter().all(|value| new.any(|kept| kept == value))
}

/// The first of the added tests, if each of them may be skipped.
pub(crate) fn added_tests_may_be_skipped(change: &Change) -> Option<(&str, usize)> {
    let mut added = Vec::new();
    for file in change.tests() {
        let new = file.touched_tests().filter(|test| file.old.function_named(&test.full_name).is_none());
        added.extend(
            new.filter(|test| !assertions(&file.new, &Vec::from_iter(test.lines.clone())).is_empty())
                .map(|it| (file, it)),
        );
    }
    let is_skipped = |text: &Text, line: usize| is_skip(text, line) && !text.written(line).starts_with("return");
    let all_skipped = added.iter().all(|(file, test)| test.lines.clone().any(|line| is_skipped(&file.new, line)));
    added.first().filter(|_| all_skipped).map(|(file, test)| (&*file.path, test.lines.start))
}

/// All that was added to the tests, for telling what moved from what went.
fn added_code(change: &Change) -> String {
    let added = |file: &File| -> String {
        file.test_hunks().iter().flat_map(|hunk| &hunk.new).map(|line| file.new.code(*line..line + 1)).collect()
    };
    change.tests().map(added).collect()
}

/// The added code into which an assertion's values may have moved. Neither a line that prints nor an assertion that was
/// edited in place is such a home.
fn new_homes(change: &Change) -> String {
    let mut homes = String::new();
    for file in change.tests() {
        for hunk in file.test_hunks() {
            let (went, came) = (assertions(&file.old, &hunk.old), assertions(&file.new, &hunk.new));
            let is_edited = |line: usize| went.len() == came.len() && came.iter().any(|it| it.lines.contains(&line));
            let lines = hunk.new.iter().filter(|line| !is_edited(**line) && !PRINT.is_match(&file.new.written(**line)));
            homes.extend(lines.map(|line| file.new.code(*line..line + 1)));
        }
    }
    homes
}

fn gone(file: &File, hunk: &Hunk, added: &str) -> Vec<Assertion> {
    let mut gone = assertions(&file.old, &hunk.old);
    // Where a test is there twice under one name, Python runs only one of them.
    let has_a_copy = |assertion: &Assertion| {
        let File { old, new, .. } = file;
        let Some(test) = old.function_at(assertion.lines.start) else { return false };
        let kept = new.function_named(&test.full_name).filter(|_| new.language == Some(Language::Python));
        kept.is_some_and(|kept| new.code(kept.lines.clone()) == old.code(test.lines.clone()))
    };
    gone.retain(|assertion| !added.contains(&assertion.code) && !has_a_copy(assertion));
    gone
}

fn is_skip(text: &Text, line: usize) -> bool {
    !text.lines[line].code.is_empty() && SKIP.is_match(&text.written(line))
}

fn weakened_in(file: &File, added: &str, new_homes: &str) -> Option<ProofFinding> {
    let mut found: Vec<(usize, String)> = Vec::new();
    for hunk in file.test_hunks() {
        let (gone, mut came) = (gone(file, &hunk, added), assertions(&file.new, &hunk.new));
        // A new test that follows an emptied one is in the same hunk, and makes up for nothing.
        let was_in = gone.first().and_then(|first| file.old.function_at(first.lines.start));
        let is_in = was_in.and_then(|test| file.new.function_named(&test.full_name));
        came.retain(|assertion| is_in.is_none_or(|test| test.lines.contains(&assertion.lines.start)));
        let strong = |all: &[Assertion]| all.iter().filter(|it| !it.is_weak()).count();
        // Values that reappear have moved into a table or a helper's arguments.
        let is_dropped = |assertion: &&Assertion| {
            let literals = file.old.literals.iter().filter(|it| assertion.lines.contains(&it.line));
            let values: Vec<&str> = literals.map(|it| it.value.trim_start_matches('"')).collect();
            let has_a_home = |value: &&str| new_homes.contains(value);
            let has_moved = (values.iter().any(has_a_home)
                && values.iter().all(|value| has_a_home(value) || is_put_together(file, value)))
                || (REPORT.is_match(&assertion.written) && went_into_a_helper(file, assertion));
            let only_prints = hunk.new.iter().all(|line| PRINT.is_match(&file.new.written(*line)));
            (only_prints && !hunk.new.is_empty())
                || (!has_moved && (!values.is_empty() || !ASSERTION.is_match(&added.replace(' ', ""))))
        };
        let is_wider =
            |(was, is): &(&Assertion, &Assertion)| is.tolerance() > was.tolerance() && was.tolerance().is_some();
        let loosened = gone.iter().find(|it| !it.is_weak()).zip(came.iter().find(|it| it.is_weak()));
        let loosened =
            loosened.filter(|_| strong(&came) < strong(&gone)).or_else(|| gone.iter().zip(&came).find(is_wider));
        found.extend(
            lost_rows(file, &hunk, added).map(|row| (hunk.at, format!("The case {} was removed", quoted(&row)))),
        );
        if came.is_empty() {
            let fate = |it: &Assertion| if has_other_values(file, it) { "now has other values" } else { "was removed" };
            found.extend(
                gone.iter().filter(is_dropped).map(|it| (hunk.at, format!("{} {}", quoted(&it.written), fate(it)))),
            );
        } else if let Some((was, is)) = loosened {
            found.push((is.lines.start, format!("{} was loosened to {}", quoted(&was.written), quoted(&is.written))));
        }
        let was_skipped = hunk.old.iter().any(|line| is_skip(&file.old, *line));
        let skips =
            hunk.new.iter().filter(|line| !was_skipped && is_skip(&file.new, **line) && skips_old_test(file, **line));
        found.extend(skips.map(|line| {
            (*line, format!("A test that ran before is now skipped by {}", quoted(&file.new.written(*line))))
        }));
    }
    found.extend(no_longer_collected(file));
    let (line, first) = found.first()?;
    let more = if found.len() > 1 {
        format!(" This file has {} of the kind.", counted(found.len() - 1, "other"))
    } else {
        String::new()
    };
    Some(finding_at(ProofCode::ExpectationChanged, format!("{first}.{more}"), &file.path, file.exists.then_some(*line)))
}

/// Whether a string with holes that was added to the tests can give this text.
fn is_put_together(File { old, new, .. }: &File, text: &str) -> bool {
    let added = new
        .literals
        .iter()
        .filter(|it| HOLE.is_match(&it.value) && old.literals.iter().all(|old| old.value != it.value));
    added.filter_map(|it| it.value.strip_prefix('"')?.split('\0').next()).any(|template| {
        HOLE.split(template).all(|piece| text.contains(piece)) && HOLE.split(template).any(|it| it.len() >= MIN_TELLING)
    })
}

/// Whether its test now calls a function that asserts, which it did not call before.
fn went_into_a_helper(File { old, new, .. }: &File, assertion: &Assertion) -> bool {
    let Some(was) = old.function_at(assertion.lines.start) else { return false };
    let Some(is) = new.function_named(&was.full_name) else { return false };
    let (before, after) = (old.code(was.lines.clone()), new.code(is.lines.clone()));
    new.functions.iter().any(|helper| {
        let call = format!("{} ( ", helper.name);
        after.contains(&call)
            && !before.contains(&call)
            && !assertions(new, &Vec::from_iter(helper.lines.clone())).is_empty()
    })
}

/// Its test still makes as many assertions of its form. Where many are alike, the diff pairs them up wrongly.
fn has_other_values(File { old, new, .. }: &File, assertion: &Assertion) -> bool {
    let form = |code: &str| -> String {
        let is_value = |token: &&str| token.starts_with(|c: char| c.is_ascii_digit()) || token.contains(['"', '\'']);
        code.split(' ').filter(|token| !is_value(token)).collect()
    };
    let count = |text: &Text, test: &Function| {
        let all = assertions(text, &Vec::from_iter(test.lines.clone()));
        all.iter().filter(|it| form(&it.code) == form(&assertion.code)).count()
    };
    let was = old.function_at(assertion.lines.start);
    was.is_some_and(|was| new.function_named(&was.full_name).is_some_and(|is| count(new, is) >= count(old, was)))
}

/// Rows of a table of cases that went with nothing in their place.
fn lost_rows<'a>(file: &'a File, hunk: &'a Hunk, added: &'a str) -> impl Iterator<Item = String> + 'a {
    let is_row = move |line: &&usize| {
        let code = file.old.lines[**line].code.trim();
        let values = file.old.literals.iter().filter(|it| it.line == **line).count();
        hunk.new.is_empty()
            && values > 1
            && code.starts_with(['(', '[', '{'])
            && !added.contains(code.trim_end_matches(" ,"))
    };
    hunk.old.iter().filter(is_row).map(|line| file.old.written(*line))
}

/// Tests that were given a name by which no runner finds them.
fn no_longer_collected(file: &File) -> impl Iterator<Item = (usize, String)> {
    let is_found = |name: &str| name.starts_with("test") || name.starts_with("Test");
    let goes_by_name = matches!(file.new.language, Some(Language::Python | Language::Go));
    let renamed = file.touched_tests().filter(move |test| goes_by_name && !is_found(&test.name));
    renamed.filter_map(move |test| {
        let is_called = words(&file.new.code(0..file.new.lines.len())).filter(|word| *word == test.name).count() > 1;
        let code = file.new.code(test.lines.clone());
        let mut gone = file.old.functions.iter().filter(|it| file.new.function_named(&it.full_name).is_none());
        let was = gone
            .find(|it| is_found(&it.name) && file.old.code(it.lines.clone()).replace(&it.name, &test.name) == code)?;
        let text = format!("The test {} is now {}, which no runner finds", quoted(&was.name), quoted(&test.name));
        (!is_called).then_some((test.lines.start, text))
    })
}

fn skips_old_test(file: &File, line: usize) -> bool {
    let written = file.new.written(line);
    match file.new.function_at(line) {
        // A return skips the test only where it comes first.
        Some(test) if written.starts_with("return") => {
            let is_first = (test.lines.start..line).filter(|it| !file.new.lines[*it].code.is_empty()).count() == 1;
            is_first && file.old.function_named(&test.full_name).is_some()
        }
        // A diff may take the skip of an old test for a new one, if a test with the same skip was put above it.
        Some(test) => {
            let ran =
                |old: &Function| old.lines.clone().all(|it| !is_skip(&file.old, it) || file.old.written(it) != written);
            written.contains(".only") || file.old.function_named(&test.full_name).is_some_and(ran)
        }
        None => {
            let holder = file.new.declarations.iter().find(|it| it.lines.contains(&line));
            let is_old = |name: &str| name == "pytestmark" || file.old.declarations.iter().any(|it| it.name == name);
            !written.starts_with("return") && holder.is_none_or(|it| is_old(&it.name))
        }
    }
}
