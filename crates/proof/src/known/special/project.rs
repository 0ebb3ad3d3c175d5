//! What the rest of the project has to say of a value: its source, its tests, its docs and the plan.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use signoff_protocol::{ProofCode, ProofFinding};
use signoff_workspace::Workspace;

use super::oddness::{has_placeholder, text_of};
use crate::Work;
use crate::change::{Change, File, Role};
use crate::finding::finding_at;
use crate::known::unchanged;
use crate::syntax::{Literal, Sought, Text};
use crate::text::{extension, is_among, mentions, pattern, quoted, words};

/// A shorter text is inside another by chance.
pub(super) const MIN_FRAGMENT: usize = 3;
/// Each rule looks no further. So many values are data, and each costs a search of the tests.
pub(super) const MAX_SUSPECTS: usize = 200;
/// A test's name may have another form of the word, such as `cancel` for `cancelled`.
const STEM: usize = 5;

/// Prose and declarations of types, and no lockfile.
const DOCS: &str = "md mdx markdown rst adoc txt pyi ts";

/// A line whose string names a test or a case.
static TITLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\A\s*((\w+\ \.\ )*(it|test|describe|Run|subTest)\ (\.\ \w+\ )?\( | \{?\ ?(?i:name|desc|description|title)\ :)",
    )
});

#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    pub path: &'a str,
    pub line: usize,
}

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line + 1)
    }
}

pub(crate) struct Project<'a> {
    pub change: &'a Change,
    pub workspace: &'a Workspace,
    /// What the plan says, and the lines that were added to docs.
    pub(super) prose: String,
    /// The letters and digits in the names of the tests that were added or changed.
    titles: Vec<String>,
    /// The lines that were added to each file's tests.
    added_tests: Vec<(&'a File, Vec<usize>)>,
    other_sources: OnceCell<Vec<(String, String)>>,
    other_tests: OnceCell<Vec<(String, String)>>,
}

impl<'a> Project<'a> {
    pub fn new(work: &Work, change: &'a Change, workspace: &'a Workspace) -> Self {
        let is_doc = |file: &&File| is_among(extension(&file.path), DOCS);
        let docs = change.with_role(Role::Neither).filter(is_doc).map(added_prose);
        let prose = docs.chain(work.plan.iter().map(|plan| plan.instructions.clone())).collect();
        let added = |file: &'a File| (file, file.test_hunks().into_iter().flat_map(|hunk| hunk.new).collect());
        let added_tests: Vec<(&File, Vec<usize>)> = change.tests().map(added).collect();
        let written = added_tests.iter().flat_map(|(file, lines)| lines.iter().map(|it| &*file.new.lines[*it].code));
        let titles = written.filter_map(|code| code.get(TITLE.find(code)?.end()..)?.split(" , ").next());
        let names = change.tests().flat_map(File::touched_tests).map(|test| &*test.name);
        let titles = names.chain(titles).map(letters).collect();
        let (other_sources, other_tests) = Default::default();
        Self { change, workspace, prose, titles, added_tests, other_sources, other_tests }
    }

    /// What the change has the source look for, with those of the values that it wrote.
    pub(super) fn newly_sought(&self) -> impl Iterator<Item = (&'a File, &'a Sought, Vec<&'a str>)> {
        self.change.newly_sought().filter(|(.., values)| values.len() <= MAX_SUSPECTS).take(MAX_SUSPECTS)
    }

    /// The plan, the changed docs or the name of a changed test says that the change is about this text.
    pub(super) fn is_about(&self, text: &str) -> bool {
        let letters = letters(text);
        let stem = letters.get(..STEM).filter(|_| words(text).count() == 1).unwrap_or(&letters);
        let is_named = letters.len() >= MIN_FRAGMENT && self.titles.iter().any(|title| title.contains(stem));
        is_named || (text.len() > 1 && mentions(&self.prose, text))
    }

    /// The plan or the changed docs name this made-up text, and it is no example that they quote.
    pub(super) fn documents(&self, text: &str) -> bool {
        !text.contains(' ') && mentions(&self.prose, text) && !has_placeholder(text)
    }

    /// The source had this text before the change, in its code or in a comment.
    pub(super) fn source_mentions(&self, text: &str) -> bool {
        let is_in = |old: &Text| (0..old.lines.len()).any(|it| !old.is_test(it) && mentions(&old.written(it), text));
        self.change.sources().any(|file| is_in(&file.old)) || self.other_sources().any(|(_, it)| mentions(it, text))
    }

    /// The source had this very literal before the change.
    pub(super) fn source_holds(&self, value: &str) -> bool {
        let written = unquoted(value);
        let mut others = self.other_sources().filter(|(_, content)| content.contains(&written));
        self.change.files.iter().any(|file| file.old.source_holds(value))
            || others.any(|(path, content)| Text::read(path, content.clone().into_bytes()).source_holds(value))
    }

    /// The changed test files as they are now, and the others in which one of these values is written.
    pub(super) fn tests_holding<'v>(&self, values: impl IntoIterator<Item = &'v str>) -> Tests<'a> {
        let wanted: Vec<String> = values.into_iter().map(unquoted).collect();
        let all = || self.other_tests.get_or_init(|| unchanged::tests(self.change, self.workspace).collect());
        let read = |(path, content): &(String, String)| {
            let mut text = Text::read(path, content.clone().into_bytes());
            text.tests.push(0..text.lines.len());
            (path.clone(), text)
        };
        let others = (!wanted.is_empty()).then(all).into_iter().flatten();
        let holding = others.filter(|(_, content)| wanted.iter().any(|it| content.contains(it)));
        Tests { change: self.change, others: holding.map(read).collect() }
    }

    /// The first line that was added to the tests and meets `is_it`.
    pub(super) fn added_test_line(&self, is_it: impl Fn(&Text, usize) -> bool) -> Option<Place<'a>> {
        self.added_tests.iter().find_map(|(file, lines)| {
            Some(Place { path: &file.path, line: lines.iter().copied().find(|line| is_it(&file.new, *line))? })
        })
    }

    /// The strings that were added to the tests, other than titles.
    pub(super) fn added_data(&self) -> impl Iterator<Item = (Place<'a>, String)> {
        self.added_tests.iter().flat_map(|(file, lines)| {
            let added = data_of(&file.new).filter(|(line, _)| lines.binary_search(line).is_ok());
            added.map(|(line, data)| (Place { path: &file.path, line }, data))
        })
    }

    fn other_sources(&self) -> impl Iterator<Item = &(String, String)> {
        self.other_sources.get_or_init(|| unchanged::sources(self.change, self.workspace).collect()).iter()
    }
}

pub(super) struct Tests<'a> {
    change: &'a Change,
    others: Vec<(String, Text)>,
}

impl Tests<'_> {
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Text)> {
        let changed = self.change.tests().map(|file| (&*file.path, &file.new));
        changed.chain(self.others.iter().map(|(path, text)| (&**path, text)))
    }
}

/// The tests' strings other than titles, each with its line. A file that no parser reads is all data.
pub(super) fn data_of(tests: &Text) -> impl Iterator<Item = (usize, String)> {
    let is_title = |it: &Literal| it.value.contains(' ') && TITLE.is_match(&tests.lines[it.line].code);
    let strings = tests.literals.iter().filter(move |it| !is_title(it));
    let lines = (0..tests.lines.len()).filter(|_| tests.language.is_none()).map(|line| (line, tests.written(line)));
    strings.filter_map(|it| Some((it.line, text_of(&it.value)?))).chain(lines).filter(|(line, _)| tests.is_test(*line))
}

pub(super) fn value_finding(text: impl Into<String>, at: Place<'_>) -> ProofFinding {
    finding_at(ProofCode::TestValueInSource, text, at.path, Some(at.line))
}

pub(super) fn singled_out(value: &str, at: Place<'_>, in_test: Place<'_>) -> ProofFinding {
    value_finding(format!("The code singles out {}, which a test uses at {in_test}.", shown(value)), at)
}

/// A literal inside a sentence.
pub(super) fn shown(value: &str) -> String {
    quoted(&text_of(value).map_or_else(|| value.to_owned(), |text| format!("\"{text}\"")))
}

/// What a changelog said of other changes says nothing of this one.
fn added_prose(File { old, new, .. }: &File) -> String {
    let [old, new] = [old, new].map(|text| String::from_utf8_lossy(&text.bytes));
    let known: HashSet<&str> = old.lines().collect();
    new.lines().filter(|line| !known.contains(line)).flat_map(|line| [line, "\n"]).collect()
}

fn unquoted(value: &str) -> String {
    text_of(value).unwrap_or_else(|| value.to_owned())
}

fn letters(text: &str) -> String {
    text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "")
}
