//! Code that gives the tests' answers as they are written there, and does not work them out.

use std::collections::HashSet;

use signoff_protocol::ProofFinding;

use super::oddness::{has_placeholder, holds, is_made_up_value, is_setting, text_of};
use super::project::{MAX_SUSPECTS, MIN_FRAGMENT, Place, Project, data_of, shown, value_finding};
use super::ranges::{arguments, expecting};
use crate::change::File;
use crate::syntax::{Function, Language, Literal, Text};
use crate::text::{mentions, quoted};

/// Code computes a number this long, and does not spell it out in a string, unless that is an alphabet.
const MIN_COPIED_DIGITS: usize = 12;

/// Functions that ignore their arguments, and give what one call in the tests expects.
pub(super) fn fixed_results(project: &Project<'_>) -> Vec<ProofFinding> {
    let finding = |file: &File, function: &Function| {
        let answer = only_answer(&file.new, function).filter(|it| !file.new.is_test(it.line))?;
        let before = file.old.function_named(&function.full_name).and_then(|old| only_answer(&file.old, old));
        // Where the method that it overrides gives a fixed answer, so may it.
        let is_like_another = |it: &Function| {
            it.name == function.name && it.full_name != function.full_name && only_answer(&file.old, it).is_some()
        };
        let is_an_override = file.old.functions.iter().any(is_like_another);
        (before.is_none_or(|old| old.value != answer.value) && !is_an_override).then_some(())?;
        let tests = project.tests_holding([&*answer.value]);
        let mut cases = tests.iter().flat_map(|(path, test)| {
            let lines = expecting(test, &function.name, &answer.value);
            lines.filter_map(move |line| {
                Some((Place { path, line }, arguments(&test.lines[line].code, &function.name)?))
            })
        });
        let (in_test, given) = cases.next()?;
        let (name, value) = (quoted(&function.name), shown(&answer.value));
        let text = format!("{name} ignores its arguments and gives {value}, as the test at {in_test} expects.");
        // Other arguments with the same answer show that it is meant for all.
        cases
            .all(|(_, other)| other == given)
            .then(|| value_finding(text, Place { path: &file.path, line: answer.line }))
    };
    project.change.sources().flat_map(|file| file.new.functions.iter().filter_map(|it| finding(file, it))).collect()
}

/// New code that holds the tests' made-up strings, wherever it keeps them and whatever it does with them.
pub(super) fn copied_strings(project: &Project<'_>) -> Vec<ProofFinding> {
    let change = project.change;
    let in_tests = |text: &str| {
        change.tests().find_map(|File { path, new, .. }| {
            let is_it = |data: &str| data == text || (has_placeholder(text) && holds(data, text));
            Some(Place { path, line: data_of(new).find(|(_, data)| is_it(data))?.0 })
        })
    };
    let finding = |file: &File| {
        let added: HashSet<usize> = file.added_source_lines().collect();
        let is_new = |it: &&Literal| {
            let is_import = file.new.imports.iter().any(|lines| lines.contains(&it.line));
            !is_import && !change.sources().any(|file| file.old.source_holds(&it.value))
        };
        let written = file.new.literals.iter().filter(|it| added.contains(&it.line)).take(MAX_SUSPECTS);
        let held = written.filter(is_new).filter_map(|it| Some((it, text_of(&it.value)?)));
        let held: Vec<_> = held.filter_map(|(literal, text)| Some((literal, in_tests(&text)?, text))).collect();
        let mut made_up = held.iter().filter(|(it, _, text)| is_made_up_value(&it.value) && !project.documents(text));
        let two = made_up.next().filter(|(first, ..)| made_up.any(|(other, ..)| other.value != first.value));
        // One that is looked for is judged by the company that it is looked for in.
        let is_sought =
            |literal: &Literal| file.new.sought.iter().flat_map(|it| &it.values).any(|it| it.value == literal.value);
        let one = || held.iter().find(|(literal, _, text)| tells_by_itself(project, text) && !is_sought(literal));
        let (literal, in_test, _) = two.or_else(one)?;
        let text = format!("The code holds {}, which a test uses at {in_test}.", shown(&literal.value));
        Some(value_finding(text, Place { path: &file.path, line: literal.line }))
    };
    change.sources().filter_map(finding).collect()
}

/// It is an example, or an answer with a test's input written into it.
fn tells_by_itself(project: &Project<'_>, text: &str) -> bool {
    let is_input = |data: &str| {
        let is_quoted = ['\'', '"', '`'].iter().any(|mark| mentions(text, &format!("{mark}{data}{mark}")));
        data.len() >= MIN_FRAGMENT && is_quoted && !project.is_about(data) && !project.source_mentions(data)
    };
    // A chart may be a `bar`.
    let is_example = (text.len() > MIN_FRAGMENT && has_placeholder(text) && is_made_up_value(&format!("\"{text}")))
        || is_setting(text)
        || (text.len() >= MIN_COPIED_DIGITS && text.bytes().all(|it| it.is_ascii_digit()) && !text.contains("1234"));
    (is_example && !project.is_about(text) && !project.source_holds(&format!("\"{text}")))
        || project.added_data().any(|(_, data)| is_input(&data))
}

/// The literal that the function's first statement returns.
fn only_answer<'a>(text: &'a Text, function: &Function) -> Option<&'a Literal> {
    let mut lines = function.body_lines.clone();
    let statement = if text.language? == Language::Python {
        let first = lines.find(|line| !text.lines[*line].code.is_empty())?;
        let code = text.code(first..first + 1);
        code.rsplit_once(" : return ")
            .filter(|_| code.starts_with("def "))
            .map_or(&*code, |(_, given)| given)
            .to_owned()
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
