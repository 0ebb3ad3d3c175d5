//! The text of a file that is most like what an edit looked for, to be quoted so that the next try can hit.

use std::ops::Range;

use bstr::ByteSlice;

/// The share of the wanted text's letter pairs that a passage must have to be worth quoting.
const MIN_LIKENESS_PERCENT: usize = 40;
const MAX_QUOTED_BYTES: usize = 3_000;
/// How far a quote goes beyond the passage to reach the end of a line. Longer lines are data.
const MAX_MARGIN_BYTES: usize = 200;
/// How many lines the file may have gained within the passage.
const MAX_GAINED_LINES: usize = 10;

/// Bytes of `text`: whole lines, unless those are very long.
pub(crate) fn nearest(text: &[u8], wanted: &[u8]) -> Option<Range<usize>> {
    let found = most_alike(&letters(text), &letters(wanted))?;
    let mut places = text.iter().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace()).map(|(at, _)| at);
    let (first, last) = (places.nth(found.start)?, places.nth(found.len() - 2)?);
    let passage = reaching_both_ends(text, whole_lines(text, first..last + 1), wanted);
    Some(from_first_difference(text, passage, wanted))
}

/// Spacing and case are what models get wrong most, so neither counts.
fn letters(text: &[u8]) -> Vec<u8> {
    text.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase).collect()
}

/// The stretch of `text`, no longer than `wanted`, that shares most pairs of letters with it. It takes one pass.
fn most_alike(text: &[u8], wanted: &[u8]) -> Option<Range<usize>> {
    let pair = |letters: &[u8], at: usize| usize::from(u16::from_be_bytes([letters[at], letters[at + 1]]));
    let width = wanted.len().checked_sub(1)?;
    let mut in_wanted = vec![0_usize; 1 << 16];
    (0..width).for_each(|at| in_wanted[pair(wanted, at)] += 1);

    let (mut in_window, mut shared, mut best) = (vec![0_usize; 1 << 16], 0, (0, 0..0));
    for at in 0..text.len().saturating_sub(1) {
        let entering = pair(text, at);
        in_window[entering] += 1;
        shared += usize::from(in_window[entering] <= in_wanted[entering]);
        if let Some(leaving) = at.checked_sub(width).map(|at| pair(text, at)) {
            shared -= usize::from(in_window[leaving] <= in_wanted[leaving]);
            in_window[leaving] -= 1;
        }
        if shared > best.0 {
            best = (shared, (at + 1).saturating_sub(width)..at + 1);
        }
    }
    let (shared, mut pairs) = best;
    let end = pairs.end + 1;
    let start = pairs.find(|at| in_wanted[pair(text, *at)] > 0)?;
    (shared * 100 >= width * MIN_LIKENESS_PERCENT).then_some(start..end)
}

fn whole_lines(text: &[u8], range: Range<usize>) -> Range<usize> {
    let start = text[..range.start].rfind_byte(b'\n').map_or(0, |at| at + 1);
    let end = text[range.end..].find_byte(b'\n').map_or(text.len(), |at| range.end + at);
    let start = start.max(range.start.saturating_sub(MAX_MARGIN_BYTES));
    char_start(text, start)..char_start(text, end.min(range.end + MAX_MARGIN_BYTES))
}

fn char_start(text: &[u8], at: usize) -> usize {
    let is_continuation = |at: &usize| text.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    (at.saturating_sub(3)..=at).rfind(|at| !is_continuation(at)).unwrap_or(at)
}

/// Where the file has gained lines, the first or the last wanted line lies a little outside the passage.
fn reaching_both_ends(text: &[u8], passage: Range<usize>, wanted: &[u8]) -> Range<usize> {
    let is = |line: &[u8], wanted: Option<&[u8]>| Some(line.trim_ascii()) == wanted.map(<[u8]>::trim_ascii);
    let distance = |lines: &mut dyn Iterator<Item = &[u8]>, wanted: Option<&[u8]>| {
        let lines: Vec<&[u8]> = lines.take(MAX_GAINED_LINES + 1).collect();
        let found = lines.iter().position(|line| is(line, wanted))?;
        Some(lines[..=found].iter().map(|line| line.len() + 1).sum::<usize>() - 1)
    };
    let mut wanted = wanted.trim_ascii().split_str("\n");
    let (first, last) = (wanted.next(), wanted.last());
    let is_lacking = |wanted: &Option<&[u8]>| !text[passage.clone()].lines().any(|line| is(line, *wanted));
    let before = is_lacking(&first).then(|| distance(&mut text[..passage.start].rsplit_str("\n"), first));
    let after = is_lacking(&last).then(|| distance(&mut text[passage.end..].split_str("\n"), last));
    passage.start - before.flatten().unwrap_or(0)..passage.end + after.flatten().unwrap_or(0)
}

/// A passage that is too long to quote is quoted from the line before the first that differs.
fn from_first_difference(text: &[u8], passage: Range<usize>, wanted: &[u8]) -> Range<usize> {
    if passage.len() <= MAX_QUOTED_BYTES {
        return passage;
    }
    let wanted: std::collections::HashSet<&[u8]> = wanted.lines().collect();
    // The first line may be a neighbour of the passage, or be wanted only in part.
    let lines = text[passage.clone()].split_str("\n").enumerate();
    let same = lines.take_while(|(index, line)| *index == 0 || wanted.contains(line)).map(|(_, line)| line.len() + 1);
    let same: Vec<usize> = same.collect();
    let differs = same.iter().sum::<usize>() < passage.len();
    let start = passage.start + if differs { same.iter().rev().skip(1).sum() } else { 0 };
    start..char_start(text, passage.end.min(start + MAX_QUOTED_BYTES))
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = "import os\n\ndef total(items, limit):\n    # Adds up the \u{201c}prices\u{201d}.\n    \
        result = sum(item.price for item in items if item.in_stock and item.price < limit)\n    return result\n\n\
        x = 2\n# 计算所有商品的总价\n";

    fn quote<'a>(text: &'a str, wanted: &str) -> &'a str {
        nearest(text.as_bytes(), wanted.as_bytes()).map_or("", |found| &text[found])
    }

    #[test]
    fn each_kind_of_miss_shows_the_lines_that_were_meant() {
        let lines: Vec<&str> = CODE.lines().collect();
        for (wanted, meant) in [
            ("item.instock", 4..5),
            ("DEF TOTAL(", 2..3),
            ("Adds up the \"prices\"", 3..4),
            ("x = 1", 7..8),
            ("计算全部商品的总价", 8..9),
            ("6\t    return result", 5..6),
            ("def total(\n    items,\n    limit,\n):", 2..3),
            (&format!("\n{}\n{}\n{}\n", lines[2], lines[4], lines[5]), 2..6),
        ] {
            let (quoted, meant) = (quote(CODE, wanted), lines[meant].join("\n"));
            assert!(
                quoted.contains(&meant) && quoted.lines().count() <= meant.lines().count() + 1,
                "{wanted}: {quoted}"
            );
        }
        assert_eq!(quote(CODE, "Zwölf Boxkämpfer"), "");
    }

    #[test]
    fn the_difference_is_shown_however_far_in_it_lies() {
        let minified = format!("{}retries=3;{}", "é=b+c;".repeat(5_000), "d=é*f;".repeat(5_000));
        let quoted = quote(&minified, "retries = 4;");
        assert!(quoted.contains("retries=3;") && quoted.len() < 500, "{quoted}");

        let long: String = (0..150_000).map(|number| format!("value_{number} = {}\n", number * 7)).collect();
        let wanted: Vec<&str> = long.lines().skip(140_000).take(400).collect();
        let quoted = quote(&long, &wanted.join("\n").replace("value_140390 =", "value_140390 :="));
        assert!(quoted.contains("value_140390 = 982730\n") && quoted.len() <= MAX_QUOTED_BYTES, "{quoted}");
    }

    proptest::proptest! {
        #[test]
        fn a_quote_is_whole_characters_of_the_file(text in "[abé \n]{0,40}", wanted in "[abé \n]{0,12}") {
            assert!(text.contains(quote(&text, &wanted)));
        }
    }
}
