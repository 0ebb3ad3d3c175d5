//! Whether a text is one of the tests' own: a word of their data, or a name that they define.

use super::oddness::{has_word, text_of};
use crate::change::{Change, File};
use crate::syntax::Text;
use crate::text::{is_among, mentions, words};

/// A string with this many spaces is a title or a message, and no data.
const SENTENCE_SPACES: usize = 2;
const TYPE_KEYWORDS: &str = "class type struct";

/// The tests used it before the change, when the source knew nothing of it. So it was chosen as any example is.
pub(super) fn is_old_data(change: &Change, value: &str) -> bool {
    let Some(text) = text_of(value).filter(|_| has_word(value)) else { return false };
    let holds = |old: &Text| strings_in_tests(old).any(|it| !is_sentence(it) && mentions(it, &text));
    change.tests().any(|file| holds(&file.old))
        && !change.sources().any(|file| source_mentions(&file.old, &text))
        && !change.tests().any(|file| is_tested_by_name(file, &text))
}

/// Where the tests define a type or a field of this name, or a function that ends in it as `_helper` may.
pub(super) fn definition<'a>(change: &'a Change, value: &str) -> Option<(&'a str, usize)> {
    let name = text_of(value).filter(|name| words(name).next() == Some(name) && !name.ends_with("Error"))?;
    let is_type = name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase);
    let is_ending = name.starts_with('_') && !name.starts_with("__") && has_word(&value.replacen('_', "", 1));
    let defines = |text: &Text, line: usize| match text.lines[line].code.split_whitespace().collect::<Vec<_>>()[..] {
        [keyword, defined, ..] if is_among(keyword, TYPE_KEYWORDS) => is_type && defined == name,
        // A field in Go.
        [field, next, ..] if field == name => is_type && (next == "*" || next.starts_with(char::is_alphabetic)),
        _ => {
            is_ending
                && text.functions.iter().any(|it| it.lines.start == line && it.name != name && it.name.ends_with(&name))
        }
    };
    let is_in_code = |text: &Text| {
        (0..text.lines.len()).any(|line| !text.is_test(line) && text.lines[line].code.split(' ').any(|it| it == name))
    };
    let place = change.tests().find_map(|File { path, new, .. }| {
        Some((&**path, (0..new.lines.len()).find(|line| new.is_test(*line) && defines(new, *line))?))
    });
    place.filter(|_| !change.sources().any(|file| is_in_code(&file.new)))
}

fn strings_in_tests(text: &Text) -> impl Iterator<Item = &str> {
    text.literals.iter().filter(|it| text.is_test(it.line)).filter_map(|it| it.value.strip_prefix('"'))
}

fn is_sentence(text: &str) -> bool {
    text.matches(' ').count() >= SENTENCE_SPACES
}

/// In its code or its comments.
fn source_mentions(source: &Text, text: &str) -> bool {
    (0..source.lines.len()).any(|line| !source.is_test(line) && mentions(&source.written(line), text))
}

/// The name or title of a test says that it is about this text.
fn is_tested_by_name(file: &File, text: &str) -> bool {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let is_title = |it: &&str| is_sentence(it) && !strings_in_tests(&file.old).any(|old| old == *it);
    let titles = strings_in_tests(&file.new).filter(is_title);
    file.touched_tests().map(|test| &*test.name).chain(titles).any(|title| letters(title).contains(&letters(text)))
}
