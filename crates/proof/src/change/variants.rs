//! Trees that mix the old and the new.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::hunks::whole_lines;
use super::imports::imports;
use super::{Change, File, Hunk, Role, hunks};
use crate::syntax::{Language, Splice, Text};
use crate::text::words;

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
        let edited = self.tests().filter(|file| file.test_hunks().iter().any(|hunk| !file.only_adds(hunk)));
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
    /// A list that grows changes its old lines too: by one more imported name, or by a comma.
    fn only_adds(&self, hunk: &Hunk) -> bool {
        let Self { old, new, .. } = self;
        let is_import = |line: &usize| old.imports.iter().any(|it| it.contains(line));
        let keeps_imports = || {
            let (before, after) = (imports(old), imports(new));
            let mut edited =
                before.iter().filter(|was| hunk.old.iter().any(|line| was.lines.contains(line))).peekable();
            edited.peek().is_some()
                && edited.all(|was| after.iter().any(|is| is.name == was.name && was.has_origin_of(is)))
        };
        match (&hunk.old[..], hunk.new.first()) {
            ([], _) => true,
            ([was], Some(is)) if new.lines[*is].code.strip_suffix(", ") == Some(old.lines[*was].code.as_str()) => true,
            (lines, _) => lines.iter().all(is_import) && keeps_imports(),
        }
    }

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
    let lines = text.lines.iter().enumerate().filter(|(at, _)| !text.is_test(*at));
    lines.flat_map(|(_, line)| words(&line.code)).map(str::to_owned).collect()
}
