//! Known readers: commands that change nothing and run nothing else, whatever the files hold.

use super::{Part, Word, git};
use crate::lists::is_among;

/// These take no path, so any argument is safe.
const PRINTERS: &str = ": basename dirname echo exit false id nproc pwd seq sleep tr true type uname which whoami";

/// No option makes these write or run anything.
const PLAIN: &str = "cat cd cksum cmp column comm cut df du expand fold head jq ls md5sum nl od paste readlink \
    realpath rev sha1sum sha256sum sha512sum shasum stat strings tac tail wc";

/// Readers, with the short and long options that write, run a program, or reach files that the text does not name.
const GUARDED: &[(&str, &str, &str)] = &[
    ("base64", "o", "output"),
    ("diff", "l", "paginate"),
    ("egrep", "R", "dereference-recursive"),
    ("fd", "xXl", "exec exec-batch list-details"),
    ("fgrep", "R", "dereference-recursive"),
    ("file", "CzZ", "compile uncompress"),
    ("grep", "R", "dereference-recursive"),
    ("rg", "zL", "pre pre-glob hostname-bin search-zip follow"),
    ("sort", "oT", "output compress-program temporary-directory files0-from"),
    ("tree", "oR", ""),
];

const FIND_ACTIONS: &str = "-delete -exec -execdir -ok -okdir -fls -fprint -fprint0 -fprintf";

/// Whether `program` is found on the `PATH` or in a system folder, and so is what its name says.
pub fn is_installed(program: &str) -> bool {
    program.rsplit_once('/').is_none_or(|(folder, _)| is_among(folder, "/bin /usr/bin"))
}

pub fn is_reader(part: &Part) -> bool {
    let Some(first) = part.words.first() else { return false };
    if !part.assignments.is_empty() || !first.is_literal() || !is_installed(&first.text) {
        return false;
    }
    let (program, arguments) = (part.program(), part.arguments());
    if is_among(program, PRINTERS) {
        return true;
    }
    if program == "printf" {
        return arguments.first().is_some_and(|format| format.is_literal() && !format.is_option());
    }
    if arguments.iter().any(|word| word.computed) {
        return false;
    }
    if is_among(program, PLAIN) {
        return program != "cd" || !arguments.is_empty();
    }
    // A file can be named like an option.
    if program != "grep" && arguments.iter().any(|word| word.glob && word.text.starts_with(['*', '?', '[', '-'])) {
        return false;
    }
    let mut operands = arguments.iter().filter(|word| !word.is_option());
    match program {
        "git" => git::is_reader(arguments),
        "find" => !arguments.iter().any(|word| is_among(&word.text, FIND_ACTIONS)),
        "test" | "[" => !arguments.iter().any(|word| is_among(&word.text, "-v -R")),
        "command" => arguments.first().is_some_and(|word| is_among(&word.text, "-v -V")),
        "set" => !arguments.is_empty() && arguments.iter().all(is_strictness_option),
        "date" => arguments.iter().all(|word| word.text.starts_with('+') || is_among(&word.text, "-u -I -R")),
        // The second operand is where they write.
        "uniq" | "xxd" => operands.clone().all(Word::is_literal) && operands.nth(1).is_none(),
        "sed" => {
            arguments.iter().all(|word| !word.is_option() || is_among(&word.text, "-n -E -r"))
                && operands.next().is_some_and(|script| script.is_literal() && only_prints(&script.text))
        }
        _ => GUARDED.iter().any(|(name, short, long)| {
            let is_unsafe =
                |word: &Word| word.has_short(short) || long.split_ascii_whitespace().any(|name| word.is_long(name));
            *name == program && !arguments.iter().any(is_unsafe)
        }),
    }
}

fn is_strictness_option(word: &Word) -> bool {
    word.text == "pipefail" || (word.is_option() && word.text.chars().skip(1).all(|letter| "euxo".contains(letter)))
}

/// A `sed` script such as `10,20p`, `/start/,/end/p` or `s/old/new/g`.
fn only_prints(script: &str) -> bool {
    // A backslash or a bracket can hide the delimiter.
    if script.contains("\\/") || script.contains(['[', '\n']) {
        return false;
    }
    let pieces: Vec<_> = script.split('/').collect();
    match pieces.as_slice() {
        ["s", _, _, flags] => flags.chars().all(|c| c.is_ascii_digit() || "gpI".contains(c)),
        _ => {
            pieces.len() % 2 == 1
                && pieces
                    .iter()
                    .step_by(2)
                    .all(|piece| piece.chars().all(|c| c.is_ascii_digit() || ",;$+ pdq=!".contains(c)))
        }
    }
}
