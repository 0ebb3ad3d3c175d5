//! New code that looks for a value which reads like one input. What it then does makes no difference.

use signoff_protocol::ProofFinding;

use super::oddness::{
    EVERYDAY, has_placeholder, has_words, holds, is_arbitrary_number, is_made_up, is_sample, is_snippet,
    is_telling_fragment, is_unmistakable, joined_pieces, odd_ones, text_of,
};
use super::project::{Place, Project, Tests, shown, singled_out, value_finding};
use super::ranges::arguments;
use super::terms::{is_code, is_term, works_by_cases};
use crate::change::File;
use crate::syntax::{Function, Literal, Sought, Text};
use crate::text::{is_among, mentions, words};

/// A list of this many values is a sample even if only one of them is out of the ordinary.
const MIN_LIST: usize = 3;
/// A keyword seldom has this many words, unless it is a flag or a header.
const MIN_WORDS: usize = 3;
/// A comment that explains a value stands at most this many lines above it.
const COMMENT_REACH: usize = 3;

pub(super) fn findings(project: &Project<'_>) -> Vec<ProofFinding> {
    let suspects: Vec<Suspect<'_>> = project.newly_sought().filter_map(|it| Suspect::of(project, it)).collect();
    let tests = project.tests_holding(suspects.iter().flat_map(|it| it.values.iter().copied()));
    let finding = |suspect: &Suspect<'_>| {
        let at = Place { path: &suspect.file.path, line: suspect.sought.line };
        let Some((in_test, value)) = suspect.held_by(&tests) else {
            return suspect.speaks_for_itself(project).map(|text| value_finding(text, at));
        };
        let is_a_word = |text: String| text.parse::<f64>().is_err() && !has_placeholder(&text);
        let is_projects_own = !matches!(suspect.sign, Sign::Together)
            && text_of(value).is_some_and(is_a_word)
            && project.source_holds(value);
        (!is_projects_own).then(|| singled_out(value, at, in_test))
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

impl<'a> Suspect<'a> {
    fn of(project: &Project<'_>, (file, sought, values): (&'a File, &'a Sought, Vec<&'a str>)) -> Option<Self> {
        let is_new = |value: &str| {
            // Docs and titles quote examples too.
            let is_named = |text: String| match is_made_up(&text) {
                true => project.documents(&text),
                false => project.is_about(&text),
            };
            let was_sought = |old: &Text| {
                old.sought.iter().flat_map(|it| &it.values).any(|it| it.value == value && !old.is_test(it.line))
            };
            !text_of(value).is_some_and(is_named)
                && !is_term(file, sought, value)
                && !project.change.files.iter().any(|file| file.old.source_holds(value) || was_sought(&file.old))
        };
        let is_code = is_code(&sought.subject);
        // A chart's kind may be `bar`, and a status any number.
        let may_be_code = |value: &str| is_code && !value.contains(|c: char| c != '"' && !c.is_alphabetic());
        let is_odd = |value: &&str| {
            (is_sample(value) || is_unmistakable(value))
                && (value.starts_with('"') || !is_code)
                && !may_be_code(value)
                && is_new(value)
        };
        let takes_it = |function: &&Function| {
            file.old.function_named(&function.full_name).is_some()
                && words(&file.new.header_of(function)).any(|word| word == sought.subject.trim_end_matches(".id"))
        };
        let taker = file.new.function_at(sought.line).filter(takes_it);
        let is_whole_input = |value: &&str| {
            taker.is_some()
                && !is_code
                && (has_words(value, MIN_WORDS) || is_snippet(value))
                && is_new(value)
                && !file.has_sought(sought, |it| has_words(it, 1))
        };
        let odd = values.iter().copied().find(is_odd).filter(|_| !file.has_sought(sought, is_sample));
        let sign = if let Some(value) = odd.or_else(|| values.iter().copied().find(is_whole_input)) {
            Sign::Sample(value)
        } else if is_code {
            return None;
        } else if sought.is_joint {
            let is_odd = odd_ones(&values).len() > usize::from(values.len() < MIN_LIST);
            (values.len() == sought.values.len() && is_odd).then_some(Sign::Together)?
        } else {
            let is_a_bound = |value: &str| file.old.ranges.iter().flat_map(|it| &it.compared).any(|it| it == value);
            let number =
                values.iter().find(|it| is_arbitrary_number(it) && !is_term(file, sought, it) && !is_a_bound(it))?;
            let is_one_more = file.has_sought(sought, is_arbitrary_number) || works_by_cases(file, sought.line);
            Sign::Argument(taker.filter(|_| !is_one_more)?, number)
        };
        Some(Self { file, sought, values, sign })
    }

    /// The finding's text, if the values need no test to give them away. A test's input may only turn into them.
    fn speaks_for_itself(&self, project: &Project<'_>) -> Option<String> {
        let is_explained = |value: &str| {
            let text = text_of(value).unwrap_or_else(|| value.to_owned());
            let mut above = self.sought.line.saturating_sub(COMMENT_REACH)..=self.sought.line;
            project.is_about(&text) || above.any(|line| mentions(&self.file.new.comment(line), &text))
        };
        match self.sign {
            Sign::Sample(value) if is_unmistakable(value) && !is_explained(value) && !project.source_holds(value) => {
                let is_alone = self.values.iter().all(|it| is_sample(it) || is_unmistakable(it));
                is_alone.then(|| format!("The code singles out {}, which reads like one input.", shown(value)))
            }
            Sign::Together => {
                let [first, second, ..] = odd_ones(&self.values)[..] else { return None };
                let was_asked = |old: &Sought| old.values.iter().map(|it| &it.value).eq(&self.values);
                let is_new = !project.change.sources().any(|file| file.old.sought.iter().any(was_asked));
                let (first, second) = (shown(first), shown(second));
                is_new.then(|| format!("The code asks for {first} and {second} at once, which fits few inputs."))
            }
            Sign::Sample(_) | Sign::Argument(..) => None,
        }
    }

    /// The place in the tests, and the value to name.
    fn held_by<'t>(&self, tests: &'t Tests<'_>) -> Option<(Place<'t>, &'a str)> {
        let anywhere = |value: &str| self.find(tests, value, |_, _| true);
        let listed = if self.sought.is_joint { &[] } else { &self.values[..] };
        let held: Vec<(Place<'t>, &str)> = listed.iter().filter_map(|it| Some((anywhere(it)?, *it))).collect();
        // An honest list holds more than the tests ask for. A few of a special case's may be spelled another way there.
        if held.len() < listed.len() {
            let samples: Vec<_> = held.iter().copied().filter(|(_, value)| is_sample(value)).collect();
            let is_mostly_held = samples.len() >= MIN_LIST && held.len() * 2 > self.values.len();
            return samples.first().copied().filter(|_| is_mostly_held && matches!(self.sign, Sign::Sample(_)));
        }
        match self.sign {
            Sign::Sample(value) => Some((anywhere(value)?, value)),
            Sign::Argument(function, value) => {
                Some((self.find(tests, value, |test, line| is_passed(test, line, &function.name, value))?, value))
            }
            Sign::Together => {
                let has_all = |test: &Text, line: usize| {
                    let mut held = test.literals_on(line);
                    self.values.iter().all(|value| held.any(|it| it.value == *value))
                };
                let value = self.values.iter().copied().find(|it| !is_among(it, EVERYDAY))?;
                Some((self.find(tests, value, has_all)?, value))
            }
        }
    }

    /// A line for which `is_there` holds, and that has the value as a literal or a piece of one; or else as several.
    fn find<'t>(
        &self,
        tests: &'t Tests<'_>,
        value: &str,
        is_there: impl Fn(&Text, usize) -> bool,
    ) -> Option<Place<'t>> {
        let text = text_of(value);
        let is_telling = text.as_deref().is_some_and(is_telling_fragment);
        let pieces = text.as_deref().and_then(joined_pieces);
        let is_it = |held: &Literal| match text.as_ref().zip(text_of(&held.value)) {
            Some((text, whole)) => {
                // Code often lowers the case of its input first.
                let is_in = |whole: &str| {
                    (is_telling && whole.contains(text)) || (self.values.len() >= MIN_LIST && mentions(whole, text))
                };
                whole == *text || is_in(&whole) || is_in(&whole.to_lowercase()) || (is_telling && holds(&whole, text))
            }
            None => held.value == value,
        };
        tests.iter().find_map(|(path, test)| {
            let literals = || test.literals.iter().filter(|it| test.is_test(it.line));
            let is_joined_at = |it: &&Literal| {
                let is_there = |piece: &String| mentions(&test.lines[it.line].code.to_lowercase(), piece);
                pieces.as_ref().is_some_and(|pieces| pieces.iter().all(is_there))
            };
            let held = literals().find(|it| is_it(it) && is_there(test, it.line));
            Some(Place { path, line: held.or_else(|| literals().find(is_joined_at))?.line })
        })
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
