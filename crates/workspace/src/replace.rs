//! Finding the text that the model means, and replacing it without disturbing any other byte.

use std::ops::Range;

use bstr::ByteSlice;

use crate::mismatch::Mismatch;
use crate::nearest::nearest;
use crate::text::uses_crlf;

/// Tab widths that a model may have assumed, likeliest first.
const TAB_WIDTHS: [usize; 4] = [4, 2, 8, 3];
/// Enough to tell occurrences apart, in a message of one line.
const MAX_PLACES_NAMED: usize = 10;
/// Inexact matching compares every line with every other, so it is tried on files of this many lines at most.
const MAX_LINES_COMPARED: usize = 100_000;

/// Bytes of the file with LF line ends, and what takes their place.
type Splice = (Range<usize>, Vec<u8>);

pub(crate) fn replace(file: &[u8], old: &str, new: &str, all: bool) -> Result<Vec<u8>, Mismatch> {
    if old == new {
        return Err(Mismatch::Same);
    } else if old.is_empty() {
        return if file.is_empty() { Ok(new.into()) } else { Err(Mismatch::Empty) };
    }
    // A model that spells out the carriage returns means them.
    let literal = old.contains('\r') && file.contains_str(old);
    let unify = |text: &[u8]| if literal { text.to_vec() } else { text.replace("\r\n", "\n") };
    let (text, old, new) = (unify(file), unify(old.as_bytes()), unify(new.as_bytes()));

    let mut splices = exact(&text, &old, &new, all);
    if splices.is_empty() {
        splices = without_final_newline(&text, &old, &new).unwrap_or_else(|| reindented(&text, &old, &new));
    }
    let overlap = splices.windows(2).any(|pair| pair[0].0.end > pair[1].0.start);
    match splices.len() {
        0 => Err(miss(&text, &old)),
        2.. if !all || overlap => Err(ambiguity(&text, &splices)),
        _ if !file.is_utf8() && !splices.iter().all(|it| suits_any_encoding(&text, it)) => Err(Mismatch::NotUtf8),
        _ if literal => Ok(splice(file, &text, &splices, &[])),
        _ => {
            let shifted = file.find_iter("\r\n").enumerate().map(|(earlier, at)| at - earlier);
            Ok(splice(file, &text, &splices, &shifted.collect::<Vec<_>>()))
        }
    }
}

/// When one match is wanted, overlapping ones count too.
fn exact(text: &[u8], old: &[u8], new: &[u8], all: bool) -> Vec<Splice> {
    let finder = memchr::memmem::Finder::new(old);
    let (step, limit) = if all { (old.len(), usize::MAX) } else { (1, MAX_PLACES_NAMED + 1) };
    let starts = std::iter::successors(finder.find(text), |at| Some(at + step + finder.find(&text[at + step..])?));
    starts.take(limit).map(|at| (at..at + old.len(), new.to_vec())).collect()
}

/// Numbered lines do not show that the last one has no newline.
fn without_final_newline(text: &[u8], old: &[u8], new: &[u8]) -> Option<Vec<Splice>> {
    let old = old.strip_suffix(b"\n").filter(|old| !old.is_empty() && text.ends_with(old))?;
    Some(vec![(text.len() - old.len()..text.len(), new.strip_suffix(b"\n").unwrap_or(new).to_vec())])
}

/// Applies `splices` to `file`. `crlf` holds the places of those newlines in `text` that are CRLF in `file`.
fn splice(file: &[u8], text: &[u8], splices: &[Splice], crlf: &[usize]) -> Vec<u8> {
    let in_file = |at: usize| at + crlf.partition_point(|newline| *newline < at);
    let (mut result, mut copied) = (Vec::with_capacity(file.len()), 0);
    for (range, new) in splices {
        // What both sides share is copied from the file, so that mixed line ends survive.
        let (head, tail) = shared_ends(&text[range.clone()], new);
        let (start, new) = (range.start + head, &new[head..new.len() - tail]);
        let wants_crlf = !crlf.is_empty()
            && new.contains(&b'\n')
            && text[start..]
                .find_byte(b'\n')
                .map_or_else(|| uses_crlf(file), |at| crlf.binary_search(&(start + at)).is_ok());
        result.extend(&file[copied..in_file(start)]);
        result.extend(if wants_crlf { new.replace("\n", "\r\n") } else { new.to_vec() });
        copied = in_file(range.end - tail);
    }
    result.extend(&file[copied..]);
    result
}

#[derive(Clone, Copy)]
struct Line<'a> {
    start: usize,
    whole: &'a [u8],
    indent: &'a [u8],
    body: &'a [u8],
}

impl Line<'_> {
    fn columns(&self, tab: usize) -> usize {
        self.indent.iter().map(|byte| if *byte == b'\t' { tab } else { 1 }).sum()
    }
}

fn lines(text: &[u8]) -> Vec<Line<'_>> {
    let mut next = 0;
    let line = |whole: &'_ [u8]| whole.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    let lines = text.split_str("\n").take(MAX_LINES_COMPARED).map(|whole| {
        let (indent, body) = whole.split_at(line(whole));
        let start = next;
        next += whole.len() + 1;
        Line { start, whole, indent, body: body.trim_ascii_end() }
    });
    lines.collect()
}

/// Matches that differ from `old` only in tabs against spaces, or in blanks at the ends of lines.
fn reindented(text: &[u8], old: &[u8], new: &[u8]) -> Vec<Splice> {
    let (file, old, new) = (lines(text), lines(old), lines(new));
    if file.len() == MAX_LINES_COMPARED || old.iter().all(|line| line.body.is_empty()) {
        return Vec::new();
    }
    let uses_tabs = |lines: &[Line]| lines.iter().find_map(|line| line.indent.first()).map(|byte| *byte == b'\t');
    let splice = |found: &[Line]| {
        let (range, tab) = fit(found, &old)?;
        let tabs = uses_tabs(found).or_else(|| uses_tabs(&file)).unwrap_or(false);
        let written = new.iter().enumerate().map(|(index, line)| {
            let inner = index > 0 && index + 1 < new.len();
            let kept = old.iter().zip(found).find(|(old, found)| old.whole == line.whole && old.body == found.body);
            if let Some((_, found)) = kept.filter(|_| inner && !line.indent.is_empty()) {
                return found.whole.to_vec();
            }
            let columns = line.columns(tab);
            let (tabs, spaces) = if tabs { (columns / tab, columns % tab) } else { (0, columns) };
            [&b"\t".repeat(tabs), &b" ".repeat(spaces), &line.whole[line.indent.len()..]].concat()
        });
        Some((range, bstr::join("\n", written)))
    };
    file.windows(old.len()).filter_map(splice).collect()
}

/// Where in `found` the lines `old` lie, and the tab width at which their indents agree. As in an exact match, the
/// first may start and the last may end in the middle of a line.
fn fit(found: &[Line], old: &[Line]) -> Option<(Range<usize>, usize)> {
    let last = old.len() - 1;
    let starts_midway = last > 0 && old[0].indent.is_empty();
    let pairs = || found.iter().zip(old).enumerate();
    let same_words = pairs().all(|(index, (found, old))| match index {
        0 if starts_midway => found.body.ends_with(old.body),
        _ if index == last => found.body.starts_with(old.body),
        _ => found.body == old.body,
    });
    if !same_words {
        return None;
    }
    let indented =
        || pairs().skip(usize::from(starts_midway)).map(|(_, pair)| pair).filter(|(_, old)| !old.body.is_empty());
    let tab =
        TAB_WIDTHS.into_iter().find(|tab| indented().all(|(found, old)| found.columns(*tab) == old.columns(*tab)))?;

    let (first, end) = (found[0], found[last]);
    let start = first.start + if starts_midway { first.indent.len() + first.body.len() - old[0].body.len() } else { 0 };
    let end = end.start + if old[last].whole.is_empty() { 0 } else { end.indent.len() + old[last].body.len() };
    Some((start..end, tab))
}

fn ambiguity(text: &[u8], splices: &[Splice]) -> Mismatch {
    let line_of = |(range, _): &Splice| (memchr::memchr_iter(b'\n', &text[..range.start]).count() + 1).to_string();
    let places: Vec<String> = splices.iter().take(MAX_PLACES_NAMED).map(line_of).collect();
    Mismatch::Ambiguous(places.join(", ") + if splices.len() > places.len() { " and more" } else { "" })
}

fn miss(text: &[u8], old: &[u8]) -> Mismatch {
    if !old.is_ascii() && !text.is_utf8() {
        return Mismatch::NotUtf8;
    }
    let Some(found) = nearest(text, old) else { return Mismatch::Absent };
    let line = memchr::memchr_iter(b'\n', &text[..found.start]).count() + 1;
    Mismatch::Near { line, text: text[found].to_str_lossy().into_owned() }
}

/// Whether a splice means the same in every encoding that extends ASCII.
fn suits_any_encoding(text: &[u8], (range, new): &Splice) -> bool {
    let old = &text[range.clone()];
    let (head, tail) = shared_ends(old, new);
    let start = range.start + head;
    // In GBK, Big5 and Shift JIS, a character's second byte can be any from the digits on.
    let may_split_character =
        text[..start].last().is_some_and(|byte| !byte.is_ascii()) && text.get(start).is_some_and(|byte| *byte >= b'0');
    old[head..old.len() - tail].is_ascii() && new[head..new.len() - tail].is_ascii() && !may_split_character
}

/// How many bytes at the start, and then at the end, are the same in both.
fn shared_ends(old: &[u8], new: &[u8]) -> (usize, usize) {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    (head, old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(file: &str, old: &str, new: &str, expected: Result<&str, Mismatch>) {
        let result = replace(file.as_bytes(), old, new, false).map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(result, expected.map(str::to_owned));
    }

    #[test]
    fn line_ends_are_the_files_own() {
        check("a\r\nb\r\nc\r\n", "a\nb", "a\nx\ny", Ok("a\r\nx\r\ny\r\nc\r\n"));
        check("a\r\nb", "b", "b\nc", Ok("a\r\nb\r\nc"));
        check("a\r\nb\r\n", "a\n", "", Ok("b\r\n"));
        check("a\r\nb\r\n", "\nb", "\nc", Ok("a\r\nc\r\n"));
        check("a\nb\n", "a\r\nb", "x\r\ny", Ok("x\ny\n"));
        check("a\r\nb\nc\r\n", "a\nb\nc\n", "a\nB\nB\nc\n", Ok("a\r\nB\nB\nc\r\n"));
        check("a\r\nb\r\n", "a\r\n", "a\n", Ok("a\nb\r\n"));
    }

    #[test]
    fn a_missing_final_newline_stays_missing() {
        check("a\nb", "b", "c", Ok("a\nc"));
        check("a\nb", "b\n", "c\n", Ok("a\nc"));
    }

    #[test]
    fn indentation_is_the_files_own() {
        let go = "func f() {\n\tif x {\n\t\treturn 1\n\t}\n}\n";
        let edited = "func f() {\n\tif x {\n\t\tlog()\n\t\treturn 2\n\t}\n}\n";
        check(go, "    if x {\n        return 1\n", "    if x {\n        log()\n        return 2\n", Ok(edited));
        check(go, "if x {\n    return 1", "if x {\n    log()\n    return 2", Ok(edited));
        check(go, "        return 1", "        log()\n        return 2", Ok(edited));
        check("def f():\n    pass\n", "\tpass", "\tx()\n\ty()", Ok("def f():\n    x()\n    y()\n"));
        check("\ta\r\n\tb\r\n", "    a\n    b", "    a\n    c", Ok("\ta\r\n\tc\r\n"));
        check("a:\n  b  \n  c\n", "a:\n  b\n  c", "a:\n  b\n  d", Ok("a:\n  b  \n  d\n"));
    }

    #[test]
    fn several_matches_are_refused_with_their_lines() {
        check("x\ny\nx\n", "x", "z", Err(Mismatch::Ambiguous("1, 3".into())));
        check("\tx\ny\n\tx\n", "    x", "    z", Err(Mismatch::Ambiguous("1, 3".into())));
        check("x\nx\nx\n", "x\nx", "z", Err(Mismatch::Ambiguous("1, 2".into())));
        assert_eq!(replace(b"x\r\ny x\r\n", "x", "1\n2", true).unwrap(), b"1\r\n2\r\ny 1\r\n2\r\n");
    }

    #[test]
    fn a_miss_quotes_the_nearest_text() {
        let near = Mismatch::Near { line: 2, text: "\tlet total = sum(items);\n\tdone();".into() };
        check("start();\n\tlet total = sum(items);\n\tdone();\n", "  let total = sum(item);\n  done();", "", Err(near));
        check("one\ntwo\n", "completely different", "", Err(Mismatch::Absent));
        assert_eq!(replace(b"caf\xe9\n", "caf\u{fffd}", "x", false), Err(Mismatch::NotUtf8));
    }

    proptest::proptest! {
        #[test]
        fn no_input_panics(file in "[ab \t\r\n]{0,16}", old in "[ab \t\r\n]{0,6}", new in "[abé \t\n]{0,6}", all: bool) {
            if let Ok(result) = replace(file.as_bytes(), &old, &new, all) {
                assert!(result.is_utf8());
            }
        }
    }
}
