//! Trees that mix the old and the new.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::hunks::whole_lines;
use super::{Change, File, Role, hunks};
use crate::syntax::{Language, Splice, Text};
use crate::text::{file_name, words};

/// The finished change, but for these files. `None` removes one.
#[derive(Debug, Clone, Default)]
pub(crate) struct Variant {
    pub files: BTreeMap<String, Option<Vec<u8>>>,
    /// A failure that only says that one of these names is missing is no evidence.
    pub lost_names: BTreeSet<String>,
}

impl Variant {
    pub fn of_file(path: &str, content: Vec<u8>) -> Self {
        Self { files: [(path.to_owned(), Some(content))].into(), lost_names: BTreeSet::new() }
    }
}

impl Change {
    /// The final tests on the old source.
    pub fn old_source(&self) -> Variant {
        let files = self.sources().map(|file| (file.path.clone(), file.old_source())).collect();
        let lost_names = self.sources().flat_map(|file| &source_words(&file.new) - &source_words(&file.old)).collect();
        Variant { files, lost_names }
    }

    /// The old tests on the new source.
    pub fn old_tests(&self) -> Variant {
        let files = self.edited_tests().filter_map(|file| Some((file.path.clone(), Some(file.old_tests()?)))).collect();
        let of_source = self.sources().flat_map(|file| &source_words(&file.old) - &source_words(&file.new));
        // A test that stays may use a helper that came with it.
        let of_helpers = self.edited_tests().flat_map(|file| &test_words(&file.new) - &test_words(&file.old));
        Variant { files, lost_names: of_source.chain(of_helpers).collect() }
    }

    /// The files whose change may alter what the old tests do. A new one cannot, unless the runner loads it before them.
    pub fn edited_tests(&self) -> impl Iterator<Item = &File> {
        let is_in_force = |file: &&File| file.existed || file_name(&file.path) == "conftest.py";
        let is_removed = |file: &File| file.role == Role::Test && !file.exists;
        self.tests().filter(is_in_force).filter(move |file| is_removed(file) || file.edit_to_old_tests().is_some())
    }

    /// Every changed source file, as something that no language accepts.
    pub fn wrecked(&self) -> Variant {
        let files = self.sources().filter(|file| file.exists).map(|file| (file.path.clone(), Some(b")(\n".to_vec())));
        Variant { files: files.collect(), lost_names: BTreeSet::new() }
    }
}

impl File {
    fn old_source(&self) -> Option<Vec<u8>> {
        if !self.existed || !self.exists {
            return self.existed.then(|| self.old.bytes.clone());
        }
        let has_same_examples = examples(&self.old) == examples(&self.new);
        if self.new.tests.is_empty() && has_same_examples {
            return Some(self.old.bytes.clone());
        }
        // Splicing may leave one of Rust's doc comments where the compiler refuses it.
        let mut tests = self.new.tests.iter();
        let is_outermost =
            |test: &Range<usize>| self.new.tests.iter().all(|it| it == test || !it.contains(&test.start));
        if has_same_examples && tests.all(|test| !is_outermost(test) || self.new.indent(test.start) == 0) {
            return Some(with_tests_of(&self.old, &self.new));
        }
        // Splicing keeps the new tests where they are, those in comments too.
        let spliced = self.reverting(&|text, line| !text.is_test(line));
        let read = Text::read(&self.path, spliced);
        if read.shape == self.old.shape && read.has_errors == self.old.has_errors {
            return Some(read.bytes);
        }
        Some(with_tests_of(&self.old, &self.new))
    }

    fn old_tests(&self) -> Option<Vec<u8>> {
        match self.role {
            Role::Test => Some(self.old.bytes.clone()),
            _ => self.exists.then(|| with_tests_of(&self.new, &self.old)),
        }
    }

    fn reverting(&self, counts: &dyn Fn(&Text, usize) -> bool) -> Vec<u8> {
        let all = hunks(&self.old, &self.new, counts);
        let splices: Vec<Splice> = all.iter().flat_map(|hunk| hunk.reverted(&self.old, &self.new)).collect();
        self.new.spliced(&splices)
    }
}

/// The lines of its comments that may belong to examples that a runner tries.
fn examples(text: &Text) -> Vec<String> {
    let comments =
        (0..text.lines.len()).filter(|line| text.lines[*line].code.is_empty()).map(|line| text.written(line));
    let comments: Vec<String> = comments.filter(|line| !line.is_empty()).collect();
    match text.language {
        Some(Language::Python) if comments.iter().any(|line| line.contains(">>>")) => comments,
        Some(Language::Rust) => {
            comments.split(|line| line.contains("```")).skip(1).step_by(2).flatten().cloned().collect()
        }
        _ => Vec::new(),
    }
}

/// The source of one version, followed by the tests of another.
fn with_tests_of(source: &Text, tests: &Text) -> Vec<u8> {
    let mut bytes = whole_lines(source, (0..source.lines.len()).filter(|line| !source.is_test(*line)));
    bytes.extend(whole_lines(tests, (0..tests.lines.len()).filter(|line| tests.is_test(*line))));
    bytes
}

fn source_words(text: &Text) -> BTreeSet<String> {
    words_in(text, false)
}

fn test_words(text: &Text) -> BTreeSet<String> {
    words_in(text, true)
}

fn words_in(text: &Text, is_test: bool) -> BTreeSet<String> {
    let lines = text.lines.iter().enumerate().filter(|(at, _)| text.is_test(*at) == is_test);
    lines.flat_map(|(_, line)| words(&line.code)).map(str::to_owned).collect()
}
