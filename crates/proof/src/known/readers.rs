//! Whether a test or a script may read the changed source as text.

use std::sync::LazyLock;

use regex::Regex;
use signoff_workspace::Workspace;

use super::unchanged::{self, read_small};
use crate::Check;
use crate::change::{Change, File};
use crate::text::{file_name, pattern};
use crate::trial::{runs_code, scripts_of};

/// Where the usual test commands are defined.
const RECIPES: [&str; 3] = ["Makefile", "justfile", "package.json"];

static READS_A_FILE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"\b(f?open | (?i:read_?(text|bytes|file|all|lines|string|to_string))\w* | include_str | ifstream | [ef]?grep | rg | cat | sed | awk | (md5|sha\d+)sum)\b",
    )
});
static ASKS_FOR_SOURCE: LazyLock<Regex> = LazyLock::new(|| pattern(r"\bgetsource | (open|Path)\(\w+\.__file__\)"));
static ONLY_MENTIONS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*(\# | // | \*\x20 | import\x20 | \}\ from\x20) | \brequire\([^)]*\);?$"));

/// A changed source file that may be read so. A wrong guess costs one run.
pub(crate) fn read_as_text<'a>(change: &'a Change, checks: &[Check], workspace: &Workspace) -> Option<&'a str> {
    let sources: Vec<&File> = change.sources().filter(|file| file.exists && file.new.language.is_some()).collect();
    let read_by = |text: &str| {
        let is_reader = READS_A_FILE.is_match(text);
        let is_read = |file: &&&File| {
            let names_it = |line: &str| names(line, file_name(&file.path)) && !ONLY_MENTIONS.is_match(line);
            let is_shown =
                |name: &String| text.contains(&format!("{name}.toString()")) && !text.contains(&format!("{name} = "));
            let is_javascript = file.new.language.is_some_and(|it| it.is_javascript());
            (is_reader && text.lines().any(names_it))
                || (is_javascript && file.new.functions.iter().any(|it| is_shown(&it.name)))
        };
        sources.iter().find(is_read).or(sources.first().filter(|_| ASKS_FOR_SOURCE.is_match(text))).map(|it| &*it.path)
    };
    // In a file that the change did not touch, the name and the reading must share a line.
    let read_by_a_line = |text: &str| {
        text.lines().filter(|line| READS_A_FILE.is_match(line) || ASKS_FOR_SOURCE.is_match(line)).find_map(read_by)
    };
    sources.first()?;
    let tests = change.tests().map(|file| {
        (0..file.new.lines.len())
            .filter(|line| file.new.is_test(*line))
            .map(|line| file.new.written(line) + "\n")
            .collect()
    });
    let commands = checks.iter().map(|check| check.command.clone()).filter(|command| runs_code(command));
    let scripts = scripts_of(checks).into_iter().filter(|path| sources.iter().all(|file| file.path != *path));
    let scripts = scripts
        .filter(|path| !path.starts_with('/') && !path.contains(".."))
        .filter_map(|path| read_small(workspace, &path));
    tests.chain(commands).chain(scripts).find_map(|text: String| read_by(&text)).or_else(|| {
        let recipes = RECIPES.iter().filter_map(|path| read_small(workspace, path));
        recipes.chain(unchanged::tests(change, workspace).map(|(_, text)| text)).find_map(|text| read_by_a_line(&text))
    })
}

/// `test_calc.py` does not name `calc.py`.
fn names(line: &str, name: &str) -> bool {
    line.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).any(|word| word == name)
}
