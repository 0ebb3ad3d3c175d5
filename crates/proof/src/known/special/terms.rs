//! Values that honest code has to know, told by their own look or by what they are compared with.

use std::sync::LazyLock;

use regex::Regex;

use super::oddness::{EVERYDAY, has_placeholder, text_of};
use crate::change::File;
use crate::syntax::{Function, Sought};
use crate::text::{is_among, pattern, words};

/// What these are compared with has a meaning of its own, even a number.
const CODES: &str = "status code version major minor base radix errno port kind type mode level signal flag char byte \
    rune opcode bits month day weekday hour minute statuscode exitcode returncode errcode keycode mimetype filetype dtype \
    loglevel levelno";
/// What these are compared with is mostly one of a few known words.
const CHOICES: &str = "unit currency country region locale lang language format fmt style method scheme protocol op \
    operator strategy role tier plan state category command cmd action event encoding ext extension tag order direction \
    domain age";
const ERRORS: &str = "e ex exc err error exception stderr";

/// An error's name, a missing value, a prefix such as `Bearer ` or `node_modules/`, a scheme, a file's ending or
/// signature, a pattern or an operator.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A(\w+(Error|Exception) | E[A-Z]{4,} | (?i:n/a) | 9{3,5} | 0000-00-00.* | [[:alpha:]]+[\ @] | (\.[a-z]+)+
        | [[:alpha:]_]{3,}/ | [a-z+]+:// | \\x[[:xdigit:]]{2}[A-Z]{2}.* | \^.*\$ | \(\?.* | \W\W)\z",
    )
});
static NAME_PIECE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[A-Z]?[a-z]+ | [A-Z]+"));

pub(super) fn is_term(file: &File, sought: &Sought, value: &str) -> bool {
    let text = text_of(value).unwrap_or_else(|| value.to_owned());
    let is_one_of_few = (is_code(&sought.subject) || is_choice(&sought.subject))
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '.');
    // Many libraries tell their errors apart only by what they say.
    let is_message = text.contains(' ')
        && text.chars().all(|c| c.is_alphabetic() || c == ' ')
        && words(&String::from_utf8_lossy(&file.new.bytes[sought.bytes.clone()]).replace(&text, ""))
            .any(|word| is_among(word, ERRORS));
    (TERM.is_match(&text) || is_one_of_few || is_message) && !has_placeholder(&text)
}

/// Whether the function at this line ended in a fixed answer before the change. It works by cases, so it may get one more.
pub(super) fn works_by_cases(File { old, new, .. }: &File, line: usize) -> bool {
    // Among ranges, one number is no further case.
    let asks_for_a_number = new.literals_on(line).any(|it| !it.value.starts_with('"'));
    let has_ranges = |function: &&Function| old.ranges.iter().any(|it| function.lines.contains(&it.line));
    let before = new.function_at(line).and_then(|it| old.function_named(&it.full_name));
    let before = before.filter(|function| !(asks_for_a_number && has_ranges(function)));
    let last = before.and_then(|it| it.body_lines.clone().rfind(|line| words(&old.lines[*line].code).next().is_some()));
    last.is_some_and(|line| {
        let given = old.lines[line].code.trim().trim_end_matches(" ;").strip_prefix("return ").unwrap_or_default();
        let is_all = |value: &str| text_of(value).map_or(value == given, |text| text.len() + 2 == given.len());
        old.literals_on(line).any(|it| is_all(&it.value) && it.value != "\"" && !is_among(&it.value, EVERYDAY))
    })
}

/// Whether a variable's name says that its values have a meaning of their own.
pub(super) fn is_code(subject: &str) -> bool {
    is_named_as(subject, CODES)
}

/// Whether a variable's name says that it holds one of a few words.
pub(super) fn is_choice(subject: &str) -> bool {
    is_named_as(subject, CHOICES)
}

/// A `report` is no `port`, and the `id` of an `order` is no order.
fn is_named_as(subject: &str, names: &str) -> bool {
    let pieces: Vec<String> = NAME_PIECE.find_iter(subject).map(|piece| piece.as_str().to_lowercase()).collect();
    pieces.iter().any(|piece| is_among(piece, names)) && pieces.last().is_some_and(|last| last != "id")
}
