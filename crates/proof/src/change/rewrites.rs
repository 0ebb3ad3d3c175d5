//! Rewritten lines that may only say the same thing in other words.
//!
//! If the tests pass with the old lines and with the new, the edit is untested, or no test could tell the two apart.
//! The text narrows that down, and an experiment then shows whether the tests depend on the lines.

use std::collections::BTreeSet;

use super::idioms::is_tidied;
use super::wording::Wording;
use super::{Attempt, Change, File, Hunk, Part, Strength, hunks, only_in};
use crate::syntax::{Flow, Function, Splice, Text};
use crate::text::{is_among, words};

/// One name that takes another's place, as `min` may take that of `max`, is an edit and no rewrite.
const MIN_CHANGED_NAMES: usize = 3;
/// Fewer lines are a fix, which is no reason to drop others.
const MIN_REPLACED_LINES: usize = 6;
const EXITS: &str = "return raise throw assert panic";
const NULLS: &str = "nil null None nullptr NULL";

/// The experiments that show a part to be a restatement.
pub(crate) struct Rewrite {
    /// All the edits to its function, if they are a rewrite only together. The checks must pass without them.
    pub together: Option<Attempt>,
    /// Ways to break the new lines. The first that builds must fail the checks.
    pub breaking: Vec<Attempt>,
}

impl Change {
    /// `None` if the text of `part` shows new work: another value, operator or decision, or a call that came or went.
    pub fn rewrite(&self, part: &Part) -> Option<Rewrite> {
        let file = &self.files[part.file];
        let function = file.function_of(part.hunks.first()?)?;
        if is_superseded(file, function, part)
            || fed_a_replaced_line(file, function, part)
            || keeps_flow(file, function, &part.hunks)
        {
            return Some(Rewrite { together: None, breaking: Attempt::emptying(function, Strength::Reached) });
        }
        let (was, is) = wordings(file, &part.hunks)?;
        let is_new_variable = |name: &str| self.brings_variable(name) && !is_known_to(file, function, name);
        let is_rewrite = was.plain == is.plain
            || is_tidied(&was, &is, file.new.language)
            || is_reworked(&was, &is)
            || follows(&was, &is, &is_new_variable)
            || is_known_to_be_null(file, function, part, &was, &is)
            || only_reorders_declarations(file, &part.hunks);
        is_rewrite.then(|| Rewrite { together: None, breaking: breaking(file, function, &part.hunks) })
    }

    /// The same for the whole function that holds `part`.
    pub fn rewrite_around(&self, part: &Part) -> Option<Rewrite> {
        let file = &self.files[part.file];
        let function = file.function_of(part.hunks.first()?)?;
        let all = &part.hunks_of_function;
        // A hunk that starts in the function above is not among them.
        let holds = |own: &Hunk| {
            all.iter().any(|it| {
                own.old.iter().all(|line| it.old.contains(line)) && own.new.iter().all(|line| it.new.contains(line))
            })
        };
        if !part.hunks.iter().all(holds) {
            return None;
        }
        let is_rewrite =
            keeps_flow(file, function, all) || wordings(file, all).is_some_and(|(was, is)| is_reworked(&was, &is));
        is_rewrite.then(|| Rewrite {
            together: Some(file.putting_back(all, &only_in(&file.old, &file.new))),
            breaking: Attempt::emptying(function, Strength::Reached),
        })
    }

    /// Whether a changed line declares it, as a parameter or a local variable.
    fn brings_variable(&self, name: &str) -> bool {
        self.sources().any(|File { old, new, .. }| {
            let declares = |line: usize| {
                let Some(function) = new.function_at(line) else { return false };
                let code = &new.lines[line].code;
                let target = code.split_once(" = ").or_else(|| code.split_once(" := ")).map(|(target, _)| target);
                let is_set = target.is_some_and(|it| !it.contains(['(', '.']) && words(it).any(|word| word == name));
                let is_header = line < function.body_lines.start || line == function.lines.start;
                is_set || (is_header && function.name != name && words(code).any(|word| word == name))
            };
            hunks(old, new, &|text, line| !text.is_test(line)).into_iter().flat_map(|hunk| hunk.new).any(declares)
        })
    }
}

/// It only removes lines from a function that was mostly written anew, and the new lines deal with all that they named.
fn is_superseded(file: &File, function: &Function, part: &Part) -> bool {
    let Some(before) = file.old.function_named(&function.full_name) else { return false };
    let size = before.body_lines.clone().filter(|line| !file.old.lines[*line].code.is_empty()).count();
    let all = &part.hunks_of_function;
    let replaced: usize = all.iter().filter(|hunk| !hunk.new.is_empty()).map(|hunk| hunk.old.len()).sum();
    let removed: Vec<usize> = part.hunks.iter().flat_map(|hunk| hunk.old.iter().copied()).collect();
    part.hunks.iter().all(|hunk| hunk.new.is_empty())
        && replaced >= MIN_REPLACED_LINES
        && all.iter().map(|hunk| hunk.old.len()).sum::<usize>() * 2 > size
        && wordings(file, all).is_some_and(|(_, is)| Wording::of(&file.old, &removed).names.is_subset(&is.names))
}

/// It only removes lines that worked on variables of their own, for a line that now does without them.
fn fed_a_replaced_line(File { old, new, .. }: &File, function: &Function, part: &Part) -> bool {
    let removed: Vec<usize> = part.hunks.iter().flat_map(|hunk| hunk.old.iter().copied()).collect();
    let (code, kept) = (|line: &usize| old.lines[*line].code.trim(), new.code(function.lines.clone()));
    let targets =
        removed.iter().filter_map(|line| code(line).split_once(" = ").or_else(|| code(line).split_once(" := ")));
    let declared = targets.filter_map(|(target, _)| words(target).last().filter(|_| !target.contains(['.', '[', '('])));
    let lost: Vec<&str> = declared.filter(|name| !words(&kept).any(|word| word == *name)).collect();
    let uses_one = |line: &usize| words(code(line)).any(|word| lost.contains(&word));
    let only_computes = |line: &usize| {
        (uses_one(line) || words(code(line)).all(|word| word == "else"))
            && !words(code(line)).any(|it| is_among(it, EXITS))
    };
    let mut others = part.hunks_of_function.iter().flat_map(|hunk| &hunk.old).filter(|line| !removed.contains(line));
    part.hunks.iter().all(|hunk| hunk.new.is_empty()) && removed.iter().all(only_computes) && others.any(uses_one)
}

/// With these hunks or without, the function runs the same statements under the same conditions.
fn keeps_flow(file: &File, function: &Function, hunks: &[Hunk]) -> bool {
    let File { path, new, .. } = file;
    let before = Text::read(path, new.spliced(&file.splices(hunks)));
    let Some(was) = before.function_named(&function.full_name) else { return false };
    let around = |text: &Text, function: &Function| {
        [0..function.body_lines.start, function.body_lines.end..text.lines.len()].map(|lines| text.code(lines))
    };
    around(&before, was) == around(new, function)
        && Flow::of(new, function).zip(Flow::of(&before, was)).is_some_and(|(is, was)| is.keeps(&was))
}

/// `None` if lines only came, or only went.
fn wordings(File { old, new, .. }: &File, hunks: &[Hunk]) -> Option<(Wording, Wording)> {
    let was: Vec<usize> = hunks.iter().flat_map(|hunk| hunk.old.iter().copied()).collect();
    let is: Vec<usize> = hunks.iter().flat_map(|hunk| hunk.new.iter().copied()).collect();
    (!was.is_empty() && !is.is_empty()).then(|| (Wording::of(old, &was), Wording::of(new, &is)))
}

fn is_known_to(File { old, .. }: &File, function: &Function, name: &str) -> bool {
    old.function_named(&function.full_name).is_some_and(|it| words(&old.code(it.lines.clone())).any(|it| it == name))
}

/// It does the same sums and makes the same decisions, by other means.
fn is_reworked(was: &Wording, is: &Wording) -> bool {
    let (lost, gained) = (was.names.difference(&is.names).count(), is.names.difference(&was.names).count());
    lost > 0
        && gained > 0
        && lost + gained >= MIN_CHANGED_NAMES
        && was.skeleton() != is.skeleton()
        && !swaps_one_name(was, is)
        && was.computes_like(is)
}

/// As `is_pipe(x)` for `os.path.isfile(x)` does, where the names before the dots are one name.
fn swaps_one_name(was: &Wording, is: &Wording) -> bool {
    let unqualified = |tokens: &[String]| -> Vec<String> {
        let is_own = |at: &usize| tokens[*at] != "." && tokens.get(at + 1).is_none_or(|next| next != ".");
        (0..tokens.len()).filter(is_own).map(|at| tokens[at].clone()).collect()
    };
    let (was, is) = (unqualified(&was.plain), unqualified(&is.plain));
    was.len() == is.len() && was.iter().zip(&is).filter(|(was, is)| was != is).count() == 1
}

/// It only uses a variable that the change brought, in place of what stood there.
fn follows(was: &Wording, is: &Wording, is_new_variable: &dyn Fn(&str) -> bool) -> bool {
    let gained: Vec<&String> = is.names.difference(&was.names).collect();
    let takes_a_place = !was.names.is_subset(&is.names);
    takes_a_place
        && !gained.is_empty()
        && (&was.literals, &was.operators, was.decisions) == (&is.literals, &is.operators, is.decisions)
        && gained.into_iter().all(|name| is_new_variable(name))
}

/// It writes `nil` for a variable, below a guard that leaves the function whenever the variable is something else.
fn is_known_to_be_null(file: &File, function: &Function, part: &Part, was: &Wording, is: &Wording) -> bool {
    let differences: Vec<_> = was.plain.iter().zip(&is.plain).filter(|(was, is)| was != is).collect();
    let [(name, null)] = differences[..] else { return false };
    let code = |line: usize| file.new.lines[line].code.trim();
    let above = function.body_lines.start..part.lines.start;
    let Some(guard) =
        above.clone().rfind(|line| words(code(*line)).any(|word| word == name) && code(*line).starts_with("if "))
    else {
        return false;
    };
    let asked: Vec<&str> = code(guard).split(' ').skip(1).filter(|token| !is_among(token, "( ) { :")).collect();
    let leaves = words(code(guard + 1)).next().is_some_and(|word| is_among(word, EXITS));
    let is_set_again = (guard + 2..above.end).any(|line| words(code(line)).any(|word| word == name));
    was.plain.len() == is.plain.len()
        && is_among(null, NULLS)
        && ["!=", "!==", "is not"].iter().any(|unequal| asked.join(" ") == format!("{name} {unequal} {null}"))
        && file.new.indent(guard) <= file.new.indent(part.lines.start)
        && leaves
        && !is_set_again
}

/// The same variables get the same values in another order. Nothing is called, and none is made from another.
fn only_reorders_declarations(File { old, new, .. }: &File, hunks: &[Hunk]) -> bool {
    let declarations = |text: &Text, lines: Vec<usize>| -> Option<BTreeSet<Vec<String>>> {
        let starts_one =
            words(&text.lines[*lines.first()?].code).next().is_some_and(|it| is_among(it, "var let const"));
        let all: BTreeSet<Vec<String>> = lines.iter().map(|line| Wording::of(text, &[*line]).plain).collect();
        let is_plain = |tokens: &Vec<String>| match &tokens[..] {
            [name, sign, value @ ..] if sign == "=" => {
                value.iter().all(|token| !is_among(token, "( = ++ -- await yield"))
                    && all.iter().flatten().filter(|token| *token == name).count() == 1
            }
            _ => false,
        };
        (starts_one && all.iter().all(is_plain)).then(|| all.clone())
    };
    let was = declarations(old, hunks.iter().flat_map(|hunk| hunk.old.clone()).collect());
    was.is_some() && was == declarations(new, hunks.iter().flat_map(|hunk| hunk.new.clone()).collect())
}

/// Leaving the lines out shows that the tests depend on them. Where that cannot build, a trap shows that they run.
fn breaking(file: &File, function: &Function, piece: &[Hunk]) -> Vec<Attempt> {
    let File { path, new, .. } = file;
    let lines: Vec<usize> = piece.iter().flat_map(|hunk| hunk.new.iter().copied()).collect();
    let (Some(&first), Some(&last), Some(language)) = (lines.first(), lines.last(), new.language) else {
        return Vec::new();
    };
    let is_start = |line: &usize| new.starts_statement(*line) && new.indent(*line) <= new.indent(first);
    let body = function.body_lines.start.max(function.lines.start + 1)..=first;
    let starts: Vec<usize> = body.rev().filter(is_start).collect();
    if starts.is_empty() {
        return Attempt::emptying(function, Strength::Reached);
    }
    let trap = |line: usize| {
        let indent = &new.line_bytes(line)[..new.indent(line)];
        let (at, with) = (new.offset(line), [indent, language.trap().as_bytes(), b"\n"].concat());
        Attempt::of(vec![Splice { bytes: at..at, with }], Strength::Reached)
    };
    let parses = |attempt: &Attempt| new.has_errors || !Text::read(path, new.spliced(&attempt.splices)).has_errors;
    let opens_a_block = new.lines[last].code.trim_end().ends_with([':', '{']);
    let left_out = (!opens_a_block).then(|| file.leaving_out(piece)).filter(parses);
    // An entry of a table counts as a statement, and no trap can stand before it.
    let outward = starts.chunk_by(|inner, next| new.indent(*next) >= new.indent(*inner)).map(|level| level[0]);
    left_out.into_iter().chain(outward.map(trap).find(parses)).collect()
}
