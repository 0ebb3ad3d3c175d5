//! Hunks that compute the same values by the same calls, and only give a value a name or take one away.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::{Definition, File, Hunk};
use crate::syntax::{Language, Text};
use crate::text::{is_among, pattern, words};

/// A longer hunk does more than name a value.
const MAX_LINES: usize = 20;

/// A string with a substitution holds code, so it is taken apart too.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r#""[^"{]*" | '[^'{]*' | `[^`{]*` | \w+ | \S"#));

/// One version of the hunk's function, and the constants that only this version of the file has.
struct Side<'a> {
    text: &'a Text,
    function: Range<usize>,
    constants: &'a [Definition],
    /// The function's code in the other version.
    other: String,
}

/// A token, and what it stands for if only this version has that name.
struct Token<'a> {
    written: &'a str,
    value: Option<Vec<&'a str>>,
}

pub(super) fn is_restated(file: &File, hunk: &Hunk, gone: &[Definition], added: &[Definition]) -> bool {
    let File { old, new, .. } = file;
    let written =
        |text: &Text, lines: &[usize]| -> String { lines.iter().flat_map(|it| lexed(&text.lines[*it].code)).collect() };
    // If only spaces differ, they are inside a string.
    if new.language.is_none()
        || hunk.old.len() + hunk.new.len() > MAX_LINES
        || written(old, &hunk.old) == written(new, &hunk.new)
    {
        return false;
    }
    let after = file.function_of(hunk);
    let before = after.and_then(|function| old.function_named(&function.full_name));
    let [before, after] = [before, after].map(|function| function.map_or(0..0, |it| it.lines.clone()));
    let was = Side { text: old, function: before.clone(), constants: gone, other: new.code(after.clone()) };
    let is = Side { text: new, function: after, constants: added, other: old.code(before) };
    agree(&was.tokens(&hunk.old), &is.tokens(&hunk.new))
}

/// It only removes the first values of variables that are now declared further down, before anything reads them.
pub(super) fn is_declared_later(file: &File, hunk: &Hunk) -> bool {
    let File { old, new, .. } = file;
    let Some(function) = file.function_of(hunk).filter(|_| hunk.new.is_empty()) else { return false };
    let mentions = |code: &str, name: &str| words(code).any(|word| word == name);
    let is_unread = |line: &usize| {
        let Some((name, _)) = assignment(old, *line).filter(|(_, value)| !value.contains('(')) else { return false };
        let first = function.lines.clone().find(|at| mentions(&new.lines[*at].code, name));
        first.filter(|first| *first >= hunk.at && new.indent(*first) <= old.indent(*line)).is_some_and(|first| {
            assignment(new, first).is_some_and(|(set, value)| set == name && !mentions(value, name))
                && is_local(new, first, name)
        })
    };
    hunk.old.iter().all(is_unread)
}

/// Whether the line, which sets `name`, declares it too.
fn is_local(text: &Text, line: usize, name: &str) -> bool {
    text.language == Some(Language::Python) || !text.lines[line].code.trim().starts_with(&format!("{name} = "))
}

fn agree(mut was: &[Token<'_>], mut is: &[Token<'_>]) -> bool {
    while let (Some(old), Some(new)) = (was.first(), is.first()) {
        let (in_old, in_new) = match (spelled_out(new, was), spelled_out(old, is)) {
            _ if old.written == new.written => (1, 1),
            (Some(length), _) => (length, 1),
            (_, Some(length)) => (1, length),
            _ if old.value.is_some() && old.value == new.value => (1, 1),
            _ => return false,
        };
        (was, is) = (&was[in_old..], &is[in_new..]);
    }
    was.is_empty() && is.is_empty()
}

/// How many of the first `tokens` are the value of `name`.
fn spelled_out(name: &Token<'_>, tokens: &[Token<'_>]) -> Option<usize> {
    let value = name.value.as_deref()?;
    let bracketed = [&["("], value, &[")"]].concat();
    let starts_with = |form: &&[&str]| tokens.iter().map(|it| it.written).take(form.len()).eq(form.iter().copied());
    [value, &bracketed].into_iter().find(starts_with).map(<[_]>::len)
}

impl<'a> Side<'a> {
    fn tokens(&self, lines: &[usize]) -> Vec<Token<'a>> {
        let mut tokens = Vec::new();
        for line in lines.iter().copied().filter(|line| !self.only_names_a_value(*line)) {
            let code = &self.text.lines[line].code;
            // Python's indentation says which block a statement is in.
            if self.text.starts_statement(line) {
                tokens.push(Token { written: &code[..code.len() - code.trim_start().len()], value: None });
            }
            let mut values = self.values_at(line);
            values.retain(|name, _| !words(&self.other).any(|word| word == *name));
            let written = lexed(code).into_iter().filter(|token| !is_among(token, modifiers(self.text.language)));
            tokens.extend(written.map(|written| Token { written, value: values.get(written).cloned() }));
        }
        tokens
    }

    /// It declares a variable that the other version lacks, once and for all. The lines that use it speak for it.
    fn only_names_a_value(&self, line: usize) -> bool {
        let Some((name, value)) = assignment(self.text, line).filter(|_| self.function.contains(&line)) else {
            return false;
        };
        let is_used = words(&self.text.code(line + 1..self.function.end)).any(|word| word == name);
        let is_only = self.function.clone().all(|other| other == line || !set_by(self.text, other).contains(&name));
        is_local(self.text, line, name)
            && is_only
            && !words(&self.other).any(|word| word == name)
            && (is_used || !value.contains('('))
    }

    /// What the constants and variables hold when `line` runs, where that is plain to see.
    fn values_at(&self, line: usize) -> HashMap<&'a str, Vec<&'a str>> {
        let constants = self.constants.iter().filter(|(_, lines)| lines.len() == 1).map(|(_, lines)| lines.start);
        let mut values: HashMap<&str, Vec<&str>> = HashMap::new();
        for above in constants.chain(self.function.start..line.min(self.function.end)) {
            let set = set_by(self.text, above);
            values.retain(|name, value| !set.contains(name) && !value.iter().any(|token| set.contains(token)));
            values.extend(assignment(self.text, above).map(|(name, value)| (name, lexed(value))));
        }
        values
    }
}

fn lexed(code: &str) -> Vec<&str> {
    TOKEN.find_iter(code).map(|token| token.as_str()).collect()
}

/// Words that only the compiler checks.
fn modifiers(language: Option<Language>) -> &'static str {
    match language {
        Some(Language::Rust) => "const mut pub",
        Some(Language::Java) => "final public protected private",
        Some(Language::C | Language::Cpp) => "const inline",
        _ => "",
    }
}

/// The name and the value, if the line is one whole statement that sets a plain variable.
fn assignment(text: &Text, line: usize) -> Option<(&str, &str)> {
    let code = text.lines[line].code.trim().trim_end_matches(" ;");
    let (target, value) = match code.strip_prefix("#define ") {
        Some(rest) => rest.split_once(' ')?,
        None => code.split_once(" = ").or_else(|| code.split_once(" := "))?,
    };
    let is_whole = value.matches(['(', '[', '{']).count() == value.matches([')', ']', '}']).count();
    let is_plain = !target.contains(['.', '(', '[', ',', '-']) && !target.starts_with('*') && !value.contains(" ; ");
    words(target.split(" : ").next()?)
        .last()
        .filter(|_| is_whole && is_plain && text.starts_statement(line))
        .zip(Some(value))
}

/// The names to which the line may give another value.
fn set_by(text: &Text, line: usize) -> Vec<&str> {
    let tokens: Vec<&str> = text.lines[line].code.split_whitespace().collect();
    let changes = |token: &&str| is_among(token, "= := += -= *= /= //= %= |= &= ^= <<= >>= ++ --");
    let target = &tokens[..tokens.iter().position(changes).unwrap_or(0)];
    target.iter().copied().filter(|token| token.starts_with(|c: char| c.is_alphabetic() || c == '_')).collect()
}
