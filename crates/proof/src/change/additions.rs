//! Telling an edit that only adds cases to the tests from one that may change what the old tests do.
//!
//! This only saves a run: whatever is not recognised here has the old tests run on the new source.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::imports::imports;
use super::{File, Hunk};
use crate::text::{pattern, words};

/// A runner calls these by itself, around or in place of the tests.
static HOOK: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i)\b(set_?up | tear_?down | before(each|all) | after(each|all) | pytest_\w+ \ \( | pytestmark | collect_ignore)
        | \b(autouse | load_tests | __test__ | TestMain | func\ init | def\ run | Before | BeforeClass)\b",
    )
});
/// The start of a test, an assertion or a table's row.
static CASE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(it|test|describe|context|expect|check|(\w+\.)?(?i:assert|expect_|require)[\w.!]*)\ ?\(
        | ^s*t\.(?i:(not|strict|deep|loose)*(equals?|ok|same)|throws|doesNotThrow|is|true|false|match|test|run)\(
        | ^assert\b | ^[(\[{"'\d]"#,
    )
});
/// Without it, a test has to run and pass.
static EXCUSE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^@(\w+\.)*(skip\w*|xfail|expectedFailure|Disabled|Ignore)\b | ^\#\[ignore"));

impl File {
    /// The first edit to its tests that may do more than add cases.
    pub fn edit_to_old_tests(&self) -> Option<Hunk> {
        self.test_hunks().into_iter().find(|hunk| !self.keeps_old_lines(hunk) || !self.adds_only_cases(hunk))
    }

    /// A list that grows changes its old lines too: by one more imported name, or by a comma.
    fn keeps_old_lines(&self, hunk: &Hunk) -> bool {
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
            (lines, None) if lines.iter().all(|line| EXCUSE.is_match(&old.written(*line))) => true,
            (lines, _) => lines.iter().all(is_import) && keeps_imports(),
        }
    }

    fn adds_only_cases(&self, hunk: &Hunk) -> bool {
        // A snapshot or a list of cases grows with the tests that read it.
        if self.new.language.is_none() || !hunk.old.is_empty() {
            return true;
        }
        let mut next = 0;
        hunk.new
            .iter()
            .all(|&line| line < next || self.addition_at(line, hunk).inspect(|lines| next = lines.end).is_some())
    }

    /// The lines of the import, case or new definition that holds `line`.
    fn addition_at(&self, line: usize, hunk: &Hunk) -> Option<Range<usize>> {
        let import = self.new.imports.iter().find(|lines| lines.contains(&line)).cloned();
        import.or_else(|| self.case_from(line, hunk)).or_else(|| self.new_definition_at(line))
    }

    /// `None` if it is still open where the hunk ends, and so wraps old lines.
    fn case_from(&self, start: usize, hunk: &Hunk) -> Option<Range<usize>> {
        let lines = hunk.new.iter().copied().skip_while(|line| *line < start);
        CASE.is_match(&self.new.written(start)).then(|| Some(start..self.new.closing_line(lines)? + 1))?
    }

    /// Its name must be new to the file, or it would take the place of what had that name.
    fn new_definition_at(&self, line: usize) -> Option<Range<usize>> {
        let Self { old, new, .. } = self;
        let functions = new.functions.iter().map(|it| (&it.name, &it.lines));
        let mut all = new.declarations.iter().map(|it| (&it.name, &it.lines)).chain(functions);
        let is_new = |name: &str| {
            old.functions.iter().all(|it| it.name != name)
                && old.lines.iter().all(|line| words(&line.code).all(|word| word != name))
        };
        let is_hook = |lines: &Range<usize>| lines.clone().take(2).any(|it| HOOK.is_match(&new.lines[it].code));
        let (_, lines) = all.find(|(name, lines)| lines.contains(&line) && is_new(name) && !is_hook(lines))?;
        Some(lines.clone())
    }
}
