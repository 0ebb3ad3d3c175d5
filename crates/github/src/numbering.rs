//! Where `#1` and `#2` count things, as the frames of a stack trace or the steps of a build do, and name no issue.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::Regex;

/// Words after which a number says which one of them is meant.
const COUNTED: [&str; 10] =
    ["frame", "thread", "process", "worker", "argument", "arg", "parameter", "attempt", "step", "line"];
/// A frame's function and place fit in this, and so does a log's prefix.
const MAX_CONTEXT_BYTES: usize = 300;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)#(\d{1,4})\b"));
/// What follows only a frame's number: an address, a path, a call or a gap up to the next column.
static FRAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?-u)^:?(?: +(?:0x|pc |/\w|[A-Z]:\\|\{main\}|<signal|[\w:.$\\>-]+ ?\(\) at )| {3,}\w)"));
/// A place in code, as `calc.py:3` or `a.php(12)`.
static PLACE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)\w\.[A-Za-z]+(?::\d|\(\d)"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// The places in a text of each `#` that counts.
pub(crate) struct Numbering(HashSet<usize>);

struct Numbered<'a> {
    at: usize,
    number: u32,
    /// Its line, on either side of it.
    before: &'a str,
    after: &'a str,
}

impl Numbering {
    pub fn of(text: &str) -> Self {
        let all: Vec<Numbered> = NUMBER.find_iter(text).map(|found| Numbered::new(text, found.range())).collect();
        let mut counting: HashSet<usize> = all.iter().filter(|it| it.counts_by_itself()).map(|it| it.at).collect();

        // No issue has the number 0, so what counts up from there is something else.
        let mut next = None;
        for numbered in all.iter().filter(|it| it.after.starts_with([' ', ':'])) {
            if numbered.number == 0 || Some(numbered.number) == next {
                counting.insert(numbered.at);
                next = Some(numbered.number + 1);
            }
        }

        // The lines of one log start alike, but for their times.
        let mut alike: HashMap<String, Vec<&Numbered>> = HashMap::new();
        for numbered in all.iter().filter(|it| !it.before.contains('#') && it.after.starts_with([' ', ':'])) {
            let prefix = numbered.before.replace(|c: char| c.is_ascii_digit() || c.is_whitespace(), "");
            alike.entry(prefix).or_default().push(numbered);
        }
        for (prefix, lines) in alike {
            let pairs = lines.windows(2).filter(|pair| pair[1].number == pair[0].number + 1);
            let frames = pairs.filter(|pair| pair.iter().all(|line| PLACE.is_match(line.after)));
            counting.extend(frames.flatten().map(|line| line.at));
            if prefix.is_empty() && is_enumeration(&lines) {
                counting.extend(lines.iter().map(|line| line.at));
            }
        }
        Self(counting)
    }

    pub fn covers(&self, at: usize) -> bool {
        self.0.contains(&at)
    }
}

/// Whether lines that start with their numbers count from 1, or repeat a number, as a build's steps do.
fn is_enumeration(lines: &[&Numbered]) -> bool {
    lines.windows(2).any(|pair| (pair[0].number, pair[1].number) == (1, 2) || pair[0].number == pair[1].number)
}

impl<'a> Numbered<'a> {
    fn new(text: &'a str, span: std::ops::Range<usize>) -> Self {
        let before = &text[text.ceil_char_boundary(span.start.saturating_sub(MAX_CONTEXT_BYTES))..span.start];
        let after = &text[span.end..text.floor_char_boundary(span.end + MAX_CONTEXT_BYTES)];
        Self {
            at: span.start,
            number: text[span.start + 1..span.end].parse().unwrap_or_default(),
            before: before.rsplit('\n').next().unwrap_or_default(),
            after: after.lines().next().unwrap_or_default(),
        }
    }

    fn counts_by_itself(&self) -> bool {
        let word = self.before.trim_end().rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        COUNTED.iter().any(|counted| word.eq_ignore_ascii_case(counted)) || FRAME.is_match(self.after)
    }
}
