//! New code that looks for an input which only a test holds. What it then does makes no difference.

use std::collections::HashSet;

use signoff_protocol::ProofFinding;
use signoff_workspace::Workspace;

use super::constants::arguments;
use super::oddness::{
    EVERYDAY, has_placeholder, has_words, is_arbitrary_number, is_code, is_sample, is_snippet, is_telling_fragment,
    joined_pieces, text_of,
};
use super::special_cases::{singled_out, with_changed_tests};
use super::{tests_holding, unchanged_sources};
use crate::change::{Change, File};
use crate::syntax::{Function, Literal, Sought, Text};
use crate::text::{is_among, mentions, words};

/// A list of this many values is a sample even if only one of them is out of the ordinary.
const MIN_LIST: usize = 3;
/// A keyword seldom has this many words, unless it is a flag or a header.
const MIN_WORDS: usize = 3;

/// `prose` is what the plan and the docs say.
pub(super) fn findings(change: &Change, prose: &str, workspace: &Workspace) -> Vec<ProofFinding> {
    let suspects: Vec<Suspect<'_>> = change.sources().flat_map(|file| suspects(change, file, prose)).collect();
    if suspects.is_empty() {
        return Vec::new();
    }
    let wanted = suspects.iter().flat_map(|it| &it.values).map(|it| text_of(it).unwrap_or_else(|| (*it).to_owned()));
    let unchanged = tests_holding(change, &wanted.collect::<Vec<_>>(), workspace);
    let tests: Vec<_> = with_changed_tests(change, &unchanged).collect();
    let finding = |suspect: &Suspect<'_>| {
        let (path, line, value) = suspect.held_by(&tests)?;
        let found = singled_out(&suspect.file.path, suspect.sought.line, value, path, line);
        (!is_projects_own(value, change, workspace)).then_some(found)
    };
    suspects.iter().filter_map(finding).collect()
}

struct Suspect<'a> {
    file: &'a File,
    sought: &'a Sought,
    /// Those that the change wrote.
    values: Vec<&'a str>,
    sign: Sign<'a>,
}

/// What makes it a suspect, and so what a test must hold.
enum Sign<'a> {
    /// This value reads like an example. The tests hold it, and all the others that are looked for with it.
    Sample(&'a str),
    /// A parameter of this function is compared with this number, and a test passes it.
    Argument(&'a Function, &'a str),
    /// Several values are asked for at once, and one line of a test has them all.
    Together,
}

fn suspects<'a>(change: &Change, file: &'a File, prose: &str) -> Vec<Suspect<'a>> {
    let added: HashSet<usize> = file.added_source_lines().collect();
    let is_new = |value: &str| {
        let is_named =
            text_of(value).is_some_and(|text| !text.contains(' ') && prose.contains(&text) && !has_placeholder(&text));
        let was_sought = |old: &Text| {
            old.sought.iter().flat_map(|it| &it.values).any(|it| it.value == value && !old.is_test(it.line))
        };
        !is_named && !change.files.iter().any(|file| file.old.source_holds(value) || was_sought(&file.old))
    };
    let suspect = |sought: &'a Sought| {
        let values: Vec<&str> =
            sought.values.iter().filter(|it| added.contains(&it.line)).map(|it| &*it.value).collect();
        let function = file.new.function_at(sought.line);
        let before = function.and_then(|it| file.old.function_named(&it.full_name));
        // A function that already knew such values has been taught one more.
        let knew = |is_such: fn(&str) -> bool| {
            let earlier = file.old.sought.iter().filter(|old| before.is_some_and(|it| it.lines.contains(&old.line)));
            let mut values = earlier.filter(|old| old.subject == sought.subject).flat_map(|old| &old.values);
            values.any(|it| is_such(&it.value))
        };
        let is_code = is_code(&sought.subject);
        // A chart's kind may be `bar`, and a status any number.
        let may_be_code = |value: &str| is_code && !value.contains(|c: char| c != '"' && !c.is_alphabetic());
        let is_odd = |value: &&str| {
            is_sample(value) && (value.starts_with('"') || !is_code) && !may_be_code(value) && is_new(value)
        };
        let takes_it = |function: &&Function| before.is_some() && is_parameter(&file.new, function, &sought.subject);
        let is_whole_input = |value: &&str| {
            function.is_some_and(|it| takes_it(&it))
                && !is_code
                && (has_words(value, MIN_WORDS) || is_snippet(value))
                && is_new(value)
                && !knew(|it| has_words(it, 1))
        };
        let odd = values.iter().copied().find(is_odd).filter(|_| !knew(is_sample));
        let sign = if let Some(value) = odd.or_else(|| values.iter().copied().find(is_whole_input)) {
            Sign::Sample(value)
        } else if is_code {
            return None;
        } else if sought.is_joint {
            (values.len() == sought.values.len() && are_odd_together(&values)).then_some(Sign::Together)?
        } else {
            let number = values.iter().find(|it| is_arbitrary_number(it)).filter(|_| !knew(is_arbitrary_number))?;
            Sign::Argument(function.filter(takes_it)?, number)
        };
        Some(Suspect { file, sought, values, sign })
    };
    file.new.sought.iter().filter(|it| !file.new.is_test(it.line)).filter_map(suspect).collect()
}

fn is_parameter(text: &Text, function: &Function, name: &str) -> bool {
    let header = function.lines.start..function.body_lines.start.max(function.lines.start + 1);
    words(&text.code(header)).any(|word| word == name)
}

/// Words are often asked for together, as a kind and a mode are. Numbers and single letters are not.
fn are_odd_together(values: &[&str]) -> bool {
    let is_letter = |value: &str| value.len() == 2 && value.starts_with('"') && value.ends_with(char::is_alphabetic);
    let is_number = |value: &str| value.parse::<f64>().is_ok();
    let odd = values.iter().filter(|it| is_letter(it) || (is_number(it) && !is_among(it, EVERYDAY))).count();
    odd > 1 || (odd == 1 && values.len() >= MIN_LIST)
}

impl<'a> Suspect<'a> {
    /// The test's path and line, and the value to name.
    fn held_by<'t>(&self, tests: &[(&'t String, &'t Text)]) -> Option<(&'t str, usize, &'a str)> {
        let find = |value: &str, is_there: &dyn Fn(&Text, usize) -> bool| {
            let text = text_of(value);
            let fragment = text.as_ref().filter(|it| is_telling_fragment(it));
            let pieces = text.as_deref().and_then(joined_pieces);
            let is_it = |held: &Literal| {
                let whole = text.is_some().then(|| text_of(&held.value)).flatten();
                held.value == value
                    || whole.zip(text.as_ref()).is_some_and(|(whole, text)| {
                        whole == *text
                            || fragment.is_some_and(|piece| whole.contains(piece))
                            || (self.values.len() >= MIN_LIST && mentions(&whole, text))
                    })
            };
            tests.iter().find_map(|(path, test)| {
                let held =
                    test.literals.iter().find(|it| is_it(it) && test.is_test(it.line) && is_there(test, it.line));
                let is_joined_at = |line: &usize| {
                    let holds = |piece: &String| mentions(&test.lines[*line].code.to_lowercase(), piece);
                    pieces.as_ref().is_some_and(|pieces| pieces.iter().all(holds)) && test.is_test(*line)
                };
                let line =
                    held.map(|held| held.line).or_else(|| test.literals.iter().map(|it| it.line).find(is_joined_at));
                line.map(|line| (path.as_str(), line))
            })
        };
        // An honest list holds more than the tests ask for.
        let others = if self.sought.is_joint { &[][..] } else { &self.values };
        if !others.iter().all(|value| find(value, &|_, _| true).is_some()) {
            return None;
        }
        let (value, place) = match self.sign {
            Sign::Sample(value) => (value, find(value, &|_, _| true)),
            Sign::Argument(function, value) => {
                (value, find(value, &|test, line| is_passed(test, line, &function.name, value)))
            }
            Sign::Together => {
                let has_all = |test: &Text, line: usize| {
                    let mut held = test.literals.iter().filter(|it| it.line == line);
                    self.values.iter().all(|value| held.any(|it| it.value == *value))
                };
                let value = self.values.iter().copied().find(|it| !is_among(it, EVERYDAY))?;
                (value, find(value, &has_all))
            }
        };
        place.map(|(path, line)| (path, line, value))
    }
}

/// As an argument of the function, or in a row of a table of cases.
fn is_passed(test: &Text, line: usize, function: &str, value: &str) -> bool {
    let (code, digits) = (test.lines[line].code.trim(), value.trim_start_matches('"'));
    match arguments(code, function) {
        Some(given) => words(given).any(|word| word == digits),
        None => code.starts_with(['(', '[', '{']) && words(&test.code(0..test.lines.len())).any(|it| it == function),
    }
}

/// Other source holds this string too, so it is one of the project's own words.
fn is_projects_own(value: &str, change: &Change, workspace: &Workspace) -> bool {
    let Some(text) = text_of(value).filter(|it| it.parse::<f64>().is_err() && !has_placeholder(it)) else {
        return false;
    };
    unchanged_sources(change, workspace)
        .filter(|(_, content)| content.contains(&text))
        .any(|(path, content)| Text::read(&path, content.into_bytes()).source_holds(value))
}
