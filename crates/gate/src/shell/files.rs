//! Which of a command's arguments name files, and what it does with them.

use super::{Part, Word, git, readers};
use crate::lists::is_among;
use crate::places::Use;

const PATHLESS: &str = ": basename command date dirname echo exit export false id printf pwd seq set sleep tr true \
    type uname which";
const LOOKERS: &str = "[ cd df du fd find ls pushd readlink realpath stat test tree";
const WRITERS: &str = "chmod chown mkdir rm rmdir shred tee touch truncate unlink";
/// Their first operand is a pattern or a program, unless an option supplies it.
const FILTERS: &str = "awk egrep fgrep grep jq rg sed";
/// Options whose value is a pattern, a message or a count.
const SEARCH_OPTIONS: &str = "-e -g -A -B -C -m --regexp --expression --glob --exclude --exclude-dir --include";

pub(crate) fn uses(part: &Part) -> Vec<(Use, &str)> {
    let (program, arguments) = (part.program(), part.arguments());
    let all = |usage| operands(arguments, "").into_iter().map(|path| (usage, path)).collect();
    match program {
        _ if is_among(program, PATHLESS) => Vec::new(),
        _ if is_among(program, LOOKERS) => all(Use::Looks),
        _ if is_among(program, WRITERS) => all(Use::Writes),
        _ if is_among(program, FILTERS) => filter_uses(program, arguments),
        "cp" | "mv" | "ln" | "install" | "rsync" => {
            let paths = operands(arguments, "");
            let Some((destination, sources)) = paths.split_last() else { return Vec::new() };
            let removed = sources.iter().filter(|_| program == "mv").chain([destination]);
            sources.iter().map(|path| (Use::Reads, *path)).chain(removed.map(|path| (Use::Writes, *path))).collect()
        }
        "dd" => arguments
            .iter()
            .filter_map(|word| match word.text.split_once('=')? {
                ("if", path) => Some((Use::Reads, path)),
                ("of", path) => Some((Use::Writes, path)),
                _ => None,
            })
            .collect(),
        "git" => git_uses(arguments),
        _ if readers::is_reader(part) => all(Use::Reads),
        // Of another program's arguments, only those that look like paths: `cargo test secrets` reads no folder.
        _ => operands(arguments, "--exclude --ignore")
            .into_iter()
            .map(|path| path.trim_start_matches('@'))
            .chain(part.words.first().map(|word| word.text.as_str()))
            .filter(|path| path.contains(['/', '.']) && !path.contains("://"))
            .map(|path| (Use::Reads, path))
            .collect(),
    }
}

/// Words that are not options, and the values of `--option=value`, but not the values of the `skipped` options.
fn operands<'a>(arguments: &'a [Word], skipped: &str) -> Vec<&'a str> {
    let mut found = Vec::new();
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match word.text.split_once('=') {
            _ if word.text == "--" => found.extend(words.by_ref().map(|word| word.text.as_str())),
            _ if !word.is_option() => found.push(word.text.as_str()),
            Some((option, value)) if !is_among(option, skipped) => found.push(value),
            None if is_among(&word.text, skipped) => _ = words.next(),
            _ => {}
        }
    }
    found.retain(|path| !path.is_empty() && !path.contains('\n'));
    found
}

fn filter_uses<'a>(program: &str, arguments: &'a [Word]) -> Vec<(Use, &'a str)> {
    let is_supplied = |word: &Word| {
        (word.has_short("ef") && program != "jq")
            || ["regexp", "expression", "file", "files"].iter().any(|name| word.is_long(name))
    };
    let skipped = if program == "jq" { "" } else { SEARCH_OPTIONS };
    let mut paths = operands(arguments, skipped);
    if !arguments.iter().any(is_supplied)
        && let Some(pattern) = arguments.iter().enumerate().find_map(|(index, word)| {
            let is_value = index.checked_sub(1).is_some_and(|before| is_among(&arguments[before].text, skipped));
            (!word.is_option() && !is_value).then_some(word)
        })
        && let Some(index) = paths.iter().position(|path| *path == pattern.text)
    {
        paths.remove(index);
    }
    let in_place = program == "sed" && arguments.iter().any(|word| word.has_short("i") || word.is_long("in-place"));
    let written = paths.iter().filter(|_| in_place).map(|path| (Use::Writes, *path));
    paths.iter().map(|path| (Use::Reads, *path)).chain(written).collect()
}

fn git_uses(arguments: &[Word]) -> Vec<(Use, &str)> {
    let command = git::subcommand(arguments);
    let elsewhere =
        operands(&arguments[..arguments.len() - command.len()], "-c").into_iter().map(|path| (Use::Looks, path));
    let [name, rest @ ..] = command else { return elsewhere.collect() };
    let usage = match name.text.as_str() {
        "add" | "blame" | "cat-file" | "diff" | "grep" | "log" | "show" => Use::Reads,
        "mv" | "restore" | "rm" => Use::Writes,
        // The other subcommands take branches and remotes, whose names say nothing about files.
        _ => return elsewhere.collect(),
    };
    // `HEAD:path` names a file as it was; `:!path` leaves one out.
    let paths = operands(rest, "-e -m -S -G --grep --format --pretty")
        .into_iter()
        .filter(|path| !path.starts_with(':') || !path.contains(['!', '^', '(']));
    elsewhere.chain(paths.map(|path| (usage, path.split_once(':').map_or(path, |(_, path)| path)))).collect()
}
