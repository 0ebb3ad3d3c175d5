//! Trees that mix the old and the new.

use std::collections::{BTreeMap, BTreeSet};

use super::hunks::whole_lines;
use super::{Change, File, Role, hunks};
use crate::syntax::{Language, Splice, Text};
use crate::words;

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

    /// The old tests on the new source. Test files that are new stay, since one may be what a check names.
    pub fn old_tests(&self) -> Variant {
        let edited = self.tests().filter(|file| file.test_hunks().iter().any(|hunk| !hunk.old.is_empty()));
        let files = edited.filter_map(|file| Some((file.path.clone(), Some(file.old_tests()?)))).collect();
        let lost_names = self.sources().flat_map(|file| &source_words(&file.old) - &source_words(&file.new)).collect();
        Variant { files, lost_names }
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
        if self.new.tests.is_empty() && !has_examples(&self.new) {
            return Some(self.old.bytes.clone());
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

/// Whether its comments hold examples that a runner may try.
fn has_examples(text: &Text) -> bool {
    let mark = match text.language {
        Some(Language::Python) => ">>>",
        Some(Language::Rust) => "```",
        _ => return false,
    };
    (0..text.lines.len()).any(|line| text.lines[line].code.is_empty() && text.written(line).contains(mark))
}

/// The source of one version, followed by the tests of another.
fn with_tests_of(source: &Text, tests: &Text) -> Vec<u8> {
    let mut bytes = whole_lines(source, (0..source.lines.len()).filter(|line| !source.is_test(*line)));
    bytes.extend(whole_lines(tests, (0..tests.lines.len()).filter(|line| tests.is_test(*line))));
    bytes
}

fn source_words(text: &Text) -> BTreeSet<String> {
    let lines = text.lines.iter().enumerate().filter(|(at, _)| !text.is_test(*at));
    lines.flat_map(|(_, line)| words(&line.code)).map(str::to_owned).collect()
}
