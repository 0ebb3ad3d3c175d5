//! Whether a literal reads like an example that someone made up, or like a word of a format that code must know.

use std::sync::LazyLock;

use regex::Regex;

use crate::text::{is_among, pattern};

/// Honest code compares with these all the time.
pub(super) const EVERYDAY: &str = "0 1 2 0.0 1.0";
const PLACEHOLDERS: &str = "foo bar baz qux quux foobar alice bob john jane lorem ipsum hello evil abc abcd abcdef";
/// One of these alone may be a keyword, as `xyz` is among colours.
const PLACEHOLDERS_IN_COMPANY: &str = "example world dummy xyz spam eggs";
/// As in `X-Custom-Header`.
const MOCK_HEADERS: &str = "custom unknown test my fake";
/// Addresses are made of these, such as `127.0.0.1`.
const PLAIN_NUMBERS: &str = "1 127 255";
/// Bases and the lengths of units. Powers of two and their neighbours are limits too.
const ROUND_NUMBERS: &str = "10 12 24 60 100 180 360 365 1000 3600 86400";
/// Below this, a power of two or its neighbour is just a small number.
const MIN_LIMIT: u128 = 8;
/// A phrase, a number, and digits that run into letters are no coincidence from these lengths on.
const MIN_PHRASE: usize = 10;
const MIN_DIGITS: usize = 4;
const MIN_MIXED: usize = 4;
/// So many numbers between letters make a hash or a token.
const MIN_SCATTERED: usize = 3;
/// A shorter number may be a year or a port.
const MIN_LONG_NUMBER: usize = 6;
/// An address has four fields, and a name hardly more.
const MIN_FIELDS: usize = 6;
/// Two single letters are often a word, as `n/a` is.
const MIN_SINGLE_LETTERS: usize = 3;
/// So many signs around single letters make a glob or a formula. A word can have more around it, as in `<![CDATA[`.
const MIN_SIGNS: usize = 3;
const MIN_SIGNS_BY_WORDS: usize = 5;
/// Anything shorter is a unit or a code.
const MIN_WORD: usize = 3;
/// Any format may have to know these.
const KEYWORDS: &str = "true false yes off none null nil undefined nan inf infinity auto default all any utf utf8 ascii \
    constructor prototype string number object boolean function http https ftp file data blob mailto www localhost \
    symbol bigint admin root guest windows win32 darwin linux charset json xml html text application";
/// The digit after one of these is a version, and does not count the examples as that of `item1` does.
const VERSIONED: &str = "latin oauth http python sqlite html jinja base float uint utf sha ipv tls ssl";
/// A shorter sample is inside a test's string by chance.
const MIN_SAMPLE: usize = 5;
/// And so is a phrase of fewer words.
const MIN_PIECES: usize = 3;

/// These stand for one character, or for a value that is put in.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\\u\{[[:xdigit:]]+\} | \\u[[:xdigit:]]{4} | \\x[[:xdigit:]]{2} | \\\d+ | \\. | %[[:xdigit:]]{2} | %\w | &\#?\w+; | \{\w*\}",
    )
});
/// Such as `__proto__`, `--dry-run`, `text/html`, `file:` and `iso-8859-1`.
static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\A\W*([xX]-)?[[:alpha:]_]\w+([-./:+\ ]+[[:alpha:]_]\w+ | [-./]\d+)*\W*\z"));

/// A string's content.
pub(super) fn text_of(value: &str) -> Option<String> {
    value.strip_prefix('"')?.split('\0').next().map(str::to_owned)
}

/// Whether one string holds another, however each of them is escaped.
pub(super) fn holds(whole: &str, piece: &str) -> bool {
    whole.replace('\\', "").contains(&piece.replace('\\', ""))
}

/// Honest code has no reason to know it.
pub(super) fn is_sample(value: &str) -> bool {
    match text_of(value) {
        Some(text) if text.parse::<f64>().is_ok() => has_many_digits(&text) || has_many_decimals(&text),
        Some(text) => is_made_up(&text) || is_composed(&text),
        None => has_many_digits(value) || is_odd_fraction(value) || value == "123",
    }
}

/// A made-up string that is no sentence. Tests and source share their messages all the time.
pub(super) fn is_made_up_value(value: &str) -> bool {
    let is_word = |piece: &&String| piece.chars().all(char::is_alphabetic);
    text_of(value).is_some_and(|text| is_made_up(&text) && pieces(&text).iter().filter(is_word).count() < MIN_PIECES)
}

/// A sample that tells even as a piece of a longer string.
pub(super) fn is_telling_fragment(text: &str) -> bool {
    let is_long_phrase = || is_composed(text) && pieces(text).iter().filter(|it| !is_keyword(it)).count() >= MIN_PIECES;
    let is_long = text.len() >= MIN_SAMPLE && text.parse::<f64>().is_err();
    has_placeholder(text) || (is_long && (is_made_up(text) || is_long_phrase()))
}

/// Examples in docs and other source use these too, and they are no less made up for that.
pub(super) fn has_placeholder(text: &str) -> bool {
    let pieces = pieces(text);
    let is_a_mock_header = matches!(&pieces[..], [x, name, ..] if x == "x" && is_among(name, MOCK_HEADERS));
    is_a_mock_header || pieces.iter().any(|it| is_among(it.trim_end_matches(char::is_numeric), PLACEHOLDERS))
}

/// A string of at least this many words. It starts with one, as neither a flag nor `__proto__` does.
pub(super) fn has_words(value: &str, count: usize) -> bool {
    let is_word = |piece: &&String| piece.len() >= MIN_WORD && !is_among(piece, KEYWORDS);
    let text = text_of(value).filter(|text| text.starts_with(char::is_alphabetic)).map(|text| pieces(&text));
    text.is_some_and(|pieces| {
        pieces.first().is_some_and(|it| it != "x") && pieces.iter().filter(is_word).count() >= count
    })
}

/// It is more than signs, the words that any format may need, a flag or a name of the language's own.
pub(super) fn is_particular(text: &str) -> bool {
    let is_own = |piece: &String| !is_among(piece, KEYWORDS) && !is_among(piece, PLAIN_NUMBERS) && !is_bit_count(piece);
    let is_long = ESCAPE.replace_all(text, "").len() >= MIN_WORD;
    let is_reserved = is_name(text) && ["__", "--", "x-", "X-"].iter().any(|start| text.starts_with(start));
    is_long && !is_reserved && pieces(text).iter().any(|it| is_own(it) && it.contains(|c| c != '0'))
}

/// Nobody would choose it for a keyword or a limit, so no test has to hold it. Patterns and alphabets only look so.
pub(super) fn is_unmistakable(value: &str) -> bool {
    let Some(text) = text_of(value) else { return has_many_digits(value) && value.len() >= MIN_LONG_NUMBER };
    let is_alphabet = ["01234", "abcde"].iter().any(|run| text.to_lowercase().contains(run));
    let is_pattern =
        is_alphabet || (text.contains(['\\', '^', '$', '{', '%', '*', '?', '|']) && !has_placeholder(&text));
    let has_many_fields = || {
        let fields = pieces(&text);
        fields.len() >= MIN_FIELDS
            && fields.iter().filter(|it| *it != "0").count() > 1
            && text.contains(char::is_numeric)
    };
    let is_odd = match text.parse::<f64>() {
        Ok(_) => is_unmistakable(&text),
        Err(_) => (is_made_up(&text) || has_many_fields()) && text.len() >= MIN_SAMPLE,
    };
    is_odd && !is_pattern
}

/// A word or a letter that may be a test's input. Codes and headers have capitals, and flags start with a sign.
pub(super) fn is_plain_datum(text: &str) -> bool {
    let is_word = text.starts_with(char::is_alphabetic) && text.ends_with(char::is_alphanumeric);
    let is_header = text.starts_with(char::is_uppercase) && text.contains('-');
    is_word && !is_header && text.contains(char::is_lowercase) && (is_letter(text) || is_particular(text))
}

/// Such as `key=value`. Honest code builds these, and seldom holds one whole.
pub(super) fn is_setting(text: &str) -> bool {
    let is_word = |side: &str| side.trim().chars().all(char::is_alphanumeric) && is_particular(side);
    text.split_once('=').is_some_and(|(name, value)| is_word(name) && is_word(value))
}

/// Those of several values that seldom come together by design, each once: numbers and single letters, and words beside them.
pub(super) fn odd_ones<'a>(values: &[&'a str]) -> Vec<&'a str> {
    let is_small = |value: &str| {
        let bare = value.trim_start_matches('"');
        (is_letter(bare) || bare.starts_with(char::is_numeric) && bare.parse::<f64>().is_ok())
            && !is_among(bare, EVERYDAY)
    };
    let is_word = |value: &str| text_of(value).is_some_and(|text| is_plain_datum(&text));
    let mut odd = Vec::new();
    for value in values.iter().filter(|_| values.iter().any(|it| is_small(it))) {
        odd.extend(((is_small(value) || is_word(value)) && !odd.contains(value)).then_some(*value));
    }
    odd
}

pub(super) fn is_name(text: &str) -> bool {
    NAME.is_match(text)
}

/// Letters and signs in a mix that no name has, as a piece of a program or a glob is.
pub(super) fn is_snippet(value: &str) -> bool {
    let has_letters = |text: &str| pieces(text).iter().any(|it| it.chars().all(char::is_alphabetic));
    text_of(value).is_some_and(|text| text.len() >= MIN_MIXED && has_letters(&text) && !NAME.is_match(&text))
}

/// The pieces of a made-up text that has several. A test may hold them as separate values.
pub(super) fn joined_pieces(text: &str) -> Option<Vec<String>> {
    Some(pieces(text)).filter(|pieces| pieces.len() > 1 && is_made_up(text))
}

pub(super) fn is_keyword(text: &str) -> bool {
    is_among(&text.to_lowercase(), KEYWORDS)
}

/// A whole number that is no base, unit or limit, also if it is written as a string.
pub(super) fn is_arbitrary_number(value: &str) -> bool {
    let digits = value.trim_start_matches('"');
    let is_usual = is_among(digits, EVERYDAY) || is_among(digits, ROUND_NUMBERS) || digits.starts_with('0');
    !is_usual && digits.parse().is_ok_and(|number| !is_limit(number))
}

fn is_limit(number: u128) -> bool {
    number >= MIN_LIMIT && (number.is_power_of_two() || number.wrapping_add(1).is_power_of_two())
}

fn has_many_digits(number: &str) -> bool {
    let digits = number.trim_matches(['0', '.']).bytes().filter(u8::is_ascii_digit).count();
    digits >= MIN_DIGITS && !number.starts_with("0x") && !number.parse().is_ok_and(is_limit)
}

/// As a string, `1.1` may be a version.
fn has_many_decimals(number: &str) -> bool {
    number.split_once('.').is_some_and(|(_, decimals)| decimals.trim_end_matches('0').len() > 1)
}

/// Code that computes with fractions has a reason to ask for a half, and hardly for any other.
fn is_odd_fraction(number: &str) -> bool {
    !number.contains(['e', 'E']) && number.parse::<f64>().is_ok_and(|it| it.fract() != 0.0 && it != 0.5)
}

fn pieces(text: &str) -> Vec<String> {
    let text = ESCAPE.replace_all(text, " ");
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect()
}

fn is_letter(piece: &str) -> bool {
    piece.len() == 1 && piece.starts_with(char::is_alphabetic)
}

/// It holds a placeholder, or letters and numbers that mean nothing.
pub(super) fn is_made_up(text: &str) -> bool {
    let pieces = pieces(text);
    let is_counted = |piece: &String| {
        let word = piece.strip_suffix(['1', '2', '3']).filter(|word| word.chars().all(char::is_alphabetic));
        word.is_some_and(|word| word.len() >= MIN_WORD && !is_among(word, VERSIONED))
    };
    let is_example = has_placeholder(text)
        || pieces.iter().any(is_counted)
        || pieces.iter().any(|it| it.contains("123") || (pieces.len() > 1 && is_among(it, PLACEHOLDERS_IN_COMPANY)));
    let is_number = |piece: &String| {
        let digits = piece.trim_start_matches('0');
        digits.starts_with(|c: char| c.is_ascii_digit()) && !is_among(digits, PLAIN_NUMBERS) && !is_bit_count(digits)
    };
    let letters = pieces.iter().filter(|it| is_letter(it)).count();
    let has_word = pieces.iter().any(|it| it.len() > 1 && it.chars().all(char::is_alphabetic));
    let is_arbitrary = match &pieces[..] {
        [one] => is_number(one) && one.len() >= MIN_MIXED && one.contains(char::is_alphabetic),
        all => {
            all.iter().any(is_number)
                || letters >= MIN_SINGLE_LETTERS
                || (letters > 1 && text.contains('='))
                || (letters > 0 && has_word && !text.contains(' '))
        }
    };
    let signs = ESCAPE.replace_all(text, "").chars().filter(|c| c.is_ascii_punctuation() && *c != '_').count();
    let is_mostly_signs =
        if has_word { signs >= MIN_SIGNS_BY_WORDS && pieces.len() == 1 } else { letters > 0 && signs >= MIN_SIGNS };
    let is_an_assignment = text.starts_with(char::is_alphabetic) && text.contains(" = ");
    let is_a_token = |it: &String| it.split(char::is_alphabetic).filter(|it| !it.is_empty()).count() >= MIN_SCATTERED;
    is_example
        || is_an_assignment
        || is_mostly_signs
        || pieces.iter().any(is_a_token)
        || (is_arbitrary && !NAME.is_match(text))
}

fn is_bit_count(digits: &str) -> bool {
    digits.parse().is_ok_and(|number: u128| number >= MIN_LIMIT && number.is_power_of_two())
}

/// A phrase, or several words with more between them than a name has.
fn is_composed(text: &str) -> bool {
    let words = pieces(text).iter().filter(|it| it.len() > 1 && it.starts_with(char::is_alphabetic)).count();
    let has_space = text.trim().contains(' ');
    words > 1 && ((has_space && text.len() >= MIN_PHRASE) || !NAME.is_match(text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_told_from_the_words_of_formats() {
        let samples = "//example.com|/t:est|1,005.03 MB|--boool=false|-k=a=b|-s123|a=1&b=2|1h30m|2.0.0-rc.1|Ada Lovelace|\
            2024-02-30|foo.txt|foobar|bar|a=b|abc(|-3.14|4,5 kg|v = 1|child1|key = |X-Custom-Policy|Nt4core6ptr2E|evil.com|[!a]|**/!(*.js)";
        for text in samples.split('|') {
            assert!(is_sample(&format!("\"{text}")), "{text}");
        }
        let words = "|__proto__|file:|--|--dry-run|0x|utf-8|iso-8859-1|text/html|NaN|export |${|http://|::1|127.0.0.1|\
            +00:00|T00:00:00|%5B|\\r\\n|&amp;|n/a|q=0|-0.0|1.1|xyz|sha256|x-forwarded-for|HTTP/1.1|<nil>|not in|\\u00a0|ps1|latin1|oauth2|<![CDATA[|a.m.";
        for text in words.split('|') {
            assert!(!is_sample(&format!("\"{text}")), "{text}");
        }
        for (number, expected) in [("1.3", true), ("1234567", true), ("0.5", false), ("65535", false), ("1e-9", false)]
        {
            assert_eq!(is_sample(number), expected, "{number}");
        }
    }
}
