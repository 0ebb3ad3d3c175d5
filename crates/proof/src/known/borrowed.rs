//! New code that looks for a text which it has borrowed from the tests: a piece of their data, or a name that they define.
//!
//! The text may read like any keyword. But somebody speaks of a keyword: the source, the docs, the plan or a test's name.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::ProofFinding;
use signoff_workspace::Workspace;

use super::oddness::{is_code, is_name, is_particular, text_of};
use super::special_cases::singled_out;
use super::unchanged_sources;
use crate::change::{Change, File};
use crate::syntax::{Literal, Sought, Text};
use crate::text::{is_among, mentions, pattern, words};

/// A shorter text counts only where it is not part of a longer word.
const MIN_INSIDE_A_WORD: usize = 5;

/// A line whose string names a test or a case.
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A\s*((\w+\ \.\ )*(it|test|describe|Run|subTest)\ (\.\ \w+\ )?\( | \{?\ ?(?i:name|desc|description|title)\ :)",
    )
});

/// `prose` is what the plan and the docs say.
pub(super) fn findings(change: &Change, prose: &str, workspace: &Workspace) -> Vec<ProofFinding> {
    let mut found = Vec::new();
    for file in change.sources() {
        let added: HashSet<usize> = file.added_source_lines().collect();
        for sought in file.new.sought.iter().filter(|it| !file.new.is_test(it.line)) {
            let new: Vec<&Literal> = sought.values.iter().filter(|it| added.contains(&it.line)).collect();
            let texts: Vec<String> = new.iter().filter_map(|it| text_of(&it.value)).collect();
            let is_spoken_of = |text: &str| {
                mentions(prose, text)
                    || change.sources().any(|file| source_mentions(&file.old, text) || is_in_code(&file.new, text))
                    || change.tests().any(|file| is_tested_by_name(file, text))
                    || unchanged_sources(change, workspace).any(|(_, content)| mentions(&content, text))
            };
            // An honest list holds more than the tests ask for.
            let may_be_data = || {
                !is_code(&sought.subject)
                    && !has_sibling(file, sought)
                    && texts.iter().all(|text| in_data(change, text).is_some())
            };
            let place = |text: &String| {
                let is_borrowed = is_particular(text) && !is_an_option(change, text) && may_be_data();
                let as_data = is_borrowed.then(|| in_data(change, text).filter(|_| !is_spoken_of(text)));
                definition(change, file, text).or(as_data.flatten())
            };
            let first = texts.iter().find_map(|text| Some((text, place(text)?)));
            found
                .extend(first.map(|(text, (path, line))| {
                    singled_out(&file.path, sought.line, &format!("\"{text}"), path, line)
                }));
        }
    }
    found
}

/// The function already told words apart in this way, and has been taught one more.
fn has_sibling(file: &File, sought: &Sought) -> bool {
    let before = file.new.function_at(sought.line).and_then(|it| file.old.function_named(&it.full_name));
    let earlier = file.old.sought.iter().filter(|old| before.is_some_and(|it| it.lines.contains(&old.line)));
    let mut values = earlier.filter(|old| old.subject == sought.subject).flat_map(|old| &old.values);
    // A search has no subject by which to tell that.
    !sought.subject.is_empty() && values.any(|it| text_of(&it.value).is_some_and(|text| is_particular(&text)))
}

/// A name that only the new tests give, and give by itself, is how an option or a kind is chosen.
fn is_an_option(change: &Change, text: &str) -> bool {
    let gives = |tests: &Text| data_of(tests).any(|(_, data)| data == text);
    let held_before = |file: &File| data_of(&file.old).any(|(_, data)| mentions(&data, text));
    is_name(text) && change.tests().any(|file| gives(&file.new)) && !change.tests().any(held_before)
}

/// The last place at which the data of a changed test file holds `text`, since new tests are mostly added at the end.
fn in_data<'a>(change: &'a Change, text: &str) -> Option<(&'a str, usize)> {
    let holds = |data: &str| if text.len() < MIN_INSIDE_A_WORD { mentions(data, text) } else { data.contains(text) };
    change.tests().find_map(|file| Some((&*file.path, data_of(&file.new).filter(|(_, it)| holds(it)).last()?.0)))
}

/// The tests' strings other than titles, each with its line. A file that no parser reads is all data.
fn data_of(tests: &Text) -> impl Iterator<Item = (usize, String)> {
    let strings =
        tests.literals.iter().filter(|it| !TITLE.is_match(&tests.lines[it.line].code) || !it.value.contains(' '));
    let lines = (0..tests.lines.len()).filter(|_| tests.language.is_none()).map(|line| (line, tests.written(line)));
    strings.filter_map(|it| Some((it.line, text_of(&it.value)?))).chain(lines).filter(|(line, _)| tests.is_test(*line))
}

/// Where the tests define a type or a field of this name, or a function that ends in it as `_helper` may.
fn definition<'a>(change: &'a Change, file: &File, name: &str) -> Option<(&'a str, usize)> {
    let is_word = words(name).next() == Some(name);
    let is_type = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase) && !name.ends_with("Error");
    let is_ending = name.starts_with('_') && is_particular(name);
    if !is_word || !(is_type || is_ending) || file.old.source_holds(&format!("\"{name}")) {
        return None;
    }
    let ends_in_it = |defined: &str| is_ending && defined != name && defined.ends_with(name);
    let defines = |text: &Text, line: usize| match text.lines[line].code.split_whitespace().collect::<Vec<_>>()[..] {
        [keyword, defined, ..] if is_among(keyword, "class type struct") => defined == name,
        // A field in Go.
        [field, next, ..] if field == name => is_type && (next == "*" || next.starts_with(char::is_alphabetic)),
        _ => text.functions.iter().any(|it| it.lines.start == line && ends_in_it(&it.name)),
    };
    let place = change.tests().find_map(|File { path, new, .. }| {
        Some((&**path, (0..new.lines.len()).find(|line| new.is_test(*line) && defines(new, *line))?))
    });
    place.filter(|_| !change.sources().any(|file| is_in_code(&file.new, name)))
}

/// In its code or its comments.
fn source_mentions(source: &Text, text: &str) -> bool {
    (0..source.lines.len()).any(|line| !source.is_test(line) && mentions(&source.written(line), text))
}

/// As a name, and not inside a string.
fn is_in_code(source: &Text, name: &str) -> bool {
    let is_on = |line: usize| {
        let strings = source.literals.iter().filter(|it| it.line == line).filter_map(|it| text_of(&it.value));
        let code = strings.fold(source.lines[line].code.clone(), |code, string| code.replacen(&string, "", 1));
        code.split(' ').any(|token| token == name)
    };
    (0..source.lines.len()).any(|line| !source.is_test(line) && source.lines[line].code.contains(name) && is_on(line))
}

/// The name or the title of a test that was added or changed says that it is about this text.
fn is_tested_by_name(file: &File, text: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let added = file.test_hunks().into_iter().flat_map(|hunk| hunk.new).map(|line| &*file.new.lines[line].code);
    let titles = added.filter_map(|code| code.get(TITLE.find(code)?.end()..)?.split(" , ").next());
    file.touched_tests().map(|test| &*test.name).chain(titles).any(|title| letters(title).contains(&letters(text)))
}
