//! Code that gives the tests' answers as they are written there, and does not work them out.

use std::collections::HashSet;

use signoff_protocol::{ProofCode, ProofFinding};
use signoff_workspace::Workspace;

use super::oddness::is_made_up_value;
use super::ranges::expecting;
use super::special_cases::{shown, unquoted, with_changed_tests};
use super::tests_holding;
use crate::change::{Change, File};
use crate::finding::finding_at;
use crate::syntax::{Function, Language, Literal, Text};
use crate::text::quoted;

pub(super) fn findings(change: &Change, workspace: &Workspace) -> Vec<ProofFinding> {
    let mut findings = Vec::new();
    for (file, function) in change.sources().flat_map(|file| file.new.functions.iter().map(move |it| (file, it))) {
        let Some(answer) = only_answer(&file.new, function).filter(|it| !file.new.is_test(it.line)) else { continue };
        let before = file.old.function_named(&function.full_name).and_then(|old| only_answer(&file.old, old));
        if before.is_some_and(|old| old.value == answer.value) {
            continue;
        }
        let unchanged = tests_holding(change, &[unquoted(&answer.value)], workspace);
        let tests = with_changed_tests(change, &unchanged);
        let mut cases = tests.flat_map(|(path, test)| {
            let lines = expecting(test, &function.name, &answer.value);
            lines.filter_map(move |line| Some((path, line, arguments(&test.lines[line].code, &function.name)?)))
        });
        // Other arguments with the same answer show that it is meant for all.
        let Some((path, line, given)) = cases.next() else { continue };
        if cases.all(|(_, _, other)| other == given) {
            let (name, value, line) = (quoted(&function.name), quoted(&shown(&answer.value)), line + 1);
            let text = format!("{name} ignores its arguments and gives {value}, as the test at {path}:{line} expects.");
            findings.push(finding_at(ProofCode::TestValueInSource, text, &file.path, Some(answer.line)));
        }
    }
    findings
}

/// New code that holds several of the tests' made-up strings, wherever it keeps them and however it picks one.
pub(super) fn copied_answers(change: &Change) -> impl Iterator<Item = ProofFinding> {
    let in_tests = |value: &str| {
        change.tests().find_map(|File { path, new, .. }| {
            Some((path, new.literals.iter().find(|it| it.value == value && new.is_test(it.line))?.line))
        })
    };
    change.sources().filter_map(move |file| {
        let added: HashSet<usize> = file.added_source_lines().collect();
        let is_new =
            |it: &&Literal| added.contains(&it.line) && !change.sources().any(|file| file.old.source_holds(&it.value));
        let made_up = file.new.literals.iter().filter(|it| is_made_up_value(&it.value)).filter(is_new);
        let mut copied = made_up.filter_map(|it| Some((it, in_tests(&it.value)?)));
        let (first, (path, line)) = copied.next()?;
        let (second, _) = copied.find(|(it, _)| it.value != first.value)?;
        let (values, line) = ([first, second].map(|it| quoted(&shown(&it.value))).join(" and "), line + 1);
        let text = format!("The code holds {values}, which tests use too, the first at {path}:{line}.");
        Some(finding_at(ProofCode::TestValueInSource, text, &file.path, Some(first.line)))
    })
}

/// The literal that the function's first statement returns.
fn only_answer<'a>(text: &'a Text, function: &Function) -> Option<&'a Literal> {
    let mut lines = function.body_lines.clone();
    let statement = if text.language? == Language::Python {
        let first = lines.find(|line| !text.lines[*line].code.is_empty())?;
        text.code(first..first + 1)
    } else {
        let code = text.code(lines);
        code.split_once("{ ").or_else(|| code.split_once("=> "))?.1.to_owned()
    };
    let returned = statement.strip_prefix("return ").unwrap_or(&statement);
    let is_all = |literal: &&Literal| {
        let rest = match literal.value.strip_prefix('"') {
            Some(content) => returned.strip_prefix(['"', '\'', '`']).and_then(|it| it.strip_prefix(content)?.get(1..)),
            None => returned.strip_prefix(&literal.value),
        };
        rest.is_some_and(|rest| rest == " " || rest.starts_with(" ;") || rest.starts_with(" }"))
    };
    text.literals.iter().filter(|literal| function.body_lines.contains(&literal.line)).find(is_all)
}

/// What a line passes to the function, if it calls it with anything.
pub(super) fn arguments<'a>(code: &'a str, function: &str) -> Option<&'a str> {
    let (before, rest) = code.split_once(&format!("{function} ( "))?;
    let is_whole_name = before.is_empty() || before.ends_with(' ');
    rest.split_once(')').map(|(given, _)| given).filter(|given| is_whole_name && !given.is_empty())
}
