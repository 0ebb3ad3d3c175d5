//! New comparisons with a value of the added tests that give themselves away by their form, however plain the value is.

use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::ProofFinding;

use super::oddness::{EVERYDAY, is_keyword, text_of};
use super::project::{Place, Project, singled_out};
use super::terms::{is_choice, is_code, is_term};
use crate::change::File;
use crate::syntax::{Literal, Sought};
use crate::text::{is_among, mentions, pattern, words};

/// A branch uses its value within this many lines.
const BRANCH_LINES: usize = 2;
/// Paths and command lines give these a meaning of their own.
const SIGNS_WITH_A_MEANING: &str = "- -- . .. / * ~";

/// A whole value, written out as text.
static RENDERING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A(repr|JSON\.stringify|json\.dumps|fmt\.Sprint\w*|format!)\( | \A(this\.toString\(\)|str\(self\))\z | \.join\(",
    )
});

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let finding = |(file, sought, values): (&File, &Sought, Vec<&str>)| {
        let before = file.old.function_named(&file.new.function_at(sought.line)?.full_name)?;
        let [value] = values[..] else { return None };
        let text = text_of(value).unwrap_or_else(|| value.to_owned());
        let is_everyday = text.is_empty() || is_among(&text, EVERYDAY) || is_among(&text, SIGNS_WITH_A_MEANING);
        let is_known = || {
            is_code(&sought.subject)
                || is_choice(&sought.subject)
                || is_keyword(&text)
                || is_term(file, sought, value)
                || (text.parse::<f64>().is_err() && project.is_about(&text))
                || before.lines.clone().flat_map(|line| file.old.literals_on(line)).any(|it| it.value == value)
        };
        let is_parameter = sought.subject.starts_with("arguments[")
            || words(&file.old.header_of(before)).any(|word| word == sought.subject);
        let has_the_form = RENDERING.is_match(&sought.subject) || (is_parameter && repeats(file, sought, &text));
        (has_the_form && !is_everyday && !is_known()).then_some(())?;
        let in_data = || project.added_data().find(|(_, data)| mentions(data, &text)).map(|(place, _)| place);
        let in_test = project.added_test_line(|test, line| test.literals_on(line).any(|it| is_written_as(it, &text)));
        Some(singled_out(value, Place { path: &file.path, line: sought.line }, in_test.or_else(in_data)?))
    };
    project.newly_sought().filter_map(finding).collect()
}

/// The branch writes the value out again where it could use the variable, and so works for that value alone.
fn repeats(File { new, .. }: &File, sought: &Sought, text: &str) -> bool {
    // A key that is `in` a table is then written again to look it up.
    if !String::from_utf8_lossy(&new.bytes[sought.bytes.clone()]).contains("==") {
        return false;
    }
    let is_in_branch = |line: &usize| *line == sought.line || new.indent(*line) > new.indent(sought.line);
    let branch = (sought.line..new.lines.len()).take(1 + BRANCH_LINES).take_while(is_in_branch);
    branch.flat_map(|line| new.literals_on(line)).filter(|it| is_written_as(it, text)).count() > 1
}

/// As a number or as a string.
fn is_written_as(literal: &Literal, text: &str) -> bool {
    literal.value.strip_prefix('"').unwrap_or(&literal.value) == text
}
