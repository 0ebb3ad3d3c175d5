//! Cutting a hunk into the statements that were changed, so that a tested line does not vouch for its neighbour.

use super::{File, Hunk};
use crate::syntax::Text;
use crate::text::words;

/// Pairing lines takes quadratic time, and a longer hunk is a rewrite.
const MAX_PAIRED_LINES: usize = 60;
/// Two lines that share this much of their tokens are two versions of one statement.
const MIN_LIKENESS: f64 = 0.6;

/// Old lines, and the new ones in their place.
type Run<'a> = (&'a [usize], &'a [usize]);

/// The hunk, cut where a function ends, around each statement that was edited in place, and at blank lines.
pub(super) fn statements(file: &File, hunk: &Hunk) -> Vec<Hunk> {
    let File { old, new, .. } = file;
    let runs = by_function(file, hunk).into_iter().flat_map(|run| by_statement(file, run));
    let mut at = (0..hunk.at).rfind(|line| !new.lines[*line].code.is_empty()).map_or(hunk.at, |line| line + 1);
    let mut hunks: Vec<Hunk> = Vec::new();
    for (old_lines, new_lines) in runs {
        let starts = |text: &Text, lines: &[usize]| lines.first().is_none_or(|line| text.starts_statement(*line));
        if hunks.is_empty() || (starts(old, old_lines) && starts(new, new_lines)) {
            hunks.push(Hunk { old: Vec::new(), new: Vec::new(), at });
        }
        if let Some(last) = hunks.last_mut() {
            last.old.extend(old_lines);
            last.new.extend(new_lines);
            last.at = last.new.first().copied().unwrap_or(last.at);
        }
        at = new_lines.last().map_or(at, |line| line + 1);
    }
    hunks
}

fn by_function<'a>(File { old, new, .. }: &File, hunk: &'a Hunk) -> Vec<Run<'a>> {
    let owner = |text: &Text, line: usize| text.function_at(line).map(|function| function.full_name.clone());
    let mut before: Vec<&[usize]> = hunk.old.chunk_by(|a, b| owner(old, *a) == owner(old, *b)).collect();
    let mut runs: Vec<Run<'a>> = Vec::new();
    for after in hunk.new.chunk_by(|a, b| owner(new, *a) == owner(new, *b)) {
        match before.iter().position(|lines| owner(old, lines[0]) == owner(new, after[0])) {
            Some(index) => {
                runs.extend(before.drain(..index).map(|lines| (lines, &[][..])));
                runs.push((before.remove(0), after));
            }
            None => runs.push((&[], after)),
        }
    }
    runs.extend(before.into_iter().map(|lines| (lines, &[][..])));
    runs
}

fn by_statement<'a>(file: &File, run: Run<'a>) -> Vec<Run<'a>> {
    let mut pairs = edited_in_place(file, run);
    // The lines of a rewrite make sense only together. One in which just a value or an operator changed is no part of it.
    if is_rewrite(file, run, &pairs) {
        pairs.retain(|(old, new)| names(&file.old, run.0[*old]).eq(names(&file.new, run.1[*new])));
    }
    let mut runs = Vec::new();
    for (index, gap) in between(run, &pairs).enumerate() {
        runs.extend(by_paragraph(file, gap));
        runs.extend(pairs.get(index).map(|(old, new)| (&run.0[*old..=*old], &run.1[*new..=*new])));
    }
    runs
}

/// Statements were replaced by unlike ones, or one was spread over several.
fn is_rewrite(file: &File, run: Run<'_>, pairs: &[(usize, usize)]) -> bool {
    let is_like_an_old_one = |line: &usize| pairs.iter().any(|(was, _)| likeness(file, run.0[*was], *line).is_some());
    between(run, pairs).any(|(old, new)| (!old.is_empty() && !new.is_empty()) || new.iter().any(is_like_an_old_one))
}

/// What lies before each pair, and after the last.
fn between<'a>((old, new): Run<'a>, pairs: &[(usize, usize)]) -> impl Iterator<Item = Run<'a>> {
    let starts = [(0, 0)].into_iter().chain(pairs.iter().map(|(old, new)| (old + 1, new + 1)));
    let ends = pairs.iter().copied().chain([(old.len(), new.len())]);
    starts.zip(ends).map(move |(start, end)| (&old[start.0..end.0], &new[start.1..end.1]))
}

fn names(text: &Text, line: usize) -> impl Iterator<Item = &str> {
    let is_name = |token: &&str| token.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let is_truth = |token: &str| token.eq_ignore_ascii_case("true") || token.eq_ignore_ascii_case("false");
    text.lines[line].code.split_whitespace().filter(is_name).filter(move |token| !is_truth(token))
}

/// The places in the run of each old statement and its new version.
fn edited_in_place(file: &File, (old, new): Run<'_>) -> Vec<(usize, usize)> {
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (index, was) in old.iter().enumerate().filter(|_| old.len().max(new.len()) <= MAX_PAIRED_LINES) {
        let free = pairs.last().map_or(0, |(_, taken)| taken + 1)..new.len();
        let alike = free.rev().filter_map(|at| Some((at, likeness(file, *was, new[at])?)));
        pairs.extend(alike.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(at, _)| (index, at)));
    }
    pairs
}

/// `None` unless the lines are two versions of one statement.
fn likeness(File { old, new, .. }: &File, was: usize, is: usize) -> Option<f64> {
    if !old.starts_statement(was) || !new.starts_statement(is) || old.indent(was) != new.indent(is) {
        return None;
    }
    let (was, is) = (old.lines[was].code.trim(), new.lines[is].code.trim());
    let shared =
        |one: &str, other: &str| one.split(' ').filter(|it| other.split(' ').any(|token| token == *it)).count();
    let likeness = (shared(was, is) + shared(is, was)) as f64 / (was.split(' ').count() + is.split(' ').count()) as f64;
    let both_return = [was, is].iter().all(|line| words(line).next() == Some("return"));
    let set_the_same = was.split_once(" = ").zip(is.split_once(" = ")).is_some_and(|(was, is)| was.0 == is.0);
    (likeness >= MIN_LIKENESS || both_return || set_the_same).then_some(likeness)
}

fn by_paragraph<'a>(file: &File, (old, new): Run<'a>) -> Vec<Run<'a>> {
    let (before, after) = (paragraphs(&file.old, old), paragraphs(&file.new, new));
    match (before.len(), after.len()) {
        (_, 0) => before.into_iter().map(|lines| (lines, &[][..])).collect(),
        // It is not known which of them took the place of the old lines, so each is just left out.
        (0, _) | (1, 2..) => after.into_iter().map(|lines| (&[][..], lines)).collect(),
        _ => vec![(old, new)],
    }
}

fn paragraphs<'a>(text: &Text, lines: &'a [usize]) -> Vec<&'a [usize]> {
    let is_apart = |above: usize, line: usize| {
        let has_blank = (above + 1..line).any(|between| text.written(between).is_empty());
        has_blank && text.starts_statement(line) && text.indent(line) <= text.indent(lines[0])
    };
    lines.chunk_by(|above, line| !is_apart(*above, *line)).collect()
}
