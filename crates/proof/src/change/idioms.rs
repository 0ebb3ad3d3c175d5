//! The ways in which code is commonly tidied. Each pair of wordings says the same thing.

use std::sync::LazyLock;

use regex::Regex;

use super::wording::Wording;
use crate::syntax::Language;
use crate::text::{is_among, pattern};

/// These only join the pieces of a text.
const JOINERS: &str = "+ % ( ) . format";
/// What a loop fills its result with, and what does the loop's work in its place.
const FILLERS: &str = "append push add";
const COLLECTORS: &str = "sum list set dict map filter reduce iter into_iter collect";

/// A place for a value in a string, with the code that gives it and the format that it gets.
static HOLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[sdv] | \$?\{(?<code>[^{}:]*)(?<format>:[^{}]*)?\}"));
static CODE_TOKEN: LazyLock<Regex> = LazyLock::new(|| pattern(r"\w+ | \S"));

pub(super) fn is_tidied(was: &Wording, is: &Wording, language: Option<Language>) -> bool {
    let [old_text, new_text] = [was, is].map(|it| Template::of(it, language));
    (old_text == new_text && code_in_strings(is) > code_in_strings(was))
        || chained(&was.plain) == is.plain
        || folds_a_loop(was, is)
}

/// The same for `"%s!" % name`, `name + "!"` and `f"{name}!"`.
#[derive(Default, PartialEq)]
struct Template<'a> {
    words: Vec<&'a str>,
    code: Vec<&'a str>,
}

impl<'a> Template<'a> {
    fn of(wording: &'a Wording, language: Option<Language>) -> Self {
        let mut template = Self::default();
        for token in &wording.plain {
            let Some((prefix, content)) = string(token) else {
                template.code.push(token);
                continue;
            };
            let takes_code = prefix == "f" || token.starts_with('`') || language == Some(Language::Rust);
            let mut rest = 0;
            for hole in HOLE.captures_iter(content) {
                let [code, format] = ["code", "format"].map(|name| hole.name(name).map_or("", |it| it.as_str()));
                if takes_code || code.is_empty() {
                    template.words.extend([&content[rest..hole.get_match().start()], format]);
                    template.code.extend(CODE_TOKEN.find_iter(code).map(|it| it.as_str()));
                    rest = hole.get_match().end();
                }
            }
            template.words.push(&content[rest..]);
        }
        template.words.retain(|it| !it.is_empty());
        template.code.retain(|it| !is_among(it, JOINERS));
        template
    }
}

/// Tidying puts more of it there.
fn code_in_strings(wording: &Wording) -> usize {
    let holes = wording.plain.iter().filter_map(|token| string(token)).flat_map(|(_, it)| HOLE.captures_iter(it));
    holes.filter(|hole| hole.name("code").is_some_and(|code| !code.is_empty())).count()
}

/// Its prefix and its content.
fn string(token: &str) -> Option<(&str, &str)> {
    token.strip_suffix(['"', '`'])?.split_once(['"', '`'])
}

/// With `a?.b` for `a && a.b`.
fn chained(mut tokens: &[String]) -> Vec<String> {
    let mut chained: Vec<String> = Vec::new();
    while let [token, rest @ ..] = tokens {
        let is_repeated = |length: &usize| {
            let asked = chained[chained.len() - length..].iter().map(|it| it.trim_start_matches('?'));
            asked.chain(["."]).eq(rest.iter().take(length + 1))
        };
        let lengths = 1..=if token == "&&" { chained.len().min(rest.len()) } else { 0 };
        let repeated = lengths.into_iter().find(is_repeated);
        chained.push(repeated.map_or(token.as_str(), |_| "?.").to_owned());
        tokens = &rest[repeated.map_or(0, |length| length + 1)..];
    }
    chained
}

/// A comprehension or a call stands for a loop that filled a variable.
fn folds_a_loop(was: &Wording, is: &Wording) -> bool {
    let is_set = |name: &str| was.plain.windows(2).any(|pair| pair[0] == name && pair[1] == "=");
    let fills = was.plain.iter().any(|it| is_among(it, FILLERS) || it == "+=");
    let lost: Vec<&String> = was.names.difference(&is.names).collect();
    was.plain.iter().any(|it| it == "for")
        && fills
        && lost.iter().any(|name| is_set(name))
        && lost.iter().all(|name| is_set(name) || is_among(name, FILLERS))
        && is.names.difference(&was.names).all(|name| is_among(name, COLLECTORS))
        && was.computes_like(is)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Text;

    #[test]
    fn only_the_same_text_or_the_same_chain_is_tidied() {
        for (path, old, new, is_same) in [
            ("a.js", "f(u && u.home && u.home.city);", "f(u?.home?.city);", true),
            ("a.js", "f(u.home.city);", "f(u?.home?.city);", false),
            ("a.js", "f(ok && u.home);", "f(u?.home);", false),
            ("a.js", "f(all.length <= 1);", "f(all.length < 2);", true),
            ("a.js", "f(ratio <= 1);", "f(ratio < 2);", false),
            ("a.js", "f('a ' + n + '!');", "f(`a ${n}!`);", true),
            ("a.js", "f('a ' + n + '!');", "f(`a ${m}!`);", false),
            ("a.js", "f(`a ${n}`, (a + b) * c);", "f(`a ${n}`, a + b * c);", false),
            ("a.rs", r#"fn f() { panic!("a {:?}", n) }"#, r#"fn f() { panic!("a {n:?}") }"#, true),
            ("a.rs", r#"fn f() { panic!("a {:?}", n) }"#, r#"fn f() { panic!("a {n}") }"#, false),
        ] {
            let [was, is] = [old, new].map(|code| Wording::of(&Text::read(path, code.into()), &[0]));
            assert_eq!(is_tidied(&was, &is, Language::of(path)), is_same, "{new}");
        }
    }
}
