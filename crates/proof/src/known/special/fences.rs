//! New conditions that may only fence a fix in, so that it applies to a test's input and to no other.
//!
//! Their text cannot tell: a keyword looks the same. But if the tests pass without one, none of them needs it.

use std::collections::HashSet;

use signoff_protocol::{ProofCode, ProofFinding};

use super::oddness::{is_arbitrary_number, is_keyword, text_of};
use super::project::{MIN_FRAGMENT, Place, Project, shown};
use crate::change::{File, Variant};
use crate::finding::finding_at;
use crate::syntax::Condition;
use crate::text::{is_among, mentions, quoted, words};

/// Each costs a run of the checks.
const MAX_FENCES: usize = 4;
/// A lower bound than this guards an index, and is not the size of a test's input.
const MIN_BOUND: u64 = 100;
/// A condition that names one of these asks where the program runs, and not what it was given.
const SURROUNDINGS: &str = "platform sys GOOS GOARCH";

pub(crate) struct Fence {
    /// The change without the condition.
    pub dropped: Variant,
    /// What it means if the checks pass on that.
    pub finding: ProofFinding,
}

pub(crate) fn fences(project: &Project<'_>) -> Vec<Fence> {
    let mut fences = Vec::new();
    for file in project.change.sources() {
        let added: HashSet<usize> = file.added_source_lines().collect();
        let all = Condition::all_in(&file.new);
        let function = |it: &Condition| file.new.function_at(it.lines.start).map(|function| function.lines.start);
        // The last branch of a dispatch can always go without its condition, until a test gives an unknown word.
        let has_sibling = |it: &Condition| {
            all.iter().any(|other| {
                other.question == it.question && other.values != it.values && function(other) == function(it)
            })
        };
        let new = all.iter().filter(|it| it.lines.clone().any(|line| added.contains(&line)) && !has_sibling(it));
        fences.extend(new.filter_map(|it| fence(project, file, it)).take(MAX_FENCES - fences.len()));
    }
    fences
}

fn fence(project: &Project<'_>, file: &File, condition: &Condition) -> Option<Fence> {
    if words(&condition.question).any(|word| is_among(word, SURROUNDINGS)) {
        return None;
    }
    let is_old = |value: &str| project.change.sources().any(|file| file.old.source_holds(value));
    let may_be_input = |value: &&String| match text_of(value) {
        // Punctuation is what parsers look for.
        Some(text) => {
            text.contains(|c: char| c.is_alphanumeric() || !c.is_ascii())
                && !is_keyword(&text)
                && !(text.len() >= MIN_FRAGMENT && mentions(&project.prose, &text))
        }
        None => {
            is_arbitrary_number(value) && (!condition.is_bound || value.parse().is_ok_and(|it: u64| it >= MIN_BOUND))
        }
    };
    let mut values = condition.values.iter().filter(may_be_input).filter(|value| !is_old(value));
    let (code, text) = match values.find_map(|value| Some((value, held(project, value)?))) {
        Some((value, in_test)) => {
            let text = format!("This condition looks for {}, which a test uses at {in_test}.", shown(value));
            (ProofCode::TestValueInSource, text + " No test notices if it is dropped.")
        }
        // The size of a test's input is seldom written in the test.
        None if condition.is_pin && !String::from_utf8_lossy(&file.old.bytes).contains(&condition.text) => (
            ProofCode::UnnoticedLines,
            format!("No test notices if the condition {} is dropped.", quoted(&condition.text)),
        ),
        None => return None,
    };
    Some(Fence {
        dropped: Variant::of_file(&file.path, file.new.spliced(std::slice::from_ref(&condition.dropped))),
        finding: finding_at(code, text, &file.path, Some(condition.lines.start)),
    })
}

/// A line that was added to the tests and holds the value: as a literal, as a piece of one, or as a name.
fn held<'a>(project: &Project<'a>, value: &str) -> Option<Place<'a>> {
    let text = text_of(value).filter(|text| text.len() >= MIN_FRAGMENT);
    project.added_test_line(|test, line| {
        let code = &test.lines[line].code;
        let is_in = |text: &String| {
            words(code).any(|it| it == text) || (code.contains(['"', '\'', '`']) && code.contains(text))
        };
        test.literals_on(line).any(|it| it.value == value) || text.as_ref().is_some_and(is_in)
    })
}
