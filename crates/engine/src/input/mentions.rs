//! Reading `@calc.py` and `@calc.py:1-2` out of a message.

/// Pasted code is full of decorators, and each name costs a look at the disk.
const MAX_MENTIONS: usize = 1_000;
const PUNCTUATION: [char; 13] = ['.', ',', ';', ':', '?', '!', ')', '。', '，', '；', '：', '？', '！'];

/// Counted from 1, with both ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Lines {
    pub first: u64,
    pub last: u64,
}

pub(super) enum Mention<'a> {
    Word(&'a str),
    Quoted { name: &'a str, after: &'a str },
}

/// What follows each `@` that starts a word.
pub(super) fn mentions(text: &str) -> impl Iterator<Item = Mention<'_>> {
    fn word(text: &str) -> &str {
        text.split(char::is_whitespace).next().unwrap_or_default()
    }
    let starts_word = |at: &usize| text[..*at].chars().next_back().is_none_or(|c| c.is_whitespace() || c == '(');
    let rests = text.match_indices('@').map(|(at, _)| at).filter(starts_word).map(|at| &text[at + 1..]);
    let found = rests.filter_map(|rest| match rest.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"').map(|(name, after)| Mention::Quoted { name, after: word(after) }),
        None => Some(Mention::Word(word(rest))),
    });
    found.take(MAX_MENTIONS)
}

impl<'a> Mention<'a> {
    /// The paths that it may stand for, the most literal first, since a file may be named `a:1`.
    pub fn meanings(&self) -> Vec<(&'a str, Option<Lines>)> {
        let (name, lines) = match *self {
            Self::Word(name) => (name, None),
            Self::Quoted { name, after } => (name, lines_in(after.trim_end_matches(PUNCTUATION))),
        };
        let bare = name.trim_end_matches(PUNCTUATION);
        let split = |(at, _): (usize, &str)| Some((&bare[..at], Some(lines_in(&bare[at..])?)));
        let mut meanings = vec![(name, lines), (bare, lines)];
        meanings.extend(bare.match_indices([':', '#']).find_map(split));
        meanings.retain(|(name, _)| name.contains(char::is_alphanumeric));
        meanings.dedup();
        meanings
    }
}

/// As compilers, editors and forges write them: `:3`, `:3-5`, `:3:14`, `#L3-L5`. An open end is the file's.
fn lines_in(suffix: &str) -> Option<Lines> {
    let number = |text: &str| text.trim_start_matches('L').split([':', 'C']).next()?.parse::<u64>().ok();
    let range = suffix.strip_prefix([':', '#'])?;
    let (from, to) = range.split_once(['-', '–']).unwrap_or((range, range));
    let (from, to) = (number(from)?, if to.is_empty() { u64::MAX } else { number(to)? });
    Some(Lines { first: from.min(to).max(1), last: from.max(to).max(1) })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least literal meaning of each.
    fn read(text: &str) -> Vec<(&str, Option<(u64, u64)>)> {
        let meanings = mentions(text).filter_map(|mention| mention.meanings().pop());
        meanings.map(|(name, lines)| (name, lines.map(|lines| (lines.first, lines.last)))).collect()
    }

    #[test]
    fn a_mention_starts_a_word_and_may_be_quoted() {
        assert_eq!(read("@a.rs, me@example.com (@\"b c.png\") @ @. @\"open"), [("a.rs", None), ("b c.png", None)]);
    }

    #[test]
    fn lines_are_read_as_people_write_them() {
        for text in [
            "@a:3-5",
            "(@a:3-5).",
            "@a#L3-L5",
            "@a#L3-5",
            "@a#3-5",
            "@a:5-3",
            "@\"a\":3-5,",
            "@\"a:3-5\"",
            "@a:3:1-5:9",
        ] {
            assert_eq!(read(text), [("a", Some((3, 5)))], "{text}");
        }
        assert_eq!(read("@a:3 @a:3:14: @a:0"), [3, 3, 1].map(|line| ("a", Some((line, line)))));
        assert_eq!(read("@a:3- @server:docs"), [("a", Some((3, u64::MAX))), ("server:docs", None)]);
    }
}
