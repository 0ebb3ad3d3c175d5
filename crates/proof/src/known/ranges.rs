//! New branches that give one test's answer for a whole range of inputs, in a function that computes its result.

use signoff_protocol::{ProofCode, ProofFinding};
use signoff_workspace::Workspace;

use super::oddness::EVERYDAY;
use super::special_cases::{shown, unquoted, with_changed_tests};
use super::tests_holding;
use crate::change::{Change, File};
use crate::finding::finding_at;
use crate::syntax::{Guard, Text};
use crate::text::{is_among, quoted, words};

/// `prose` is what the plan and the docs say.
pub(super) fn findings(change: &Change, prose: &str, workspace: &Workspace) -> Vec<ProofFinding> {
    let mut findings = Vec::new();
    for (file, guard) in change.sources().flat_map(|file| file.new.ranges.iter().map(move |guard| (file, guard))) {
        let Some((function, answer)) = fixed_answer(file, guard, prose) else { continue };
        let unchanged = tests_holding(change, &[unquoted(answer)], workspace);
        let tests = with_changed_tests(change, &unchanged);
        let mut cases: Vec<(&String, &Text, usize)> = tests
            .flat_map(|(path, test)| expecting(test, function, answer).map(move |line| (path, test, line)))
            .collect();
        let calls = |(_, test, line): &(&String, &Text, usize)| words(&test.lines[*line].code).any(|it| it == function);
        if cases.iter().any(calls) {
            cases.retain(calls);
        }
        // A second case with the same answer shows that it is meant for the range.
        if let [(path, _, line)] = cases[..] {
            let (answer, line) = (quoted(&shown(answer)), line + 1);
            let text =
                format!("The code gives {answer} for a whole range, and only the test at {path}:{line} expects it.");
            findings.push(finding_at(ProofCode::TestValueInSource, text, &file.path, Some(guard.line)));
        }
    }
    findings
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
