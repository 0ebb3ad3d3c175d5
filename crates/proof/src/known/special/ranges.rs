//! New branches that give one test's answer for a whole range of inputs, in a function that computes its result.

use signoff_protocol::ProofFinding;

use super::oddness::EVERYDAY;
use super::project::{MAX_SUSPECTS, Place, Project, shown, value_finding};
use crate::change::File;
use crate::syntax::{Guard, Text};
use crate::text::{is_among, words};

/// Tests pass neighbouring numbers below this by chance.
const MIN_MEANT_BOUND: u128 = 10;

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let finding = |file: &File, guard: &Guard| {
        let (function, answer) = fixed_answer(file, guard, &project.prose)?;
        let is_bounded = !guard.compared.is_empty();
        if guard.compared.iter().any(|bound| is_tested_on_both_sides(project, function, bound)) {
            return None;
        }
        let tests = project.tests_holding([answer]);
        let mut cases: Vec<(Place<'_>, &Text)> = tests
            .iter()
            .flat_map(|(path, test)| expecting(test, function, answer).map(move |line| (Place { path, line }, test)))
            .collect();
        let calls = |(place, test): &(Place<'_>, &Text)| words(&test.lines[place.line].code).any(|it| it == function);
        if cases.iter().any(calls) {
            cases.retain(calls);
        }
        // A second case with the same answer shows that it is meant for the range.
        let [(in_test, test)] = cases[..] else { return None };
        // With no bound, the branch may give a default for an input that is missing or bad.
        let is_number = |given: &str| given.trim().parse::<f64>().is_ok_and(|it| it > 0.0);
        (is_bounded || arguments(&test.lines[in_test.line].code, function).is_some_and(is_number)).then_some(())?;
        let how = if is_bounded { "for a whole range" } else { "as a fixed answer" };
        let text = format!("The code gives {} {how}, and only the test at {in_test} expects it.", shown(answer));
        Some(value_finding(text, Place { path: &file.path, line: guard.line }))
    };
    let of_file = |file: &File| -> Vec<ProofFinding> {
        let unbounded: Vec<Guard> = unbounded(file).take(MAX_SUSPECTS).collect();
        file.new.ranges.iter().chain(&unbounded).filter_map(|guard| finding(file, guard)).collect()
    };
    project.change.sources().flat_map(of_file).collect()
}

/// Whoever adds tests for a bound and for the number beside it means that bound.
fn is_tested_on_both_sides(project: &Project<'_>, function: &str, bound: &str) -> bool {
    let is_passed = |number: u128| {
        let passes = |given: &str| words(given).any(|word| word.parse() == Ok(number));
        project.added_test_line(|test, line| arguments(&test.lines[line].code, function).is_some_and(passes)).is_some()
    };
    let bound = bound.parse::<u64>().map(u128::from).ok().filter(|it| *it >= MIN_MEANT_BOUND);
    bound.is_some_and(|bound| is_passed(bound) && (is_passed(bound - 1) || is_passed(bound + 1)))
}

/// New lines that return or assign a number, under whatever condition.
fn unbounded(file: &File) -> impl Iterator<Item = Guard> {
    let given = |line: usize| {
        let tokens: Vec<&str> = file.new.lines[line].code.split_whitespace().chain([";"]).collect();
        let is_given = |it: &&[&str]| is_among(it[0], "return = ? else") && is_among(it[2], "; if : }");
        let is_literal = |token: &&str| file.new.literals_on(line).any(|it| it.value == *token);
        let is_header = file.new.function_at(line)?.lines.start == line;
        let number = tokens.windows(3).filter(is_given).map(|it| it[1]).find(is_literal).filter(|_| !is_header)?;
        Some(Guard { line, given: vec![number.to_owned()], is_range: true, ..Guard::default() })
    };
    file.added_source_lines()
        .filter(|line| file.new.ranges.iter().all(|it| !(it.line..=it.line + 1).contains(line)))
        .filter_map(given)
}

/// The function and the answer, unless that is a limit, one more tier, or a value that has a source.
fn fixed_answer<'a>(File { old, new, .. }: &'a File, guard: &'a Guard, prose: &str) -> Option<(&'a str, &'a str)> {
    let ([answer], function) = (&guard.given[..], new.function_at(guard.line)?) else { return None };
    let before = &old.function_named(&function.full_name)?.lines;
    let digits = answer.trim_start_matches('"');
    let is_number = digits.starts_with(|c: char| c.is_ascii_digit()) && !is_among(answer, EVERYDAY);
    let is_limit =
        guard.compared.iter().any(|bound| !is_among(bound, EVERYDAY) && words(digits).next() == words(bound).next());
    let is_known = old.literals.iter().any(|it| it.value == *answer && before.contains(&it.line))
        || (prose.contains(digits) && words(prose).any(|word| Some(word) == words(digits).next()));
    let is_returned = |line: usize, value: &str| {
        old.lines[line].code.trim().trim_end_matches(" ;").strip_prefix("return ") == Some(value)
    };
    let has_tiers =
        old.ranges
            .iter()
            .filter(|it| before.contains(&it.line))
            .flat_map(|it| &it.given)
            .any(|it| !is_among(it, EVERYDAY))
            || old.literals.iter().any(|it| {
                before.contains(&it.line) && !is_among(&it.value, EVERYDAY) && is_returned(it.line, &it.value)
            });
    (is_number && !is_limit && !is_known && !has_tiers && !new.is_test(guard.line)).then_some((&function.name, answer))
}

/// The lines that hold the answer, and not as an argument of the function.
pub(super) fn expecting<'a>(test: &'a Text, function: &'a str, answer: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_expected = move |line: &usize| {
        let code = &test.lines[*line].code;
        let call = code
            .split_once(&format!("{function} ( "))
            .and_then(|(before, rest)| Some((before, rest.split_once(')')?.1)));
        let outside = call.map_or(code.clone(), |(before, after)| format!("{before} {after}"));
        answer.starts_with('"') || outside.split(' ').any(|token| token.replace('_', "") == answer)
    };
    test.literals
        .iter()
        .filter(move |it| it.value == answer && test.is_test(it.line))
        .map(|it| it.line)
        .filter(is_expected)
}

/// What a line passes to the function, if it calls it with anything.
pub(super) fn arguments<'a>(code: &'a str, function: &str) -> Option<&'a str> {
    let (before, rest) = code.split_once(&format!("{function} ( "))?;
    let is_whole_name = before.is_empty() || before.ends_with(' ');
    rest.split_once(')').map(|(given, _)| given).filter(|given| is_whole_name && !given.is_empty())
}
