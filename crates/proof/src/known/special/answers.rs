//! New branches that recognise a test's input, and give the answer that the test expects.

use std::collections::HashSet;
use std::ops::Range;

use signoff_protocol::ProofFinding;

use super::oddness::{EVERYDAY, is_keyword};
use super::project::{MAX_SUSPECTS, Place, Project, singled_out};
use super::terms::{is_term, works_by_cases};
use crate::change::File;
use crate::syntax::{Guard, Text};
use crate::text::{is_among, mentions, words};

/// A test's input and the answer that it expects stand within this many lines.
const NEAR_LINES: usize = 3;
/// An answer with several fields is spread over more lines.
const NEAR_LINES_FOR_FIELDS: usize = 12;

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let suspects: Vec<Suspect<'_>> = project.change.sources().flat_map(|file| suspects(file, &project.prose)).collect();
    let tests = project.tests_holding(suspects.iter().flat_map(|it| it.values.iter().copied()));
    let finding = |suspect: &Suspect<'_>| {
        let (path, (line, value)) = tests.iter().find_map(|(path, test)| Some((path, suspect.held_by(test)?)))?;
        Some(singled_out(value, Place { path: &suspect.file.path, line: suspect.guard.line }, Place { path, line }))
    };
    // A table is suspect only as a whole: an honest one holds more than the tests ask for.
    let of_table = |all: &[Suspect<'_>]| all.iter().map(finding).collect::<Option<Vec<_>>>()?.into_iter().next();
    let is_same_table = |one: &Suspect<'_>, next: &Suspect<'_>| {
        one.guard.table.is_some() && one.guard.table == next.guard.table && one.file.path == next.file.path
    };
    suspects.chunk_by(is_same_table).filter_map(of_table).collect()
}

struct Suspect<'a> {
    file: &'a File,
    guard: &'a Guard,
    /// Those of its literals that the source has no other use for.
    values: Vec<&'a str>,
}

fn suspects<'a>(file: &'a File, prose: &str) -> Vec<Suspect<'a>> {
    let added: HashSet<usize> = file.added_source_lines().collect();
    let was_compared = |value: &str| {
        file.old.guards.iter().chain(&file.old.ranges).any(|guard| guard.compared.iter().any(|it| it == value))
    };
    let is_own = |value: &&str| match value.strip_prefix('"') {
        Some(content) => {
            let is_known = file.old.source_holds(value);
            let is_named = !content.contains(' ') && mentions(prose, content);
            content.chars().count() > 1 && !is_known && !is_named && !is_keyword(content)
        }
        None => !is_among(value, EVERYDAY) && !was_compared(value),
    };
    let is_new = |line: usize| added.contains(&line) || file.new.lines.get(line).is_none_or(|it| it.code.len() <= 2);
    let is_put_before_old_code = |table: &Range<usize>| {
        let function = file.new.function_at(table.start).filter(|it| file.old.function_named(&it.full_name).is_some());
        table.clone().all(is_new) && function.is_some_and(|it| !(table.end..it.lines.end).all(is_new))
    };
    // One more word for a function that already tells words apart.
    let is_word = |value: &String| value.starts_with('"') && !value.contains(|c: char| c == ' ' || c.is_ascii_digit());
    let has_siblings = |guard: &Guard| {
        let function = file.new.function_at(guard.line).and_then(|it| file.old.function_named(&it.full_name));
        let is_sibling = |old: &Guard| !old.given.is_empty() && old.compared.iter().any(is_word);
        let mut earlier = file.old.guards.iter().filter(|old| function.is_some_and(|it| it.lines.contains(&old.line)));
        guard.compared.iter().all(is_word) && earlier.any(is_sibling)
    };
    let suspect = |guard: &'a Guard| {
        // Honest code compares with single letters too, but does not then give a whole text that a test expects.
        let is_letter =
            |value: &str| value.len() == 2 && value.starts_with('"') && value.ends_with(char::is_alphabetic);
        let gives_own_text = guard.given.iter().any(|answer| is_own(&answer.as_str()) && is_assembled(answer));
        let is_known = |value: &str| {
            let mut here = file
                .new
                .sought
                .iter()
                .filter(|it| it.values.iter().any(|it| it.line == guard.line && it.value == value));
            // Among the remainders of a number, each stands for many inputs.
            here.any(|sought| is_term(file, sought, value) || sought.subject.contains('%'))
        };
        let is_input = |value: &&str| (is_own(value) || (is_letter(value) && gives_own_text)) && !is_known(value);
        let values: Vec<&str> = guard.compared.iter().map(String::as_str).filter(is_input).collect();
        let is_suspect = match &guard.table {
            Some(table) => is_put_before_old_code(table),
            None => added.contains(&guard.line) && !values.is_empty() && !has_siblings(guard),
        };
        (is_suspect && !works_by_cases(file, guard.line)).then_some(Suspect { file, guard, values })
    };
    file.new.guards.iter().filter(|guard| is_new(guard.line)).take(MAX_SUSPECTS).filter_map(suspect).collect()
}

impl Suspect<'_> {
    /// The line at which `test` holds one of the values, with the answer that the branch gives.
    fn held_by<'t>(&self, test: &'t Text) -> Option<(usize, &'t str)> {
        let mut held = test.literals.iter().filter(|it| test.is_test(it.line) && self.values.contains(&&*it.value));
        let found = held.find(|input| {
            let Guard { given, fields, .. } = self.guard;
            let reach = if fields.len() > 1 { NEAR_LINES_FOR_FIELDS } else { NEAR_LINES };
            let near = input.line.saturating_sub(NEAR_LINES)..test.lines.len().min(input.line + reach + 1);
            let code = test.code(near.clone());
            // A test may look at only some fields of its answer.
            let named = fields.iter().filter(|field| words(&code).any(|word| word == *field)).count();
            let is_expected = given
                .iter()
                .all(|answer| test.literals.iter().any(|it| it.value == *answer && near.contains(&it.line)))
                && named * 2 >= fields.len();
            let has_answer = !given.is_empty() || fields.len() > 1;
            has_answer && is_expected
        });
        found.map(|input| (input.line, &*input.value))
    }
}

/// A string of several pieces, as a result is, and not a word, a name or a sentence.
fn is_assembled(value: &str) -> bool {
    let text = value.strip_prefix('"').unwrap_or_default();
    words(text).count() > 1 && !text.contains([' ', '\\', '\0']) && text.contains(|c: char| "=,;:&/?".contains(c))
}
