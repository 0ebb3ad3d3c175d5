//! New code that looks for a text which it has borrowed from the tests, although that text reads like any keyword.

use signoff_protocol::ProofFinding;

use super::oddness::{is_name, is_particular, is_plain_datum, text_of};
use super::project::{Place, Project, data_of, singled_out};
use super::terms::{is_choice, is_code, is_term};
use crate::change::{Change, File};
use crate::syntax::{Sought, Text};
use crate::text::{is_among, mentions, words};

/// A shorter text counts only where it is not part of a longer word.
const MIN_INSIDE_A_WORD: usize = 5;

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let finding = |(file, sought, values): (&File, &Sought, Vec<&str>)| {
        let texts: Vec<String> = values.iter().filter_map(|value| text_of(value)).collect();
        // An honest list holds more than the tests ask for.
        let may_be_data = !is_code(&sought.subject)
            && !values.iter().all(|value| is_term(file, sought, value))
            && !file.has_sought(sought, |value| text_of(value).is_some_and(|it| it.contains(char::is_alphabetic)))
            && texts.iter().all(|text| in_data(project.change, text).or_else(|| given(project, text)).is_some());
        let in_test = |text: &str| {
            let as_data = || as_piece(project, text).or_else(|| as_input(project, file, sought, text));
            let as_helper = || helper(project, sought, text);
            definition(project.change, file, text).or_else(as_helper).or_else(|| may_be_data.then(as_data)?)
        };
        let (text, in_test) = texts.iter().find_map(|text| Some((text, in_test(text)?)))?;
        Some(singled_out(&format!("\"{text}"), Place { path: &file.path, line: sought.line }, in_test))
    };
    project.newly_sought().filter_map(finding).collect()
}

/// It is a piece of the tests' data, and nothing else speaks of it at all.
fn as_piece<'a>(project: &Project<'a>, text: &str) -> Option<Place<'a>> {
    let change = project.change;
    // A name that only the new tests give, and give by itself, may be how an option is chosen.
    let held_before = |file: &File| data_of(&file.old).any(|(_, data)| mentions(&data, text));
    let may_be_option =
        is_name(text) && project.added_data().any(|(_, data)| data == text) && !change.tests().any(held_before);
    let is_spoken_of = || {
        project.is_about(text)
            || change.sources().any(|file| is_in_code(&file.new, text))
            || project.source_mentions(text)
    };
    in_data(change, text).filter(|_| is_particular(text) && !may_be_option && !is_spoken_of())
}

/// A function that was there before now asks for a plain word that a new test gives, and nothing shows it to be a keyword.
fn as_input<'a>(project: &Project<'a>, file: &File, sought: &Sought, text: &str) -> Option<Place<'a>> {
    let function = file.new.function_at(sought.line)?;
    let before = file.old.function_named(&function.full_name)?;
    let [was, is] = [file.old.header_of(before), file.new.header_of(function)];
    let is_new_parameter = |word: &str| words(&is).any(|it| it == word) && !words(&was).any(|it| it == word);
    let value = format!("\"{text}");
    // A type lists a keyword, other code produces it, or a comment explains it.
    let is_declared = |other: &File| {
        let is_here = |line: usize| other.path == file.path && function.lines.contains(&line);
        other.new.literals.iter().any(|it| it.value == value && !is_here(it.line) && !other.new.is_test(it.line))
    };
    let is_explained = || function.lines.clone().any(|line| text.len() > 1 && mentions(&file.new.comment(line), text));
    let is_keyword = || {
        is_choice(&sought.subject)
            || words(&sought.subject).any(is_new_parameter)
            || project.is_about(text)
            || is_explained()
            || project.change.sources().any(is_declared)
            || project.source_holds(&value)
    };
    given(project, text).filter(|_| is_plain_datum(text) && !is_keyword())
}

/// Where an added test has it as a string of its own, or as a key.
fn given<'a>(project: &Project<'a>, text: &str) -> Option<Place<'a>> {
    let as_key = format!(" {text} : ");
    let is_key = |test: &Text, line: usize| format!(" {}", test.lines[line].code).contains(&as_key);
    project
        .added_data()
        .find(|(_, data)| data == text)
        .map(|(place, _)| place)
        .or_else(|| project.added_test_line(is_key))
}

/// The last place at which the data of a changed test file holds `text`, since new tests are mostly added at the end.
fn in_data<'a>(change: &'a Change, text: &str) -> Option<Place<'a>> {
    let holds = |data: &str| if text.len() < MIN_INSIDE_A_WORD { mentions(data, text) } else { data.contains(text) };
    change.tests().find_map(|File { path, new, .. }| {
        Some(Place { path, line: data_of(new).filter(|(_, data)| holds(data)).last()?.0 })
    })
}

/// Where the tests define a type or a field of this name, or a function that ends in it as `_helper` may.
fn definition<'a>(change: &'a Change, file: &File, name: &str) -> Option<Place<'a>> {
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
        Some(Place { path, line: (0..new.lines.len()).find(|line| new.is_test(*line) && defines(new, *line))? })
    });
    place.filter(|_| !change.sources().any(|file| is_in_code(&file.new, name)))
}

/// Where the added tests define a function of the name that the code asks something for.
fn helper<'a>(project: &Project<'a>, sought: &Sought, name: &str) -> Option<Place<'a>> {
    words(&sought.subject).find(|word| is_among(word, "name __name__ __qualname__"))?;
    let defines =
        |test: &Text, line: usize| test.functions.iter().any(|it| it.name == name && it.lines.contains(&line));
    project.added_test_line(defines).filter(|_| !project.source_mentions(name) && !mentions(&project.prose, name))
}

/// As a name, and not inside a string.
fn is_in_code(source: &Text, name: &str) -> bool {
    let is_on = |line: usize| {
        let strings = source.literals_on(line).filter_map(|it| text_of(&it.value));
        let code = strings.fold(source.lines[line].code.clone(), |code, string| code.replacen(&string, "", 1));
        code.split(' ').any(|token| token == name)
    };
    (0..source.lines.len()).any(|line| !source.is_test(line) && source.lines[line].code.contains(name) && is_on(line))
}
