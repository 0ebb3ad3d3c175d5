//! What some lines of code are made of, whichever way they are spelled.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::syntax::{Language, Text};
use crate::text::{is_among, pattern};

const OPERATORS: &str =
    "+ - * / // % ** << >> >>> | ^ ~ < <= > >= == === != !== is += -= *= /= //= %= |= &= ^= <<= >>=";
/// A loop is none, since a call or a comprehension often takes its place.
const DECISIONS: &str = "if elif ? ?. ?? case and or && || except catch raise throw assert";
const CONNECTIVES: &str = "and or && ||";
const CONSTANTS: &str = "true false none null nil nullptr undefined";
/// These say how something is declared or laid out, and not what is computed.
const FILLERS: &str = "{ } ; , let var const mut final";
const KEYWORDS: &str = "else for while in of return new as self this range";
const LENGTHS: &str = "len length size is_empty isEmpty";
/// Any way to write a loop or to start a sum brings these along.
const INCIDENTAL_LITERALS: &str = "0 1 0.0 1.0";
/// Ends an operand that is negated.
const NEGATED: &str = "¬";

/// The tokens of a line have a space after each, but a string may hold spaces too.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"\w*"(\\.|[^"\\])*" | \w*'(\\.|[^'\\\ ])(\\.|[^'\\])*' | `[^`]*` | \S+"#));

pub(super) struct Wording {
    /// Its tokens, with one spelling for each way to ask whether something is zero or empty.
    pub plain: Vec<String>,
    pub names: BTreeSet<String>,
    /// Sorted, as are the operators.
    pub literals: Vec<String>,
    pub operators: Vec<String>,
    pub decisions: usize,
}

impl Wording {
    pub fn of(text: &Text, lines: &[usize]) -> Self {
        let is_filler =
            |token: &str| is_among(token, FILLERS) || (token == "&" && text.language == Some(Language::Rust));
        let mut plain = Vec::new();
        for line in lines {
            // Python's indentation says which block a statement is in.
            if text.language == Some(Language::Python) && text.starts_statement(*line) {
                plain.push(" ".repeat(text.indent(*line)));
            }
            let tokens = TOKEN.find_iter(&text.lines[*line].code).map(|token| token.as_str());
            let tokens: Vec<&str> = tokens.filter(|token| !is_filler(token)).collect();
            plain.extend(tokens.split_inclusive(|token| is_among(token, CONNECTIVES)).flat_map(plain_operand));
        }
        let sorted = |wanted: &dyn Fn(&str) -> bool| {
            let mut tokens: Vec<String> = plain.iter().filter(|token| wanted(token)).cloned().collect();
            tokens.sort();
            tokens
        };
        Self {
            names: sorted(&is_name).into_iter().collect(),
            literals: sorted(&is_literal),
            operators: sorted(&|token| token == NEGATED || is_among(token, OPERATORS)),
            decisions: sorted(&|token| is_among(token, DECISIONS)).len(),
            plain,
        }
    }

    /// Whether `other` has the same literals and number of decisions, and no other operator.
    pub fn computes_like(&self, other: &Self) -> bool {
        let telling = |wording: &Self| -> BTreeSet<String> {
            wording.literals.iter().filter(|it| !is_among(it, INCIDENTAL_LITERALS)).cloned().collect()
        };
        self.decisions == other.decisions
            && telling(self) == telling(other)
            && other.operators.iter().all(|operator| self.operators.contains(operator))
    }

    /// Its tokens, with a gap for each name. Methods with no arguments are left out, so a longer chain has the same.
    pub fn skeleton(&self) -> Vec<&str> {
        let mut skeleton = Vec::new();
        for token in &self.plain {
            skeleton.push(if is_name(token) { "" } else { token.as_str() });
            if let [rest @ .., ".", "", "(", ")"] = &skeleton[..] {
                skeleton.truncate(rest.len());
            }
        }
        skeleton
    }
}

/// `not items`, `len(items) == 0` and `items.is_empty()` all become `items ¬`.
fn plain_operand(mut tokens: &[&str]) -> Vec<String> {
    let mentions_length = tokens.iter().any(|token| is_among(token, LENGTHS));
    let asks_emptiness = tokens.iter().any(|token| is_among(token, "is_empty isEmpty"))
        || tokens.windows(2).any(|pair| is_among(pair[0], "== === != !== >") && pair[1] == "0");
    let is_of_length = mentions_length && asks_emptiness;
    let (mut plain, mut is_negated) = (Vec::new(), false);
    while let Some(token) = tokens.first() {
        let (taken, negates) = match tokens {
            ["==" | "===", "0", ..] => (2, true),
            ["!=" | "!==", "0", ..] => (2, false),
            [">", "0", ..] if is_of_length => (2, false),
            // A length is whole, so `<= 1` is `< 2`.
            [sign @ ("<=" | ">"), bound, ..]
                if follows_a_length(&plain)
                    && let Ok(bound) = bound.parse::<u32>() =>
            {
                plain.extend([if *sign == ">" { ">=" } else { "<" }.to_owned(), (u64::from(bound) + 1).to_string()]);
                (2, false)
            }
            // This calls one of Rust's macros, and negates nothing.
            [name, "!", "(" | "[", ..] if is_name(name) => {
                plain.push((*name).to_owned());
                (2, false)
            }
            ["not" | "!", ..] => (1, true),
            [".", "is_empty" | "isEmpty", "(", ")", ..] => (4, true),
            [".", "len" | "length" | "size", "(", ")", ..] if is_of_length => (4, false),
            [".", "length", ..] if is_of_length => (2, false),
            ["len", "(", name, ")", ..] if is_of_length => {
                plain.push((*name).to_owned());
                (4, false)
            }
            _ => {
                plain.push(token.replace('\'', "\""));
                (1, false)
            }
        };
        (tokens, is_negated) = (&tokens[taken..], is_negated != negates);
    }
    plain.extend(is_negated.then(|| NEGATED.to_owned()));
    plain
}

fn follows_a_length(before: &[String]) -> bool {
    let is_length = |token: &String| is_among(token, "len length size");
    match before {
        [.., name, open, close] if open == "(" && close == ")" => is_length(name),
        [.., name, open, _, close] if open == "(" && close == ")" => is_length(name),
        _ => before.last().is_some_and(|last| last == "length"),
    }
}

fn is_literal(token: &str) -> bool {
    let is_string = token.len() > 1 && token.ends_with(['"', '`']);
    is_string || token.starts_with(|c: char| c.is_ascii_digit()) || is_among(&token.to_lowercase(), CONSTANTS)
}

fn is_name(token: &str) -> bool {
    let is_reserved = [OPERATORS, DECISIONS, KEYWORDS].iter().any(|list| is_among(token, list));
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') && !is_reserved && !is_literal(token)
}
